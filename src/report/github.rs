//! Workflow commands, which make GitHub Actions show a failure at its line.

use std::path::Path;

use super::{links, text};
use crate::record::ScriptRecord;

/// A line for each of the script's failures.
pub fn annotations(record: &ScriptRecord) -> impl Iterator<Item = String> {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = move |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    record.failures.iter().map(move |failure| {
        format!(
            "::error file={},line={},title={}::{}\n",
            property(&links::in_workspace(Path::new(&record.file))),
            failure.script_line().unwrap_or(1).max(1),
            property(&format!("{}: {}", record.name, record.status)),
            data(text::explain(record, failure, text::SHORT_LIMIT).trim_end())
        )
    })
}
