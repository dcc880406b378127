//! Prints to the console, so that no outside text can pose as ours or as a CI command.

use std::io::Write;
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use regex::Regex;

use crate::record::{ScriptRecord, Status, visible};
use crate::report::{ScriptFolder, text};

/// Prints to stdout, in colour on a terminal. A closed pipe must not stop the run.
pub fn print(text: &str) {
    print_as_is(&defused(text));
}

/// For workflow commands of our own.
pub fn print_as_is(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
}

/// Breaks up what GitHub Actions or Azure Pipelines would obey as a command.
fn defused(text: &str) -> String {
    static COMMAND: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^([ \t]*:)(:)|(##)(\[|vso\[)").expect("a valid pattern"));
    COMMAND.replace_all(text, "$1$3 $2$4").into_owned()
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

pub fn log(record: &ScriptRecord) -> String {
    text::marked(&text::steps(record))
}

pub fn shown(path: &std::path::Path) -> String {
    visible(&path.to_string_lossy())
}
