//! Wipes a script's tab for the next script, which saves starting a process.
//!
//! That is done only where all that the script can have left is known: one tab, one origin over
//! plain HTTP, no worker, and no request whose reply may still come and set a cookie. In any doubt
//! the context is discarded.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::target::DisposeBrowserContextParams;
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use url::Url;

use super::activity::Activity;
use super::connection::Session;
use super::evaluate::Evaluated;
use super::wire::{Event, Raw};
use super::{Deadline, Page, coverage, hooks};

const WIPE_LIMIT: Duration = Duration::from_secs(2);
/// A process grows with each document.
const MOST_USES: usize = 50;
const MOST_REQUESTS: usize = 10_000;
/// Chrome remembers what these say, somewhere that cannot be wiped.
const LASTING_HEADERS: [&str; 11] = [
    "accept-ch",
    "alt-svc",
    "cross-origin-opener-policy",
    "nel",
    "origin-agent-cluster",
    "proxy-authenticate",
    "report-to",
    "set-login",
    "speculation-rules",
    "use-as-dictionary",
    "www-authenticate",
];

/// A blank tab, alone in its context, with no session.
pub struct Wiped {
    pub browser: Session,
    pub context: String,
    pub tab: String,
    pub uses: usize,
}

/// Where a tab has been.
#[derive(Default)]
pub struct Footprint {
    origin: Option<url::Origin>,
    /// Whether each request that any event has named has had its last reply. It is kept across
    /// documents, since a request may outlive its own.
    requests: HashMap<String, bool>,
    pub is_in_doubt: bool,
}

/// What any event about a request says of its progress.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Progress {
    request_id: String,
    status_code: Option<u16>,
    canceled: Option<bool>,
    error_text: Option<String>,
}

#[derive(Deserialize)]
struct Traffic {
    #[serde(alias = "response")]
    request: Option<Message>,
    #[serde(default)]
    headers: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Message {
    url: String,
    headers: BTreeMap<String, IgnoredAny>,
}

impl Footprint {
    pub fn hear(&mut self, event: Event) {
        const TELLING: [&str; 3] = [
            "Network.requestWillBeSent",
            "Network.responseReceived",
            "Network.responseReceivedExtraInfo",
        ];
        // Such a request goes out unseen when its page leaves, and its reply may set a cookie.
        self.is_in_doubt |=
            event.method == "Runtime.bindingCalled" && event.params.contains("fetchLater");
        if !self.is_in_doubt && event.method.starts_with("Network.") {
            self.follow(event);
        }
        if !self.is_in_doubt && TELLING.contains(&event.method) {
            self.is_in_doubt = event.read().and_then(|traffic| self.add(traffic)).is_none();
        }
    }

    /// A request of whatever kind is open until an event proves that it is not. Being cancelled
    /// proves nothing: Chrome says that too of one that goes on without its page.
    fn follow(&mut self, event: Event) -> Option<()> {
        let Progress { request_id, status_code, canceled, error_text } = event.read()?;
        *self.requests.entry(request_id).or_default() |= match event.method {
            "Network.responseReceived"
            | "Network.loadingFinished"
            | "Network.webSocketHandshakeResponseReceived" => true,
            "Network.responseReceivedExtraInfo" => matches!(status_code?, 200..300 | 304 | 400..),
            "Network.loadingFailed" => canceled != Some(true) && error_text? != "net::ERR_ABORTED",
            _ => false,
        };
        self.is_in_doubt |= self.requests.len() > MOST_REQUESTS;
        Some(())
    }

    fn add(&mut self, Traffic { request, mut headers }: Traffic) -> Option<()> {
        if let Some(message) =
            request.filter(|it| !["data:", "blob:"].iter().any(|own| it.url.starts_with(own)))
        {
            let url = Url::parse(&message.url)
                .ok()
                .filter(|url| url.scheme() == "http" && !url.authority().contains('@'))?;
            (*self.origin.get_or_insert_with(|| url.origin()) == url.origin()).then_some(())?;
            headers = message.headers;
        }
        headers.keys().all(|name| !LASTING_HEADERS.contains(&&*name.to_lowercase())).then_some(())
    }
}

impl Page {
    /// The origin whose data must be wiped, if that is all it takes.
    pub(super) fn only_origin(&self) -> Option<String> {
        let activity = self.activity.borrow();
        let origin =
            activity.footprint.origin.as_ref().filter(|_| !activity.footprint.is_in_doubt)?;
        let is_calm = activity.ended.is_none()
            && activity.frames.is_idle(&self.id)
            && activity.footprint.requests.values().all(|is_answered| *is_answered);
        is_calm.then(|| origin.ascii_serialization())
    }

