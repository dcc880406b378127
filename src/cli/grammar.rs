//! The subcommands and their arguments.

use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, value_parser};
use clap_complete::Shell;

use super::merge;
use crate::settings;

const DEFAULT_REPORT_DIR: &str = "target/cdptest";

pub fn command() -> Command {
    let arguments = Arg::new("arguments")
        .value_name("ARG")
        .num_args(0..)
        .last(true)
        .help("Given to the scripts as $ARG1, $ARG2, ...");
    let with_scripts = |name, about: &'static str| {
        let note = "Each option also works as a variable (CDPTEST_REPORT_DIR) \
                    and as a key in cdptest.toml (report-dir).";
        let command = Command::new(name).about(about).after_help(note);
        command.args([&paths(), &arguments]).args(settings::flags())
    };
    let folder = Arg::new("folder").value_name("DIR").value_parser(value_parser!(PathBuf));
    let shell = Arg::new("shell").value_name("SHELL").value_parser(value_parser!(Shell));
    let names = Arg::new("names").value_name("NAME").num_args(0..);
    let subcommands = [
        Command::new("init").about(
            "Set up this folder: a first script, cdptest.toml, \
             and a test target if it is a package",
        ),
        with_scripts("run", "Run scripts")
            .arg(switch("watch", "Run again whenever a script or a served file changes")),
        Command::new("repl")
            .about("Try lines against a live page, and save them as a script")
            .args(settings::flags()),
        with_scripts("check", "Check scripts for mistakes, without running them"),
        Command::new("report")
            .about("Draw a report's pages again from its stored records")
            .arg(folder.default_value(DEFAULT_REPORT_DIR))
            .args(settings::some_flags(&settings::OF_DRAWING)),
        Command::new("merge")
            .about("Make one report of those of several shards")
            .arg(paths().value_name("DIR").num_args(1..).required(true).help("Their folders"))
            .args(settings::some_flags(&[&settings::OF_DRAWING[..], &merge::OPTIONS].concat())),
        Command::new("accept")
            .about("Take the last run's new and changed pictures as baselines")
            .arg(names.help("Only those of these scripts"))
            .arg(switch("prune", "Also remove the baselines that the run lists as unused"))
            .args(settings::some_flags(&["report-dir"])),
        Command::new("install")
            .about("Install a browser, unless there is one that works")
            .arg(switch("download", "Download Chrome for Testing in any case")),
        Command::new("doctor")
            .about("Try the browser, the app and the report folder")
            .args(settings::flags()),
        Command::new("completions")
            .about("Print the completions for a shell")
            .arg(shell.required(true)),
        Command::new("help")
            .about(
                "Explain one of these commands, a script command or a [condition]; \
                 `agents` is a short guide",
            )
            .arg(Arg::new("topic").value_name("COMMAND"))
            .arg(switch("markdown", "Print the whole script reference as Markdown")),
    ];
    Command::new("cdptest")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Runs browser test scripts in Chrome, and writes a report")
        .subcommand_required(true)
        .disable_help_subcommand(true)
        .subcommands(subcommands)
}

fn paths() -> Arg {
    Arg::new("paths")
        .value_name("PATH")
        .num_args(0..)
        .action(ArgAction::Append)
        .value_parser(value_parser!(PathBuf))
        .help("Scripts, or folders of .txtar, .cdpscript and .txt files [default: the root]")
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}
