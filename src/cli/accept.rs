//! `cdptest accept`: takes a run's pictures as baselines, and removes the unused ones.

use std::fs;
use std::path::{Path, PathBuf};

use crate::baseline::{self, Stamp};
use crate::console;
use crate::record::{Entry, RunRecord, ScriptRecord, Visual};
use crate::redact::printable;
use crate::report::{ScriptFolder, read_run, stays_inside};
use crate::script::{Script, nearest};

/// With `names`, those scripts alone, be they of an earlier run.
pub fn accept(report: &Path, names: &[String], prunes: bool) -> Result<(), String> {
    let run = read_run(report)
        .map_err(|error| format!("{error}. Name the report's folder with `--report-dir DIR`"))?;
    let entries = chosen(&run, names)?;
    let has_news = |entry: &&Entry| {
        entry.pending_baselines > 0 || (prunes && !entry.unused_baselines.is_empty())
    };
    let (mut accepted, mut removed) = (0, 0);
    for entry in entries.into_iter().filter(has_news) {
        let script = ScriptFolder::result_of(report, entry)
            .ok_or_else(|| format!("cannot read the record of {}", entry.name))?;
        let base = base(&run, Some(&script))?;
        for visual in script.visuals().filter(|visual| visual.is_pending) {
            accepted += take(visual, &report.join(&entry.folder), &base)?;
        }
        let unused = if prunes { &entry.unused_baselines[..] } else { &[] };
        let are_still_unused = !unused.is_empty() && compares_as_it_did(&script, &base);
        for path in unused.iter().map(|path| base.join(path)) {
            if are_still_unused {
                removed += prune(&path)?;
            } else {
                let (shown, name) = (console::shown(&path), &entry.name);
                console::print(&format!("kept     {shown}: {name} has changed since it ran\n"));
            }
        }
    }
    if prunes && names.is_empty() && !run.run.orphans.is_empty() {
        let any = run.scripts.iter().find_map(|entry| ScriptFolder::result_of(report, entry));
        let base = base(&run, any.as_ref())?;
        // Its script may be back.
        for orphan in
            run.run.orphans.iter().filter(|it| !baseline::has_script(&base.join(&it.script)))
        {
            removed += prune(&base.join(&orphan.baseline))?;
        }
    }
    let pruned = if prunes { format!(", {removed} removed") } else { String::new() };
    console::print(&format!("baselines: {accepted} accepted{pruned}\n"));
    Ok(())
}

fn chosen<'a>(run: &'a RunRecord, names: &[String]) -> Result<Vec<&'a Entry>, String> {
    let all = || run.entries();
    let named = names.iter().map(|name| {
        all().find(|entry| entry.name == *name).ok_or_else(|| {
            let hint = nearest(name, all().map(|entry| entry.name.as_str()));
            let hint = hint.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
            format!("the report has no script `{name}`{hint}")
        })
    });
    if names.is_empty() { Ok(run.scripts.iter().collect()) } else { named.collect() }
}

/// The folder that the record's paths start from: this one if the script is here, as in another
/// checkout, or else the one that the run started in.
fn base(run: &RunRecord, script: Option<&ScriptRecord>) -> Result<PathBuf, String> {
    let file = script.map_or("", |script| &script.file);
    let candidates = [Some(""), run.run.folder.as_deref()].into_iter().flatten().map(PathBuf::from);
    candidates.into_iter().find(|base| base.join(file).is_file()).ok_or_else(|| {
        format!(
            "{file} is not here. Run `cdptest accept` in the folder that the suite was run from"
        )
    })
}

fn take(visual: &Visual, from: &Path, base: &Path) -> Result<usize, String> {
    let Some(file) = visual.actual.as_ref().filter(|file| stays_inside(file)) else { return Ok(0) };
    let (source, path) = (from.join(file), base.join(&visual.folder).join(&*visual.baseline));
    let png =
        fs::read(&source).map_err(|error| format!("cannot read {}: {error}", source.display()))?;
    if Stamp::of(&png).is_none()
        || !visual.baseline.ends_with(".png")
        || !stays_inside(&visual.baseline)
    {
        return Err(format!(
            "{} is not a picture that cdptest took for a baseline",
            source.display()
        ));
    }
    baseline::write(&path, &png)?;
    console::print(&format!("accepted {}\n", console::shown(&path)));
    Ok(1)
}

/// Whether the lines that decide which baselines a script uses are those of its record.
fn compares_as_it_did(record: &ScriptRecord, base: &Path) -> bool {
    let deciding = |source: &str| {
        let decides = |line: &&str| line.contains("screenshot-compare") || line.contains("source");
        Vec::from_iter(source.lines().filter(decides).map(printable))
    };
    let script = Script::parse(&fs::read(base.join(&record.file)).unwrap_or_default());
    let (then, now) = (deciding(&record.source), deciding(&script.source));
    let is_same = |(then, now): (&String, &String)| {
        then.split_once("[redacted").map_or(then == now, |(start, _)| now.starts_with(start))
    };
    then.len() == now.len() && then.iter().zip(&now).all(is_same)
}

fn prune(path: &Path) -> Result<usize, String> {
    let was_there = baseline::remove(path)?;
    if was_there {
        console::print(&format!("removed  {}\n", console::shown(path)));
    }
    Ok(was_there.into())
}
