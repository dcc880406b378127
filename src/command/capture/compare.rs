//! `screenshot-compare`.

use std::path::PathBuf;
use std::time::Duration;

use super::FILE;
use super::baselines::CREATED;
use super::measure::{Measured, measure};
use super::screenshot::{BLUR, blurred, keep_unblurred};
use super::shot::{Aim, Exposure, Shot, expose, off_thread};
use crate::baseline::{self, Stamp};
use crate::browser::{Area, Deadline, Page, Poise};
use crate::command::signature::{Flag, LOCATOR, Param};
use crate::command::{Args, Command, Fault, Result, Run, State};
use crate::picture::Raster;
use crate::record::{Likeness, Visual};
use crate::report::legal_file;
use crate::script::{Expectation, parse_percent};

const PAUSE: Duration = Duration::from_millis(50);
const OVERWRITTEN: &str =
    "[this replaces an earlier line's baseline, so that line will fail: give each its own FILE]";
const UNCOVERED: &str = "[the baseline shows a secret; `--update` covers it]";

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
        .example("screenshot-compare --blur .total h1 heading.png"),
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

async fn compare(state: &mut State, args: &Args) -> Result {
    let (locator, blurred) = (args.value("LOC")?, blurred(state, args)?);
    let name = baseline_name(state, args).unwrap_or_else(|| state.keeper.next_name("cmp-"));
    let name = legal_file(&format!("{}.png", name.strip_suffix(".png").unwrap_or(&name)));
    let (page, deadline) = state.page().await?;
    let area = Area::Element { locator: &locator, padding: 0, openly: false };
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

/// The FILE argument. Only the script's own secrets are masked, so that it is the same in every run.
fn baseline_name(state: &State, args: &Args) -> Option<String> {
    let used = state.variables.used();
    let redactor = state.keeper.known.own_redactor().with(used).with_expanded(used);
    Some(redactor.clean(args.get("FILE")?.trim_start_matches("./")).to_string())
}

fn read(path: &PathBuf) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        read => read
            .map(Some)
            .map_err(|error| Fault::failed(format!("cannot read {}: {error}", path.display()))),
    }
}

/// The masked text under each cover that a baseline lists.
fn covers_of(baseline: &[u8]) -> Vec<String> {
    Stamp::of(baseline).unwrap_or_default().lines.into_iter().map(|line| line.text).collect()
}

