//! The report folder as a whole: which scripts it holds, and its record.
//!
//! Other processes may write to the same folder, so each update takes a lock and merges with
//! the report.json that is there.

use std::collections::{HashMap, HashSet};

use std::path::PathBuf;

use jiff::Timestamp;

use super::files::{self, ReportError, writing};
use super::names::{COVERAGE_TOTAL, FolderNames, RUN_JSON};
use super::pages::Pages;
use super::stored::{lock, read_previous, stored_run};
use super::{Exports, ScriptFolder, coverage};
use crate::record::coverage::Total;
use crate::record::{Comparison, Entry, Exit, Previous, RunInfo, RunRecord, Status};

/// Where a run's report goes, and what it is compared with.
#[derive(Clone, Default)]
pub struct Destination {
    pub folder: PathBuf,
    pub exports: Exports,
    /// In place of the folder's last run.
    pub previous: Option<PathBuf>,
}

pub struct Store {
    root: PathBuf,
    pub run: RunInfo,
    /// This process's scripts, in the order in which they were named.
    pub entries: Vec<Entry>,
    /// What went wrong outside the scripts.
    pub trouble: Exit,
    /// What the next write adds to the run's coverage.
    pub coverage: Option<Total>,
    /// In place of the time since the start.
    pub fixed_duration: Option<u64>,
    /// The folders of the scripts that have failed in another process of this run.
    attempted: HashSet<String>,
    /// The last report.json of ours, which need not be parsed if it is still there.
    written: Option<(String, RunRecord)>,
    previous: Option<Comparison>,
    pages: Pages,
}

impl Store {
    /// Lists `scripts`, each a suite and a name, as pending. Then drops the earlier ones that are
    /// gone, and writes the index.
    pub fn open(
        destination: &Destination,
        mut run: RunInfo,
        scripts: &[(&str, &str)],
        is_gone: impl Fn(&Entry) -> bool,
    ) -> Result<Store, ReportError> {
        let folder = &destination.folder;
        let root = std::path::absolute(folder).map_err(writing(folder))?;
        let _lock = lock(&root)?;
        let replaced = stored_run(&root)?;
        let mut stored = all_entries(replaced.as_ref());
        let mut entries = pending_entries(scripts, &run.id, &stored);
        let suites: HashSet<_> = scripts.iter().map(|(suite, _)| *suite).collect();
        let failed = stored.iter().filter(|it| {
            it.run_id == run.id && (it.status.is_problem() || it.status == Status::Interrupted)
        });
        let attempted = failed.map(|entry| entry.folder.clone()).collect();

        let named = destination.previous.as_deref().map(read_previous);
        let previous = match &named {
            Some(named) => named.as_ref().map(|record| (record, Vec::from_iter(&record.scripts))),
            None => replaced
                .as_ref()
                .zip(Some(stored.iter().filter(|it| suites.contains(&*it.suite)).collect())),
        };
        let previous =
            previous.and_then(|(record, theirs)| compare(&mut entries, record, &theirs, &is_gone));
        match replaced.as_ref().filter(|record| record.run.id == run.id) {
            Some(joined) => run.started_at = joined.run.started_at,
            None => files::all([
                files::remove(&root.join(COVERAGE_TOTAL)),
                coverage::draw(&root, None, true),
            ])?,
        }

        for gone in stored.extract_if(.., |entry| is_gone(entry)) {
            ScriptFolder::new(&root, &gone.folder, run.no_html).discard()?;
        }
        let pages = Pages::new(&root, destination.exports.clone());
        if pages.are_of_other_kind(run.no_html) {
            // An earlier script whose record is damaged must not stop this run.
            let _ = pages.draw_scripts(stored.iter(), run.no_html);
        }
        pages.draw_assets(run.no_html)?;
        let mut store = Store {
            root,
            run,
            entries,
            trouble: Exit::Success,
            coverage: None,
            fixed_duration: None,
            attempted,
            written: None,
            previous,
            pages,
        };
        store.write_index(stored, replaced.as_ref(), true)?;
        Ok(store)
    }

    pub fn folder(&self, index: usize) -> ScriptFolder {
        ScriptFolder::new(&self.root, &self.entries[index].folder, self.run.no_html)
    }

    /// Whether nextest is running this script again.
    pub fn is_retry(&self, index: usize) -> bool {
        self.attempted.contains(&self.entries[index].folder)
    }

    /// The page to open first.
    pub fn index(&self) -> PathBuf {
        self.pages.index(self.run.no_html)
    }

    pub fn failures(&self) -> PathBuf {
        self.pages.failures()
    }

    /// Writes the index as it now stands. `is_last` says that this process will add no more.
    pub fn publish(&mut self, is_last: bool) -> Result<RunRecord, ReportError> {
        let _lock = lock(&self.root)?;
        let is_there = |text: &String| files::holds(&self.root.join(RUN_JSON), text);
        let replaced = match self.written.take().filter(|(text, _)| is_there(text)) {
            Some((_, record)) => Some(record),
            None => stored_run(&self.root)?,
        };
        self.write_index(all_entries(replaced.as_ref()), replaced.as_ref(), is_last)
    }

