//! JUnit XML. A script that has not ended is an error, so a killed run does not read as a pass.

use std::sync::Arc;

use askama::Template;

use super::case::{self, Case};
use crate::record::{Entry, RunRecord, Status};

#[derive(Template)]
#[template(path = "junit.xml")]
struct Junit<'a> {
    record: &'a RunRecord,
    cases: &'a [(&'a Entry, Arc<Case>)],
    errors: usize,
    failures: usize,
}

pub fn render(record: &RunRecord, cases: &[(&Entry, Arc<Case>)]) -> String {
    let summary = &record.summary;
    let errors = summary.invalid + summary.error + summary.unfinished() + record.run.gaps.len();
    let failures = summary.failed + if record.run.fail_on_flaky { summary.flaky } else { 0 };
    let xml = Junit { record, cases, errors, failures }.to_string() + "\n";
    // Names are not cleaned, and XML has no way to write these.
    xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn seconds(millis: &u64) -> String {
    format!("{:.3}", *millis as f64 / 1000.0)
}

/// CI systems group by this, and split it at dots.
fn class_name(entry: &Entry) -> String {
    let suite = if entry.suite.is_empty() { "cdptest" } else { &entry.suite };
    let folder = entry.name.rsplit_once('/').map(|(folder, _)| format!("/{folder}"));
    (suite.to_owned() + &folder.unwrap_or_default()).replace('/', ".")
}
