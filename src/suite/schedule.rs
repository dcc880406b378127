//! Runs scripts several at a time, and owns what they share: the browser, the app,
//! the scratch folder and the signals.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use futures_util::future::OptionFuture;
use globset::GlobSet;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::pace::{Pace, TICK};
use super::queue::{Job, Queue};
use super::{Refusal, Suite, repeat};
use crate::app::{App, Source};
use crate::browser::{BrowserOptions, BrowserPool, ExistingTab};
use crate::command::Surroundings;
use crate::coverage::Tally;
use crate::engine::{Checked, Engine};
use crate::record::coverage::Total;
use crate::record::{Exit, ScriptRecord, Status};
use crate::redact::{KnownSecrets, Redactor};
use crate::report::ReportError;
use crate::scratch::Scratch;

pub enum Event {
    Started(usize),
    /// The script's folder has been written, or else there is an error.
    Ended(usize, Box<ScriptRecord>, Option<ReportError>),
    Stopped(Exit),
}

/// The fields are dropped in order: the runtime stops before the scratch folder is removed.
pub struct Scheduler {
    engine: Arc<Engine>,
    app: Option<App>,
    runtime: Runtime,
    scratch: Arc<Scratch>,
}

impl Scheduler {
    pub fn prepare(suite: &mut Suite) -> Result<Scheduler, Refusal> {
        let source = suite.settings.app.take();
        let settings = &suite.settings;
        let cannot = |what: &'static str| {
            move |error| Refusal {
                exit: Exit::CouldNotTest,
                message: format!("cannot {what}: {error}"),
            }
        };
        let runtime = Runtime::new().map_err(cannot("start threads"))?;
        let stop =
            runtime.block_on(async { watch_signals() }).map_err(cannot("listen for signals"))?;
        let scratch = Arc::new(Scratch::create().map_err(cannot("make a temporary folder"))?);
        let served =
            if let Some(Source::Folder(folder)) = &source { Some(folder.clone()) } else { None };
        if let Some(folder) = served.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(format!("cannot serve {}: it is not a folder", folder.display()).into());
        }
        let has_output = matches!(source, Some(Source::Program { .. }));
        let app = runtime.block_on(App::start(source)).map_err(cannot("listen on loopback"))?;
        let browser = BrowserPool::new(BrowserOptions {
            program: settings.browser.clone(),
            arguments: settings.browser_args.clone(),
            tab: settings.tab.clone().map(|id| ExistingTab { port: settings.port, id }),
            coverage: settings.coverage,
            ready: settings.ready.clone(),
            credentials: has_output.then(|| KnownSecrets::new(Redactor::default())),
            fail_on_page_error: settings.fail_on_page_error,
            scratch: scratch.path().to_owned(),
        });
        let left_out =
            GlobSet::new(&settings.coverage_exclude).map_err(|error| error.to_string())?;
        let engine = Engine {
            surroundings: Arc::new(Surroundings {
                browser: browser.into(),
                added: suite.added.clone(),
                states: suite.states(),
                base_url: app.url.clone(),
                timeout: settings.timeout,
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
            scratch: scratch.path().to_owned(),
            script_timeout: settings.script_timeout,
            coverage: settings.coverage.then(|| Tally::new(left_out).into()),
            served,
            repeat: settings.repeat,
            filmstrip: settings.filmstrip,
            har: settings.har,
            stop,
        };
        Ok(Scheduler { engine: engine.into(), app: Some(app), runtime, scratch })
    }

    /// The browser's name and version, once it has started.
    pub fn browser(&self) -> Option<&str> {
        self.engine.surroundings.browser.product()
    }

    pub fn take_coverage(&self) -> Option<Total> {
        self.engine.coverage.as_deref().map(Tally::take)
    }

    /// Returns at once. `events` closes when the last script has ended, and the browser and the
    /// app are gone.
    pub fn start(&mut self, queue: Queue, pace: Pace, events: Sender<Event>) {
        let (engine, scratch, app) = (self.engine.clone(), self.scratch.clone(), self.app.take());
        self.runtime.spawn(async move {
            let sweep = tokio::task::spawn_blocking(move || scratch.remove_abandoned());
            run_all(&engine, queue, pace, &events).await;
            engine.surroundings.browser.close().await;
            OptionFuture::from(app.map(App::stop)).await;
            let _ = sweep.await;
            if let Some(exit) = *engine.stop.borrow() {
                let _ = events.send(Event::Stopped(exit));
            }
        });
    }
}

async fn run_all(engine: &Arc<Engine>, mut queue: Queue, mut pace: Pace, events: &Sender<Event>) {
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
            Some(ended) = running.join_next() => queue.ended(&ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()))),
            // The load may have eased, or another process may have left a `serial` group.
            () = tokio::time::sleep(TICK), if may_start => {}
            else => return,
        }
    }
}

async fn run_one(
    engine: Arc<Engine>,
    Job { index, script, folder }: Job,
    events: Sender<Event>,
) -> Checked {
    let cleared = folder.clear();
    let _ = events.send(Event::Started(index));
    let (record, write_error) = match engine.repeat {
        Some(rounds) => repeat::run(&engine, &script, &folder, rounds).await,
        None => engine.run(&script, &folder).await,
    };
    if record.status != Status::Passed {
        // The scripts that need this login must not pass on an older one.
        script.saves.iter().for_each(|name| engine.surroundings.states.discard(name));
    }
    let saved = folder.save(&record);
    let _ = events.send(Event::Ended(
        index,
        record.into(),
        cleared.err().or(write_error).or(saved.err()),
    ));
    script
}

/// The first signal asks the scripts to stop. A second ends the process, and Chrome with its pipe.
fn watch_signals() -> std::io::Result<watch::Receiver<Option<Exit>>> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (stop, stopped) = watch::channel(None);
    tokio::spawn(async move {
        loop {
            let exit = tokio::select! {
                _ = interrupt.recv() => Exit::Interrupted,
                _ = terminate.recv() => Exit::Terminated,
            };
            if stop.send_replace(Some(exit)).is_some() {
                std::process::exit(exit as i32);
            }
        }
    });
    Ok(stopped)
}
