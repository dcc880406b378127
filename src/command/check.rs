//! Checks a whole script against the command table, before anything runs.

use super::signature::Bound;
use super::{Args, Command, Fault, FaultKind, Result, State, condition, find};
use crate::script::{Diagnostic, Expectation, Line, Script};

const NOT_A_SCRIPT: &str = "if this file is not a script, leave it out with `--exclude GLOB`";

/// A script with its lines bound to commands. It may run only if there are no mistakes.
pub struct Plan {
    pub script: Script,
    pub instructions: Vec<Instruction>,
    pub mistakes: Vec<Diagnostic>,
}

pub struct Instruction {
    pub line: Line,
    pub command: &'static Command,
    bound: Vec<Bound>,
}

impl Plan {
    pub fn check(mut script: Script) -> Plan {
        let mut mistakes = std::mem::take(&mut script.diagnostics);
        let mut instructions = Vec::new();
        for line in &script.lines {
            match Instruction::bind(line) {
                Ok(instruction) => instructions.push(instruction),
                Err(mistake) => mistakes.push(mistake),
            }
        }
        mistakes.sort_by_key(|mistake| mistake.line);

        if let Some(main) = script.members.iter().find(|member| member.name == "main.cdp") {
            mistakes = vec![Diagnostic::new(
                main.line,
                0..0,
                "archives in the `main.cdp` dialect are not supported",
            )];
        } else if instructions.is_empty() && mistakes.is_empty() {
            mistakes.push(Diagnostic::new(1, 0..0, "the file holds no command").help(NOT_A_SCRIPT));
        } else if instructions.len() < mistakes.len() {
            // Mostly mistakes: perhaps prose.
            let help = mistakes[0].help.take().map_or(String::new(), |help| help + "\n");
            mistakes[0].help = Some(help + NOT_A_SCRIPT);
        }
        Plan { script, instructions, mistakes }
    }
}

impl Instruction {
    fn bind(line: &Line) -> std::result::Result<Instruction, Diagnostic> {
        line.conditions.iter().try_for_each(|each| {
            condition::check(each)
                .map_err(|message| Diagnostic::new(line.number, each.span.clone(), message))
        })?;
        let wrong = |message| Diagnostic::new(line.number, line.name_span.clone(), message);
        let command = find(&line.name).map_err(|hint| {
            let spaced = line.name.strip_prefix(['!', '?']).filter(|name| find(name).is_ok());
            let hint =
                spaced.map_or(hint, |name| format!("did you mean `{} {name}`?", &line.name[..1]));
            // An invisible character, such as a no-break space, is spelt out.
            let shown = line
                .name
                .replace('\u{a0}', "<no-break space>")
                .replace('\u{200b}', "<zero-width space>");
            wrong(format!("unknown command `{shown}`")).help(hint)
        })?;
        Ok(Instruction { line: line.clone(), command, bound: command.bind(line)? })
    }

    /// Whether it tests the stdout buffer, and so belongs to the read before it.
    pub fn checks_stdout(&self) -> bool {
        let compares_stdout = || {
            self.bound
                .iter()
                .any(|bound| bound.name == "A" && bound.word.literal().as_deref() == Some("stdout"))
        };
        self.command.name == "stdout" || compares_stdout()
    }

    pub fn args(&self, state: &mut State) -> Result<Args> {
        Args::expand(&self.line, &self.bound, &mut state.variables)
    }

    pub async fn conditions_hold(&self, state: &mut State) -> Result<bool> {
        for each in &self.line.conditions {
            if !condition::holds(each, state).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Expectation {
    /// Applies a line's prefix to its outcome. `Ok(Some(_))` is a tolerated failure.
    pub fn judge(self, outcome: Result) -> Result<Option<Fault>> {
        match (self, outcome) {
            (Expectation::Failure, Ok(())) => {
                Err(Fault::new(FaultKind::UnexpectedSuccess, "unexpected success"))
            }
            (_, Ok(())) => Ok(None),
            (Expectation::Failure | Expectation::Either, Err(fault)) if fault.kind.is_answer() => {
                Ok(Some(fault))
            }
            (_, Err(fault)) => Err(fault),
        }
    }
}
