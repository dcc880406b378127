//! One script's use of the browser: its users, each with a context that shares no storage with
//! any other, and their tabs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::{
    BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use chromiumoxide::cdp::browser_protocol::target::{
    CreateBrowserContextParams, CreateTargetParams, DisposeBrowserContextParams,
};
use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::json;

use super::connection::Session;
use super::pool::Seat;
use super::reuse::Wiped;
use super::shared::{Shared, TabListener};
use super::wire::Raw;
use super::{BrowserError, BrowserPool, Deadline, Page, Result, clipboard};

const SPARE_TIMEOUT: Duration = Duration::from_secs(5);
const OPEN_TIMEOUT: Duration = Duration::from_secs(60);

/// Nothing is opened until a page is needed. Dropping it discards the contexts.
pub struct Visit {
    pool: Arc<BrowserPool>,
    pub(super) shared: Arc<Shared>,
    /// Where Chrome puts downloads.
    pub downloads: PathBuf,
    /// Whether its pages get a fake camera and microphone.
    pub wants_media: bool,
    users: Vec<User>,
    seats: Vec<Seat>,
    /// How many scripts have had its tab before.
    uses: usize,
    user_name: String,
}

pub(super) struct User {
    name: String,
    browser: Session,
    /// Empty for that of an existing tab.
    context: String,
    /// The tabs that the script has been in. The first is the main one, and the last the current.
    pub trail: Vec<Page>,
}

impl Visit {
    pub fn new(pool: Arc<BrowserPool>) -> Visit {
        let shared = Shared::new(&pool);
        let user_name = "main".to_owned();
        Visit {
            pool,
            shared: shared.into(),
            downloads: PathBuf::new(),
            users: Vec::new(),
            seats: Vec::new(),
            uses: 0,
            wants_media: false,
            user_name,
        }
    }

    /// The current user's current tab, opened if need be.
    pub async fn page(&mut self) -> Result<Page> {
        if let Some(page) = self.user().and_then(|user| user.trail.last()) {
            return Ok(page.clone());
        }
        match self.pool.options().tab.clone().filter(|_| self.users.is_empty()) {
            Some(tab) => self.enter_existing(&tab).await,
            None => match self.take_over_spare().await {
                Some(page) => Ok(page),
                None => self.new_tab().await,
            },
        }
    }

    async fn take_over_spare(&mut self) -> Option<Page> {
        let pool = Some(&self.pool).filter(|_| self.users.is_empty() && !self.wants_media)?;
        let Wiped { browser, context, tab, uses } = pool.spare().await?;
        self.add_user(&browser, context);
        let attach = Raw::new("Target.attachToTarget", json!({"targetId": tab, "flatten": true}));
        let attaching = async {
            browser.send(attach).await.ok()?;
            let page = self.tab_where(|page| page.id == tab).await;
            page.wait_until_set_up().await.ok().map(|()| page)
        };
        let Some(page) = Deadline::after(SPARE_TIMEOUT).limit(attaching).await.flatten() else {
            // It has died while it waited, which is nothing to this script.
            self.users.pop().inspect(User::leave);
            self.shared.tabs.send_replace(Vec::new());
            self.shared.journal.send_modify(|journal| journal.alarm = None);
            return None;
        };
        self.uses = uses + 1;
        self.switch_to(page.clone());
        Some(page)
    }

    /// The tab is left as it is: its size, its page and its cookies, and afterwards open.
    async fn enter_existing(&mut self, id: &str) -> Result<Page> {
        let (browser, _) = self.pool.session(false).await?;
        let ask = |method, params| browser.call::<serde_json::Value, _>(Raw::new(method, params));
        let info = ask("Target.getTargetInfo", json!({"targetId": id}));
        let attached = ask("Target.attachToTarget", json!({"targetId": id, "flatten": true}));
        let (info, attached) =
            futures_util::future::try_join(info, attached).await.map_err(|error| {
                BrowserError::Unavailable(format!("cannot attach to the tab {id}: {error}"))
            })?;
        let session = browser.with_id(attached["sessionId"].as_str());
        let page = Page::adopt_existing(
            session,
            id,
            info["targetInfo"]["url"].as_str().unwrap_or_default(),
            &self.shared,
        );
        self.shared.tabs.send_modify(|tabs| tabs.push(page.clone()));
        self.users.push(User {
            name: self.user_name.clone(),
            browser,
            context: String::new(),
            trail: vec![page.clone()],
        });
        page.answer(Deadline::after(OPEN_TIMEOUT), page.wait_until_set_up()).await.map(|()| page)
    }

    /// The current tab, if one has been opened.
    pub fn open_page(&self) -> Option<&Page> {
        self.user()?.trail.iter().rfind(|page| !page.is_closed())
    }

    /// A browser that shuts down closes its tabs first. This tells, if it has gone within `patience`.
    pub async fn cause_of_closing(&self, patience: Duration) -> Option<String> {
        let user = self.user().filter(|user| user.trail.iter().all(Page::is_closed))?;
        let limit = Deadline::after(patience);
        while user.browser.cause_of_end().is_none() && !limit.has_passed() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        user.browser.cause_of_end().map(|cause| cause.to_string())
    }

    pub fn has_reused_tab(&self) -> bool {
        self.uses > 0
    }

    pub fn user_name(&self) -> &str {
        &self.user_name
    }

