//! Asks Chrome which text lies where, in all frames and shadow roots, closed ones too.

mod band;
mod leads;
mod runs;
mod snapshot;

use std::time::Duration;

use futures_util::future::{join, join_all, try_join, try_join3};
use serde::Deserialize;
use serde_json::json;

use runs::Process;
use snapshot::Snapshot;

use super::connection::Session;
use super::helper::Frame;
use super::wire::Raw;
use super::{Deadline, Page, Result};
use crate::picture::{Layout, Rectangle};

/// A cross-site frame that takes longer is covered whole.
const FRAME_LIMIT: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    /// In the unit of a snapshot.
    visual_viewport: Viewport,
    css_visual_viewport: Viewport,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Viewport {
    page_x: f64,
    page_y: f64,
    client_width: f64,
    client_height: f64,
}

/// The text that has come into view, and whether a view transition has run.
type Passed = (String, bool);

/// Each is told of the text that has passed since its own last look.
#[derive(Clone, Copy)]
pub enum Watcher {
    Picture,
    Camera,
}

impl Page {
    pub(super) async fn stop_watching(&self, watcher: Watcher, deadline: Deadline) {
        let _ = self.passing_text(watcher, false, deadline).await;
    }

    /// In any frame, since the watcher last asked.
    async fn passing_text(
        &self,
        watcher: Watcher,
        goes_on: bool,
        deadline: Deadline,
    ) -> Result<Passed> {
        let (main, arguments) = (self.main_frame(), json!([watcher as u8, goes_on]));
        let at_once = Deadline::after(Duration::ZERO);
        let (own, inner): (Result<Passed>, Vec<Passed>) = join(
            self.ask_once(&main, "passingText", arguments.clone(), deadline),
            self.ask_inner_frames("passingText", &arguments, at_once),
        )
        .await;
        Ok(inner.iter().fold(own?, |all, each| (all.0 + "\n" + &each.0, all.1 || each.1)))
    }

    /// `goes_on` says that another look will follow, and wants to know what has passed in between.
    pub(super) async fn look(
        &self,
        watcher: Watcher,
        goes_on: bool,
        deadline: Deadline,
    ) -> Result<Layout> {
        let document = self.document();
        let frame = self.main_frame();
        // First, so that no text can come between a snapshot and the start of the watch.
        let (passing, is_in_transition) = self.passing_text(watcher, goes_on, deadline).await?;
        let own = async {
            let metrics = self.session.call(Raw::new("Page.getLayoutMetrics", json!({})));
            let overlay = self.ask_once(&frame, "overlay", json!([]), deadline);
            try_join3(Snapshot::take(&self.session), metrics, overlay).await
        };
        let (own, frames) = join(own, self.cross_site_frames()).await;
        let (snapshot, metrics, overlay): (_, Metrics, _) = own?;

        let Viewport { page_x, page_y, client_width, client_height } = metrics.css_visual_viewport;
        let main = Process {
            session: self.session.id().to_owned(),
            owner: None,
            snapshot: Some(snapshot),
            overlay,
        };
        let unit = metrics.visual_viewport.client_width / client_width;
        let text = runs::of(&main, &frames, if unit.is_normal() { unit } else { 1.0 });
        let viewport =
            Rectangle { x: page_x, y: page_y, width: client_width, height: client_height };
        Ok(Layout { viewport, document, passing, is_in_transition, ..text })
    }

    async fn cross_site_frames(&self) -> Vec<Process> {
        let others = Vec::from_iter(self.activity.borrow().frame_sessions.clone());
        let limit = Deadline::after(FRAME_LIMIT);
        let read = async |(frame_id, session): &(String, Session)| {
            let parents =
                others.iter().map(|(_, parent)| parent).filter(|it| it.id() != session.id());
            let mut owner = owner_in(&self.session, frame_id).await;
            for parent in parents.filter(|_| self.activity.borrow().frames.get(frame_id).is_some())
            {
                if owner.is_none() {
                    owner = limit.limit(owner_in(parent, frame_id)).await.flatten();
                }
            }
            // A worker has no owner.
            let owner = Some(owner?);
            let frame = Frame { id: frame_id.clone(), session: session.clone() };
            let overlay = self.ask_once(&frame, "overlay", json!([]), limit);
            let read = limit.limit(try_join(Snapshot::take(session), overlay)).await;
            let (snapshot, overlay) = read.and_then(Result::ok).unzip();
            Some(Process {
                session: session.id().to_owned(),
                owner,
                snapshot,
                overlay: overlay.flatten(),
            })
        };
        join_all(others.iter().map(read).collect::<Vec<_>>()).await.into_iter().flatten().collect()
    }
}

/// The session, and its id for the element that holds the frame.
async fn owner_in(parent: &Session, frame_id: &str) -> Option<(String, i64)> {
    let ask = Raw::new("DOM.getFrameOwner", json!({"frameId": frame_id}));
    let owner: serde_json::Value = parent.call(ask).await.ok()?;
    Some((parent.id().to_owned(), owner["backendNodeId"].as_i64()?))
}
