//! Takes PNG pictures of a page.

use base64::Engine;
use chromiumoxide::cdp::browser_protocol::page::{CaptureScreenshotParams, Viewport};
use serde::Deserialize;
use serde_json::json;

use super::{BrowserError, Deadline, Page, Result};

/// The longest side of a picture, in pixels.
const LONGEST_SIDE: f64 = 32_000.0;
const DRAWING_TIME: std::time::Duration = std::time::Duration::from_secs(20);

#[derive(Clone, Copy)]
pub enum Area<'a> {
    Viewport,
    WholePage,
    Element { selector: &'a str, padding: u32 },
}

pub struct Picture {
    pub png: Vec<u8>,
    /// Whether it shows exactly what the viewport does.
    pub is_viewport: bool,
}

/// In CSS pixels of the document.
#[derive(Clone, Copy, PartialEq, Deserialize)]
struct Rectangle {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

#[derive(Deserialize)]
struct Measured {
    area: Rectangle,
    viewport: Rectangle,
}

impl Rectangle {
    fn contains(self, other: Rectangle) -> bool {
        self.x <= other.x
            && self.y <= other.y
            && other.x + other.width <= self.x + self.width
            && other.y + other.height <= self.y + self.height
    }
}

impl Page {
    /// Every match of the `covered` selectors is a grey box in the picture.
    pub async fn screenshot(
        &self,
        area: Area<'_>,
        covered: &[&str],
        deadline: Deadline,
    ) -> Result<Picture> {
        loop {
            let document = self.document();
            let picture = self.capture(area, covered, deadline).await;
            if !covered.is_empty() && !matches!(picture, Err(BrowserError::PageBroken(_))) {
                self.ask::<()>("uncover", json!([]), deadline).await?;
            }
            // A new document was neither measured nor covered.
            let replaced = self.document() != document
                || picture.as_ref().is_err_and(BrowserError::is_context_lost);
            match replaced {
                false => return picture,
                true if deadline.has_passed() => {
                    return Err(BrowserError::No(format!(
                        "timed out after {deadline}: the page keeps navigating"
                    )));
                }
                true => {}
            }
        }
    }

    async fn capture(
        &self,
        area: Area<'_>,
        covered: &[&str],
        deadline: Deadline,
    ) -> Result<Picture> {
        #[derive(Deserialize)]
        struct Captured {
            data: String,
        }
        let (selector, padding) = match area {
            Area::Element { selector, padding } => (Some(selector), padding),
            _ => (None, 0),
        };
        let Measured { area: wanted, viewport } =
            self.ask("measure", json!([selector, padding, covered]), deadline).await?;
        let wanted = if matches!(area, Area::Viewport) { viewport } else { wanted };
        let (width, height) = (wanted.width.min(LONGEST_SIDE), wanted.height.min(LONGEST_SIDE));
        if (width, height) != (wanted.width, wanted.height) {
            self.note(format!(
                "[the picture is cut at {LONGEST_SIDE} px; the whole is {} by {} px]",
                wanted.width, wanted.height
            ));
        }
        let capture = CaptureScreenshotParams {
            clip: (wanted != viewport).then_some(Viewport {
                x: wanted.x,
                y: wanted.y,
                width,
                height,
                scale: 1.0,
            }),
            capture_beyond_viewport: Some(!viewport.contains(wanted)),
            optimize_for_speed: Some(true),
            ..CaptureScreenshotParams::default()
        };
        // Drawing is work, not waiting, so a short timeout does not bound it.
        let drawing = Deadline::after(deadline.remaining().max(DRAWING_TIME));
        let Captured { data } = self.answer(drawing, self.session.call(capture)).await?;
        let png = base64::engine::general_purpose::STANDARD.decode(data);
        let png = png.map_err(|error| BrowserError::Protocol {
            method: "a screenshot".to_owned(),
            message: error.to_string(),
        })?;
        Ok(Picture { png, is_viewport: wanted == viewport })
    }
}
