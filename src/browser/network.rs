//! Tracks a tab's requests, and the credentials that they carry.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::storage::GetCookiesParams;
use serde::Deserialize;

use super::wire::Event;
use super::{Deadline, Page, Result};

/// The longest that a check for absence waits for requests. One that takes longer is taken for
/// a long poll, and is not waited for again.
const SETTLE_LIMIT: Duration = Duration::from_secs(5);
const MOST_LISTED: usize = 20;

#[derive(Default)]
pub struct Requests {
    pending: HashMap<String, Pending>,
    started: u64,
    /// Requests up to this number are no longer waited for.
    given_up: u64,
    authorizations: BTreeSet<String>,
}

struct Pending {
    number: u64,
    loader_id: String,
    label: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Started {
    request_id: String,
    loader_id: String,
    r#type: Option<String>,
    request: Request,
}

#[derive(Deserialize)]
struct Request {
    method: String,
    url: String,
    headers: HashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ended {
    request_id: String,
}

impl Requests {
    pub fn hear(&mut self, event: Event) -> Option<()> {
        match event.method {
            "Network.requestWillBeSent" => self.start(event.read()?),
            "Network.loadingFinished" | "Network.loadingFailed" => {
                self.pending.remove(&event.read::<Ended>()?.request_id);
            }
            _ => {}
        }
        Some(())
    }

    fn start(&mut self, Started { request_id, loader_id, r#type, request }: Started) {
        let authorizations =
            request.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        self.authorizations.extend(
            authorizations.filter_map(|(_, value)| value.split(' ').next_back()).map(str::to_owned),
        );
        // Streams never end, and a worker's script (which has no loader) ends in another session.
        if matches!(r#type.as_deref(), Some("EventSource" | "Media")) || loader_id.is_empty() {
            return;
        }
        self.started += 1;
        let label = format!("{} {}", request.method, request.url);
        self.pending.insert(request_id, Pending { number: self.started, loader_id, label });
    }

    /// Chrome does not always report the end of a request whose document has gone.
    pub fn forget_other_documents(&mut self, loader_id: &str) {
        self.pending.retain(|_, request| request.loader_id == loader_id);
    }

    fn are_settled(&self) -> bool {
        self.pending.values().all(|request| request.number <= self.given_up)
    }
}

impl Page {
    /// `METHOD URL` of the oldest requests that have not ended.
    pub fn pending_requests(&self) -> Vec<String> {
        let activity = self.activity.borrow();
        let mut pending: Vec<_> = activity.requests.pending.values().collect();
        pending.sort_by_key(|request| request.number);
        pending.iter().take(MOST_LISTED).map(|request| request.label.clone()).collect()
    }

    /// Lets the requests under way end, and those that they lead to, and the page draw the result.
    pub async fn settle(&self, deadline: Deadline) -> Result<()> {
        let limit = Deadline::after(SETTLE_LIMIT.min(deadline.remaining()));
        loop {
            let started = self.activity.borrow().requests.started;
            let settled = limit
                .limit(self.until(|activity| activity.requests.are_settled()))
                .await
                .transpose()?;
            self.draw_frame(deadline).await?;
            if settled.is_some() && self.activity.borrow().requests.started == started {
                return Ok(());
            }
            if limit.has_passed() {
                self.note(format!(
                    "[checked while requests were under way: {}]",
                    self.pending_requests().join(", ")
                ));
                self.activity
                    .send_modify(|activity| activity.requests.given_up = activity.requests.started);
                return Ok(());
            }
        }
    }

    /// The tokens of the Authorization headers that the page has sent.
    pub fn authorizations(&self) -> Vec<String> {
        self.activity.borrow().requests.authorizations.iter().cloned().collect()
    }

    /// The names and values of the context's cookies. The page need not be alive.
    pub async fn cookies(&self, deadline: Deadline) -> Vec<(String, String)> {
        #[derive(Deserialize)]
        struct Cookies {
            cookies: Vec<Cookie>,
        }
        #[derive(Deserialize)]
        struct Cookie {
            name: String,
            value: String,
        }
        let asked =
            self.browser.call(GetCookiesParams { browser_context_id: Some(self.context.clone()) });
        let Some(Ok(Cookies { cookies })) = deadline.limit(asked).await else { return Vec::new() };
        cookies.into_iter().map(|cookie| (cookie.name, cookie.value)).collect()
    }
}
