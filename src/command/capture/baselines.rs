//! What one script has done with its baselines, and what that means for its verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::baseline;
use crate::command::Fault;

pub(super) const CREATED: &str = "baseline created";

#[derive(Default)]
pub struct Baselines {
    pub folder: PathBuf,
    /// A comparison was not reached, or its file may be another on another run.
    pub may_use_others: bool,
    pub(super) used: BTreeSet<PathBuf>,
    pub(super) updated: BTreeSet<PathBuf>,
    /// The first captures of those that do not exist yet.
    pub(super) new: BTreeMap<PathBuf, Vec<u8>>,
    /// The steps that made those, unless the script has checked for that.
    pub(super) unexpected: BTreeMap<usize, PathBuf>,
    /// The step whose `baseline created` the stdout buffer holds, and what it would hold had the
    /// picture matched.
    pub(in crate::command) in_buffer: Option<(usize, String)>,
}

impl Baselines {
    /// Notes that a check of the stdout buffer has held. `wanted` is its pattern or text.
    pub(in crate::command) fn checked(&mut self, wanted: &str, matches: impl Fn(&str) -> bool) {
        let names_it = CREATED.split(' ').any(|word| wanted.contains(word)) && matches(CREATED);
        // A check that a match would pass too says nothing of a missing baseline.
        if let Some((step, of_match)) = &self.in_buffer
            && (names_it || wanted.contains(CREATED))
            && !matches(of_match)
        {
            self.unexpected.remove(step);
        }
    }

    /// The step and fault with which a script that has made new baselines ends.
    pub fn verdict(&self) -> Option<(usize, Fault)> {
        let (step, first) = self.unexpected.first_key_value()?;
        let others = match self.unexpected.len() - 1 {
            0 => String::new(),
            count => format!(", nor {count} more"),
        };
        let message = format!(
            "there is no baseline {}{others}. Look at the new picture, then take it with `cdptest accept` or `--update`",
            first.display()
        );
        Some((*step, Fault::failed(message)))
    }

    /// For a script that has passed.
    pub fn unused(&self) -> Vec<String> {
        let unused = (!self.may_use_others).then(|| baseline::unused_in(&self.folder, &self.used));
        unused.into_iter().flatten().map(|path| path.to_string_lossy().into_owned()).collect()
    }
}
