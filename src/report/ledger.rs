//! Knows which files of a folder cdptest wrote, and replaces or removes no others.
//!
//! A hidden file lists each one with its length and checksum, so a file that somebody has changed
//! since, or has put in its place, is theirs.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::files::{self, ReportError, writing};
use super::names::{LEDGER, RUN_LEDGER};
use super::recognise;

/// For each file, the fingerprints that it was written with. An empty one fits any content.
type Listed = BTreeMap<String, Vec<String>>;

#[derive(Debug, Clone)]
pub struct Ledger {
    folder: PathBuf,
    list: PathBuf,
    /// Finds our files where the list is missing: an upload often drops hidden files.
    recognise: fn(&Path) -> Vec<String>,
    /// How many old fingerprints of a file may stay listed.
    most_outdated: usize,
}

impl Ledger {
    /// The files at the top of a report folder. They are replaced all through a run.
    pub fn of_run(root: &Path) -> Ledger {
        Ledger {
            folder: root.to_owned(),
            list: root.join(RUN_LEDGER),
            recognise: recognise::run_files,
            most_outdated: 50,
        }
    }

    /// A file here is replaced to mask a secret, which its old checksum would help to guess.
    pub fn of_script(folder: &Path) -> Ledger {
        Ledger {
            folder: folder.to_owned(),
            list: folder.join(LEDGER),
            recognise: recognise::script_files,
            most_outdated: 0,
        }
    }

    pub fn files(&self) -> Vec<String> {
        let listed = self.read();
        listed.keys().filter(|file| self.is_ours(file, &listed)).cloned().collect()
    }

    pub fn has(&self, file: &str) -> bool {
        self.is_ours(file, &self.read())
    }

