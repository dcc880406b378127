//! Takes PNG pictures of a page, with what is needed to cover its secrets afterwards.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use chromiumoxide::cdp::browser_protocol::emulation::SetTouchEmulationEnabledParams;
use chromiumoxide::cdp::browser_protocol::page::{
    CaptureScreenshotParams, PrintToPdfParams, Viewport,
};
use serde::Deserialize;
use serde_json::json;

use super::awaited::SETTLE_LIMIT;
use super::look::Watcher;
use super::wire::Raw;
use super::{BrowserError, Deadline, Locator, Page, Result, Visit};
use crate::picture::{Rectangle, Sight};

/// The longest side of a picture, in pixels.
const LONGEST_SIDE: f64 = 32_000.0;
const DRAWING_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Copy)]
pub enum Area<'a> {
    /// Scaled down, so that no side has more pixels than this.
    Viewport(f64),
    WholePage,
    Element {
        locator: &'a Locator,
        padding: u32,
        /// Whether the page is let notice that it is scrolled to.
        openly: bool,
    },
}

/// How much the page is steadied first.
#[derive(Clone, Copy, PartialEq)]
pub enum Poise {
    AsItIs,
    /// Fonts and pictures are waited for, and the caret is hidden.
    Loaded,
    /// Animations are stilled as well.
    Still,
}

/// A PNG or PDF that may show secrets.
pub struct Capture {
    pub bytes: Vec<u8>,
    pub sight: Sight,
    /// For a picture of just the viewport, its longer side in pixels.
    pub viewport_side: Option<f64>,
}

#[derive(Clone, Copy, Deserialize)]
struct Measured {
    page: Rectangle,
    viewport: Rectangle,
    density: f64,
}

/// A box of the viewport, as whole pixels of the document and with padding around it.
fn in_document(
    element: Rectangle,
    Measured { page, viewport, .. }: Measured,
    padding: f64,
) -> Rectangle {
    let (left, top) = ((element.x + viewport.x).round(), (element.y + viewport.y).round());
    let (x, y) = ((left - padding).max(page.x), (top - padding).max(page.y));
    let size = |length: f64| (length.round() + padding).max(1.0);
    Rectangle {
        x,
        y,
        width: size(left - x + element.width),
        height: size(top - y + element.height),
    }
}

impl Page {
    /// Every match of the `blurred` locators is a grey box in the picture.
    pub async fn screenshot(
        &self,
        area: Area<'_>,
        blurred: &[Locator],
        poise: Poise,
        deadline: Deadline,
    ) -> Result<Capture> {
        loop {
            let document = self.document();
            let capture = self.capture(area, blurred, poise, deadline).await;
            let has_changed =
                poise != Poise::AsItIs || !blurred.is_empty() || !matches!(area, Area::Viewport(_));
            if has_changed && !matches!(capture, Err(BrowserError::PageBroken(_))) {
                self.restore(deadline).await?;
            }
            // A new document was neither measured nor covered.
            let replaced = self.document() != document
                || capture.as_ref().is_err_and(BrowserError::is_context_lost);
            match replaced {
                false => return capture,
                true if deadline.has_passed() => {
                    return Err(BrowserError::No(format!(
                        "timed out after {deadline}: the page keeps navigating"
                    )));
                }
                true => {}
            }
        }
    }

    pub async fn print(&self, deadline: Deadline) -> Result<Capture> {
        self.steady(Poise::Loaded, deadline).await?;
        let printed = self.draw(Raw::of(PrintToPdfParams::default()), None, deadline).await;
        self.restore(deadline).await.and(printed)
    }

    /// Comes before the page is scrolled or resized, which `restore` undoes.
    async fn disturb(&self, is_veiled: bool, deadline: Deadline) -> Result<()> {
        self.in_all_frames::<()>("disturb", json!([is_veiled]), deadline).await.map(drop)
    }

