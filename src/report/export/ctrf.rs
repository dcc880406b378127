//! The Common Test Report Format.

use std::sync::Arc;

use serde_json::{Value, json};

use super::case::{self, Case};
use crate::record::{Entry, RunRecord, Status};
use crate::report::files;

pub fn render(record: &RunRecord, cases: &[(&Entry, Arc<Case>)]) -> String {
    let (run, summary) = (&record.run, &record.summary);
    let start = run.started_at.as_millisecond();
    files::to_json(&json!({
        "reportFormat": "CTRF",
        "specVersion": "0.0.0",
        "generatedBy": "cdptest",
        "timestamp": run.started_at,
        "results": {
            "tool": {"name": "cdptest", "version": run.cdptest},
            "summary": {
                "tests": summary.total,
                "passed": summary.passed + summary.flaky,
                "failed": summary.problems(),
                "skipped": summary.skipped,
                "pending": summary.running + summary.pending,
                "other": summary.interrupted,
                "start": start,
                "stop": start.saturating_add_unsigned(run.duration_ms),
            },
            "tests": Vec::from_iter(cases.iter().map(|(entry, case)| test(record, entry, case))),
            "environment": without_nulls(json!({"commit": run.commit, "osPlatform": run.platform})),
            "extra": {"verdict": record.verdict, "exitCode": record.exit_code},
        },
    }))
}

fn test(record: &RunRecord, entry: &Entry, case: &Case) -> Value {
    let status = match entry.status {
        Status::Passed | Status::Flaky => "passed",
        Status::Failed | Status::Invalid | Status::Error => "failed",
        Status::Skipped => "skipped",
        Status::Running | Status::Pending => "pending",
        Status::Interrupted => "other",
    };
    let attachment = |path: &String| {
        let kind = mime_guess::from_path(path).first_or_octet_stream();
        json!({"name": path.rsplit('/').next(), "contentType": kind.essence_str(), "path": path})
    };
    without_nulls(json!({
        "name": entry.name,
        "status": status,
        "rawStatus": entry.status,
        "duration": entry.duration_ms,
        "start": entry.started_at.map(|start| start.as_millisecond()),
        "suite": (!entry.suite.is_empty()).then_some([&entry.suite]),
        "message": case::message(entry),
        "trace": (!case.details.is_empty()).then_some(&case.details),
        "filePath": case.file,
        "line": case.line,
        "flaky": entry.status == Status::Flaky || entry.repeats.is_some_and(|it| it.is_mixed()),
        "retries": entry.retries,
        "browser": record.run.browser,
        "attachments": Vec::from_iter(case.attachments.iter().map(attachment)),
    }))
}

/// The schema lets a field be absent, but not null.
fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| !it.is_null()));
    object
}
