//! Clicks, drags and scrolling, as real input.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, MouseButton, SetInterceptDragsParams,
};
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased, MouseWheel};

use super::aim::{Aimed, Intent};
use super::locator::Point;
use super::wire::Raw;
use super::{Deadline, Locator, Page, Result, Target};

fn moved(Point { x, y }: Point) -> DispatchMouseEventParams {
    DispatchMouseEventParams::new(MouseMoved, x, y)
}

fn with_button(
    kind: DispatchMouseEventType,
    Point { x, y }: Point,
    click_count: i64,
) -> DispatchMouseEventParams {
    let buttons = Some(i64::from(kind != MouseReleased));
    DispatchMouseEventParams {
        button: Some(MouseButton::Left),
        buttons,
        click_count: Some(click_count),
        ..DispatchMouseEventParams::new(kind, x, y)
    }
}

/// What the button does after a move.
#[derive(Clone, Copy, PartialEq)]
pub enum Button {
    Down,
    /// It stays as it is.
    Held,
    Up,
}

impl Page {
    /// Returns where the mouse is.
    pub async fn use_mouse(
        &self,
        target: &Target,
        is_pressed: bool,
        button: Button,
        deadline: Deadline,
    ) -> Result<Point> {
        self.wait_until_started(deadline).await?;
        let point = match target {
            Target::Element(locator) => self.aim(locator, Intent::Drop, deadline).await?.point,
            Target::Point(point) => *point,
        };
        // The button may stay down.
        self.forbid_reuse();
        let mut events =
            vec![if is_pressed { with_button(MouseMoved, point, 0) } else { moved(point) }];
        events.extend(match button {
            Button::Down => Some(with_button(MousePressed, point, 1)),
            Button::Held => None,
            Button::Up => Some(with_button(MouseReleased, point, 1)),
        });
        self.unless_it_closes(self.send_mouse(events, deadline).await)?;
        self.follow_action(deadline).await.map(|()| point)
    }

    pub async fn set_range(
        &self,
        locator: &Locator,
        value: &str,
        deadline: Deadline,
    ) -> Result<()> {
        self.wait_until_started(deadline).await?;
        self.ask_at::<()>("setRange", locator, json!([value]), deadline).await?;
        self.follow_action(deadline).await
    }

    /// Moves the mouse to the target, and clicks that many times: 0 only hovers.
    pub async fn click(&self, target: &Target, clicks: i64, deadline: Deadline) -> Result<()> {
        let input = |point| {
            let presses = (1..=clicks).flat_map(move |count| {
                [MousePressed, MouseReleased].map(|kind| with_button(kind, point, count))
            });
            self.send_mouse([moved(point)].into_iter().chain(presses).collect(), deadline)
        };
        let locator = match target {
            Target::Element(locator) => locator,
            Target::Point(point) => {
                self.wait_until_started(deadline).await?;
                self.unless_it_closes(input(*point).await)?;
                return self.follow_action(deadline).await;
            }
        };
        loop {
            let aimed = if clicks == 0 {
                self.aim(locator, Intent::Hover, deadline).await?
            } else {
                self.aim_press(locator, deadline).await?
            };
            if self.deliver(&aimed, locator, input(aimed.point), deadline).await? {
                return Ok(());
            }
        }
    }

    /// Chrome picks the frame for an event by a picture of the page that may be out of date. So
    /// in a frame, the mouse first moves until the element hears it.
    async fn aim_press(&self, locator: &Locator, deadline: Deadline) -> Result<Aimed> {
        let aimed = self.aim(locator, Intent::Press, deadline).await?;
        if !aimed.is_in_frame() {
            return Ok(aimed);
        }
        self.release(&aimed, deadline).await?;
        Box::pin(self.click(&Target::Element(locator.clone()), 0, deadline)).await?;
        self.aim(locator, Intent::Press, deadline).await
    }

    /// Clicks a checkbox, radio button or switch unless it is as wanted, and waits until it is.
    pub async fn set_checked(
        &self,
        locator: &Locator,
        wanted: bool,
        deadline: Deadline,
    ) -> Result<()> {
        self.wait_until_started(deadline).await?;
        if let (true, _) =
            self.ask_at("isChecked", locator, json!([wanted, false]), deadline).await?
        {
            return Ok(());
        }
        let document = self.document();
        self.click(&Target::Element(locator.clone()), 1, deadline).await?;
        if self.document() == document && !self.is_closed() {
            self.ask_at::<bool>("isChecked", locator, json!([wanted, true]), deadline).await?;
        }
        Ok(())
    }

    /// Turns the wheel over the middle of the viewport. Returns where the page has come to rest.
    pub async fn wheel(
        &self,
        (delta_x, delta_y): (f64, f64),
        deadline: Deadline,
    ) -> Result<(f64, f64)> {
        self.wait_until_started(deadline).await?;
        let Point { x, y } = self.ask("middle", json!([]), deadline).await?;
        let turn = DispatchMouseEventParams {
            delta_x: Some(delta_x),
            delta_y: Some(delta_y),
            ..DispatchMouseEventParams::new(MouseWheel, x, y)
        };
        self.send_mouse(vec![turn], deadline).await?;
        self.ask("rest", json!([]), deadline).await
    }

    pub async fn scroll_to(&self, locator: &Locator, deadline: Deadline) -> Result<(f64, f64)> {
        self.wait_until_started(deadline).await?;
        self.ask_at::<()>("center", locator, json!([]), deadline).await?;
        self.ask("rest", json!([]), deadline).await
    }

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

    async fn send_mouse(
        &self,
        events: Vec<DispatchMouseEventParams>,
        deadline: Deadline,
    ) -> Result<()> {
        self.answer(
            deadline,
            try_join_all(events.into_iter().map(|event| self.session.send(event))),
        )
        .await
        .map(drop)
    }
}
