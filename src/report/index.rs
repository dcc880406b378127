//! What the index pages show: the scripts, worst first, with their reports inline up to a cap.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::cache::Cache;
use super::links::Files;
use super::{html, links, markdown, names};
use crate::record::{Entry, RunRecord, ScriptRecord, Status};

/// The most HTML that the index holds inline. The Markdown is smaller.
const INLINE_LIMIT: usize = 400 << 10;
/// A report larger than this is linked, so that it cannot crowd out the others.
const LARGEST_INLINE: usize = INLINE_LIMIT / 3;
const ROWS_A_PAGE: usize = 500;

pub struct Index<'a> {
    pub record: &'a RunRecord,
    /// This run's scripts, and then the earlier ones, each worst first.
    pub entries: Vec<&'a Entry>,
    /// By folder.
    pub inline: HashMap<&'a str, Arc<Inline>>,
    /// Whether the page lies in the report folder, and so can link to its files.
    pub in_folder: bool,
}

#[derive(Default)]
pub struct Inline {
    pub html: String,
    pub markdown: String,
}

/// The scripts that one page lists.
pub struct Rows<'a> {
    pub current: &'a [&'a Entry],
    pub earlier: &'a [&'a Entry],
}

impl<'a> Index<'a> {
    /// For a file that stands alone.
    pub fn alone(record: &'a RunRecord) -> Index<'a> {
        let worst_first = |entries: &'a [Entry]| {
            let mut entries = Vec::from_iter(entries.iter().filter(|entry| !entry.is_unlisted));
            entries.sort_by_key(|entry| entry.status);
            entries
        };
        let entries = [worst_first(&record.scripts), worst_first(&record.earlier_scripts)].concat();
        Index { record, entries, inline: HashMap::new(), in_folder: false }
    }

    pub fn in_folder(record: &'a RunRecord, root: &Path, cache: &mut Cache<Inline>) -> Index<'a> {
        let mut index = Index { in_folder: true, ..Index::alone(record) };
        let mut size = 0;
        cache.sweep();
        for entry in index.first_scripts() {
            let Some(inline) = cache.get(root, entry, |script| render(script, entry)) else {
                continue;
            };
            size += inline.html.len();
            if size > INLINE_LIMIT {
                break;
            }
            index.inline.insert(&entry.folder, inline);
        }
        index
    }

    /// This run's scripts on the first page, which alone may be shown inline.
    pub fn first_scripts(&self) -> Vec<&'a Entry> {
        self.entries[..self.rows(1).current.len()].to_vec()
    }

    pub fn pages(&self) -> usize {
        page_count(self.record)
    }

    /// Pages count from 1.
    pub fn rows(&self, page: usize) -> Rows<'_> {
        let first = (page - 1) * ROWS_A_PAGE;
        let listed = &self.entries[first..self.entries.len().min(first + ROWS_A_PAGE)];
        let current = self.record.shown().total.saturating_sub(first).min(listed.len());
        Rows { current: &listed[..current], earlier: &listed[current..] }
    }

    pub fn inline(&self, entry: &Entry) -> Option<&Inline> {
        self.inline.get(entry.folder.as_str()).map(Arc::as_ref)
    }

    /// The link to the script's own page, if there is one. `extension` is `html` or `md`.
    pub fn page_of(&self, entry: &Entry, extension: &str) -> Option<String> {
        (self.in_folder && entry.status.has_ended())
            .then(|| format!("{}report.{extension}", links::folder(&entry.folder)))
    }

    /// The script's own page, or else its place on this one.
    pub fn link(&self, entry: &Entry, extension: &str) -> Option<String> {
        let here = || self.inline(entry).map(|_| format!("#{}", anchor(entry)));
        self.page_of(entry, extension).or_else(here)
    }
}

pub fn page_count(record: &RunRecord) -> usize {
    let all = record.scripts.iter().chain(&record.earlier_scripts);
    all.filter(|entry| !entry.is_unlisted).count().div_ceil(ROWS_A_PAGE).max(1)
}

pub fn anchor(entry: &Entry) -> String {
    format!("script-{}", names::digest(&entry.folder))
}

pub fn label(entry: &Entry) -> &'static str {
    match entry.status {
        Status::Passed => "PASS",
        Status::Flaky => "FLAKY",
        Status::Failed | Status::Invalid | Status::Error => "FAIL",
        Status::Skipped => "SKIP",
        Status::Interrupted => "STOP",
        Status::Running | Status::Pending => "PEND",
    }
}

fn render(record: &ScriptRecord, entry: &Entry) -> Option<Inline> {
    let folder = links::folder(&entry.folder);
    let html = html::script_body(record, &Files::At(&folder));
    (html.len() <= LARGEST_INLINE)
        .then(|| Inline { html, markdown: markdown::script_body(record, &folder, "###") })
}
