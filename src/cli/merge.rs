//! `cdptest merge`.

use std::path::PathBuf;

use crate::ending;
use crate::record::{Exit, RunInfo};
use crate::redact::{Redactor, inherited_variables};
use crate::report::{self, ReportError};
use crate::settings::Settings;
use crate::suite::{Conclusion, Refusal, with_start};

/// Beside those that say what is drawn.
pub const OPTIONS: [&str; 6] =
    ["report-dir", "previous", "fail-under", "fail-under-coverage", "fail-on-flaky", "open"];

pub fn merge(folders: &[PathBuf], settings: &Settings) -> Result<Exit, Refusal> {
    let own = settings.report.folder.canonicalize().ok();
    if let Some(folder) = folders.iter().find(|it| own.is_some() && it.canonicalize().ok() == own) {
        return Err(format!(
            "{} cannot be merged into itself; name another `--report-dir`",
            folder.display()
        )
        .into());
    }
    let run = RunInfo {
        no_html: settings.no_html == Some(true),
        fail_under: settings.fail_under,
        fail_under_coverage: settings.fail_under_coverage,
        fail_on_flaky: settings.fail_on_flaky,
        ..RunInfo::starting_now()
    };
    let run = with_start(
        run,
        settings,
        &Redactor::for_environment(&inherited_variables(), &settings.allowlist),
    );
    let (store, record) = report::merge(folders, &settings.report, run).map_err(|error| {
        settings.report.exports.remove_stale();
        match error {
            ReportError::Read { .. } => {
                format!("{error}. Name the folders that `cdptest run` has written").into()
            }
            _ => Refusal::from(&error),
        }
    })?;
    Ok(ending::conclude(&Conclusion::of(&store, record, settings.open)))
}
