//! The requests that a script's report lists, and what the failed ones were answered.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture, Shared, join_all};
use serde::Deserialize;
use serde_json::json;

use super::connection::Session;
use super::network::Request;
use super::wire::Raw;
use super::{Deadline, Visit};

/// The last ones are kept. Failed ones are counted apart, so that the others cannot push them out.
const MOST_GOOD: usize = 300;
const MOST_FAILED: usize = 50;
const MOST_PENDING: usize = 50;
/// A larger reply is not asked for.
const LARGEST_REPLY: f64 = 4e6;
/// Far more than the record keeps, since a cut before masking could leave half a secret.
const TEXT_LIMIT: usize = 64 << 10;

#[derive(Clone)]
pub struct Exchange {
    /// The step that it followed.
    pub step: usize,
    pub method: String,
    pub url: String,
    pub kind: String,
    pub headers: HashMap<String, String>,
    pub body: Option<String>,
    pub body_left_out: bool,
    pub status: Option<u16>,
    pub error: Option<String>,
    /// `None` while it is pending.
    pub duration: Option<Duration>,
    pub started: Instant,
    pub(super) reply: Option<Shared<BoxFuture<'static, Option<String>>>>,
}

impl Exchange {
    pub(super) fn new(mut request: Request, kind: String, step: usize) -> Exchange {
        // A form's parts and binary data cannot be sent again from the record's text.
        let is_text = |body: &String| {
            body.len() <= TEXT_LIMIT
                && !body.contains(|c: char| c.is_control() && !"\n\t".contains(c))
        };
        let body = request.take_text_body().filter(is_text);
        Exchange {
            step,
            method: request.method,
            url: request.url,
            kind,
            headers: request.headers,
            body_left_out: request.has_post_data == Some(true) && body.is_none(),
            body,
            status: None,
            error: None,
            duration: None,
            started: Instant::now(),
            reply: None,
        }
    }

    /// `METHOD URL`
    pub(super) fn label(&self) -> String {
        format!("{} {}", self.method, self.url)
    }

    pub fn has_failed(&self) -> bool {
        // The full browser asks for this of its own accord.
        let is_icon = self.kind == "Other" && self.url.ends_with("/favicon.ico");
        let was_cancelled = self.error.as_deref() == Some("net::ERR_ABORTED");
        !is_icon && (self.status >= Some(400) || (self.error.is_some() && !was_cancelled))
    }

    /// The start of the reply, once `Visit::exchanges` has waited for it.
    pub fn reply(&self) -> Option<String> {
        self.reply.as_ref()?.peek()?.clone()
    }

    /// Asks at once: the reply is gone when the page has moved on. `size` is known once it is whole.
    pub(super) fn ask_for_reply(&mut self, session: &Session, id: &str, size: Option<f64>) {
        let method = match size {
            Some(size) if size > LARGEST_REPLY => return,
            Some(_) => "Network.getResponseBody",
            None => "Network.streamResourceContent",
        };
        let as_text = |bytes: Vec<u8>| {
            let mut start = &bytes[..bytes.len().min(TEXT_LIMIT)];
            if start.len() < bytes.len() {
                // With its markup taken out, the end of a page could reach the record after all.
                start =
                    &start[..start.iter().rposition(|byte| *byte == b'<').unwrap_or(TEXT_LIMIT)];
            }
            (!start.is_empty() && !start.contains(&0))
                .then(|| String::from_utf8_lossy(start).into_owned())
        };
        self.reply =
            Some(body_of(session, method, id).map(move |body| as_text(body?)).boxed().shared());
    }
}

/// Asks at once for a reply's body, with one of the two methods that give it.
pub fn body_of(
    session: &Session,
    method: &str,
    id: &str,
) -> impl Future<Output = Option<Vec<u8>>> + use<> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        #[serde(alias = "bufferedData")]
        body: String,
        base64_encoded: Option<bool>,
    }
    session.call(Raw::new(method, json!({"requestId": id}))).map(|reply| match reply.ok()? {
        Body { body, base64_encoded: Some(false) } => Some(body.into_bytes()),
        Body { body, .. } => STANDARD.decode(body).ok(),
    })
}

/// The requests that have ended, each under the number of its end.
#[derive(Default)]
pub struct Exchanges {
    good: BTreeMap<usize, Exchange>,
    failed: BTreeMap<usize, Exchange>,
    count: usize,
}

impl Exchanges {
    pub(super) fn add(&mut self, mut exchange: Exchange) {
        let (kept, most) = if exchange.has_failed() {
            (&mut self.failed, MOST_FAILED)
        } else {
            (exchange.headers, exchange.body) = Default::default();
            (&mut self.good, MOST_GOOD)
        };
        self.count += 1;
        kept.insert(self.count, exchange);
        if kept.len() > most {
            kept.pop_first();
        }
    }
}

impl Visit {
    /// The requests in the order of their start, and how many more there were. After a failure,
    /// the pending ones are asked for what has arrived of them.
    pub async fn exchanges(&self, has_failed: bool, deadline: Deadline) -> (Vec<Exchange>, usize) {
        let mut all = Vec::new();
        for page in self.shared.tabs.borrow().iter().filter(|page| !page.is_closed()) {
            all.extend(page.activity.borrow().requests.pending_exchanges(has_failed));
        }
        let mut count = all.len();
        all.truncate(MOST_PENDING);
        {
            let Exchanges { good, failed, count: ended } = &self.shared.journal.borrow().exchanges;
            all.extend(good.values().chain(failed.values()).cloned());
            count += ended;
        }
        all.sort_by_key(|exchange| exchange.started);
        let replies = all.iter().map(|exchange| OptionFuture::from(exchange.reply.clone()));
        deadline.limit(join_all(replies.collect::<Vec<_>>())).await;
        let left_out = count - all.len();
        (all, left_out)
    }
}
