//! `pdf`, `har`, and copies of downloads.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::keeper::Late;
use super::shot::{Aim, off_thread, shoot};
use super::{FILE, Margins, given_name, har};
use crate::browser::{Area, Deadline, Poise};
use crate::command::{Args, Command, Fault, Result, Run, State};
use crate::picture::Finder;
use crate::redact::{Redactor, Secret};

pub const HAR_FILE: &str = "requests.har";

pub const COMMANDS: &[Command] = &[
    Command::new("pdf", &[FILE], Run::Later(|state, args| Box::pin(pdf(state, args))))
        .passive()
        .about(
            "Prints the page to a PDF in the script's report folder, and prints its path. FILE defaults to `page.pdf`. \
             If the page holds a secret, the PDF holds a picture of the page in which that is covered.",
        )
        .example("pdf cart.pdf"),
    Command::new("har", &[FILE], Run::Later(|state, args| Box::pin(save_har(state, args))))
        .passive()
        .about("Writes the script's requests so far as [HAR](pictures.md#har), with secrets masked, and prints its path. FILE defaults to `requests.har`.")
        .example("har"),
];

async fn pdf(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    let printed = page.print(deadline).await?;
    let (mut pdf, mut sight, mut covers) = (printed.bytes, printed.sight, None);
    // Nothing can be painted over a PDF's text, and a print is laid out anew.
    if Finder::new(state.redactor().await).finds_any(&sight) {
        let aim = Aim { poise: Poise::Loaded, ..Aim::at(Area::WholePage) };
        let shot = match shoot(state, &page, aim, deadline).await? {
            Ok(shot) => shot,
            Err(why) => {
                state.log.notes.push(format!("[the PDF is withheld: {why}]"));
                return Ok(());
            }
        };
        state
            .log
            .notes
            .push("[the page holds a secret, so the PDF holds a picture of it]".to_owned());
        pdf = state.visit.print_picture(&shot.png, Deadline::after(state.timeout)).await?;
        (sight, covers) = (shot.sight, Some(shot.covers));
    }
    let name = given_name(state, args).unwrap_or_else(|| "page.pdf".to_owned());
    let file = state.keeper.save(&name, &pdf)?;
    state.keeper.look_again(state.step, vec![file.clone()], move |redactor: &Redactor| {
        let mut finder = Finder::new(redactor.clone());
        let is_safe = match covers {
            Some(covers) => finder.covers(&sight) == Ok(covers),
            None => !finder.finds_any(&sight),
        };
        let why = "it shows a secret that became known later";
        Ok(if is_safe { Late::Unchanged } else { Late::Withheld(why.to_owned()) })
    });
    state.print(format!("{}\n", state.keeper.path(&file).display()));
    state.log.files.push(file);
    Ok(())
}

async fn save_har(state: &mut State, args: &Args) -> Result {
    let name = given_name(state, args).unwrap_or_else(|| HAR_FILE.to_owned());
    let (page, deadline) = state.page().await?;
    page.settle(deadline).await?;
    let file = write_har(state, &name).await?;
    state.print(format!("{}\n", state.keeper.path(&file).display()));
    Ok(())
}

/// Returns the file's name.
pub async fn write_har(state: &mut State, name: &str) -> Result<String> {
    let transfers = Arc::new(state.visit.transfers(Deadline::after(state.timeout)).await);
    let own = transfers.clone();
    state.keeper.known.learn_found(off_thread(move || har::tokens(&own)).await);
    let browser = state.surroundings.browser.product().unwrap_or_default().to_owned();
    let margins = state.margins.as_ref().map(Margins::so_far);
    let render =
        move |redactor: &Redactor| har::render(&transfers, margins.as_ref(), &browser, redactor);
    let (redactor, render_now) = (state.redactor().await, render.clone());
    let text = off_thread(move || render_now(&redactor)).await;
    let file = state.keeper.save(name, text.as_bytes())?;
    let (folder, own) = (state.keeper.folder(), file.clone());
    state.keeper.look_again(state.step, vec![file.clone()], move |redactor: &Redactor| {
        folder.write(&own, render(redactor)).map_err(|error| Fault::from(&error))?;
        Ok(Late::Unchanged)
    });
    state.log.files.push(file.clone());
    Ok(file)
}

/// Copies a download into the report folder. Text is masked, and other data withheld if need be.
pub async fn keep_copy(state: &mut State, name: &str, path: &Path) -> Result {
    const LARGEST: u64 = 64 << 20;
    let unread = |error| Fault::failed(format!("cannot read {name}: {error}"));
    if path.metadata().map_err(unread)?.len() > LARGEST {
        state.log.notes.push(format!("[{name} is too large for the report]"));
        return Ok(());
    }
    let bytes = std::fs::read(path).map_err(unread)?;
    state.keeper.known.learn_found(str::from_utf8(&bytes).into_iter().flat_map(Secret::found_in));
    let (file, folder) = (state.keeper.reserve(name), state.keeper.folder());
    state.log.files.push(file.clone());
    // Written only at the end, when all secrets are known.
    state.keeper.look_again(state.step, vec![file.clone()], move |redactor: &Redactor| {
        let text = String::from_utf8_lossy(&bytes);
        let written = match (redactor.places(&text, true).is_empty(), &text) {
            (true, _) => folder.write(&file, &*bytes),
            (false, Cow::Borrowed(text)) => folder.write(&file, &*redactor.clean_whole(text)),
            (false, Cow::Owned(_)) => return Ok(Late::Withheld("it holds a secret".to_owned())),
        };
        written.map(|()| Late::Unchanged).map_err(|error| Fault::from(&error))
    });
    Ok(())
}
