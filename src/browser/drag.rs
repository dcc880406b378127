//! Drags with the mouse or a finger, and carries on what becomes an HTML5 drag.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::DispatchMouseEventType::{
    MouseMoved, MousePressed, MouseReleased,
};
use chromiumoxide::cdp::browser_protocol::input::SetInterceptDragsParams;
use serde_json::{Value, json};

use super::aim::{Aimed, Intent};
use super::locator::Point;
use super::mouse::{moved, with_button};
use super::touch::touch;
use super::wire::Raw;
use super::{Deadline, Page, Result, Target};

/// A hand rests on the target before it lets go, and lists make room only then. Chrome repeats
/// `dragover` this often meanwhile.
const REST: (u32, Duration) = (5, Duration::from_millis(50));

/// What holds the thing that is dragged.
#[derive(Clone, Copy, PartialEq)]
enum Hand {
    Mouse,
    Finger,
}

impl Page {
    /// Drags with the button held. If the page starts an HTML5 drag, it is carried on as one.
    pub async fn drag(
        &self,
        from: &Target,
        to: &Target,
        steps: u32,
        deadline: Deadline,
    ) -> Result<()> {
        self.prepare_input(deadline).await?;
        self.activity.send_modify(|activity| activity.drag_data = None);
        self.session.post(SetInterceptDragsParams::new(true));
        let (hand, mut end, held) = self.take_hold(from, deadline).await?;
        let dragged = self.carry(hand, held.as_ref(), to, steps, &mut end, deadline).await;

        let data = self.activity.borrow().drag_data.clone();
        let released = match data {
            Some(data) => {
                let kind = if dragged.is_ok() { "drop" } else { "dragCancel" };
                self.send_drag(kind, end, &data, deadline).await
            }
            None => self.let_go(hand, end, 1, deadline).await,
        };
        self.session.post(SetInterceptDragsParams::new(false));
        dragged.and(released)?;
        self.follow_action(deadline).await
    }

    async fn take_hold(
        &self,
        from: &Target,
        deadline: Deadline,
    ) -> Result<(Hand, Point, Option<Aimed>)> {
        let hand = if self.has_touch_screen() { Hand::Finger } else { Hand::Mouse };
        let locator = match from {
            Target::Element(locator) => locator,
            Target::Point(point) => {
                return self.grip(hand, *point, deadline).await.map(|()| (hand, *point, None));
            }
        };
        loop {
            let aimed = self.aim_press(locator, deadline).await?;
            // A finger starts an HTML5 drag by a long press, which Chrome does not emulate.
            let asking = || self.ask_once(aimed.frame(), "watchDrag", json!([]), deadline);
            let is_native = hand == Hand::Finger && self.answer(deadline, asking()).await?;
            let hand = if is_native { Hand::Mouse } else { hand };
            self.grip(hand, aimed.point, deadline).await?;
            if self.has_landed(&aimed, locator, deadline).await? {
                return Ok((hand, aimed.point, Some(aimed)));
            }
            self.let_go(hand, aimed.point, 0, deadline).await?;
        }
    }

    /// Moves from `at` to the target, keeping `at` up to date, and rests there.
    async fn carry(
        &self,
        hand: Hand,
        held: Option<&Aimed>,
        to: &Target,
        steps: u32,
        at: &mut Point,
        deadline: Deadline,
    ) -> Result<()> {
        let (start, frame) = (*at, held.map_or_else(|| self.main_frame(), |it| it.frame().clone()));
        let ask = |method| {
            let asking = self.ask_once::<Option<bool>>(&frame, method, json!([]), deadline);
            async { self.answer(deadline, asking).await.map(|answer| answer == Some(true)) }
        };
        // A page may start a drag from a timer, to tell it from a click.
        ask("react").await?;
        // Chrome looks for what is dragged at the first move, so that comes before any scrolling.
        let is_native = ask("watchDrag").await?;
        if is_native {
            *at = Point { x: start.x + 6.0, y: start.y + 6.0 };
            self.move_held(hand, *at, deadline).await?;
        }
        let end = match to {
            Target::Element(locator) => {
                // No hand stops on the exact middle, which is in neither half of a list's row.
                let Point { x, y } = self.aim(locator, Intent::Drop, deadline).await?.point;
                // The events of an HTML5 drag have only whole pixels.
                let past =
                    |from: f64, to: f64| to + if is_native { (to - from).signum() } else { 0.05 };
                Point { x: past(start.x, x), y: past(start.y, y) }
            }
            Target::Point(point) => *point,
        };
        let mut data = None;
        for step in 1..=steps {
            if data.is_none() && ask("isDragging").await? {
                self.answer(deadline, self.until(|activity| activity.drag_data.is_some())).await?;
                data = self.activity.borrow().drag_data.clone();
                self.send_drag("dragEnter", *at, data.as_ref().unwrap_or(&Value::Null), deadline)
                    .await?;
            }
            let part = f64::from(step) / f64::from(steps);
            *at = Point {
                x: start.x + (end.x - start.x) * part,
                y: start.y + (end.y - start.y) * part,
            };
            match &data {
                Some(data) => self.send_drag("dragOver", *at, data, deadline).await?,
                None => self.move_held(hand, *at, deadline).await?,
            }
        }
        for _ in 0..REST.0 {
            tokio::time::sleep(REST.1).await;
            if let Some(data) = &data {
                self.send_drag("dragOver", end, data, deadline).await?;
            }
        }
        // On a busy machine, the page's own timers are later than ours.
        ask("react").await.map(drop)
    }

    async fn grip(&self, hand: Hand, at: Point, deadline: Deadline) -> Result<()> {
        match hand {
            Hand::Mouse => {
                self.send_mouse(vec![moved(at), with_button(MousePressed, at, 1)], deadline).await
            }
            Hand::Finger => self.send_touch([touch("touchStart", Some(at))], deadline).await,
        }
    }

    async fn move_held(&self, hand: Hand, to: Point, deadline: Deadline) -> Result<()> {
        match hand {
            Hand::Mouse => self.send_mouse(vec![with_button(MouseMoved, to, 0)], deadline).await,
            Hand::Finger => self.send_touch([touch("touchMove", Some(to))], deadline).await,
        }
    }

    /// With no `clicks`, letting go clicks nothing.
    async fn let_go(&self, hand: Hand, at: Point, clicks: i64, deadline: Deadline) -> Result<()> {
        let lift = touch(if clicks == 0 { "touchCancel" } else { "touchEnd" }, None);
        match hand {
            Hand::Mouse => {
                self.send_mouse(vec![with_button(MouseReleased, at, clicks)], deadline).await
            }
            Hand::Finger => self.send_touch([lift], deadline).await,
        }
    }

    async fn send_drag(
        &self,
        kind: &str,
        Point { x, y }: Point,
        data: &Value,
        deadline: Deadline,
    ) -> Result<()> {
        let event = Raw::new(
            "Input.dispatchDragEvent",
            json!({"type": kind, "x": x, "y": y, "data": data}),
        );
        self.answer(deadline, self.session.send(event)).await.map(drop)
    }
}
