//! One script's record: result.json.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Status;
use crate::redact::Clean;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScriptRecord {
    pub format_version: u32,
    pub name: String,
    pub status: Status,
    pub file: String,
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
}

impl ScriptRecord {
    /// The title of the script's first comment.
    pub fn description(&self) -> Clean {
        self.sections.first().map(|section| section.title.clone()).unwrap_or_default()
    }

    pub fn failed_at(&self, line: usize) -> bool {
        self.failures.iter().any(|failure| {
            Some(line) == if failure.file.is_some() { failure.called_from } else { failure.line }
        })
    }
}

/// A comment and the steps that ran below it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Section {
    /// The comment's first paragraph, in Markdown.
    pub title: Clean,
    /// The rest of the comment, in Markdown.
    pub prose: Clean,
    pub duration_ms: u64,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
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
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
    pub caret: Option<std::ops::Range<usize>>,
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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PageAtFailure {
    pub url: Clean,
    pub title: Clean,
    /// A file in the script's folder; absent if the page could not be drawn.
    pub screenshot: Option<String>,
    pub pending_requests: Vec<Clean>,
}
