//! The run's temporary folder, which holds browser profiles and work folders.
//!
//! If the machine went down during a run, a later one removes the folder, whose lock nobody holds.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::paths::remove_tree;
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
