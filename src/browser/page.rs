//! One tab in a browser context of its own, which shares no storage with any other.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::{
    BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use chromiumoxide::cdp::browser_protocol::emulation::{
    SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams,
};
use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams,
    ScriptIdentifier,
};
use chromiumoxide::cdp::browser_protocol::target::{
    AttachToTargetParams, CreateBrowserContextParams, CreateTargetParams,
    DisposeBrowserContextParams, TargetId,
};
use chromiumoxide::cdp::browser_protocol::{network, page};
use chromiumoxide::cdp::js_protocol::runtime::{self, EvaluateParams, TerminateExecutionParams};
use serde::Deserialize;
use tokio::sync::watch;

use super::activity::Activity;
use super::connection::Session;
use super::coverage::Collected;
use super::helper::Helper;
use super::{BrowserError, Deadline, Result};

pub const VIEWPORT: (i64, i64) = (1280, 720);

/// Dropping a page discards its context.
pub struct Page {
    pub(super) browser: Session,
    pub(super) session: Session,
    pub(super) context: BrowserContextId,
    pub(super) activity: Arc<watch::Sender<Activity>>,
    pub(super) helper: Mutex<Option<Helper>>,
    pub(super) coverage: Option<Collected>,
    injected: Vec<ScriptIdentifier>,
}

impl Page {
    pub(super) async fn open(browser: Session, coverage: bool) -> Result<Page> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Context {
            browser_context_id: BrowserContextId,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Target {
            target_id: TargetId,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Attached {
            session_id: String,
        }
        let Context { browser_context_id: context } =
            browser.call(CreateBrowserContextParams::default()).await?;
        browser.post(SetDownloadBehaviorParams {
            browser_context_id: Some(context.clone()),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::Deny)
        });
        let tab = CreateTargetParams {
            browser_context_id: Some(context.clone()),
            ..CreateTargetParams::new("about:blank")
        };
        let Target { target_id } = browser.call(tab).await?;
        let attach = AttachToTargetParams { target_id: target_id.clone(), flatten: Some(true) };
        let Attached { session_id } = browser.call(attach).await?;

        let mut activity = Activity::default();
        // A tab's main frame has the tab's id.
        activity.navigation.frame_id = target_id.into();
        activity.navigation.url = "about:blank".to_owned();
        let activity = Arc::new(watch::Sender::new(activity));
        let session = browser.attached(session_id, activity.clone());
        let mut page = Page {
            browser,
            session,
            context,
            activity,
            helper: Mutex::default(),
            coverage: None,
            injected: Vec::new(),
        };

        let session = &page.session;
        tokio::try_join!(
            session.send(page::EnableParams::default()),
            session.send(runtime::EnableParams::default()),
            session.send(network::EnableParams::default()),
            session.send(SetDeviceMetricsOverrideParams::new(VIEWPORT.0, VIEWPORT.1, 1.0, false)),
            session.send(SetFocusEmulationEnabledParams::new(true)),
        )?;
        if coverage {
            page.start_coverage().await?;
        }
        Ok(page)
    }

    /// Runs `source` at the start of every later document.
    pub async fn inject(&mut self, source: &str, deadline: Deadline) -> Result<()> {
        #[derive(Deserialize)]
        struct Added {
            identifier: ScriptIdentifier,
        }
        let Added { identifier } = self
            .answer(
                deadline,
                self.session.call(AddScriptToEvaluateOnNewDocumentParams::new(source)),
            )
            .await?;
        self.injected.push(identifier);
        Ok(())
    }

    pub async fn clear_injected(&mut self, deadline: Deadline) -> Result<()> {
        for identifier in std::mem::take(&mut self.injected) {
            self.answer(
                deadline,
                self.session.send(RemoveScriptToEvaluateOnNewDocumentParams::new(identifier)),
            )
            .await?;
        }
        Ok(())
    }

    /// The main frame's URL, known even when the page does not answer.
    pub fn last_url(&self) -> String {
        self.activity.borrow().navigation.url.clone()
    }

    /// Why the tab can no longer be used, if it cannot.
    pub fn cause_of_end(&self) -> Option<BrowserError> {
        self.session.cause_of_end()
    }

    pub fn take_notes(&self) -> Vec<String> {
        self.take(|activity| activity.notes.take())
    }

    pub fn take_console(&self) -> Vec<String> {
        self.take(|activity| activity.console.take())
    }

    pub fn take_typed_passwords(&self) -> Vec<String> {
        self.take(|activity| std::mem::take(&mut activity.typed_passwords))
    }

    pub(super) fn take<T: Default>(&self, take: impl FnOnce(&mut Activity) -> T) -> T {
        let mut taken = T::default();
        self.activity.send_modify(|activity| taken = take(activity));
        taken
    }

    pub(super) fn note(&self, note: String) {
        self.activity.send_modify(|activity| activity.notes.push(note));
    }

    /// Waits for a state of the tab, or for its end. The caller sets the deadline.
    pub(super) async fn until(&self, holds: impl Fn(&Activity) -> bool) -> Result<()> {
        let mut changes = self.activity.subscribe();
        let ended = changes.wait_for(|activity| activity.ended.is_some() || holds(activity)).await;
        ended.ok().and_then(|activity| activity.ended.clone()).map_or(Ok(()), Err)
    }

    /// Awaits a call that a healthy page answers by the deadline.
    pub(super) async fn answer<T>(
        &self,
        deadline: Deadline,
        call: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        deadline.with_grace().limit(call).await.unwrap_or_else(|| Err(self.unblock()))
    }

    pub(super) async fn check_responsive(&self) -> Result<()> {
        match self
            .answer(Deadline::after(Duration::ZERO), self.session.send(EvaluateParams::new("0")))
            .await
        {
            Err(error) if !error.is_context_lost() => Err(error),
            _ => Ok(()),
        }
    }

    /// Names what keeps the page from answering, and ends it so that evidence can be taken.
    fn unblock(&self) -> BrowserError {
        let awaited = self.activity.borrow().navigation.awaited.clone();
        BrowserError::PageBroken(match awaited {
            Some(url) => {
                self.stop_loading();
                format!("the page is waiting for the server to answer {url}")
            }
            None => {
                self.session.post(TerminateExecutionParams {});
                "the page does not respond: it is in an endless loop, or blocked".to_owned()
            }
        })
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.session.forget();
        self.browser.post(DisposeBrowserContextParams::new(self.context.clone()));
    }
}
