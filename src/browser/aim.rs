//! What all actions share: input lands once, on its element or not at all.
//!
//! Between the last look and the input, the page may put something else in the way. A guard in
//! each frame swallows input that goes astray, which makes it safe to try again.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::awaited::SETTLE_LIMIT;
use super::helper::Frame;
use super::locator::Point;
use super::wire::Raw;
use super::{BrowserError, Deadline, Locator, Page, Result};

/// No person acts sooner on something that has just appeared. It is waited out only while the page
/// is fetching.
const READING_TIME: Duration = Duration::from_millis(500);

/// What is about to be done, which decides what the element must be, and what is guarded.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Intent {
    Press,
    Hover,
    Type,
    /// The helper will act on the element itself.
    Operate,
    /// A file input, which may be hidden.
    Attach,
    /// The end of a drag, which what is dragged may cover.
    Drop,
}

/// An element that a person could act on now.
pub struct Aimed {
    /// In the tab's viewport.
    pub point: Point,
    intent: Intent,
    /// From the main frame to the element's.
    path: Vec<Frame>,
}

impl Aimed {
    pub fn is_in_frame(&self) -> bool {
        self.path.len() > 1
    }

    pub fn frame(&self) -> &Frame {
        &self.path[self.path.len() - 1]
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Landing {
    Landed,
    Swallowed(String),
    Refused,
    /// The field has taken only so many characters.
    Cut(usize),
    Unseen,
}

/// What the page says of an element that is ready.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ready {
    point: Point,
    /// How many milliseconds ago it appeared.
    age: f64,
    /// Whether the page says that all of it is being updated.
    is_busy: bool,
}

impl Page {
    /// Waits until the element is ready for `intent`, and sets the guards.
    pub(super) async fn aim(
        &self,
        locator: &Locator,
        intent: Intent,
        deadline: Deadline,
    ) -> Result<Aimed> {
        let patience = Deadline::after(SETTLE_LIMIT.min(deadline.remaining() / 2));
        loop {
            self.wait_until_started(deadline).await?;
            // The page may move on while the element is waited for, and then starts anew.
            let document = self.document();
            let was_fetching = self.is_fetching(deadline);
            let (ready, path): (Option<Ready>, _) =
                self.ask_at("aim", locator, json!([intent]), deadline).await?;
            let point = ready.as_ref().map(|ready| ready.point);
            let mut aimed = Aimed { point: point.unwrap_or_default(), intent, path };
            // What is shown while its replacement is on the way would lose the input.
            let pause = match ready.filter(|_| !matches!(intent, Intent::Drop)) {
                Some(Ready { is_busy: true, .. }) => patience.remaining(),
                Some(Ready { age, .. }) => {
                    READING_TIME.saturating_sub(Duration::from_millis(age as u64))
                }
                None => Duration::ZERO,
            };
            let pause = pause.min(patience.remaining());
            if !pause.is_zero() && (was_fetching || self.is_fetching(deadline)) {
                self.release(&aimed, deadline).await?;
                self.await_requests(Instant::now() + pause, deadline.end(), true).await?;
                self.draw_frame(deadline).await?;
                continue;
            }
            let carried = if point.is_some() {
                self.carry_outwards(&mut aimed, locator, intent, deadline).await
            } else {
                Ok(())
            };
            let are_loaded =
                aimed.path.iter().all(|frame| self.activity.borrow().frames.is_idle(&frame.id));
            if carried.is_ok() && are_loaded && self.document() == document && !self.is_starting() {
                self.mark_started();
                return Ok(aimed);
            }
            self.release(&aimed, deadline).await?;
            match carried {
                Err(BrowserError::No(_)) if !deadline.has_passed() => {}
                Err(error) if !self.is_gone(&error) => return Err(error),
                _ => self.wait_for_frames(&aimed, deadline).await?,
            }
        }
    }

    /// Turns a point of the innermost frame into one of the tab, if each frame is on top there.
    async fn carry_outwards(
        &self,
        aimed: &mut Aimed,
        locator: &Locator,
        intent: Intent,
        deadline: Deadline,
    ) -> Result<()> {
        for frame in aimed.path.iter().rev().skip(1) {
            let arguments = json!([locator, aimed.point, intent]);
            aimed.point = self
                .answer(deadline, self.ask_once(frame, "aimThroughFrame", arguments, deadline))
                .await?;
        }
        Ok(())
    }

