//! The run's record: report.json.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Exit, FORMAT_VERSION, ScriptRecord, Status, Verdict};
use crate::redact::Clean;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunRecord {
    pub format_version: u32,
    pub verdict: Verdict,
    /// Absent while the run is under way, and after it was killed.
    pub exit_code: Option<u8>,
    pub summary: Summary,
    pub run: RunInfo,
    pub scripts: Vec<Entry>,
    /// Kept in the folder, but outside this run's counts and verdict.
    pub earlier_scripts: Vec<Entry>,
}

/// How the run was started.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunInfo {
    pub id: String,
    pub started_at: Timestamp,
    pub duration_ms: u64,
    pub cdptest: String,
    pub browser: Option<Clean>,
    pub command: Clean,
}

impl RunInfo {
    pub fn starting_now(command: Clean) -> RunInfo {
        let started_at = Timestamp::now();
        RunInfo {
            id: format!("{:x}-{:x}", started_at.as_nanosecond(), std::process::id()),
            started_at,
            duration_ms: 0,
            cdptest: env!("CARGO_PKG_VERSION").to_owned(),
            browser: None,
            command,
        }
    }
}

/// One script's row in the index.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub status: Status,
    /// Relative to the report folder.
    pub folder: String,
    /// `PACKAGE/BINARY` for a test binary, otherwise empty.
    pub suite: String,
    pub run_id: String,
    pub duration_ms: u64,
    pub description: Clean,
    /// Why it failed or was skipped.
    pub message: Option<Clean>,
    /// An uncaught error in the pages of a script that passed.
    pub page_error: Option<Clean>,
}

impl Entry {
    pub fn update(&mut self, record: &ScriptRecord) {
        const LONGEST_TEXT: usize = 300;
        let message =
            record.failures.first().map(|failure| &failure.message).or(record.reason.as_ref());
        self.status = record.status;
        let page_error = record.page_errors.last().filter(|_| record.status == Status::Passed);
        self.page_error = page_error
            .and_then(|error| error.lines_trimmed(str::trim).into_iter().next())
            .map(|line| line.cut(LONGEST_TEXT));
        self.duration_ms = record.duration_ms;
        self.description = record.description().cut(LONGEST_TEXT);
        self.message = message.map(|message| message.clone().cut(LONGEST_TEXT));
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub invalid: usize,
    pub error: usize,
    pub skipped: usize,
    pub interrupted: usize,
    pub running: usize,
    pub pending: usize,
}

impl Summary {
    fn of(entries: &[Entry]) -> Summary {
        let count = |status| entries.iter().filter(|entry| entry.status == status).count();
        Summary {
            total: entries.len(),
            passed: count(Status::Passed),
            failed: count(Status::Failed),
            invalid: count(Status::Invalid),
            error: count(Status::Error),
            skipped: count(Status::Skipped),
            interrupted: count(Status::Interrupted),
            running: count(Status::Running),
            pending: count(Status::Pending),
        }
    }

    /// Passed and failed, then the other counts that are not zero.
    pub fn counts(&self) -> Vec<(Status, usize)> {
        let others = [
            (Status::Invalid, self.invalid),
            (Status::Error, self.error),
            (Status::Skipped, self.skipped),
            (Status::Interrupted, self.interrupted),
            (Status::Running, self.running),
            (Status::Pending, self.pending),
        ];
        let always = [(Status::Passed, self.passed), (Status::Failed, self.failed)];
        always.into_iter().chain(others.into_iter().filter(|(_, count)| *count > 0)).collect()
    }
}

impl RunRecord {
    /// Decides the verdict. `trouble` is what went wrong outside the scripts: a signal, or a file
    /// that could not be written.
    pub fn conclude(run: RunInfo, entries: Vec<Entry>, trouble: Exit) -> RunRecord {
        let (scripts, earlier_scripts): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.run_id == run.id);
        let summary = Summary::of(&scripts);
        let exit = Exit::of(&scripts, trouble);
        let stopped = exit >= Exit::Interrupted;
        let unfinished = summary.interrupted + summary.running + summary.pending > 0;
        let verdict = match exit {
            _ if stopped || unfinished => Verdict::Incomplete,
            Exit::Success if summary.passed == 0 => Verdict::NothingRan,
            Exit::Success => Verdict::Passed,
            _ => Verdict::Failed,
        };
        let exit_code = (stopped || !unfinished).then_some(exit as u8);
        RunRecord {
            format_version: FORMAT_VERSION,
            verdict,
            exit_code,
            summary,
            run,
            scripts,
            earlier_scripts,
        }
    }
}

impl Exit {
    pub fn of(entries: &[Entry], trouble: Exit) -> Exit {
        entries.iter().map(|entry| entry.status.exit()).fold(trouble, Exit::max)
    }
}

#[cfg(test)]
mod tests {
    use super::Status::*;
    use super::*;

    fn conclude(statuses: &[Status], trouble: Exit) -> (Verdict, Option<u8>) {
        let run = RunInfo::starting_now(Clean::default());
        let entry = |status, run_id: &str| Entry {
            name: String::new(),
            status,
            folder: String::new(),
            suite: String::new(),
            run_id: run_id.to_owned(),
            duration_ms: 0,
            description: Clean::default(),
            message: None,
            page_error: None,
        };
        let mut entries: Vec<_> = statuses.iter().map(|&status| entry(status, &run.id)).collect();
        entries.extend([
            entry(Passed, "earlier"),
            entry(Error, "earlier"),
            entry(Running, "earlier"),
        ]);
        let record = RunRecord::conclude(run, entries, trouble);
        (record.verdict, record.exit_code)
    }

    #[test]
    fn the_verdict_follows_this_runs_scripts_alone() {
        for (statuses, trouble, expected) in [
            (&[Passed, Skipped][..], Exit::Success, (Verdict::Passed, Some(0))),
            (&[Skipped], Exit::Success, (Verdict::NothingRan, Some(0))),
            (&[Passed, Failed], Exit::Success, (Verdict::Failed, Some(1))),
            (&[Invalid, Failed], Exit::Success, (Verdict::Failed, Some(2))),
            (&[Invalid, Error], Exit::Success, (Verdict::Failed, Some(3))),
            (&[Passed], Exit::ReportNotWritten, (Verdict::Failed, Some(4))),
            (&[Passed, Pending], Exit::Success, (Verdict::Incomplete, None)),
            (&[Failed, Running], Exit::Success, (Verdict::Incomplete, None)),
            (&[Failed, Interrupted], Exit::Terminated, (Verdict::Incomplete, Some(143))),
            (&[Passed], Exit::Interrupted, (Verdict::Incomplete, Some(130))),
        ] {
            assert_eq!(conclude(statuses, trouble), expected, "{statuses:?}");
        }
    }
}
