//! One tab, and how calls to it are bounded.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::GetFrameTreeParams;
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, TerminateExecutionParams};
use serde_json::Value;
use tokio::sync::watch;

use super::activity::Activity;
use super::connection::Session;
use super::navigation::Frames;
use super::shared::Shared;
use super::standing::Kind;
use super::wire::{Raw, TargetInfo};
use super::world::Helper;
use super::{BrowserError, Deadline, Result};

/// A handle: clones refer to the same tab.
#[derive(Clone)]
pub struct Page {
    /// The tab's id, which is also its main frame's.
    pub(super) id: String,
    pub(super) context: String,
    pub(super) is_popup: bool,
    pub(super) session: Session,
    pub(super) shared: Arc<Shared>,
    pub(super) activity: Arc<watch::Sender<Activity>>,
    /// By frame id.
    pub(super) helpers: Arc<Mutex<HashMap<String, Helper>>>,
    /// Held while a picture is taken. True once one has resized the view, until a camera sees that.
    pub(super) was_reshaped: Arc<tokio::sync::Mutex<bool>>,
}

impl Page {
    /// Takes charge of a tab that has just been attached.
    pub(super) fn adopt(session: Session, target: TargetInfo, shared: &Arc<Shared>) -> Page {
        let mut has_url = None;
        if target.opener_id.is_some() {
            shared.journal.send_modify(|journal| has_url = journal.opening.pop_front());
        }
        let frames = Frames::new(&target.target_id, has_url == Some(true));
        let kind = if target.opener_id.is_some() { Kind::Popup } else { Kind::Tab };
        Page::new(
            session,
            target.target_id,
            target.browser_context_id.unwrap_or_default(),
            frames,
            kind,
            shared,
        )
    }

    /// Takes charge of somebody else's tab, which shows `url`.
    pub(super) fn adopt_existing(
        session: Session,
        id: &str,
        url: &str,
        shared: &Arc<Shared>,
    ) -> Page {
        Page::new(
            session,
            id.to_owned(),
            String::new(),
            Frames::showing(id, url),
            Kind::Existing,
            shared,
        )
    }

    fn new(
        session: Session,
        id: String,
        context: String,
        frames: Frames,
        kind: Kind,
        shared: &Arc<Shared>,
    ) -> Page {
        let page = Page {
            id,
            context,
            is_popup: kind == Kind::Popup,
            session,
            shared: shared.clone(),
            activity: watch::Sender::new(Activity { frames, ..Activity::default() }).into(),
            helpers: Arc::default(),
            was_reshaped: Arc::default(),
        };
        page.session.listen(page.clone());
        shared.standing.set_up(&page.session, &page.context, kind);
        page
    }

    /// The page takes calls in order, so any reply shows that the earlier ones are done.
    pub(super) async fn wait_until_set_up(&self) -> Result<()> {
        self.session.send(GetFrameTreeParams {}).await.map(drop)
    }

    pub(super) fn browser(&self) -> Session {
        self.session.with_id(None)
    }

    /// Sends any protocol command to the tab, and returns its result.
    pub async fn call_protocol(
        &self,
        method: &str,
        params: Value,
        deadline: Deadline,
    ) -> Result<Value> {
        self.forbid_reuse();
        match self.answer(deadline, self.session.call(Raw::new(method, params))).await {
            Err(BrowserError::Protocol { message, .. })
                if message.contains("wasn't found") || message.contains("Invalid parameters") =>
            {
                Err(BrowserError::Misuse(format!("{method}: {message}")))
            }
            Err(refused @ BrowserError::Protocol { .. }) => {
                Err(BrowserError::No(refused.to_string()))
            }
            result => result,
        }
    }

    /// The main frame's URL, known even when the page does not answer.
    pub fn last_url(&self) -> String {
        self.activity.borrow().frames.main().url.clone()
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self.activity.borrow().ended, Some(BrowserError::TabClosed))
    }

    /// For what may rightly end with the tab closing itself.
    pub(super) fn unless_it_closes(&self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(BrowserError::TabClosed) => self.note("[the tab has closed itself]".to_owned()),
            other => other?,
        }
        Ok(())
    }

    pub(super) fn note(&self, note: String) {
        self.shared.journal.send_modify(|journal| journal.notes.push(note));
    }

    /// Changes what nobody waits for.
    pub(super) fn remember(&self, change: impl FnOnce(&mut Activity)) {
        self.activity.send_if_modified(|activity| {
            change(activity);
            false
        });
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
        let awaited = self.activity.borrow().frames.main().awaited.clone();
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
