//! Finds the baselines that no script uses. Only those with our stamp count: the others may be
//! somebody else's files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

use super::Stamp;
use crate::record::Orphan;
use crate::report::legal_folder;

static CAPTURE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.(new|current|fail)(-[0-9]+)?\.png$").expect("a valid pattern"));

fn stamped(folder: &Path, depth: usize) -> impl Iterator<Item = (PathBuf, Stamp)> {
    let entries = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().flatten();
    // The folder may be the report's too, whose captures have the stamp.
    let entries = entries.filter(|entry| !CAPTURE.is_match(&entry.file_name().to_string_lossy()));
    entries.filter_map(|entry| Stamp::of_file(entry.path()).map(|stamp| (entry.into_path(), stamp)))
}

/// Those of one script, which has made all its comparisons with the files `used`.
pub fn unused_in(folder: &Path, used: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    // Any other folder inside may be another script's.
    let folders: BTreeSet<_> =
        used.iter().filter_map(|file| file.parent()).chain([folder]).collect();
    // On a disk that ignores case, `A.png` is `a.png`.
    let lowercase = |path: &Path| path.to_string_lossy().to_lowercase();
    let used: BTreeSet<_> = used.iter().map(|path| lowercase(path)).collect();
    let found = folders.into_iter().flat_map(|folder| stamped(folder, 1));
    found.map(|(path, _)| path).filter(|path| !used.contains(&lowercase(path))).collect()
}

/// Whether some file has this path, less its extension.
pub fn has_script(stem: &Path) -> bool {
    let folder = Path::new(".").join(stem.parent().unwrap_or(stem));
    let wanted = stem.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).any(|path| {
        let own = path.file_stem().unwrap_or_default().to_string_lossy();
        !path.is_dir() && legal_folder(&own).to_lowercase() == wanted
    })
}

fn orphan(baseline: &Path, script: &Path) -> Orphan {
    let text = |path: &Path| path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned();
    Orphan { baseline: text(baseline), script: text(script) }
}

/// Those in a `baselines` folder whose script is no longer beside it.
pub fn orphans_beside(folder: &Path) -> Vec<Orphan> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name();
    let mut orphans = Vec::new();
    for entry in entries.into_iter().flatten().filter(|entry| entry.file_type().is_dir()) {
        let script = folder.with_file_name(entry.file_name());
        // A folder of that name holds scripts whose baselines may lie here, by `--baselines`.
        if !has_script(&script) && !script.is_dir() {
            orphans
                .extend(stamped(entry.path(), usize::MAX).map(|(path, _)| orphan(&path, &script)));
        }
    }
    orphans
}

/// Those of `suite` in a named folder that belong to none of the scripts `names`.
pub fn orphans_in<'a>(
    folder: &Path,
    root: &Path,
    suite: &str,
    names: impl Iterator<Item = &'a String>,
) -> Vec<Orphan> {
    let owned: BTreeSet<PathBuf> = names.map(|name| legal_folder(name).into()).collect();
    let ours = stamped(folder, usize::MAX).filter(|(_, stamp)| stamp.suite == suite);
    let orphans = ours.filter_map(|(path, _)| {
        let name = path.parent()?.strip_prefix(folder).ok()?;
        let is_owned =
            name.ancestors().any(|name| owned.contains(name) || has_script(&root.join(name)));
        (!is_owned).then(|| orphan(&path, &root.join(name)))
    });
    orphans.collect()
}
