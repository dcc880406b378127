//! Loads pages, and follows the navigations that a page starts.

use std::collections::{BTreeSet, HashMap};

use chromiumoxide::cdp::browser_protocol::page::{
    GetNavigationHistoryParams, NavigateParams, NavigateToHistoryEntryParams, ReloadParams,
    StopLoadingParams,
};
use serde::Deserialize;

use super::awaited::Cause;
use super::wire::{Event, Raw};
use super::{BrowserError, Deadline, Page, Result};

/// Where each frame of a tab stands.
#[derive(Default)]
pub struct Frames {
    main_id: String,
    main: Navigation,
    others: HashMap<String, Navigation>,
    /// Counts the navigations that have begun, in any frame.
    begun: u64,
    /// The open dialog asks whether to leave the page.
    asks_to_leave: bool,
    /// Those that the main frame has shown.
    pub origins: BTreeSet<String>,
}

/// The stages overlap: a page that is loading may already have asked for the next.
#[derive(Default)]
pub struct Navigation {
    pub url: String,
    /// Counts the documents that the frame has held.
    pub document: u64,
    /// A popup's first document has yet to come.
    opening: bool,
    /// A refresh with no delay is about to fire.
    scheduled: bool,
    /// The page has asked for a navigation that the browser has not yet started.
    requested: bool,
    /// The URL whose reply is awaited. Chrome holds back all calls to the frame meanwhile.
    pub awaited: Option<String>,
    /// The document has not yet fired its load event.
    loading: bool,
    /// Chrome shows its error page in place of `url`.
    pub unreachable: bool,
    /// The id of the request for its document.
    pub loader: String,
}

/// The fields of the frame events that matter here.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FrameEvent {
    frame_id: Option<String>,
    frame: Option<Committed>,
    url: String,
    delay: f64,
    disposition: String,
    reason: String,
    r#type: String,
    result: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Committed {
    id: String,
    loader_id: String,
    url: String,
    url_fragment: Option<String>,
    security_origin: String,
    unreachable_url: Option<String>,
}

impl Frames {
    pub fn new(main_id: &str, opening: bool) -> Frames {
        let main = Navigation { url: "about:blank".to_owned(), opening, ..Navigation::default() };
        Frames { main_id: main_id.to_owned(), main, ..Frames::default() }
    }

    pub fn showing(main_id: &str, url: &str) -> Frames {
        Frames {
            main: Navigation { url: url.to_owned(), document: 1, ..Navigation::default() },
            ..Frames::new(main_id, false)
        }
    }

    pub fn main(&self) -> &Navigation {
        &self.main
    }

    pub fn get(&self, id: &str) -> Option<&Navigation> {
        if id == self.main_id { Some(&self.main) } else { self.others.get(id) }
    }

    /// The ids of the frames inside that hold a document, and are not about to lose it.
    pub fn settled_others(&self) -> impl Iterator<Item = &String> {
        let with_document = self.others.iter().filter(|(_, frame)| frame.document > 0);
        with_document.map(|(id, _)| id).filter(|id| !self.is_awaiting(id))
    }

    pub fn is_idle(&self, id: &str) -> bool {
        self.get(id).is_none_or(Navigation::is_idle)
    }

    /// Whether the frame's document is about to be replaced.
    pub fn is_awaiting(&self, id: &str) -> bool {
        self.get(id).is_some_and(|frame| frame.requested || frame.awaited.is_some())
    }

    /// Returns the loader of a new main document.
    pub fn hear(&mut self, event: Event) -> Option<String> {
        let details: FrameEvent = event.read()?;
        self.begun += u64::from(event.method == "Page.frameStartedNavigating");
        if event.method == "Page.javascriptDialogOpening" {
            self.asks_to_leave = details.r#type == "beforeunload";
        } else if event.method == "Page.javascriptDialogClosed"
            && self.asks_to_leave
            && !details.result
        {
            // Chrome does not say that it has dropped what the page had asked for.
            self.others.values_mut().chain([&mut self.main]).for_each(|it| it.requested = false);
        }
        let id = details.frame_id.as_ref().or(details.frame.as_ref().map(|frame| &frame.id));
        match id.filter(|id| **id != self.main_id).cloned() {
            None => {
                let origin = details.frame.as_ref().map(|frame| frame.security_origin.clone());
                self.origins.extend(origin.filter(|origin| origin.starts_with("http")));
                self.main.hear(event.method, details)
            }
            // A frame that only moves to another process is detached too.
            Some(id) if event.method == "Page.frameDetached" && details.reason != "swap" => {
                self.others.remove(&id).and(None)
            }
            Some(id) => self.others.entry(id).or_default().hear(event.method, details).and(None),
        }
    }
}

