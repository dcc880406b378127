//! Takes a picture in which the secrets are covered, and covers those that become known later.

use std::path::PathBuf;
use std::time::Duration;

use super::keeper::Late;
use crate::baseline::{self, Stamp};
use crate::browser::{Area, Deadline, Locator, Page, Poise};
use crate::command::{Fault, Result, State};
use crate::picture::{CoveredLine, Covers, Finder, LineReader, Raster, Sight, Withheld};
use crate::redact::Redactor;

/// How long a secret that is on the move gets to come to rest.
const PATIENCE: Duration = Duration::from_millis(1500);
const MEASURING_TIME: Duration = Duration::from_secs(5);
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
    /// The whole lines that the covers lie on.
    pub(super) bands: Covers,
    /// What the covers are for, in words.
    pub(super) causes: Option<String>,
    /// For a picture of just the viewport, its longer side in pixels.
    pub viewport_side: Option<f64>,
    pub(super) sight: Sight,
    /// The script's own secrets at the time.
    own: Redactor,
}

/// A picture before and after its secrets are covered. The first must never be written.
pub(super) struct Exposure {
    pub bare: Vec<u8>,
    pub sight: Sight,
    pub own: Redactor,
    pub shot: std::result::Result<Shot, Withheld>,
}

pub async fn shoot(
    state: &State,
    page: &Page,
    aim: Aim<'_>,
    deadline: Deadline,
) -> Result<std::result::Result<Shot, Withheld>> {
    Ok(expose(state, page, aim, deadline).await?.shot)
}

pub(super) async fn expose(
    state: &State,
    page: &Page,
    aim: Aim<'_>,
    deadline: Deadline,
) -> Result<Exposure> {
    let mut patience = None;
    loop {
        let exposure = expose_once(state, page, aim, deadline).await?;
        if exposure.shot.is_ok()
            || !aim.persists
            || patience.get_or_insert(Deadline::after(PATIENCE)).has_passed()
        {
            return Ok(exposure);
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn expose_once(
    state: &State,
    page: &Page,
    aim: Aim<'_>,
    deadline: Deadline,
) -> Result<Exposure> {
    let capture = page.screenshot(aim.area, aim.blurred, aim.poise, deadline).await?;
    let (bare, sight, viewport_side) = (capture.bytes, capture.sight, capture.viewport_side);
    state.learn_credentials().await;
    let (known, own) = (state.keeper.known.clone(), state.keeper.known.own_redactor());
    let (mut finder, mut sight, leads) = off_thread(move || {
        known.learn_found(sight.tokens());
        let mut finder = Finder::new(known.redactor());
        let leads = finder.leads(&sight);
        (finder, sight, leads)
    })
    .await;
    if !leads.is_empty() {
        sight.leads = page.measure_leads(leads, Deadline::after(MEASURING_TIME)).await;
    }
    off_thread(move || {
        let shot = match finder.covers(&sight) {
            Ok(covers) => Ok(Shot {
                png: Raster::covered_png(bare.clone(), &covers)?,
                covers,
                bands: finder.bands(&sight),
                causes: finder.causes(&sight),
                viewport_side,
                sight: sight.clone(),
                own: own.clone(),
            }),
            Err(withheld) => Err(withheld),
        };
        Ok(Exposure { bare, sight, own, shot })
    })
    .await
}

/// Long work must not hold up the other scripts.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()))
}

/// What a baseline keeps of the text under its covers.
fn lines(sight: &Sight, covers: &Covers, own: &Redactor, all: &Redactor) -> Vec<CoveredLine> {
    if covers.is_empty() { Vec::new() } else { LineReader::new(sight, own).lines(covers, all) }
}

impl Shot {
    /// Makes it fit to be a baseline. `all` knows every secret.
    pub(super) fn stamp(&mut self, here: Stamp, all: &Redactor) {
        let lines = lines(&self.sight, &self.covers, &self.own, all);
        self.png = Stamp { lines, ..here }.put_on(&self.png);
    }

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
        let (watched, own, stamp) = (files.clone(), self.own.clone(), Stamp::of(&self.png));
        let look_again = move |redactor: &Redactor| {
            let covers = match Finder::new(redactor.clone()).covers(&sight) {
                Ok(covers) => covers,
                Err(withheld) => {
                    baseline.as_deref().map(baseline::remove).transpose().map_err(Fault::failed)?;
                    return Ok(Late::Withheld(withheld.to_string()));
                }
            };
            // The stamp quotes what lies under the covers.
            let lines = stamp.as_ref().map(|_| lines(&sight, &covers, &own, redactor));
            if covers == painted && lines == stamp.map(|stamp| stamp.lines) {
                return Ok(Late::Unchanged);
            }
            let paint = |path: &PathBuf| {
                // The script may have removed it.
                let Ok(png) = std::fs::read(path) else { return Ok(None) };
                let stamp = Stamp::of(&png).zip(lines.clone());
                let stamp = stamp.map(|(stamp, lines)| Stamp { lines, ..stamp });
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
