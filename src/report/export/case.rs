//! What JUnit and CTRF tell of one script, beyond its entry.

use std::path::Path;
use std::sync::Arc;

use crate::record::{Entry, RunRecord, ScriptRecord, Status};
use crate::report::cache::Cache;
use crate::report::names::FAILURE_MD;
use crate::report::{links, text};

#[derive(Default)]
pub struct Case {
    pub file: Option<String>,
    /// The script's line that failed.
    pub line: Option<usize>,
    pub details: String,
    pub attachments: Vec<String>,
}

impl Case {
    pub fn all<'a>(
        record: &'a RunRecord,
        root: &Path,
        cache: &mut Cache<Case>,
    ) -> Vec<(&'a Entry, Arc<Case>)> {
        let case = |entry: &'a Entry| {
            let draw = |script: &_| Some(Case::new(script, &root.join(&entry.folder)));
            (entry, cache.get(root, entry, draw).unwrap_or_default())
        };
        record.scripts.iter().map(case).collect()
    }

    fn new(record: &ScriptRecord, folder: &Path) -> Case {
        let evidence = (!record.failures.is_empty()).then_some(FAILURE_MD);
        let files = evidence.into_iter().chain(record.pictures().map(String::as_str));
        Case {
            file: Some(links::in_workspace(Path::new(&record.file))),
            line: record.failures.first().and_then(|failure| failure.script_line()),
            details: text::failures(record),
            attachments: files.map(|file| links::in_workspace(&folder.join(file))).collect(),
        }
    }
}

/// Why the script did not pass.
pub fn message(entry: &Entry) -> Option<String> {
    let unfinished = match entry.status {
        Status::Passed => return None,
        Status::Interrupted => "the run was stopped during this script",
        Status::Running => "the script has not ended",
        Status::Pending => "the script has not started",
        _ => return entry.message.as_ref().map(ToString::to_string),
    };
    Some(unfinished.to_owned())
}
