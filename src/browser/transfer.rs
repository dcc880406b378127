//! Records whole requests and replies, for a script that writes a HAR.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture, Shared, join_all};
use serde::Deserialize;

use super::connection::Session;
use super::exchange::body_of;
use super::network::Request;
use super::wire::Event;
use super::{Deadline, Visit};

const MOST: usize = 10_000;
const LARGEST_BODY: usize = 8 << 20;
const MOST_BYTES: usize = 128 << 20;

type PendingBody = Shared<BoxFuture<'static, Option<Arc<[u8]>>>>;
type Headers = BTreeMap<String, String>;

/// One request, or one hop of one that was redirected.
#[derive(Clone, Default)]
pub struct Transfer {
    pub method: String,
    pub url: String,
    pub kind: String,
    pub sent_headers: Headers,
    pub sent_body: Option<String>,
    pub reply: Reply,
    pub received_headers: Headers,
    /// Of the reply's body, unpacked.
    pub size: usize,
    pub error: Option<String>,
    /// In seconds: since 1970, and on Chrome's own clock.
    pub wall_time: f64,
    pub started: f64,
    pub ended: Option<f64>,
    body: Option<PendingBody>,
}

/// Empty if there is none.
fn header<'a>(headers: &'a Headers, wanted: &str) -> &'a str {
    headers
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
        .map_or("", |(_, value)| value)
}

impl Transfer {
    pub fn sent_header(&self, name: &str) -> &str {
        header(&self.sent_headers, name)
    }

    pub fn received_header(&self, name: &str) -> &str {
        header(&self.received_headers, name)
    }

    pub fn body(&self) -> Option<Arc<[u8]>> {
        self.body.as_ref()?.peek()?.clone()
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reply {
    pub status: u16,
    pub status_text: String,
    pub mime_type: String,
    pub protocol: String,
    pub timing: Option<Timing>,
    headers: Headers,
}

/// `request_time` is in seconds. The others are milliseconds after it, or -1.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timing {
    pub request_time: f64,
    pub dns_start: f64,
    pub dns_end: f64,
    pub connect_start: f64,
    pub connect_end: f64,
    pub ssl_start: f64,
    pub ssl_end: f64,
    pub send_start: f64,
    pub send_end: f64,
    pub receive_headers_end: f64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NetworkEvent {
    request_id: String,
    r#type: String,
    request: Option<Request>,
    #[serde(alias = "redirectResponse")]
    response: Option<Reply>,
    headers: Headers,
    timestamp: f64,
    wall_time: f64,
    data_length: usize,
    error_text: Option<String>,
}

/// In the order of their start.
pub struct Transfers {
    pub ended: Vec<Transfer>,
    pub left_out: usize,
}

#[derive(Default)]
pub struct Recorder {
    requests: HashMap<String, Hops>,
    bytes: usize,
    left_out: usize,
}

/// The headers as they were on the wire come in events of their own, before or after the others.
#[derive(Default)]
struct Hops {
    transfers: Vec<Transfer>,
    sent: Vec<Headers>,
    received: Vec<Headers>,
}

impl Recorder {
    pub(super) fn hear(&mut self, session: &Session, event: Event) -> Option<()> {
        let heard: NetworkEvent = event.read()?;
        let is_start = event.method == "Network.requestWillBeSent";
        if self.requests.len() >= MOST && !self.requests.contains_key(&heard.request_id) {
            self.left_out += usize::from(is_start);
            return None;
        }
        let hops = self.requests.entry(heard.request_id.clone()).or_default();
        match (event.method, hops.transfers.last_mut()) {
            ("Network.requestWillBeSentExtraInfo", _) => hops.sent.push(heard.headers),
            ("Network.responseReceivedExtraInfo", _) => hops.received.push(heard.headers),
            ("Network.dataReceived", Some(last)) => last.size += heard.data_length,
            // Chrome does not always report the end of a request whose document has gone.
            ("Network.responseReceived", Some(last)) => {
                (last.reply, last.ended) = (heard.response?, Some(heard.timestamp))
            }
            ("Network.requestWillBeSent", Some(last)) => {
                (last.reply, last.ended) =
                    (heard.response.unwrap_or_default(), Some(heard.timestamp));
            }
            ("Network.loadingFailed", Some(last)) => {
                (last.error, last.ended) = (heard.error_text, Some(heard.timestamp));
            }
            ("Network.loadingFinished", Some(last)) => {
                last.ended = Some(heard.timestamp);
                if last.size <= LARGEST_BODY && self.bytes + last.size <= MOST_BYTES {
                    self.bytes += last.size;
                    let body = body_of(session, "Network.getResponseBody", &heard.request_id);
                    last.body = Some(body.map(|bytes| bytes.map(Arc::from)).boxed().shared());
                }
            }
            _ => {}
        }
        let mut request =
            heard.request.filter(|request| is_start && !request.url.starts_with("data:"))?;
        hops.transfers.push(Transfer {
            sent_body: request.take_text_body().filter(|body| body.len() <= LARGEST_BODY),
            method: request.method,
            url: request.url,
            kind: heard.r#type,
            sent_headers: request.headers.into_iter().collect(),
            wall_time: heard.wall_time,
            started: heard.timestamp,
            ..Transfer::default()
        });
        Some(())
    }
}

impl Hops {
    fn ended(&self) -> impl Iterator<Item = Transfer> {
        let whole = self.transfers.iter().enumerate().map(|(hop, transfer)| {
            // A hop that the cache answered has no such headers, and then none can be matched up.
            let own = |all: &[Headers]| {
                all.get(hop).filter(|_| all.len() == self.transfers.len()).cloned()
            };
            Transfer {
                sent_headers: own(&self.sent).unwrap_or_else(|| transfer.sent_headers.clone()),
                received_headers: own(&self.received)
                    .unwrap_or_else(|| transfer.reply.headers.clone()),
                ..transfer.clone()
            }
        });
        whole.filter(|transfer| transfer.ended.is_some())
    }
}

impl Visit {
    pub fn record_transfers(&self) {
        self.shared.journal.send_modify(|journal| _ = journal.recorder.get_or_insert_default());
    }

    /// Waits for the bodies until the deadline.
    pub async fn transfers(&self, deadline: Deadline) -> Transfers {
        let (mut ended, left_out) = match &self.shared.journal.borrow().recorder {
            Some(recorder) => {
                (recorder.requests.values().flat_map(Hops::ended).collect(), recorder.left_out)
            }
            None => (Vec::new(), 0),
        };
        ended.sort_by(|a, b| a.started.total_cmp(&b.started));
        let bodies = ended.iter().map(|transfer| OptionFuture::from(transfer.body.clone()));
        deadline.limit(join_all(bodies.collect::<Vec<_>>())).await;
        Transfers { ended, left_out }
    }
}
