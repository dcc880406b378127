//! Commands that act as a person would.

use super::capture::picturing_failure;
use super::signature::{LOCATOR, Param, parses};
use super::{Args, Command, Fault, Result, Run, State};
use crate::browser::{Chord, Locator, Target, Typing};
use crate::script::positive;

const FIELD_AND_TEXT: &[Param] = &[LOCATOR, Param::new("TEXT")];
const TARGET: &[Param] = &[LOCATOR.checked(parses::<Target>)];
const DIRECTIONS: [(&str, (f64, f64)); 4] =
    [("up", (0.0, -1.0)), ("down", (0.0, 1.0)), ("left", (-1.0, 0.0)), ("right", (1.0, 0.0))];

pub const COMMANDS: &[Command] = &[
    Command::new("click", TARGET, Run::Later(|state, args| Box::pin(click(state, args, "click", 1))))
        .about(
            "Clicks an element, and follows a navigation that this starts. It waits until the element is visible, \
             enabled, still and on top. On a touch screen it taps. `coord:X,Y` clicks that point of the viewport at once.",
        )
        .example("click button=Apply"),
    Command::new("dblclick", TARGET, Run::Later(|state, args| Box::pin(click(state, args, "dblclick", 2))))
        .about("Double-clicks, like `click`.")
        .example("dblclick heading=Cart"),
    Command::new("hover", TARGET, Run::Later(|state, args| Box::pin(click(state, args, "hover", 0))))
        .about("Moves the mouse to an element, which may be disabled.")
        .example("hover .total"),
    Command::new("fill", FIELD_AND_TEXT, Run::Later(|state, args| Box::pin(type_into(state, args, Typing::Replace))))
        .about(
            "Replaces the text of a field or an editor. It waits like `click`, and fails if `maxlength` cuts the text. Empty TEXT clears the field, and a date, time, \
             colour or range takes the form of its `value`.",
        )
        .example("fill label=Coupon 'TEN OFF'"),
    Command::new("send-keys", FIELD_AND_TEXT, Run::Later(|state, args| Box::pin(type_into(state, args, Typing::Append))))
        .aliases(&["type", "sendKeys"])
        .about("Types key by key, at the caret. A field that does not have the focus gets it, with the caret at its end. It waits like `click`. For a file input, TEXT is the file to attach.")
        .example("send-keys '#coupon' TEN"),
    Command::new("press", &[Param::new("KEY").checked(parses::<Chord>)], Run::Later(|state, args| Box::pin(press(state, args))))
        .about(
            "Presses a key in whatever has the focus. KEY is a character or a name such as `Enter`, `Tab`, `Space` or \
             `ArrowDown`, after any of `Control+`, `Shift+`, `Alt+` and `Meta+`.",
        )
        .example("press Control+a"),
    Command::new("focus", &[LOCATOR], Run::Later(|state, args| Box::pin(focus(state, args))))
        .about("Gives an element the focus.")
        .example("focus textbox=Coupon"),
    Command::new("check", &[LOCATOR], Run::Later(|state, args| Box::pin(set_checked(state, args, true))))
        .about("Clicks a checkbox, radio button or switch unless it is checked. It fails if the click changes nothing.")
        .example("check 'checkbox=Gift wrap'"),
    Command::new("uncheck", &[LOCATOR], Run::Later(|state, args| Box::pin(set_checked(state, args, false))))
        .about("The opposite of `check`.")
        .example("uncheck 'label=Gift wrap'"),
    Command::new("select", &[LOCATOR, Param::new("CHOICE").one_or_more()], Run::Later(|state, args| Box::pin(select(state, args))))
        .about(
            "Picks the option of a `<select>` whose value or text is CHOICE, and sets `$SELECTED` to its value. It waits \
             for the option, and adds to the choices of a `multiple` one. For a list that the page draws itself, click it and then `option=...`.",
        )
        .example("select label=Delivery Next day"),
    Command::new("upload", &[LOCATOR, Param::new("FILE").one_or_more()], Run::Later(|state, args| Box::pin(upload(state, args))))
        .about("Attaches files to a file input, which may be hidden. A FILE is looked for in the script's current folder, then in the runner's.")
        .example("upload input[type=file] want.txt"),
    Command::new(
        "drag",
        &[Param::new("FROM").checked(parses::<Target>), Param::new("TO").checked(parses::<Target>), Param::new("STEPS").optional().checked(|text| positive(text).map(drop))],
        Run::Later(|state, args| Box::pin(drag(state, args))),
    )
    .about("Drags from one element or `coord:X,Y` to another, in 10 moves unless STEPS is given. It works for HTML5 drag and drop too.")
    .example("drag h1 .total"),
    Command::new(
        "scroll",
        &[LOCATOR.optional(), Param::new("PIXELS").optional().checked(|text| positive(text).map(drop))],
        Run::Later(|state, args| Box::pin(scroll(state, args, true))),
    )
    .about(
        "Scrolls an element to the middle. With `up`, `down`, `left` or `right` for LOC it turns the wheel where the mouse is, by 500 pixels \
         unless told otherwise; the default is `down`. It sets `$SCROLL_X` and `$SCROLL_Y`.",
    )
    .example("scroll down 200\nscroll .total"),
];

