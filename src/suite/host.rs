//! What may outlast one run: the threads, the signals, the scratch folder and the browser.

use std::io;
use std::sync::Arc;

use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::{Refusal, could_not_test};
use crate::app::Source;
use crate::browser::{BrowserOptions, BrowserPool};
use crate::record::Exit;
use crate::redact::{KnownSecrets, Redactor};
use crate::scratch::Scratch;
use crate::settings::Settings;
use crate::system::{self, Signal, Signals};

pub struct Host {
    pub(super) browser: Arc<BrowserPool>,
    /// Holds the exit code once a signal or the run's deadline has come.
    pub(super) stop: watch::Sender<Option<Exit>>,
    warming_up: JoinSet<()>,
    /// It stops before the scratch folder is removed.
    pub(super) runtime: Runtime,
    pub(super) scratch: Arc<Scratch>,
}

pub(super) fn cannot(what: &'static str) -> impl Fn(io::Error) -> Refusal {
    move |error| could_not_test(format!("cannot {what}: {error}"))
}

impl Host {
    pub(super) fn new(settings: &Settings) -> Result<Host, Refusal> {
        let runtime = Runtime::new().map_err(cannot("start threads"))?;
        let stop =
            runtime.block_on(async { watch_signals() }).map_err(cannot("listen for signals"))?;
        let scratch = Arc::new(Scratch::create().map_err(cannot("make a temporary folder"))?);
        let sweeper = scratch.clone();
        runtime.spawn_blocking(move || sweeper.remove_abandoned());
        let has_output = matches!(settings.app, Some(Source::Program(_)));
        let browser = BrowserPool::new(BrowserOptions {
            program: settings.browser.clone(),
            arguments: settings.browser_args.clone(),
            headed: settings.headed,
            remote: settings.connect.clone(),
            tab: settings.tab.clone(),
            reuses_tabs: settings.reuse_tabs && settings.connect.is_empty(),
            coverage: settings.coverage,
            ready: settings.ready.clone(),
            credentials: has_output.then(|| KnownSecrets::new(Redactor::default())),
            fail_on_page_error: settings.fail_on_page_error,
            scratch: scratch.path().to_owned(),
        });
        Ok(Host { browser: browser.into(), stop, warming_up: JoinSet::new(), runtime, scratch })
    }

    /// Starts the browser while the app and the report get ready.
    pub(super) fn warm_up(&mut self) {
        self.warming_up.spawn_on(self.browser.clone().warm_up(), self.runtime.handle());
    }

    /// The browser that has been started, if one has.
    #[cfg(feature = "cli")]
    pub fn program(&self) -> Option<&std::path::Path> {
        self.browser.program()
    }

    /// The exit code for the signal that has come, if one has.
    pub fn signalled(&self) -> Option<Exit> {
        self.stop.borrow().filter(|exit| *exit >= Exit::Interrupted)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.runtime.block_on(self.warming_up.shutdown());
        self.runtime.block_on(self.browser.close());
    }
}

/// The first signal asks the scripts to stop. A second ends the process.
fn watch_signals() -> io::Result<watch::Sender<Option<Exit>>> {
    let (mut signals, stop) = (Signals::listen()?, watch::Sender::new(None));
    let own = stop.clone();
    tokio::spawn(async move {
        loop {
            let is_interrupt = signals.next().await == Signal::Interrupt;
            let exit = if is_interrupt { Exit::Interrupted } else { Exit::Terminated };
            if own.send_replace(Some(exit)) >= Some(Exit::Interrupted) {
                system::do_chores();
                std::process::exit(exit as i32);
            }
        }
    });
    Ok(stop)
}
