//! The run's temporary folder, which holds browser profiles and work folders.
//!
//! If the machine went down during a run, a later one removes the folder, whose lock nobody holds.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::system::{self, Chore};

const PREFIX: &str = "cdptest-";
/// Made after the lock is taken. It tells a scratch folder from a user's of a similar name.
const MARKER: &str = ".cdptest-scratch";

pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn create() -> io::Result<Scratch> {
        let mut builder = tempfile::Builder::new();
        let made =
            builder.prefix(PREFIX).disable_cleanup(true).make(system::create_private_folder)?;
        let path = made.path().canonicalize()?;
        system::leave_chore(Chore::Remove(&path));
        let lock = system::lock_of(&path)?;
        lock.lock()?;
        File::create(path.join(MARKER))?;
        Ok(Scratch { path, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn remove_abandoned(&self) -> io::Result<()> {
        for entry in fs::read_dir(std::env::temp_dir())?.flatten() {
            let path = entry.path();
            let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
                && entry
                    .metadata()
                    .is_ok_and(|metadata| metadata.is_dir() && system::is_own(&metadata))
                && path.join(MARKER).exists();
            if is_ours && system::lock_of(&path).is_ok_and(|folder| folder.try_lock().is_ok()) {
                discard(&path);
            }
        }
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        discard(&self.path);
    }
}

/// The marker goes last, so that whatever cannot be removed now is found again.
fn discard(scratch: &Path) {
    let mut contents = fs::read_dir(scratch)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name() != MARKER);
    if contents.all(|entry| remove_tree(&entry.path()).is_ok()) {
        let _ = remove_tree(scratch);
    }
}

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
