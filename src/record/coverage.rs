//! Each script's coverage.json, and the run's total. Offsets count UTF-16 code units, as Chrome reports them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::redact::Clean;

#[derive(Serialize)]
pub struct Coverage {
    pub name: &'static str,
    pub timestamp: Timestamp,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub scripts: BTreeMap<Clean, ScriptCoverage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub css: Vec<SheetCoverage>,
    /// The files that source maps lead back to.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<Clean, SourceCoverage>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub warnings: BTreeSet<Clean>,
}

#[derive(Default, Serialize)]
pub struct SourceCoverage {
    pub lines: BTreeMap<usize, u64>,
}

impl SourceCoverage {
    pub fn add(&mut self, hits: &[(usize, u64)]) {
        add_hits(&mut self.lines, hits);
    }
}

fn add_hits(lines: &mut BTreeMap<usize, u64>, hits: &[(usize, u64)]) {
    if lines.is_empty() {
        *lines = hits.iter().copied().collect();
    } else {
        hits.iter().for_each(|(line, count)| *lines.entry(*line).or_default() += count);
    }
}

#[derive(Serialize)]
pub struct ScriptCoverage {
    pub url: Clean,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lines: BTreeMap<usize, u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub byte_ranges: Vec<CountedRange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionCoverage>,
}

#[derive(Serialize)]
pub struct FunctionCoverage {
    pub name: Clean,
    pub start_line: usize,
    pub end_line: usize,
    pub hit_count: u64,
    pub ranges: Vec<CountedRange>,
}

#[derive(Serialize)]
pub struct SheetCoverage {
    pub url: Clean,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<CountedRange>,
    pub used_bytes: usize,
    pub total_bytes: usize,
}

#[derive(Clone, Copy, Serialize)]
pub struct CountedRange {
    pub start_offset: usize,
    pub end_offset: usize,
    pub count: u64,
}

/// coverage-total.json
#[derive(Serialize, Deserialize)]
pub struct Total {
    pub format_version: u32,
    /// In the order of their paths and digests.
    pub files: Vec<CoveredFile>,
    pub warnings: BTreeSet<Clean>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CoveredFile {
    pub path: Clean,
    /// Of its text. Two files with one path are counted apart.
    pub digest: String,
    /// The file that has the same text, if one was found.
    pub on_disk: Option<String>,
    pub lines: BTreeMap<usize, u64>,
    pub source: Option<Clean>,
}

/// How many lines ran.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Share {
    pub lines: usize,
    pub covered: usize,
    /// Rounded down to a hundredth.
    pub percent: f64,
}

impl Share {
    fn of<'a>(hits: impl Iterator<Item = &'a u64>) -> Share {
        let (lines, covered) = hits
            .fold((0, 0), |(lines, covered), hits| (lines + 1, covered + usize::from(*hits > 0)));
        Share { lines, covered, percent: super::statistics::rate(covered, lines).unwrap_or(0.0) }
    }
}

impl Default for Total {
    fn default() -> Total {
        Total {
            format_version: super::FORMAT_VERSION,
            files: Vec::new(),
            warnings: BTreeSet::new(),
        }
    }
}

impl Total {
    /// Adds `hits` to a file. Any that `file` itself has are ignored.
    pub fn add(&mut self, file: &CoveredFile, hits: &[(usize, u64)]) {
        let found = self
            .files
            .binary_search_by_key(&(&file.path, &file.digest), |it| (&it.path, &it.digest));
        let position = found.unwrap_or_else(|position| {
            self.files.insert(position, CoveredFile { lines: BTreeMap::new(), ..file.clone() });
            position
        });
        add_hits(&mut self.files[position].lines, hits);
    }

    pub fn merge(&mut self, other: Total) {
        self.warnings.extend(other.warnings);
        for file in &other.files {
            self.add(file, &Vec::from_iter(file.lines.clone()));
        }
    }

    pub fn share(&self) -> Share {
        Share::of(self.files.iter().flat_map(|file| file.lines.values()))
    }

    pub fn worst_first(&self) -> Vec<&CoveredFile> {
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_cached_key(|file| {
            let Share { lines, percent, .. } = file.share();
            ((percent * 100.0) as u32, Reverse(lines))
        });
        files
    }
}

impl CoveredFile {
    pub fn share(&self) -> Share {
        Share::of(self.lines.values())
    }
}
