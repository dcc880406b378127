//! Commands that move between tabs and between people.

use super::signature::Param;
use super::{Command, Result, Run, State};

pub const COMMANDS: &[Command] = &[
    Command::new("tab popup", &[], Run::Later(|state, _| Box::pin(async { Ok(state.visit.go_to_popup(state.timeout).await?) })))
        .about(
            "Goes to the next tab that a page has opened, once it has loaded. If none is new, it goes back to the last \
             that is still open. A popup may close itself; `tab main` then leads back.",
        )
        .example("click link=Help\ntab popup\ntitle"),
    Command::new("tab main", &[], Run::Later(|state, _| Box::pin(async { Ok(state.visit.go_to_main_tab().await?) })))
        .about("Goes to the user's first tab.")
        .example("tab main"),
    Command::new("tab new", &[], Run::Later(|state, _| Box::pin(new_tab(state))))
        .about("Opens an empty tab with the same cookies and storage, and goes there.")
        .example("tab new\nnavigate /index.html"),
    Command::new("tab close", &[], Run::Later(|state, _| Box::pin(close_tab(state))))
        .about("Closes the current tab, and goes to the one before. The main tab cannot be closed.")
        .example("tab new\ntab close"),
    Command::new("user", &[Param::new("NAME")], Run::Later(|state, args| Box::pin(async {
        state.visit.become_user(args.text("NAME"));
        Ok(())
    })))
    .about(
        "Acts as another person, with cookies, storage, tabs and emulation of their own. A new name starts on an empty \
         tab. The script starts as `main`.",
    )
    .example("user bob\nnavigate /index.html\nuser main"),
];

async fn new_tab(state: &mut State) -> Result {
    state.page().await?;
    state.visit.new_tab().await?;
    Ok(())
}

async fn close_tab(state: &mut State) -> Result {
    let (_, deadline) = state.page().await?;
    Ok(state.visit.close_tab(deadline).await?)
}