impl Comparison<'_> {
    /// An element that never shows has neither matched nor differed.
    async fn expose(&self, state: &State, openly: bool) -> Result<Exposure> {
        let mut aim = self.aim;
        if let Area::Element { locator, padding, .. } = aim.area {
            aim.area = Area::Element { locator, padding, openly };
        }
        let taken = expose(state, &self.page, aim, self.deadline).await;
        let mut taken = taken.map_err(Fault::without_answer)?;
        let (here, all) = (self.here.clone(), state.keeper.known.redactor());
        Ok(off_thread(move || {
            taken.shot.iter_mut().for_each(|shot| shot.stamp(here.clone(), &all));
            taken
        })
        .await)
    }

    /// A picture that may be written.
    async fn shoot(&self, state: &State) -> Result<(Shot, Exposure)> {
        let taken = self.expose(state, false).await?;
        let withheld = |why| Fault::failed(format!("the picture is withheld: {why}"));
        Ok((taken.shot.clone().map_err(withheld)?, taken))
    }

    async fn measure_against(
        &self,
        state: &State,
        stored: &[u8],
        threshold: Option<f64>,
    ) -> Result<(Exposure, Measured)> {
        let unreadable = |fault: Fault| {
            let path = self.path.display();
            Fault::failed(format!("the baseline {path} is no PNG: {}", fault.message))
        };
        let taken = self.expose(state, false).await?;
        let measured = measure(stored, &taken, threshold).await.map_err(unreadable)?;
        if !measured.matches && !Stamp::of(stored).is_some_and(|stamp| stamp.is_veiled) {
            // The baseline may show what the page does when its element is scrolled to.
            let scrolled = self.expose(state, true).await?;
            let again = measure(stored, &scrolled, threshold).await?;
            if again.matches {
                return Ok((scrolled, again));
            }
        }
        Ok((taken, measured))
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

    fn print(&self, state: &mut State, taken: &Exposure, verdict: &str) {
        state.log.notes.extend(match &taken.shot {
            Ok(shot) => shot.causes.as_ref().map(|it| format!("[covered to the line's end: {it}]")),
            Err(why) => Some(format!("[the picture is withheld: {why}]")),
        });
        state.print(self.output(verdict));
    }

    fn output(&self, verdict: &str) -> String {
        format!("{}\n{verdict}\n", std::path::absolute(&self.path).unwrap_or_default().display())
    }

    /// Takes a picture that can be a baseline: one that comes out the same twice.
    async fn renew(&self, state: &mut State, stored: Option<Vec<u8>>, updates: bool) -> Result {
        let (mut shot, mut taken) = self.shoot(state).await?;
        let mut is_stable = stored.as_ref() == Some(&shot.png);
        for tries in 1.. {
            if is_stable {
                break;
            } else if tries > 2 && self.deadline.has_passed() {
                let reason = "the element keeps changing; cover what changes with `--blur`";
                return Err(Fault::failed(format!("timed out after {}: {reason}", self.deadline)));
            }
            let before = shot.png;
            (shot, taken) = self.shoot(state).await?;
            is_stable = measure(&before, &taken, None).await?.matches;
        }
        let (outcome, kind) =
            if updates { (Likeness::Updated, "current") } else { (Likeness::New, "new") };
        let file = state.keeper.save(&self.companion(kind), &shot.png)?;
        state.log.visual =
            Some(Visual { is_pending: !updates, ..self.visual(state, outcome, file.clone()) });
        // A baseline that looks the same is left alone, so that updating changes few files.
        let is_same = match stored.filter(|_| !state.baselines.new.contains_key(&self.path)) {
            Some(stored) if covers_of(&stored) == covers_of(&shot.png) => {
                measure(&stored, &taken, None).await.is_ok_and(|it| it.matches)
            }
            _ => false,
        };
        let writes = updates && !is_same;
        shot.watch(state, vec![file], writes.then(|| self.path.clone()));
        if writes {
            baseline::write(&self.path, &shot.png).map_err(Fault::failed)?;
        }
        self.print(state, &taken, if updates { "baseline updated" } else { CREATED });
        let baselines = &mut state.baselines;
        if updates {
            baselines.new.remove(&self.path);
            if !baselines.updated.insert(self.path.clone()) && writes {
                state.log.notes.push(OVERWRITTEN.to_owned());
            }
        } else {
            baselines.new.insert(self.path.clone(), shot.png);
            baselines.unexpected.insert(state.step, self.path.clone());
            baselines.in_buffer = Some((state.step, self.output("diff: 0.00%")));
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
        let (mut taken, mut measured) = self.measure_against(state, &stored, threshold).await?;
        while measured.matches == is_negated && !self.deadline.has_passed() {
            tokio::time::sleep(PAUSE).await;
            (taken, measured) = self.measure_against(state, &stored, threshold).await?;
        }
        self.print(state, &taken, &format!("diff: {:.2}%", measured.percent));
        let stamp = Stamp::of(&stored);
        if let Ok(shot) = &taken.shot {
            let is_bare =
                stamp.as_ref().is_none_or(|it| it.lines.is_empty() && it.covered.is_none());
            if measured.matches && is_bare && !shot.covers.is_empty() {
                state.log.notes.push(UNCOVERED.to_owned());
            }
            let is_pending =
                !measured.matches && !is_negated && !state.baselines.new.contains_key(&self.path);
            self.keep(state, shot, &mut measured, is_pending).await?;
        }
        if measured.matches {
            return Ok(());
        }
        let caveat = stamp.and_then(|stamp| stamp.caveat(&self.here));
        Err(Fault::no(format!(
            "the picture differs from {}: {}{}",
            self.path.display(),
            measured.extent,
            caveat.map(|it| format!("\n{it}")).unwrap_or_default()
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
            // A baseline from elsewhere may show a secret on the line where the capture has one. If
            // the sizes differ, that place is not known.
            let is_covered = shot.covers.iter().all(|cover| expected.is_covered(*cover));
            let covers = if is_covered { &shot.covers } else { &shot.bands }.clone();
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
