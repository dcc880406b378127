//! Runs scripts several at a time, against one app.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use futures_util::future::OptionFuture;
use globset::GlobSet;
use tokio::task::JoinSet;

use super::host::{Host, cannot};
use super::pace::{Pace, TICK};
use super::queue::{Job, Queue};
use super::{Refusal, Suite, repeat, retry};
use crate::app::{App, Source};
use crate::command::Surroundings;
use crate::coverage::Tally;
use crate::engine::{Checked, Engine};
use crate::record::{Exit, ScriptRecord, Status, Stop};
use crate::report::ReportError;
use crate::settings::Settings;

pub enum Event {
    Started(usize),
    /// The script's folder has been written, or else there is an error.
    Ended(usize, Box<ScriptRecord>, Option<ReportError>),
    Signalled(Exit),
    Stopped(Stop),
}

pub struct Scheduler {
    pub engine: Arc<Engine>,
    pub app: App,
}

/// When a run ends before its last script.
#[derive(Clone, Copy)]
struct Limits {
    fail_fast: bool,
    fail_on_flaky: bool,
    time: Option<Duration>,
}

impl Scheduler {
    /// Starts the app.
    pub fn prepare(suite: &mut Suite, host: &Host) -> Result<Scheduler, Refusal> {
        let source = suite.settings.app.take();
        let settings = &suite.settings;
        let served =
            if let Some(Source::Folder(folder)) = &source { Some(folder.clone()) } else { None };
        if let Some(folder) = served.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(format!("cannot serve {}: it is not a folder", folder.display()).into());
        }
        let left_out =
            GlobSet::new(&settings.coverage_exclude).map_err(|error| error.to_string())?;
        let app =
            host.runtime.block_on(App::start(source)).map_err(cannot("listen on loopback"))?;
        // An earlier run's deadline no longer counts.
        host.stop.send_replace(host.signalled());
        let engine = Engine {
            surroundings: Arc::new(Surroundings {
                browser: host.browser.clone(),
                added: suite.added.clone(),
                states: suite.states.clone(),
                base_url: app.url.clone(),
                timeout: settings.timeout,
                slow: settings.slow,
                short: settings.short,
                verbose: settings.verbose,
                update: settings.update,
                skip_blur: settings.skip_blur,
                unblurred: settings.unblurred,
                suite: settings.suite_label(),
            }),
            variables: suite.variables.clone(),
            known: suite.known.clone(),
            app: app.watch.clone(),
            scratch: host.scratch.path().to_owned(),
            script_timeout: settings.script_timeout,
            coverage: settings.coverage.then(|| Tally::new(left_out).into()),
            served,
            repeat: settings.repeat,
            retries: settings.retries,
            pause: settings.pause_on_failure.then(crate::prompt::on_stdin),
            filmstrip: settings.filmstrip,
            har: settings.har,
            stop: host.stop.subscribe(),
        };
        Ok(Scheduler { engine: engine.into(), app })
    }

    /// Returns at once. `events` closes when the last script has ended, and the app is gone.
    pub fn start(self, host: &Host, queue: Queue, settings: &Settings, events: Sender<Event>) {
        let Settings { fail_fast, fail_on_flaky, run_timeout: time, .. } = *settings;
        let (limits, pace) = (Limits { fail_fast, fail_on_flaky, time }, Pace::of(settings));
        let (Scheduler { engine, app }, stop) = (self, host.stop.clone());
        host.runtime.spawn(async move {
            let deadline = async {
                if OptionFuture::from(limits.time.map(tokio::time::sleep)).await.is_some() {
                    stop.send_modify(|exit| *exit = exit.or(Some(Exit::CouldNotTest)));
                    let _ = events.send(Event::Stopped(Stop::RunTimeout));
                }
                std::future::pending::<()>().await
            };
            tokio::select! {
                () = run_all(&engine, queue, pace, limits, &events) => {}
                () = deadline => {}
            }
            app.stop().await;
            if let Some(exit @ (Exit::Interrupted | Exit::Terminated)) = *engine.stop.borrow() {
                let _ = events.send(Event::Signalled(exit));
            }
        });
    }
}

async fn run_all(
    engine: &Arc<Engine>,
    mut queue: Queue,
    mut pace: Pace,
    limits: Limits,
    events: &Sender<Event>,
) {
    let mut running = JoinSet::new();
    loop {
        let may_start =
            engine.stop.borrow().is_none() && !queue.is_empty() && running.len() < pace.most;
        if let Some(job) = (may_start && pace.admits(running.len())).then(|| queue.next()).flatten()
        {
            running.spawn(run_one(engine.clone(), job, events.clone()));
            continue;
        }
        tokio::select! {
            Some(ended) = running.join_next() => {
                let (script, status) = ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()));
                queue.ended(&script);
                let has_failed = status.is_problem() || (limits.fail_on_flaky && status == Status::Flaky);
                if limits.fail_fast && has_failed && !queue.is_empty() {
                    queue.clear();
                    let _ = events.send(Event::Stopped(Stop::FailFast));
                }
            }
            // The load may have eased, or another process may have left a `serial` group.
            () = tokio::time::sleep(TICK), if may_start => {}
            else => return,
        }
    }
}

async fn run_one(
    engine: Arc<Engine>,
    Job { index, script, folder, is_retry }: Job,
    events: Sender<Event>,
) -> (Checked, Status) {
    let earlier = (is_retry && script.is_valid() && engine.repeat.is_none())
        .then(|| folder.load().ok())
        .flatten();
    let cleared = if earlier.is_none() { folder.clear() } else { Ok(()) };
    let _ = events.send(Event::Started(index));
    let (record, write_error) = match engine.repeat {
        Some(rounds) => repeat::run(&engine, &script, &folder, rounds).await,
        None => retry::run(&engine, &script, &folder, earlier).await,
    };
    let status = record.status;
    if !status.has_passed() {
        // The scripts that need this login must not pass on an older one.
        script.saves.iter().for_each(|name| engine.surroundings.states.discard(name));
    }
    let write_error = cleared.err().or(write_error).or(folder.save(&record).err());
    let _ = events.send(Event::Ended(index, record.into(), write_error));
    (script, status)
}
