//! Tells the files that somebody saved during a run from those that the run wrote itself.
//!
//! No system says who wrote a file. But a log or a database changes with every run, and a build
//! gives the same content each time.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::script::has_script_extension;

/// Code and markup, which a run hardly ever gives new content.
const SOURCE_EXTENSIONS: &str = "astro cjs cs css ejs erb ex go hbs heex htm html j2 java jinja js jsx \
    kt less mjs php py rb rs sass scss svelte svg tmpl toml ts tsx twig vue";
/// Ends the loop that a build with a time stamp in its output would keep going.
const MOST_IN_A_ROW: usize = 10;

#[derive(Default)]
pub struct DuringRuns {
    /// The other files that changed during the last run.
    outputs: HashSet<PathBuf>,
    /// Whether that run has also made or removed some, whose names may differ each time.
    has_passing_files: bool,
    /// What the files held that have changed during a run.
    checksums: HashMap<PathBuf, Option<u32>>,
    /// How many runs have followed each other with no change in between.
    in_a_row: usize,
}

impl DuringRuns {
    /// Those of the `changed` files that call for another run. Each comes with whether it has
    /// appeared or gone. After a run of some scripts, nothing is known of the others' outputs.
    pub fn saved(&mut self, changed: Vec<(PathBuf, bool)>, was_whole: bool) -> Vec<PathBuf> {
        let (outputs, had_passing_files) = (self.outputs.clone(), self.has_passing_files);
        if was_whole {
            (self.outputs, self.has_passing_files) = Default::default();
        }
        let mut saved = Vec::new();
        for (path, is_passing) in changed {
            let is_saved = if is_source(&path) {
                let checksum = fs::read(&path).ok().map(|content| crc32fast::hash(&content));
                self.checksums.insert(path.clone(), checksum) != Some(checksum)
            } else {
                self.outputs.insert(path.clone());
                self.has_passing_files |= is_passing;
                !(outputs.contains(&path) || (is_passing && had_passing_files))
            };
            saved.extend(is_saved.then_some(path));
        }
        self.in_a_row += 1;
        saved.retain(|path| self.in_a_row < MOST_IN_A_ROW || has_script_extension(path));
        saved
    }

    /// Hears of the files that have changed while nothing ran.
    pub fn rested(&mut self, changed: &[PathBuf]) {
        self.in_a_row = 0;
        for path in changed {
            self.outputs.remove(path);
            self.checksums.remove(path);
        }
    }
}

fn is_source(path: &Path) -> bool {
    let has = |extension| path.extension().is_some_and(|own| own == extension);
    has_script_extension(path) || SOURCE_EXTENSIONS.split(' ').any(has)
}
