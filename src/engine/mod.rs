//! Runs one script, from its work folder to its record.

mod coverage;
mod evidence;
mod reading;
mod steps;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::command::{Fault, Pictures, Plan, State, Surroundings, Variables};
use crate::record::{Draft, DraftFailure, Exit, ScriptRecord, Status};
use crate::redact::{KnownSecrets, declared_in};
use crate::report::{ReportError, ScriptFolder};
use crate::script::Script;
use steps::Runner;

/// A script that has been read and checked.
pub struct Checked {
    name: String,
    file: String,
    plan: Plan,
    secret_literals: Vec<(usize, std::ops::Range<usize>)>,
}

impl Checked {
    /// Checks a script, and tells `known` of the secrets that it declares.
    pub fn new(
        name: String,
        file: String,
        script: Script,
        variables: &Variables,
        known: &KnownSecrets,
    ) -> Checked {
        let declared = declared_in(&script, |name| variables.peek(name));
        known.learn(declared.secrets);
        Checked { name, file, plan: Plan::check(script), secret_literals: declared.literals }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_valid(&self) -> bool {
        self.plan.mistakes.is_empty()
    }

    /// The record of a script that has mistakes.
    pub fn rejection(&self, known: &KnownSecrets) -> Option<ScriptRecord> {
        (!self.is_valid()).then(|| {
            let failures = self.plan.mistakes.iter().cloned().map(Into::into).collect();
            Draft { status: Status::Invalid, failures, ..self.draft() }
                .mask(&self.plan.script, &known.redactor())
        })
    }

    /// The record of a script that cdptest panicked in.
    pub fn abandoned(&self, known: &KnownSecrets) -> ScriptRecord {
        let message =
            "cdptest itself panicked; this is a bug, and stderr has the details".to_owned();
        let failures = vec![DraftFailure { message, ..DraftFailure::default() }];
        // What the script had learnt of its secrets is lost, so its source is left out.
        Draft { status: Status::Error, failures, ..self.draft() }
            .mask(&Script::default(), &known.redactor())
    }

    fn draft(&self) -> Draft {
        Draft {
            secret_literals: self.secret_literals.clone(),
            ..Draft::new(&self.name, &self.file)
        }
    }
}

/// What the scripts of a run are run with.
pub struct Engine {
    pub surroundings: Arc<Surroundings>,
    pub variables: Variables,
    pub known: KnownSecrets,
    pub scratch: PathBuf,
    pub script_timeout: Duration,
    pub coverage: bool,
    /// Holds the exit code once a signal has come.
    pub stop: watch::Receiver<Option<Exit>>,
}

impl Engine {
    /// Returns the record, and the first error in writing the script's pictures and coverage.
    pub async fn run(
        &self,
        checked: &Checked,
        folder: &ScriptFolder,
    ) -> (ScriptRecord, Option<ReportError>) {
        if let Some(record) = checked.rejection(&self.known) {
            return (record, None);
        }
        let started = Instant::now();
        let pictures = Pictures::new(folder.clone(), self.known.clone());
        let state = State::new(self.surroundings.clone(), self.variables.clone(), pictures);
        let mut runner = Runner::new(state, checked.draft(), self.known.clone());

        let workspace =
            workspace::prepare(&self.scratch, &checked.plan.script, &mut runner.state).await;
        match &workspace {
            Ok(_) => self.run_steps(&mut runner, &checked.plan).await,
            Err((line, fault)) => runner.fail(*line, fault.clone()),
        }
        runner.finish().await;
        runner.draft.duration = started.elapsed();
        let (draft, redactor, write_error) = evidence::gather(runner, folder, self.coverage).await;
        (draft.mask(&checked.plan.script, &redactor), write_error)
    }

    async fn run_steps(&self, runner: &mut Runner, plan: &Plan) {
        let mut stop = self.stop.clone();
        let timed_out = tokio::select! {
            biased;
            _ = stop.wait_for(Option::is_some) => false,
            () = tokio::time::sleep(self.script_timeout) => true,
            () = runner.run(&plan.instructions) => return,
        };
        let limit = self.script_timeout;
        let fault = timed_out.then(|| {
            Fault::failed(format!(
                "the script ran past its limit of {limit:?} (`--script-timeout`)"
            ))
        });
        runner.cut_short(fault).await;
    }
}
