//! What is known about a tab from its events, and those of its cross-site frames.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

use super::connection::{Listener, Session};
use super::helper::Frame;
use super::journal::Journal;
use super::locator::Point;
use super::navigation::Frames;
use super::network::Requests;
use super::reuse::Footprint;
use super::screencast::FrameSender;
use super::scripts::{Script, Scripts};
use super::standing::Kind;
use super::startup::Startup;
use super::wire::{Attached, Event};
use super::{BrowserError, Locator, Page, clipboard, mock};

#[derive(Default)]
pub struct Activity {
    pub frames: Frames,
    /// The frames that run in a process of their own, by frame id.
    pub frame_sessions: HashMap<String, Session>,
    pub requests: Requests,
    pub footprint: Footprint,
    pub startup: Startup,
    pub scripts: Scripts,
    /// With the number of the document that it was used in.
    pub last_locator: Option<(u64, Locator)>,
    /// The frames that the last locator led into.
    pub last_frames: Vec<Frame>,
    /// The number of the last document whose arrival has been judged.
    pub judged: u64,
    pub mouse: Option<Point>,
    pub last_tap: Option<(Point, Instant)>,
    /// What the HTML5 drag under way carries.
    pub drag_data: Option<Value>,
    pub screencast: Option<FrameSender>,
    /// A tab of our own, whose requests are not the script's.
    pub is_spare: bool,
    pub ended: Option<BrowserError>,
}

#[derive(Deserialize)]
struct DragIntercepted {
    data: Value,
}

impl Listener for Page {
    fn hear(&self, session: &Session, event: Event) {
        self.route(session, event);
    }

    fn ended(&self, cause: &BrowserError) {
        self.activity.send_modify(|activity| activity.ended = Some(cause.clone()));
        if !matches!(cause, BrowserError::TabClosed) {
            self.shared.journal.send_modify(|journal| journal.raise(cause.clone()));
        }
    }
}

/// Hears a cross-site frame, or a worker, on behalf of its tab.
struct FrameListener {
    page: Page,
    frame_id: String,
    session: Session,
}

impl Listener for FrameListener {
    fn hear(&self, session: &Session, event: Event) {
        // This event names no frame, and would be taken for the tab's own.
        if event.method != "Page.loadEventFired" {
            self.page.route(session, event);
        }
    }

    fn ended(&self, _: &BrowserError) {
        self.page.activity.send_modify(|activity| {
            activity
                .frame_sessions
                .retain(|id, session| *id != self.frame_id || session.id() != self.session.id());
            activity.startup.forget(&self.session, None);
            activity.requests.forget_session(&self.session);
        });
    }
}

impl Page {
    /// Whether Chrome holds back the calls to a session, as it does while its own frame navigates.
    pub(super) fn holds_back(&self, activity: &Activity, session: &Session) -> bool {
        let own = activity.frame_sessions.iter().filter(|(_, each)| each.id() == session.id());
        let mut roots = own.map(|(id, _)| id).chain([&self.id]);
        roots.any(|id| activity.frames.get(id).is_some_and(|root| root.awaited.is_some()))
    }

    fn route(&self, session: &Session, event: Event) -> Option<()> {
        if event.method == "Page.javascriptDialogOpening" {
            self.remember(|activity| _ = activity.frames.hear(event));
        }
        match event.method {
            method if Journal::EVENTS.contains(&method) => self
                .shared
                .journal
                .send_modify(|journal| _ = journal.hear(session, event, &self.shared.journal)),
            "DOMStorage.domStorageItemAdded" | "DOMStorage.domStorageItemUpdated" => {
                self.shared.journal.send_modify(|journal| _ = journal.learn_from_storage(event))
            }
            "Page.screencastFrame" => self.hear_frame(session, event.read()?)?,
            "Debugger.paused" => {
                let answers = !self.holds_back(&self.activity.borrow(), session);
                self.shared.coverage.as_ref()?.hear_pause(session, answers)
            }
            "CSS.styleSheetAdded" => self.shared.coverage.as_ref()?.add_sheet(event.read()?),
            "Fetch.requestPaused" => {
                let (id, delay) = self.shared.mocks.answer(session, event.read()?)?;
                self.activity.send_modify(|activity| activity.requests.awaited.hold(id, delay))
            }
            "Fetch.authRequired" => mock::cancel_login(session, event.read()?),
            "Runtime.bindingCalled" if clipboard::hear(&self.shared.standing, event).is_some() => {}
            "Target.attachedToTarget" => self.adopt_frame(session, event.read()?),
            _ => self.activity.send_modify(|activity| _ = self.update(activity, session, event)),
        }
        Some(())
    }

    fn update(&self, activity: &mut Activity, session: &Session, event: Event) -> Option<()> {
        match event.method.split_once('.')?.0 {
            "Page" => {
                let loader = activity.frames.hear(event)?;
                activity.requests.forget_other_documents(&loader);
                activity.startup = Startup::default();
            }
            "Network" if activity.is_spare => {}
            "Network" => {
                activity.footprint.hear(event);
                activity.requests.hear(
                    session,
                    event,
                    &self.shared.journal,
                    &mut activity.startup,
                )?
            }
            "Runtime" => {
                activity.footprint.hear(event);
                activity.startup.hear(session, event)?
            }
            "Input" => activity.drag_data = Some(event.read::<DragIntercepted>()?.data),
            // Whether it has parsed or not, it may be named in an error.
            "Debugger" if event.method.starts_with("Debugger.script") => {
                let script = Script { parsed: Arc::new(event.read()?), session: session.clone() };
                activity.scripts.add(&script);
                self.shared.coverage.as_ref()?.add_script(&script, &self.shared.library);
            }
            _ => {}
        }
        Some(())
    }

    pub(super) fn adopt_frame(
        &self,
        parent: &Session,
        Attached { session_id, target_info }: Attached,
    ) {
        let session = parent.with_id(Some(&session_id));
        let frame_id = target_info.target_id;
        self.forbid_reuse();
        self.activity.send_modify(|activity| {
            drop(activity.frame_sessions.insert(frame_id.clone(), session.clone()))
        });
        session.listen(FrameListener { page: self.clone(), frame_id, session: session.clone() });
        match target_info.r#type.as_str() {
            "iframe" => self.shared.standing.set_up(&session, &self.context, Kind::Frame),
            _ => self.shared.standing.set_up_worker(&session, &self.context),
        }
    }
}
