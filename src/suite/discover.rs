//! Finds script files, and names them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use globset::GlobSet;
use walkdir::{DirEntry, WalkDir};

use crate::baseline;
use crate::command::Plans;
use crate::paths::normalize;
use crate::record::{Entry, Orphan, Shard, Status, visible};
use crate::report::{ScriptFolder, is_report_file, is_report_folder, read_previous, read_run};
use crate::script::has_script_extension;
use crate::settings::Settings;

#[derive(Default)]
pub struct Found {
    /// By name.
    pub scripts: BTreeMap<String, PathBuf>,
    pub scope: Scope,
    /// What the caller named in place of the root.
    pub paths: Vec<String>,
    pub filtered_out: usize,
    pub unmatched_filters: Vec<String>,
    pub orphans: Vec<Orphan>,
    pub shard: Option<Shard>,
}

/// What a search covered, which tells a script that is gone from one that was not selected.
#[derive(Default)]
pub struct Scope {
    /// The folders searched, as prefixes of names.
    prefixes: Vec<String>,
    included: BTreeSet<String>,
    excluded: BTreeSet<String>,
}

impl Scope {
    pub fn is_gone(&self, entry: &Entry) -> bool {
        // A file that was excluded because it is no script has no evidence worth keeping.
        let is_set_aside = self.excluded.contains(&entry.name) && entry.status != Status::Invalid;
        self.prefixes.iter().any(|prefix| entry.name.starts_with(prefix))
            && !self.included.contains(&entry.name)
            && !is_set_aside
    }
}

/// Searches `paths`, or the root if there are none.
pub fn discover(paths: &[PathBuf], settings: &Settings) -> Result<Found, String> {
    let root = real(&settings.root)?;
    let is_whole = paths.is_empty() || paths.iter().any(|path| real(path).as_ref() == Ok(&root));
    let mut found = Found::default();
    found
        .paths
        .extend(paths.iter().filter(|_| !is_whole).map(|path| visible(&path.to_string_lossy())));
    let paths = if paths.is_empty() { std::slice::from_ref(&settings.root) } else { paths };
    let exclude = GlobSet::new(&settings.exclude).map_err(|error| error.to_string())?;
    let (mut used_globs, mut reports) = (BTreeSet::new(), BTreeSet::new());
    for path in paths {
        let start = real(path)?;
        if path.is_dir() {
            let name = name_below(&root, &start);
            found.scope.prefixes.push(if name.is_empty() { name } else { name + "/" });
        }
        let starts_in_report = path.is_dir() && start.ancestors().any(is_report_folder);
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_left_out(entry)) {
            let (file, is_given) = match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if entry.depth() > 0 && is_report_folder(entry.path()) {
                        reports.insert(entry.path().to_owned());
                    }
                    if settings.baselines.is_none() {
                        found
                            .orphans
                            .extend(baseline::orphans_beside(&entry.path().join(baseline::FOLDER)));
                    }
                    continue;
                }
                Ok(entry) => (entry.path().to_owned(), entry.depth() == 0),
                // A dangling link with a script's name is reported when it is read.
                Err(error) => match error.path().filter(|path| path.is_symlink()) {
                    Some(link) => (link.to_owned(), false),
                    None => return Err(format!("cannot search {}: {error}", path.display())),
                },
            };
            // A report folder may hold scripts too, so only its own files are left out.
            let is_script = || {
                let is_in_report = file.ancestors().any(|folder| reports.contains(folder));
                let is_ours = || (starts_in_report || is_in_report) && is_report_file(&file);
                has_script_extension(&file) && !is_ours() && !(is_in_report && is_note(&file))
            };
            if is_given || is_script() {
                let located = normalize(&start.join(file.strip_prefix(path).unwrap_or(&file)));
                let names = [file.clone(), name_below(&root, &located).into()];
                let globs: Vec<_> = names.iter().flat_map(|name| matches(&exclude, name)).collect();
                let is_excluded = !is_given && !globs.is_empty();
                used_globs.extend(globs);
                found.add(name_below(&root, &located.with_extension("")), file, is_excluded)?;
            }
        }
    }
    if found.scripts.is_empty() {
        let searched: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        return Err(format!(
            "no scripts were found in {}. Name a script, or a folder with .txtar, .cdpscript or .txt files",
            searched.join(", ")
        ));
    }
    found.filtered_out = found.scope.excluded.len();
    if let Some(folder) = settings.baselines.as_ref().filter(|_| is_whole) {
        let names = found.scope.included.iter().chain(&found.scope.excluded);
        found.orphans =
            baseline::orphans_in(folder, &settings.root, &settings.suite_label(), names);
    }
    // In a part of the suite, a glob may rightly match nothing.
    let globs = settings.exclude.iter().enumerate().filter(|_| is_whole);
    let unused = globs.filter(|(position, _)| !used_globs.contains(position));
    found.unmatched_filters.extend(unused.map(|(_, glob)| format!("--exclude {glob}")));
    Ok(found)
}

