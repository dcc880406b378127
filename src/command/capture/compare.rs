//! `screenshot-compare`.

use std::path::PathBuf;
use std::time::Duration;

use super::baselines::CREATED;
use super::screenshot::{BLUR, blurred, keep_unblurred};
use super::shot::{Aim, Shot, off_thread, shoot};
use super::{FILE, given_name};
use crate::baseline::{self, Stamp};
use crate::browser::{Area, Deadline, Page, Poise};
use crate::command::signature::{Flag, LOCATOR, Param};
use crate::command::{Args, Command, Fault, Result, Run, State};
use crate::picture::{Difference, Raster};
use crate::record::{Likeness, Visual};
use crate::report::legal_file;
use crate::script::{Expectation, parse_percent};

const PAUSE: Duration = Duration::from_millis(50);
const OVERWRITTEN: &str =
    "[this replaces an earlier line's baseline, so that line will fail: give each its own FILE]";

pub const COMMANDS: &[Command] = &[
    Command::new("screenshot-compare", &[LOCATOR, FILE], Run::Later(|state, args| Box::pin(compare(state, args))))
        .checks()
        .flags(&[
            Flag::with("--threshold", Param::new("PERCENT").checked(|text| parse_percent(text).map(drop))),
            Flag::switch("--update"),
            Flag::switch("--update-baseline"),
            BLUR,
        ])
        .about(
            "Compares an element with its [baseline](pictures.md#comparing), until they match. It prints the baseline's path, then \
             `diff: 0.42%`, `baseline created` or `baseline updated`. No difference that can be seen passes, unless \
             `--threshold` allows that share of the pixels to differ. FILE defaults to `cmp-0001.png`.",
        )
        .example("screenshot-compare --blur .total h1 heading.png\nstdout 'baseline created|diff: 0.00%'"),
];

/// One line's comparison.
struct Comparison<'a> {
    page: Page,
    aim: Aim<'a>,
    deadline: Deadline,
    here: Stamp,
    name: String,
    path: PathBuf,
}

/// How a capture differs from its baseline.
struct Measured {
    percent: f64,
    matches: bool,
    /// Where it does not match, by how much.
    extent: String,
    /// The baseline and the difference, unless all pixels are equal.
    pictures: Option<(Raster, Option<Difference>)>,
}

async fn compare(state: &mut State, args: &Args) -> Result {
    let (locator, blurred) = (args.value("LOC")?, blurred(state, args)?);
    let name = given_name(state, args).unwrap_or_else(|| state.keeper.next_name("cmp-"));
    let name = legal_file(&format!("{}.png", name.strip_suffix(".png").unwrap_or(&name)));
    let (page, deadline) = state.page().await?;
    let area = Area::Element { locator: &locator, padding: 0 };
    let comparison = Comparison {
        page,
        aim: Aim { area, blurred: &blurred, poise: Poise::Still, persists: true },
        deadline,
        here: state.surroundings.stamp(),
        path: state.baselines.folder.join(&name),
        name,
    };
    state.baselines.may_use_others |= args.has_variables;
    state.baselines.used.insert(comparison.path.clone());
    let is_negated = args.expectation == Expectation::Failure;
    // What a negated line sees is, by its own word, not the baseline.
    let updates = (state.surroundings.update && !is_negated)
        || args.get("--update").or(args.get("--update-baseline")).is_some();
    let stored = match state.baselines.new.get(&comparison.path) {
        Some(first) => Some(first.clone()),
        None => read(&comparison.path)?,
    };
    keep_unblurred(state, comparison.aim, &comparison.name).await?;
    match stored {
        Some(stored) if !updates => {
            comparison
                .against(state, stored, args.parsed("--threshold", parse_percent)?, is_negated)
                .await
        }
        None if is_negated => {
            Err(Fault::failed(format!("there is no baseline {}", comparison.path.display())))
        }
        stored => comparison.renew(state, stored, updates).await,
    }
}

