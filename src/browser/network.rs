//! Tracks a tab's requests.

use std::collections::HashMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::watch;

use super::Page;
use super::arrival::Mishap;
use super::awaited::{Awaited, Cause};
use super::connection::Session;
use super::exchange::Exchange;
use super::journal::Journal;
use super::startup::Startup;
use super::wire::Event;

const MOST_LISTED: usize = 20;

#[derive(Default)]
pub struct Requests {
    pending: HashMap<String, Pending>,
    /// The URLs of the WebSockets that are open, or opening.
    sockets: HashMap<String, String>,
    started: u64,
    pub awaited: Awaited,
    /// Of the requests for documents, by loader.
    pub mishaps: HashMap<String, Mishap>,
}

struct Pending {
    number: u64,
    loader_id: String,
    kind: Kind,
    /// When it started, in seconds of Chrome's clock.
    timestamp: f64,
    session: Session,
    exchange: Exchange,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Document,
    Script,
    WebAssembly,
    Other,
}

/// The fields of the request events that matter here.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestEvent {
    request_id: String,
    loader_id: Option<String>,
    r#type: Option<String>,
    request: Option<Request>,
    #[serde(alias = "redirectResponse")]
    response: Option<Response>,
    timestamp: f64,
    encoded_data_length: Option<f64>,
    error_text: Option<String>,
    blocked_reason: Option<String>,
    cors_error_status: Option<CorsStatus>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CorsStatus {
    cors_error: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: HashMap<String, String>,
    pub post_data: Option<String>,
    #[serde(default)]
    post_data_entries: Vec<BodyPart>,
    pub has_post_data: Option<bool>,
}

#[derive(Deserialize)]
struct BodyPart {
    bytes: Option<String>,
}

impl Request {
    /// Of a body that is not UTF-8, Chrome drops bytes, and a secret would no longer be found in it.
    pub fn take_text_body(&mut self) -> Option<String> {
        let is_text =
            |part: &str| STANDARD.decode(part).is_ok_and(|it| str::from_utf8(&it).is_ok());
        let mut parts = self.post_data_entries.iter().filter_map(|part| part.bytes.as_deref());
        self.post_data.take().filter(|_| parts.all(is_text))
    }

    pub fn header(&self, wanted: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
            .map(|(_, value)| value.as_str())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    status: u16,
    mime_type: String,
    headers: HashMap<String, IgnoredAny>,
}

impl Requests {
    pub fn hear(
        &mut self,
        session: &Session,
        event: Event,
        journal: &watch::Sender<Journal>,
        startup: &mut Startup,
    ) -> Option<()> {
        if journal.borrow().recorder.is_some() {
            journal.send_modify(|journal| {
                _ = journal.recorder.as_mut().map(|it| it.hear(session, event))
            });
        }
        if event.method.ends_with("ExtraInfo") {
            return learn_cookies(event, journal);
        }
        if event.method.starts_with("Network.webSocket") {
            return self.hear_socket(event, journal);
        }
        if event.method == "Network.dataReceived" {
            self.awaited.receive(&event.read::<RequestEvent>()?.request_id);
        }
        const ENDS: [&str; 3] =
            ["Network.requestWillBeSent", "Network.loadingFinished", "Network.loadingFailed"];
        // A request that is sent again under its id has ended in a redirect.
        let has_ended = ENDS.contains(&event.method);
        let details: RequestEvent = Some(event)
            .filter(|_| has_ended || event.method == "Network.responseReceived")?
            .read()?;
        if let (Some(pending), Some(response)) =
            (self.pending.get_mut(&details.request_id), &details.response)
        {
            pending.exchange.status = Some(response.status);
            let has_length =
                response.headers.keys().any(|it| it.eq_ignore_ascii_case("content-length"));
            self.awaited.answer(&details.request_id, &response.mime_type, has_length);
            if response.mime_type == "application/wasm" {
                pending.kind = Kind::WebAssembly;
            }
        }
        let status = details.response.as_ref().map(|it| it.status).filter(|status| *status >= 400);
        if details.r#type.as_deref() == Some("Document")
            && (status.is_some() || details.error_text.is_some())
        {
            // Such a request has the id of its loader.
            let mishap = self.mishaps.entry(details.request_id.clone()).or_default();
            (mishap.status, mishap.error) = (status.or(mishap.status), details.error_text.clone());
        }
        if let Some(ended) = has_ended.then(|| self.pending.remove(&details.request_id)).flatten() {
            let has_succeeded = ended.exchange.status.is_some_and(|status| status < 400);
            self.awaited.end(&details.request_id, has_succeeded && details.request.is_none());
            if ended.kind == Kind::WebAssembly && ended.exchange.status == Some(200) {
                startup.web_assembly_arrived();
            }
            ended.end(&details, journal);
        }
        self.start(session, details, journal)
    }

