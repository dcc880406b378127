//! Commands that take pictures.

use super::shot::{Aim, Shot, shoot};
use super::{FILE, given_name};
use crate::browser::{Area, BrowserError, Locator, Poise};
use crate::command::signature::{Flag, LOCATOR, Param};
use crate::command::{Args, Command, Fault, Result, Run, State};
use crate::picture::Withheld;

pub(super) const BLUR: Flag = Flag::with("--blur", LOCATOR.any());

pub const COMMANDS: &[Command] = &[
    Command::new("screenshot", &[FILE], Run::Later(|state, args| Box::pin(screenshot(state, args))))
        .passive()
        .flags(&[BLUR])
        .about(
            "Saves the whole page as a PNG in the script's report folder, and prints its path. FILE defaults to \
             `0001.png`, counting up; one that the script has used already gets a number. `--blur` covers every match with a grey box. Fonts and pictures are waited for, and secrets are [covered](secrets.md#in-pictures).",
        )
        .example("screenshot --blur .total cart.png"),
    Command::new("screenshot-sel", &[LOCATOR, FILE], Run::Later(|state, args| Box::pin(screenshot(state, args))))
        .passive()
        .flags(&[Flag::with("--padding", Param::new("N").checked(|text| parse_padding(text).map(drop))), BLUR])
        .about("Like `screenshot`, for one element, once it is visible. `--padding` adds N pixels on each side. FILE defaults to `sel-0001.png`.")
        .example("screenshot-sel --padding 8 .total"),
];

fn parse_padding(text: &str) -> std::result::Result<u32, String> {
    text.parse().map_err(|_| format!("`{text}` is not a number of pixels"))
}

async fn screenshot(state: &mut State, args: &Args) -> Result {
    let padding = args.parsed("--padding", parse_padding)?.unwrap_or(0);
    let locator = args.parsed("LOC", str::parse)?;
    let (area, prefix) = locator.as_ref().map_or((Area::WholePage, ""), |locator| {
        (Area::Element { locator, padding, openly: false }, "sel-")
    });
    let blurred = blurred(state, args)?;
    let (page, deadline) = state.page().await?;
    let aim = Aim { area, blurred: &blurred, poise: Poise::Loaded, persists: true };
    let shot = shoot(state, &page, aim, deadline).await?;
    let name = given_name(state, args).unwrap_or_else(|| state.keeper.next_name(prefix));
    keep(state, &name, &shot)?;
    keep_unblurred(state, aim, &name).await
}

/// Saves `x-unblurred.png` beside `x.png`, if the run asks for that. Its secrets are still covered.
pub(super) async fn keep_unblurred(state: &mut State, aim: Aim<'_>, name: &str) -> Result {
    if state.surroundings.unblurred && !aim.blurred.is_empty() {
        let (page, deadline) = state.page().await?;
        if let Ok(shot) = shoot(state, &page, Aim { blurred: &[], ..aim }, deadline).await? {
            let file =
                shot.keep(state, &format!("{}-unblurred.png", name.trim_end_matches(".png")))?;
            state.log.pictures.push(file);
        }
    }
    Ok(())
}

/// The whole page as FILE.
pub async fn save_jpeg(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    let shot = match shoot(
        state,
        &page,
        Aim { poise: Poise::Loaded, ..Aim::at(Area::WholePage) },
        deadline,
    )
    .await?
    {
        Ok(shot) => shot,
        withheld => return keep(state, "", &withheld),
    };
    let name = given_name(state, args).unwrap_or_default();
    let file = shot.keep_as_jpeg(state, &name).await?;
    state.print(format!("{}\n", state.keeper.path(&file).display()));
    state.log.pictures.push(file);
    Ok(())
}

pub(super) fn blurred(state: &State, args: &Args) -> Result<Vec<Locator>> {
    let wanted = args.all("--blur").into_iter().filter(|_| !state.surroundings.skip_blur);
    wanted.map(|text| text.parse().map_err(Fault::usage)).collect()
}

fn keep(state: &mut State, name: &str, shot: &std::result::Result<Shot, Withheld>) -> Result {
    match shot {
        Ok(shot) => {
            let file = shot.keep(state, name)?;
            state.print(format!("{}\n", state.keeper.path(&file).display()));
            state.log.pictures.push(file);
        }
        Err(why) => state.log.notes.push(format!("[the picture is withheld: {why}]")),
    }
    Ok(())
}

/// Passes on the outcome of a wait for LOC. If it is a no, the whole page is saved first.
pub async fn picturing_failure(
    state: &mut State,
    command: &str,
    args: &Args,
    outcome: std::result::Result<(), BrowserError>,
) -> Result {
    if let Err(BrowserError::No(_)) = outcome {
        let (page, deadline) = state.page().await?;
        if let Ok(shot) = shoot(state, &page, Aim::at(Area::WholePage), deadline).await {
            let selector = state.keeper.mask(args.text("LOC"), state.variables.used());
            let label = selector
                .replace(['#', '\'', '"', '[', ']', '*'], "")
                .replace(['.', ',', ' ', '/', '>'], "-");
            keep(
                state,
                &format!("{command}-fail-{}.png", &label[..label.floor_char_boundary(40)]),
                &shot,
            )?;
            state.keeper.viewport = shot.ok();
        }
    }
    Ok(outcome?)
}
