//! What the command line and the harness both say.

use std::io::Write;

use anstyle::{AnsiColor, Style};

use crate::record::{Exit, ScriptRecord, Status, Verdict, visible};
use crate::redact::{Allowlist, Redactor, inherited_variables};
use crate::report::{ScriptFolder, text};
use crate::suite::{Conclusion, Refusal};

/// Prints to stdout, in colour on a terminal. A closed pipe must not stop the run.
pub fn print(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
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
    format!("{}{:>10}: {}\n", text::failures(record), "report", shown(&folder.markdown_report()))
}

/// A script's log, marked so that a page's text cannot pose as ours or as a CI command.
pub fn log(record: &ScriptRecord) -> String {
    text::steps(record).lines().map(|line| format!("  | {line}\n")).collect()
}

/// The last lines of a run: its verdict, and where the report is.
pub fn conclude(Conclusion { exit, record, index, write_error }: &Conclusion) -> Exit {
    let style = colour(match record.verdict {
        Verdict::Passed => Status::Passed,
        Verdict::Failed => Status::Failed,
        Verdict::Incomplete | Verdict::NothingRan => Status::Skipped,
    });
    let (verdict, time) =
        (record.verdict.to_string().replace('-', " "), text::seconds(&record.run.duration_ms));
    print(&format!(
        "{style}{verdict}{style:#}: {} in {time}\nreport: {}\n",
        text::counts(record),
        shown(index)
    ));
    write_error.iter().map(|error| refuse(error.into())).fold(*exit, Exit::max)
}

pub fn shown(path: &std::path::Path) -> String {
    visible(&path.to_string_lossy())
}
