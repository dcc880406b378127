//! Loads pages, and follows the navigations that a page starts.

use chromiumoxide::cdp::browser_protocol::page::{NavigateParams, StopLoadingParams};
use serde::Deserialize;

use super::wire::Event;
use super::{BrowserError, Deadline, Page, Result};

/// Where the main frame stands. The stages overlap: a page that is loading may already have
/// asked for the next.
#[derive(Default)]
pub struct Navigation {
    pub frame_id: String,
    pub url: String,
    /// Counts the documents that the frame has held.
    pub document: u64,
    /// A refresh with no delay is about to fire.
    scheduled: bool,
    /// The page has asked for a navigation that the browser has not yet started.
    requested: bool,
    /// The URL whose reply is awaited. Chrome holds back all calls to the page meanwhile.
    pub awaited: Option<String>,
    /// The document has not yet fired its load event.
    loading: bool,
    /// The URL that Chrome shows its error page for.
    unreachable: Option<String>,
}

/// The fields of the frame events that matter here.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameEvent {
    frame_id: Option<String>,
    frame: Option<Frame>,
    url: String,
    delay: f64,
    disposition: String,
    r#type: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    id: String,
    loader_id: String,
    url: String,
    url_fragment: Option<String>,
    unreachable_url: Option<String>,
}

impl Navigation {
    /// Returns the loader of a new document.
    pub fn hear(&mut self, event: Event) -> Option<String> {
        let details: FrameEvent = event.read()?;
        let frame_id = details.frame_id.as_ref().or(details.frame.as_ref().map(|frame| &frame.id));
        if frame_id.is_some_and(|id| *id != self.frame_id) {
            return None;
        }
        match event.method {
            "Page.frameScheduledNavigation" => self.scheduled = details.delay == 0.0,
            "Page.frameClearedScheduledNavigation" => self.scheduled = false,
            "Page.frameRequestedNavigation" => {
                self.requested |= details.disposition == "currentTab"
            }
            "Page.frameStartedNavigating" => {
                self.requested = false;
                self.awaited = Some(details.url);
            }
            "Page.navigatedWithinDocument" => {
                self.awaited.take_if(|awaited| *awaited == details.url);
                self.url = details.url;
            }
            "Page.loadEventFired" => self.loading = false,
            "Page.frameStoppedLoading" => (self.awaited, self.loading) = (None, false),
            "Page.frameNavigated" => {
                let frame = details.frame?;
                *self = Navigation {
                    frame_id: frame.id,
                    url: frame
                        .unreachable_url
                        .clone()
                        .unwrap_or(frame.url + &frame.url_fragment.unwrap_or_default()),
                    document: self.document + 1,
                    loading: details.r#type != "BackForwardCacheRestore",
                    unreachable: frame.unreachable_url,
                    ..Navigation::default()
                };
                return Some(frame.loader_id);
            }
            _ => {}
        }
        None
    }

    fn is_idle(&self) -> bool {
        !(self.scheduled || self.requested || self.awaited.is_some() || self.loading)
    }
}

impl Page {
    /// Loads `url`, and whatever it redirects to at once.
    pub async fn navigate(&self, url: &str, deadline: Deadline) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Navigated {
            error_text: Option<String>,
        }
        let document = self.document();
        let cause = match deadline.limit(self.session.call(NavigateParams::new(url))).await {
            None => return Err(self.give_up_loading(deadline).await),
            Some(Err(BrowserError::Protocol { message, .. }))
                if message.contains("invalid URL") =>
            {
                return Err(BrowserError::Misuse(format!("{url} is not a valid URL")));
            }
            Some(reply) => reply.map(|Navigated { error_text }| error_text)?,
        };
        self.follow_navigation(deadline).await?;

        let unreachable = self
            .activity
            .borrow()
            .navigation
            .unreachable
            .clone()
            .filter(|_| self.document() != document);
        match (cause.as_deref(), unreachable) {
            // An error status with an empty body is still the server's answer.
            (
                Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE" | "net::ERR_INVALID_AUTH_CREDENTIALS"),
                _,
            )
            | (None, None) => Ok(()),
            (Some("net::ERR_ABORTED"), _) => {
                self.note("[no new page: the reply was empty, or a download]".to_owned());
                Ok(())
            }
            (Some(cause), _) => {
                Err(BrowserError::Network { url: url.to_owned(), cause: cause.to_owned() })
            }
            (None, Some(url)) => {
                Err(BrowserError::No(format!("the page went on to {url}, which cannot be loaded")))
            }
        }
    }

    /// Waits until no navigation is under way. A page may start one from a timer of no delay
    /// in its load handler, so each new document is given one turn to do that.
    pub(super) async fn follow_navigation(&self, deadline: Deadline) -> Result<()> {
        loop {
            match deadline.limit(self.until(|activity| activity.navigation.is_idle())).await {
                Some(idle) => idle?,
                None => return Err(self.give_up_loading(deadline).await),
            }
            if self.has_helper() {
                return Ok(());
            }
            self.take_turn(deadline).await?;
        }
    }

    /// Stops the load, without which the page would answer no further call.
    async fn give_up_loading(&self, deadline: Deadline) -> BrowserError {
        let pending = self.pending_requests();
        let url = {
            let navigation = &self.activity.borrow().navigation;
            navigation.awaited.clone().unwrap_or_else(|| navigation.url.clone())
        };
        self.stop_loading();
        if let Err(broken) = self.check_responsive().await {
            return broken;
        }
        let pending: String =
            pending.iter().map(|request| format!("\npending: {request}")).collect();
        BrowserError::No(format!("{url} did not finish loading within {deadline}{pending}"))
    }

    pub(super) fn stop_loading(&self) {
        self.session.post(StopLoadingParams {});
        self.activity.send_modify(|activity| {
            let navigation = &mut activity.navigation;
            (navigation.scheduled, navigation.requested, navigation.loading) =
                (false, false, false);
            navigation.awaited = None;
        });
    }

    pub(super) fn document(&self) -> u64 {
        self.activity.borrow().navigation.document
    }
}
