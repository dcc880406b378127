//! Routes calls, replies and events over the browser's pipe.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use chromiumoxide::Command;
use chromiumoxide::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader,
};
use tokio::sync::{mpsc, oneshot};

use super::wire::{self, Attached, Event, Message};
use super::{BrowserError, Result};

const LARGEST_RESULT: u64 = 32 << 20;

/// Hears a session's events. It is called in the order of arrival, so by the time a reply is
/// read, every event sent before it has been heard.
pub trait Listener: Send + Sync {
    fn hear(&self, session: &Session, event: Event);
    fn ended(&self, cause: &BrowserError);
}

/// The browser's own session, or one attached to a tab.
#[derive(Clone)]
pub struct Session {
    connection: Arc<Connection>,
    id: Option<String>,
}

struct Connection {
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    routes: Mutex<Routes>,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    pending: HashMap<u64, PendingCall>,
    listeners: HashMap<String, Arc<dyn Listener>>,
    contexts: HashMap<String, Arc<dyn Listener>>,
    /// Why the browser (`None`) or a session can take no more calls.
    ended: HashMap<Option<String>, BrowserError>,
}

struct PendingCall {
    session: Option<String>,
    method: String,
    reply: oneshot::Sender<Result<Box<RawValue>>>,
}

impl Session {
    /// Starts talking to a browser, and returns its own session.
    pub fn connect(
        input: impl AsyncRead + Send + Unpin + 'static,
        mut output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Session {
        let (outgoing, mut queue) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            // In one write, nothing that the first call sets off can get ahead of the second.
            let mut messages = Vec::new();
            while queue.recv_many(&mut messages, usize::MAX).await > 0
                && output.write_all(&std::mem::take(&mut messages).concat()).await.is_ok()
            {
            }
        });
        let session = Session {
            connection: Arc::new(Connection { outgoing, routes: Mutex::default() }),
            id: None,
        };
        let browser = session.clone();
        tokio::spawn(async move {
            let mut input = BufReader::with_capacity(1 << 16, input);
            while let Some(message) = browser.read_message(&mut input).await {
                browser.route(&wire::without_lone_surrogates(&String::from_utf8_lossy(&message)));
            }
            browser.end(BrowserError::Unavailable("the browser has died".to_owned()));
        });
        session
    }

    /// Another session of the same connection; `None` is the browser's.
    pub fn with_id(&self, id: Option<&str>) -> Session {
        Session { connection: self.connection.clone(), id: id.map(str::to_owned) }
    }

    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or_default()
    }

    pub fn listen(&self, listener: impl Listener + 'static) {
        self.routes().listeners.insert(self.id().to_owned(), Arc::new(listener));
    }

    /// Sets who hears of the new tabs of a browser context.
    pub fn listen_for_tabs(&self, context: &str, listener: Option<Arc<dyn Listener>>) {
        match listener {
            Some(listener) => self.routes().contexts.insert(context.to_owned(), listener),
            None => self.routes().contexts.remove(context),
        };
    }

    /// Sends at once, so that calls made together travel together. Awaiting is optional.
    pub fn call<T: DeserializeOwned, C: Command>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<T>> + Send + use<T, C> {
        let method = command.identifier().into_owned();
        let reply = self.dispatch(
            &method,
            serde_json::value::to_raw_value(&command).expect("commands are plain data"),
        );
        async move {
            let result = reply.await.unwrap_or_else(|_| {
                Err(BrowserError::Unavailable("the browser has stopped".to_owned()))
            })?;
            serde_json::from_str(result.get()).map_err(|error| BrowserError::Protocol {
                method,
                message: format!("unexpected reply: {error}"),
            })
        }
    }

    /// A call whose reply holds nothing of use.
    pub fn send<C: Command>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<IgnoredAny>> + Send + use<C> {
        self.call(command)
    }

    /// A call that nobody waits for.
    pub fn post(&self, command: impl Command) {
        drop(self.send(command));
    }

    fn dispatch(
        &self,
        method: &str,
        params: Box<RawValue>,
    ) -> oneshot::Receiver<Result<Box<RawValue>>> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Call<'a> {
            id: u64,
            method: &'a str,
            params: Box<RawValue>,
            #[serde(skip_serializing_if = "Option::is_none")]
            session_id: &'a Option<String>,
        }
        let (reply, receiver) = oneshot::channel();
        let mut routes = self.routes();
        if let Some(cause) = routes.cause_of_end(&self.id) {
            let _ = reply.send(Err(cause));
            return receiver;
        }
        routes.last_id += 1;
        let id = routes.last_id;
        routes
            .pending
            .insert(id, PendingCall { session: self.id.clone(), method: method.to_owned(), reply });
        let mut message = serde_json::to_vec(&Call { id, method, params, session_id: &self.id })
            .expect("a call is plain data");
        message.push(0);
        // If the pipe has closed, the reader is about to fail this call.
        let _ = self.connection.outgoing.send(message);
        receiver
    }

    /// Empty for the result of JavaScript that is too large, whose call it fails.
    async fn read_message(&self, input: &mut (impl AsyncBufRead + Unpin)) -> Option<Vec<u8>> {
        let (mut message, mut is_dropped) = (Vec::new(), false);
        loop {
            let read = input.take(LARGEST_RESULT).read_until(0, &mut message).await;
            read.ok().filter(|length| *length > 0)?;
            let is_whole = message.pop_if(|last| *last == 0).is_some();
            is_dropped = is_dropped || (!is_whole && self.refuse_result(&message).is_some());
            if is_dropped {
                message.clear();
            }
            if is_whole {
                return Some(message);
            }
        }
    }

    fn refuse_result(&self, start: &[u8]) -> Option<()> {
        let id = start.strip_prefix(b"{\"id\":")?.split(|byte| *byte == b',').next()?;
        let id: u64 = str::from_utf8(id).ok()?.parse().ok()?;
        let is_it =
            |each: &u64, call: &mut PendingCall| *each == id && call.method.starts_with("Runtime.");
        let (_, call) = self.routes().pending.extract_if(is_it).next()?;
        let cause = format!("the result is past the limit of {} MiB", LARGEST_RESULT >> 20);
        let _ = call.reply.send(Err(BrowserError::PageBroken(cause)));
        Some(())
    }

    fn route(&self, json: &str) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Detached {
            session_id: String,
        }
        let Ok(message) = serde_json::from_str::<Message>(json) else { return };
        if let Some(id) = message.id {
            let Some(PendingCall { method, reply, .. }) = self.routes().pending.remove(&id) else {
                return;
            };
            let refusal = || BrowserError::Protocol {
                method,
                message: message.error.map(|error| error.message).unwrap_or_default(),
            };
            let _ = reply.send(message.result.ok_or_else(refusal));
            return;
        }
        let event = Event {
            method: message.method.unwrap_or_default(),
            params: message.params.map_or("{}", RawValue::get),
        };
        match (event.method, message.session_id) {
            ("Inspector.targetCrashed", id @ Some(_)) => {
                self.with_id(id).end(BrowserError::PageBroken("the tab crashed".to_owned()));
            }
            ("Target.detachedFromTarget", _) => {
                if let Some(Detached { session_id }) = event.read() {
                    self.with_id(Some(&session_id)).end(BrowserError::TabClosed);
                }
            }
            ("Target.attachedToTarget", None) => {
                let Some(Attached { session_id, target_info }) = event.read() else { return };
                let listener = target_info
                    .browser_context_id
                    .and_then(|context| self.routes().contexts.get(&context).cloned());
                match listener {
                    Some(listener) => listener.hear(self, event),
                    None => self.with_id(Some(&session_id)).post(RunIfWaitingForDebuggerParams {}),
                }
            }
            ("Browser.downloadWillBegin" | "Browser.downloadProgress", None) => {
                let listeners: Vec<_> = self.routes().contexts.values().cloned().collect();
                listeners.iter().for_each(|listener| listener.hear(self, event));
            }
            (_, Some(id)) => {
                let listener = self.routes().listeners.get(id).cloned();
                listener.inspect(|listener| listener.hear(&self.with_id(Some(id)), event));
            }
            _ => {}
        }
    }

    /// Fails this session's calls, now and later. The browser's session takes all others with it.
    pub fn end(&self, cause: BrowserError) {
        let mut routes = self.routes();
        let is_affected = |id: Option<&String>| self.id.is_none() || self.id.as_ref() == id;
        let listeners: Vec<_> =
            routes.listeners.extract_if(|id, _| is_affected(Some(id))).collect();
        if self.id.is_none() || !listeners.is_empty() {
            routes.ended.entry(self.id.clone()).or_insert_with(|| cause.clone());
        }
        let calls: Vec<_> =
            routes.pending.extract_if(|_, call| is_affected(call.session.as_ref())).collect();
        // A listener takes locks of its own, under which calls are made.
        drop(routes);
        listeners.iter().for_each(|(_, listener)| listener.ended(&cause));
        for (_, call) in calls {
            let _ = call.reply.send(Err(cause.clone()));
        }
    }

    /// Drops all that is kept for a session that will not be used again.
    pub fn forget(&self) {
        self.end(BrowserError::TabClosed);
        self.routes().ended.remove(&self.id);
    }

    pub fn cause_of_end(&self) -> Option<BrowserError> {
        self.routes().cause_of_end(&self.id)
    }

    fn routes(&self) -> MutexGuard<'_, Routes> {
        self.connection.routes.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Routes {
    fn cause_of_end(&self, session: &Option<String>) -> Option<BrowserError> {
        self.ended.get(session).or(self.ended.get(&None)).cloned()
    }
}

#[cfg(test)]
mod tests {
    use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;

    use super::*;

    #[derive(Debug, Deserialize)]
    struct Version {
        product: String,
    }

    #[tokio::test]
    async fn unknown_events_fields_and_lone_surrogates_do_not_stop_the_connection() {
        let (input, mut chrome) = tokio::io::duplex(1024);
        let browser = Session::connect(input, tokio::io::sink());
        let answered = browser.call::<Version, _>(GetVersionParams {});
        let unanswered = browser.call::<Version, _>(GetVersionParams {});
        let messages = [
            r#"{"method":"Future.thing","params":{"kind":"new"},"sessionId":"nobody"}"#,
            r#"{"method":"Target.detachedFromTarget","params":{"sessionId":7}}"#,
            "not JSON",
            r#"{"id":1,"extra":[],"result":{"mode":"new","product":"\ud83d \ud83d\ude00 \\ud83d"}}"#,
        ];
        chrome.write_all((messages.join("\0") + "\0").as_bytes()).await.unwrap();
        assert_eq!(answered.await.unwrap().product, "\u{fffd} 😀 \\ud83d");

        drop(chrome);
        assert_eq!(unanswered.await.unwrap_err().to_string(), "the browser has died");
    }
}
