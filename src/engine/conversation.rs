//! Runs lines one at a time, as somebody types them, against a live page.

use std::time::Duration;

use super::steps::Runner;
use super::{Engine, evidence, workspace};
use crate::browser::Deadline;
use crate::command::{Instruction, Plans, Run, command_names};
use crate::record::{Draft, ScriptRecord, Status};
use crate::report::ScriptFolder;
use crate::report::text::{self, marked};
use crate::script::Script;

const HELP: &str = "Type a line of a script; `help` lists the commands. Each answer ends in `ok` or `failed`.\n\
    :locators    lists those of the page\n\
    :lines       lists the lines that have passed\n\
    :undo        drops the last of them\n\
    :save FILE   writes them as a script\n\
    :quit        ends, as the end of the input does\n";

/// Where lines come from, and answers go.
#[derive(Clone, Copy)]
pub struct Prompt {
    /// It may block. `None` is the end of the input.
    pub read: fn(Words) -> Option<String>,
    pub show: fn(&str),
    /// Whether `read` has a use for the words.
    pub completes: bool,
}

/// What a line may be completed with.
#[derive(Default)]
pub struct Words {
    pub commands: Vec<&'static str>,
    pub locators: Vec<String>,
}

#[derive(Default)]
struct Conversation {
    passed: Vec<String>,
    /// The last read and its checks, which a further check is run with, as it would be in a script.
    reading: String,
    saved_as: Option<String>,
}

impl Engine {
    /// With no script before it.
    pub async fn converse_alone(
        &self,
        folder: &ScriptFolder,
        prompt: Prompt,
    ) -> Result<(), String> {
        tokio::select! {
            () = self.app.started() => self.app.cause_of_death().map_or(Ok(()), Err)?,
            () = self.stopped() => return Ok(()),
        }
        let (mut state, plans) =
            (self.new_state(folder), Plans::none(self.surroundings.added.clone()));
        state.baselines.folder = folder.path().join("baselines");
        let prepared = workspace::prepare(&self.scratch, &Script::default(), &mut state).await;
        let _workspace = prepared.map_err(|(_, fault)| fault.message)?;
        let known = state.keeper.known.clone();
        let mut runner = Runner::new(state, Draft::new("", ""), plans, known);
        self.converse(&mut runner, prompt).await;
        runner.finish().await;
        runner.state.learn_credentials().await;
        evidence::mask_files(&mut runner.draft, &mut runner.state.keeper).await;
        Ok(())
    }

    pub(super) async fn converse(&self, runner: &mut Runner, prompt: Prompt) {
        (prompt.show)(HELP);
        let mut conversation = Conversation::default();
        let talking = async {
            while let Some(line) = read(runner, prompt).await.filter(|line| line.trim() != ":quit")
            {
                let outcome = conversation.answer(runner, line.trim()).await;
                let last_word = if outcome.is_ok() { "ok" } else { "failed" };
                (prompt.show)(&format!("{}{last_word}\n", outcome.unwrap_or_else(|text| text)));
            }
        };
        tokio::select! {
            () = talking => {}
            () = self.stopped() => {}
        }
    }
}

async fn read(runner: &Runner, prompt: Prompt) -> Option<String> {
    let mut words = Words::default();
    if prompt.completes {
        words = Words { commands: command_names().collect(), locators: locators(runner).await };
    }
    // A thread of the runtime's would be waited for at the end.
    let (sender, line) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send((prompt.read)(words)));
    line.await.ok()?
}

/// Each is quoted as a script needs it.
async fn locators(runner: &Runner) -> Vec<String> {
    let Some(page) = runner.state.visit.open_page() else { return Vec::new() };
    let found = page.locators(Deadline::after(Duration::from_secs(2))).await.unwrap_or_default();
    let redactor = runner.state.redactor().await;
    let quoted = |locator: String| match locator.contains([' ', '#', '$', '\'']) {
        true => format!("'{}'", locator.replace('\'', "''")),
        false => locator,
    };
    found.into_iter().filter(|each| *redactor.clean(each) == **each).map(quoted).collect()
}

impl Conversation {
    async fn answer(&mut self, runner: &mut Runner, line: &str) -> Result<String, String> {
        match line.split_once(' ').unwrap_or((line, "")) {
            (":locators", _) => Ok(marked(&locators(runner).await.join("\n"))),
            (":lines", _) => {
                let lines = runner.state.redactor().await.clean(&self.passed.join("\n"));
                Ok(marked(&lines))
            }
            (":undo", _) => self.passed.pop().map(|_| String::new()).ok_or_else(String::new),
            (":save", file) => {
                self.save(file.trim()).map_err(|error| format!("cannot write `{file}`: {error}\n"))
            }
            _ if line.starts_with(':') => Err(HELP.to_owned()),
            _ => self.run(runner, line).await,
        }
    }

    /// It replaces no file but its own.
    fn save(&mut self, file: &str) -> std::io::Result<String> {
        if self.saved_as.as_deref() != Some(file) {
            std::path::Path::new(file).parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::File::create_new(file)?;
        }
        std::fs::write(self.saved_as.insert(file.to_owned()), self.passed.join("\n") + "\n")?;
        Ok(format!("saved {} lines\n", self.passed.len()))
    }

    async fn run(&mut self, runner: &mut Runner, line: &str) -> Result<String, String> {
        let (_, alone) = runner.plans.with_typed(line);
        let is = |test: fn(&Instruction) -> bool| alone.instructions.first().is_some_and(test);
        let goes_on = is(Instruction::checks_stdout) && !self.reading.is_empty();
        let lines = format!("{}{line}\n", if goes_on { &self.reading } else { "" });
        let record = run_apart(runner, &lines).await;
        let last = record.steps().next_back().map(text::step).unwrap_or_default();
        let shown = last.split_once('\n').map_or("", |(_, rest)| rest).replace("[stdout]\n", "");
        if record.status.is_problem() {
            return Err(marked(&text::failures(&record)));
        }
        if goes_on || !alone.instructions.is_empty() {
            let is_read = goes_on || is(|it| matches!(it.command.run, Run::Read(_)));
            self.reading = if is_read { lines } else { String::new() };
        }
        self.passed.push(line.to_owned());
        Ok(marked(&shown))
    }
}

/// The script's own record is left as it was.
async fn run_apart(runner: &mut Runner, lines: &str) -> ScriptRecord {
    let (plans, plan) = runner.plans.with_typed(lines);
    let mut aside = Aside { own: Draft::new("typed", "typed"), runner };
    std::mem::swap(&mut aside.own, &mut aside.runner.draft);
    let runner = &mut *aside.runner;
    runner.run_typed(plans, plan.clone()).await;
    let draft = Draft {
        status: if runner.draft.failures.is_empty() { Status::Passed } else { Status::Failed },
        ..runner.draft.clone()
    };
    let redactor = evidence::redactor_for_text(&draft, &runner.state).await;
    draft.mask(&plan.script, &redactor)
}

/// Gives the runner its own draft back, even if a signal cuts the line short.
struct Aside<'a> {
    own: Draft,
    runner: &'a mut Runner,
}

impl Drop for Aside<'_> {
    fn drop(&mut self) {
        std::mem::swap(&mut self.own, &mut self.runner.draft);
    }
}
