//! Answers requests in the server's place.

use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use base64::Engine;
use chromiumoxide::cdp::browser_protocol::fetch::{
    self, AuthChallengeResponse, AuthChallengeResponseResponse, ContinueRequestParams,
    ContinueWithAuthParams, FailRequestParams, FulfillRequestParams, HeaderEntry,
};
use chromiumoxide::cdp::browser_protocol::network::{ErrorReason, SetBypassServiceWorkerParams};
use regex::Regex;
use serde::Deserialize;

use super::connection::Session;
use super::network::Request;
use super::wire::Raw;
use super::{Deadline, Result, Visit};

pub struct Mock {
    pub pattern: UrlPattern,
    pub method: Option<String>,
    pub delay: Duration,
    pub reply: Reply,
}

pub enum Reply {
    With {
        status: u16,
        headers: Vec<(String, String)>,
        body: Vec<u8>,
    },
    Abort,
    /// The server answers, after the delay.
    Pass,
}

/// A whole URL, or a path on any host. `*` is any text, and a query counts only if it has one.
pub struct UrlPattern(Regex);

impl FromStr for UrlPattern {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<UrlPattern, String> {
        if !text.starts_with(['/', '*']) && !text.contains("://") {
            return Err(format!("`{text}` can match no URL; start it with `/`, `*` or `http://`"));
        }
        let origin = if text.starts_with('/') { "[^/]+//[^/]*" } else { "" };
        let query = if text.contains('?') { "" } else { r"(\?.*)?" };
        // Chrome reports URLs percent-encoded.
        const ENCODED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b' ');
        let encoded = percent_encoding::utf8_percent_encode(text, ENCODED).to_string();
        let literal = encoded.split('*').map(regex::escape).collect::<Vec<_>>().join(".*");
        Regex::new(&format!("^{origin}{literal}{query}$"))
            .map(UrlPattern)
            .map_err(|error| error.to_string())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paused {
    request_id: String,
    network_id: Option<String>,
    request: Request,
}

#[derive(Default)]
pub struct Mocks(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    mocks: Vec<Arc<Mock>>,
    is_intercepting: bool,
    /// The session of a tab that gets an empty page for every request.
    blank: Option<String>,
}

impl Mocks {
    /// Returns the network's id of a request that is held back, and for how long.
    pub fn answer(&self, session: &Session, paused: Paused) -> Option<(String, Duration)> {
        let Paused { request_id, network_id, request } = paused;
        let preflight_for =
            request.header("access-control-request-method").filter(|_| request.method == "OPTIONS");
        let method = preflight_for.unwrap_or(&request.method);
        let applies = |mock: &&Arc<Mock>| {
            mock.pattern.0.is_match(&request.url)
                && mock.method.as_ref().is_none_or(|wanted| wanted == method)
        };
        let (mock, is_blank) = {
            let inner = self.lock();
            (
                inner.mocks.iter().rfind(applies).cloned(),
                inner.blank.as_deref() == Some(session.id()),
            )
        };
        let page = |status, body: &str| Reply::With {
            status,
            headers: vec![("content-type".to_owned(), "text/html".to_owned())],
            body: body.into(),
        };
        let (reply, delay) = match mock.as_deref() {
            // A full browser would ask for an icon.
            _ if is_blank => (&page(200, "<link rel=icon href=data:,>"), Duration::ZERO),
            Some(Mock { reply: Reply::With { .. }, .. }) if preflight_for.is_some() => {
                (&page(204, ""), Duration::ZERO)
            }
            Some(mock) if preflight_for.is_none() => (&mock.reply, mock.delay),
            _ => (&Reply::Pass, Duration::ZERO),
        };
        let (command, session) = (reply.command(request_id, &request), session.clone());
        if delay.is_zero() {
            session.post(command);
            return None;
        }
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            session.post(command);
        });
        Some((network_id?, delay))
    }

    pub fn serve_blank_pages(&self, session: &Session) {
        self.lock().blank = Some(session.id().to_owned());
        session.post(SetBypassServiceWorkerParams::new(true));
        session.post(intercept());
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Has every request, and every demand for a password, wait for our answer.
pub fn intercept() -> Raw {
    Raw::of(fetch::EnableParams { handle_auth_requests: Some(true), patterns: None })
}

/// A full browser would wait for a password for ever. This shows the 401, as the headless shell does.
pub fn cancel_login(session: &Session, Paused { request_id, .. }: Paused) {
    let cancel = AuthChallengeResponse::new(AuthChallengeResponseResponse::CancelAuth);
    session.post(ContinueWithAuthParams::new(request_id, cancel));
}

impl Reply {
    fn command(&self, id: String, request: &Request) -> Raw {
        let (status, headers, body) = match self {
            Reply::Pass => return Raw::of(ContinueRequestParams::new(id)),
            Reply::Abort => return Raw::of(FailRequestParams::new(id, ErrorReason::Failed)),
            Reply::With { status, headers, body } => (status, headers, body),
        };
        // A mock for another origin is meant to be read.
        let cors = [
            ("access-control-allow-origin", request.header("origin")),
            ("access-control-allow-credentials", request.header("origin").and(Some("true"))),
            ("access-control-allow-methods", request.header("access-control-request-method")),
            ("access-control-allow-headers", request.header("access-control-request-headers")),
        ];
        let cors = cors
            .into_iter()
            .filter(|(name, _)| headers.iter().all(|(given, _)| !given.eq_ignore_ascii_case(name)));
        let cors = cors.filter_map(|(name, value)| Some(HeaderEntry::new(name, value?)));
        let reason = axum::http::StatusCode::from_u16(*status)
            .ok()
            .and_then(|status| status.canonical_reason());
        Raw::of(FulfillRequestParams {
            response_headers: Some(
                headers
                    .iter()
                    .map(|(name, value)| HeaderEntry::new(name, value))
                    .chain(cors)
                    .collect(),
            ),
            body: Some(base64::engine::general_purpose::STANDARD.encode(body).into()),
            response_phrase: Some(reason.unwrap_or("Mocked").to_owned()),
            ..FulfillRequestParams::new(id, i64::from(*status))
        })
    }
}

impl Visit {
    /// Holds for all users, tabs and frames. A later mock wins over an earlier one.
    pub async fn mock(&mut self, mock: Mock, deadline: Deadline) -> Result<()> {
        let page = self.page().await?;
        if let Reply::With { status, .. } = mock.reply {
            self.expect_status(status);
        }
        let was_intercepting = {
            let mut inner = self.shared.mocks.lock();
            inner.mocks.push(mock.into());
            std::mem::replace(&mut inner.is_intercepting, true)
        };
        if !was_intercepting {
            page.answer(deadline, self.shared.standing.add(None, intercept())).await?;
        }
        Ok(())
    }

    pub fn clear_mocks(&self) {
        self.shared.mocks.lock().mocks.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::UrlPattern;

    #[test]
    fn patterns_match_whole_urls_or_paths() {
        for (pattern, yes, no) in [
            ("/api/cart", "https://a:1/api/cart?x=1", "https://a/v2/api/cart"),
            ("/api/cart", "http://b/api/cart", "http://b/api/carts"),
            ("/a?q=é", "http://b/a?q=%C3%A9", "http://b/a"),
            ("*.png", "http://b/x/y.png?v=2", "http://b/xpng"),
            ("http://b/*", "http://b/", "http://bb/"),
        ] {
            let UrlPattern(regex) = pattern.parse().unwrap();
            assert!(regex.is_match(yes) && !regex.is_match(no), "{pattern}");
        }
    }
}
