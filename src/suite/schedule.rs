//! Runs scripts several at a time, and owns what they share: the browser, the file server,
//! the scratch folder and the signals.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use futures_util::FutureExt;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::{Refusal, Suite};
use crate::browser::{BrowserOptions, BrowserPool};
use crate::command::Surroundings;
use crate::engine::{Checked, Engine};
use crate::record::{Exit, ScriptRecord};
use crate::report::{ReportError, ScriptFolder};
use crate::scratch::Scratch;
use crate::serve::FileServer;
use crate::settings::App;

pub enum Event {
    Started(usize),
    /// The script's folder has been written, or else there is an error.
    Ended(usize, Box<ScriptRecord>, Option<ReportError>),
    Stopped(Exit),
}

/// The fields are dropped in order: the runtime stops before the scratch folder is removed.
pub struct Scheduler {
    engine: Arc<Engine>,
    _server: Option<FileServer>,
    runtime: Runtime,
    scratch: Arc<Scratch>,
}

impl Scheduler {
    pub fn prepare(suite: &Suite) -> Result<Scheduler, Refusal> {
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
        let (base_url, server) = match &settings.app {
            None => (None, None),
            Some(App::Url(url)) => (Some(url.clone()), None),
            Some(App::Folder(folder)) if !folder.is_dir() => {
                return Err(format!("cannot serve {}: it is not a folder", folder.display()).into());
            }
            Some(App::Folder(folder)) => {
                let server = runtime
                    .block_on(FileServer::start(folder))
                    .map_err(cannot("start the file server"))?;
                (Some(server.url.clone()), Some(server))
            }
        };
        let browser = BrowserPool::new(BrowserOptions {
            program: settings.browser.clone(),
            arguments: settings.browser_args.clone(),
            coverage: settings.coverage,
            scratch: scratch.path().to_owned(),
        });
        let engine = Engine {
            surroundings: Arc::new(Surroundings {
                browser,
                base_url,
                timeout: settings.timeout,
                short: settings.short,
                verbose: settings.verbose,
            }),
            variables: suite.variables.clone(),
            known: suite.known.clone(),
            scratch: scratch.path().to_owned(),
            script_timeout: settings.script_timeout,
            coverage: settings.coverage,
            stop,
        };
        Ok(Scheduler { engine: engine.into(), _server: server, runtime, scratch })
    }

    /// The browser's name and version, once it has started.
    pub fn browser(&self) -> Option<&str> {
        self.engine.surroundings.browser.product()
    }

    /// Returns at once. `events` closes when the last script has ended and the browser is gone.
    pub fn start(&self, scripts: Vec<(Checked, ScriptFolder)>, jobs: usize, events: Sender<Event>) {
        let (engine, scratch) = (self.engine.clone(), self.scratch.clone());
        self.runtime.spawn(async move {
            let sweep = tokio::task::spawn_blocking(move || scratch.remove_abandoned());
            let mut running = JoinSet::new();
            for (index, (script, folder)) in scripts.into_iter().enumerate() {
                if running.len() >= jobs {
                    running.join_next().await;
                }
                if engine.stop.borrow().is_some() {
                    break;
                }
                running.spawn(run_one(engine.clone(), index, script, folder, events.clone()));
            }
            while running.join_next().await.is_some() {}
            engine.surroundings.browser.close().await;
            let _ = sweep.await;
            if let Some(exit) = *engine.stop.borrow() {
                let _ = events.send(Event::Stopped(exit));
            }
        });
    }
}

async fn run_one(
    engine: Arc<Engine>,
    index: usize,
    script: Checked,
    folder: ScriptFolder,
    events: Sender<Event>,
) {
    let cleared = folder.clear();
    let _ = events.send(Event::Started(index));
    let outcome = AssertUnwindSafe(engine.run(&script, &folder)).catch_unwind().await;
    let (record, write_error) = outcome.unwrap_or_else(|_| (script.abandoned(&engine.known), None));
    let saved = folder.save(&record);
    let _ = events.send(Event::Ended(
        index,
        record.into(),
        cleared.err().or(write_error).or(saved.err()),
    ));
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
