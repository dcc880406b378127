//! Commands that test a buffer or a file.

use regex::bytes::{Match, Regex};

use super::signature::{Flag, PATTERN, Param};
use super::{Args, Command, Fault, Result, Run, State, pattern};
use crate::script::Expectation;

const QUIET: Flag = Flag::switch("-q");
const SEARCH_FLAGS: &[Flag] =
    &[Flag::with("-count", Param::new("N").checked(|text| parse_count(text).map(drop))), QUIET];
const FILES: &[Param] = &[Param::new("A"), Param::new("B")];

pub const COMMANDS: &[Command] = &[
    Command::new("stdout", &[PATTERN], Run::Now(|state, args| search(state, args, "stdout")))
        .checks()
        .flags(SEARCH_FLAGS)
        .about(
            "Searches the stdout buffer for an RE2 pattern. `^` and `$` match at each line, and the values of \
             variables match literally. `-count` demands exactly N matches. `-q` keeps the matched line out of the log.",
        )
        .example("text .total\nstdout '^90\\.00$'\n! stdout NaN"),
    Command::new("stderr", &[PATTERN], Run::Now(|state, args| search(state, args, "stderr")))
        .checks()
        .flags(SEARCH_FLAGS)
        .about("Searches the stderr buffer, like `stdout`.")
        .example("! exec ls missing\nstderr missing"),
    Command::new("grep", &[PATTERN, Param::new("FILE")], Run::Now(|state, args| search(state, args, args.text("FILE"))))
        .checks()
        .flags(SEARCH_FLAGS)
        .about("Searches a file, like `stdout`. A missing file is an error, even after `!`.")
        .example("grep -count=1 total want.txt"),
    Command::new("cmp", FILES, Run::Now(|state, args| compare(state, args, false)))
        .checks()
        .flags(&[QUIET])
        .about("Demands that two files are identical. A may be `stdout` or `stderr`. `-q` keeps the difference out of the log.")
        .example("echo total\ncmp stdout want.txt"),
    Command::new("cmpenv", FILES, Run::Now(|state, args| compare(state, args, true)))
        .checks()
        .flags(&[QUIET])
        .about("Like `cmp`, after expanding variables in both. In a buffer, and before a digit, an unset `$` stays as it is.")
        .example("echo total\ncmpenv stdout want.txt"),
];

fn parse_count(text: &str) -> std::result::Result<usize, String> {
    text.parse()
        .ok()
        .filter(|count| *count > 0)
        .ok_or_else(|| format!("`{text}` is not a count of 1 or more; `!` demands no match"))
}

/// A file that cannot be read has neither matched nor failed to match.
fn content(state: &State, name: &str) -> Result<Vec<u8>> {
    state.content(name).map_err(|error| Fault::failed(format!("cannot read {name}: {error}")))
}

/// No line starts after the last newline, or `^$` would match every output.
fn matches<'a>(regex: &Regex, text: &'a [u8]) -> impl Iterator<Item = Match<'a>> {
    regex.find_iter(text).filter(|found| found.start() < text.len() || !text.ends_with(b"\n"))
}

fn search(state: &mut State, args: &Args, source: &str) -> Result {
    let text = content(state, source)?;
    let written = args.text("PATTERN");
    let regex = pattern::lines(written).map_err(Fault::usage)?;
    let first = match (args.parsed("-count", parse_count)?, matches(&regex, &text).next()) {
        (Some(wanted), _) if matches(&regex, &text).count() != wanted => {
            let message =
                format!("{} matches in {source}, not {wanted}", matches(&regex, &text).count());
            return Err(
                Fault::no(message).comparing(format!("{wanted} matches for `{written}`"), &text)
            );
        }
        (None, None)
            if args.expectation == Expectation::Failure
                && String::from_utf8_lossy(&text).contains(written) =>
        {
            let message = format!(
                "{source} holds this very text, but as a pattern it means something else. Write '{}'",
                regex::escape(written)
            );
            return Err(unexpected(message).comparing(format!("no `{written}`"), &text));
        }
        (_, None) => {
            return Err(Fault::no(format!("no match in {source}"))
                .comparing(format!("a match for `{written}`"), &text));
        }
        (_, Some(first)) => first,
    };
    if args.get("-q").is_none() {
        let start = text[..first.start()]
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |newline| newline + 1);
        let last = first.end().saturating_sub(1).max(first.start());
        let end = text[last..]
            .iter()
            .position(|&byte| byte == b'\n')
            .map_or(text.len(), |newline| last + newline);
        state.log.notes.push(format!("matched: {}", String::from_utf8_lossy(&text[start..end])));
    }
    if args.expectation == Expectation::Failure {
        return Err(unexpected(format!("unexpected success: {source} matches"))
            .comparing(format!("no match for `{written}`"), &text));
    }
    if source == "stdout" && args.expectation == Expectation::Success {
        state.baselines.checked(written, |line| regex.is_match(line.as_bytes()));
        // A check that would not hold with another status has asked for this one.
        for status in state.visit.unexpected_statuses() {
            let otherwise = String::from_utf8_lossy(&text).replace(&status.to_string(), "200");
            if matches(&regex, otherwise.as_bytes()).next().is_none() {
                state.visit.expect_status(status);
            }
        }
    }
    Ok(())
}

fn compare(state: &mut State, args: &Args, expand: bool) -> Result {
    let (a, b) = (args.text("A"), args.text("B"));
    let mut read = |name: &str| -> Result<Vec<u8>> {
        let bytes = content(state, name)?;
        let is_file = !matches!(name, "stdout" | "stderr");
        Ok(if expand {
            state.variables.expand_text(&String::from_utf8_lossy(&bytes), is_file)?.into()
        } else {
            bytes
        })
    };
    let (actual, expected) = (read(a)?, read(b)?);
    if actual == expected {
        return match args.expectation {
            Expectation::Failure => {
                Err(unexpected(format!("unexpected success: {a} and {b} are identical"))
                    .comparing(format!("anything but {b}"), &actual))
            }
            Expectation::Success if a == "stdout" => {
                state.baselines.checked(&String::from_utf8_lossy(&expected), |text| {
                    text.as_bytes() == expected
                });
                Ok(())
            }
            _ => Ok(()),
        };
    }
    let (actual_text, expected) =
        (String::from_utf8_lossy(&actual), String::from_utf8_lossy(&expected));
    if args.get("-q").is_none() {
        let diff = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_millis(200))
            .diff_lines(&*actual_text, &*expected);
        state.log.notes.push(diff.unified_diff().header(a, b).to_string().trim_end().to_owned());
    }
    Err(Fault::no(format!("{a} and {b} differ")).comparing(expected, &actual))
}

/// Says more than the plain "unexpected success", and is not itself accepted by the `!`.
fn unexpected(message: String) -> Fault {
    Fault::new(super::FaultKind::UnexpectedSuccess, message)
}
