//! Whole-file reads and writes in the report folder.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::record::coverage::Total;
use crate::record::{FORMAT_VERSION, RunRecord, ScriptRecord};

/// A report could not be written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// A file or folder could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A stored record is missing or damaged.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The record's file.
        path: PathBuf,
        /// What is wrong with it.
        cause: io::Error,
    },
    /// The folder holds somebody else's file under a name that the report needs.
    #[error("{} was not written by cdptest, or has been changed since, and the report would replace it", .0.display())]
    Foreign(PathBuf),
    /// The folder holds a report in a format that this version does not know.
    #[error("{} was written by a newer cdptest", .0.display())]
    Newer(PathBuf),
}

pub fn writing(path: &Path) -> impl Fn(io::Error) -> ReportError {
    |cause| ReportError::Write { path: path.to_owned(), cause }
}

pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<(), ReportError> {
    crate::paths::replace(path, content.as_ref()).map_err(writing(path))
}

pub fn holds(path: &Path, content: impl AsRef<[u8]>) -> bool {
    let content = content.as_ref();
    fs::metadata(path).is_ok_and(|file| file.len() == content.len() as u64)
        && fs::read(path).is_ok_and(|bytes| bytes == content)
}

/// Removes a file if it is there.
pub fn remove(path: &Path) -> Result<(), ReportError> {
    match fs::remove_file(path) {
        Err(error) if !matches!(error.kind(), NotFound | NotADirectory) => {
            Err(writing(path)(error))
        }
        _ => Ok(()),
    }
}

/// Writes a file, or removes the one that is there.
pub fn put(path: &Path, content: Option<impl AsRef<[u8]>>) -> Result<(), ReportError> {
    content.map_or_else(|| remove(path), |content| replace(path, content))
}

/// The first error, once every write has been tried: one file must not hold back the others.
pub fn all(writes: impl IntoIterator<Item = Result<(), ReportError>>) -> Result<(), ReportError> {
    writes.into_iter().fold(Ok(()), Result::and)
}

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("records have only text and numbers as keys") + "\n"
}

/// A file that states the version of its format.
pub trait Versioned: DeserializeOwned {
    fn format_version(&self) -> u32;
}

impl Versioned for RunRecord {
    fn format_version(&self) -> u32 {
        self.format_version
    }
}

impl Versioned for ScriptRecord {
    fn format_version(&self) -> u32 {
        self.format_version
    }
}

impl Versioned for Total {
    fn format_version(&self) -> u32 {
        self.format_version
    }
}

pub fn read_record<T: Versioned>(path: &Path) -> Result<T, ReportError> {
    #[derive(Deserialize)]
    struct OfAnyShape {
        format_version: u32,
    }
    let unreadable = |cause| ReportError::Read { path: path.to_owned(), cause };
    let bytes = fs::read(path).map_err(unreadable)?;
    let record = serde_json::from_slice::<T>(&bytes);
    let version = match &record {
        Ok(record) => Some(record.format_version()),
        Err(_) => serde_json::from_slice(&bytes).ok().map(|it: OfAnyShape| it.format_version),
    };
    if version > Some(FORMAT_VERSION) {
        return Err(ReportError::Newer(path.to_owned()));
    }
    record.map_err(|error| unreadable(error.into()))
}

/// Paths read from disk are checked with this before anything is written or removed there.
pub fn stays_inside(relative: &str) -> bool {
    !relative.is_empty()
        && Path::new(relative).components().all(|part| matches!(part, Component::Normal(_)))
}
