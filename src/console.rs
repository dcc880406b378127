//! What the command line and the harness both say.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use regex::Regex;

use crate::record::{Exit, ScriptRecord, Status, Verdict, visible};
use crate::redact::{Allowlist, Redactor, inherited_variables};
use crate::report::{ScriptFolder, text};
use crate::suite::{Conclusion, Refusal};

/// Prints to stdout, in colour on a terminal. A closed pipe must not stop the run.
pub fn print(text: &str) {
    print_as_is(&defused(text));
}

fn print_as_is(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
}

/// Breaks up what GitHub Actions or Azure Pipelines would obey as a command.
fn defused(text: &str) -> String {
    static COMMAND: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^([ \t]*:)(:)|(##)(\[|vso\[)").expect("a valid pattern"));
    COMMAND.replace_all(text, "$1$3 $2$4").into_owned()
}

/// Prints why nothing can be done, and returns the exit code.
pub fn refuse(Refusal { exit, message }: Refusal) -> Exit {
    let message =
        Redactor::for_environment(&inherited_variables(), &Allowlist::default()).clean(&message);
    let style = colour(Status::Failed);
    let _ = writeln!(
        anstream::stderr(),
        "{style}error{style:#}: {}",
        message.trim_start_matches("error: ").trim_end()
    );
    exit
}

/// Prints the help or the mistake that the argument parser has to show.
pub fn show_usage(error: &clap::Error) -> Exit {
    if error.use_stderr() {
        return refuse(error.render().to_string().into());
    }
    print(&error.render().ansi().to_string());
    Exit::Success
}

pub fn colour(status: Status) -> Style {
    let colour = match status {
        Status::Passed => AnsiColor::Green,
        _ if status.is_problem() => AnsiColor::Red,
        _ => AnsiColor::Yellow,
    };
    colour.on_default().bold()
}

/// The short form of a script's failure, and where the rest is.
pub fn failure(record: &ScriptRecord, folder: &ScriptFolder) -> String {
    if let Some(attempt) = record.attempts.last().filter(|_| record.status == Status::Flaky) {
        let evidence = shown(&folder.path().join(&attempt.folder).join("failure.md"));
        return defused(&format!(
            "it passed, but not at first: {}\n{:>10}: {evidence}\n",
            attempt.message, "evidence"
        ));
    }
    let evidence = shown(&folder.failure_page());
    defused(&format!("{}{:>10}: {evidence}\n", text::failures(record), "evidence"))
}

/// A script's log, marked so that a page's text cannot pose as ours or as a CI command.
pub fn log(record: &ScriptRecord) -> String {
    text::steps(record).lines().map(|line| format!("  | {line}\n")).collect()
}

/// The last lines of a run: its verdict, and where the report is.
pub fn conclude(conclusion: &Conclusion) -> Exit {
    let Conclusion { exit, record, index, failures, annotations, write_error, opens } = conclusion;
    if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        print_as_is(&annotations.concat().replace("##[", "## ["));
    }
    let style = colour(match record.verdict {
        Verdict::Passed => Status::Passed,
        Verdict::Failed => Status::Failed,
        Verdict::Incomplete | Verdict::NothingRan => Status::Skipped,
    });
    let (verdict, time) =
        (record.verdict.to_string().replace('-', " "), text::seconds(&record.run.duration_ms));
    let gate = text::gate(record).map(|gate| format!("gate: {gate}\n"));
    let causes =
        (!record.causes.is_empty()).then(|| format!("failures by cause: {}\n", shown(failures)));
    print(&format!(
        "{style}{verdict}{style:#}: {} in {time}\n{}{}report: {}\n",
        text::counts(&record.summary),
        gate.into_iter()
            .chain(
                record.run.gaps.iter().cloned().chain(text::stop(record)).map(|line| line + "\n")
            )
            .collect::<String>(),
        causes.unwrap_or_default(),
        shown(index)
    ));
    if *opens {
        open(index);
    }
    write_error.iter().map(|error| refuse(error.into())).fold(*exit, Exit::max)
}

fn open(file: &std::path::Path) {
    let program = std::env::var_os("BROWSER").unwrap_or(crate::system::OPENER.into());
    let mut command = Command::new(&program);
    if let Err(error) =
        command.arg(file).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    {
        print(&format!(
            "cannot open it with {}: {error}. Name a program in $BROWSER\n",
            program.display()
        ));
    }
}

pub fn shown(path: &std::path::Path) -> String {
    visible(&path.to_string_lossy())
}
