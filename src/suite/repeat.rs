//! Runs one script many times, one round after another.

use crate::engine::{Checked, Engine};
use crate::record::{Repeats, ScriptRecord, Status};
use crate::report::{ReportError, ScriptFolder, legal_file};

/// Returns the first round that failed, or else the last, and leaves that one's files in `folder`.
/// A round that neither passes nor fails is the last.
pub async fn run(
    engine: &Engine,
    script: &Checked,
    folder: &ScriptFolder,
    most_rounds: usize,
) -> (ScriptRecord, Option<ReportError>) {
    let spare = ScriptFolder::new(&engine.scratch.join("rounds"), &legal_file(&script.name), true);
    let (mut kept, mut write_error) = engine.run(script, folder).await;
    let (mut status, mut rounds, mut failed) = (kept.status, 0, 0);
    while matches!(status, Status::Passed | Status::Failed) {
        rounds += 1;
        failed += usize::from(status == Status::Failed);
        if rounds == most_rounds {
            break;
        }
        let target = if failed > 0 { &spare } else { folder };
        let cleared = target.clear();
        let (record, error) = engine.run(script, target).await;
        status = record.status;
        if failed == 0 {
            (kept, write_error) = (record, write_error.or(cleared.err()).or(error));
        }
    }
    let _ = spare.clear();
    (ScriptRecord { repeats: Repeats::new(rounds, failed), ..kept }, write_error)
}
