//! Commands and conditions that a harness adds from Rust.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::signature::Param;
use super::{Args, Command, Fault, Result, Run, State};

/// What a line gives to a command that was added with [`Harness::command`](crate::Harness::command).
pub struct Call {
    args: Vec<String>,
    variables: BTreeMap<String, String>,
    folder: PathBuf,
}

impl Call {
    /// The line's arguments, with their variables expanded. Their number fits the command's usage.
    pub fn args(&self) -> &[String] {
        &self.args
    }

    /// One of the script's variables, such as `BASE_URL`.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// The script's current folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

type CommandCode =
    Arc<dyn Fn(Call) -> BoxFuture<'static, std::result::Result<String, String>> + Send + Sync>;
type ConditionCode = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// There is no code for what cdptest.toml only lists.
#[derive(Clone, Default)]
pub struct Added {
    commands: BTreeMap<String, (String, Option<CommandCode>)>,
    conditions: BTreeMap<String, Option<ConditionCode>>,
}

/// Stands for each added command, and each that `source -as` declares.
pub(super) const NAMED: Command = Command::new("", &[Param::new("ARG").any()], Run::Named);

impl Added {
    /// `usage` is the name, then a word for each argument: `NAME`, `[OPTIONAL]` or `MANY...`.
    pub fn add_command(
        &mut self,
        usage: &str,
        code: Option<CommandCode>,
    ) -> std::result::Result<(), String> {
        let name = usage.split(' ').next().unwrap_or_default();
        if name.is_empty() || super::is_built_in(name) {
            return Err(format!("`{name}` cannot be the name of an added command"));
        }
        self.commands.insert(name.to_owned(), (usage.to_owned(), code));
        Ok(())
    }

    pub fn add_condition(
        &mut self,
        name: &str,
        code: Option<ConditionCode>,
    ) -> std::result::Result<(), String> {
        if super::condition::find(name).is_ok() {
            return Err(format!("there is a built-in condition `{name}`"));
        }
        self.conditions.insert(name.to_owned(), code);
        Ok(())
    }

    pub fn extend(&mut self, other: Added) {
        self.commands.extend(other.commands);
        self.conditions.extend(other.conditions);
    }

    pub(super) fn command_names(&self) -> impl Iterator<Item = &str> {
        self.commands.keys().map(String::as_str)
    }

    pub(super) fn has_condition(&self, name: &str) -> bool {
        self.conditions.contains_key(name)
    }

    /// The usage of an added command, if that many arguments do not fit it.
    pub(super) fn misfit(&self, name: &str, count: usize) -> Option<&str> {
        let (usage, _) = self.commands.get(name)?;
        let words: Vec<_> = usage.split_whitespace().skip(1).collect();
        let fewest = words.iter().filter(|word| !word.starts_with('[')).count();
        (count < fewest || (count > words.len() && !usage.contains("..."))).then_some(usage)
    }

    pub(super) fn test(&self, name: &str, suffix: &str) -> Option<Result<bool>> {
        let code = self.conditions.get(name)?.as_ref().ok_or_else(|| only_listed(name));
        Some(code.map(|code| code(suffix)))
    }
}

fn only_listed(name: &str) -> Fault {
    Fault::usage(format!("`{name}` is added from Rust; run this script with `cargo test`"))
}

pub async fn run_added(state: &mut State, name: &str, args: &Args) -> Result {
    let added = state
        .surroundings
        .added
        .commands
        .get(name)
        .ok_or_else(|| Fault::usage(format!("the `source -as {name}` line has not run")))?;
    let code = added.1.clone().ok_or_else(|| only_listed(name))?;
    state.variables.hand_over();
    let variables = state
        .variables
        .names()
        .into_iter()
        .filter_map(|name| Some((name.clone(), state.variables.peek(&name)?)))
        .collect();
    let call = Call { args: args.owned("ARG"), variables, folder: state.folder.clone() };
    // As a task it can panic by itself, and it is dropped with the set if the script is cut short.
    let mut task = tokio::task::JoinSet::new();
    task.spawn(async move { code(call).await });
    match task.join_next().await {
        Some(Ok(Ok(text))) => {
            state.print(if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" })
        }
        Some(Ok(Err(message))) => return Err(Fault::no(message)),
        ended => {
            return Err(Fault::failed(format!(
                "`{name}`: {}",
                ended
                    .and_then(|ended| ended.err())
                    .map(|error| error.to_string())
                    .unwrap_or_default()
            )));
        }
    }
    Ok(())
}
