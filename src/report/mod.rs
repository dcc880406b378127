//! Renders records, and writes the report folder. It knows nothing of browsers.

mod files;
mod folder;
mod html;
mod index;
mod links;
mod log;
pub(crate) mod markdown;
mod names;
mod prose;
mod store;
pub mod text;
mod writer;

pub use files::ReportError;
pub use folder::ScriptFolder;
pub use names::legal_file;
pub use store::{Store, is_report_folder, redraw};
pub use writer::{ReportWriter, ScriptResult};
