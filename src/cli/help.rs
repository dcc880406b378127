//! What the program tells of itself, to a person or to a shell.

use std::path::Path;

use clap::ArgMatches;
use clap_complete::Shell;

use super::grammar::command;
use crate::console;
use crate::record::Exit;
use crate::redact::printable;
use crate::script::{Dialect, Script};
use crate::suite::Refusal;

pub fn help(matches: Option<&ArgMatches>) -> Result<Exit, Refusal> {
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

/// The help of a `main.cdp` archive, if the command line has `--help` after its name.
pub fn of_script() -> Option<String> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let asked = words.iter().position(|word| word == "--help" || word == "-h")?;
    let before = words[..asked].strip_prefix(&["run".into()])?.iter().map(Path::new);
    before.filter(|file| file.is_file()).find_map(|file| {
        let script = Some(Script::parse(&std::fs::read(file).ok()?))
            .filter(|it| it.dialect == Dialect::MainCdp)?;
        Some(printable(&script.help(&file.file_name()?.to_string_lossy())))
    })
}

pub fn completions(matches: &ArgMatches) -> Exit {
    let mut script = Vec::new();
    let shell = matches.get_one("shell").copied().unwrap_or(Shell::Bash);
    clap_complete::generate(shell, &mut command(), "cdptest", &mut script);
    let _ = std::io::Write::write_all(&mut std::io::stdout(), &script);
    Exit::Success
}
