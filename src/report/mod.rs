//! Renders records, and writes the report folder. It knows nothing of browsers.

mod cache;
mod chart;
mod claim;
mod coverage;
mod export;
mod failure;
mod files;
mod findings;
mod folder;
pub mod github;
mod html;
mod index;
mod links;
mod log;
pub(crate) mod markdown;
mod merge;
mod names;
mod pages;
mod prose;
mod redraw;
mod store;
mod stored;
pub mod text;
mod traffic;
mod writer;

pub use claim::Claim;
pub use export::{Exports, Format};
pub use files::{ReportError, stays_inside};
pub use folder::ScriptFolder;
pub use merge::merge;
pub use names::{digest, legal_file, legal_folder};
pub use redraw::redraw;
pub use store::{Destination, Store};
pub use stored::{is_report_folder, read_previous, read_run};
pub use writer::{ReportWriter, ScriptResult};
