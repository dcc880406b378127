//! Commands that take pictures.

use std::path::{Component, Path};

use super::signature::{Flag, LOCATOR, Param};
use super::{Args, Command, Fault, Result, Run, State};
use crate::browser::{Area, BrowserError};

const BLUR: Flag = Flag::with("--blur", LOCATOR.any());
const FILE: Param = Param::new("FILE").optional().checked(|name| {
    let stays_inside = Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if stays_inside && !name.is_empty() {
        Ok(())
    } else {
        Err("the picture's name must be a path inside the script's report folder".to_owned())
    }
});

pub const COMMANDS: &[Command] = &[
    Command::new("screenshot", &[FILE], Run::Later(|state, args| Box::pin(screenshot(state, args))))
        .passive()
        .flags(&[BLUR])
        .about(
            "Saves the whole page as a PNG in the script's report folder, and prints its path. FILE defaults to \
             `0001.png`, counting up; one that the script has used already gets a number. `--blur` covers every match with a grey box.",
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
    let (area, prefix) = locator
        .as_ref()
        .map_or((Area::WholePage, ""), |locator| (Area::Element { locator, padding }, "sel-"));
    let covered: Vec<_> = args
        .all("--blur")
        .into_iter()
        .map(|text| text.parse().map_err(Fault::usage))
        .collect::<Result<_>>()?;
    let (page, deadline) = state.page().await?;
    let picture = page.screenshot(area, &covered, deadline).await?;
    let name = match args.get("FILE") {
        Some(name) => state.pictures.mask(name.trim_start_matches("./"), state.variables.used()),
        None => state.pictures.next_name(prefix),
    };
    keep(state, &name, &picture.png)
}

fn keep(state: &mut State, name: &str, png: &[u8]) -> Result {
    let file = state.pictures.save(name, png)?;
    state.print(format!("{}\n", state.pictures.path(&file).display()));
    state.log.pictures.push(file);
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
        if let Ok(picture) = page.screenshot(Area::WholePage, &[], deadline).await {
            let selector = state.pictures.mask(args.text("LOC"), state.variables.used());
            let label = selector
                .replace(['#', '\'', '"', '[', ']', '*'], "")
                .replace(['.', ',', ' ', '/', '>'], "-");
            keep(
                state,
                &format!("{command}-fail-{}.png", &label[..label.floor_char_boundary(40)]),
                &picture.png,
            )?;
            state.pictures.viewport = picture.is_viewport.then_some(picture.png);
        }
    }
    Ok(outcome?)
}
