//! Runs that write to one report folder at the same time.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{RunRecord, Verdict};

/// How one of these runs stands, by its own scripts and options.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunOutcome {
    pub id: String,
    #[cfg_attr(test, schemars(with = "String"))]
    pub started_at: Timestamp,
    pub verdict: Verdict,
    pub exit_code: Option<u8>,
    /// As in `run`.
    pub exports: Vec<String>,
}

impl RunRecord {
    /// Each run that the record covers.
    pub fn outcomes(&self) -> Vec<RunOutcome> {
        if !self.runs_at_once.is_empty() {
            return self.runs_at_once.clone();
        }
        vec![RunOutcome {
            id: self.run.id.clone(),
            started_at: self.run.started_at,
            verdict: self.verdict,
            exit_code: self.exit_code,
            exports: self.run.exports.clone(),
        }]
    }

    /// Whether it was last written between `start` and now.
    pub fn was_written_since(&self, start: Timestamp) -> bool {
        let duration = std::time::Duration::from_millis(self.run.duration_ms);
        let written = self.run.started_at.checked_add(duration);
        written.is_ok_and(|written| (start..=Timestamp::now()).contains(&written))
    }
}
