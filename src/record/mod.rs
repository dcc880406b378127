//! What a run found, as it is stored. The one place that decides a verdict.

mod causes;
mod comparison;
pub mod coverage;
mod draft;
mod entry;
mod overlap;
mod page;
mod request;
mod run;
#[cfg(test)]
mod schema;
mod script;
mod shard;
mod statistics;
mod status;
mod verdict;
mod visual;

use serde::Serialize;

pub use causes::Cause;
pub use comparison::{Comparison, Previous};
pub use draft::{Draft, DraftFailure, DraftStep, MOST_FAILURES};
pub use entry::Entry;
pub use overlap::RunOutcome;
pub use page::{PageAtFailure, PageError};
pub use request::Request;
pub use run::{RunInfo, RunRecord, Selection, Setting, Stop, Summary};
pub use script::{Attempt, Failure, Outcome, ScriptRecord, Section, Step};
pub use shard::Shard;
pub use statistics::{Percentiles, Repeats};
pub use status::{Exit, Status, Verdict};
pub use visual::{Likeness, Orphan, Visual};

/// The version of result.json and report.json. Within one version, fields are only added.
pub const FORMAT_VERSION: u32 = 1;

/// The most that the record keeps of one output.
const OUTPUT_LIMIT: usize = 32 << 10;
/// The most that it keeps of one line, message or URL.
const LINE_LIMIT: usize = 2 << 10;
/// The most that the run's record keeps of a script's message.
const SUMMARY_LIMIT: usize = 300;

/// A run's record, as in report.json, with its scripts' records, as in each result.json.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "A cdptest run"))]
pub struct WholeRun<'a> {
    #[serde(flatten)]
    pub run: &'a RunRecord,
    /// One for each of `scripts` that has ended.
    pub results: &'a [ScriptRecord],
}

/// A name or path as the record holds it: never masked, but harmless in a terminal.
pub fn visible(name: &str) -> String {
    name.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

pub fn platform() -> String {
    format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)
}

fn millis(duration: std::time::Duration) -> u64 {
    (duration.as_secs_f64() * 1000.0).round() as u64
}
