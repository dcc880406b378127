//! Runs one script, from its work folder to its record.

mod checked;
mod conversation;
mod evidence;
mod filmstrip;
mod reading;
mod steps;
mod traffic;
mod workspace;

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::sync::watch;

pub use checked::Checked;
pub use conversation::{Prompt, Words};

use crate::app::AppWatch;
use crate::command::capture::Keeper;
use crate::command::{Fault, FaultKind, State, Surroundings, Variables};
use crate::coverage::Tally;
use crate::record::{Exit, ScriptRecord, Status};
use crate::redact::KnownSecrets;
use crate::report::{ReportError, ScriptFolder};
use filmstrip::Filmstrip;
use steps::Runner;

/// How long a server that has just refused a connection gets to be found dead.
const DYING_TIME: Duration = Duration::from_millis(300);
/// The same for a browser that has closed all of a script's tabs.
const SHUTDOWN_TIME: Duration = Duration::from_secs(2);

/// What the scripts of a run are run with.
pub struct Engine {
    pub surroundings: Arc<Surroundings>,
    pub variables: Variables,
    pub known: KnownSecrets,
    pub app: AppWatch,
    pub scratch: PathBuf,
    pub script_timeout: Duration,
    pub coverage: Option<Arc<Tally>>,
    /// The folder of `--serve`.
    pub served: Option<PathBuf>,
    pub filmstrip: bool,
    pub har: bool,
    /// How many times each script runs, if `--repeat` says.
    pub repeat: Option<usize>,
    pub retries: usize,
    /// Who is asked for lines at a failure.
    pub pause: Option<Prompt>,
    /// Holds the exit code once a signal or the run's deadline has come.
    pub stop: watch::Receiver<Option<Exit>>,
}

impl Engine {
    /// Returns the record, and the first error in writing the script's pictures and coverage.
    pub async fn run(
        &self,
        checked: &Checked,
        folder: &ScriptFolder,
    ) -> (ScriptRecord, Option<ReportError>) {
        let outcome = AssertUnwindSafe(self.run_unguarded(checked, folder)).catch_unwind().await;
        outcome.unwrap_or_else(|_| (checked.abandoned(&self.known), None))
    }

    async fn run_unguarded(
        &self,
        checked: &Checked,
        folder: &ScriptFolder,
    ) -> (ScriptRecord, Option<ReportError>) {
        if let Some(record) = checked.rejection(&self.known) {
            return (record, None);
        }
        tokio::select! {
            () = self.app.started() => {}
            () = self.stopped() => {}
        }
        let started = Instant::now();
        let mut state = self.new_state(folder);
        state.baselines.folder.clone_from(&checked.baselines);
        checked.plans.all.iter().for_each(|plan| plan.prepare(&mut state.visit));
        if self.har {
            state.visit.record_transfers();
        }
        let (mut draft, known) = (checked.draft(), state.keeper.known.clone());
        known.learn_alone(std::mem::take(&mut draft.own_secrets));
        let mut runner = Runner::new(state, draft, checked.plans.clone(), known);
        runner.filmstrip = self.filmstrip.then(Filmstrip::default);

        let workspace =
            workspace::prepare(&self.scratch, &checked.plan.script, &mut runner.state).await;
        match &workspace {
            Ok(_) => self.run_steps(&mut runner, checked).await,
            Err((line, fault)) => runner.fail(None, *line, fault.clone()),
        }
        let mut paused = Duration::ZERO;
        if let Some(prompt) = self.pause.filter(|_| runner.draft.status == Status::Failed) {
            evidence::look_at_failure(&mut runner).await;
            let since = Instant::now();
            let redactor = evidence::redactor_for_text(&runner.draft, &runner.state).await;
            let record = runner.draft.clone().mask(&checked.plan.script, &redactor);
            (prompt.show)(&format!("paused at {}", crate::report::text::failures(&record)));
            self.converse(&mut runner, prompt).await;
            paused = since.elapsed();
        }
        runner.finish().await;
        runner.draft.duration = started.elapsed() - paused;
        self.blame_app(&mut runner).await;
        let (draft, redactor, write_error) = evidence::gather(runner, folder, self).await;
        (draft.mask(&checked.plan.script, &redactor), write_error)
    }

    fn new_state(&self, folder: &ScriptFolder) -> State {
        let credentials = &self.surroundings.browser.options().credentials;
        if let Some(ledger) = &self.app.ledger {
            credentials.iter().chain([&self.known]).for_each(|it| it.share_through(ledger));
        }
        let keeper = Keeper::new(folder.clone(), self.known.for_script());
        State::new(self.surroundings.clone(), self.variables.clone(), keeper)
    }

    async fn run_steps(&self, runner: &mut Runner, checked: &Checked) {
        let alarmed = runner.state.visit.alarmed();
        let limit = self.script_timeout;
        let fault = tokio::select! {
            biased;
            () = self.stopped() => None,
            () = self.app.died() => self.app.cause_of_death().map(|cause| Fault::new(FaultKind::CouldNotTest, cause)),
            () = alarmed => runner.state.visit.alarm().map(Fault::from),
            () = tokio::time::sleep(limit) => Some(Fault::failed(format!("the script ran past its limit of {limit:?} (`--script-timeout`)"))),
            () = runner.run_to_end(checked.plan.clone()) => match runner.state.visit.alarm() {
                Some(late) if runner.draft.status == Status::Passed => Some(late.into()),
                _ => return,
            },
        };
        runner.cut_short(fault).await;
    }

    /// A script that fails while the server or the browser is dead says nothing of itself.
    async fn blame_app(&self, runner: &mut Runner) {
        let draft = &mut runner.draft;
        let Some(failure) = draft.failures.first_mut().filter(|_| draft.status != Status::Invalid)
        else {
            return;
        };
        if failure.message.contains("net::") {
            let _ = tokio::time::timeout(DYING_TIME, self.app.died()).await;
        }
        let browser_death = runner.state.visit.cause_of_closing(SHUTDOWN_TIME).await;
        if let Some(cause) = self.app.cause_of_death().or(browser_death) {
            (draft.status, failure.message) = (Status::Error, cause);
        }
        failure.server_output = self.app.last_output();
        if failure.server_output.is_some() {
            let declared = runner.known.server_redactor().with(&self.variables.private_words());
            let sent = self.surroundings.browser.options().credentials.iter();
            draft.server_secrets =
                sent.fold(declared, |all, sent| all.and(&sent.server_redactor()));
        }
    }

    async fn stopped(&self) {
        let _ = self.stop.clone().wait_for(Option::is_some).await;
    }
}
