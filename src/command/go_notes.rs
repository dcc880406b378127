//! Finds the lines of a script from the Go tool that cdptest runs differently on purpose.

use std::collections::BTreeSet;

use super::{Instruction, Plan, Variables};
use crate::script::{Diagnostic, Dialect, Piece, Word};

/// The native commands that the Go tool lacks. A script with one was written for cdptest.
const OUR_OWN: &str = "back forward reload dblclick hover press focus check uncheck select upload drag scroll value attr count \
    snapshot console requests tab user mock block mock-clear wait-download viewport emulate clock dialog cookie state wait-for cdp \
    pdf har set secret source serial";
/// The variables that cdptest sets, beside the numbered arguments.
const SET_BY_US: &str = "/ : PWD WORK TMPDIR SCREENSHOT_DIR BASE_URL FIXTURE_BASE_URL ARGC TITLE URL EXTRACTED RENDERED SELECTED \
    SCROLL_X SCROLL_Y DOWNLOAD_DIR DOWNLOADED CURRENT_TAG SNAPSHOT_REFS";

pub fn go_notes(plan: &Plan, variables: &Variables) -> Vec<Diagnostic> {
    let is_native = plan.script.dialect == Dialect::Native;
    let is_ours = |each: &Instruction| {
        let has_role = each
            .literal("LOC")
            .and_then(|text| text.parse().ok())
            .is_some_and(|it: crate::browser::Locator| !it.is_css());
        has_role || OUR_OWN.split(' ').any(|name| name == super::first_word(each.command.name))
    };
    if is_native && plan.instructions.iter().any(is_ours) {
        return Vec::new();
    }
    let mut set: BTreeSet<String> = SET_BY_US.split_whitespace().map(str::to_owned).collect();
    let (mut notes, mut after_eval) = (Vec::new(), false);
    for instruction in &plan.instructions {
        let line = &instruction.line;
        let note = |span: &std::ops::Range<usize>, (message, help): (String, String)| {
            Diagnostic::new(line.number, span.clone(), format!("note: {message}")).help(help)
        };
        let of_command = is_native.then(|| of_native(instruction, after_eval, variables)).flatten();
        notes.extend(
            of_command.map(|(message, help)| {
                note(&line.name_span, (message.to_owned(), help.to_owned()))
            }),
        );
        for word in &line.arguments {
            notes.extend(of_word(word, &set, variables).map(|found| note(&word.span, found)));
        }
        if line.name == "env" {
            set.extend(
                line.arguments
                    .iter()
                    .filter_map(|word| Some(word.bare_prefix().split_once('=')?.0.to_owned())),
            );
        }
        after_eval =
            instruction.command.name == "eval" || (after_eval && instruction.checks_stdout());
    }
    notes
}

fn of_word(word: &Word, set: &BTreeSet<String>, variables: &Variables) -> Option<(String, String)> {
    word.pieces.iter().find_map(|piece| match piece {
        Piece::Bare(text) if text.contains('#') => Some((
            "Go ends the line at this `#`, and cdptest keeps it in the word".to_owned(),
            "quote the word to keep the `#`, or put a space before it to start a comment"
                .to_owned(),
        )),
        Piece::Variable(reference) if reference.default.is_none() => {
            let name = &reference.name;
            let is_argument =
                name.strip_prefix("ARG").is_some_and(|number| number.parse::<u32>().is_ok());
            (!is_argument && !set.contains(name) && variables.peek(name).is_none()).then(|| {
                (
                    format!("${name} is not set, which is an error and no empty text"),
                    format!("set it, or write ${{{name}:-}}"),
                )
            })
        }
        _ => None,
    })
}

fn of_native(
    instruction: &Instruction,
    after_eval: bool,
    variables: &Variables,
) -> Option<(&'static str, &'static str)> {
    let has = |name| instruction.word(name).is_some();
    let holds = |name, signs: &[&str]| {
        instruction.word(name).is_some_and(|word| {
            let text = word.literal().unwrap_or_default();
            signs.iter().any(|sign| text.contains(sign))
        })
    };
    let arguments = || instruction.line.arguments.iter().filter_map(Word::literal);
    Some(match instruction.command.name {
        "fill" => {
            ("`fill` replaces the field's text, where Go appends", "write `send-keys` to append")
        }
        "stdout" if after_eval && holds("PATTERN", &["map\\[", "<nil>", "\\[", "e\\+", "e-0"]) => (
            "`eval` prints JSON, where Go prints `map[a:1]`, `[1 2]`, `<nil>` and `1e+06`",
            "match `{\"a\":1}`, `[1,2]`, `null` and `1000000`",
        ),
        "eval"
            if arguments().any(|word| {
                ["Promise", "async", "fetch(", ".then("].iter().any(|sign| word.contains(sign))
            }) =>
        {
            (
                "`eval` awaits a promise and fails on its rejection, where Go goes on",
                "write `eval void (...)` to go on without it",
            )
        }
        "wait-not-visible" => (
            "hidden is enough, where Go needs the element gone",
            "to demand that it is gone, write `count LOC` and `stdout '^0$'`",
        ),
        "screenshot-compare" if !has("--threshold") => (
            "no visible difference passes, where Go allows 5%; and a missing baseline fails the script unless it checks for `baseline created`",
            "write `--threshold 5`, and make baselines with `--update`",
        ),
        "screenshot-compare" => (
            "a missing baseline fails the script unless it checks for `baseline created`",
            "make baselines with `--update`",
        ),
        "screenshot" | "screenshot-sel" if has("--blur") => (
            "`--blur` covers the box, where Go leaves a trace of the text",
            "take any picture that is compared with this one again",
        ),
        "env"
            if instruction.line.arguments.is_empty()
                || arguments().any(|name| variables.is_withheld(&name)) =>
        {
            (
                "`env` prints an inherited variable as `[redacted]`",
                "pass `--allow-env NAME` to show one",
            )
        }
        _ => return of_negation(instruction),
    })
}

fn of_negation(instruction: &Instruction) -> Option<(&'static str, &'static str)> {
    let is_negated = instruction.line.expectation == crate::script::Expectation::Failure;
    (is_negated && matches!(instruction.command.name, "grep" | "cmp" | "cmpenv")).then_some((
        "`!` does not accept a file that cannot be read",
        "write `! exists FILE` to demand that it is missing",
    ))
}
