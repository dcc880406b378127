//! Plain text: the command log, and what the console says.

use std::fmt::Write;

use crate::record::{Failure, Outcome, RunRecord, ScriptRecord, Step};
use crate::redact::Clean;

/// How much of an expected or actual text the short form of a failure shows.
const SHORT_LIMIT: usize = 800;
const SERVER_LINES: usize = 10;

pub fn seconds(millis: &u64) -> String {
    format!("{}.{:03}s", millis / 1000, millis % 1000)
}

/// `3 scripts: 2 passed, 1 failed`
pub fn counts(record: &RunRecord) -> String {
    let counts: Vec<_> =
        record.summary.counts().iter().map(|(status, count)| format!("{count} {status}")).collect();
    format!("{}: {}", scripts(record.summary.total), counts.join(", "))
}

pub fn scripts(count: usize) -> String {
    format!("{count} script{}", if count == 1 { "" } else { "s" })
}

/// commands.log
pub fn log(record: &ScriptRecord) -> String {
    steps(record) + &failures(record)
}

pub fn steps(record: &ScriptRecord) -> String {
    let mut log = String::new();
    for section in &record.sections {
        if !section.title.is_empty() {
            let _ = writeln!(
                log,
                "# {} ({})",
                section.title.replace('\n', " "),
                seconds(&section.duration_ms)
            );
        }
        log.extend(section.steps.iter().map(step));
    }
    log
}

fn step(step: &Step) -> String {
    let mut log =
        format!("> {}{}\n", if step.file.is_some() { "  " } else { "" }, step.text.trim_start());
    for (label, output) in [("stdout", &step.stdout), ("stderr", &step.stderr)] {
        if !output.is_empty() {
            let _ = writeln!(log, "[{label}]\n{}", output.strip_suffix('\n').unwrap_or(output));
        }
    }
    log.extend(step.notes.iter().map(|note| format!("{note}\n")));
    if matches!(step.outcome, Outcome::Failed | Outcome::Interrupted) {
        let _ = writeln!(log, "[{}]", step.outcome);
    }
    log
}

/// Consecutive steps, each group ending at a step with pictures.
pub fn blocks(steps: &[Step]) -> impl Iterator<Item = (String, &[String])> {
    let groups = steps.split_inclusive(|step| !step.pictures.is_empty());
    groups.map(|steps| (steps.iter().map(step).collect(), &steps[steps.len() - 1].pictures[..]))
}

/// The short form of everything that went wrong in a script.
pub fn failures(record: &ScriptRecord) -> String {
    record.failures.iter().map(|failure| explain(record, failure)).collect()
}

/// `FILE:LINE:COLUMN`, as far as it is known.
pub fn place(record: &ScriptRecord, failure: &Failure) -> String {
    let numbers = [failure.line, failure.column].into_iter().flatten();
    let file = failure.file.as_ref().unwrap_or(&record.file);
    let place = numbers.fold(file.clone(), |place, number| format!("{place}:{number}"));
    failure
        .called_from
        .into_iter()
        .fold(place, |place, line| format!("{place} (from {}:{line})", record.file))
}

/// The failing line under its number, and the caret if there is one.
pub fn excerpt(failure: &Failure) -> String {
    let Some(line) = failure.line.filter(|_| !failure.text.is_empty()) else {
        return String::new();
    };
    let mut excerpt = format!("{line:>4} | {}\n", failure.text);
    if let Some(caret) = &failure.caret {
        let before = failure.text.chars().chain([' ']).take(caret.start);
        let indent: String = before.map(|c| if c == '\t' { c } else { ' ' }).collect();
        let gutter = " ".repeat(line.to_string().len().max(4));
        let _ = writeln!(excerpt, "{gutter} | {indent}{}", "^".repeat(caret.len().max(1)));
    }
    excerpt
}

fn explain(record: &ScriptRecord, failure: &Failure) -> String {
    let mut text = format!(
        "{}: {}\n{}",
        place(record, failure),
        continued(&failure.message),
        excerpt(failure)
    );
    let page = failure.page.iter().flat_map(|page| {
        [("page", &page.url)]
            .into_iter()
            .chain(page.pending_requests.iter().take(5).map(|request| ("pending", request)))
    });
    let details = [
        ("output of", &failure.printed_by),
        ("expected", &failure.expected),
        ("actual", &failure.actual),
        ("help", &failure.help),
    ];
    for (label, value) in
        details.into_iter().filter_map(|(label, value)| Some((label, value.as_ref()?))).chain(page)
    {
        let _ = writeln!(text, "{label:>10}: {}", continued(&value.clone().cut(SHORT_LIMIT)));
    }
    if let Some(lines) =
        failure.server_output.as_ref().map(|output| output.lines_trimmed(str::trim_end))
    {
        let last = Clean::join_lines(&lines[lines.len().saturating_sub(SERVER_LINES)..]);
        let _ = writeln!(text, "{:>10}: {}", "server", continued(&last.cut(2 * SHORT_LIMIT)));
    }
    text
}

/// Marks each further line, so that a page's text cannot pose as ours or as a CI command.
fn continued(text: &Clean) -> String {
    match text.strip_suffix('\n').unwrap_or(text) {
        "" => "(empty)".to_owned(),
        text => text.replace('\n', "\n          | "),
    }
}
