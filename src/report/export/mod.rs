//! The files that a run writes for other programs, outside the report folder's own pages.

mod case;
mod ctrf;
mod junit;
mod single_page;
mod summary;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use case::Case;

use super::cache::Cache;
use super::files::{self, ReportError, writing};
use super::{ScriptFolder, names, recognise};
use crate::paths::{normalize, replace_tidily};
use crate::record::{RunRecord, WholeRun};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Junit,
    Ctrf,
    Json,
    Html,
    Summary,
}

#[derive(Clone, Default)]
pub struct Exports(BTreeMap<Format, PathBuf>);

impl Exports {
    pub fn add(&mut self, format: Format, path: &Path) -> Result<(), String> {
        let shown = path.display();
        // `--json login.txt` is easily typed by one who takes the flag for a switch.
        if crate::script::has_script_extension(path) {
            return Err(format!("{shown} is named like a script; name the file to write"));
        } else if path.exists() && !path.is_file() {
            return Err(format!("{shown} is no regular file; name the file to write"));
        } else if self.0.iter().any(|(other, taken)| *other != format && same(taken, path)) {
            return Err(format!("{shown} is already the file of another format"));
        }
        self.0.insert(format, path.to_owned());
        Ok(())
    }

    #[cfg(feature = "cli")]
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.values()
    }

    /// Those that are written whole. The summary is only added to.
    fn replaced(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter(|(format, _)| **format != Format::Summary).map(|(_, path)| path)
    }

    /// By these, two runs see that they write the same file.
    pub(super) fn digests(&self) -> Vec<String> {
        self.replaced().map(|path| digest(path)).collect()
    }

    /// For a run that cannot start: what an earlier one wrote must not pass for its result.
    pub fn remove_stale(&self) {
        self.replaced().for_each(|path| remove_ours(path));
    }

    /// Refuses somebody else's file, and one that the report folder has under the same name.
    pub fn check(&self, report: &Path) -> Result<(), String> {
        if let Some(path) = self.replaced().find(|path| is_foreign(path)) {
            return Err(format!(
                "{} was not written by cdptest, and would be replaced; name another file, or remove it",
                path.display()
            ));
        }
        let is_ours = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            absolute(path).starts_with(absolute(report)) && names::is_reserved(&name)
        };
        match self.0.values().find(is_ours) {
            Some(path) => Err(format!("the report folder has a {} of its own", path.display())),
            None => Ok(()),
        }
    }
}

fn is_foreign(path: &Path) -> bool {
    path.exists() && !recognise::is_export(path)
}

/// A file in a folder that cannot be changed is emptied instead.
fn remove_ours(path: &Path) {
    if let Some(path) = path.canonicalize().ok().filter(|path| recognise::is_export(path)) {
        let _ = fs::remove_file(&path).or_else(|_| fs::write(&path, ""));
    }
}

fn digest(path: &Path) -> String {
    names::digest(&absolute(path).to_string_lossy())
}

fn absolute(path: &Path) -> PathBuf {
    normalize(&std::path::absolute(path).unwrap_or_default())
}

fn same(one: &Path, other: &Path) -> bool {
    absolute(one) == absolute(other)
}

pub struct Exporter {
    root: PathBuf,
    exports: Exports,
    cases: Cache<Case>,
}

impl Exporter {
    pub fn new(root: &Path, exports: Exports) -> Exporter {
        Exporter { root: root.to_owned(), exports, cases: Cache::default() }
    }

    /// A file that another run of the `joint` record writes too gets that record. Without `in_full`,
    /// only the small formats are written.
    pub fn write(
        &mut self,
        own: &RunRecord,
        joint: Option<&RunRecord>,
        in_full: bool,
    ) -> Result<(), ReportError> {
        let Exporter { root, exports, cases } = self;
        cases.sweep();
        let due = exports.0.iter().filter(|(format, _)| in_full || **format <= Format::Ctrf);
        files::all(due.map(|(format, path)| {
            let is_shared = |joint: &&RunRecord| {
                let mut others = joint.runs_at_once.iter().filter(|run| run.id != own.run.id);
                others.any(|run| run.exports.contains(&digest(path)))
            };
            let record = joint.filter(is_shared).unwrap_or(own);
            let path = &prepare(path).map_err(writing(path))?;
            let content = match format {
                Format::Junit => junit::render(record, &Case::all(record, root, cases)),
                Format::Ctrf => ctrf::render(record, &Case::all(record, root, cases)),
                Format::Json => {
                    let results = record.scripts.iter().map(|it| ScriptFolder::result_of(root, it));
                    files::to_json(&WholeRun {
                        run: record,
                        results: &Vec::from_iter(results.flatten()),
                    })
                }
                Format::Html => single_page::render(record, root),
                Format::Summary => {
                    return summary::write(record, root, path).map_err(writing(path));
                }
            };
            if is_foreign(path) {
                return Err(ReportError::Foreign(path.clone()));
            }
            // What the file held must not pass for this run's result.
            let written = replace_tidily(path, content.as_bytes());
            written.inspect_err(|_| remove_ours(path)).map_err(writing(path))
        }))
    }
}

/// Makes the file's folder. A link is followed, so that the rename replaces the file, not the link.
fn prepare(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(path)
}
