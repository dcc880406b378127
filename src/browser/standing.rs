//! The commands that hold for all of a script's tabs and frames, later ones included.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::emulation::SetFocusEmulationEnabledParams;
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
use super::{BrowserError, Deadline, Result, emulation, hooks, mock};

const WORKER_LIMIT: Duration = Duration::from_secs(1);

pub struct Standing(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    coverage: Option<Arc<Collector>>,
    members: Vec<Member>,
    /// With their browser contexts.
    workers: Vec<(Session, String)>,
    /// With the browser context that each is for, if it is not for all.
    commands: Vec<(Option<String>, Raw)>,
    injected: Vec<String>,
    /// Code that tells a document what has been copied.
    clipboard: Option<String>,
    /// Whether the browser asks for a password at a 401.
    has_login_prompt: bool,
    /// The script works in somebody else's tab, with their clipboard.
    is_guest: bool,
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
    clipboard: Option<BoxFuture<'static, Result<Injected>>>,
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
        session.post(Raw::new("DOMStorage.enable", json!({})));
        // Chrome pauses a worker even if it is not attached, so it must be, to be let go.
        session.post(auto_attach(&["iframe", "worker", "worklet", "service_worker"]));
        inner.is_guest |= kind == Kind::Existing;
        hooks::add(session, !inner.is_guest);
        if inner.has_login_prompt && !inner.is_guest {
            session.post(mock::intercept());
        }
        if matches!(kind, Kind::Tab | Kind::Popup) {
            session.post(emulation::desktop(emulation::VIEWPORT));
        }
        if is_tab {
            session.post(SetFocusEmulationEnabledParams::new(true));
        }
        inner.coverage.iter().for_each(|collector| collector.start(session, kind != Kind::Tab));
        inner.commands_for(context).for_each(|command| session.post(command.clone()));
        let clipboard = inner.clipboard.as_ref().map(|source| run_everywhere(session, source));
        let injected = inner.injected.iter().map(|source| inject(session, source)).collect();
        session.post(RunIfWaitingForDebuggerParams {});
        inner.members.push(Member {
            session: session.clone(),
            context: context.to_owned(),
            is_tab,
            injected,
            clipboard,
        });
    }

    /// Lets a worker run. Its console, errors and requests count as the page's, and it has the
    /// page's network.
    pub fn set_up_worker(&self, session: &Session, context: &str) {
        let mut inner = self.lock();
        session.post(runtime::EnableParams::default());
        session.post(network::EnableParams::default());
        session.post(auto_attach(&["worker"]));
        // A shared worker that is running cannot be made to wait for mocks any more.
        session.post(mock::intercept());
        let commands = inner.commands_for(context).filter(|command| is_for_workers(command));
        commands.for_each(|command| session.post(command.clone()));
        session.post(RunIfWaitingForDebuggerParams {});
        inner.workers.push((session.clone(), context.to_owned()));
    }

    /// Makes a command hold in one browser context, or in all.
    pub async fn add(&self, context: Option<&str>, command: Raw) -> Result<()> {
        let mut workers = Vec::new();
        let (tabs, frames): (Vec<_>, Vec<_>) = {
            let mut inner = self.lock();
            inner.commands.push((context.map(str::to_owned), command.clone()));
            let applies =
                |own: &str| is_for_workers(&command) && context.is_none_or(|it| it == own);
            let own = inner.workers.iter().filter(|(_, context)| applies(context));
            workers.extend(own.map(|(worker, _)| worker.send(command.clone())));
            let members = inner
                .members
                .iter()
                .filter(|member| context.is_none_or(|context| member.context == context));
            members
                .map(|member| (member.is_tab, member.session.send(command.clone())))
                .partition(|(is_tab, _)| *is_tab)
        };
        // A service worker that has been stopped answers only when it starts again.
        Deadline::after(WORKER_LIMIT).limit(join_all(workers)).await;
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

    /// Runs `source` in every document, now and later, in place of what was given before.
    pub fn set_clipboard(&self, source: String) {
        let mut inner = self.lock();
        for Member { session, clipboard, .. } in &mut inner.members {
            let earlier = clipboard.replace(run_everywhere(session, &source));
            tokio::spawn(withdraw(session.clone(), Vec::from_iter(earlier)));
        }
        inner.clipboard = Some(source);
    }

    pub fn expect_login_prompt(&self) {
        self.lock().has_login_prompt = true;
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
            withdraw(session, scripts).await;
        }
    }

    pub fn forget_sessions(&self) {
        let Inner { members, workers, .. } = std::mem::take(&mut *self.lock());
        let workers = workers.iter().map(|(worker, _)| worker);
        members.iter().map(|member| &member.session).chain(workers).for_each(Session::forget);
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Inner {
    fn commands_for(&self, context: &str) -> impl Iterator<Item = &Raw> {
        let applies = move |only: &Option<String>| only.as_ref().is_none_or(|only| only == context);
        self.commands.iter().filter(move |(only, _)| applies(only)).map(|(_, command)| command)
    }
}

fn is_for_workers(command: &Raw) -> bool {
    command.method.starts_with("Network.")
}

async fn withdraw(session: Session, scripts: Vec<BoxFuture<'static, Result<Injected>>>) {
    // A tab or frame that has gone needs nothing withdrawn.
    for Injected { identifier } in join_all(scripts).await.into_iter().flatten() {
        let _ = session.send(RemoveScriptToEvaluateOnNewDocumentParams::new(identifier)).await;
    }
}

fn run_everywhere(session: &Session, source: &str) -> BoxFuture<'static, Result<Injected>> {
    let script = AddScriptToEvaluateOnNewDocumentParams::new(source);
    session
        .call(AddScriptToEvaluateOnNewDocumentParams { run_immediately: Some(true), ..script })
        .boxed()
}

fn inject(session: &Session, source: &str) -> BoxFuture<'static, Result<Injected>> {
    session.call(AddScriptToEvaluateOnNewDocumentParams::new(source)).boxed()
}
