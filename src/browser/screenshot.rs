//! Takes PNG pictures of a page.

use base64::Engine;
use chromiumoxide::cdp::browser_protocol::page::{CaptureScreenshotParams, Viewport};
use serde::Deserialize;
use serde_json::json;

use super::{BrowserError, Deadline, Locator, Page, Result};

/// The longest side of a picture, in pixels.
const LONGEST_SIDE: f64 = 32_000.0;
/// The longest side of the picture of a failure, which a model must be able to take in.
const LONGEST_VIEWPORT_SIDE: f64 = 2000.0;
const DRAWING_TIME: std::time::Duration = std::time::Duration::from_secs(20);

#[derive(Clone, Copy)]
pub enum Area<'a> {
    /// Scaled down, if it is large.
    Viewport,
    WholePage,
    Element {
        locator: &'a Locator,
        padding: u32,
    },
}

pub struct Picture {
    pub png: Vec<u8>,
    /// Whether `Area::Viewport` would give the same.
    pub is_viewport: bool,
}

/// In CSS pixels.
#[derive(Clone, Copy, PartialEq, serde::Serialize, Deserialize)]
struct Rectangle {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

#[derive(Deserialize)]
struct Measured {
    page: Rectangle,
    viewport: Rectangle,
    density: f64,
}

impl Rectangle {
    /// A box of the viewport, as whole pixels of the document and with padding around it.
    fn in_document(self, viewport: Rectangle, padding: f64) -> Rectangle {
        let (left, top) = ((self.x + viewport.x).round(), (self.y + viewport.y).round());
        let (x, y) = ((left - padding).max(0.0), (top - padding).max(0.0));
        let size = |length: f64| (length.round() + padding).max(1.0);
        Rectangle { x, y, width: size(left - x + self.width), height: size(top - y + self.height) }
    }

    fn contains(self, other: Rectangle) -> bool {
        self.x <= other.x
            && self.y <= other.y
            && other.x + other.width <= self.x + self.width
            && other.y + other.height <= self.y + self.height
    }
}

impl Page {
    /// Every match of the `covered` locators is a grey box in the picture.
    pub async fn screenshot(
        &self,
        area: Area<'_>,
        covered: &[Locator],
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

    /// The element's box in the tab's viewport, once it is visible and scrolled to.
    async fn box_of(&self, locator: &Locator, deadline: Deadline) -> Result<Rectangle> {
        let (mut found, path) = self.ask_at("box", locator, json!([]), deadline).await?;
        for frame in path.iter().rev().skip(1) {
            found = self
                .answer(deadline, self.ask_once(frame, "boxThroughFrame", json!([found]), deadline))
                .await?;
        }
        Ok(found)
    }

    async fn capture(
        &self,
        area: Area<'_>,
        covered: &[Locator],
        deadline: Deadline,
    ) -> Result<Picture> {
        #[derive(Deserialize)]
        struct Captured {
            data: String,
        }
        let element = match area {
            Area::Element { locator, padding } => {
                Some((self.box_of(locator, deadline).await?, padding))
            }
            _ => None,
        };
        if covered.iter().any(Locator::needs_roles) {
            self.enable_roles(&self.main_frame());
        }
        let Measured { page, viewport, density } =
            self.ask("measure", json!([covered]), deadline).await?;
        let wanted = match (area, element) {
            (_, Some((element, padding))) => element.in_document(viewport, f64::from(padding)),
            (Area::Viewport, _) => viewport,
            _ => page,
        };
        let (width, height) = (wanted.width.min(LONGEST_SIDE), wanted.height.min(LONGEST_SIDE));
        if (width, height) != (wanted.width, wanted.height) {
            self.note(format!(
                "[the picture is cut at {LONGEST_SIDE} px; the whole is {} by {} px]",
                wanted.width, wanted.height
            ));
        }
        let fit = (LONGEST_VIEWPORT_SIDE / (width.max(height) * density)).min(1.0);
        let scale = if matches!(area, Area::Viewport) { fit } else { 1.0 };
        let capture = CaptureScreenshotParams {
            clip: (wanted != viewport || scale < 1.0).then_some(Viewport {
                x: wanted.x,
                y: wanted.y,
                width,
                height,
                scale,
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
        Ok(Picture { png, is_viewport: wanted == viewport && scale == fit })
    }
}