    /// Undoes all that was done to the page for a picture.
    async fn restore(&self, deadline: Deadline) -> Result<()> {
        if self.in_all_frames("release", json!([]), deadline).await?.contains(&true) {
            // Events come with the next frame, and what they set off with the one after.
            for _ in 0..2 {
                self.draw_frame(deadline).await?;
            }
            self.in_all_frames::<()>("unveil", json!([]), deadline).await?;
        }
        Ok(())
    }

    /// The element's box in the tab's viewport, once it is visible, and the part of it that its
    /// parents and frames do not cut off. What must be scrolled to show it goes back on `restore`.
    async fn box_of(
        &self,
        locator: &Locator,
        openly: bool,
        deadline: Deadline,
    ) -> Result<[Rectangle; 2]> {
        let (in_view, _): (Option<Rectangle>, _) =
            self.ask_at("boxInView", locator, json!([]), deadline).await?;
        if let Some(whole) = in_view.filter(|_| !openly) {
            return Ok([whole; 2]);
        }
        self.disturb(!openly, deadline).await?;
        let ([whole, mut part], path): ([Rectangle; 2], _) =
            self.ask_at("box", locator, json!([]), deadline).await?;
        for frame in path.iter().rev().skip(1) {
            let asked = self.ask_once(frame, "boxThroughFrame", json!([part]), deadline);
            let [inner, window]: [Rectangle; 2] = self.answer(deadline, asked).await?;
            part = inner.intersection(window).unwrap_or(inner);
        }
        Ok([whole, part])
    }

    async fn steady(&self, poise: Poise, deadline: Deadline) -> Result<()> {
        let patience = Deadline::after(SETTLE_LIMIT.min(deadline.remaining()));
        let stills = json!([poise == Poise::Still]);
        let missing: Vec<Vec<String>> = self.in_all_frames("steady", stills, patience).await?;
        let missing = missing.concat();
        if !missing.is_empty() {
            self.note(format!(
                "[gave up waiting for {}]",
                missing[..missing.len().min(5)].join(", ")
            ));
        }
        Ok(())
    }

    /// Only the main frame must answer.
    async fn in_all_frames<T: serde::de::DeserializeOwned>(
        &self,
        method: &str,
        arguments: serde_json::Value,
        deadline: Deadline,
    ) -> Result<Vec<T>> {
        let patience = Deadline::after(SETTLE_LIMIT.min(deadline.remaining()));
        let others = self.ask_inner_frames(method, &arguments, patience);
        let (main, others) = tokio::join!(self.ask(method, arguments.clone(), deadline), others);
        Ok([main?].into_iter().chain(others).collect())
    }

