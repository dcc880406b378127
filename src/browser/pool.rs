//! Owns the run's browser: starts it when a page is first needed, and again if it has died.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tokio::sync::Mutex;

use super::connection::Session;
use super::launch::Browser;
use super::scripts::Library;
use super::{ExistingTab, Result};
use crate::redact::KnownSecrets;

pub struct BrowserOptions {
    pub program: Option<PathBuf>,
    pub arguments: Vec<String>,
    /// In place of a browser of our own.
    pub tab: Option<ExistingTab>,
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
    /// A failed launch is kept, so that the remaining scripts do not each try again.
    /// The second has a fake camera and microphone.
    current: [Mutex<Option<Result<Browser>>>; 2],
    product: OnceLock<String>,
    pub(super) library: Arc<Library>,
}

impl BrowserPool {
    pub fn new(options: BrowserOptions) -> BrowserPool {
        BrowserPool {
            options,
            library: Arc::default(),
            current: Default::default(),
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

    pub(super) async fn session(&self, has_media: bool) -> Result<Session> {
        let mut current = self.current[usize::from(has_media)].lock().await;
        current.take_if(|launched| {
            launched.as_ref().is_ok_and(|browser| browser.session.cause_of_end().is_some())
        });
        let launched = match &mut *current {
            Some(launched) => launched,
            absent => absent.insert(match &self.options.tab {
                Some(tab) => Browser::attach(tab.port).await,
                None => Browser::launch(&self.options, has_media).await,
            }),
        };
        let browser = launched.as_ref().map_err(Clone::clone)?;
        self.product.get_or_init(|| browser.product.clone());
        Ok(browser.session.clone())
    }

    pub async fn close(&self) {
        for current in &self.current {
            if let Some(Ok(browser)) = current.lock().await.take() {
                browser.close().await;
            }
        }
    }
}
