//! Makes one report folder of several.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::files::{self, ReportError};
use super::names::{COVERAGE_TOTAL, LEDGER, REPORT_HTML};
use super::{Destination, ScriptFolder, Store, read_run};
use crate::record::coverage::Total;
use crate::record::{Entry, Exit, RunInfo, RunRecord, Selection, Shard, Status, visible};

struct Part {
    folder: PathBuf,
    label: String,
    record: RunRecord,
}

/// `run` holds the merge's own options. Returns the store, with the whole in it.
pub fn merge(
    folders: &[PathBuf],
    destination: &Destination,
    run: RunInfo,
) -> Result<(Store, RunRecord), ReportError> {
    let (mut parts, mut unread) = (Vec::new(), Vec::new());
    for folder in folders {
        let label = visible(&folder.to_string_lossy());
        match read_run(folder) {
            Ok(record) => parts.push(Part { folder: folder.clone(), label, record }),
            Err(error) => unread.push(error),
        }
    }
    if parts.is_empty() && !unread.is_empty() {
        return Err(unread.remove(0));
    }
    let mut run = combined(run, &parts);
    run.gaps.extend(unread.iter().map(|error| visible(&error.to_string())));
    let mut total = Total::default();
    for part in parts.iter().filter(|part| part.record.run.coverage.is_some()) {
        match files::read_record(&part.folder.join(COVERAGE_TOTAL)) {
            Ok(own) => total.merge(own),
            Err(error) => run.gaps.push(visible(&error.to_string())),
        }
    }

    // Each shard runs the logins that it needs. Of several results, the worst counts.
    let mut scripts = BTreeMap::<(&str, &str), (&Entry, &Part)>::new();
    for (entry, part) in
        parts.iter().flat_map(|part| part.record.scripts.iter().map(move |it| (it, part)))
    {
        let kept = scripts.entry((&entry.suite, &entry.name)).or_insert((entry, part));
        if entry.status < kept.0.status {
            *kept = (entry, part);
        }
    }
    let keys = Vec::from_iter(scripts.keys().copied());
    let mut store = Store::open(destination, run, &keys, |_| false)?;
    let taken = parts
        .iter()
        .flat_map(|part| part.record.entries().map(|entry| part.folder.join(&entry.folder)));
    let taken: HashSet<_> = taken.collect();
    for (index, (entry, part)) in scripts.values().enumerate() {
        let folder = store.folder(index);
        folder.clear()?;
        match ScriptFolder::result_of(&part.folder, entry) {
            Some(record) => {
                copy(&part.folder.join(&entry.folder), &folder, &taken)?;
                folder.draw(&record)?;
                store.entries[index].update(&record);
            }
            None if entry.status == Status::Running => store.entries[index].status = entry.status,
            None if entry.status == Status::Pending => {}
            None => store.run.gaps.push(format!("{} has no record of {}", part.label, entry.name)),
        }
    }
    store.coverage = Some(total);
    store.fixed_duration = parts.iter().map(|part| part.record.run.duration_ms).max();
    let record = store.publish(true)?;
    Ok((store, record))
}

fn combined(own: RunInfo, parts: &[Part]) -> RunInfo {
    let runs = || parts.iter().map(|part| &part.record.run);
    let shards = parts
        .iter()
        .filter_map(|part| Some((part.record.run.shard.as_ref()?, part.label.as_str())));
    let unfinished = parts.iter().filter(|Part { record, .. }| {
        let is_whole = record.exit_code.is_some_and(|code| code < Exit::ReportNotWritten as u8);
        !is_whole || record.summary.unfinished() > 0 || !record.run.gaps.is_empty()
    });
    let unfinished = unfinished.map(|part| format!("the run in {} is not complete", part.label));
    let commits = parts.iter().filter_map(|part| Some((part.record.run.commit.as_deref()?, part)));
    let sources = parts
        .iter()
        .filter_map(|part| Some((part.record.run.shard.as_ref()?.sources.as_deref()?, part)));
    let mismatch = differing(commits)
        .map(|[(one, first), (other, second)]| {
            format!("{first} is of commit {one}, but {second} of commit {other}")
        })
        .or_else(|| {
            let [(_, first), (_, second)] = differing(sources)?;
            Some(format!("{first} and {second} ran different versions of the scripts"))
        });
    let first = runs().next().cloned().unwrap_or_default();
    RunInfo {
        started_at: runs().map(|run| run.started_at).min().unwrap_or(own.started_at),
        browser: runs().find_map(|run| run.browser.clone()),
        gaps: Shard::gaps(shards).into_iter().chain(unfinished).chain(mismatch).collect(),
        merged: parts.iter().map(|part| part.label.clone()).collect(),
        fail_on_flaky: own.fail_on_flaky || runs().any(|run| run.fail_on_flaky),
        selection: Selection {
            by_nextest: runs().any(|run| run.selection.by_nextest),
            ..first.selection
        },
        commit: runs().find_map(|run| run.commit.clone()),
        platform: first.platform,
        orphans: first.orphans,
        folder: first.folder,
        ..own
    }
}

/// The first two values that differ, each with the name of its report.
fn differing<'a>(
    values: impl Iterator<Item = (&'a str, &'a Part)>,
) -> Option<[(&'a str, &'a str); 2]> {
    let mut values = values.map(|(value, part)| (value, part.label.as_str()));
    let first = values.next()?;
    Some([first, values.find(|other| other.0 != first.0)?])
}

/// Goes by what is there, since an upload often drops the hidden ledger. `taken` are the folders
/// of all scripts, of which some may lie inside this one.
fn copy(from: &Path, to: &ScriptFolder, taken: &HashSet<PathBuf>) -> Result<(), ReportError> {
    let walk = WalkDir::new(from).min_depth(1).into_iter();
    let own = walk.filter_entry(|entry| !taken.contains(entry.path())).flatten();
    for file in own.filter(|entry| entry.file_type().is_file()) {
        if [LEDGER, REPORT_HTML].iter().all(|name| file.file_name() != *name) {
            let unread = |cause| ReportError::Read { path: file.path().to_owned(), cause };
            let name = file.path().strip_prefix(from).unwrap_or(file.path()).to_string_lossy();
            to.write(&name, fs::read(file.path()).map_err(unread)?)?;
        }
    }
    Ok(())
}
