//! Films a tab, and looks at its text all the while, so that each frame's secrets can be covered.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

use super::connection::Session;
use super::look::Watcher;
use super::wire::Raw;
use super::{BrowserError, Deadline, Locator, Page, Result};
use crate::picture::{Layout, Rectangle, Sight};

/// The least pause between two looks. A page that takes longer to read gets as long to itself.
const PAUSE: Duration = Duration::from_millis(25);
/// How much older than its timestamp what a frame shows may be.
const LAG: Duration = Duration::from_millis(200);
const LOOK_LIMIT: Duration = Duration::from_secs(5);
const FIRST_FRAME_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Filming {
    pub quality: u32,
    pub every_nth: u32,
    pub most_frames: usize,
}

pub struct Frame {
    /// The frame as it came, and perhaps a later picture for when that must be withheld.
    pub takes: Vec<Take>,
    /// In seconds.
    pub time: f64,
    /// The earliest moment that it may show.
    earliest: Instant,
}

pub struct Take {
    pub jpeg: Vec<u8>,
    pub sight: Sight,
}

#[derive(Default)]
pub struct Reel {
    pub frames: Vec<Frame>,
    pub is_truncated: bool,
}

pub type FrameSender = mpsc::UnboundedSender<Frame>;

/// Stops when dropped.
pub struct Camera {
    stop: oneshot::Sender<()>,
    task: JoinSet<Reel>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameEvent {
    data: String,
    session_id: i64,
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    timestamp: Option<f64>,
}

impl Page {
    pub async fn film(&self, filming: Filming, deadline: Deadline) -> Result<Camera> {
        let first =
            Arc::new(self.answer(deadline, self.look(Watcher::Camera, true, deadline)).await?);
        let (sender, frames) = mpsc::unbounded_channel();
        self.activity.send_modify(|activity| activity.screencast = Some(sender));
        let start = json!({"format": "jpeg", "quality": filming.quality});
        self.answer(deadline, self.session.send(Raw::new("Page.startScreencast", start))).await?;
        let (stop, stopped) = oneshot::channel();
        let mut task = JoinSet::new();
        task.spawn(self.clone().gather_frames(filming, first, frames, stopped));
        Ok(Camera { stop, task })
    }

    /// The part of the viewport, from 0 to 1, that an element takes up now.
    pub async fn part_of_viewport(&self, locator: &Locator) -> Result<Rectangle> {
        let at_once = Deadline::after(Duration::ZERO);
        let (part, path): (Option<Rectangle>, _) =
            self.ask_at("partOfViewport", locator, json!([]), at_once).await?;
        if path.len() > 1 {
            return Err(BrowserError::Misuse(
                "a recording cannot be cropped inside a frame".to_owned(),
            ));
        }
        part.and_then(|part| part.intersection(Rectangle::WHOLE))
            .ok_or_else(|| BrowserError::No(format!("`{}` is off screen", locator.text)))
    }

    /// Chrome sends no further frame until this one is acknowledged.
    pub(super) fn hear_frame(&self, session: &Session, event: FrameEvent) -> Option<()> {
        session.post(Raw::new("Page.screencastFrameAck", json!({"sessionId": event.session_id})));
        let now = seconds_now();
        let time = event.metadata.timestamp.unwrap_or(now);
        let age = Duration::try_from_secs_f64(now - time).unwrap_or_default().min(LOOK_LIMIT);
        let earliest = Instant::now().checked_sub(age + LAG)?;
        let frame = Frame { takes: vec![Take::of(&event.data)?], time, earliest };
        self.activity.borrow().screencast.as_ref()?.send(frame).ok()
    }

