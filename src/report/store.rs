//! The report folder as a whole: which scripts it holds, and its record.
//!
//! Other processes may write to the same folder, so each update takes a lock and merges with
//! the report.json that is there.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::claim::live_runs;
use super::export::Exporter;
use super::files::{self, ReportError, writing};
use super::ledger::Ledger;
use super::names::{COVERAGE_TOTAL, FolderNames, RUN_JSON};
use super::pages::Pages;
use super::stored::{lock, read_previous, stored_run};
use super::{Exports, ScriptFolder, coverage};
use crate::record::coverage::Total;
use crate::record::{Comparison, Entry, Exit, Previous, RunInfo, RunOutcome, RunRecord, Status};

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
    /// The other runs that write to the folder during this one.
    others: Vec<RunOutcome>,
    pages: Pages,
    exporter: Exporter,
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
        let mut entries = pending_entries(&root, scripts, &run.id, &stored);
        run.exports = destination.exports.digests();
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
        let at_once = replaced.as_ref().filter(|record| overlaps(record, &run, &root));
        let mut others = at_once.map(RunRecord::outcomes).unwrap_or_default();
        if let Some(joined) = others.extract_if(.., |other| other.id == run.id).next() {
            run.started_at = joined.started_at;
        }
        if replaced.as_ref().is_none_or(|record| record.run.id != run.id) {
            files::all([
                coverage::draw(&root, None, true),
                Ledger::of_run(&root).remove(COVERAGE_TOTAL),
            ])?;
        }

        let folders: HashMap<_, _> =
            entries.iter().map(|entry| ((&entry.suite, &entry.name), &entry.folder)).collect();
        let has_moved = |entry: &Entry| {
            folders.get(&(&entry.suite, &entry.name)).is_some_and(|new| **new != entry.folder)
        };
        for gone in stored.extract_if(.., |entry| is_gone(entry) || has_moved(entry)) {
            ScriptFolder::new(&root, &gone.folder, run.no_html).discard()?;
        }
        let pages = Pages::new(&root);
        if pages.are_of_other_kind(run.no_html) {
            // An earlier script whose record is damaged must not stop this run.
            let _ = pages.draw_scripts(stored.iter(), run.no_html);
        }
        pages.draw_assets(run.no_html)?;
        let mut store = Store {
            exporter: Exporter::new(&root, destination.exports.clone()),
            root,
            run,
            entries,
            trouble: Exit::Success,
            coverage: None,
            fixed_duration: None,
            attempted,
            written: None,
            previous,
            others,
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

    /// Writes the index as it now stands, and returns the record of this run alone. `is_last` says
    /// that this process will add no more.
    pub fn publish(&mut self, is_last: bool) -> Result<RunRecord, ReportError> {
        let _lock = lock(&self.root)?;
        let is_there = |text: &String| files::holds(&self.root.join(RUN_JSON), text);
        let replaced = match self.written.take().filter(|(text, _)| is_there(text)) {
            Some((_, record)) => Some(record),
            None => stored_run(&self.root)?,
        };
        // Whoever has written since our last time runs beside us.
        for other in replaced.iter().flat_map(RunRecord::outcomes) {
            self.others.retain(|known| known.id != other.id);
            self.others.extend(Some(other).filter(|other| other.id != self.run.id));
        }
        self.write_index(all_entries(replaced.as_ref()), replaced.as_ref(), is_last)
    }

    /// Whether the index also covers other runs.
    pub fn is_shared(&self) -> bool {
        !self.others.is_empty()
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
        let text = serde_json::to_vec(&total).expect("a total is plain data");
        Ledger::of_run(&self.root).write(COVERAGE_TOTAL, text)?;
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
        entries.sort_by(Entry::by_name);
        let elapsed =
            Timestamp::now().duration_since(self.run.started_at).as_millis().max(0) as u64;
        self.run.duration_ms = self.fixed_duration.unwrap_or(elapsed);

        let covered = self.add_coverage(replaced.filter(|record| record.run.id == self.run.id));
        let mut record = self.conclude(entries);
        let (mut joint, drawn) = self.draw(&record, replaced, in_full);
        let drawn = covered.and(drawn);
        if drawn.is_err() {
            // The record and the pages that can be written must not claim exit code 0.
            self.trouble = self.trouble.max(Exit::ReportNotWritten);
            record = self.conclude(all_entries(Some(&record)));
            joint = self.draw(&record, replaced, in_full).0;
        }
        let joint = joint.unwrap_or_else(|| record.clone());
        let text = files::to_json(&joint);
        let stored = Ledger::of_run(&self.root).write(RUN_JSON, &text);
        self.written = Some((text, joint));
        drawn.and(stored).map(|()| record)
    }

    /// Also returns the record of all the runs at once, if there are several. While a run is under
    /// way, the exports that cost as much as the whole report wait, unless `in_full` is set.
    fn draw(
        &mut self,
        own: &RunRecord,
        replaced: Option<&RunRecord>,
        in_full: bool,
    ) -> (Option<RunRecord>, Result<(), ReportError>) {
        let joint = self.is_shared().then(|| own.beside(&self.others));
        let drawn = self.pages.draw(joint.as_ref().unwrap_or(own), replaced);
        let exported = self.exporter.write(own, joint.as_ref(), in_full);
        (joint, drawn.and(exported))
    }
}

/// Whether the `stored` record is of a time when `run` was under way.
fn overlaps(stored: &RunRecord, run: &RunInfo, root: &Path) -> bool {
    // A merge has the start of its first shard.
    let is_recent = run.merged.is_empty() && stored.was_written_since(run.started_at);
    // Under nextest, a run goes on between two of its processes.
    let has_begun = stored.entries().any(|entry| entry.run_id == run.id);
    has_begun || stored.run.id == run.id || is_recent || {
        let live = live_runs(root);
        stored.outcomes().iter().any(|other| live.contains(&other.id))
    }
}

/// A script keeps the folder that it had, so its links last from run to run. It gets another if
/// somebody's file is in the way there.
fn pending_entries(
    root: &Path,
    scripts: &[(&str, &str)],
    run_id: &str,
    stored: &[Entry],
) -> Vec<Entry> {
    let is_usable = |folder: &str| ScriptFolder::new(root, folder, false).is_usable();
    let mut free = FolderNames::new(stored.iter().map(|entry| entry.folder.as_str()));
    let mut folders: HashMap<_, _> =
        stored.iter().map(|entry| ((&*entry.suite, &*entry.name), entry.folder.clone())).collect();
    // Of `a` and `A`, the lower-case one keeps its plain name, in whatever order they came.
    let mut by_claim = scripts.to_vec();
    by_claim.sort_by(|a, b| b.cmp(a));
    for (suite, name) in by_claim {
        if !folders.get(&(suite, name)).is_some_and(|folder| is_usable(folder)) {
            folders.insert((suite, name), free.claim(suite, name, is_usable));
        }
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
    record.into_iter().flat_map(RunRecord::entries).cloned().collect()
}
