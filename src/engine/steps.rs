//! Runs a script's lines, and writes each into the draft of its record.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;

use super::checked::{mistakes, read_ahead};
use super::filmstrip::Filmstrip;
use super::reading::read_until_checks_hold;
use crate::browser::Deadline;
use crate::command::{
    Args, Command, DEEPEST_SOURCE, Fault, FaultKind, Instruction, Plan, Plans, Purpose, Result,
    Run, State, finish_jobs, run_added,
};
use crate::record::{Draft, DraftFailure, DraftStep, Outcome, Status};
use crate::redact::{KnownSecrets, Secret, declared_in};
use crate::script::{Dialect, Expectation, Line};

/// Sourced files that source others many times over could otherwise fill the memory.
const MOST_STEPS: usize = 100_000;

pub struct Runner {
    pub state: State,
    pub draft: Draft,
    pub known: KnownSecrets,
    pub filmstrip: Option<Filmstrip>,
    /// Whether the page answered at the failure, once that has been looked at.
    pub has_answered: Option<bool>,
    pub plans: Plans,
    /// The commands that `source -as` has made.
    declared: BTreeMap<String, Arc<Plan>>,
    /// The files whose lines `source -x` logs.
    echoed: BTreeMap<String, Arc<Plan>>,
    current: Option<Current>,
    /// The step that last filled the buffers.
    printed_by: Option<usize>,
}

/// The line that is running.
struct Current {
    file: Option<String>,
    line: Line,
    started: Instant,
}

/// The lines that a step has led to, and their arguments if they get their own.
type Entry = (Arc<Plan>, Option<Vec<String>>);

impl Runner {
    pub fn new(state: State, draft: Draft, plans: Plans, known: KnownSecrets) -> Runner {
        state.surroundings.base_url.iter().for_each(|url| state.visit.expect_app_at(url));
        Runner {
            state,
            draft: Draft { checks: Some(0), ..draft },
            known,
            plans,
            declared: BTreeMap::new(),
            current: None,
            echoed: BTreeMap::new(),
            filmstrip: None,
            has_answered: None,
            printed_by: None,
        }
    }

    pub async fn run_to_end(&mut self, plan: Arc<Plan>) {
        let _ = self.run(plan, 0).await;
        if self.draft.status == Status::Passed {
            self.state
                .visit
                .await_late_errors(Deadline::after(self.state.surroundings.timeout))
                .await;
        }
    }

    /// Runs `plan`, the last of `plans`, into a draft that is new.
    pub async fn run_typed(&mut self, plans: Plans, plan: Arc<Plan>) {
        for each in &plans.all {
            read_ahead(each, &mut self.draft, &self.state.variables, &self.known);
            self.draft.failures.extend(mistakes(each));
        }
        if plans.are_valid() {
            (self.plans, self.printed_by) = (plans, None);
            let _ = self.run(plan, 0).await;
        }
    }