async fn click(state: &mut State, args: &Args, name: &str, clicks: i64) -> Result {
    let (page, deadline) = state.page().await?;
    let outcome = page.click(&args.value("LOC")?, clicks, deadline).await;
    picturing_failure(state, name, args, outcome).await
}

async fn type_into(state: &mut State, args: &Args, typing: Typing) -> Result {
    let (page, deadline) = state.page().await?;
    let outcome = page
        .type_into(&args.value("LOC")?, args.text("TEXT"), typing, &state.folder, deadline)
        .await;
    picturing_failure(
        state,
        if typing == Typing::Replace { "fill" } else { "send-keys" },
        args,
        outcome,
    )
    .await
}

async fn press(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    Ok(page.press(args.value("KEY")?, deadline).await?)
}

async fn focus(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    Ok(page.focus(&args.value("LOC")?, deadline).await?)
}

async fn set_checked(state: &mut State, args: &Args, wanted: bool) -> Result {
    let (page, deadline) = state.page().await?;
    Ok(page.set_checked(&args.value("LOC")?, wanted, deadline).await?)
}

async fn select(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    let value = page.select(&args.value("LOC")?, &args.all("CHOICE").join(" "), deadline).await?;
    state.variables.set("SELECTED", value);
    Ok(())
}

async fn upload(state: &mut State, args: &Args) -> Result {
    let find = |name: &str| {
        let file = [state.path(name), name.into()].into_iter().find(|file| file.is_file());
        file.and_then(|file| file.canonicalize().ok())
            .ok_or_else(|| Fault::no(format!("there is no file {name} to attach")))
    };
    let files: Vec<_> = args.all("FILE").into_iter().map(find).collect::<Result<_>>()?;
    let (page, deadline) = state.page().await?;
    Ok(page.upload(&args.value("LOC")?, &files, deadline).await?)
}

async fn drag(state: &mut State, args: &Args) -> Result {
    let steps = args.parsed("STEPS", positive)?.unwrap_or(10);
    let (page, deadline) = state.page().await?;
    Ok(page.drag(&args.value("FROM")?, &args.value("TO")?, steps, deadline).await?)
}

/// `at_mouse` turns the wheel where the mouse is, and not in the middle.
pub(super) async fn scroll(state: &mut State, args: &Args, at_mouse: bool) -> Result {
    let direction = DIRECTIONS.iter().find(|(name, _)| *name == args.get("LOC").unwrap_or("down"));
    let (page, deadline) = state.page().await?;
    let (x, y) = match (direction, args.parsed("PIXELS", positive)?) {
        (Some((_, (right, down))), pixels) => {
            let pixels = f64::from(pixels.unwrap_or(500));
            page.wheel((right * pixels, down * pixels), at_mouse, deadline).await?
        }
        (None, None) => page.scroll_to(&args.value::<Locator>("LOC")?, deadline).await?,
        (None, Some(_)) => return Err(Fault::usage("PIXELS goes with up, down, left or right")),
    };
    state.variables.set("SCROLL_X", x.round().to_string());
    state.variables.set("SCROLL_Y", y.round().to_string());
    Ok(())
}
