//! The words of the `main.cdp` dialect. Where a native command does the work, it is borrowed.

mod asserts;
mod input;
mod output;
mod traffic;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::signature::{Flag, NAME, Param, parses};
use super::{Args, Command, Result, Run, State};
use crate::browser::{Locator, Point, Target};

/// The rest of the line: CSS, XPath, a ref of the last `snapshot`, or for the mouse a point.
const SELECTOR: Param = ONE_SELECTOR.joined();
const ONE_SELECTOR: Param = Param::new("LOC").checked(check_point);
const TEXT: Param = Param::new("TEXT").joined();

/// What the dialect's commands remember.
#[derive(Default)]
pub struct Memory {
    /// By name, such as `e1`.
    refs: BTreeMap<String, Locator>,
    mouse: Option<Point>,
    is_pressed: bool,
    pub(super) downloads: Option<PathBuf>,
}

pub static COMMANDS: LazyLock<Vec<Command>> = LazyLock::new(|| {
    let same = [
        "back",
        "forward",
        "reload",
        "press",
        "viewport",
        "dialog accept",
        "dialog dismiss",
        "select",
        "upload",
        "block",
        "cookie get",
        "cookie set",
        "cookie clear",
    ];
    let changed = [
        native("navigate")
            .named("goto")
            .taking(const { &[Param::new("PATH"), Param::new("IGNORED").any()] })
            .about("Loads a URL, and waits for the load event."),
        native("click").taking(&[SELECTOR]),
        native("dblclick").taking(&[SELECTOR]),
        native("hover").taking(&[SELECTOR]),
        native("drag"),
        native("echo").named("log"),
        native("source")
            .taking(const { &[Param::new("PATH")] })
            .flags(const { &[Flag::switch("-x"), Flag::with("-as", NAME)] })
            .about("Runs the lines of a file, or with `-as` makes NAME a command that does. They have no quotes, prefixes or trailing comments. `-x` logs each."),
    ];
    let own = [input::COMMANDS, output::COMMANDS, asserts::COMMANDS, traffic::COMMANDS].concat();
    same.into_iter().map(native).chain(changed).chain(own).collect()
});

fn native(name: &str) -> Command {
    *super::all()
        .find(|command| command.name == name)
        .expect("the dialect borrows only what there is")
}

/// Runs a native command with these arguments.
async fn borrow(name: &str, state: &mut State, args: &Args) -> Result {
    match native(name).run {
        Run::Later(run) => run(state, args).await,
        _ => unreachable!("the commands that are wrapped all wait"),
    }
}

fn check_point(text: &str) -> std::result::Result<(), String> {
    if text.starts_with("coord:") { parses::<Target>(text) } else { Ok(()) }
}

impl Memory {
    /// Rewrites refs and XPath as locators. An unknown ref is taken for a selector.
    pub(super) fn translate(&self, args: &mut Args) {
        for name in ["LOC", "FROM", "TO"] {
            let Some(text) = args.get(name) else { continue };
            let reference = text.strip_prefix('@').or(text.strip_prefix("ref=")).unwrap_or(text);
            match self.refs.get(reference) {
                Some(locator) => args.set(name, locator.spelling()),
                None if text.trim_start_matches('(').starts_with('/') => {
                    args.set(name, format!("xpath={text}"))
                }
                None => {}
            }
        }
    }
}
