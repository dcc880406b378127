//! What a run found, as it is stored. The one place that decides a verdict.

pub mod coverage;
mod draft;
mod run;
mod script;
mod status;

pub use draft::{Draft, DraftFailure, DraftPage, DraftStep};
pub use run::{Entry, RunInfo, RunRecord};
pub use script::{Failure, Outcome, ScriptRecord, Section, Step};
pub use status::{Exit, Status, Verdict};

/// The version of result.json and report.json. Within one version, fields are only added.
pub const FORMAT_VERSION: u32 = 1;

/// A name or path as the record holds it: never masked, but harmless in a terminal.
pub fn visible(name: &str) -> String {
    name.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
