//! Clicks and typing, as real input that lands once, on its element or not at all.
//!
//! Between the last look and the input, the page may put something else in the way. A guard in
//! the page swallows input that goes astray, which makes it safe to try again.

use std::path::Path;
use std::str::FromStr;

use chromiumoxide::cdp::browser_protocol::dom::SetFileInputFilesParams;
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams, MouseButton,
};
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::json;

use super::{BrowserError, Chord, Deadline, Page, Result};

/// What to click.
pub enum Target {
    Selector(String),
    Point(Point),
}

/// In CSS pixels of the viewport.
#[derive(Clone, Copy, Deserialize)]
pub struct Point {
    x: f64,
    y: f64,
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Target, String> {
        let Some(pair) = text.strip_prefix("coord:") else {
            return Ok(Target::Selector(text.to_owned()));
        };
        let number = |text: &str| {
            text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
        };
        let point =
            pair.split_once(',').and_then(|(x, y)| Some(Point { x: number(x)?, y: number(y)? }));
        point
            .map(Target::Point)
            .ok_or_else(|| format!("`{text}` is not a point; write it like coord:120,40.5"))
    }
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Typing {
    /// Replaces the field's text in one edit.
    Replace,
    /// Adds to it, key by key.
    Append,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Field {
    Text,
    Password,
    File,
    /// A date, colour or range, which the helper has already set.
    Picker,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Landing {
    Landed,
    Swallowed(String),
    Unseen,
}

impl Page {
    pub async fn click(&self, target: &Target, deadline: Deadline) -> Result<()> {
        self.follow_navigation(deadline).await?;
        let selector = match target {
            Target::Selector(selector) => selector,
            Target::Point(point) => {
                self.answer(deadline, self.press_mouse(*point)).await?;
                return self.follow_input(deadline).await;
            }
        };
        loop {
            let point = self.ask("prepareClick", json!([selector]), deadline).await?;
            self.answer(deadline, self.press_mouse(point)).await?;
            if self.has_landed(selector, deadline).await? {
                return Ok(());
            }
        }
    }

    /// Types into a field. For a file input, `text` names a file below `folder`.
    pub async fn type_into(
        &self,
        selector: &str,
        text: &str,
        typing: Typing,
        folder: &Path,
        deadline: Deadline,
    ) -> Result<()> {
        self.follow_navigation(deadline).await?;
        loop {
            match self.ask("prepareTyping", json!([selector, text, typing]), deadline).await? {
                Field::Picker => return self.follow_input(deadline).await,
                Field::File => return self.attach(&folder.join(text), deadline).await,
                Field::Password => self
                    .activity
                    .send_modify(|activity| activity.typed_passwords.push(text.to_owned())),
                Field::Text => {}
            }
            match typing {
                Typing::Append if text.is_empty() => {
                    return self.ask_unless_leaving::<Landing>("landing", deadline).await.map(drop);
                }
                Typing::Append => {
                    self.press_keys(text.chars().map(Chord::typing), deadline).await?
                }
                Typing::Replace if text.is_empty() => {
                    self.press_keys([Chord::named("Delete")], deadline).await?
                }
                Typing::Replace => drop(
                    self.answer(deadline, self.session.send(InsertTextParams::new(text))).await?,
                ),
            }
            if self.has_landed(selector, deadline).await? {
                return Ok(());
            }
        }
    }

    /// Presses a key in whatever has the focus.
    pub async fn press(&self, chord: Chord, deadline: Deadline) -> Result<()> {
        self.follow_navigation(deadline).await?;
        self.press_keys([chord], deadline).await?;
        self.follow_input(deadline).await
    }

    async fn press_mouse(&self, Point { x, y }: Point) -> Result<()> {
        use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased};
        let button = |kind, buttons| DispatchMouseEventParams {
            button: Some(MouseButton::Left),
            buttons: Some(buttons),
            click_count: Some(1),
            ..DispatchMouseEventParams::new(kind, x, y)
        };
        let events = [
            DispatchMouseEventParams::new(MouseMoved, x, y),
            button(MousePressed, 1),
            button(MouseReleased, 0),
        ];
        try_join_all(events.map(|event| self.session.send(event))).await.map(drop)
    }

    /// Each key waits for the one before, so that the page can react between them.
    async fn press_keys(
        &self,
        chords: impl IntoIterator<Item = Chord>,
        deadline: Deadline,
    ) -> Result<()> {
        for chord in chords {
            self.answer(
                deadline,
                try_join_all(chord.events().into_iter().map(|event| self.session.send(event))),
            )
            .await?;
        }
        Ok(())
    }

    async fn attach(&self, file: &Path, deadline: Deadline) -> Result<()> {
        if !file.is_file() {
            return Err(BrowserError::No(format!("there is no file {} to attach", file.display())));
        }
        let attaching = async {
            let files = SetFileInputFilesParams::new(vec![file.to_string_lossy().into_owned()]);
            self.session
                .send(SetFileInputFilesParams {
                    object_id: self.prepared_element().await?,
                    ..files
                })
                .await
        };
        self.answer(deadline, attaching).await?;
        self.follow_input(deadline).await
    }

    async fn follow_input(&self, deadline: Deadline) -> Result<()> {
        self.take_turn(deadline).await?;
        self.follow_navigation(deadline).await
    }

    /// False if the input was swallowed, and there is time to try again.
    async fn has_landed(&self, selector: &str, deadline: Deadline) -> Result<bool> {
        // A document that is leaving cannot be asked; the input is what sent it away.
        let landing = if self.has_helper() {
            self.ask_unless_leaving("landing", deadline).await?
        } else {
            None
        };
        match landing.unwrap_or(Landing::Landed) {
            Landing::Landed => self.follow_navigation(deadline).await.map(|()| true),
            Landing::Swallowed(_) if !deadline.has_passed() => Ok(false),
            Landing::Swallowed(other) => Err(BrowserError::No(format!(
                "timed out after {deadline}: {other} takes the input meant for `{selector}`"
            ))),
            Landing::Unseen => {
                Err(BrowserError::No(format!("the input did not reach `{selector}`")))
            }
        }
    }
}