    /// Aims, and has the helper act on the element. It aims again if the helper finds it changed.
    pub(super) async fn operate<T: DeserializeOwned>(
        &self,
        locator: &Locator,
        intent: Intent,
        method: &str,
        arguments: Value,
        deadline: Deadline,
    ) -> Result<(T, Aimed)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "lowercase")]
        enum Attempt<T> {
            Done(T),
            Again(String),
        }
        loop {
            let aimed = self.aim(locator, intent, deadline).await?;
            let attempt = self
                .answer(deadline, self.ask_once(aimed.frame(), method, arguments.clone(), deadline))
                .await;
            if let Ok(Attempt::Done(value)) = attempt {
                return Ok((value, aimed));
            }
            self.release(&aimed, deadline).await?;
            match attempt {
                Ok(Attempt::Again(reason)) if deadline.has_passed() => {
                    return Err(BrowserError::No(format!(
                        "timed out after {deadline}: `{}` {reason}",
                        locator.text
                    )));
                }
                Err(error) if !self.is_gone(&error) => return Err(error),
                _ => {}
            }
        }
    }

    /// False if the input was swallowed, and there is time to try again.
    pub(super) async fn has_landed(
        &self,
        aimed: &Aimed,
        locator: &Locator,
        deadline: Deadline,
    ) -> Result<bool> {
        match self.end_guards(aimed, deadline).await? {
            Landing::Landed => Ok(true),
            Landing::Swallowed(_) if !deadline.has_passed() => {
                self.prepare_retry(aimed, deadline).await
            }
            Landing::Swallowed(other) => Err(BrowserError::No(format!(
                "timed out after {deadline}: {other} takes the input meant for `{}`",
                locator.text
            ))),
            Landing::Unseen if matches!(aimed.intent, Intent::Hover) && !deadline.has_passed() => {
                self.prepare_retry(aimed, deadline).await
            }
            Landing::Refused => {
                Err(BrowserError::No(format!("`{}` refused the text, and is empty", locator.text)))
            }
            Landing::Cut(most) => Err(BrowserError::No(format!(
                "`{}` has taken only the first {most} characters, which is its `maxlength`. To \
                 type more on purpose, use `send-keys`",
                locator.text
            ))),
            Landing::Unseen => {
                Err(BrowserError::No(format!("the input did not reach `{}`", locator.text)))
            }
        }
    }

    /// After a scroll, Chrome may keep sending input to the wrong frame until all are drawn anew,
    /// which only a screenshot forces.
    async fn prepare_retry(&self, aimed: &Aimed, deadline: Deadline) -> Result<bool> {
        if aimed.is_in_frame() {
            let any = Raw::new("Page.captureScreenshot", json!({"optimizeForSpeed": true}));
            self.answer(deadline, self.session.send(any)).await?;
        }
        Ok(false)
    }

    /// Ends the guards, whatever they have seen.
    pub(super) async fn release(&self, aimed: &Aimed, deadline: Deadline) -> Result<()> {
        self.end_guards(aimed, deadline).await.map(drop)
    }

    async fn end_guards(&self, aimed: &Aimed, deadline: Deadline) -> Result<Landing> {
        let mut landing = None;
        for frame in aimed.path.iter().rev() {
            // A document that is leaving cannot be asked; the input is what sent it away.
            let seen = if self.has_helper(frame) {
                self.ask_unless_leaving(frame, "landing", deadline).await?
            } else {
                None
            };
            landing = match (landing, seen) {
                (None, seen) => seen.or(Some(Landing::Landed)),
                (Some(Landing::Unseen), swallowed @ Some(Landing::Swallowed(_))) => swallowed,
                (inner, _) => inner,
            };
        }
        Ok(landing.unwrap_or(Landing::Landed))
    }

    /// Follows the navigations that an action has started, in its frames and in the tab.
    pub(super) async fn wait_for_frames(&self, aimed: &Aimed, deadline: Deadline) -> Result<()> {
        for frame in &aimed.path[1..] {
            self.wait_for_frame(&frame.id, deadline).await?;
        }
        self.follow_navigation(deadline).await?;
        self.check_arrival()
    }

    /// Ends an action that the helper has done itself.
    pub(super) async fn finish(&self, aimed: &Aimed, deadline: Deadline) -> Result<()> {
        self.unless_it_closes(
            self.release(aimed, deadline).await.and(self.wait_for_frames(aimed, deadline).await),
        )
    }

    /// Follows a navigation that an action with no element has started.
    pub async fn follow_action(&self, deadline: Deadline) -> Result<()> {
        self.unless_it_closes(
            self.take_turn(deadline).await.and(self.follow_navigation(deadline).await),
        )?;
        self.check_arrival()
    }

    /// Sends the input that was aimed for, and follows it. False if it must be tried again.
    pub(super) async fn deliver(
        &self,
        aimed: &Aimed,
        locator: &Locator,
        input: impl Future<Output = Result<()>>,
        deadline: Deadline,
    ) -> Result<bool> {
        let mut has_landed = true;
        let delivering = async {
            input.await?;
            has_landed = self.has_landed(aimed, locator, deadline).await?;
            self.wait_for_frames(aimed, deadline).await
        };
        self.unless_it_closes(delivering.await).map(|()| has_landed)
    }
}
