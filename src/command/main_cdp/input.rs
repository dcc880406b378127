//! The dialect's waits and actions that differ from the native ones.

use std::path::{Path, PathBuf};

use super::{ONE_SELECTOR, SELECTOR, TEXT, borrow};
use crate::browser::{Button, Reading, Target};
use crate::command::capture::keep_copy;
use crate::command::signature::{DURATION, Param};
use crate::command::{Args, Command, Fault, Result, Run, State, act};
use crate::script::parse_duration;

pub const COMMANDS: &[Command] = &[
    Command::new("wait", &[SELECTOR], Run::Later(|state, args| Box::pin(wait(state, args))))
        .checks()
        .about("Pauses if its argument is a duration, and otherwise waits until that element is visible."),
    Command::new("fill", &[ONE_SELECTOR, TEXT], Run::Later(|state, args| Box::pin(fill(state, args))))
        .aliases(&["type"])
        .about("Clears a field, and types key by key."),
    Command::new("mouse down", &[SELECTOR], Run::Later(|state, args| Box::pin(mouse(state, args, Button::Down))))
        .about("Moves the mouse there, and presses its button."),
    Command::new("mouse move", &[SELECTOR], Run::Later(|state, args| Box::pin(mouse(state, args, Button::Held))))
        .about("Moves the mouse, with its button held if it is down."),
    Command::new("mouse up", &[SELECTOR.optional()], Run::Later(|state, args| Box::pin(mouse(state, args, Button::Up))))
        .about("Releases the button, there or where the mouse last was."),
    Command::new("set-range", &[ONE_SELECTOR, Param::new("TEXT").checked(check_number)], Run::Later(|state, args| Box::pin(set_range(state, args))))
        .about("Sets a slider to the nearest value that it takes."),
    Command::new("scroll", &[SELECTOR.optional()], Run::Later(|state, args| Box::pin(scroll(state, args))))
        .about("Turns the wheel over the middle of the viewport `up`, `down`, `left` or `right`, by 500 pixels or as many as follow; or scrolls an element to the middle. It sets `$SCROLL_X` and `$SCROLL_Y`."),
    Command::new("download-dir", &[Param::new("DIR")], Run::Now(download_dir))
        .about("Sets where `wait-download` puts files, and `$DOWNLOAD_DIR`. A relative DIR lies in the work folder, and a masked copy of each file goes to DIR in the script's report folder."),
    Command::new("wait-download", &[Param::new("NAME"), DURATION.optional()], Run::Later(|state, args| Box::pin(wait_download(state, args))))
        .checks()
        .about("Waits for a download of this name, and sets `$DOWNLOADED` to its path."),
];

fn check_number(text: &str) -> std::result::Result<(), String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.map(drop).ok_or_else(|| format!("`{text}` is not a number"))
}

async fn wait(state: &mut State, args: &Args) -> Result {
    let text = args.text("LOC");
    match parse_duration(text).ok().filter(|_| !text.starts_with(char::is_alphabetic)) {
        Some(_) => borrow("sleep", state, &args.with("DUR", text)).await,
        None => borrow("wait-visible", state, args).await,
    }
}

async fn fill(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    let locator = args.value("LOC")?;
    let held = page.read(Reading::Value, Some(&locator), "", None, deadline).await;
    // Clearing an empty field would send a key that the page does not expect.
    if !held.is_ok_and(|value| value == "\n") {
        borrow("fill", state, &args.with("TEXT", "")).await?;
    }
    borrow("send-keys", state, args).await
}

async fn mouse(state: &mut State, args: &Args, button: Button) -> Result {
    let target = args.parsed("LOC", str::parse)?.or(state.memory.mouse.map(Target::Point));
    let target = target.ok_or_else(|| Fault::no("the mouse has not been anywhere yet"))?;
    let (page, deadline) = state.page().await?;
    state.memory.mouse =
        Some(page.use_mouse(&target, state.memory.is_pressed, button, deadline).await?);
    state.memory.is_pressed =
        button == Button::Down || (state.memory.is_pressed && button == Button::Held);
    Ok(())
}

async fn set_range(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    Ok(page.set_range(&args.value("LOC")?, args.text("TEXT"), deadline).await?)
}

async fn scroll(state: &mut State, args: &Args) -> Result {
    match args.text("LOC").split_once(' ') {
        Some((way @ ("up" | "down" | "left" | "right"), pixels)) => {
            act::scroll(state, &args.with("LOC", way).with("PIXELS", pixels), false).await
        }
        _ => act::scroll(state, args, false).await,
    }
}

fn download_dir(state: &mut State, args: &Args) -> Result {
    let folder = state.path(args.text("DIR"));
    std::fs::create_dir_all(&folder)
        .map_err(|error| Fault::failed(format!("cannot make {}: {error}", folder.display())))?;
    state.variables.set("DOWNLOAD_DIR", folder.to_string_lossy());
    state.memory.downloads = Some(folder);
    Ok(())
}

async fn wait_download(state: &mut State, args: &Args) -> Result {
    let path = Path::new(args.text("NAME"));
    if path.is_relative() && state.memory.downloads.is_none() {
        return Err(Fault::no("`download-dir` must come first"));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    borrow("wait-download", state, &args.with("NAME", name)).await?;
    let kept = PathBuf::from(state.printed_path().unwrap_or_default());
    state.print("");
    match kept.strip_prefix(&state.work) {
        Ok(name) => keep_copy(state, &name.to_string_lossy(), &kept).await,
        Err(_) => Ok(()),
    }
}