    /// The record of this process's scripts alone.
    pub fn own_record(&self) -> RunRecord {
        self.conclude(self.entries.clone())
    }

    fn conclude(&self, entries: Vec<Entry>) -> RunRecord {
        RunRecord::conclude(self.run.clone(), entries, self.trouble, self.previous.as_ref())
    }

    /// `joined` is the stored record, if it is of this run: other processes may have added to it.
    fn add_coverage(&mut self, joined: Option<&RunRecord>) -> Result<(), ReportError> {
        let stored = joined.and_then(|record| record.run.coverage);
        self.run.coverage = stored;
        let Some(mut total) = self.coverage.take().filter(|total| !total.files.is_empty()) else {
            return Ok(());
        };
        let path = self.root.join(COVERAGE_TOTAL);
        if stored.is_some() {
            total.merge(files::read_record(&path)?);
        }
        files::replace(&path, serde_json::to_vec(&total).expect("a total is plain data"))?;
        self.run.coverage = Some(total.share());
        coverage::draw(&self.root, Some(&total), self.run.no_html)
    }

    fn write_index(
        &mut self,
        mut entries: Vec<Entry>,
        replaced: Option<&RunRecord>,
        in_full: bool,
    ) -> Result<RunRecord, ReportError> {
        let ours: HashSet<_> = self.entries.iter().map(|entry| &entry.folder).collect();
        entries.retain(|entry| !ours.contains(&entry.folder));
        entries.extend(self.entries.iter().cloned());
        entries.sort_by(|a, b| (&a.name, &a.suite).cmp(&(&b.name, &b.suite)));
        let elapsed =
            Timestamp::now().duration_since(self.run.started_at).as_millis().max(0) as u64;
        self.run.duration_ms = self.fixed_duration.unwrap_or(elapsed);

        let covered = self.add_coverage(replaced.filter(|record| record.run.id == self.run.id));
        let mut record = self.conclude(entries);
        let drawn = covered.and(self.pages.draw(&record, replaced, in_full));
        if drawn.is_err() {
            // The record and the pages that can be written must not claim exit code 0.
            self.trouble = self.trouble.max(Exit::ReportNotWritten);
            record = self.conclude(all_entries(Some(&record)));
            let _ = self.pages.draw(&record, replaced, in_full);
        }
        let text = files::to_json(&record);
        let stored = files::replace(&self.root.join(RUN_JSON), &text);
        self.written = Some((text, record.clone()));
        drawn.and(stored).map(|()| record)
    }
}

/// A script keeps the folder that it had, so its links last from run to run.
fn pending_entries(scripts: &[(&str, &str)], run_id: &str, stored: &[Entry]) -> Vec<Entry> {
    let mut free = FolderNames::new(stored.iter().map(|entry| entry.folder.as_str()));
    let mut folders: HashMap<_, _> =
        stored.iter().map(|entry| ((&*entry.suite, &*entry.name), entry.folder.clone())).collect();
    // Of `a` and `A`, the lower-case one keeps its plain name, in whatever order they came.
    let mut by_claim = scripts.to_vec();
    by_claim.sort_by(|a, b| b.cmp(a));
    for (suite, name) in by_claim {
        folders.entry((suite, name)).or_insert_with(|| free.claim(suite, name));
    }
    let pending =
        |key @ (suite, name): &(&str, &str)| Entry::pending(name, &folders[key], suite, run_id);
    scripts.iter().map(pending).collect()
}

/// Gives each of `ours` its result among `theirs`, the scripts of the `previous` record.
fn compare(
    ours: &mut [Entry],
    previous: &RunRecord,
    theirs: &[&Entry],
    is_gone: impl Fn(&Entry) -> bool,
) -> Option<Comparison> {
    let by_name: HashMap<_, _> = theirs.iter().map(|entry| (&entry.name, entry)).collect();
    for entry in ours.iter_mut() {
        let stored = by_name.get(&entry.name);
        entry.previous = stored.and_then(|stored| Previous::from_stored(stored, &entry.run_id));
    }
    if ours.first().is_some_and(|entry| entry.run_id == previous.run.id) {
        // Another process has begun this run, and has seen the one before.
        return previous.comparison.clone();
    }
    let gone = theirs.iter().filter(|entry| is_gone(entry)).map(|entry| entry.name.clone());
    (!theirs.is_empty()).then(|| Comparison::with_run_at(previous.run.started_at, gone.collect()))
}

fn all_entries(record: Option<&RunRecord>) -> Vec<Entry> {
    record.map(|record| [&record.scripts[..], &record.earlier_scripts].concat()).unwrap_or_default()
}
