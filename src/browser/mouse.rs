//! Clicks and scrolling, as real input.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, MouseButton,
};
use futures_util::future::try_join_all;
use serde_json::json;

use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased, MouseWheel};

use super::aim::{Aimed, Intent};
use super::locator::Point;
use super::{Deadline, Locator, Page, Result, Target};

pub fn moved(Point { x, y }: Point) -> DispatchMouseEventParams {
    DispatchMouseEventParams::new(MouseMoved, x, y)
}

pub fn with_button(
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
        self.prepare_input(deadline).await?;
        let point = match target {
            Target::Element(locator) => self.aim(locator, Intent::Drop, deadline).await?.point,
            Target::Point(point) => *point,
        };
        // The button may stay down.
        self.forbid_reuse();
        let is_there = button == Button::Up && self.activity.borrow().mouse == Some(point);
        let there = if is_pressed { with_button(MouseMoved, point, 0) } else { moved(point) };
        let mut events = Vec::from_iter((!is_there).then_some(there));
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
        self.prepare_input(deadline).await?;
        self.ask_at::<()>("setRange", locator, json!([value]), deadline).await?;
        self.follow_action(deadline).await
    }

    /// Moves the mouse to the target, and clicks that many times: 0 only hovers. On a touch screen,
    /// it taps.
    pub async fn click(&self, target: &Target, clicks: i64, deadline: Deadline) -> Result<()> {
        let input = async |point| {
            if clicks > 0 && self.has_touch_screen() {
                return self.tap(point, clicks, deadline).await;
            }
            let presses = (1..=clicks).flat_map(move |count| {
                [MousePressed, MouseReleased].map(|kind| with_button(kind, point, count))
            });
            self.send_mouse([moved(point)].into_iter().chain(presses).collect(), deadline).await
        };
        let locator = match target {
            Target::Element(locator) => locator,
            Target::Point(point) => {
                self.prepare_input(deadline).await?;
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
    pub(super) async fn aim_press(&self, locator: &Locator, deadline: Deadline) -> Result<Aimed> {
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

    /// Turns the wheel where the mouse is, if it is to and has been anywhere, and otherwise over the
    /// middle of the viewport. Returns where the page has come to rest.
    pub async fn wheel(
        &self,
        (delta_x, delta_y): (f64, f64),
        at_mouse: bool,
        deadline: Deadline,
    ) -> Result<(f64, f64)> {
        self.prepare_input(deadline).await?;
        let mouse = self.activity.borrow().mouse.filter(|_| at_mouse);
        let Point { x, y } = self.ask("pointOrMiddle", json!([mouse]), deadline).await?;
        let turn = DispatchMouseEventParams {
            delta_x: Some(delta_x),
            delta_y: Some(delta_y),
            ..DispatchMouseEventParams::new(MouseWheel, x, y)
        };
        self.send_mouse(vec![turn], deadline).await?;
        self.ask("rest", json!([]), deadline).await
    }

    pub async fn scroll_to(&self, locator: &Locator, deadline: Deadline) -> Result<(f64, f64)> {
        self.prepare_input(deadline).await?;
        self.ask_at::<()>("center", locator, json!([]), deadline).await?;
        self.ask("rest", json!([]), deadline).await
    }

    pub(super) async fn send_mouse(
        &self,
        events: Vec<DispatchMouseEventParams>,
        deadline: Deadline,
    ) -> Result<()> {
        if let Some(last) = events.last() {
            self.remember(|activity| activity.mouse = Some(Point { x: last.x, y: last.y }));
        }
        self.answer(
            deadline,
            try_join_all(events.into_iter().map(|event| self.session.send(event))),
        )
        .await
        .map(drop)
    }
}
