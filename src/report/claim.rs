//! Keeps two processes from running one script into one report folder at the same time.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;

use super::files::{ReportError, writing};
use super::stored::lock;

const PREFIX: &str = ".cdptest-claim";

/// A locked file that names the run of a live process, and then lists its scripts.
pub struct Claim {
    _file: NamedTempFile,
}

impl Claim {
    /// Waits for every process that has one of these scripts, and tells `waiting` first.
    pub fn take(
        root: &Path,
        run_id: &str,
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
                let all = [run_id].into_iter().chain(lines.iter().map(String::as_str));
                let text = String::from_iter(all.flat_map(|line| [line, "\n"]));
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

fn rival(root: &Path, lines: &HashSet<String>) -> Option<File> {
    let overlaps = |theirs: &str| theirs.lines().any(|line| lines.contains(line));
    live(root).find(|(_, theirs)| overlaps(theirs)).map(|(file, _)| file)
}

/// The ids of the runs that are under way. The caller holds the folder's lock.
pub fn live_runs(root: &Path) -> HashSet<String> {
    live(root).filter_map(|(_, theirs)| Some(theirs.lines().next()?.to_owned())).collect()
}

/// Each claim with its text. Those of processes that were killed are removed.
fn live(root: &Path) -> impl Iterator<Item = (File, String)> {
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)).filter_map(
        |entry| {
            let file = File::open(entry.path()).ok()?;
            if file.try_lock().is_ok() {
                let _ = fs::remove_file(entry.path());
                return None;
            }
            let theirs = std::io::read_to_string(&file).ok()?;
            Some((file, theirs))
        },
    )
}
