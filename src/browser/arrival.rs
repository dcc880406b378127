//! Judges the document that a navigation has ended on: the app's page, or an error in its place.

use std::collections::BTreeSet;

use url::{Origin, Url};

use super::helper::Frame;
use super::{BrowserError, Page, Result, Visit};

const NOBODY_THERE: [&str; 3] =
    ["net::ERR_CONNECTION_REFUSED", "net::ERR_NAME_NOT_RESOLVED", "net::ERR_ADDRESS_UNREACHABLE"];

/// What a script takes for granted of the servers.
#[derive(Default)]
pub struct Expected {
    /// The suite's base URL, where somebody must listen.
    app: Option<(String, Origin)>,
    /// The 5xx statuses that it has asked for.
    statuses: BTreeSet<u16>,
}

/// How the request for a document has gone wrong.
#[derive(Clone, Default)]
pub struct Mishap {
    /// 400 or more.
    pub status: Option<u16>,
    pub error: Option<String>,
}

impl Page {
    pub(super) fn load_error(&self, url: &str, cause: &str) -> BrowserError {
        let origin = Url::parse(url).ok().map(|url| url.origin());
        match &self.shared.journal.borrow().expected.app {
            Some((base, app)) if origin.as_ref() == Some(app) && NOBODY_THERE.contains(&cause) => {
                BrowserError::Unavailable(format!(
                    "the app does not answer at {base} ({cause}). Start it, or correct `--url`"
                ))
            }
            _ => BrowserError::Network { url: url.to_owned(), cause: cause.to_owned() },
        }
    }

    /// The frame's URL, and what went wrong with its document.
    fn mishap(&self, frame_id: &str) -> Option<(String, Mishap)> {
        let activity = self.activity.borrow();
        let frame = activity.frames.get(frame_id)?;
        let mut mishap = activity.requests.mishaps.get(&frame.loader).cloned().unwrap_or_default();
        // An error status with an empty body gets Chrome's page too, but is the server's answer.
        let is_unanswered = frame.unreachable && mishap.status.is_none();
        mishap.error = is_unanswered.then(|| mishap.error.unwrap_or("net::ERR_FAILED".to_owned()));
        Some((frame.url.clone(), mishap))
    }

    /// Fails if the tab has come to Chrome's error page since this was last asked.
    pub(super) fn check_arrival(&self) -> Result<()> {
        let (document, mut is_new) = (self.document(), false);
        self.remember(|it| is_new = std::mem::replace(&mut it.judged, document) != document);
        match self.mishap(&self.id).filter(|_| is_new) {
            Some((url, Mishap { error: Some(cause), .. })) => Err(self.load_error(&url, &cause)),
            _ => Ok(()),
        }
    }

    /// Fails if one of the frames shows an error in place of the app. That something is not there
    /// then says nothing.
    fn check_sound(&self, frames: &[Frame]) -> Result<()> {
        let broken = |why: String| {
            BrowserError::PageBroken(format!("nothing can be proved absent from this page: {why}"))
        };
        for (url, mishap) in frames.iter().filter_map(|frame| self.mishap(&frame.id)) {
            if let Some(cause) = mishap.error {
                return Err(match self.load_error(&url, &cause) {
                    error @ BrowserError::Network { .. } => broken(error.to_string()),
                    app_is_down => app_is_down,
                });
            } else if let Some(status) = self.unexpected(mishap.status) {
                return Err(broken(format!(
                    "{url} came with status {status}. If it should, check that first, with \
                     `requests` and `stdout ' {status}$'`"
                )));
            }
        }
        Ok(())
    }

    fn unexpected(&self, status: Option<u16>) -> Option<u16> {
        let journal = self.shared.journal.borrow();
        status.filter(|status| *status >= 500 && !journal.expected.statuses.contains(status))
    }

    /// Fails if the tab, or a frame that the last locator led into, shows an error page.
    pub fn check_absence_is_proof(&self) -> Result<()> {
        let frames = self.activity.borrow().last_frames.clone();
        self.check_sound(&[self.main_frame()]).and(self.check_sound(&frames))
    }
}

impl Visit {
    pub fn expect_app_at(&self, base_url: &str) {
        let app = Url::parse(base_url).ok().map(|url| (base_url.to_owned(), url.origin()));
        self.shared.journal.send_modify(|journal| journal.expected.app = app);
    }

    /// The script has asked for this status, so a page that came with it is no accident.
    pub fn expect_status(&self, status: u16) {
        self.shared.journal.send_modify(|journal| _ = journal.expected.statuses.insert(status));
    }

    /// The 5xx statuses of the current tab's documents that the script has not asked for.
    pub fn unexpected_statuses(&self) -> BTreeSet<u16> {
        let Some(page) = self.open_page() else { return BTreeSet::new() };
        let all = Vec::from_iter(page.activity.borrow().requests.mishaps.values().cloned());
        all.into_iter().filter_map(|mishap| page.unexpected(mishap.status)).collect()
    }
}
