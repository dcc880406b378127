//! The run's record: report.json.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::coverage::Share;
use super::statistics::Gate;
use super::{Cause, Comparison, Entry, Orphan, RunOutcome, Shard, Status, Verdict, causes};
use crate::redact::Clean;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunRecord {
    pub format_version: u32,
    pub verdict: Verdict,
    /// Absent while the run is under way, and after it was killed.
    pub exit_code: Option<u8>,
    pub summary: Summary,
    /// The counts without the scripts that the index does not list, if there are any.
    pub listed: Option<Summary>,
    pub gate: Option<Gate>,
    pub coverage_gate: Option<Gate>,
    pub run: RunInfo,
    pub scripts: Vec<Entry>,
    /// Kept in the folder, but outside this run's counts and verdict.
    pub earlier_scripts: Vec<Entry>,
    /// The failures, grouped. The largest group comes first.
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// The counts for each folder of scripts, worst first.
    #[serde(default)]
    pub folders: Vec<Folder>,
    /// Absent if there is no previous run, or it could not be read.
    pub comparison: Option<Comparison>,
    /// The runs that wrote to the folder at the same time, if there were several. `scripts` and the
    /// verdict then cover them all, and `run` is the one that wrote last.
    #[serde(default)]
    pub runs_at_once: Vec<RunOutcome>,
}

/// How the run was started.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunInfo {
    pub id: String,
    #[cfg_attr(test, schemars(with = "String"))]
    pub started_at: Timestamp,
    pub duration_ms: u64,
    pub cdptest: String,
    pub browser: Option<Clean>,
    /// The command line, up to any `--`.
    pub command: Clean,
    /// The operating system and the processor's architecture.
    pub platform: Option<String>,
    pub commit: Option<Clean>,
    /// The options that were given, wherever that was.
    #[serde(default)]
    pub settings: Vec<Setting>,
    #[serde(default)]
    pub selection: Selection,
    /// The pass rate that decides the exit code, in percent.
    pub fail_under: Option<f64>,
    pub fail_under_coverage: Option<f64>,
    /// How much of the app's JavaScript ran. It is known at the end.
    pub coverage: Option<Share>,
    /// Where it was started, and so where the paths of scripts and baselines start.
    pub folder: Option<String>,
    /// The baselines whose scripts are gone.
    #[serde(default)]
    pub orphans: Vec<Orphan>,
    /// The folder has no HTML pages.
    #[serde(default)]
    pub no_html: bool,
    #[serde(default)]
    pub fail_on_flaky: bool,
    /// What kept scripts from running, other than a signal.
    pub stopped_by: Option<Stop>,
    pub shard: Option<Shard>,
    /// The reports that `cdptest merge` has made this one of.
    #[serde(default)]
    pub merged: Vec<String>,
    /// Why those do not add up to a whole run.
    #[serde(default)]
    pub gaps: Vec<String>,
    /// A digest of the path of each file that it writes whole for other programs.
    #[serde(default)]
    pub exports: Vec<String>,
    /// Why each `--connect` browser that got no more scripts could not be used.
    #[serde(default)]
    pub lost_browsers: Vec<Clean>,
}

/// Named after its option.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Stop {
    FailFast,
    RunTimeout,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Setting {
    pub name: String,
    pub value: Clean,
}

/// Which scripts the run was meant to cover.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Selection {
    /// What was named on the command line, in place of the whole root.
    pub paths: Vec<String>,
    /// How many scripts a filter, `--skip` or `--exclude` left out.
    pub filtered_out: usize,
    pub unmatched_filters: Vec<Clean>,
    /// nextest chose the scripts, so none of the above is known.
    pub by_nextest: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Folder {
    /// Empty for the root.
    pub name: String,
    pub summary: Summary,
    /// The sum of its scripts' times.
    pub duration_ms: u64,
}

impl RunInfo {
    pub fn starting_now() -> RunInfo {
        let started_at = Timestamp::now();
        RunInfo {
            id: format!("{:x}-{:x}", started_at.as_nanosecond(), std::process::id()),
            started_at,
            cdptest: env!("CARGO_PKG_VERSION").to_owned(),
            platform: Some(super::platform()),
            ..RunInfo::default()
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Summary {
    pub total: usize,
    pub passed: usize,
    #[serde(default)]
    pub flaky: usize,
    pub failed: usize,
    pub invalid: usize,
    pub error: usize,
    pub skipped: usize,
    pub interrupted: usize,
    pub running: usize,
    pub pending: usize,
}

impl Summary {
    pub(super) fn of(entries: &[&Entry]) -> Summary {
        let count = |status| entries.iter().filter(|entry| entry.status == status).count();
        Summary {
            total: entries.len(),
            passed: count(Status::Passed),
            flaky: count(Status::Flaky),
            failed: count(Status::Failed),
            invalid: count(Status::Invalid),
            error: count(Status::Error),
            skipped: count(Status::Skipped),
            interrupted: count(Status::Interrupted),
            running: count(Status::Running),
            pending: count(Status::Pending),
        }
    }

    /// Failed, invalid and error together.
    pub fn problems(&self) -> usize {
        self.failed + self.invalid + self.error
    }

    pub fn unfinished(&self) -> usize {
        self.interrupted + self.running + self.pending
    }

    /// Passed and failed, then the other counts that are not zero.
    pub fn counts(&self) -> Vec<(Status, usize)> {
        let others = [
            (Status::Flaky, self.flaky),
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
    /// Its own scripts, and those of earlier runs.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.scripts.iter().chain(&self.earlier_scripts)
    }

    /// The counts that the index shows.
    pub fn shown(&self) -> &Summary {
        self.listed.as_ref().unwrap_or(&self.summary)
    }

    /// Groups the failures, if the stored record has no groups.
    pub fn with_causes(mut self) -> RunRecord {
        if self.causes.is_empty() {
            self.causes = causes::group(&self.scripts);
        }
        self
    }
}

pub(super) fn folders(scripts: &[Entry]) -> Vec<Folder> {
    let mut by_name: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
    for entry in scripts.iter().filter(|entry| !entry.is_unlisted) {
        let name = entry.name.rsplit_once('/').map_or("", |(folder, _)| folder);
        by_name.entry(name).or_default().push(entry);
    }
    let folder = |(name, entries): (&str, Vec<&Entry>)| Folder {
        name: name.to_owned(),
        summary: Summary::of(&entries),
        duration_ms: entries.iter().map(|entry| entry.duration_ms).sum(),
    };
    let mut folders: Vec<_> = by_name.into_iter().map(folder).collect();
    folders.sort_by_key(|folder| Reverse((folder.summary.problems(), folder.summary.unfinished())));
    folders
}
