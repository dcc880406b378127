//! Draws a report again from its records.

use std::path::{Path, PathBuf};

use super::export::Exporter;
use super::files::{self, ReportError, writing};
use super::names::COVERAGE_TOTAL;
use super::pages::Pages;
use super::stored::{lock, read_run};
use super::{Exports, coverage};

/// Draws every page again from the stored records, and returns the path of the index. `no_html`
/// overrides what the run was told.
pub fn redraw(
    root: &Path,
    exports: Exports,
    no_html: Option<bool>,
) -> Result<PathBuf, ReportError> {
    read_run(root)?;
    let _lock = lock(root)?;
    let mut record = read_run(root)?.with_causes();
    record.run.no_html = no_html.unwrap_or(record.run.no_html);
    let mut pages = Pages::new(root);
    let total =
        record.run.coverage.map(|_| files::read_record(&root.join(COVERAGE_TOTAL))).transpose();
    let absolute = std::path::absolute(root).map_err(writing(root))?;
    files::all([
        total.and_then(|total| coverage::draw(&absolute, total.as_ref(), record.run.no_html)),
        pages.draw_scripts(record.entries(), record.run.no_html),
        pages.draw_assets(record.run.no_html),
        pages.draw(&record, None),
        Exporter::new(root, exports).write(&record, None, true),
    ])?;
    Ok(pages.index(record.run.no_html))
}
