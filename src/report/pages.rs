//! Draws the files at the top of the report folder.

use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::files::{self, ReportError};
use super::index::{Index, Inline, page_count};
use super::ledger::Ledger;
use super::links::{self, Files};
use super::names::{FAILURES_MD, INDEX_HTML, INDEX_MD, SCRIPT, STYLE, index_page};
use super::{ScriptFolder, failure, findings, html, markdown};
use crate::record::{Entry, RunRecord};

const ASSETS: [(&str, &str); 2] = [(STYLE, html::STYLE), (SCRIPT, html::SCRIPT)];

pub struct Pages {
    root: PathBuf,
    inline: Cache<Inline>,
    failures: Cache<String>,
}

impl Pages {
    pub fn new(root: &Path) -> Pages {
        Pages { root: root.to_owned(), inline: Cache::default(), failures: Cache::default() }
    }

    /// The page to open first.
    pub fn index(&self, no_html: bool) -> PathBuf {
        self.root.join(if no_html { INDEX_MD } else { INDEX_HTML })
    }

    pub fn failures(&self) -> PathBuf {
        self.root.join(FAILURES_MD)
    }

    /// Whether the scripts' pages were drawn with HTML and are now wanted without, or the reverse.
    pub fn are_of_other_kind(&self, no_html: bool) -> bool {
        ASSETS.iter().any(|(name, _)| Ledger::of_run(&self.root).has(name) == no_html)
    }

    pub fn draw_assets(&self, no_html: bool) -> Result<(), ReportError> {
        files::all(ASSETS.map(|(name, text)| self.put(name, (!no_html).then_some(text))))
    }

    /// Draws the pages of each script that has a record.
    pub fn draw_scripts<'a>(
        &self,
        entries: impl Iterator<Item = &'a Entry>,
        no_html: bool,
    ) -> Result<(), ReportError> {
        let ended = entries.filter(|entry| entry.status.has_ended());
        let folders = ended.map(|entry| ScriptFolder::new(&self.root, &entry.folder, no_html));
        files::all(folders.map(|folder| folder.draw(&folder.load()?)))
    }

    /// `replaced` is the record that the folder showed until now.
    pub fn draw(
        &mut self,
        record: &RunRecord,
        replaced: Option<&RunRecord>,
    ) -> Result<(), ReportError> {
        let index = Index::in_folder(record, &self.root, &mut self.inline);
        let mut written = Vec::new();
        for page in 1..=index.pages().max(replaced.map_or(0, page_count)) {
            let is_wanted = page <= index.pages();
            let markdown = is_wanted.then(|| markdown::index(&index, page));
            let html = (is_wanted && !record.run.no_html).then(|| html::index(&index, page));
            written.push(self.put(&index_page(&page, "md"), markdown));
            written.push(self.put(&index_page(&page, "html"), html));
        }
        self.failures.sweep();
        let first_of_each = findings::causes(record).into_iter().map(|cause| {
            let entry = cause.items.first()?.entry?;
            let folder = links::folder(&entry.folder);
            let draw = |script: &_| Some(failure::page(script, &Files::At(&folder), "###"));
            self.failures.get(&self.root, entry, draw)
        });
        let first_of_each: Vec<_> = first_of_each.collect();
        let failures =
            (!record.causes.is_empty()).then(|| markdown::failures(&index, &first_of_each));
        written.push(self.put(FAILURES_MD, failures));
        files::all(written)
    }

    fn put(&self, name: &str, content: Option<impl AsRef<[u8]>>) -> Result<(), ReportError> {
        Ledger::of_run(&self.root).put(name, content)
    }
}
