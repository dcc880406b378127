//! What the standard library lacks for paths.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::system::{self, Chore};

const PARTIAL: &str = "cdptest-part";

/// Removes a file or a folder, read-only folders in it too. A missing path is fine.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            system::set_mode(path, 0o700)?;
            fs::read_dir(path)?.try_for_each(|entry| remove_tree(&entry?.path()))?;
            fs::remove_dir(path)
        }),
        _ => fs::remove_file(path),
    }
}

/// Resolves `.` and `..` in an absolute path, without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

/// Where a file lies until it is whole. The name is fixed, so the next write replaces what a
/// killed one has left.
pub fn partial(path: &Path) -> PathBuf {
    path.with_added_extension(PARTIAL)
}

/// Writes under another name and renames, so that a reader or a kill never meets half a file.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let partial = partial(path);
    let written = fs::write(&partial, content).and_then(|()| fs::rename(&partial, path));
    written.inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// Like [`replace`], among the user's own files: other processes may write there too, and a kill
/// must leave nothing behind.
pub fn replace_tidily(path: &Path, content: &[u8]) -> io::Result<()> {
    // The janitor remembers one file.
    static WRITING: Mutex<()> = Mutex::new(());
    let _only = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
    let path = std::path::absolute(path)?;
    let partial = partial(&path);
    system::leave_chore(Chore::RemoveFile(Some(&partial)));
    let written = open_alone(&partial).and_then(|mut file| {
        let written = file.set_len(0).and_then(|()| file.write_all(content));
        written
            .and_then(|()| fs::rename(&partial, path))
            .inspect_err(|_| drop(fs::remove_file(&partial)))
    });
    system::leave_chore(Chore::RemoveFile(None));
    written
}

/// Makes a file and locks it, where the disk has locks.
fn open_alone(path: &Path) -> io::Result<fs::File> {
    loop {
        let file = fs::File::options().write(true).create(true).truncate(false).open(path)?;
        // The process that had the lock may have renamed the file.
        if file.lock().is_err() || system::is_same_file(&file, path) {
            return Ok(file);
        }
    }
}
