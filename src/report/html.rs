//! The HTML pages. They need no script and no inline style.

use askama::Template;

use super::index::Index;
use super::{links, prose, text};
use crate::record::ScriptRecord;

#[derive(Template)]
#[template(path = "index.html")]
struct IndexPage<'a> {
    index: &'a Index<'a>,
    root: &'a str,
}

#[derive(Template)]
#[template(path = "report.html")]
struct ScriptPage<'a> {
    record: &'a ScriptRecord,
    root: &'a str,
}

#[derive(Template)]
#[template(path = "script.html")]
struct ScriptBody<'a> {
    record: &'a ScriptRecord,
    folder: &'a str,
}

pub fn index(index: &Index) -> String {
    IndexPage { index, root: "" }.to_string()
}

/// `root` leads from the page to the report folder.
pub fn script_page(record: &ScriptRecord, root: &str) -> String {
    ScriptPage { record, root }.to_string()
}

/// `folder` leads from the page to the script's folder.
pub fn script_body(record: &ScriptRecord, folder: &str) -> String {
    ScriptBody { record, folder }.to_string()
}
