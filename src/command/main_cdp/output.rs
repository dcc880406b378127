//! The dialect's commands that print, or save a file.

use super::{SELECTOR, borrow};
use crate::browser::{Outline, Reading};
use crate::command::capture::{FILE, save_jpeg};
use crate::command::go_value::go_value;
use crate::command::signature::{Flag, Param};
use crate::command::{Args, Command, Fault, Result, Run, State};

pub const COMMANDS: &[Command] = &[
    Command::new("js", &[Param::new("JS").one_or_more()], Run::Later(|state, args| Box::pin(silently("eval", state, args))))
        .about("Evaluates the words, and prints nothing."),
    Command::new("jsfile", &[Param::new("FILE")], Run::Later(|state, args| Box::pin(js_file(state, args))))
        .about("Evaluates a file, and prints its value as Go would, unless that is null or undefined."),
    Command::new("extract", &[SELECTOR], Run::Later(|state, args| Box::pin(extract(state, args))))
        .passive()
        .about("Prints an element's text once it is visible, and sets `$EXTRACTED`."),
    Command::new("title", &[], Run::Later(|state, args| Box::pin(read(state, args, Reading::Title, "TITLE"))))
        .passive()
        .about("Prints the title, and sets `$TITLE`."),
    Command::new("url", &[], Run::Later(|state, args| Box::pin(read(state, args, Reading::Url, "URL"))))
        .passive()
        .about("Prints the URL, and sets `$URL`."),
    Command::new("render", &[SELECTOR.optional()], Run::Later(|state, args| Box::pin(read(state, args, Reading::Markdown, "RENDERED"))))
        .passive()
        .flags(&[Flag::switch("--term")])
        .about("Prints the page or an element as Markdown, and sets `$RENDERED`. `--term` changes nothing, since a log has no colours."),
    Command::new("snapshot", &[], Run::Later(|state, args| Box::pin(snapshot(state, args))))
        .passive()
        .flags(&[
            Flag::switch("-i"),
            Flag::switch("--interactive"),
            Flag::switch("--compact"),
            Flag::with("--depth", Param::new("N").checked(|text| parse_depth(text).map(drop))),
            Flag::with("--selector", Param::new("CSS")),
        ])
        .about("Prints the tree of roles with refs such as `e1`, which later lines take as `@e1`. `-i` keeps only controls, and `--compact` only what has a name. It sets `$SNAPSHOT_REFS` to their count."),
    Command::new("screenshot", &[FILE.required()], Run::Later(|state, args| Box::pin(screenshot(state, args))))
        .passive()
        .about("Saves the whole page in the script's report folder: as JPEG for `.jpg` and `.jpeg`, and otherwise as PNG."),
    Command::new("pdf", &[FILE.required()], Run::Later(|state, args| Box::pin(silently("pdf", state, args))))
        .passive()
        .about("Prints the page to a PDF there."),
];

async fn silently(name: &str, state: &mut State, args: &Args) -> Result {
    borrow(name, state, args).await?;
    state.print("");
    Ok(())
}

async fn js_file(state: &mut State, args: &Args) -> Result {
    let code = state.read_text(args.text("FILE"))?;
    let (page, deadline) = state.page().await?;
    let value = page.value_of(&code, deadline).await?;
    page.follow_action(deadline).await?;
    if !value.is_null() {
        state.print(go_value(&value) + "\n");
    }
    Ok(())
}

async fn extract(state: &mut State, args: &Args) -> Result {
    borrow("wait-visible", state, args).await?;
    read(state, args, Reading::InnerText, "EXTRACTED").await
}

async fn read(state: &mut State, args: &Args, reading: Reading, variable: &str) -> Result {
    let (page, deadline) = state.page().await?;
    let text =
        page.read(reading, args.parsed("LOC", str::parse)?.as_ref(), "", None, deadline).await?;
    state.variables.assign(variable, text.strip_suffix('\n').unwrap_or(&text));
    state.print(text);
    Ok(())
}

fn parse_depth(text: &str) -> std::result::Result<u32, String> {
    text.parse().map_err(|_| format!("`{text}` is not a depth; 0 is any"))
}

async fn snapshot(state: &mut State, args: &Args) -> Result {
    let outline = Outline {
        interactive: args.get("-i").or(args.get("--interactive")).is_some(),
        compact: args.get("--compact").is_some(),
        depth: args.parsed("--depth", parse_depth)?.unwrap_or(0),
        selector: args.text("--selector"),
    };
    let (page, deadline) = state.page().await?;
    let (tree, refs) = page.outline(outline, deadline).await?;
    state.variables.set("SNAPSHOT_REFS", refs.len().to_string());
    state.memory.refs = (1..).map(|number| format!("e{number}")).zip(refs).collect();
    state.print(tree + "\n");
    Ok(())
}

async fn screenshot(state: &mut State, args: &Args) -> Result {
    let name = args.text("FILE").to_lowercase();
    if name.ends_with(".jpg") || name.ends_with(".jpeg") {
        save_jpeg(state, args).await?;
    } else {
        borrow("screenshot", state, args).await?;
    }
    let Some(path) = state.printed_path() else { return Ok(()) };
    let size = std::fs::metadata(&path).map_err(|error| Fault::failed(error.to_string()))?.len();
    state.print_both(Vec::new(), format!("Saved screenshot to {path} ({size} bytes)\n").into());
    Ok(())
}
