//! The ways in which work in a page ends badly.

#[derive(Debug, Clone, thiserror::Error)]
pub enum BrowserError {
    /// The page was asked, and the answer is no.
    #[error("{0}")]
    No(String),
    #[error("cannot load {url}: {cause}")]
    Network { url: String, cause: String },
    /// The request makes no sense, whatever the page holds.
    #[error("{0}")]
    Misuse(String),
    /// The page cannot answer: it has crashed, panicked or hung.
    #[error("{0}")]
    PageBroken(String),
    /// A locator by name has several matches, so neither yes nor no would be true.
    #[error("{0}")]
    Ambiguous(String),
    #[error("the tab has closed; `tab main` goes back to the first")]
    TabClosed,
    /// There is no browser or no app, or one of them has died.
    #[error("{0}")]
    Unavailable(String),
    #[error("the browser refused {method}: {message}")]
    Protocol { method: String, message: String },
}

impl BrowserError {
    /// Whether the document went away under a call.
    pub(super) fn is_context_lost(&self) -> bool {
        const SIGNS: [&str; 6] = [
            "Cannot find context",
            "Execution context was destroyed",
            "Inspected target navigated or closed",
            "Could not find object with given id",
            "No frame for given id",
            "Not attached to an active page",
        ];
        matches!(self, BrowserError::Protocol { message, .. } if SIGNS.iter().any(|sign| message.contains(sign)))
    }
}
