//! `cdptest run` and `cdptest check`.

use std::collections::HashSet;
use std::path::PathBuf;

use clap::ArgMatches;

use super::{paths, progress, resolve};
use crate::record::Exit;
use crate::report::text;
use crate::settings::Settings;
use crate::suite::{Host, Invocation, Refusal, Suite, discover};
use crate::{console, ending};

pub fn run_once(
    matches: &ArgMatches,
    changed: &[PathBuf],
    host: &mut Option<Host>,
) -> Result<Exit, Refusal> {
    let settings = resolve(matches)?;
    let exports = settings.report.exports.clone();
    let mut suite = load(matches, settings, changed).inspect_err(|_| exports.remove_stale())?;
    if suite.names().is_empty() && suite.settings().shard.is_none() {
        exports.remove_stale();
        console::print("nothing ran: none of these scripts failed last time\n");
        return Ok(Exit::Success);
    }
    suite.add_setup_scripts()?;
    let mut progress = progress::Progress::new(suite.names().len(), suite.settings());
    let conclusion = suite.run(host, |record, folder| progress.ended(&record, folder));
    drop(progress);
    Ok(ending::conclude(&conclusion?))
}

pub fn check(matches: &ArgMatches) -> Result<Exit, Refusal> {
    let suite = load(matches, resolve(matches)?, &[])?;
    suite.go_notes().for_each(|record| console::print(&format!("{}\n", text::failures(&record))));
    let mut invalid = 0;
    for record in suite.rejections() {
        console::print(&format!("{}\n", text::failures(&record)));
        invalid += 1;
    }
    console::print(&format!("{} checked: {invalid} invalid\n", text::scripts(suite.names().len())));
    Ok(if invalid == 0 { Exit::Success } else { Exit::Usage })
}

/// If all the `changed` files are scripts of the suite, the others are left out.
pub fn load(
    matches: &ArgMatches,
    settings: Settings,
    changed: &[PathBuf],
) -> Result<Suite, Refusal> {
    let mut found = discover(&paths(matches), &settings)?.narrowed(&settings)?;
    if !changed.is_empty() {
        let real = |file: &PathBuf| file.canonicalize().unwrap_or_default();
        let all: HashSet<_> = found.scripts.values().map(real).collect();
        if changed.iter().all(|file| all.contains(file)) {
            found.scripts.retain(|_, file| changed.contains(&real(file)));
            found.filtered_out += all.len() - found.scripts.len();
        }
    }
    let arguments = matches.try_get_many::<String>("arguments").ok().flatten();
    let arguments = arguments.into_iter().flatten().cloned().collect();
    Ok(Suite::load(found, settings, Invocation::CommandLine { arguments }))
}
