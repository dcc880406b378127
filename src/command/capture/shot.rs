//! Takes a picture in which the secrets are covered, and covers those that become known later.

use std::path::PathBuf;
use std::time::Duration;

use super::keeper::Late;
use crate::baseline::{self, Stamp};
use crate::browser::{Area, Deadline, Locator, Page, Poise};
use crate::command::{Fault, Result, State};
use crate::picture::{Covers, Finder, Raster, Sight, Withheld};
use crate::redact::Redactor;

/// How long a secret that is on the move gets to come to rest.
const PATIENCE: Duration = Duration::from_millis(1500);
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Aim<'a> {
    pub area: Area<'a>,
    pub blurred: &'a [Locator],
    pub poise: Poise,
    /// Whether it is worth several tries.
    pub persists: bool,
}

impl Aim<'_> {
    /// The page as it is at this moment.
    pub fn at(area: Area<'_>) -> Aim<'_> {
        Aim { area, blurred: &[], poise: Poise::AsItIs, persists: true }
    }
}

#[derive(Clone)]
pub struct Shot {
    pub png: Vec<u8>,
    pub covers: Covers,
    /// What the covers are for, in words.
    pub(super) causes: Option<String>,
    /// For a picture of just the viewport, its longer side in pixels.
    pub viewport_side: Option<f64>,
    pub(super) sight: Sight,
}

pub async fn shoot(
    state: &State,
    page: &Page,
    aim: Aim<'_>,
    deadline: Deadline,
) -> Result<std::result::Result<Shot, Withheld>> {
    let mut patience = None;
    loop {
        let capture = page.screenshot(aim.area, aim.blurred, aim.poise, deadline).await?;
        let redactor = state.redactor().await;
        let shot = off_thread(move || {
            let mut finder = Finder::new(redactor);
            let covers = match finder.covers(&capture.sight) {
                Ok(covers) => covers,
                Err(withheld) => return Result::Ok(Err(withheld)),
            };
            let png = Raster::covered_png(capture.bytes, &covers)?;
            let (causes, viewport_side) = (finder.causes(&capture.sight), capture.viewport_side);
            Ok(Ok(Shot { png, covers, causes, viewport_side, sight: capture.sight }))
        });
        let shot = shot.await?;
        if shot.is_ok()
            || !aim.persists
            || patience.get_or_insert(Deadline::after(PATIENCE)).has_passed()
        {
            return Ok(shot);
        }
        tokio::time::sleep(PAUSE).await;
    }
}

/// Long work must not hold up the other scripts.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()))
}

impl Shot {
    /// Saves it in the script's folder, and returns the file's name.
    pub fn keep(&self, state: &mut State, name: &str) -> Result<String> {
        let file = state.keeper.save(name, &self.png)?;
        self.watch(state, vec![file.clone()], None);
        Ok(file)
    }

    pub(super) async fn keep_as_jpeg(self, state: &mut State, name: &str) -> Result<String> {
        let png = self.png.clone();
        let jpeg = off_thread(move || Raster::from_png(&png)?.to_jpeg()).await?;
        let file = state.keeper.save(name, &jpeg)?;
        let (folder, own) = (state.keeper.folder(), file.clone());
        state.keeper.look_again(state.step, vec![file.clone()], move |redactor: &Redactor| {
            match Finder::new(redactor.clone()).covers(&self.sight) {
                Ok(covers) if covers == self.covers => Ok(Late::Unchanged),
                Ok(covers) => {
                    let jpeg = Raster::from_png(&self.png)?.covered(&covers).to_jpeg()?;
                    folder
                        .write(&own, jpeg)
                        .map(|()| Late::Covered)
                        .map_err(|error| Fault::from(&error))
                }
                Err(withheld) => Ok(Late::Withheld(withheld.to_string())),
            }
        });
        Ok(file)
    }

    /// Has the `files` that show this shot looked at again when the script has ended.
    pub(super) fn watch(&self, state: &mut State, files: Vec<String>, baseline: Option<PathBuf>) {
        let (sight, painted, folder) =
            (self.sight.clone(), self.covers.clone(), state.keeper.folder());
        let watched = files.clone();
        let look_again = move |redactor: &Redactor| {
            let covers = match Finder::new(redactor.clone()).covers(&sight) {
                Ok(covers) if covers == painted => return Ok(Late::Unchanged),
                Ok(covers) => covers,
                Err(withheld) => {
                    baseline.as_deref().map(baseline::remove).transpose().map_err(Fault::failed)?;
                    return Ok(Late::Withheld(withheld.to_string()));
                }
            };
            let paint = |path: &PathBuf| {
                // The script may have removed it.
                let Ok(png) = std::fs::read(path) else { return Ok(None) };
                let stamp = Stamp::of(&png);
                let png = Raster::covered_png(png, &covers)?;
                Result::Ok(Some(stamp.map(|stamp| stamp.put_on(&png)).unwrap_or(png)))
            };
            if let Some(path) = &baseline {
                paint(path)?
                    .map(|png| baseline::write(path, &png))
                    .transpose()
                    .map_err(Fault::failed)?;
            }
            for file in &files {
                let painted = paint(&folder.path().join(file))?;
                painted
                    .map(|png| folder.write(file, png))
                    .transpose()
                    .map_err(|it| Fault::from(&it))?;
            }
            Ok(Late::Covered)
        };
        state.keeper.look_again(state.step, watched, look_again);
    }
}
