//! The HTML pages. Their content needs no script and no inline style.

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::index::{self, Index};
use super::links::Files;
use super::{chart, failure, findings, names, prose, text, traffic};
use crate::record::{Likeness, Outcome, ScriptRecord, Visual};
use crate::redact::Clean;

pub const STYLE: &str = include_str!("../../report-templates/style.css");
pub const SCRIPT: &str = include_str!("../../report-templates/report.js");
/// How many of a step's console lines are shown.
const CONSOLE_LINES: usize = 50;

/// How many errors, and how many requests, stand beside a failure.
const LEADS: usize = 3;
const NO_LINK: Option<String> = None;

/// Where a page finds its style and script.
pub enum Assets<'a> {
    /// In the report folder, which this link leads to.
    At(&'a str),
    Inside,
}

impl Assets<'_> {
    pub fn policy(&self) -> String {
        let hash = |text| format!("'sha256-{}'", STANDARD.encode(Sha256::digest(text)));
        let [pictures, style, script] = match self {
            // Some browsers give a page on disk no origin that `'self'` could match.
            Assets::At(_) => ["'self' file:"; 3].map(str::to_owned),
            Assets::Inside => ["data:".to_owned(), hash(STYLE), hash(SCRIPT)],
        };
        format!(
            "default-src 'none'; img-src {pictures}; media-src {pictures}; style-src {style}; script-src {script}; base-uri 'none'; form-action 'none'"
        )
    }
}

#[derive(Template)]
#[template(path = "index.html")]
struct IndexPage<'a> {
    index: &'a Index<'a>,
    page: usize,
    assets: Assets<'a>,
    /// For a page that stands alone: its record, and what had no room.
    json: &'a str,
    left_out: &'a [String],
}

#[derive(Template)]
#[template(path = "report.html")]
struct ScriptPage<'a> {
    record: &'a ScriptRecord,
    root: &'a str,
    assets: Assets<'a>,
    files: &'a Files<'a>,
    in_full: bool,
}

/// A script's failure and steps, as the index shows them.
#[derive(Template)]
#[template(path = "script.html")]
struct ScriptBody<'a> {
    record: &'a ScriptRecord,
    files: &'a Files<'a>,
    /// Whether the requests that went well are listed too.
    in_full: bool,
}

pub fn index(index: &Index, page: usize) -> String {
    IndexPage { index, page, assets: Assets::At(""), json: "", left_out: &[] }.to_string()
}

/// `json` must hold no `<`.
pub fn single_page(index: &Index, json: &str, left_out: &[String]) -> String {
    IndexPage { index, page: 1, assets: Assets::Inside, json, left_out }.to_string()
}

/// `root` leads from the page to the report folder.
pub fn script_page(record: &ScriptRecord, root: &str) -> String {
    let (assets, files) = (Assets::At(root), &Files::At(""));
    ScriptPage { record, root, assets, files, in_full: true }.to_string()
}

pub fn script_body(record: &ScriptRecord, files: &Files) -> String {
    ScriptBody { record, files, in_full: false }.to_string()
}

/// The class that colours a console line.
fn level(line: &Clean) -> &'static str {
    match line.split(':').next() {
        Some("error" | "uncaught" | "assert") => "bad",
        Some("warning") => "warned",
        _ => "quiet",
    }
}

/// Whether the comparison stands beside the failure, and so not at its step.
fn is_shown_first(record: &ScriptRecord, visual: &Visual) -> bool {
    record.failed_visual().is_some_and(|failed| std::ptr::eq(failed, visual))
}
