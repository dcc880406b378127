//! One script's row in the run's record.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Likeness, Previous, Repeats, SUMMARY_LIMIT, ScriptRecord, Status, Visual, causes};
use crate::redact::Clean;

/// One script's row in the index.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Entry {
    pub name: String,
    pub status: Status,
    /// Relative to the report folder.
    pub folder: String,
    /// `PACKAGE/BINARY` for a test binary, otherwise empty.
    pub suite: String,
    pub run_id: String,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub started_at: Option<Timestamp>,
    pub duration_ms: u64,
    pub description: Clean,
    /// Why it failed, was skipped or is flaky.
    pub message: Option<Clean>,
    /// An uncaught error in the pages of a script that passed.
    pub page_error: Option<Clean>,
    /// It passed without having checked anything.
    #[serde(default)]
    pub checks_nothing: bool,
    /// Its failure, in words that are the same for scripts that fail alike.
    pub symptom: Option<Clean>,
    /// What else went wrong in its pages, the gravest first.
    #[serde(default)]
    pub suspects: Vec<Clean>,
    pub repeats: Option<Repeats>,
    /// How many attempts came before the last.
    #[serde(default)]
    pub retries: usize,
    /// It has `# report:detail`, and passed or was skipped.
    #[serde(default)]
    pub is_unlisted: bool,
    /// How many of its pictures `cdptest accept` would take.
    #[serde(default)]
    pub pending_baselines: usize,
    /// How many of its comparisons had no baseline, or replaced one.
    #[serde(default)]
    pub new_baselines: usize,
    #[serde(default)]
    pub unused_baselines: Vec<String>,
    /// Its result in the run that this one is compared with.
    pub previous: Option<Previous>,
}

impl Entry {
    pub fn pending(name: &str, folder: &str, suite: &str, run_id: &str) -> Entry {
        Entry {
            name: name.to_owned(),
            status: Status::Pending,
            folder: folder.to_owned(),
            suite: suite.to_owned(),
            run_id: run_id.to_owned(),
            started_at: None,
            duration_ms: 0,
            description: Clean::default(),
            message: None,
            page_error: None,
            checks_nothing: false,
            symptom: None,
            suspects: Vec::new(),
            repeats: None,
            retries: 0,
            is_unlisted: false,
            pending_baselines: 0,
            new_baselines: 0,
            unused_baselines: Vec::new(),
            previous: None,
        }
    }

    /// The order of a record's lists.
    pub fn by_name(&self, other: &Entry) -> std::cmp::Ordering {
        (&self.name, &self.suite).cmp(&(&other.name, &other.suite))
    }

    pub fn update(&mut self, record: &ScriptRecord) {
        let passed = record.status.has_passed();
        let message = record
            .failures
            .first()
            .map(|failure| &failure.message)
            .or(record.attempts.last().map(|attempt| &attempt.message))
            .or(record.reason.as_ref());
        let page_error = record.page_errors.last().filter(|_| passed);
        self.status = record.status;
        self.started_at = Some(record.started_at);
        self.duration_ms = record.duration_ms;
        self.description = record.description().cut(SUMMARY_LIMIT);
        self.message = message.map(|message| message.clone().cut(SUMMARY_LIMIT));
        self.page_error = page_error.map(|error| error.first_line().cut(SUMMARY_LIMIT));
        self.checks_nothing = passed && record.checks == Some(0);
        self.symptom = record.failures.first().map(causes::symptom);
        self.suspects = causes::suspects(record);
        (self.repeats, self.retries) = (record.repeats, record.attempts.len());
        self.is_unlisted =
            record.is_detail && matches!(record.status, Status::Passed | Status::Skipped);
        self.pending_baselines = record.visuals().filter(|visual| visual.is_pending).count();
        let is_new = |visual: &&Visual| matches!(visual.outcome, Likeness::New | Likeness::Updated);
        self.new_baselines = record.visuals().filter(is_new).count();
        self.unused_baselines.clone_from(&record.unused_baselines);
    }
}
