//! Typing, and the other ways of filling in a form.

use std::path::{Path, PathBuf};

use chromiumoxide::cdp::browser_protocol::dom::SetFileInputFilesParams;
use chromiumoxide::cdp::browser_protocol::input::InsertTextParams;
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::aim::{Aimed, Intent};
use super::keys::IS_MAC;
use super::{BrowserError, Chord, Deadline, Locator, Page, Result};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Typing {
    /// Replaces the field's text in one edit.
    Replace,
    /// Adds to it, key by key.
    Append,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Field {
    Text,
    Password,
    File,
    /// A date, colour or range, which the helper has already set.
    Picker,
    /// It has a selection of its own, which only keys can set.
    Editor,
}

impl Page {
    /// Types into a field. For a file input, `text` names a file below `folder`.
    pub async fn type_into(
        &self,
        locator: &Locator,
        text: &str,
        typing: Typing,
        folder: &Path,
        deadline: Deadline,
    ) -> Result<()> {
        loop {
            let focused = self
                .operate(locator, Intent::Type, "focusField", json!([text, typing]), deadline)
                .await;
            if let Err(BrowserError::No(_)) = focused {
                // The text is a password even if its field could not be reached.
                let is_password = self.ask_at("isPassword", locator, json!([]), deadline).await;
                if let Ok((true, _)) = is_password {
                    self.note_password(text);
                }
            }
            let (field, aimed) = focused?;
            match field {
                Field::File => return self.attach(&aimed, &[folder.join(text)], deadline).await,
                Field::Picker => return self.finish(&aimed, deadline).await,
                _ if text.is_empty() && typing == Typing::Append => {
                    return self.finish(&aimed, deadline).await;
                }
                Field::Password => self.note_password(text),
                Field::Text | Field::Editor => {}
            }
            let input = async {
                if matches!(field, Field::Editor) {
                    self.press_keys([Chord::select_all()], deadline).await?;
                }
                match typing {
                    Typing::Append => {
                        self.press_keys(text.chars().map(Chord::typing), deadline).await
                    }
                    Typing::Replace if text.is_empty() => {
                        self.press_keys([Chord::named("Delete")], deadline).await
                    }
                    Typing::Replace => self
                        .answer(deadline, self.session.send(InsertTextParams::new(text)))
                        .await
                        .map(drop),
                }
            };
            if self.deliver(&aimed, locator, input, deadline).await? {
                return Ok(());
            }
        }
    }

    /// Presses a key in whatever has the focus.
    pub async fn press(&self, chord: Chord, deadline: Deadline) -> Result<()> {
        self.prepare_input(deadline).await?;
        let types = chord.types_a_character();
        self.unless_it_closes(self.press_keys([chord], deadline).await)?;
        if types {
            let typed =
                self.ask_unless_leaving(&self.main_frame(), "focusedPassword", deadline).await;
            typed
                .ok()
                .flatten()
                .flatten()
                .iter()
                .for_each(|password: &String| self.note_password(password));
        }
        self.follow_action(deadline).await
    }

    pub async fn focus(&self, locator: &Locator, deadline: Deadline) -> Result<()> {
        let ((), aimed) =
            self.operate(locator, Intent::Operate, "focus", json!([]), deadline).await?;
        self.finish(&aimed, deadline).await
    }

    /// Picks the option with this value or text, and returns its value.
    pub async fn select(
        &self,
        locator: &Locator,
        choice: &str,
        deadline: Deadline,
    ) -> Result<String> {
        let (value, aimed) =
            self.operate(locator, Intent::Operate, "choose", json!([choice]), deadline).await?;
        self.finish(&aimed, deadline).await.map(|()| value)
    }

    pub async fn upload(
        &self,
        locator: &Locator,
        files: &[PathBuf],
        deadline: Deadline,
    ) -> Result<()> {
        let ((), aimed) = self
            .operate(locator, Intent::Attach, "acceptFiles", json!([files.len()]), deadline)
            .await?;
        self.attach(&aimed, files, deadline).await
    }

    fn note_password(&self, text: &str) {
        self.shared.journal.send_modify(|journal| journal.typed_passwords.push(text.to_owned()));
    }

    /// Each key waits for the one before, so that the page can react between them.
    async fn press_keys(
        &self,
        chords: impl IntoIterator<Item = Chord>,
        deadline: Deadline,
    ) -> Result<()> {
        for chord in chords {
            self.answer(
                deadline,
                try_join_all(
                    chord.events(IS_MAC).into_iter().map(|event| self.session.send(event)),
                ),
            )
            .await?;
        }
        Ok(())
    }

    async fn attach(&self, aimed: &Aimed, files: &[PathBuf], deadline: Deadline) -> Result<()> {
        if let Some(missing) = files.iter().find(|file| !file.is_file()) {
            return Err(BrowserError::No(format!(
                "there is no file {} to attach",
                missing.display()
            )));
        }
        let frame = aimed.frame();
        let attaching = async {
            let files = SetFileInputFilesParams::new(
                files.iter().map(|file| file.to_string_lossy().into_owned()).collect(),
            );
            frame
                .session
                .send(SetFileInputFilesParams {
                    object_id: self.prepared_element(frame).await?,
                    ..files
                })
                .await
        };
        self.answer(deadline, attaching).await?;
        // Chrome takes a path that it cannot read for an empty file.
        if self.shared.is_remote {
            let reading = self.ask_once(frame, "canReadFiles", json!([]), deadline);
            if let Ok(false) = self.answer(deadline, reading).await {
                return Err(BrowserError::Unavailable(
                    "the remote browser cannot read this machine's files".to_owned(),
                ));
            }
        }
        self.finish(aimed, deadline).await
    }
}
