//! What both index pages show: the scripts, worst first, with their reports inline up to a cap.

use std::collections::HashMap;
use std::sync::Arc;

use super::{html, links, markdown, names};
use crate::record::{Entry, RunRecord, ScriptRecord, Status, Verdict};

/// The most HTML that the index holds inline. The Markdown is smaller.
const INLINE_LIMIT: usize = 400 << 10;
/// A report larger than this is linked, so that it cannot crowd out the others.
const LARGEST_INLINE: usize = INLINE_LIMIT / 3;

pub struct Index<'a> {
    pub record: &'a RunRecord,
    pub rows: Vec<Row<'a>>,
    pub earlier: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub entry: &'a Entry,
    pub inline: Option<Arc<Inline>>,
}

pub struct Inline {
    pub html: String,
    pub markdown: String,
}

impl Index<'_> {
    /// The scripts that passed although their page had an uncaught error.
    pub fn worth_checking(&self) -> Vec<&Row<'_>> {
        self.rows.iter().filter(|row| row.entry.page_error.is_some()).collect()
    }

    pub fn headline(&self) -> &'static str {
        match self.record.verdict {
            Verdict::Passed => "Passed",
            Verdict::Failed => "Failed",
            Verdict::Incomplete if self.record.exit_code.is_some() => {
                "Incomplete: the run was stopped"
            }
            Verdict::Incomplete => "Incomplete: the run is under way, or was killed",
            Verdict::NothingRan => "Nothing ran",
        }
    }
}

impl Row<'_> {
    /// The link to the script's folder, if it holds this entry's report.
    pub fn link(&self) -> Option<String> {
        self.entry.status.has_ended().then(|| links::folder(&self.entry.folder))
    }

    pub fn anchor(&self) -> String {
        format!("script-{}", names::digest(&self.entry.folder))
    }

    pub fn label(&self) -> &'static str {
        match self.entry.status {
            Status::Passed => "PASS",
            Status::Failed | Status::Invalid | Status::Error => "FAIL",
            Status::Skipped => "SKIP",
            Status::Interrupted => "STOP",
            Status::Running | Status::Pending => "PEND",
        }
    }
}

/// Keeps the inline reports from one write of the index to the next. `None` is one too large.
#[derive(Default)]
pub struct Inliner {
    rendered: HashMap<(String, Status), Option<Arc<Inline>>>,
}

impl Inliner {
    pub fn index<'a>(
        &mut self,
        record: &'a RunRecord,
        load: impl Fn(&Entry) -> Option<ScriptRecord>,
    ) -> Index<'a> {
        let mut rows = worst_first(&record.scripts);
        let mut previous = std::mem::take(&mut self.rendered);
        let mut size = 0;
        for row in rows.iter_mut().filter(|row| row.entry.status.has_ended()) {
            let key = (row.entry.folder.clone(), row.entry.status);
            let inline =
                previous.remove(&key).unwrap_or_else(|| render(&load(row.entry)?, row.entry));
            self.rendered.insert(key, inline.clone());
            size += inline.as_ref().map_or(0, |inline| inline.html.len());
            if size > INLINE_LIMIT {
                break;
            }
            row.inline = inline;
        }
        Index { record, rows, earlier: worst_first(&record.earlier_scripts) }
    }
}

fn worst_first(entries: &[Entry]) -> Vec<Row<'_>> {
    let mut rows: Vec<_> = entries.iter().map(|entry| Row { entry, inline: None }).collect();
    rows.sort_by_key(|row| row.entry.status);
    rows
}

fn render(record: &ScriptRecord, entry: &Entry) -> Option<Arc<Inline>> {
    let folder = links::folder(&entry.folder);
    let html =
        Some(html::script_body(record, &folder)).filter(|html| html.len() <= LARGEST_INLINE)?;
    Some(Arc::new(Inline { html, markdown: markdown::script_body(record, &folder, "###") }))
}
