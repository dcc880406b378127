//! The commands that hold for all of a script's tabs and frames, later ones included.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chromiumoxide::cdp::browser_protocol::emulation::{
    SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams,
};
use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams,
    ScriptIdentifier,
};
use chromiumoxide::cdp::browser_protocol::{network, page};
use chromiumoxide::cdp::js_protocol::runtime::{self, RunIfWaitingForDebuggerParams};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::json;

use super::connection::Session;
use super::coverage::Collector;
use super::wire::Raw;
use super::{BrowserError, Result, startup};

const VIEWPORT: (i64, i64) = (1280, 720);

pub struct Standing(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    coverage: Option<Arc<Collector>>,
    members: Vec<Member>,
    workers: Vec<Session>,
    /// With the browser context that each is for, if it is not for all.
    commands: Vec<(Option<String>, Raw)>,
    injected: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Tab,
    Popup,
    /// A tab that was there before the run.
    Existing,
    Frame,
}

struct Member {
    session: Session,
    context: String,
    is_tab: bool,
    injected: Vec<BoxFuture<'static, Result<Injected>>>,
}

#[derive(Deserialize)]
struct Injected {
    identifier: ScriptIdentifier,
}

/// Has new tabs or frames attached, and paused until they are set up.
pub fn auto_attach(kinds: &[&str]) -> Raw {
    let filter: Vec<_> = kinds.iter().map(|kind| json!({"type": kind})).collect();
    Raw::new(
        "Target.setAutoAttach",
        json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter}),
    )
}

impl Standing {
    pub fn new(coverage: Option<Arc<Collector>>) -> Standing {
        Standing(Mutex::new(Inner { coverage, ..Inner::default() }))
    }

    /// Sends a paused tab or frame all that holds for it, and lets it run.
    pub fn set_up(&self, session: &Session, context: &str, kind: Kind) {
        let is_tab = kind != Kind::Frame;
        let mut inner = self.lock();
        session.post(page::EnableParams::default());
        session.post(runtime::EnableParams::default());
        session.post(network::EnableParams::default());
        // Chrome pauses a worker even if it is not attached, so it must be, to be let go.
        session.post(auto_attach(&["iframe", "worker", "worklet", "service_worker"]));
        startup::add_hooks(session);
        if matches!(kind, Kind::Tab | Kind::Popup) {
            session.post(SetDeviceMetricsOverrideParams::new(VIEWPORT.0, VIEWPORT.1, 1.0, false));
        }
        if is_tab {
            session.post(SetFocusEmulationEnabledParams::new(true));
        }
        inner.coverage.iter().for_each(|collector| collector.start(session, kind != Kind::Tab));
        let applies = |only: &Option<String>| only.as_ref().is_none_or(|only| only == context);
        inner
            .commands
            .iter()
            .filter(|(only, _)| applies(only))
            .for_each(|(_, command)| session.post(command.clone()));
        let injected = inner.injected.iter().map(|source| inject(session, source)).collect();
        session.post(RunIfWaitingForDebuggerParams {});
        inner.members.push(Member {
            session: session.clone(),
            context: context.to_owned(),
            is_tab,
            injected,
        });
    }

    /// Lets a worker run. Its console, errors and requests count as the page's.
    pub fn set_up_worker(&self, session: &Session) {
        session.post(runtime::EnableParams::default());
        session.post(network::EnableParams::default());
        session.post(auto_attach(&["worker"]));
        session.post(RunIfWaitingForDebuggerParams {});
        self.lock().workers.push(session.clone());
    }

    /// Makes a command hold in one browser context, or in all.
    pub async fn add(&self, context: Option<&str>, command: Raw) -> Result<()> {
        let (tabs, frames): (Vec<_>, Vec<_>) = {
            let mut inner = self.lock();
            inner.commands.push((context.map(str::to_owned), command.clone()));
            let members = inner
                .members
                .iter()
                .filter(|member| context.is_none_or(|context| member.context == context));
            members
                .map(|member| (member.is_tab, member.session.send(command.clone())))
                .partition(|(is_tab, _)| *is_tab)
        };
        // Frames refuse what only a tab can do, and tabs of one process what is already in force.
        join_all(frames.into_iter().map(|(_, reply)| reply)).await;
        let mut replies = join_all(tabs.into_iter().map(|(_, reply)| reply)).await.into_iter();
        replies.find(|reply| !matches!(reply, Err(BrowserError::TabClosed))).transpose().map(drop)
    }

    /// Runs `source` at the start of every later document. Chrome keeps the order of calls.
    pub fn inject(&self, source: &str) {
        let mut inner = self.lock();
        inner.injected.push(source.to_owned());
        inner
            .members
            .iter_mut()
            .for_each(|member| member.injected.push(inject(&member.session, source)));
    }

    pub async fn clear_injected(&self) {
        let injected: Vec<_> = {
            let mut inner = self.lock();
            inner.injected.clear();
            inner
                .members
                .iter_mut()
                .map(|member| (member.session.clone(), std::mem::take(&mut member.injected)))
                .collect()
        };
        for (session, scripts) in injected {
            // A tab or frame that has gone needs nothing withdrawn.
            for Injected { identifier } in join_all(scripts).await.into_iter().flatten() {
                let _ =
                    session.send(RemoveScriptToEvaluateOnNewDocumentParams::new(identifier)).await;
            }
        }
    }

    pub fn forget_sessions(&self) {
        let Inner { members, workers, .. } = std::mem::take(&mut *self.lock());
        members.iter().map(|member| &member.session).chain(&workers).for_each(Session::forget);
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn inject(session: &Session, source: &str) -> BoxFuture<'static, Result<Injected>> {
    session.call(AddScriptToEvaluateOnNewDocumentParams::new(source)).boxed()
}
