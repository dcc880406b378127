//! Waits for downloads. Chrome names each file by an id, so two of one name stay apart.

use std::path::PathBuf;

use serde::Deserialize;

use super::journal::Journal;
use super::wire::Event;
use super::{BrowserError, Deadline, Result, Visit};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Download {
    guid: String,
    #[serde(default)]
    suggested_filename: String,
    state: Option<String>,
}

impl Journal {
    pub(super) fn hear_download(&mut self, event: Event) {
        let Some(news) = event.read::<Download>() else { return };
        match self.downloads.iter_mut().find(|known| known.guid == news.guid) {
            Some(known) => known.state = news.state,
            None => self.downloads.push(news),
        }
    }
}

impl Visit {
    /// The file of the first complete download of this name. The caller must move it away.
    pub async fn download(&self, name: &str, deadline: Deadline) -> Result<PathBuf> {
        // The events are those of the whole browser; the script's own files are in its folder.
        let complete = |journal: &Journal| -> Vec<(String, PathBuf)> {
            let complete =
                journal.downloads.iter().filter(|each| each.state.as_deref() == Some("completed"));
            let files = complete
                .map(|each| (each.suggested_filename.clone(), self.downloads.join(&each.guid)));
            files.filter(|(_, file)| file.exists()).collect()
        };
        let mut journal = self.shared.journal.subscribe();
        deadline
            .limit(
                journal.wait_for(|journal| complete(journal).iter().any(|(each, _)| each == name)),
            )
            .await;
        let (names, files): (Vec<_>, Vec<_>) = complete(&journal.borrow()).into_iter().unzip();
        names.iter().position(|each| each == name).map(|index| files[index].clone()).ok_or_else(
            || {
                let others = if names.is_empty() {
                    String::new()
                } else {
                    format!(", unlike {}", names.join(", "))
                };
                BrowserError::No(format!(
                    "timed out after {deadline}: {name} has not been downloaded{others}"
                ))
            },
        )
    }
}
