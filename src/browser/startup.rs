//! Holds actions back while a page is still starting, when a click would find no handler.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;

use super::activity::Activity;
use super::awaited::{Cause, SETTLE_LIMIT};
use super::connection::Session;
use super::hooks::BINDING;
use super::journal::Journal;
use super::network::Kind;
use super::wire::Event;
use super::{BrowserError, Deadline, Page, Result, Visit};

/// How long a module that was only preloaded may lie unused before it is taken not to matter.
const UNUSED_LIMIT: Duration = Duration::from_secs(2);

/// Of the tab's current document.
#[derive(Default)]
pub struct Startup {
    /// How many modules are being compiled or instantiated, by session and execution context.
    compiling: HashMap<(String, i64), i32>,
    has_compiled: bool,
    /// A module has arrived, and the page has until then to start on it.
    unused: Option<Deadline>,
    /// The scripts that the document fetches as it starts, and `ready`, have been waited for.
    has_started: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContextEvent {
    execution_context_id: Option<i64>,
    name: Option<String>,
    payload: Option<String>,
}

impl Startup {
    pub fn hear(&mut self, session: &Session, event: Event) -> Option<()> {
        let details: ContextEvent = event.read()?;
        match event.method {
            "Runtime.bindingCalled" if details.name? == BINDING => {
                let change: i32 = details.payload?.parse().ok()?;
                (self.has_compiled, self.unused) = (true, None);
                *self
                    .compiling
                    .entry((session.id().to_owned(), details.execution_context_id?))
                    .or_default() += change;
            }
            "Runtime.executionContextDestroyed" | "Runtime.executionContextsCleared" => {
                self.forget(session, details.execution_context_id)
            }
            _ => {}
        }
        Some(())
    }

    pub fn forget(&mut self, session: &Session, context: Option<i64>) {
        self.compiling.retain(|(id, each), _| {
            id != session.id() || context.is_some_and(|context| context != *each)
        });
    }

    pub fn web_assembly_arrived(&mut self) {
        self.unused = (!self.has_compiled).then(|| Deadline::after(UNUSED_LIMIT));
    }
}

impl Activity {
    /// The WebAssembly that is on its way.
    fn web_assembly(&self) -> Option<String> {
        let is_compiling = self.startup.compiling.values().any(|count| *count > 0);
        self.requests
            .pending_of(Kind::WebAssembly)
            .or(is_compiling.then(|| "it is being compiled".to_owned()))
    }

    /// Whether something is on its way that may bring WebAssembly with it.
    fn may_start(&self) -> bool {
        self.startup.unused.is_some()
            || (!self.startup.has_started && self.requests.pending_of(Kind::Script).is_some())
    }
}

impl Visit {
    /// Lets what the last line has set going bring its error, where that fails the script, or the
    /// dialog that the script has an answer for.
    pub async fn await_late_errors(&self, deadline: Deadline) {
        let can_fail = |page: &&Page| {
            let is_awaited = |it: &Journal| it.fail_on_page_error || !it.dialog_answers.is_empty();
            let is_awaited = is_awaited(&self.shared.journal.borrow());
            is_awaited || page.activity.borrow().startup.has_compiled
        };
        if let Some(page) = self.open_page().filter(can_fail) {
            let _ = page.settle(deadline).await;
        }
    }
}

impl Page {
    pub(super) fn is_starting(&self) -> bool {
        let activity = self.activity.borrow();
        activity.web_assembly().is_some() || activity.may_start()
    }

    /// Waits until input with no element can be sent.
    pub(super) async fn prepare_input(&self, deadline: Deadline) -> Result<()> {
        self.wait_until_started(deadline).await?;
        self.begin(Cause::Input);
        Ok(())
    }

    pub(super) fn mark_started(&self) {
        self.activity.send_modify(|activity| activity.startup.has_started = true);
        self.begin(Cause::Input);
    }

    /// Waits for the load, for WebAssembly, and for the suite's `ready` expression.
    pub(super) async fn wait_until_started(&self, deadline: Deadline) -> Result<()> {
        self.follow_navigation(deadline).await?;
        let wants_ready = !self.activity.borrow().startup.has_started && self.document() > 0;
        let patience = Deadline::after(SETTLE_LIMIT.min(deadline.remaining() / 2));
        while self.is_starting() {
            let loading = self.activity.borrow().web_assembly();
            match loading {
                Some(what) => self.wait_for_web_assembly(&what, deadline).await?,
                None => self.wait_for_scripts(patience).await?,
            }
            // What has arrived gets to run, and to ask for more.
            self.draw_frame(deadline).await?;
        }
        match self.shared.ready.as_deref().filter(|_| wants_ready) {
            Some(ready) => self.wait_for(ready, deadline).await.map_err(|error| match error {
                BrowserError::No(reason) => {
                    BrowserError::PageBroken(format!("the page is not `ready`: {reason}"))
                }
                other => other,
            }),
            None => Ok(()),
        }
    }

    async fn wait_for_web_assembly(&self, what: &str, deadline: Deadline) -> Result<()> {
        let Some(arrived) =
            deadline.limit(self.until(|activity| activity.web_assembly().is_none())).await
        else {
            let reason = format!("the page's WebAssembly is still loading: {what}");
            return Err(BrowserError::No(format!("timed out after {deadline}: {reason}")));
        };
        self.note("[waited for the page's WebAssembly]".to_owned());
        arrived
    }

    /// What takes too long is taken not to matter, and is not waited for again.
    async fn wait_for_scripts(&self, patience: Deadline) -> Result<()> {
        let limit = self.activity.borrow().startup.unused.unwrap_or(patience);
        let is_decided =
            |activity: &Activity| !activity.may_start() || activity.web_assembly().is_some();
        limit.limit(self.until(is_decided)).await.unwrap_or_else(|| {
            self.activity.send_modify(|Activity { startup, .. }| {
                startup.has_started |= startup.unused.take().is_none()
            });
            Ok(())
        })
    }
}