    /// Only a socket that fails is listed.
    fn hear_socket(&mut self, event: Event, journal: &watch::Sender<Journal>) -> Option<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Socket {
            request_id: String,
            url: Option<String>,
            error_message: Option<String>,
        }
        match event.method.strip_prefix("Network.webSocket")? {
            "Created" => {
                let Socket { request_id, url, .. } = event.read()?;
                self.sockets.insert(request_id, url?);
            }
            "FrameSent" => self.awaited.send_message(&event.read::<Socket>()?.request_id),
            "FrameReceived" => self.awaited.end(&event.read::<Socket>()?.request_id, false),
            "FrameError" | "Closed" => {
                let Socket { request_id, error_message, .. } = event.read()?;
                self.awaited.end(&request_id, false);
                let url = self.sockets.remove(&request_id)?;
                let request = Request { method: "GET".to_owned(), url, ..Request::default() };
                let mut failed =
                    Exchange::new(request, "WebSocket".to_owned(), journal.borrow().step);
                (failed.error, failed.duration) = (Some(error_message?), Some(Duration::ZERO));
                journal.send_modify(|journal| journal.exchanges.add(failed));
            }
            _ => {}
        }
        Some(())
    }

    fn start(
        &mut self,
        session: &Session,
        details: RequestEvent,
        journal: &watch::Sender<Journal>,
    ) -> Option<()> {
        let request = details.request.filter(|request| !request.url.starts_with("data:"))?;
        journal.send_modify(|journal| journal.learn_from_request(&request));
        let loader_id = details.loader_id.unwrap_or_default();
        let kind = match details.r#type.as_deref() {
            // Streams never end.
            Some("EventSource" | "Media") => {
                let line = format!("{} {} started", request.method, request.url);
                journal.send_modify(|journal| journal.requests.push(line));
                return Some(());
            }
            // A worker has no loader, and what it fetches does not hold up the page.
            _ if loader_id.is_empty() => Kind::Other,
            _ if request.url.split('?').next()?.ends_with(".wasm") => Kind::WebAssembly,
            Some("Document") => Kind::Document,
            Some("Script") => Kind::Script,
            _ => Kind::Other,
        };
        self.started += 1;
        let is_data = matches!(details.r#type.as_deref(), Some("Fetch" | "XHR"));
        let body = request.post_data.as_deref();
        self.awaited.start(&details.request_id, &request.method, &request.url, body, is_data);
        let exchange =
            Exchange::new(request, details.r#type.unwrap_or_default(), journal.borrow().step);
        let (number, timestamp, session) = (self.started, details.timestamp, session.clone());
        let pending = Pending { number, loader_id, kind, timestamp, session, exchange };
        self.pending.insert(details.request_id, pending);
        Some(())
    }

    /// Chrome does not always report the end of a request whose document has gone.
    pub fn forget_other_documents(&mut self, loader_id: &str) {
        self.forget(|request| request.loader_id != loader_id);
        self.mishaps.retain(|loader, _| loader == loader_id);
        self.sockets.keys().for_each(|id| self.awaited.end(id, false));
        self.awaited.begin(Cause::Load);
    }

    /// Nor does it for a frame or a worker that has gone.
    pub fn forget_session(&mut self, session: &Session) {
        self.forget(|request| {
            request.session.id() == session.id() && request.kind != Kind::Document
        });
    }

    fn forget(&mut self, is_gone: impl Fn(&Pending) -> bool) {
        for (id, _) in self.pending.extract_if(|_, request| is_gone(request)) {
            self.awaited.end(&id, false);
        }
    }

    /// `METHOD URL` of some request of this kind that has not ended.
    pub fn pending_of(&self, kind: Kind) -> Option<String> {
        self.pending
            .values()
            .find(|request| request.kind == kind)
            .map(|request| request.exchange.label())
    }

    pub fn is_pending(&self, id: &str) -> bool {
        self.pending.contains_key(id)
    }

    /// Oldest first.
    fn in_order(&self) -> Vec<(&String, &Pending)> {
        let mut pending: Vec<_> = self.pending.iter().collect();
        pending.sort_by_key(|(_, request)| request.number);
        pending
    }

    pub fn pending_exchanges(&self, with_replies: bool) -> Vec<Exchange> {
        let exchange = |(position, (id, pending)): (usize, (&String, &Pending))| {
            let mut exchange = pending.exchange.clone();
            if with_replies && exchange.status.is_some() && position < MOST_LISTED {
                exchange.ask_for_reply(&pending.session, id, None);
            }
            exchange
        };
        self.in_order().into_iter().enumerate().map(exchange).collect()
    }
}

impl Pending {
    fn end(self, details: &RequestEvent, journal: &watch::Sender<Journal>) {
        let Pending { mut exchange, session, timestamp, .. } = self;
        let outcome = exchange.status.map(|status| status.to_string());
        let outcome = outcome.or(details.error_text.clone()).unwrap_or_default();
        let cors =
            details.cors_error_status.as_ref().map(|cors| format!("CORS: {}", cors.cors_error));
        let reason = cors.or(details.blocked_reason.clone()).map(|reason| format!(" ({reason})"));
        exchange.error =
            details.error_text.clone().map(|error| error + &reason.unwrap_or_default());
        let seconds = Duration::try_from_secs_f64(details.timestamp - timestamp);
        exchange.duration = Some(seconds.unwrap_or_default());
        if exchange.has_failed() && details.encoded_data_length.is_some() {
            exchange.ask_for_reply(&session, &details.request_id, details.encoded_data_length);
        }
        journal.send_modify(|journal| {
            journal.requests.push(format!("{} {outcome}", exchange.label()));
            journal.exchanges.add(exchange);
        });
    }
}

/// A session's cookie may be gone again by the script's end, after a log-out.
fn learn_cookies(event: Event, journal: &watch::Sender<Journal>) -> Option<()> {
    #[derive(Deserialize)]
    struct OnTheWire {
        headers: HashMap<String, String>,
    }
    let OnTheWire { headers } =
        Some(event).filter(|event| event.params.contains("ookie\":"))?.read()?;
    let pairs = headers.iter().flat_map(|(name, value)| match name.to_lowercase().as_str() {
        "cookie" => value.split(';').collect(),
        "set-cookie" => value.lines().filter_map(|line| line.split(';').next()).collect(),
        _ => Vec::new(),
    });
    let cookies = pairs.filter_map(|pair| pair.trim().split_once('='));
    journal
        .send_modify(|journal| cookies.for_each(|(name, value)| journal.learn_cookie(name, value)));
    Some(())
}

impl Page {
    /// `METHOD URL` of the oldest requests that have not ended.
    pub fn pending_requests(&self) -> Vec<String> {
        let activity = self.activity.borrow();
        let oldest = activity.requests.in_order().into_iter().take(MOST_LISTED);
        oldest.map(|(_, request)| request.exchange.label()).collect()
    }
}
