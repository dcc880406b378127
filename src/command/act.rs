//! Commands that act as a person would.

use super::screenshot::picturing_failure;
use super::signature::{Param, SELECTOR};
use super::{Args, Command, Fault, Result, Run, State};
use crate::browser::{Chord, Target, Typing};

const FIELD_AND_TEXT: &[Param] = &[SELECTOR, Param::new("TEXT")];

pub const COMMANDS: &[Command] = &[
    Command::new("click", &[SELECTOR.checked(|text| text.parse::<Target>().map(drop))], Run::Later(|state, args| Box::pin(click(state, args))))
        .about(
            "Clicks an element, and follows a navigation that this starts. It waits until the element is visible, \
             enabled, still and on top. `coord:X,Y` clicks that point of the viewport at once.",
        )
        .example("click button"),
    Command::new("fill", FIELD_AND_TEXT, Run::Later(|state, args| Box::pin(type_into(state, args, Typing::Replace))))
        .about(
            "Replaces the text of a field. It waits like `click`. Empty TEXT clears the field, and a date, time, \
             colour or range takes the form of its `value`.",
        )
        .example("fill '#coupon' 'TEN OFF'"),
    Command::new("send-keys", FIELD_AND_TEXT, Run::Later(|state, args| Box::pin(type_into(state, args, Typing::Append))))
        .aliases(&["type", "sendKeys"])
        .about("Types key by key, after what the field holds. It waits like `click`. For a file input, TEXT is the file to attach.")
        .example("send-keys '#coupon' TEN"),
    Command::new("press", &[Param::new("KEY").checked(|text| text.parse::<Chord>().map(drop))], Run::Later(|state, args| Box::pin(press(state, args))))
        .about(
            "Presses a key in whatever has the focus. KEY is a character or a name such as `Enter`, `Tab`, `Space` or \
             `ArrowDown`, after any of `Control+`, `Shift+`, `Alt+` and `Meta+`.",
        )
        .example("press Control+a"),
];

async fn click(state: &mut State, args: &Args) -> Result {
    let target = args.text("SEL").parse().map_err(Fault::usage)?;
    let (page, deadline) = state.page().await?;
    let outcome = page.click(&target, deadline).await;
    picturing_failure(state, "click", args, outcome).await
}

async fn type_into(state: &mut State, args: &Args, typing: Typing) -> Result {
    let folder = state.folder.clone();
    let (page, deadline) = state.page().await?;
    let outcome =
        page.type_into(args.text("SEL"), args.text("TEXT"), typing, &folder, deadline).await;
    picturing_failure(
        state,
        if typing == Typing::Replace { "fill" } else { "send-keys" },
        args,
        outcome,
    )
    .await
}

async fn press(state: &mut State, args: &Args) -> Result {
    let chord = args.text("KEY").parse().map_err(Fault::usage)?;
    let (page, deadline) = state.page().await?;
    Ok(page.press(chord, deadline).await?)
}
