//! Keeps an earlier run's pass from reading as the result of a run that could not start.

use super::ledger::Ledger;
use super::names::{INDEX_HTML, INDEX_MD, RUN_JSON};
use super::pages::Pages;
use super::stored::{lock, read_run};
use super::{Destination, files};
use crate::record::{Exit, RunInfo, RunRecord, Verdict};

/// Does what it can, since the disk may be full. The scripts' folders stay.
pub fn withdraw(destination: &Destination, run: RunInfo, exit: Exit) {
    destination.exports.remove_stale();
    let root = &destination.folder;
    // A mistake of the user's leaves the report alone.
    if exit < Exit::CouldNotTest || read_run(root).is_err() {
        return;
    }
    let _lock = lock(root);
    let Some(stale) = read_run(root).ok().filter(|it| it.verdict == Verdict::Passed) else {
        return;
    };
    let run = RunInfo { no_html: stale.run.no_html, ..run };
    let record = RunRecord::conclude(run, stale.entries().cloned().collect(), exit, None);
    // The pages go first, which makes room for the record.
    let ledger = Ledger::of_run(root);
    let _ = files::all([INDEX_HTML, INDEX_MD].map(|page| ledger.remove(page)));
    if ledger.write(RUN_JSON, files::to_json(&record)).is_err() {
        let _ = ledger.remove(RUN_JSON);
    }
    let _ = Pages::new(root).draw(&record, Some(&stale));
}
