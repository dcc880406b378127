//! One script's folder.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{self, ReportError};
use super::ledger::Ledger;
use super::links::Files;
use super::names::{
    CONSOLE_LOG, COVERAGE, FAILURE_MD, FAILURE_PICTURE, LOG, PAGE_TREE, REPORT_HTML, REPORT_MD,
    REQUESTS_LOG, RESULT_JSON, SCRIPT_FILES,
};
use super::{failure, html, markdown, text, traffic};
use crate::record::coverage::Coverage;
use crate::record::{Attempt, Entry, ScriptRecord};

#[derive(Debug, Clone)]
pub struct ScriptFolder {
    path: PathBuf,
    /// How many levels below the report folder it lies.
    depth: usize,
    no_html: bool,
}

impl ScriptFolder {
    pub const FAILURE_PICTURE: &str = FAILURE_PICTURE;
    pub const RECORD: &str = RESULT_JSON;

    pub fn new(root: &Path, folder: &str, no_html: bool) -> ScriptFolder {
        ScriptFolder { path: root.join(folder), depth: folder.split('/').count(), no_html }
    }

    /// The record of a script that has ended, if it can be read.
    pub fn result_of(root: &Path, entry: &Entry) -> Option<ScriptRecord> {
        let path = root.join(&entry.folder).join(RESULT_JSON);
        entry.status.has_ended().then(|| files::read_record(&path).ok())?
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn failure_page(&self) -> PathBuf {
        self.path.join(FAILURE_MD)
    }

    fn ledger(&self) -> Ledger {
        Ledger::of_script(&self.path)
    }

    /// Whether somebody else's file has this name.
    pub fn is_taken(&self, file: &str) -> bool {
        self.path.join(file).symlink_metadata().is_ok() && !self.ledger().has(file)
    }

    /// Whether nobody else's file has a name that any script may need.
    pub(super) fn is_usable(&self) -> bool {
        !self.ledger().meets_foreign(&[&SCRIPT_FILES[..], &[FAILURE_PICTURE]].concat())
    }

    /// Removes what cdptest wrote here, and nothing else.
    pub fn clear(&self) -> Result<(), ReportError> {
        // The record goes first: without it, what a kill leaves behind reads as nothing.
        self.ledger().clear(RESULT_JSON)
    }

    /// Removes a file of ours, and the folders that this leaves empty.
    pub fn remove(&self, file: &str) -> Result<(), ReportError> {
        self.ledger().remove(file)
    }

    /// Clears the folder, and removes it and its parents if nothing else is in them.
    pub(super) fn discard(&self) -> Result<(), ReportError> {
        self.clear()?;
        self.path.ancestors().take(self.depth).for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(())
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> Result<(), ReportError> {
        self.ledger().write(file, content)
    }

    pub fn rename(&self, old: &str, new: &str) -> Result<(), ReportError> {
        self.ledger().rename(old, new)
    }

    pub fn save_coverage(&self, coverage: &Coverage) -> Result<(), ReportError> {
        self.write(
            COVERAGE,
            serde_json::to_vec(coverage).expect("coverage has only text and numbers as keys"),
        )
    }

    /// Writes the record and its pages. One file that fails does not hold back the others.
    pub fn save(&self, record: &ScriptRecord) -> Result<(), ReportError> {
        let stored = self.write(RESULT_JSON, files::to_json(record));
        stored.and(self.draw(record))
    }

    /// Moves the files of an attempt that has failed into the folder of the last of `attempts`.
    pub fn set_aside(
        &self,
        record: &ScriptRecord,
        attempts: &[Attempt],
    ) -> Result<(), ReportError> {
        let Some(Attempt { folder, .. }) = attempts.last() else { return Ok(()) };
        let mut own = self.ledger().files();
        own.retain(|file| !attempts.iter().any(|it| Path::new(file).starts_with(&it.folder)));
        files::all(own.iter().map(|file| self.rename(file, &format!("{folder}/{file}"))))?;
        self.write(&format!("{folder}/{RESULT_JSON}"), files::to_json(record))
    }

    pub(super) fn draw(&self, record: &ScriptRecord) -> Result<(), ReportError> {
        let attempts =
            record.attempts.iter().filter(|it| files::stays_inside(&it.folder)).map(|attempt| {
                let own = files::read_record(&self.path.join(&attempt.folder).join(RESULT_JSON))?;
                self.draw_in(&format!("{}/", attempt.folder), &own)
            });
        files::all(attempts.chain([self.draw_in("", record)]))
    }

    fn draw_in(&self, prefix: &str, record: &ScriptRecord) -> Result<(), ReportError> {
        let root = "../".repeat(self.depth + prefix.matches('/').count());
        let mut pages = vec![(LOG, text::log(record)), (REPORT_MD, markdown::script_page(record))];
        if self.no_html {
            self.remove(&format!("{prefix}{REPORT_HTML}"))?;
        } else {
            pages.push((REPORT_HTML, html::script_page(record, &root)));
        }
        if !record.failures.is_empty() {
            pages.push((FAILURE_MD, failure::page(record, &Files::At(""), "#")));
        }
        if record.has_full_evidence() {
            pages.push((CONSOLE_LOG, traffic::console_log(record)));
            pages.push((REQUESTS_LOG, traffic::requests_log(record)));
            pages.push((PAGE_TREE, traffic::tree(record).join("\n") + "\n"));
        }
        files::all(
            pages
                .into_iter()
                .map(|(file, content)| self.write(&format!("{prefix}{file}"), content)),
        )
    }

    pub fn load(&self) -> Result<ScriptRecord, ReportError> {
        files::read_record(&self.path.join(RESULT_JSON))
    }
}
