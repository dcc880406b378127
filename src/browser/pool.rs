//! Owns the run's browsers: starts one when a page is first needed, and again if it has died.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, PoisonError};

use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use url::Url;

use super::Result;
use super::connection::Session;
use super::launch::Browser;
use super::reuse::Wiped;
use super::scripts::Library;
use crate::redact::KnownSecrets;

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
    product: OnceLock<String>,
    pub(super) library: Arc<Library>,
}

#[derive(Default)]
struct Slot {
    /// A failed launch is kept, so that the remaining scripts do not each try again.
    browser: Mutex<Option<Result<Browser>>>,
    /// Each script that uses it holds a clone.
    seat: Seat,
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
            product: OnceLock::new(),
        }
    }

    /// The browser's name and version, once it has started.
    pub fn product(&self) -> Option<&str> {
        self.product.get().map(String::as_str)
    }

    pub fn options(&self) -> &BrowserOptions {
        &self.options
    }

    /// Starts the browser ahead of need. The scripts that need it learn of a failure.
    pub async fn warm_up(self: Arc<Self>) {
        let _ = self.session(false).await;
    }

    /// Of several remote browsers, the least busy.
    pub(super) async fn session(&self, has_media: bool) -> Result<(Session, Seat)> {
        let remote = 0..self.options.remote.len();
        let chosen = remote.min_by_key(|each| Arc::strong_count(&self.slots[*each].seat));
        let slot = &self.slots[chosen.unwrap_or(usize::from(has_media))];
        let seat = slot.seat.clone();
        let mut current = slot.browser.lock().await;
        current.take_if(|launched| {
            launched.as_ref().is_ok_and(|browser| browser.session.cause_of_end().is_some())
        });
        let launched = match &mut *current {
            Some(launched) => launched,
            absent => absent.insert(self.start(chosen, has_media).await),
        };
        let browser = launched.as_ref().map_err(Clone::clone)?;
        self.product.get_or_init(|| browser.product.clone());
        Ok((browser.session.clone(), seat))
    }

    pub(super) fn keep(&self, wiping: JoinHandle<Option<Wiped>>) {
        self.spares.lock().unwrap_or_else(PoisonError::into_inner).push_back(wiping);
    }

    pub(super) async fn spare(&self) -> Option<Wiped> {
        let wiping = self.spares.lock().unwrap_or_else(PoisonError::into_inner).pop_front()?;
        wiping.await.ok()?.filter(|wiped| wiped.browser.cause_of_end().is_none())
    }

    async fn start(&self, remote: Option<usize>, has_media: bool) -> Result<Browser> {
        let browser = match remote {
            Some(position) => Browser::connect(&self.options.remote[position]).await?,
            None => Browser::launch(&self.options, has_media).await?,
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
