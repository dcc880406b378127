//! Runs a script again after a failure, and keeps what each attempt has left.

use crate::engine::{Checked, Engine};
use crate::record::{Attempt, Failure, ScriptRecord, Status};
use crate::report::{ReportError, ScriptFolder};

/// `earlier` is the attempt of another process of this run, whose files are still in `folder`.
pub async fn run(
    engine: &Engine,
    script: &Checked,
    folder: &ScriptFolder,
    mut earlier: Option<ScriptRecord>,
) -> (ScriptRecord, Option<ReportError>) {
    let (mut write_error, mut retries) = (None, 0);
    loop {
        let (mut attempts, mut last_failure) = (Vec::new(), None);
        if let Some(mut failed) = earlier.take() {
            attempts = std::mem::take(&mut failed.attempts);
            attempts.push(Attempt::of(&failed, attempts.len() + 1));
            write_error = write_error.or(folder.set_aside(&failed, &attempts).err());
            last_failure = Some((failed.status, failed.failures));
        }
        let (mut record, error) = engine.run(script, folder).await;
        (record.attempts, write_error) = (attempts, write_error.or(error));
        let can_mend = matches!(record.status, Status::Failed | Status::Error);
        if can_mend && retries < engine.retries && engine.stop.borrow().is_none() {
            (earlier, retries) = (Some(record), retries + 1);
            continue;
        }
        match (record.status, last_failure) {
            (Status::Passed, Some(_)) => record.status = Status::Flaky,
            // A skip must not hide the failure before it, whose page is with its attempt.
            (Status::Skipped, Some((status, failures))) => {
                let bare = failures.into_iter().map(|failure| Failure { page: None, ..failure });
                (record.status, record.failures) = (status, bare.collect());
            }
            _ => {}
        }
        return (record, write_error);
    }
}
