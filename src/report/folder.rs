//! One script's folder.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::files::{self, ReportError, writing};
use super::links::Files;
use super::names::{
    CONSOLE_LOG, COVERAGE, FAILURE_MD, FAILURE_PICTURE, LEDGER, LOG, PAGE_TREE, REPORT_HTML,
    REPORT_MD, REQUESTS_LOG, RESULT_JSON,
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

    /// Removes what cdptest wrote here, and nothing else.
    pub fn clear(&self) -> Result<(), ReportError> {
        let ledger = fs::read_to_string(self.path.join(LEDGER)).unwrap_or_default();
        let written = ledger.lines().filter(|file| files::stays_inside(file));
        // The record goes first: without it, what a kill leaves behind reads as nothing.
        [RESULT_JSON]
            .into_iter()
            .filter(|_| !ledger.is_empty())
            .chain(written)
            .chain([LEDGER])
            .try_for_each(|file| self.remove(file))
    }

    /// Removes a file, and the folders that this leaves empty.
    pub fn remove(&self, file: &str) -> Result<(), ReportError> {
        let path = self.path.join(file);
        files::all([files::remove(&files::partial(&path)), files::remove(&path)])?;
        for folder in path.ancestors().skip(1).take_while(|folder| *folder != self.path) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Clears the folder, and removes it and its parents if nothing else is in them.
    pub(super) fn discard(&self) -> Result<(), ReportError> {
        self.clear()?;
        self.path.ancestors().take(self.depth).for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(())
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> Result<(), ReportError> {
        let path = self.enter(file)?;
        // Drawing a report again gives mostly the same bytes, and replacing a file waits for the disk.
        if files::holds(&path, &content) { Ok(()) } else { files::replace(&path, content) }
    }

    /// Gives a file another name, and strikes the old one from the ledger.
    pub fn rename(&self, old: &str, new: &str) -> Result<(), ReportError> {
        let path = self.enter(new)?;
        fs::rename(self.path.join(old), &path).map_err(writing(&path))?;
        self.remove(old)?;
        let ledger = self.path.join(LEDGER);
        let listed = fs::read_to_string(&ledger).map_err(writing(&ledger))?;
        files::replace(
            &ledger,
            listed.split_inclusive('\n').filter(|line| line.trim_end() != old).collect::<String>(),
        )
    }

    /// Lists a file in the ledger before it exists, so that a killed run leaves none unlisted.
    fn enter(&self, file: &str) -> Result<PathBuf, ReportError> {
        let path = self.path.join(file);
        let parent = path.parent().unwrap_or(&self.path);
        fs::create_dir_all(parent).map_err(writing(parent))?;
        let ledger = self.path.join(LEDGER);
        let is_listed =
            || fs::read_to_string(&ledger).is_ok_and(|all| all.lines().any(|it| it == file));
        if path.exists() && is_listed() {
            return Ok(path);
        }
        let opened = fs::File::options().create(true).append(true).open(&ledger);
        opened
            .and_then(|mut ledger| ledger.write_all(format!("{file}\n").as_bytes()))
            .map_err(writing(&ledger))?;
        Ok(path)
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
        let ledger = fs::read_to_string(self.path.join(LEDGER)).unwrap_or_default();
        let is_own = |file: &&str| {
            let is_aside = attempts.iter().any(|it| Path::new(file).starts_with(&it.folder));
            files::stays_inside(file) && !is_aside && self.path.join(file).exists()
        };
        let own = Vec::from_iter(ledger.lines().filter(is_own));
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