    /// Whether somebody else's file has one of these names. It reads no file that has its old length.
    pub fn meets_foreign(&self, files: &[&str]) -> bool {
        if !self.folder.is_dir() {
            return self.folder.symlink_metadata().is_ok();
        }
        let listed = self.read();
        files.iter().any(|file| {
            self.folder.join(file).symlink_metadata().is_ok_and(|found| {
                let length = format!("{}-", found.len());
                let mut known = listed.get(*file).into_iter().flatten();
                let is_as_long = known.any(|it| it.starts_with(&length));
                !found.is_dir() && !is_as_long && !self.is_ours(file, &listed)
            })
        })
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> Result<(), ReportError> {
        let content = content.as_ref();
        // Drawing a report again gives mostly the same bytes, and replacing a file waits for the disk.
        if files::holds(&self.folder.join(file), content) {
            return Ok(());
        }
        self.enter(file, content, |path| files::replace(path, content))
    }

    /// Writes a file, or removes ours.
    pub fn put(&self, file: &str, content: Option<impl AsRef<[u8]>>) -> Result<(), ReportError> {
        content.map_or_else(|| self.remove(file), |content| self.write(file, content))
    }

    pub fn rename(&self, old: &str, new: &str) -> Result<(), ReportError> {
        let from = self.folder.join(old);
        let content = fs::read(&from).map_err(writing(&from))?;
        self.enter(new, &content, |path| fs::rename(&from, path).map_err(writing(path)))?;
        self.remove_empty_folders(&from);
        let mut listed = self.read();
        listed.remove(old);
        self.store(&listed)
    }

    /// Leaves somebody else's file alone.
    pub fn remove(&self, file: &str) -> Result<(), ReportError> {
        if !self.folder.join(file).exists() {
            return Ok(());
        }
        let mut listed = self.read();
        self.remove_listed(file, &listed)?;
        listed.remove(file).map_or(Ok(()), |_| self.store(&listed))
    }

    /// Removes all our files, starting with `first`, and then the list.
    pub fn clear(&self, first: &str) -> Result<(), ReportError> {
        let listed = self.read();
        let mut all = [first].into_iter().chain(listed.keys().map(String::as_str));
        all.try_for_each(|file| self.remove_listed(file, &listed))?;
        files::remove(&self.list)
    }

    fn remove_listed(&self, file: &str, listed: &Listed) -> Result<(), ReportError> {
        let path = self.folder.join(file);
        if listed.contains_key(file) {
            files::remove(&crate::paths::partial(&path))?;
        }
        if self.is_ours(file, listed) {
            files::remove(&path)?;
        }
        self.remove_empty_folders(&path);
        Ok(())
    }

    fn remove_empty_folders(&self, file: &Path) {
        for folder in file.ancestors().skip(1).take_while(|folder| *folder != self.folder) {
            let _ = fs::remove_dir(folder);
        }
    }

    /// Lists a file before `make` brings it about, so that a killed run leaves none unlisted.
    fn enter(
        &self,
        file: &str,
        content: &[u8],
        make: impl FnOnce(&Path) -> Result<(), ReportError>,
    ) -> Result<(), ReportError> {
        let path = self.folder.join(file);
        let listed = path.symlink_metadata().is_ok().then(|| self.read());
        if listed.as_ref().is_some_and(|listed| !self.is_ours(file, listed)) {
            return Err(ReportError::Foreign(path));
        }
        let parent = path.parent().unwrap_or(&self.folder);
        fs::create_dir_all(parent).map_err(writing(parent))?;
        if !self.list.exists() {
            self.store(&self.read())?;
        }
        let fingerprint = fingerprint(content);
        let opened = File::options().create(true).append(true).open(&self.list);
        opened
            .and_then(|mut list| list.write_all(line(file, &fingerprint).as_bytes()))
            .map_err(writing(&path))?;
        make(&path)?;
        let is_due = |listed: &Listed| listed[file].len() > self.most_outdated;
        listed.filter(is_due).map_or(Ok(()), |mut listed| {
            listed.insert(file.to_owned(), vec![fingerprint]);
            self.store(&listed)
        })
    }

    fn is_ours(&self, file: &str, listed: &Listed) -> bool {
        let (path, Some(known)) = (self.folder.join(file), listed.get(file)) else { return false };
        let is_plain = path.symlink_metadata().is_ok_and(|found| found.is_file());
        is_plain
            && (known.iter().any(String::is_empty)
                || fs::read(&path).is_ok_and(|content| {
                    // A power cut leaves empty files.
                    content.is_empty()
                        || known.contains(&fingerprint(&content))
                        || recognise::is_record(&path, &content)
                }))
    }

    fn read(&self) -> Listed {
        let entries: Vec<(String, String)> = match fs::read(&self.list) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let with_fingerprint = |file: String| {
                    Some((fingerprint(&fs::read(self.folder.join(&file)).ok()?), file))
                };
                let found = (self.recognise)(&self.folder).into_iter();
                found
                    .filter(|file| files::stays_inside(file))
                    .filter_map(with_fingerprint)
                    .collect()
            }
            bytes => String::from_utf8_lossy(&bytes.unwrap_or_default())
                .lines()
                .map(|line| line.split_once('\t').unwrap_or(("", line)))
                .filter(|(_, file)| files::stays_inside(file))
                .map(|(fingerprint, file)| (fingerprint.to_owned(), file.to_owned()))
                .collect(),
        };
        let mut listed = Listed::new();
        for (fingerprint, file) in entries {
            listed.entry(file).or_default().push(fingerprint);
        }
        listed
    }

    fn store(&self, listed: &Listed) -> Result<(), ReportError> {
        let lines = listed.iter().flat_map(|(file, known)| known.iter().map(|it| line(file, it)));
        let text = String::from_iter(lines);
        files::put(&self.list, Some(text).filter(|text| !text.is_empty()))
    }
}

/// Whether cdptest wrote this file, as a part of any report.
pub fn is_report_file(path: &Path) -> bool {
    path.ancestors().skip(1).enumerate().any(|(height, folder)| {
        let file = path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace('\\', "/");
        Ledger::of_script(folder).has(&file) || (height == 0 && Ledger::of_run(folder).has(&file))
    })
}

/// The break comes first, so that a line which a full disk has cut off does not spoil the next.
fn line(file: &str, fingerprint: &str) -> String {
    format!("\n{fingerprint}\t{file}")
}

fn fingerprint(content: &[u8]) -> String {
    format!("{}-{:08x}", content.len(), crc32fast::hash(content))
}
