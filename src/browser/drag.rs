//! Drags with the mouse, and carries on what becomes an HTML5 drag.

use chromiumoxide::cdp::browser_protocol::input::DispatchMouseEventType::{
    MouseMoved, MousePressed, MouseReleased,
};
use chromiumoxide::cdp::browser_protocol::input::SetInterceptDragsParams;
use serde_json::{Value, json};

use super::aim::{Aimed, Intent};
use super::locator::Point;
use super::mouse::{moved, with_button};
use super::wire::Raw;
use super::{Deadline, Page, Result, Target};

impl Page {
    /// Drags with the button held. If the page starts an HTML5 drag, it is carried on as one.
    pub async fn drag(
        &self,
        from: &Target,
        to: &Target,
        steps: u32,
        deadline: Deadline,
    ) -> Result<()> {
        self.wait_until_started(deadline).await?;
        self.activity.send_modify(|activity| activity.drag_data = None);
        self.session.post(SetInterceptDragsParams::new(true));
        let (start, held) = self.take_hold(from, deadline).await?;
        let mut end = start;
        let dragged = self.carry(start, held.as_ref(), to, steps, &mut end, deadline).await;

        let data = self.activity.borrow().drag_data.clone();
        let released = match data {
            Some(data) => {
                self.send_drag(
                    if dragged.is_ok() { "drop" } else { "dragCancel" },
                    end,
                    &data,
                    deadline,
                )
                .await
            }
            None => self.send_mouse(vec![with_button(MouseReleased, end, 1)], deadline).await,
        };
        self.session.post(SetInterceptDragsParams::new(false));
        dragged.and(released)?;
        self.follow_action(deadline).await
    }

    async fn take_hold(&self, from: &Target, deadline: Deadline) -> Result<(Point, Option<Aimed>)> {
        let press = |point| {
            self.send_mouse(vec![moved(point), with_button(MousePressed, point, 1)], deadline)
        };
        let locator = match from {
            Target::Element(locator) => locator,
            Target::Point(point) => return press(*point).await.map(|()| (*point, None)),
        };
        loop {
            let aimed = self.aim_press(locator, deadline).await?;
            press(aimed.point).await?;
            if self.has_landed(&aimed, locator, deadline).await? {
                return Ok((aimed.point, Some(aimed)));
            }
            self.send_mouse(vec![with_button(MouseReleased, aimed.point, 0)], deadline).await?;
        }
    }

    /// Moves from `start` to the target, keeping `at` up to date.
    async fn carry(
        &self,
        start: Point,
        held: Option<&Aimed>,
        to: &Target,
        steps: u32,
        at: &mut Point,
        deadline: Deadline,
    ) -> Result<()> {
        let frame = held.map_or_else(|| self.main_frame(), |aimed| aimed.frame().clone());
        let ask = |method| {
            self.answer(deadline, self.ask_once::<bool>(&frame, method, json!([]), deadline))
        };
        // Chrome looks for what is dragged at the first move, so that comes before any scrolling.
        if ask("watchDrag").await? {
            *at = Point { x: start.x + 6.0, y: start.y + 6.0 };
            self.send_mouse(vec![with_button(MouseMoved, *at, 0)], deadline).await?;
        }
        let end = match to {
            Target::Element(locator) => self.aim(locator, Intent::Drop, deadline).await?.point,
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
                None => self.send_mouse(vec![with_button(MouseMoved, *at, 0)], deadline).await?,
            }
        }
        // The first event over an element only enters it, and a drop needs a `dragover` too.
        match &data {
            Some(data) => self.send_drag("dragOver", end, data, deadline).await,
            None => Ok(()),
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
