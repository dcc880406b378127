//! Keeps two processes from running one script into one report folder at the same time.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;

use super::files::{ReportError, writing};
use super::stored::lock;

const PREFIX: &str = ".cdptest-claim";

/// A locked file that lists the scripts of a live process.
pub struct Claim {
    _file: NamedTempFile,
}

impl Claim {
    /// Waits for every process that has one of these scripts, and tells `waiting` first.
    pub fn take(
        root: &Path,
        suite: &str,
        names: &[&str],
        waiting: impl Fn(),
    ) -> Result<Claim, ReportError> {
        let lines: HashSet<_> = names.iter().map(|name| format!("{suite} {name}")).collect();
        loop {
            let folder_lock = lock(root)?;
            let Some(rival) = rival(root, &lines) else {
                let mut file =
                    NamedTempFile::with_prefix_in(PREFIX, root).map_err(writing(root))?;
                let text = String::from_iter(lines.iter().flat_map(|line| [line, "\n"]));
                let written =
                    file.write_all(text.as_bytes()).and_then(|()| file.as_file().lock_shared());
                return written.map(|()| Claim { _file: file }).map_err(writing(root));
            };
            drop(folder_lock);
            waiting();
            rival.lock().map_err(writing(root))?;
        }
    }
}

/// Also removes the claims of processes that were killed.
fn rival(root: &Path, lines: &HashSet<String>) -> Option<File> {
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)).find_map(
        |entry| {
            let file = File::open(entry.path()).ok()?;
            if file.try_lock().is_ok() {
                let _ = fs::remove_file(entry.path());
                return None;
            }
            let theirs = std::io::read_to_string(&file).ok()?;
            theirs.lines().any(|line| lines.contains(line)).then_some(file)
        },
    )
}