impl Navigation {
    /// Returns the loader of a new document.
    fn hear(&mut self, method: &str, details: FrameEvent) -> Option<String> {
        match method {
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
                    unreachable: frame.unreachable_url.is_some(),
                    url: frame
                        .unreachable_url
                        .unwrap_or(frame.url + &frame.url_fragment.unwrap_or_default()),
                    document: self.document + 1,
                    loader: frame.loader_id.clone(),
                    loading: details.r#type != "BackForwardCacheRestore",
                    ..Navigation::default()
                };
                return Some(frame.loader_id);
            }
            _ => {}
        }
        None
    }

    fn is_idle(&self) -> bool {
        !(self.opening
            || self.scheduled
            || self.requested
            || self.awaited.is_some()
            || self.loading)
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
        self.begin(Cause::Input);
        let cause = match deadline.limit(self.session.call(NavigateParams::new(url))).await {
            None => return Err(self.give_up_loading(&self.id, deadline).await),
            Some(Err(BrowserError::Protocol { message, .. }))
                if message.contains("invalid URL") =>
            {
                return Err(BrowserError::Misuse(format!("{url} is not a valid URL")));
            }
            Some(reply) => reply.map(|Navigated { error_text }| error_text)?,
        };
        self.follow_navigation(deadline).await?;
        let arrival = self.check_arrival();
        match cause.as_deref() {
            None => arrival,
            // An error status with an empty body is still the server's answer.
            Some("net::ERR_HTTP_RESPONSE_CODE_FAILURE" | "net::ERR_INVALID_AUTH_CREDENTIALS") => {
                Ok(())
            }
            Some("net::ERR_ABORTED") => {
                self.note(
                    "[no new page: the reply was empty or a download, or leaving was refused]"
                        .to_owned(),
                );
                Ok(())
            }
            // The error page names the URL that a redirect has led to.
            Some(cause) => arrival.and(Err(self.load_error(url, cause))),
        }
    }

    pub async fn reload(&self, deadline: Deadline) -> Result<()> {
        self.travel(Raw::of(ReloadParams::default()), deadline).await
    }

    /// Goes back (-1) or forward (1) in the tab's history.
    pub async fn go(&self, offset: isize, deadline: Deadline) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct History {
            current_index: usize,
            entries: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            id: i64,
            url: String,
        }
        let History { current_index, entries } =
            self.answer(deadline, self.session.call(GetNavigationHistoryParams {})).await?;
        // Every tab starts on a blank page, which the script has not been to.
        let index = current_index
            .checked_add_signed(offset)
            .filter(|index| *index > 0 || entries[0].url != "about:blank");
        let entry = index
            .and_then(|index| entries.get(index))
            .ok_or_else(|| BrowserError::No("the history has no such page".to_owned()))?;
        self.travel(Raw::of(NavigateToHistoryEntryParams::new(entry.id)), deadline).await
    }

    /// For a command whose reply may come before its navigation has begun.
    async fn travel(&self, command: Raw, deadline: Deadline) -> Result<()> {
        self.begin(Cause::Input);
        let begun = self.activity.borrow().frames.begun;
        self.answer(deadline, self.session.send(command)).await?;
        self.answer(deadline, self.until(|activity| activity.frames.begun != begun)).await?;
        self.follow_navigation(deadline).await?;
        self.take_turn(deadline).await?;
        self.check_arrival()
    }

    /// Waits until no navigation is under way. A page may start one from a timer of no delay
    /// in its load handler, so each new document is given one turn to do that.
    pub(super) async fn follow_navigation(&self, deadline: Deadline) -> Result<()> {
        loop {
            self.wait_for_frame(&self.id, deadline).await?;
            if self.has_helper(&self.main_frame()) {
                return Ok(());
            }
            self.take_turn(deadline).await?;
        }
    }

    pub(super) async fn wait_for_frame(&self, id: &str, deadline: Deadline) -> Result<()> {
        self.wait_or_give_up(id, |frames| frames.is_idle(id), deadline).await
    }

    pub(super) async fn wait_for_reply(&self, id: &str, deadline: Deadline) -> Result<()> {
        self.wait_or_give_up(id, |frames| !frames.is_awaiting(id), deadline).await
    }

    async fn wait_or_give_up(
        &self,
        id: &str,
        holds: impl Fn(&Frames) -> bool,
        deadline: Deadline,
    ) -> Result<()> {
        match deadline.limit(self.until(|activity| holds(&activity.frames))).await {
            Some(outcome) => outcome,
            None => Err(self.give_up_loading(id, deadline).await),
        }
    }

    /// Stops the load, without which the page would answer no further call.
    async fn give_up_loading(&self, frame_id: &str, deadline: Deadline) -> BrowserError {
        let pending: String =
            self.pending_requests().iter().map(|request| format!("\npending: {request}")).collect();
        let url = self
            .activity
            .borrow()
            .frames
            .get(frame_id)
            .map(|frame| frame.awaited.as_ref().unwrap_or(&frame.url).clone());
        self.stop_loading();
        let timed_out = BrowserError::No(format!(
            "{} did not finish loading within {deadline}{pending}",
            url.unwrap_or_default()
        ));
        self.check_responsive().await.err().unwrap_or(timed_out)
    }

    pub(super) fn stop_loading(&self) {
        self.session.post(StopLoadingParams {});
        self.activity.send_modify(|activity| {
            for frame in activity.frames.others.values_mut().chain([&mut activity.frames.main]) {
                *frame = Navigation {
                    url: std::mem::take(&mut frame.url),
                    document: frame.document,
                    unreachable: frame.unreachable,
                    loader: std::mem::take(&mut frame.loader),
                    ..Navigation::default()
                };
            }
        });
    }

    /// Whether it shows a document, and is not on its way to another.
    pub fn is_at_rest(&self) -> bool {
        self.document() > 0 && self.activity.borrow().frames.is_idle(&self.id)
    }

    pub(super) fn document(&self) -> u64 {
        self.activity.borrow().frames.main().document
    }
}
