//! What the tabs of one script share, and how a new tab joins them.

use std::sync::Arc;

use tokio::sync::watch;

use super::connection::{Listener, Session};
use super::coverage::Collector;
use super::journal::Journal;
use super::mock::Mocks;
use super::scripts::Library;
use super::standing::Standing;
use super::wire::{Attached, Event};
use super::{BrowserError, BrowserPool, Page};

pub struct Shared {
    pub journal: watch::Sender<Journal>,
    pub standing: Standing,
    pub mocks: Mocks,
    pub coverage: Option<Arc<Collector>>,
    pub library: Arc<Library>,
    /// Somebody else has started the browser, perhaps on another machine.
    pub is_remote: bool,
    /// An expression that must hold in each new document before an action.
    pub ready: Option<String>,
    /// In the order of their opening, closed ones included.
    pub tabs: watch::Sender<Vec<Page>>,
}

impl Shared {
    pub fn new(pool: &BrowserPool) -> Shared {
        let options = pool.options();
        let collector = options.coverage.then(Arc::<Collector>::default);
        Shared {
            journal: watch::Sender::new(Journal {
                fail_on_page_error: options.fail_on_page_error,
                run_credentials: options.credentials.clone(),
                ..Journal::default()
            }),
            standing: Standing::new(collector.clone()),
            mocks: Mocks::default(),
            coverage: collector,
            library: pool.library.clone(),
            is_remote: !options.remote.is_empty(),
            ready: options.ready.clone(),
            tabs: watch::Sender::default(),
        }
    }

    pub(super) fn forget(&self) {
        self.standing.forget_sessions();
        // The tabs and what they share refer to each other.
        self.tabs.send_replace(Vec::new());
    }
}

/// Hears of a context's new tabs, and of downloads.
pub struct TabListener(pub Arc<Shared>);

impl Listener for TabListener {
    fn hear(&self, browser: &Session, event: Event) {
        if event.method.starts_with("Browser.download") {
            return self.0.journal.send_modify(|journal| journal.hear_download(event));
        }
        let Some(attached) = event.read::<Attached>() else { return };
        if attached.target_info.r#type == "shared_worker" {
            // Its id is that of the request for its script, whose end only its own session tells.
            let tabs = self.0.tabs.borrow().clone();
            let has_asked = |tab: &&Page| {
                tab.activity.borrow().requests.is_pending(&attached.target_info.target_id)
            };
            let tab = tabs.iter().find(has_asked).or(tabs.iter().rfind(|tab| !tab.is_closed()));
            return tab.into_iter().for_each(|tab| tab.adopt_frame(browser, attached.clone()));
        }
        let Attached { session_id, target_info } = attached;
        let page = Page::adopt(browser.with_id(Some(&session_id)), target_info, &self.0);
        self.0.tabs.send_modify(|tabs| tabs.push(page));
    }

    fn ended(&self, _: &BrowserError) {}
}
