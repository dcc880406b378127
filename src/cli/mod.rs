//! The `cdptest` command.

mod accept;
mod doctor;
mod grammar;
mod help;
mod init;
mod install;
mod merge;
mod probe;
mod progress;
mod run;
mod watch;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::ArgMatches;

use crate::record::Exit;
use crate::report::{ReportError, ScriptFolder, redraw};
use crate::settings::{self, Code, Layer, Settings};
use crate::suite::{Found, Invocation, Refusal, Suite};
use crate::{console, ending};

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    if let Some(help) = help::of_script() {
        console::print(&help);
        return Exit::Success.into();
    }
    let matches = match grammar::command()
        .try_get_matches_from(settings::translate_flags(std::env::args_os()))
    {
        Ok(matches) => matches,
        Err(error) => return ending::show_usage(&error).into(),
    };
    let outcome = match matches.subcommand() {
        Some(("run", matches)) if matches.get_flag("watch") => watch::watch(matches),
        Some(("run", matches)) => run::run_once(matches, &[], &mut None),
        Some(("repl", matches)) => repl(matches),
        Some(("merge", matches)) => merge(matches),
        Some(("doctor", matches)) => doctor::doctor(matches),
        Some(("init", _)) => init::init().map(|()| Exit::Success).map_err(Refusal::from),
        Some(("install", matches)) => install::install(matches),
        Some(("completions", matches)) => Ok(help::completions(matches)),
        Some(("check", matches)) => run::check(matches),
        Some(("accept", matches)) => accept(matches),
        Some(("report", matches)) => report(matches),
        other => help::help(other.map(|(_, matches)| matches)),
    };
    outcome.unwrap_or_else(ending::refuse).into()
}

fn resolve(matches: &ArgMatches) -> Result<Settings, String> {
    Settings::resolve(
        Layer::from_flags(matches),
        Code { target: "target".into(), ..Code::default() },
    )
}

fn accept(matches: &ArgMatches) -> Result<Exit, Refusal> {
    let names: Vec<String> = matches.get_many("names").into_iter().flatten().cloned().collect();
    accept::accept(&resolve(matches)?.report.folder, &names, matches.get_flag("prune"))?;
    Ok(Exit::Success)
}

fn paths(matches: &ArgMatches) -> Vec<PathBuf> {
    let given = matches.try_get_many::<PathBuf>("paths").ok().flatten();
    given.into_iter().flatten().map(|path| without_dots(path)).collect()
}

/// Go writes a folder with all below it as `dir/...`.
fn without_dots(path: &Path) -> PathBuf {
    match path.parent().filter(|_| path.ends_with("...")) {
        Some(folder) if folder.as_os_str().is_empty() => ".".into(),
        folder => folder.unwrap_or(path).to_owned(),
    }
}

fn repl(matches: &ArgMatches) -> Result<Exit, Refusal> {
    let invocation = Invocation::CommandLine { arguments: Vec::new() };
    let target = std::path::absolute("target").map_err(|error| error.to_string())?;
    Suite::load(Found::default(), resolve(matches)?, invocation).converse(&ScriptFolder::new(
        &target,
        "cdptest-repl",
        true,
    ))
}

fn merge(matches: &ArgMatches) -> Result<Exit, Refusal> {
    merge::merge(&paths(matches), &resolve(matches)?)
}

fn report(matches: &ArgMatches) -> Result<Exit, Refusal> {
    let folder: PathBuf = matches.get_one("folder").cloned().unwrap_or_default();
    let Settings { report, no_html, .. } = Settings::from_flags_alone(Layer::from_flags(matches))?;
    report.exports.check(&folder)?;
    let index = redraw(&folder, report.exports, no_html).map_err(|error| match error {
        ReportError::Read { .. } => {
            format!("{error}. Name a folder that `cdptest run` has written").into()
        }
        _ => Refusal::from(&error),
    })?;
    console::print(&format!("report: {}\n", console::shown(&index)));
    Ok(Exit::Success)
}
