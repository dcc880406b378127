//! What has changed since the previous run. None of it touches the verdict.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Entry, Status};

/// A script is slower if it takes twice as long, and this much more. Scripts share the processors,
/// so a smaller change says little.
const SLOWER_BY_MS: u64 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Previous {
    pub status: Status,
    pub duration_ms: u64,
}

impl Previous {
    /// What a script of the run `run_id` is compared with, given its stored entry. An entry that
    /// is of the same run, or that never came to a result, passes on what it was compared with.
    pub fn from_stored(stored: &Entry, run_id: &str) -> Option<Previous> {
        let has_result = stored.status.has_ended() && stored.status != Status::Interrupted;
        if has_result && stored.run_id != run_id {
            Some(Previous { status: stored.status, duration_ms: stored.duration_ms })
        } else {
            stored.previous
        }
    }
}

/// The numbers are positions in `scripts`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Comparison {
    /// When the previous run started.
    #[cfg_attr(test, schemars(with = "String"))]
    pub started_at: Timestamp,
    pub newly_failing: Vec<usize>,
    pub fixed: Vec<usize>,
    pub new: Vec<usize>,
    pub slower: Vec<usize>,
    /// The names of the scripts that are no longer there.
    pub gone: Vec<String>,
}

impl Comparison {
    pub fn with_run_at(started_at: Timestamp, gone: Vec<String>) -> Comparison {
        Comparison { started_at, gone, ..Comparison::default() }
    }

    pub(super) fn of(&self, scripts: &[Entry]) -> Comparison {
        let those = |holds: &dyn Fn(&Entry, Previous) -> bool| {
            let is_one = |entry: &Entry| entry.previous.is_some_and(|before| holds(entry, before));
            positions(scripts, is_one)
        };
        Comparison {
            newly_failing: those(&|now, before| {
                now.status.is_problem() && !before.status.is_problem()
            }),
            fixed: those(&|now, before| now.status.has_passed() && before.status.is_problem()),
            slower: those(&|now, before| {
                [now.status, before.status] == [Status::Passed; 2]
                    && now.duration_ms >= before.duration_ms + before.duration_ms.max(SLOWER_BY_MS)
            }),
            new: positions(scripts, |entry| entry.previous.is_none()),
            ..self.clone()
        }
    }
}

fn positions(scripts: &[Entry], is_wanted: impl Fn(&Entry) -> bool) -> Vec<usize> {
    (0..scripts.len()).filter(|&position| is_wanted(&scripts[position])).collect()
}