fn read(path: &PathBuf) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        read => read
            .map(Some)
            .map_err(|error| Fault::failed(format!("cannot read {}: {error}", path.display()))),
    }
}

impl Comparison<'_> {
    /// An element that never shows has neither matched nor differed.
    async fn shoot(&self, state: &State) -> Result<Shot> {
        let shot = shoot(state, &self.page, self.aim, self.deadline)
            .await
            .map_err(Fault::without_answer)?;
        let shot = shot.map_err(|why| Fault::failed(format!("the picture is withheld: {why}")))?;
        Ok(Shot { png: self.stamp(&shot).put_on(&shot.png), ..shot })
    }

    fn stamp(&self, shot: &Shot) -> Stamp {
        Stamp { covered: shot.causes.clone(), ..self.here.clone() }
    }

    fn companion(&self, kind: &str) -> String {
        format!("{}.{kind}.png", &self.name[..self.name.len() - ".png".len()])
    }

    fn visual(&self, state: &State, outcome: Likeness, actual: String) -> Visual<String> {
        Visual {
            folder: state.baselines.folder.to_string_lossy().into_owned(),
            baseline: self.name.clone(),
            outcome,
            expected: None,
            actual: Some(actual),
            difference: None,
            is_pending: false,
        }
    }

    fn print(&self, state: &mut State, shot: &Shot, verdict: &str) {
        let note = |causes| format!("[covered, and so not compared: each line with {causes}]");
        state.log.notes.extend(shot.causes.as_ref().map(note));
        let path = std::path::absolute(&self.path).unwrap_or_default();
        state.print(format!("{}\n{verdict}\n", path.display()));
    }

    /// Takes a picture that can be a baseline: one that comes out the same twice.
    async fn renew(&self, state: &mut State, stored: Option<Vec<u8>>, updates: bool) -> Result {
        let mut shot = self.shoot(state).await?;
        let mut is_stable = stored.as_ref() == Some(&shot.png);
        for tries in 1.. {
            if is_stable {
                break;
            } else if tries > 2 && self.deadline.has_passed() {
                let reason = "the element keeps changing; cover what changes with `--blur`";
                return Err(Fault::failed(format!("timed out after {}: {reason}", self.deadline)));
            }
            let before = std::mem::replace(&mut shot, self.shoot(state).await?);
            is_stable = measure(&before.png, &shot, None).await?.matches;
        }
        let (outcome, kind) =
            if updates { (Likeness::Updated, "current") } else { (Likeness::New, "new") };
        let file = state.keeper.save(&self.companion(kind), &shot.png)?;
        state.log.visual =
            Some(Visual { is_pending: !updates, ..self.visual(state, outcome, file.clone()) });
        // A baseline that looks the same is left alone, so that updating changes few files.
        let is_same = match stored.filter(|_| !state.baselines.new.contains_key(&self.path)) {
            Some(stored) => measure(&stored, &shot, None).await.is_ok_and(|it| it.matches),
            None => false,
        };
        let writes = updates && !is_same;
        shot.watch(state, vec![file], writes.then(|| self.path.clone()));
        if writes {
            baseline::write(&self.path, &shot.png).map_err(Fault::failed)?;
        }
        self.print(state, &shot, if updates { "baseline updated" } else { CREATED });
        let baselines = &mut state.baselines;
        if updates {
            baselines.new.remove(&self.path);
            if !baselines.updated.insert(self.path.clone()) && writes {
                state.log.notes.push(OVERWRITTEN.to_owned());
            }
        } else {
            baselines.new.insert(self.path.clone(), shot.png);
            baselines.unexpected.insert(state.step, self.path.clone());
            baselines.in_buffer = Some(state.step);
        }
        Ok(())
    }

    async fn against(
        &self,
        state: &mut State,
        stored: Vec<u8>,
        threshold: Option<f64>,
        is_negated: bool,
    ) -> Result {
        let unreadable = |fault: Fault| {
            Fault::failed(format!(
                "the baseline {} is no PNG: {}",
                self.path.display(),
                fault.message
            ))
        };
        let mut shot = self.shoot(state).await?;
        let mut measured = measure(&stored, &shot, threshold).await.map_err(unreadable)?;
        while measured.matches == is_negated && !self.deadline.has_passed() {
            tokio::time::sleep(PAUSE).await;
            let before = std::mem::replace(&mut shot, self.shoot(state).await?);
            if shot.png != before.png {
                measured = measure(&stored, &shot, threshold).await?;
            }
        }
        self.print(state, &shot, &format!("diff: {:.2}%", measured.percent));
        let is_pending =
            !measured.matches && !is_negated && !state.baselines.new.contains_key(&self.path);
        self.keep(state, &shot, &mut measured, is_pending).await?;
        if measured.matches {
            return Ok(());
        }
        let caveats = Stamp::of(&stored).map(|stamp| stamp.caveats(&self.stamp(&shot)));
        let caveats: String = caveats.into_iter().flatten().map(|it| format!("\n{it}")).collect();
        Err(Fault::no(format!(
            "the picture differs from {}: {}{caveats}",
            self.path.display(),
            measured.extent
        )))
    }

    async fn keep(
        &self,
        state: &mut State,
        shot: &Shot,
        measured: &mut Measured,
        is_pending: bool,
    ) -> Result {
        let current = state.keeper.save(&self.companion("current"), &shot.png)?;
        let outcome = if measured.matches { Likeness::Matched } else { Likeness::Changed };
        let mut visual = Visual { is_pending, ..self.visual(state, outcome, current.clone()) };
        let mut files = vec![current];
        if !measured.matches {
            files.push(state.keeper.save(&format!("{}.fail.png", self.name), &shot.png)?);
            visual.actual = Some(state.keeper.save(&self.companion("new"), &shot.png)?);
        }
        if let Some((expected, difference)) = measured.pictures.take() {
            let covers = shot.covers.clone();
            // A baseline from elsewhere may show a secret where the capture has one. If the sizes
            // differ, that place is not known.
            let is_safe = difference.is_some() || covers.is_empty();
            let encode = move || {
                let encode = |picture: Raster| picture.covered(&covers).to_png();
                let difference = difference.map(|difference| encode(difference.picture(&expected)));
                (is_safe.then(|| encode(expected)), difference)
            };
            let (expected, difference) = off_thread(encode).await;
            let mut save = |kind, png: Option<Vec<u8>>| {
                png.map(|png| state.keeper.save(&self.companion(kind), &png)).transpose()
            };
            (visual.expected, visual.difference) =
                (save("expected", expected)?, save("diff", difference)?);
        }
        files.extend(visual.files().cloned());
        files.dedup();
        shot.watch(state, files, None);
        state.log.visual = Some(visual);
        Ok(())
    }
}

async fn measure(baseline: &[u8], shot: &Shot, threshold: Option<f64>) -> Result<Measured> {
    if baseline == shot.png {
        return Ok(Measured { percent: 0.0, matches: true, extent: String::new(), pictures: None });
    }
    let (baseline, png) = (baseline.to_vec(), shot.png.clone());
    off_thread(move || {
        let (expected, actual) = (Raster::from_png(&baseline)?, Raster::from_png(&png)?);
        let Some(difference) = Difference::of(&expected, &actual) else {
            let size = |picture: &Raster| format!("{} by {}", picture.width, picture.height);
            let extent = format!("it is {} px, not {}", size(&actual), size(&expected));
            let matches = threshold == Some(100.0);
            return Ok(Measured {
                percent: 100.0,
                matches,
                extent,
                pictures: Some((expected, None)),
            });
        };
        let count = if threshold.is_some() { difference.unequal } else { difference.visible };
        let percent = 100.0 * count as f64 / difference.pixels as f64;
        Ok(Measured {
            percent,
            matches: percent <= threshold.unwrap_or(0.0),
            extent: format!("{count} pixels ({percent:.2}%) {}", difference.place()),
            pictures: (difference.unequal > 0).then_some((expected, Some(difference))),
        })
    })
    .await
}
