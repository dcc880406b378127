//! One script's record: result.json.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{PageAtFailure, Percentiles, Repeats, Request, Status, Visual};
use crate::redact::Clean;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ScriptRecord {
    pub format_version: u32,
    pub name: String,
    pub status: Status,
    pub file: String,
    #[cfg_attr(test, schemars(with = "String"))]
    pub started_at: Timestamp,
    pub duration_ms: u64,
    /// What `skip` or `stop` said.
    pub reason: Option<Clean>,
    /// What ended the script, or every mistake in an invalid one.
    pub failures: Vec<Failure>,
    pub sections: Vec<Section>,
    /// The page's console messages and uncaught errors, as `level: text`.
    pub console: Vec<Clean>,
    /// The uncaught errors alone.
    pub page_errors: Vec<Clean>,
    /// Whether coverage.json lies beside this record.
    pub has_coverage: bool,
    pub source: Clean,
    /// The shell command that runs this script alone.
    pub rerun: Option<Clean>,
    /// The command that takes its pictures as baselines, if any wait for that.
    pub accept: Option<Clean>,
    /// Its baselines that it does not use, if it passed and skipped no comparison.
    #[serde(default)]
    pub unused_baselines: Vec<String>,
    /// It has `# report:detail`, so the index lists it only if it has a problem.
    #[serde(default)]
    pub is_detail: bool,
    #[serde(default)]
    pub is_main_cdp: bool,
    /// Its tab was an earlier script's, wiped.
    #[serde(default)]
    pub reused_tab: bool,
    /// How many of its steps were checks.
    pub checks: Option<usize>,
    /// In milliseconds.
    pub step_times: Option<Percentiles>,
    /// Of the requests that its steps list, and that ended.
    pub request_times: Option<Percentiles>,
    /// How many more requests there were than its steps list.
    #[serde(default)]
    pub requests_left_out: usize,
    /// The rest of the record is of the first round that failed, or else of the last.
    pub repeats: Option<Repeats>,
    /// Those before the one that the rest of the record is of.
    #[serde(default)]
    pub attempts: Vec<Attempt>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Attempt {
    /// It lies in the script's folder, and holds the attempt's own record and files.
    pub folder: String,
    pub status: Status,
    pub message: Clean,
    pub duration_ms: u64,
}

impl Attempt {
    /// What comes before the number in its folder's name.
    pub const FOLDER: &str = "attempt-";

    pub fn of(record: &ScriptRecord, number: usize) -> Attempt {
        let message = record.failures.first().map(|failure| failure.message.first_line());
        Attempt {
            folder: format!("{}{number}", Attempt::FOLDER),
            status: record.status,
            message: message.unwrap_or_default(),
            duration_ms: record.duration_ms,
        }
    }
}

impl ScriptRecord {
    /// The title of the script's first comment.
    pub fn description(&self) -> Clean {
        self.sections.first().map(|section| section.title.clone()).unwrap_or_default()
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.sections.iter().flat_map(|section| &section.steps)
    }

    pub fn requests(&self) -> impl DoubleEndedIterator<Item = &Request> {
        self.steps().flat_map(|step| &step.requests)
    }

    /// The failed and pending requests, newest first. Pictures and the like come last: they are
    /// seldom a cause, and a page may miss dozens.
    pub fn troubled_requests(&self) -> Vec<&Request> {
        let mut troubled: Vec<_> = self.requests().rev().filter(|each| each.is_trouble()).collect();
        troubled.sort_by_key(|request| request.is_decoration());
        troubled
    }

    pub fn has_console_by_step(&self) -> bool {
        self.steps().any(|step| !step.console.is_empty())
    }

    pub fn page_at_failure(&self) -> Option<&PageAtFailure> {
        self.failures.first()?.page.as_ref()
    }

    /// Whether it failed in a page, whose console, requests and role tree then get files.
    pub fn has_full_evidence(&self) -> bool {
        self.page_at_failure().is_some() || !(self.failures.is_empty() || self.console.is_empty())
    }

    /// The files of its pictures, that of the failure first.
    pub fn pictures(&self) -> impl Iterator<Item = &String> {
        let failure = self.page_at_failure().and_then(|page| page.screenshot.as_ref());
        let own = self.steps().flat_map(|step| &step.pictures);
        failure.into_iter().chain(self.visuals().flat_map(Visual::files)).chain(own)
    }

    pub fn visuals(&self) -> impl Iterator<Item = &Visual> {
        self.steps().filter_map(|step| step.visual.as_ref())
    }

    /// The comparison that the script failed at.
    pub fn failed_visual(&self) -> Option<&Visual> {
        let failure = self.failures.first()?;
        let is_there = |step: &&Step| Some(step.line) == failure.line && step.file == failure.file;
        self.steps().rfind(is_there)?.visual.as_ref()
    }

    pub fn console_of(&self, step: &Step) -> &[Clean] {
        self.console.get(step.console.clone()).unwrap_or_default()
    }

    pub fn failed_at(&self, line: usize) -> bool {
        self.failures.iter().any(|failure| failure.script_line() == Some(line))
    }
}

/// A comment and the steps that ran below it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Section {
    /// The comment's first paragraph, in Markdown.
    pub title: Clean,
    /// The rest of the comment, in Markdown.
    pub prose: Clean,
    pub duration_ms: u64,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Step {
    /// The sourced file that the line is in.
    pub file: Option<String>,
    pub line: usize,
    /// The line as written, with its variables unexpanded.
    pub text: Clean,
    pub outcome: Outcome,
    pub duration_ms: u64,
    pub stdout: Clean,
    pub stderr: Clean,
    /// Other lines of the log: matches, dialogs, the reason for a tolerated failure.
    pub notes: Vec<Clean>,
    /// Files in the script's folder.
    pub pictures: Vec<String>,
    /// Its other files there: a PDF, a HAR, a video, a list of frames.
    #[serde(default)]
    pub files: Vec<String>,
    /// A small picture of the page after it, by `--filmstrip`.
    pub thumbnail: Option<String>,
    pub visual: Option<Visual>,
    /// The lines of the script's `console` that came after this step, and before the next action.
    #[serde(default)]
    pub console: Range<usize>,
    /// The requests that started in that time.
    #[serde(default)]
    pub requests: Vec<Request>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Outcome {
    /// It did what its prefix asked for.
    Passed,
    Failed,
    /// A condition was not met.
    Skipped,
    /// The run was stopped during it.
    #[default]
    Interrupted,
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Failure {
    /// The sourced file that the line is in, and the script's own line that led there.
    pub file: Option<String>,
    pub called_from: Option<usize>,
    pub line: Option<usize>,
    /// In characters, from 1.
    pub column: Option<usize>,
    /// That line of the script.
    pub text: Clean,
    /// The characters of `text` that are at fault.
    pub caret: Option<Range<usize>>,
    pub message: Clean,
    pub expected: Option<Clean>,
    pub actual: Option<Clean>,
    /// For a check of a buffer, the line that printed it.
    pub printed_by: Option<Clean>,
    pub help: Option<Clean>,
    pub page: Option<PageAtFailure>,
    /// The last lines of the `--server` program.
    pub server_output: Option<Clean>,
}

impl Step {
    pub fn shown_pictures(&self) -> impl Iterator<Item = &String> {
        let compared = self.visual.iter().flat_map(Visual::files);
        self.pictures.iter().chain(compared).chain(&self.thumbnail)
    }
}

impl Failure {
    /// The line of the script itself: the one that failed, or that led to the sourced file.
    pub fn script_line(&self) -> Option<usize> {
        if self.file.is_some() { self.called_from } else { self.line }
    }
}