impl Found {
    /// Applies `--shard` and `--last-failed`, which may leave nothing.
    pub fn narrowed(mut self, settings: &Settings) -> Result<Found, String> {
        if let Some(part) = settings.shard {
            let previous = settings.report.previous.as_deref().and_then(read_previous);
            let (own, shard) = super::shard::split(&self.scripts, part, previous.as_ref());
            self.scripts.retain(|name, _| own.contains(name));
            self.shard = Some(shard);
        }
        if settings.last_failed {
            let last = read_run(&settings.report.folder)
                .map_err(|error| format!("`--last-failed` needs an earlier run: {error}"))?;
            // A script that the folder does not know has never run.
            let settled = last.entries().filter(|it| {
                it.suite == settings.suite
                    && (it.status > Status::Flaky
                        || (it.status == Status::Flaky && !settings.fail_on_flaky))
            });
            let (settled, count) =
                (BTreeSet::from_iter(settled.map(|it| &it.name)), self.scripts.len());
            self.scripts.retain(|name, _| !settled.contains(name));
            self.filtered_out += count - self.scripts.len();
        }
        Ok(self)
    }

    fn add(&mut self, name: String, file: PathBuf, is_excluded: bool) -> Result<(), String> {
        let file = file.strip_prefix(".").unwrap_or(&file);
        if is_excluded {
            self.scope.excluded.insert(name);
            return Ok(());
        }
        self.scope.included.insert(name.clone());
        match self.scripts.insert(name.clone(), file.to_owned()) {
            Some(other) if real(&other)? != real(file)? => Err(format!(
                "{} and {} are both named `{name}`; rename one",
                other.display(),
                file.display()
            )),
            _ => Ok(()),
        }
    }
}

/// Whether a text file in a report folder is no script, such as a note or a CI job's log.
fn is_note(file: &Path) -> bool {
    let has_run = || is_report_file(&file.with_extension("").join(ScriptFolder::RECORD));
    let has_command = || !Plans::check(file, Default::default()).1.instructions.is_empty();
    file.extension().is_some_and(|it| it == "txt") && !has_run() && !has_command()
}

/// Resolves links in the folders of a path. A script that is itself a link keeps its own name.
fn real(path: &Path) -> Result<PathBuf, String> {
    let resolved = match (path.parent(), path.file_name()) {
        (Some(folder), Some(file)) if path.is_file() => {
            Path::new(".").join(folder).canonicalize().map(|folder| folder.join(file))
        }
        _ => path.canonicalize(),
    };
    resolved.map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// A path outside the root is named from the folder that it shares with the root.
fn name_below(root: &Path, path: &Path) -> String {
    let below = root.ancestors().find_map(|shared| path.strip_prefix(shared).ok()).unwrap_or(path);
    visible(&below.to_string_lossy())
}

/// The positions of the globs that match the path, a folder above it, or the name of one of these.
fn matches(exclude: &GlobSet, path: &Path) -> Vec<usize> {
    let forms = path.ancestors().flat_map(|part| [Some(part.as_os_str()), part.file_name()]);
    forms.flatten().flat_map(|form| exclude.matches(form)).collect()
}

pub fn is_left_out(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_generated = || {
        // Cargo marks its target folder with CACHEDIR.TAG.
        matches!(&*name, baseline::FOLDER | "node_modules")
            || entry.path().join("CACHEDIR.TAG").exists()
    };
    name.starts_with('.') || (entry.file_type().is_dir() && is_generated())
}
