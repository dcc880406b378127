//! Renders records, and writes the report folder. It knows nothing of browsers.

mod cache;
mod chart;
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
mod names;
mod pages;
mod prose;
mod store;
pub mod text;
mod traffic;
mod writer;

pub use export::{Exports, Format};
pub use files::ReportError;
pub use folder::ScriptFolder;
pub use names::legal_file;
pub use store::{Destination, Store, is_report_folder, redraw};
pub use writer::{ReportWriter, ScriptResult};
