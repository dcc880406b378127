//! Owns the run's browsers: starts one when a page is first needed, and again if it has died.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use url::Url;

use super::Result;
use super::connection::Session;
use super::launch::Browser;
use super::reuse::Wiped;
use super::scripts::Library;
use crate::redact::KnownSecrets;

/// How long a script waits for one remote browser before it also tries the next.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct BrowserOptions {
    pub program: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub headed: bool,
    /// The browsers to use in place of our own.
    pub remote: Vec<Url>,
    /// The id of the tab to use there, in place of new ones.
    pub tab: Option<String>,
    /// Whether a tab may be wiped and used again.
    pub reuses_tabs: bool,
    pub coverage: bool,
    pub ready: Option<String>,
    pub fail_on_page_error: bool,
    /// Learns the cookies and tokens of all scripts as they pass, if somebody needs that.
    pub credentials: Option<KnownSecrets>,
    /// Where profiles are made.
    pub scratch: PathBuf,
}

pub struct BrowserPool {
    options: BrowserOptions,
    /// One for each remote browser. Of our own two, the second has a fake camera and microphone.
    slots: Vec<Slot>,
    /// The tabs that are being wiped, or have been.
    spares: std::sync::Mutex<VecDeque<JoinHandle<Option<Wiped>>>>,
    /// The name and version of the first that has started, and its program.
    first: OnceLock<(String, Option<PathBuf>)>,
    pub(super) library: Arc<Library>,
}

#[derive(Default)]
struct Slot {
    /// A failed launch is kept, so that the remaining scripts do not each try again.
    browser: Mutex<Option<Result<Browser>>>,
    /// Each script that uses it holds a clone.
    seat: Seat,
    /// It has failed, or kept a script waiting, and has not answered since.
    is_doubtful: AtomicBool,
    failure: OnceLock<String>,
}

pub type Seat = Arc<()>;

impl BrowserPool {
    pub fn new(options: BrowserOptions) -> BrowserPool {
        let count = if options.remote.is_empty() { 2 } else { options.remote.len() };
        BrowserPool {
            options,
            library: Arc::default(),
            slots: std::iter::repeat_with(Slot::default).take(count).collect(),
            spares: Default::default(),
            first: OnceLock::new(),
        }
    }

    /// The browser's name and version, once it has started.
    pub fn product(&self) -> Option<&str> {
        self.first.get().map(|(product, _)| product.as_str())
    }

    #[cfg(feature = "cli")]
    pub fn program(&self) -> Option<&std::path::Path> {
        self.first.get()?.1.as_deref()
    }

    /// Why each remote browser has failed, as long as another takes its scripts.
    pub fn lost(&self) -> Vec<&str> {
        let remote = &self.slots[..self.options.remote.len()];
        let lost = Vec::from_iter(remote.iter().filter_map(|slot| Some(&**slot.failure.get()?)));
        if lost.len() < remote.len() { lost } else { Vec::new() }
    }

    pub fn options(&self) -> &BrowserOptions {
        &self.options
    }

    /// Starts the browser ahead of need. The scripts that need it learn of a failure.
    pub async fn warm_up(self: Arc<Self>) {
        let all = 0..self.options.remote.len().max(1);
        futures_util::future::join_all(all.map(|position| self.session_in(position))).await;
    }

    /// Of several remote browsers, the least busy of those that answer.
    pub(super) async fn session(&self, has_media: bool) -> Result<(Session, Seat)> {
        if self.options.remote.is_empty() {
            return self.session_in(usize::from(has_media)).await;
        }
        let mut untried = Vec::from_iter(0..self.slots.len());
        let mut attempts = FuturesUnordered::new();
        loop {
            let load = |slot: &Slot| {
                (slot.is_doubtful.load(Ordering::Relaxed), Arc::strong_count(&slot.seat))
            };
            let next = untried.iter().copied().min_by_key(|each| load(&self.slots[*each]));
            untried.retain(|each| Some(*each) != next);
            attempts.extend(next.map(|position| self.session_in(position)));
            tokio::select! {
                biased;
                Some(outcome) = attempts.next() => {
                    if outcome.is_ok() || (attempts.is_empty() && untried.is_empty()) {
                        return outcome;
                    }
                }
                () = tokio::time::sleep(PATIENCE) => {
                    next.inspect(|slow| self.slots[*slow].is_doubtful.store(true, Ordering::Relaxed));
                }
            }
        }
    }

    async fn session_in(&self, position: usize) -> Result<(Session, Seat)> {
        let slot = &self.slots[position];
        let seat = slot.seat.clone();
        let mut current = slot.browser.lock().await;
        current.take_if(|launched| {
            launched.as_ref().is_ok_and(|browser| browser.session.cause_of_end().is_some())
        });
        let launched = match &mut *current {
            Some(launched) => launched,
            absent => absent.insert(self.start(position).await),
        };
        slot.is_doubtful.store(launched.is_err(), Ordering::Relaxed);
        let browser = launched.as_ref().map_err(|error| {
            slot.failure.get_or_init(|| error.to_string());
            error.clone()
        })?;
        self.first.get_or_init(|| (browser.product.clone(), browser.program.clone()));
        Ok((browser.session.clone(), seat))
    }

    pub(super) fn keep(&self, wiping: JoinHandle<Option<Wiped>>) {
        self.spares.lock().unwrap_or_else(PoisonError::into_inner).push_back(wiping);
    }

    pub(super) async fn spare(&self) -> Option<Wiped> {
        let wiping = self.spares.lock().unwrap_or_else(PoisonError::into_inner).pop_front()?;
        wiping.await.ok()?.filter(|wiped| wiped.browser.cause_of_end().is_none())
    }

    async fn start(&self, position: usize) -> Result<Browser> {
        let browser = match self.options.remote.get(position) {
            Some(url) => Browser::connect(url).await?,
            None => Browser::launch(&self.options, position == 1).await?,
        };
        if self.options.tab.is_some() { Ok(browser) } else { browser.catch_tabs().await }
    }

    pub async fn close(&self) {
        for slot in &self.slots {
            if let Some(Ok(browser)) = slot.browser.lock().await.take() {
                browser.close().await;
            }
        }
    }
}
