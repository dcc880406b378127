//! Tells cdptest's files from others by what they hold, where no ledger lists them.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use walkdir::WalkDir;

use super::names::{
    self, COVERAGE_FOLDER, COVERAGE_MD, COVERAGE_TOTAL, FAILURES_MD, INDEX_HTML, LCOV, REPORT_HTML,
    RESULT_JSON, RUN_JSON, SCRIPT, STYLE,
};
use super::{files, html, is_report_folder};
use crate::record::ScriptRecord;

/// Each of our pages and exports names cdptest within this many bytes.
const START: u64 = 8 << 10;
const END_OF_TITLE: &str = " · cdptest</title>";

fn start_of(path: &Path) -> String {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(START).read_to_end(&mut start));
    String::from_utf8_lossy(&start).into_owned()
}

/// An empty file passes too, as `mktemp` leaves one.
pub fn is_export(path: &Path) -> bool {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        let record = r#"^\s*\{\s*"format_version":\s*\d+,\s*"verdict":"#;
        let others = r#"<testsuites name="cdptest"|"generatedBy":\s*"cdptest""#;
        Regex::new(&format!(r"^\s*$|{record}|{others}|{END_OF_TITLE}")).expect("a valid pattern")
    });
    path.is_file() && File::open(path).is_ok() && MARK.is_match(&start_of(path))
}

/// Whether a file has a record's name, and is one of any version, or a damaged one.
pub fn is_record(path: &Path, content: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct OfAnyShape {
        #[serde(rename = "format_version")]
        _version: u32,
    }
    [RUN_JSON, RESULT_JSON, COVERAGE_TOTAL].iter().any(|name| path.ends_with(name))
        && (serde_json::from_slice::<OfAnyShape>(content).is_ok()
            || serde_json::from_slice::<IgnoredAny>(content).is_err())
}

/// Ours among the files at the top of a report folder.
pub fn run_files(root: &Path) -> Vec<String> {
    let root = &Path::new(".").join(root);
    if !is_report_folder(root) {
        return Vec::new();
    }
    let start = |name: &str| start_of(&root.join(name));
    let holds_record =
        |name: &str| fs::read(root.join(name)).is_ok_and(|it| is_record(Path::new(name), &it));
    let is_ours = |name: &String| match name.as_str() {
        RUN_JSON | COVERAGE_TOTAL => holds_record(name),
        STYLE | SCRIPT => {
            start(INDEX_HTML).contains(END_OF_TITLE)
                || [html::STYLE, html::SCRIPT].iter().any(|it| files::holds(&root.join(name), it))
        }
        LCOV => holds_record(COVERAGE_TOTAL) && start(name).starts_with("TN:\nSF:"),
        COVERAGE_MD => start(name).contains("in the files that the scripts' pages loaded"),
        FAILURES_MD => start(name).starts_with("# Failures by cause\n"),
        _ if name.ends_with(".md") => start(name).starts_with("# CDP Script Test Report\n"),
        _ => start(name).contains(END_OF_TITLE),
    };
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    let all = entries.filter_map(|entry| entry.file_name().into_string().ok());
    all.filter(|name| names::is_reserved(name)).filter(is_ours).collect()
}

/// The files that the record in a script's folder names.
pub fn script_files(folder: &Path) -> Vec<String> {
    if folder.ends_with(COVERAGE_FOLDER) {
        return covered_files(folder);
    }
    let Ok(record) = files::read_record(&folder.join(RESULT_JSON)) else { return Vec::new() };
    let mut found = named_by(&record, folder);
    for attempt in record.attempts.iter().filter(|it| files::stays_inside(&it.folder)) {
        let own = script_files(&folder.join(&attempt.folder));
        found.extend(own.iter().map(|file| format!("{}/{file}", attempt.folder)));
    }
    found
}

fn named_by(record: &ScriptRecord, folder: &Path) -> Vec<String> {
    let page = start_of(&folder.join(REPORT_HTML)).contains(END_OF_TITLE).then_some(REPORT_HTML);
    let others = record.steps().flat_map(|step| step.files.iter().chain(&step.thumbnail));
    let captured = record.pictures().chain(others).map(String::as_str);
    let mut all = names::files_of(record);
    all.extend(page);
    Vec::from_iter(captured.map(str::to_owned).chain(all.into_iter().map(str::to_owned)))
}

/// Each page and copy of a source starts with a digest.
fn covered_files(folder: &Path) -> Vec<String> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[0-9a-f]{8}(\.html$|/)").expect("a valid pattern"));
    let name = |entry: walkdir::DirEntry| {
        Some(entry.path().strip_prefix(folder).ok()?.to_str()?.replace('\\', "/"))
    };
    WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter_map(name)
        .filter(|it| NAME.is_match(it))
        .collect()
}