    pub fn become_user(&mut self, name: &str) {
        name.clone_into(&mut self.user_name);
    }

    pub async fn new_tab(&mut self) -> Result<Page> {
        let page = self.create_tab().await?;
        self.switch_to(page.clone());
        Ok(page)
    }

    /// A tab of our own, whose requests are not the script's.
    pub(super) async fn spare_tab(&mut self) -> Result<Page> {
        let spare = self.create_tab().await?;
        spare.activity.send_modify(|activity| activity.is_spare = true);
        Ok(spare)
    }

    /// Opens a tab for the current user, without going there.
    async fn create_tab(&mut self) -> Result<Page> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            target_id: String,
        }
        let browser = match self.user() {
            Some(user) => user.browser.clone(),
            None => {
                let (browser, seat) = self.pool.session(self.wants_media).await?;
                self.seats.push(seat);
                browser
            }
        };
        let opening = async {
            let context = self.context(&browser).await?;
            if context.is_empty() {
                return Err(BrowserError::Misuse(
                    "with `--tab`, a script cannot open another".to_owned(),
                ));
            }
            let tab = CreateTargetParams {
                browser_context_id: Some(context.into()),
                ..CreateTargetParams::new("about:blank")
            };
            let Created { target_id } = browser.call(tab).await?;
            let page = self.tab_where(|page| page.id == target_id).await;
            page.wait_until_set_up().await.map(|()| page)
        };
        Deadline::after(OPEN_TIMEOUT).limit(opening).await.unwrap_or_else(|| {
            let frozen = BrowserError::Unavailable(format!(
                "the browser did not open a tab within {OPEN_TIMEOUT:?}"
            ));
            browser.end(frozen.clone());
            Err(frozen)
        })
    }

    async fn context(&mut self, browser: &Session) -> Result<String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            browser_context_id: String,
        }
        if let Some(user) = self.user() {
            return Ok(user.context.clone());
        }
        // Somebody else's browser must not keep it if this process is killed.
        let create =
            CreateBrowserContextParams { dispose_on_detach: Some(true), ..Default::default() };
        let Created { browser_context_id: context } = browser.call(create).await?;
        browser.post(clipboard::allow_copying(context.clone().into()));
        self.add_user(browser, context.clone());
        Ok(context)
    }

    fn add_user(&mut self, browser: &Session, context: String) {
        browser.listen_for_tabs(&context, Some(Arc::new(TabListener(self.shared.clone()))));
        if !self.pool.product().is_some_and(|product| product.starts_with("HeadlessChrome")) {
            self.shared.standing.expect_login_prompt();
        }
        browser.post(SetDownloadBehaviorParams {
            browser_context_id: Some(context.clone().into()),
            events_enabled: Some(true),
            download_path: Some(self.downloads.to_string_lossy().into_owned()),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::AllowAndName)
        });
        self.users.push(User {
            name: self.user_name.clone(),
            browser: browser.clone(),
            context,
            trail: Vec::new(),
        });
    }

    pub(super) async fn tab_where(&self, is_wanted: impl Fn(&Page) -> bool) -> Page {
        let mut tabs = self.shared.tabs.subscribe();
        loop {
            if let Some(page) = tabs.borrow_and_update().iter().find(|page| is_wanted(page)) {
                return page.clone();
            }
            let _ = tabs.changed().await;
        }
    }

    pub(super) fn switch_to(&mut self, page: Page) {
        if let Some(user) = self.users.iter_mut().find(|user| user.name == self.user_name) {
            user.trail.push(page);
        }
    }

    pub(super) fn user(&self) -> Option<&User> {
        self.users.iter().find(|user| user.name == self.user_name)
    }

    /// Each user's browser session and context.
    pub(super) fn contexts(&self) -> impl Iterator<Item = (&Session, Option<BrowserContextId>)> {
        self.users.iter().map(|user| (&user.browser, context_id(&user.context)))
    }

    pub fn inject(&self, source: &str) {
        self.shared.standing.inject(source);
    }

    pub async fn clear_injected(&mut self, deadline: Deadline) -> Result<()> {
        let page = self.page().await?;
        page.answer(deadline, self.shared.standing.clear_injected().map(Ok)).await
    }
}

/// `None` stands for the browser's default context.
pub fn context_id(context: &str) -> Option<BrowserContextId> {
    (!context.is_empty()).then(|| context.to_owned().into())
}

impl User {
    fn leave(&self) {
        self.browser.listen_for_tabs(&self.context, None);
        match context_id(&self.context) {
            Some(context) => self.browser.post(DisposeBrowserContextParams::new(context)),
            None => self.browser.post(Raw::new(
                "Target.detachFromTarget",
                json!({"sessionId": self.trail[0].session.id()}),
            )),
        }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let is_plain = self.pool.options().reuses_tabs
            && !self.wants_media
            && self.users.len() == 1
            && !self.downloads.exists();
        let tabs = self.shared.tabs.borrow().clone();
        match (&tabs[..], tokio::runtime::Handle::try_current()) {
            ([tab], Ok(runtime)) if is_plain && tab.only_origin().is_some() => {
                self.pool.keep(runtime.spawn(tab.clone().wiped(self.uses)))
            }
            _ => {
                self.users.iter().for_each(User::leave);
                self.shared.forget();
            }
        }
    }
}
