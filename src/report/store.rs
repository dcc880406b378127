//! The report folder as a whole: which scripts it holds, and its index.
//!
//! Other processes may write to the same folder, so each update takes a lock and merges with
//! the report.json that is there.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::files::{self, ReportError, writing};
use super::index::Inliner;
use super::names::{FolderNames, INDEX_HTML, INDEX_MD, LOCK, ROOT_FILES, RUN_JSON, STYLE};
use super::{ScriptFolder, html, markdown};
use crate::record::{Entry, Exit, RunInfo, RunRecord, Status};
use crate::redact::Clean;

pub struct Store {
    root: PathBuf,
    suite: String,
    pub run: RunInfo,
    /// This process's scripts, in the order in which they were named.
    pub entries: Vec<Entry>,
    /// What went wrong outside the scripts.
    pub trouble: Exit,
    inliner: Inliner,
}

impl Store {
    /// Lists `names` as pending, drops the suite's earlier scripts that are gone, and writes the
    /// index.
    pub fn open(
        root: &Path,
        suite: &str,
        run: RunInfo,
        names: &[&str],
        is_gone: impl Fn(&Entry) -> bool,
    ) -> Result<Store, ReportError> {
        let root = std::path::absolute(root).map_err(writing(root))?;
        let _lock = lock(&root)?;
        let mut store = Store {
            root,
            suite: suite.to_owned(),
            run,
            entries: Vec::new(),
            trouble: Exit::Success,
            inliner: Inliner::default(),
        };
        let mut stored = store.stored_entries()?;
        for gone in stored.extract_if(.., |entry| entry.suite == suite && is_gone(entry)) {
            ScriptFolder::new(&store.root, &gone.folder).discard()?;
        }
        store.entries = store.pending_entries(names, &stored);
        write_style(&store.root)?;
        store.write_index(stored)?;
        Ok(store)
    }

    /// A script keeps the folder that it had, so its links last from run to run.
    fn pending_entries(&self, names: &[&str], stored: &[Entry]) -> Vec<Entry> {
        let mut free = FolderNames::new(stored.iter().map(|entry| entry.folder.as_str()));
        let ours = stored.iter().filter(|entry| entry.suite == self.suite);
        let mut folders: HashMap<_, _> =
            ours.map(|entry| (entry.name.as_str(), entry.folder.clone())).collect();
        // Of `a` and `A`, the lower-case one keeps its plain name, in whatever order they came.
        let mut by_claim = names.to_vec();
        by_claim.sort_by(|a, b| b.cmp(a));
        for name in by_claim {
            folders.entry(name).or_insert_with(|| free.claim(&self.suite, name));
        }
        let entry = |name: &&str| Entry {
            name: (*name).to_owned(),
            status: Status::Pending,
            folder: folders[name].clone(),
            suite: self.suite.clone(),
            run_id: self.run.id.clone(),
            duration_ms: 0,
            description: Clean::default(),
            message: None,
            page_error: None,
        };
        names.iter().map(entry).collect()
    }

    pub fn folder(&self, index: usize) -> ScriptFolder {
        ScriptFolder::new(&self.root, &self.entries[index].folder)
    }

    pub fn html_index(&self) -> PathBuf {
        self.root.join(INDEX_HTML)
    }

    /// Writes the index as it now stands.
    pub fn publish(&mut self) -> Result<RunRecord, ReportError> {
        let _lock = lock(&self.root)?;
        self.write_index(self.stored_entries()?)
    }

    /// Call this when a script's record is replaced within one run.
    pub fn forget_pages(&mut self) {
        self.inliner = Inliner::default();
    }

    fn stored_entries(&self) -> Result<Vec<Entry>, ReportError> {
        match read_run(&self.root) {
            Ok(record) => Ok([record.scripts, record.earlier_scripts].concat()),
            Err(newer @ ReportError::Newer(_)) => Err(newer),
            Err(_) => Ok(Vec::new()),
        }
    }

    fn write_index(&mut self, mut entries: Vec<Entry>) -> Result<RunRecord, ReportError> {
        let ours: HashSet<_> = self.entries.iter().map(|entry| &entry.folder).collect();
        entries.retain(|entry| !ours.contains(&entry.folder));
        entries.extend(self.entries.iter().cloned());
        entries.sort_by(|a, b| (&a.name, &a.suite).cmp(&(&b.name, &b.suite)));
        self.run.duration_ms =
            Timestamp::now().duration_since(self.run.started_at).as_millis().max(0) as u64;

        let mut record = RunRecord::conclude(self.run.clone(), entries.clone(), self.trouble);
        let drawn = draw_index(&self.root, &record, &mut self.inliner);
        if drawn.is_err() {
            // The record and the page that can be written must not claim exit code 0.
            self.trouble = self.trouble.max(Exit::ReportNotWritten);
            record = RunRecord::conclude(self.run.clone(), entries, self.trouble);
            let _ = draw_index(&self.root, &record, &mut self.inliner);
        }
        let stored = files::replace(&self.root.join(RUN_JSON), files::to_json(&record));
        drawn.and(stored).map(|()| record)
    }
}

/// Draws every page again from the stored records, and returns the path of index.html.
pub fn redraw(root: &Path) -> Result<PathBuf, ReportError> {
    read_run(root)?;
    let _lock = lock(root)?;
    let record = read_run(root)?;
    let ended = record
        .scripts
        .iter()
        .chain(&record.earlier_scripts)
        .filter(|entry| entry.status.has_ended());
    let mut results: Vec<_> = ended
        .map(|entry| ScriptFolder::new(root, &entry.folder))
        .map(|folder| folder.draw(&folder.load()?))
        .collect();
    results.extend([write_style(root), draw_index(root, &record, &mut Inliner::default())]);
    results.into_iter().collect::<Result<(), _>>().map(|()| root.join(INDEX_HTML))
}

pub fn is_report_folder(folder: &Path) -> bool {
    // Uploading an artifact often drops hidden files, the lock among them.
    folder.join(LOCK).exists() || !matches!(read_run(folder), Err(ReportError::Read { .. }))
}

fn read_run(root: &Path) -> Result<RunRecord, ReportError> {
    let mut record: RunRecord = files::read_record(&root.join(RUN_JSON))?;
    for entries in [&mut record.scripts, &mut record.earlier_scripts] {
        entries.retain(|entry| files::stays_inside(&entry.folder));
    }
    Ok(record)
}

fn lock(root: &Path) -> Result<File, ReportError> {
    fs::create_dir_all(root).map_err(writing(root))?;
    // In this order, a process that makes the folder ours in between is not taken for a stranger.
    let occupied = ROOT_FILES.iter().map(|name| root.join(name)).find(|path| path.exists());
    if let Some(path) = occupied.filter(|_| !is_report_folder(root)) {
        return Err(ReportError::Foreign(path));
    }
    let path = root.join(LOCK);
    let file = File::create(&path).map_err(writing(&path))?;
    file.lock().map_err(writing(&path))?;
    Ok(file)
}

fn write_style(root: &Path) -> Result<(), ReportError> {
    files::replace(&root.join(STYLE), include_str!("../../report-templates/style.css"))
}

fn draw_index(root: &Path, record: &RunRecord, inliner: &mut Inliner) -> Result<(), ReportError> {
    let index = inliner.index(record, |entry| ScriptFolder::new(root, &entry.folder).load().ok());
    let markdown = files::replace(&root.join(INDEX_MD), markdown::index(&index));
    markdown.and(files::replace(&root.join(INDEX_HTML), html::index(&index)))
}
