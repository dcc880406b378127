//! Plain text: the command log, and what the console says.

use std::fmt::Write;

use super::traffic;
use crate::record::coverage::Share;
use crate::record::{Failure, Outcome, Repeats, RunRecord, ScriptRecord, Step, Stop, Summary};
use crate::redact::Clean;

/// How much of an expected or actual text the short form of a failure shows.
pub const SHORT_LIMIT: usize = 800;
const SERVER_LINES: usize = 10;

pub fn seconds(millis: &u64) -> String {
    format!("{}.{:03}s", millis / 1000, millis % 1000)
}

pub fn moment(time: &jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// `3 scripts: 2 passed, 1 failed`
pub fn counts(summary: &Summary) -> String {
    let counts: Vec<_> =
        summary.counts().iter().map(|(status, count)| format!("{count} {status}")).collect();
    format!("{}: {}", scripts(summary.total), counts.join(", "))
}

pub fn scripts(count: usize) -> String {
    format!("{count} script{}", if count == 1 { "" } else { "s" })
}

/// What the gates found.
pub fn gate(record: &RunRecord) -> Option<String> {
    let scripts = record.gate.map(|gate| {
        let rate = gate
            .pass_rate
            .map_or("Nothing was scored".to_owned(), |rate| format!("{rate}% passed"));
        format!("{rate}, and {}% must pass.", gate.needed)
    });
    let lines = record.coverage_gate.map(|gate| {
        let rate = gate
            .pass_rate
            .map_or("No line was counted".to_owned(), |rate| format!("{rate}% of the lines ran"));
        format!("{rate}, and {}% must run.", gate.needed)
    });
    scripts.into_iter().chain(lines).reduce(|first, second| format!("{first} {second}"))
}

/// Why scripts were left out, if an option did that.
pub fn stop(record: &RunRecord) -> Option<String> {
    Some(match record.run.stopped_by? {
        Stop::FailFast => "`--fail-fast` ended the run at its first failure.".to_owned(),
        Stop::RunTimeout => "The run was stopped at its `--run-timeout`.".to_owned(),
    })
}

pub fn share(Share { lines, covered, percent }: &Share) -> String {
    format!("{covered} of {lines} lines ({percent}%)")
}

pub fn repeats(Repeats { rounds, failed, rate, low, high }: &Repeats) -> String {
    format!("failed {failed} of {rounds} rounds: {rate}%, likely between {low}% and {high}%")
}

/// Marks each line, so that a page's text cannot pose as ours or as a CI command.
pub fn marked(text: &str) -> String {
    text.lines().map(|line| format!("  | {line}\n")).collect()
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

pub fn step(step: &Step) -> String {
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

/// Consecutive steps, each group ending at a step with files, which comes with it.
pub fn blocks(steps: &[Step]) -> impl Iterator<Item = (String, &Step)> {
    let groups = steps
        .split_inclusive(|step| step.shown_pictures().next().is_some() || !step.files.is_empty());
    groups.map(|steps| (steps.iter().map(step).collect(), &steps[steps.len() - 1]))
}

/// The short form of everything that went wrong in a script.
pub fn failures(record: &ScriptRecord) -> String {
    let explained = record.failures.iter().map(|failure| explain(record, failure, SHORT_LIMIT));
    explained.chain(leads(record)).collect()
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

/// One failure, with each of its texts cut to about `limit` bytes.
pub fn explain(record: &ScriptRecord, failure: &Failure, limit: usize) -> String {
    let message = continued(&failure.message.clone().cut(2 * limit), 2 * limit);
    let url = failure.page.as_ref().map(|page| &page.url);
    let details = [
        ("output of", failure.printed_by.as_ref()),
        ("expected", failure.expected.as_ref()),
        ("actual", failure.actual.as_ref()),
        ("help", failure.help.as_ref()),
        ("page", url),
    ];
    let details =
        details.into_iter().filter_map(|(label, text)| Some(labelled(label, text?, limit)));
    format!("{}: {message}\n{}", place(record, failure), excerpt(failure))
        + &String::from_iter(details)
}

/// The last error and failed request, the pending requests, and the server's last lines.
fn leads(record: &ScriptRecord) -> Vec<String> {
    let Some(failure) = record.failures.first() else { return Vec::new() };
    let mut leads = Vec::new();
    let mut add = |label, text: &Clean| leads.push(labelled(label, text, SHORT_LIMIT));
    if let Some(page) = &failure.page {
        page.errors.last().into_iter().for_each(|error| add("logged", &error.text.first_line()));
        page.pending_requests.iter().take(5).for_each(|request| add("pending", request));
    }
    record.accept.iter().for_each(|command| add("accept", command));
    if let Some(output) = &failure.server_output {
        let lines = output.lines_trimmed(str::trim_end);
        let last = Clean::join_lines(&lines[lines.len().saturating_sub(SERVER_LINES)..]);
        add("server", &last);
    }
    let request = record.troubled_requests().into_iter().find(|request| request.failed);
    let request = request.map(traffic::request_line);
    leads.splice(..0, request.map(|line| format!("{:>10}: {line}\n", "request")));
    leads
}

fn labelled(label: &str, text: &Clean, limit: usize) -> String {
    format!("{label:>10}: {}\n", continued(&text.clone().cut(limit), limit))
}

/// Marks each further line, so that a page's text cannot pose as ours or as a CI command. Short
/// lines would make a small text long, so their number is bounded too.
fn continued(text: &str, limit: usize) -> String {
    let lines: Vec<_> = text.strip_suffix('\n').unwrap_or(text).split('\n').collect();
    let most = 2 + limit / 40;
    let mark = format!("[... {} lines cut]", lines.len().saturating_sub(most));
    match lines[..] {
        [""] => "(empty)".to_owned(),
        _ => {
            let kept =
                lines.iter().copied().take(most).chain((lines.len() > most).then_some(&*mark));
            kept.collect::<Vec<_>>().join("\n          | ")
        }
    }
}

pub fn lost_browsers(record: &RunRecord) -> impl Iterator<Item = String> {
    record.run.lost_browsers.iter().map(|cause| format!("Other browsers stood in for one: {cause}"))
}
