//! The `cdptest` command.

mod accept;
mod doctor;
mod init;
mod install;
mod merge;
mod progress;
mod watch;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use crate::console;
use crate::record::Exit;
use crate::redact::printable;
use crate::report::{ReportError, ScriptFolder, redraw, text};
use crate::script::{Dialect, Script};
use crate::settings::{self, Code, Layer, Settings};
use crate::suite::{Found, Host, Invocation, Refusal, Suite, discover};

const DEFAULT_REPORT_DIR: &str = "target/cdptest";

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    if let Some(help) = help_of_script() {
        console::print(&help);
        return Exit::Success.into();
    }
    let matches =
        match command().try_get_matches_from(settings::translate_flags(std::env::args_os())) {
            Ok(matches) => matches,
            Err(error) => return console::show_usage(&error).into(),
        };
    let outcome = match matches.subcommand() {
        Some(("run", matches)) if matches.get_flag("watch") => watch::watch(matches),
        Some(("run", matches)) => run_once(matches, &[], &mut None),
        Some(("repl", matches)) => repl(matches),
        Some(("merge", matches)) => merge(matches),
        Some(("doctor", matches)) => doctor::doctor(matches),
        Some(("init", _)) => init::init().map(|()| Exit::Success).map_err(Refusal::from),
        Some(("install", matches)) => install::install(matches.get_flag("download")),
        Some(("completions", matches)) => Ok(completions(matches)),
        Some(("check", matches)) => check(matches),
        Some(("accept", matches)) => accept(matches),
        Some(("report", matches)) => report(matches),
        other => help(other.map(|(_, matches)| matches)),
    };
    outcome.unwrap_or_else(console::refuse).into()
}

fn command() -> Command {
    let paths = Arg::new("paths")
        .value_name("PATH")
        .num_args(0..)
        .action(ArgAction::Append)
        .value_parser(value_parser!(PathBuf))
        .help("Scripts, or folders of .txtar, .cdpscript and .txt files [default: the root]");
    let arguments = Arg::new("arguments")
        .value_name("ARG")
        .num_args(0..)
        .last(true)
        .help("Given to the scripts as $ARG1, $ARG2, ...");
    let with_scripts = |name, about: &'static str| {
        Command::new(name).about(about).args([&paths, &arguments]).args(settings::flags()).after_help(
            "Each option also works as a variable (CDPTEST_REPORT_DIR) and as a key in cdptest.toml (report-dir).",
        )
    };
    Command::new("cdptest")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Runs browser test scripts in Chrome, and writes a report")
        .subcommand_required(true)
        .disable_help_subcommand(true)
        .subcommand(Command::new("init").about("Set up this folder: a first script, cdptest.toml, and a test target if it is a package"))
.subcommand(with_scripts("run", "Run scripts").arg(switch("watch", "Run again whenever a script or a served file changes")))
.subcommand(Command::new("repl").about("Try lines against a live page, and save them as a script").args(settings::flags()))
        .subcommand(with_scripts("check", "Check scripts for mistakes, without running them"))
        .subcommand(
            Command::new("report")
                .about("Draw a report's pages again from its stored records")
                .arg(
                    Arg::new("folder")
                        .value_name("DIR")
                        .default_value(DEFAULT_REPORT_DIR)
                        .value_parser(value_parser!(PathBuf)),
                ).args(settings::some_flags(&settings::OF_DRAWING)),
        )
        .subcommand(
            Command::new("merge")
                .about("Make one report of those of several shards")
                .arg(paths.clone().value_name("DIR").num_args(1..).required(true).help("Their folders"))
                .args(settings::some_flags(&[&settings::OF_DRAWING[..], &merge::OPTIONS].concat())),
        )
        .subcommand(
            Command::new("accept")
                .about("Take the last run's new and changed pictures as baselines")
                .arg(Arg::new("names").value_name("NAME").num_args(0..).help("Only those of these scripts"))
                .arg(switch("prune", "Also remove the baselines that the run lists as unused"))
                .args(settings::some_flags(&["report-dir"])),
        )
        .subcommand(Command::new("install").about("Install a browser, if there is none").arg(switch("download", "Download Chrome for Testing in any case")))
        .subcommand(Command::new("doctor").about("Try the browser, the app and the report folder").args(settings::flags()))
        .subcommand(Command::new("completions").about("Print the completions for a shell").arg(Arg::new("shell").value_name("SHELL").required(true).value_parser(value_parser!(Shell))))
        .subcommand(
            Command::new("help")
                .about("Explain one of these commands, a script command or a [condition]; `agents` is a short guide")
                .arg(Arg::new("topic").value_name("COMMAND"))
                .arg(switch("markdown", "Print the whole script reference as Markdown")),
        )
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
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

/// If all the `changed` files are scripts of the suite, the others are left out.
fn load(matches: &ArgMatches, settings: Settings, changed: &[PathBuf]) -> Result<Suite, Refusal> {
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

/// Go writes a folder with all below it as `dir/...`.
fn without_dots(path: &Path) -> PathBuf {
    match path.parent().filter(|_| path.ends_with("...")) {
        Some(folder) if folder.as_os_str().is_empty() => ".".into(),
        folder => folder.unwrap_or(path).to_owned(),
    }
}

/// The help of a `main.cdp` archive, if the command line has `--help` after its name.
fn help_of_script() -> Option<String> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let asked = words.iter().position(|word| word == "--help" || word == "-h")?;
    let before = words[..asked].strip_prefix(&["run".into()])?.iter().map(Path::new);
    before.filter(|file| file.is_file()).find_map(|file| {
        let script = Some(Script::parse(&std::fs::read(file).ok()?))
            .filter(|it| it.dialect == Dialect::MainCdp)?;
        Some(printable(&script.help(&file.file_name()?.to_string_lossy())))
    })
}

fn run_once(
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
    Ok(console::conclude(&conclusion?))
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

fn completions(matches: &ArgMatches) -> Exit {
    let mut script = Vec::new();
    let shell = matches.get_one("shell").copied().unwrap_or(Shell::Bash);
    clap_complete::generate(shell, &mut command(), "cdptest", &mut script);
    let _ = std::io::Write::write_all(&mut std::io::stdout(), &script);
    Exit::Success
}

fn check(matches: &ArgMatches) -> Result<Exit, Refusal> {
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

fn help(matches: Option<&ArgMatches>) -> Result<Exit, Refusal> {
    let mut command = command();
    command.build();
    let text = match matches.and_then(|matches| matches.get_one::<String>("topic")) {
        _ if matches.is_some_and(|matches| matches.get_flag("markdown")) => {
            crate::command::reference_page()
        }
        None => format!(
            "{}\nIn a script (`cdptest help COMMAND` says more):\n\n{}",
            command.render_help().ansi(),
            crate::command::overview()
        ),
        Some(topic) if topic == "agents" => include_str!("../../docs/agents.md").to_owned(),
        Some(topic) => match command.find_subcommand_mut(topic).filter(|_| topic != "help") {
            Some(subcommand) => subcommand.render_long_help().ansi().to_string(),
            None => crate::command::describe(topic)?,
        },
    };
    console::print(&text);
    Ok(Exit::Success)
}
