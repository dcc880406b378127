//! Comparisons with baselines.

use serde::{Deserialize, Serialize};

use crate::redact::{Clean, Redactor};

/// One `screenshot-compare`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Visual<Text = Clean> {
    /// The script's folder of baselines, from where the run started, and the file in it.
    pub folder: String,
    pub baseline: Text,
    pub outcome: Likeness,
    /// Files in the script's report folder.
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub difference: Option<String>,
    /// `cdptest accept` makes `actual` the baseline.
    pub is_pending: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Likeness {
    Matched,
    Changed,
    /// There is no baseline yet.
    New,
    /// The capture has become the baseline.
    Updated,
}

impl<Text> Visual<Text> {
    pub fn labelled_files(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let all = [
            ("Expected", &self.expected),
            ("Actual", &self.actual),
            ("Difference", &self.difference),
        ];
        all.into_iter().filter_map(|(label, file)| Some((label, file.as_ref()?)))
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.labelled_files().map(|(_, file)| file)
    }
}

impl Visual<String> {
    pub(super) fn mask(self, redactor: &Redactor) -> Visual {
        let Visual { folder, baseline, outcome, expected, actual, difference, is_pending } = self;
        let baseline = redactor.clean(&baseline);
        Visual { folder, baseline, outcome, expected, actual, difference, is_pending }
    }
}

/// A baseline whose script is gone.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Orphan {
    pub baseline: String,
    /// Where the script would be, less its extension.
    pub script: String,
}