    async fn gather_frames(
        self,
        filming: Filming,
        first: Arc<Layout>,
        mut arriving: mpsc::UnboundedReceiver<Frame>,
        mut stopped: oneshot::Receiver<()>,
    ) -> Reel {
        let mut looks = Looks(VecDeque::from([(Instant::now(), first)]));
        let (mut reel, mut seen, mut pause) = (Reel::default(), 0, PAUSE);
        let (mut is_last, mut owes_frame) = (false, false);
        let mut trusted_from = None::<Instant>;
        while !is_last && !reel.is_truncated {
            is_last = tokio::time::timeout(pause, &mut stopped).await.is_ok();
            let mut was_reshaped = self.was_reshaped.lock().await;
            let mut frames = Vec::new();
            // For a clipped screenshot Chrome moves and scales the view. Frames from that time have
            // their secrets elsewhere, so they are dropped, and pictures of our own stand in.
            if std::mem::take(&mut *was_reshaped) {
                frames.extend(self.own_frame(filming, &mut looks).await);
                (trusted_from, owes_frame) = (Some(Instant::now()), true);
            } else if owes_frame && (is_last || trusted_from.is_some_and(|it| it.elapsed() > LAG)) {
                frames.extend(self.own_frame(filming, &mut looks).await);
                owes_frame = false;
            }
            let own = frames.len();
            if is_last && seen + own == 0 {
                let first = tokio::time::timeout(FIRST_FRAME_LIMIT, arriving.recv()).await;
                frames.extend(first.ok().flatten());
            }
            frames.extend(std::iter::from_fn(|| arriving.try_recv().ok()));
            let mut filmed = frames.split_off(own);
            filmed.retain(|frame| trusted_from.is_none_or(|from| frame.earliest >= from));
            let started = Instant::now();
            let has_looked = looks.add(&self).await;
            pause = PAUSE.max(started.elapsed()).min(Duration::from_secs(1));
            for frame in filmed.iter_mut().filter(|_| has_looked) {
                frame.takes[0].sight.layouts = looks.since(frame.earliest);
            }
            frames.append(&mut filmed);
            frames.sort_by(|a, b| a.time.total_cmp(&b.time));

            for frame in frames {
                seen += 1;
                if seen % filming.every_nth as usize == 0 {
                    reel.is_truncated |= reel.frames.len() == filming.most_frames;
                    reel.frames.extend((!reel.is_truncated).then_some(frame));
                }
            }
            // The frame that shows a change is often the last for a while, and a secret may have come
            // with it. A picture of the page at rest can then stand in.
            let wants_retake = |frame: &&mut Frame| {
                let layouts = &frame.takes[0].sight.layouts;
                let is_calm =
                    !layouts.is_empty() && layouts.iter().all(|it| Arc::ptr_eq(it, &layouts[0]));
                frame.takes.len() == 1
                    && !is_calm
                    && (is_last || frame.earliest.elapsed() > 3 * LAG)
            };
            if let Some(frame) = reel.frames.last_mut().filter(wants_retake).filter(|_| has_looked)
            {
                frame.takes.extend(self.retake(filming, &mut looks).await);
            }
        }
        self.session.post(Raw::new("Page.stopScreencast", json!({})));
        let limit = Deadline::after(PAUSE);
        limit.limit(self.stop_watching(Watcher::Camera, limit)).await;
        reel
    }

    async fn own_frame(&self, filming: Filming, looks: &mut Looks) -> Option<Frame> {
        let (earliest, time) = (Instant::now(), seconds_now());
        looks.add(self).await;
        Some(Frame { takes: vec![self.retake(filming, looks).await?], time, earliest })
    }

    async fn retake(&self, filming: Filming, looks: &mut Looks) -> Option<Take> {
        let started = Instant::now();
        let capture = json!({"format": "jpeg", "quality": filming.quality});
        let captured = self.session.call(Raw::new("Page.captureScreenshot", capture));
        let captured: serde_json::Value =
            Deadline::after(LOOK_LIMIT).limit(captured).await?.ok()?;
        let mut take = Take::of(captured["data"].as_str()?)?;
        take.sight.layouts = looks.add(self).await.then(|| looks.since(started))?;
        Some(take)
    }
}

fn seconds_now() -> f64 {
    jiff::Timestamp::now().as_duration().as_secs_f64()
}

impl Take {
    fn of(base64: &str) -> Option<Take> {
        let jpeg = base64::engine::general_purpose::STANDARD.decode(base64).ok()?;
        Some(Take { jpeg, sight: Sight::default() })
    }
}

/// The recent layouts, each with the time at which the look that gave it ended.
struct Looks(VecDeque<(Instant, Arc<Layout>)>);

impl Looks {
    /// Returns whether the page has answered.
    async fn add(&mut self, page: &Page) -> bool {
        let limit = Deadline::after(LOOK_LIMIT);
        let Some(Ok(layout)) = limit.limit(page.look(Watcher::Camera, true, limit)).await else {
            return false;
        };
        let last = self.0.back().map(|(_, last)| last).filter(|last| ***last == layout).cloned();
        self.0.push_back((Instant::now(), last.unwrap_or_else(|| layout.into())));
        while self.0.get(2).is_some_and(|(ended, _)| ended.elapsed() > 2 * LOOK_LIMIT) {
            self.0.pop_front();
        }
        true
    }

    /// From the last one before `moment`, or before the view transition that was running then.
    fn since(&self, moment: Instant) -> Vec<Arc<Layout>> {
        let before = self.0.partition_point(|(ended, _)| *ended <= moment);
        let first = self.0.range(..before).rposition(|(_, layout)| !layout.is_in_transition);
        self.0.range(first.unwrap_or(0)..).map(|(_, layout)| layout.clone()).collect()
    }
}

impl Camera {
    pub async fn stop(mut self) -> Reel {
        drop(self.stop);
        self.task.join_next().await.and_then(|reel| reel.ok()).unwrap_or_default()
    }
}
