//! The script commands. One table feeds checking, running, `help` and the reference page.

mod act;
mod added;
mod args;
mod arrange;
mod binding;
pub mod capture;
mod check;
mod condition;
mod fault;
mod files;
mod flow;
mod go_notes;
mod go_value;
mod help;
mod instruction;
mod javascript;
mod jobs;
mod login;
mod main_cdp;
mod matching;
mod navigate;
mod network;
mod pattern;
mod pitfalls;
mod printing;
mod read;
mod rtc;
mod signature;
mod state;
mod tabs;
mod variables;

use futures_util::future::BoxFuture;

pub use added::{Added, Call, run_added};
pub use args::Args;
pub use check::{DEEPEST_SOURCE, Plan, Plans};
pub use fault::{Fault, FaultKind};
pub use go_notes::go_notes;
pub use help::{describe, overview, reference_page};
pub use instruction::Instruction;
pub use jobs::finish_jobs;
use signature::{Flag, Param};
pub use state::{Ending, State, Surroundings};
pub use variables::Variables;

use crate::browser::Reading;
use crate::script::Dialect;

pub type Result<T = ()> = std::result::Result<T, Fault>;

#[derive(Clone, Copy)]
pub struct Command {
    name: &'static str,
    aliases: &'static [&'static str],
    flags: &'static [Flag],
    params: &'static [Param],
    /// Markdown. The first sentence stands alone in lists.
    about: &'static str,
    example: &'static str,
    /// Whether the line may end in `&`.
    background: bool,
    /// Whether it succeeds where its locator finds nothing.
    accepts_no_match: bool,
    /// Whether it prints something of the page, but is never repeated as a read is.
    pub looks_once: bool,
    pub run: Run,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// What the page does next is put down to it.
    Acts,
    /// It fails unless something is so.
    Checks,
    Other,
}

#[derive(Clone, Copy)]
pub enum Run {
    /// Ends at once, and leaves the buffers alone unless it prints.
    Now(fn(&mut State, &Args) -> Result),
    /// May wait. Both buffers are emptied first.
    Later(for<'a> fn(&'a mut State, &'a Args) -> BoxFuture<'a, Result>),
    /// Changes nothing, so the engine repeats it until the checks after it hold.
    Read(Reading),
    /// `source`, whose lines the engine runs.
    Source,
    /// Declared by `source -as`, or added from Rust.
    Named,
}

impl Command {
    const fn new(name: &'static str, params: &'static [Param], run: Run) -> Command {
        Command {
            name,
            aliases: &[],
            flags: &[],
            params,
            about: "",
            example: "",
            background: false,
            accepts_no_match: false,
            looks_once: false,
            purpose: if matches!(run, Run::Later(_)) { Purpose::Acts } else { Purpose::Other },
            run,
        }
    }

    const fn named(self, name: &'static str) -> Command {
        Command { name, aliases: &[], ..self }
    }

    const fn taking(self, params: &'static [Param]) -> Command {
        Command { params, ..self }
    }

    const fn aliases(self, aliases: &'static [&'static str]) -> Command {
        Command { aliases, ..self }
    }

    const fn flags(self, flags: &'static [Flag]) -> Command {
        Command { flags, ..self }
    }

    const fn background(self) -> Command {
        Command { background: true, ..self }
    }

    const fn accepting_no_match(self) -> Command {
        Command { accepts_no_match: true, ..self }
    }

    const fn looking_once(self) -> Command {
        Command { looks_once: true, ..self }
    }

    const fn checks(self) -> Command {
        Command { purpose: Purpose::Checks, ..self }
    }

    /// For one that may wait, but does nothing to the page.
    const fn passive(self) -> Command {
        Command { purpose: Purpose::Other, ..self }
    }

    const fn about(self, about: &'static str) -> Command {
        Command { about, ..self }
    }

    const fn example(self, example: &'static str) -> Command {
        Command { example, ..self }
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }
}

const FAMILIES: [(&str, &[Command]); 18] = [
    ("Navigate", navigate::COMMANDS),
    ("Act", act::COMMANDS),
    ("Read and wait", read::COMMANDS),
    ("Check", matching::COMMANDS),
    ("Tabs and people", tabs::COMMANDS),
    ("Network", network::COMMANDS),
    ("Device, clock and dialogs", arrange::COMMANDS),
    ("Cookies and logins", login::COMMANDS),
    ("JavaScript", javascript::COMMANDS),
    ("Screenshots", capture::SCREENSHOTS),
    ("Visual comparison", capture::COMPARISONS),
    ("Recordings", capture::RECORDINGS),
    ("PDF and HAR", capture::DOCUMENTS),
    ("WebRTC", rtc::COMMANDS),
    ("Variables and output", printing::COMMANDS),
    ("Flow", flow::COMMANDS),
    ("Programs", jobs::COMMANDS),
    ("Files", files::COMMANDS),
];

fn all() -> impl Iterator<Item = &'static Command> {
    FAMILIES.into_iter().flat_map(|(_, commands)| commands)
}

fn table(dialect: Dialect) -> impl Iterator<Item = &'static Command> {
    let (native, other) = match dialect {
        Dialect::Native => (Some(all()), &[][..]),
        Dialect::MainCdp => (None, &main_cdp::COMMANDS[..]),
    };
    native.into_iter().flatten().chain(other)
}

/// The command of this name, or those of two words that start with it.
fn group(dialect: Dialect, name: &str) -> impl Iterator<Item = &'static Command> {
    table(dialect).filter(move |command| {
        command.names().any(|known| known == name || first_word(known) == name)
    })
}

pub fn command_names() -> impl Iterator<Item = &'static str> {
    all().map(|command| command.name)
}

fn first_word(name: &str) -> &str {
    name.split(' ').next().unwrap_or(name)
}

fn is_built_in(name: &str) -> bool {
    group(Dialect::Native, name).next().is_some()
}

/// What to say of a name that no command has.
fn hint(dialect: Dialect, name: &str) -> String {
    match crate::script::nearest(name, table(dialect).flat_map(Command::names).map(first_word)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if dialect == Dialect::MainCdp => {
            "`cdptest help main.cdp` lists the commands of this dialect".to_owned()
        }
        None => "`cdptest help` lists the commands".to_owned(),
    }
}