    async fn capture(
        &self,
        area: Area<'_>,
        blurred: &[Locator],
        poise: Poise,
        deadline: Deadline,
    ) -> Result<Capture> {
        let element = async || match area {
            Area::Element { locator, padding, openly } => {
                self.box_of(locator, openly, deadline).await.map(|found| Some((found, padding)))
            }
            _ => Ok(None),
        };
        if poise != Poise::AsItIs {
            // The element may bring fonts and animations with it, and they may move it.
            element().await?;
            self.steady(poise, deadline).await?;
        }
        let element = element().await?;
        if blurred.iter().any(Locator::needs_roles) {
            self.answer(deadline, self.prepare_roles(&self.main_frame(), deadline)).await?;
        }
        let measured @ Measured { page, viewport, density } =
            self.ask("measure", json!([blurred]), deadline).await?;
        let wanted = match (area, element) {
            (_, Some(([whole, part], padding))) => {
                if whole.width - part.width >= 1.0 || whole.height - part.height >= 1.0 {
                    self.note(format!(
                        "[only {:.0} by {:.0} px of the element's {:.0} by {:.0} px can be seen]",
                        part.width, part.height, whole.width, whole.height
                    ));
                }
                in_document(part, measured, f64::from(padding))
            }
            (Area::Viewport(_), _) => viewport,
            _ => page,
        };
        let (width, height) = (wanted.width.min(LONGEST_SIDE), wanted.height.min(LONGEST_SIDE));
        if (width, height) != (wanted.width, wanted.height) {
            self.note(format!(
                "[the picture is cut at {LONGEST_SIDE} px; the whole is {} by {} px]",
                wanted.width, wanted.height
            ));
        }
        let side = width.max(height) * density;
        let scale =
            if let Area::Viewport(longest) = area { (longest / side).min(1.0) } else { 1.0 };
        let clip =
            (wanted != viewport || scale < 1.0).then_some(Rectangle { width, height, ..wanted });
        let command = CaptureScreenshotParams {
            // A clip counts from the page's top left corner, wherever the document's origin is.
            clip: clip.map(|Rectangle { x, y, width, height }| Viewport {
                x: x - page.x,
                y: y - page.y,
                width,
                height,
                scale,
            }),
            capture_beyond_viewport: Some(!viewport.contains(wanted)),
            optimize_for_speed: Some(true),
            ..CaptureScreenshotParams::default()
        };
        if !viewport.contains(wanted) {
            self.disturb(true, deadline).await?;
        }
        let draw = || self.draw(Raw::of(command.clone()), clip, deadline);
        let mut capture = draw().await?;
        // Beyond the viewport of a scrolled page, a busy Chrome now and then leaves out what is fixed.
        let is_scrolled = (viewport.x, viewport.y) != (0.0, 0.0);
        if is_scrolled && !viewport.contains(wanted) && draw().await?.bytes != capture.bytes {
            capture = draw().await?;
        }
        if !viewport.contains(wanted) && self.has_touch_screen() {
            // Chrome has applied its switches again, which say that there is a mouse.
            for has_touch in [false, true] {
                let set = self.session.send(SetTouchEmulationEnabledParams::new(has_touch));
                self.answer(deadline, set).await?;
            }
        }
        Ok(Capture { viewport_side: (wanted == viewport).then_some(side * scale), ..capture })
    }

    /// Sends a command that answers with a file, between two looks at the page.
    async fn draw(
        &self,
        command: Raw,
        area: Option<Rectangle>,
        deadline: Deadline,
    ) -> Result<Capture> {
        #[derive(Deserialize)]
        struct Drawn {
            data: String,
        }
        // Drawing is work, not waiting, so a short timeout does not bound it.
        let drawing = Deadline::after(deadline.remaining().max(DRAWING_TIME));
        let mut was_reshaped = self.was_reshaped.lock().await;
        *was_reshaped |= area.is_some();
        let before =
            Arc::new(self.answer(drawing, self.look(Watcher::Picture, true, drawing)).await?);
        let Drawn { data } = self.answer(drawing, self.session.call(command)).await?;
        let after = self.answer(drawing, self.look(Watcher::Picture, false, drawing)).await?;
        let after = if after == *before { before.clone() } else { after.into() };
        let bytes = base64::engine::general_purpose::STANDARD.decode(data);
        let bytes = bytes.map_err(|error| BrowserError::Protocol {
            method: "a picture".to_owned(),
            message: error.to_string(),
        })?;
        Ok(Capture {
            bytes,
            sight: Sight { layouts: vec![before, after], area, ..Sight::default() },
            viewport_side: None,
        })
    }
}

impl Visit {
    /// A PDF of one PNG, which a spare tab prints.
    pub async fn print_picture(&mut self, png: &[u8], deadline: Deadline) -> Result<Vec<u8>> {
        let spare = self.spare_tab().await?;
        let data = base64::engine::general_purpose::STANDARD.encode(png);
        let html = format!(
            "<body style='margin: 0'><img width='100%' src='data:image/png;base64,{data}'>"
        );
        let show = Raw::new("Page.setDocumentContent", json!({"frameId": spare.id, "html": html}));
        spare.answer(deadline, spare.session.send(show)).await?;
        let printed = spare.print(deadline).await;
        spare.close(deadline).await;
        Ok(printed?.bytes)
    }
}