    /// Discards the context if the tab cannot be wiped.
    pub(super) async fn wiped(self, uses: usize) -> Option<Wiped> {
        let is_wiped = uses < MOST_USES
            && Deadline::after(WIPE_LIMIT).limit(self.wipe()).await.flatten().is_some();
        let is_alone = self.shared.tabs.borrow().len() == 1;
        let browser = self.browser();
        browser.listen_for_tabs(&self.context, None);
        // All that a session has set up ends with it.
        let detach = Raw::new("Target.detachFromTarget", json!({"sessionId": self.session.id()}));
        let is_free = is_wiped && is_alone && browser.send(detach).await.is_ok();
        self.shared.forget();
        if !is_free {
            browser.post(DisposeBrowserContextParams::new(self.context));
            return None;
        }
        Some(Wiped { browser, context: self.context, tab: self.id, uses })
    }

    async fn wipe(&self) -> Option<()> {
        let all =
            |calls: Vec<(&str, Value)>| {
                try_join_all(Vec::from_iter(calls.into_iter().map(|(method, params)| {
                    self.session.call::<Value, _>(Raw::new(method, params))
                })))
            };
        let leave_for = async |url: &str| {
            let document = self.document();
            all(vec![("Page.navigate", json!({"url": url}))]).await.ok()?;
            let has_arrived =
                |it: &Activity| it.frames.main().document > document && it.frames.is_idle(&self.id);
            self.until(has_arrived).await.ok()
        };
        let (frame, deadline) = (self.main_frame(), Deadline::after(WIPE_LIMIT));
        self.shared.coverage.iter().for_each(|_| coverage::stop(&self.session));
        // The page is to send nothing more, not even as it leaves.
        self.session.post(Raw::new("Emulation.setScriptExecutionDisabled", json!({"value": true})));
        self.ask_once::<bool>(&frame, "silence", json!([]), deadline).await.ok()?.then_some(())?;
        let origin = self.only_origin()?;
        hooks::remove(&self.session);
        // The next page must not find the mouse over it.
        let away = json!({"type": "mouseMoved", "x": -1, "y": -1});
        all(vec![("Input.dispatchMouseEvent", away)]).await.ok()?;
        // Session storage can be reached only from a page of its origin.
        self.shared.mocks.serve_blank_pages(&self.session);
        leave_for(&origin).await?;
        let clear = EvaluateParams::new("localStorage.clear(); sessionStorage.clear(); name = ''");
        self.session.call::<Evaluated, _>(clear).await.ok()?.into_result().ok()?;
        leave_for("about:blank").await?;
        // No document is left to send a request. So if none is open now, the cookies stay cleared.
        self.only_origin()?;
        let replies = all(vec![
            ("Storage.getUsageAndQuota", json!({"origin": origin})),
            ("Storage.clearDataForOrigin", json!({"origin": origin, "storageTypes": "all"})),
            ("Network.clearBrowserCookies", json!({})),
            ("Network.clearBrowserCache", json!({})),
            // This empties the process's own cache.
            ("Network.setCacheDisabled", json!({"cacheDisabled": true})),
            ("Page.resetNavigationHistory", json!({})),
        ]);
        // A database or a file may still be being written to.
        let is_unused = replies.await.ok()?[0]["usage"].as_f64() == Some(0.0);
        self.only_origin().filter(|_| is_unused).map(drop)
    }

    /// For what may leave a trace that is not wiped.
    pub(super) fn forbid_reuse(&self) {
        self.activity.send_modify(|activity| activity.footprint.is_in_doubt = true);
    }
}
