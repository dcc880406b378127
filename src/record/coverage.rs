//! coverage.json. Offsets count UTF-16 code units, as Chrome reports them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::redact::Clean;

#[derive(Serialize)]
pub struct Coverage {
    pub name: &'static str,
    pub timestamp: Timestamp,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub scripts: BTreeMap<Clean, ScriptCoverage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub css: Vec<SheetCoverage>,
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
