//! Runs a script's lines, and writes each into the draft of its record.

use std::collections::VecDeque;
use std::time::Instant;

use crate::command::{Fault, Instruction, Result, Run, State, finish_jobs};
use crate::record::{Draft, DraftFailure, DraftStep, Outcome, Status};
use crate::redact::{KnownSecrets, Secret};
use crate::script::{Expectation, Line};

pub struct Runner {
    pub state: State,
    pub draft: Draft,
    pub known: KnownSecrets,
    /// The line that is running, and since when.
    current: Option<(Line, Instant)>,
    /// The private values that went into the step that last filled the buffers.
    behind_buffers: Vec<Secret>,
    /// That step's line.
    printed_by: Option<usize>,
}

impl Runner {
    pub fn new(state: State, draft: Draft, known: KnownSecrets) -> Runner {
        Runner { state, draft, known, current: None, behind_buffers: Vec::new(), printed_by: None }
    }

    pub async fn run(&mut self, instructions: &[Instruction]) {
        // Whether the conditions of the coming lines hold, where a read has tested them already.
        let mut tested = VecDeque::new();
        for (index, instruction) in instructions.iter().enumerate() {
            self.current = Some((instruction.line.clone(), Instant::now()));
            self.state.pictures.viewport = None;
            let conditions = match tested.pop_front() {
                Some(hold) => Ok(hold),
                None => instruction.conditions_hold(&mut self.state).await,
            };
            let result = match conditions {
                Ok(true) => self
                    .execute(instruction, &instructions[index + 1..], &mut tested)
                    .await
                    .map(|()| Outcome::Passed),
                Ok(false) => {
                    self.state.log.notes.push("[condition not met]".to_owned());
                    Ok(Outcome::Skipped)
                }
                Err(fault) => Err(fault),
            };
            // A tab that has crashed meanwhile is the cause of whatever else happened.
            let ended = self.state.page.as_ref().and_then(|page| page.cause_of_end());
            match ended.map_or(result, |cause| Err(cause.into())) {
                Ok(outcome) => self.close_step(outcome),
                Err(fault) => {
                    self.close_step(Outcome::Failed);
                    self.fail(Some(instruction.line.number), fault);
                    self.draft.failures[0].printed_by =
                        self.printed_by.filter(|_| instruction.checks_stdout());
                    return;
                }
            }
            if let Some(ending) = self.state.ending.take() {
                self.draft.status = if ending.skipped { Status::Skipped } else { Status::Passed };
                self.draft.reason = ending.reason;
                return;
            }
            // Lets a signal or the script's deadline in between lines that never wait.
            tokio::task::coop::consume_budget().await;
        }
    }

    async fn execute(
        &mut self,
        instruction: &Instruction,
        following: &[Instruction],
        tested: &mut VecDeque<bool>,
    ) -> Result {
        let state = &mut self.state;
        let args = instruction.args(state)?;
        let outcome = match instruction.command.run {
            Run::Now(run) => run(state, &args),
            Run::Later(run) => {
                state.print("");
                run(state, &args).await
            }
            Run::Read(reading) => {
                state.print("");
                let count = following
                    .iter()
                    .take_while(|next| {
                        next.checks_stdout() && args.expectation != Expectation::Failure
                    })
                    .count();
                super::reading::read_until_checks_hold(
                    state,
                    reading,
                    &args,
                    &following[..count],
                    tested,
                )
                .await
            }
        };
        // A background job is judged when it ends.
        if !(args.background && outcome.is_ok()) {
            state.log.notes.extend(
                args.expectation
                    .judge(outcome)?
                    .map(|tolerated| format!("[{}]", tolerated.message)),
            );
        }
        Ok(())
    }

    fn close_step(&mut self, outcome: Outcome) {
        let Some((line, started)) = self.current.take() else { return };
        let mut log = std::mem::take(&mut self.state.log);
        let mut expanded = self.state.variables.take_used();
        if let Some(page) = &self.state.page {
            log.notes.splice(..0, page.take_notes());
            for password in page.take_typed_passwords() {
                expanded.push(Secret::new(Secret::TYPED, password));
                let literal = line
                    .arguments
                    .last()
                    .filter(|word| word.literal().is_some_and(|text| !text.is_empty()));
                self.draft
                    .secret_literals
                    .extend(literal.map(|word| (line.number, word.span.clone())));
            }
        }
        self.known.learn(expanded.iter().cloned());
        match log.printed {
            Some(_) => {
                (self.behind_buffers, self.printed_by) = (expanded.clone(), Some(line.number))
            }
            None => expanded.extend(self.behind_buffers.iter().cloned()),
        }
        let (stdout, stderr) = log.printed.unwrap_or_default();
        let (notes, pictures) = (log.notes, log.pictures);
        self.draft.steps.push(DraftStep {
            line: line.number,
            outcome,
            duration: started.elapsed(),
            stdout,
            stderr,
            notes,
            pictures,
            expanded,
        });
    }

    pub fn fail(&mut self, line: Option<usize>, Fault { kind, message, expected, actual }: Fault) {
        self.draft.status = kind.status();
        self.draft.failures.push(DraftFailure {
            line,
            message,
            expected,
            actual,
            ..DraftFailure::default()
        });
    }

    /// Ends the line that was running when the script's deadline (a fault) or a signal came.
    pub async fn cut_short(&mut self, fault: Option<Fault>) {
        let line = self.current.as_ref().map(|(line, _)| line.number);
        // The programs are only stopped; what they printed so far goes to this line.
        let _ = finish_jobs(&mut self.state).await;
        self.close_step(if fault.is_some() { Outcome::Failed } else { Outcome::Interrupted });
        match fault {
            Some(fault) => self.fail(line, fault),
            None => self.draft.status = Status::Interrupted,
        }
    }

    /// Ends the background jobs. What they printed is added to the last step.
    pub async fn finish(&mut self) {
        let outcome = finish_jobs(&mut self.state).await;
        let (stdout, stderr) = self.state.log.printed.take().unwrap_or_default();
        if let Some(last) =
            self.draft.steps.last_mut().filter(|_| !stdout.is_empty() || !stderr.is_empty())
        {
            last.notes.push(format!("[background]\n{stdout}{stderr}").trim_end().to_owned());
        }
        if let Err((line, fault)) = outcome
            && self.draft.failures.is_empty()
        {
            self.fail(Some(line), fault);
        }
    }
}
