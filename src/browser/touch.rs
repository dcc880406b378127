//! Taps and drags with a finger, on a device that has a touch screen.

use std::time::Duration;

use futures_util::future::try_join_all;
use serde_json::json;
use tokio::time::Instant;

use super::locator::Point;
use super::wire::Raw;
use super::{Deadline, Page, Result};

/// Chrome takes two taps for a double one if they are this close, in time and in pixels.
const DOUBLE_TAP: (Duration, f64) = (Duration::from_millis(450), 100.0);

pub fn touch(kind: &str, point: Option<Point>) -> Raw {
    let points = Vec::from_iter(point);
    Raw::new("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points}))
}

impl Page {
    pub(super) fn has_touch_screen(&self) -> bool {
        self.shared.journal.borrow().touch_screens.contains(&self.context)
    }

    pub(super) async fn tap(&self, point: Point, taps: i64, deadline: Deadline) -> Result<()> {
        let last = self.activity.borrow().last_tap;
        let is_near = |last: Point| (last.x - point.x).hypot(last.y - point.y) < DOUBLE_TAP.1;
        if let Some((_, when)) = last.filter(|(last, _)| is_near(*last)) {
            tokio::time::sleep_until(when + DOUBLE_TAP.0).await;
        }
        for _ in 0..taps {
            let events = [touch("touchStart", Some(point)), touch("touchEnd", None)];
            self.send_touch(events, deadline).await?;
        }
        self.remember(|activity| activity.last_tap = Some((point, Instant::now())));
        Ok(())
    }

    pub(super) async fn send_touch(
        &self,
        events: impl IntoIterator<Item = Raw>,
        deadline: Deadline,
    ) -> Result<()> {
        let sent = Vec::from_iter(events.into_iter().map(|event| self.session.send(event)));
        self.answer(deadline, try_join_all(sent)).await.map(drop)
    }
}