    /// Runs a file's lines, `depth` files below the script. `Break` ends the script.
    fn run(&mut self, plan: Arc<Plan>, depth: usize) -> BoxFuture<'_, ControlFlow<()>> {
        Box::pin(async move {
            plan.prepare(&mut self.state.visit);
            let is_native = plan.script.dialect == Dialect::Native;
            // Whether the conditions of the coming lines hold, where a read has tested them already.
            let mut tested = VecDeque::new();
            for index in 0..plan.instructions.len() {
                let line = plan.instructions[index].line.clone();
                self.current =
                    Some(Current { file: plan.sourced_as.clone(), line, started: Instant::now() });
                let result = self.step(&plan, index, depth, &mut tested).await;
                let (outcome, entry) = self.check_result(&plan, index, result)?;
                let outer = entry.as_ref().and_then(|(_, arguments)| {
                    Some(self.state.variables.set_arguments(arguments.as_ref()?))
                });
                self.close_step(outcome);
                let has_acted = outcome == Outcome::Passed
                    && plan.instructions[index].command.purpose == Purpose::Acts;
                if let (Some(filmstrip), Some(step), true) =
                    (&mut self.filmstrip, self.draft.steps.last_mut(), has_acted)
                {
                    filmstrip.add(&mut self.state, step).await;
                }
                if let Some((sourced, _)) = entry {
                    // Its arguments are known now, and it may type one of them as a password.
                    self.known.learn(
                        declared_in(&sourced.script, |name| self.state.variables.peek(name))
                            .secrets,
                    );
                    self.run(sourced, depth + 1).await?;
                }
                // In the other dialect, the arguments stay.
                outer
                    .into_iter()
                    .filter(|_| is_native)
                    .for_each(|outer| self.state.variables.restore_arguments(outer));
                if let Some(ending) = self.state.ending.take() {
                    self.draft.status =
                        if ending.skipped { Status::Skipped } else { Status::Passed };
                    self.draft.reason = ending.reason;
                    self.state.baselines.may_use_others = true;
                    return Break(());
                }
                // Lets a signal or the script's deadline in between lines that never wait.
                tokio::task::coop::consume_budget().await;
            }
            Continue(())
        })
    }

    async fn step(
        &mut self,
        plan: &Plan,
        index: usize,
        depth: usize,
        tested: &mut VecDeque<bool>,
    ) -> Result<(Outcome, Option<Entry>)> {
        let instruction = &plan.instructions[index];
        if self.draft.steps.len() >= MOST_STEPS || depth > DEEPEST_SOURCE {
            return Err(Fault::failed(format!(
                "the script is past the limit of {MOST_STEPS} steps, or of {DEEPEST_SOURCE} sourced files deep"
            )));
        }
        let state = &mut self.state;
        state.step = self.draft.steps.len();
        state.keeper.viewport = None;
        let conditions_hold = match tested.pop_front() {
            Some(hold) => hold,
            None => instruction.conditions_hold(state).await?,
        };
        if !conditions_hold {
            state.log.notes.push("[condition not met]".to_owned());
            state.baselines.may_use_others |= instruction.may_compare();
            return Ok((Outcome::Skipped, None));
        }
        let resolved = instruction.resolved(state)?;
        let instruction = resolved.as_ref().unwrap_or(instruction);
        let args = instruction.args(state)?;
        let name = &instruction.line.name;
        let Command { run, purpose, .. } = *instruction.command;
        let is_looking = instruction.command.looks_once || matches!(run, Run::Read(_));
        let following = &plan.instructions[index + 1..];
        let is_its_check = |next: &&Instruction| {
            is_looking && next.checks_stdout() && args.expectation != Expectation::Failure
        };
        let checks = &following[..following.iter().take_while(is_its_check).count()];
        let proves_absence = !checks.is_empty() && checks.iter().all(Instruction::forbids_match);
        if instruction.command.looks_once && proves_absence {
            let (page, deadline) = state.page().await?;
            page.settle(deadline).await?;
            page.check_absence_is_proof()?;
        }
        // A command added from Rust may do either.
        let is_added = matches!(run, Run::Named) && !self.declared.contains_key(name);
        if purpose == Purpose::Acts || is_added {
            if !state.surroundings.slow.is_zero() {
                tokio::time::sleep(state.surroundings.slow).await;
            }
            state.visit.begin_action(state.step);
        }
        let is_check = match args.expectation {
            Expectation::Success => purpose == Purpose::Checks || is_added,
            expectation => expectation == Expectation::Failure,
        };
        self.draft.checks = self.draft.checks.map(|checks| checks + usize::from(is_check));
        let outcome = match run {
            Run::Source => {
                state.baselines.may_use_others |= args.has_variables;
                return Ok((Outcome::Passed, self.source(plan, &args)?));
            }
            Run::Named if self.declared.contains_key(name) => {
                return Ok((
                    Outcome::Passed,
                    Some((self.declared[name].clone(), Some(args.owned("ARG")))),
                ));
            }
            Run::Now(run) => run(state, &args),
            Run::Named => {
                state.print("");
                run_added(state, name, &args).await
            }
            Run::Later(run) => {
                state.print("");
                run(state, &args).await
            }
            Run::Read(reading) => {
                state.print("");
                read_until_checks_hold(state, reading, &args, checks, tested).await
            }
        };
        let has_found_nothing = args.expectation == Expectation::Failure
            && (args.get("LOC").is_some() || matches!(run, Run::Read(_)))
            && outcome.as_ref().is_err_and(|fault| fault.kind == FaultKind::No);
        if let Some(page) = state.visit.open_page().filter(|_| has_found_nothing) {
            page.check_absence_is_proof()?;
        }
        // A background job is judged when it ends.
        if !(args.background && outcome.is_ok()) {
            state.log.notes.extend(
                args.expectation
                    .judge(outcome)?
                    .map(|tolerated| format!("[{}]", tolerated.message)),
            );
        }
        Ok((Outcome::Passed, None))
    }

    fn source(&mut self, from: &Plan, args: &Args) -> Result<Option<Entry>> {
        let (known_before, groups) = (self.plans.all.len(), self.plans.groups());
        let plan = self.plans.source(args.text("PATH"), from, &self.state.work);
        let plan = plan.map_err(Fault::usage)?;
        for new in &self.plans.all[known_before..] {
            read_ahead(new, &mut self.draft, &self.state.variables, &self.known);
            self.draft.failures.extend(mistakes(new));
        }
        if args.get("-x").is_some() {
            self.echoed.extend(plan.sourced_as.clone().map(|name| (name, plan.clone())));
        }
        match (args.get("-as"), args.get("ARG")) {
            _ if !self.plans.are_valid() => Err(Fault::usage("the sourced file has mistakes")),
            _ if self.plans.all.len() > known_before && self.plans.groups() != groups => {
                Err(Fault::usage(
                    "the sourced file has a `serial` line, which comes too late to keep this script \
                     apart from others. Put that line into the script itself as well",
                ))
            }
            (Some(_), Some(_)) => {
                Err(Fault::usage("with `-as`, the arguments go on the line that uses the command"))
            }
            (Some(name), None) => Ok(self.declared.insert(name.to_owned(), plan).and(None)),
            (None, has_arguments) => Ok(Some((plan, has_arguments.map(|_| args.owned("ARG"))))),
        }
    }

    /// Ends the script if the step has failed.
    fn check_result<T>(
        &mut self,
        plan: &Plan,
        index: usize,
        result: Result<T>,
    ) -> ControlFlow<(), T> {
        // A tab that has crashed meanwhile is the cause of whatever else happened.
        match self.state.visit.alarm().map_or(result, |alarm| Err(alarm.into())) {
            Ok(value) => Continue(value),
            Err(fault) => {
                let instruction = &plan.instructions[index];
                self.close_step(Outcome::Failed);
                self.fail(plan.sourced_as.clone(), Some(instruction.line.number), fault);
                self.draft.failures[0].printed_by =
                    self.printed_by.filter(|_| instruction.checks_stdout());
                Break(())
            }
        }
    }

    fn close_step(&mut self, outcome: Outcome) {
        let Some(Current { file, line, started }) = self.current.take() else { return };
        let log = std::mem::take(&mut self.state.log);
        let mut expanded = self.state.variables.take_used();
        let (page_notes, passwords) = self.state.visit.take_step_news();
        for password in passwords {
            expanded.push(Secret::new(Secret::TYPED, password));
            let literal = line
                .arguments
                .last()
                .filter(|word| word.literal().is_some_and(|text| !text.is_empty()));
            self.draft
                .secret_literals
                .entry(file.clone())
                .or_default()
                .extend(literal.map(|word| (line.number, word.span.clone())));
        }
        self.known.learn(expanded.iter().cloned());
        expanded.extend(log.hidden);
        match (&log.printed, self.printed_by) {
            (Some(_), _) => self.printed_by = Some(self.draft.steps.len()),
            // A check shows the buffers, and so what went into them.
            (None, Some(printer)) => {
                expanded.extend(self.draft.steps[printer].expanded.iter().cloned())
            }
            (None, None) => {}
        }
        let (stdout, mut stderr) = log.printed.unwrap_or_default();
        if let Some(plan) = file.as_ref().and_then(|file| self.echoed.get(file)) {
            let text = plan.script.source.lines().nth(line.number - 1).unwrap_or_default();
            stderr.insert_str(0, &format!("+ {}\n", text.trim()));
        }
        let (notes, pictures, duration) =
            ([page_notes, log.notes].concat(), log.pictures, started.elapsed());
        self.draft.steps.push(DraftStep {
            file,
            line: line.number,
            outcome,
            duration,
            stdout,
            stderr,
            notes,
            pictures,
            expanded,
            files: log.files,
            visual: log.visual,
            ..DraftStep::default()
        });
    }

    pub fn fail(
        &mut self,
        file: Option<String>,
        line: Option<usize>,
        Fault { kind, message, expected, actual }: Fault,
    ) {
        self.draft.status = kind.status();
        self.draft.failures.push(DraftFailure {
            file,
            line,
            message,
            expected,
            actual,
            ..DraftFailure::default()
        });
    }

    /// Ends the line that was running when a fault from outside it came, or else a signal.
    pub async fn cut_short(&mut self, fault: Option<Fault>) {
        let current =
            self.current.as_ref().map(|current| (current.file.clone(), current.line.number));
        let (file, line) =
            current.or(self.draft.steps.last().map(|step| (step.file.clone(), step.line))).unzip();
        // The programs are only stopped; what they printed so far goes to this line.
        let _ = finish_jobs(&mut self.state).await;
        self.close_step(if fault.is_some() { Outcome::Failed } else { Outcome::Interrupted });
        match fault {
            Some(fault) => self.fail(file.flatten(), line, fault),
            None => self.draft.status = Status::Interrupted,
        }
    }

    /// Ends the background jobs, and adds what they printed to the last step. Then fails the script
    /// if one of them has failed, a dialog has not come, or it has made a baseline that it did not
    /// expect.
    pub async fn finish(&mut self) {
        let outcome = finish_jobs(&mut self.state).await;
        let (stdout, stderr) = self.state.log.printed.take().unwrap_or_default();
        if let Some(last) =
            self.draft.steps.last_mut().filter(|_| !stdout.is_empty() || !stderr.is_empty())
        {
            last.notes.push(format!("[background]\n{stdout}{stderr}").trim_end().to_owned());
        }
        let unused_answer = self.state.visit.unused_dialog_answer().map(|step| {
            let message =
                "no dialog has opened to take this answer. If one need not, put `?` first";
            (step, Fault::failed(message))
        });
        let unmet = unused_answer.or(self.state.baselines.verdict());
        let unmet = unmet.filter(|_| self.draft.status == Status::Passed);
        if let Some((step, fault)) = outcome.err().or(unmet)
            && self.draft.failures.is_empty()
        {
            let (file, line) =
                self.draft.steps.get(step).map(|step| (step.file.clone(), step.line)).unzip();
            self.fail(file.flatten(), line, fault);
        }
    }
}
