//! One request of a page.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::LINE_LIMIT;
use crate::redact::{Clean, Redactor};

/// The most that is kept of a request's body, and of the start of a reply.
const BODY_LIMIT: usize = 8 << 10;

/// A request of the page.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Request<Text = Clean> {
    pub method: Text,
    pub url: Text,
    /// Chrome's name for what was asked for: `Document`, `Script`, `Fetch`, ...
    pub kind: Text,
    pub status: Option<u16>,
    /// Why it got no reply, or no whole one.
    pub error: Option<Text>,
    /// It got an error status, or no reply, and the page did not cancel it.
    pub failed: bool,
    /// It had not ended when the script did.
    pub pending: bool,
    pub duration_ms: u64,
    /// As `Name: value`. This and the next two are kept only if it failed or is pending.
    pub headers: Vec<Text>,
    pub body: Option<Text>,
    /// It had a body that is not plain text, or is too long.
    #[serde(default)]
    pub body_left_out: bool,
    /// The start of the reply. Of an HTML page, that is its text.
    pub reply: Option<Text>,
}

impl Request<String> {
    pub(super) fn mask(&self, redactor: &Redactor) -> Request {
        let line = |text: &String| redactor.clean(text).cut(LINE_LIMIT);
        let body = self.body.as_ref().map(|body| redactor.clean(body));
        Request {
            method: line(&self.method),
            url: line(&self.url),
            kind: line(&self.kind),
            status: self.status,
            error: self.error.as_ref().map(line),
            failed: self.failed,
            pending: self.pending,
            duration_ms: self.duration_ms,
            headers: self.headers.iter().map(line).collect(),
            body_left_out: self.body_left_out
                || body.as_ref().is_some_and(|it| it.len() > BODY_LIMIT),
            body: body.filter(|body| body.len() <= BODY_LIMIT),
            reply: (self.reply.as_ref())
                .map(|reply| without_markup(redactor.clean(reply)).start(BODY_LIMIT)),
        }
    }
}

impl Request {
    pub fn is_trouble(&self) -> bool {
        self.failed || self.pending
    }

    pub(super) fn is_decoration(&self) -> bool {
        matches!(&*self.kind, "Image" | "Font" | "Manifest" | "Ping" | "Other")
    }

    /// `500`, `net::ERR_FAILED`, `pending`, or several of these.
    pub fn outcome(&self) -> String {
        let status = self.status.map(|status| status.to_string());
        // Chrome drops a script or style sheet that has an error status, and says only that.
        let error = self
            .error
            .as_deref()
            .filter(|error| self.status.is_none() || (self.failed && *error != "net::ERR_ABORTED"));
        let words = [status.as_deref(), error, self.pending.then_some("pending")];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

/// An error page starts with kilobytes of style, which say nothing.
fn without_markup(reply: Clean) -> Clean {
    static PAGE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)^\s*<(!doctype )?html").expect("a valid pattern"));
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)(\s*(<style.*?(</style>|$)|<script.*?(</script>|$)|<[^>]*>))+\s*")
            .expect("a valid pattern")
    });
    if PAGE.is_match(&reply) { reply.replacing(&MARKUP, " ").part(str::trim) } else { reply }
}
