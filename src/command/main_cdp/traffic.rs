//! Tags and notes for the HAR.

use jiff::Timestamp;

use super::{TEXT, borrow};
use crate::browser::{Area, Reading};
use crate::command::capture::{Aim, Annotation, Content, FILE, Margins, shoot};
use crate::command::signature::Param;
use crate::command::{Args, Command, Fault, Result, Run, State};

pub const COMMANDS: &[Command] = &[
    Command::new("tag", &[Param::new("WORD").any()], Run::Now(tag))
        .about("Labels the later requests with the words, joined by `-`, and sets `$CURRENT_TAG`. With no words it ends the label. The first starts the recording that `har`, `note`, `capture` and the assertions on requests need."),
    Command::new("note", &[TEXT], Run::Now(|state, args| annotate(state, args, Content::Note)))
        .about("Adds a note to the recording."),
    Command::new("capture screenshot", &[TEXT.optional()], Run::Later(|state, args| Box::pin(capture_screenshot(state, args))))
        .passive()
        .about("Adds a picture of the page to the recording."),
    Command::new("capture dom", &[TEXT.optional()], Run::Later(|state, args| Box::pin(capture_dom(state, args))))
        .passive()
        .about("Adds the document's HTML to the recording."),
    Command::new("har", &[FILE.required()], Run::Later(|state, args| Box::pin(har(state, args))))
        .passive()
        .about("Writes the recording so far into the script's report folder, with its tags and notes."),
];

pub fn recording(state: &mut State) -> Result<&mut Margins> {
    state
        .margins
        .as_mut()
        .ok_or_else(|| Fault::no("nothing is being recorded; `tag` must come first"))
}

fn tag(state: &mut State, args: &Args) -> Result {
    let label = args.all("WORD").join("-");
    state.visit.record_transfers();
    state.variables.assign("CURRENT_TAG", &label);
    state.margins.get_or_insert_default().tags.push((Timestamp::now(), label));
    Ok(())
}

fn annotate(state: &mut State, args: &Args, content: Content) -> Result {
    let url = state.visit.open_page().map(|page| page.last_url()).unwrap_or_default();
    let annotation = Annotation {
        time: Timestamp::now(),
        description: args.text("TEXT").to_owned(),
        url,
        content,
    };
    recording(state)?.annotations.push(annotation);
    Ok(())
}

async fn capture_screenshot(state: &mut State, args: &Args) -> Result {
    recording(state)?;
    let (page, deadline) = state.page().await?;
    let shot = shoot(state, &page, Aim::at(Area::WholePage), deadline).await?;
    annotate(state, args, Content::Screenshot(shot))
}

async fn capture_dom(state: &mut State, args: &Args) -> Result {
    recording(state)?;
    let (page, deadline) = state.page().await?;
    let html = page.read(Reading::OuterHtml, None, "", None, deadline).await?;
    annotate(state, args, Content::Dom(html))
}

async fn har(state: &mut State, args: &Args) -> Result {
    recording(state)?;
    borrow("har", state, args).await?;
    let path = state.printed_path().unwrap_or_default();
    state.print_both(Vec::new(), format!("HAR saved to {path}\n").into());
    Ok(())
}
