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
        let has_it = |journal: &Journal| complete(journal).iter().any(|(each, _)| each == name);
        deadline.limit(journal.wait_for(has_it)).await;
        let downloads = complete(&journal.borrow());
        if let Some((_, file)) = downloads.iter().find(|(each, _)| each == name) {
            return Ok(file.clone());
        }
        let is_elsewhere = |each: &Download| {
            each.suggested_filename == name && each.state.as_deref() == Some("completed")
        };
        if self.shared.is_remote
            && !self.downloads.exists()
            && journal.borrow().downloads.iter().any(is_elsewhere)
        {
            return Err(BrowserError::Unavailable(format!(
                "{name} lies on the remote browser's disk, which is not this one"
            )));
        }
        let names: Vec<_> = downloads.into_iter().map(|(name, _)| name).collect();
        let others =
            if names.is_empty() { String::new() } else { format!(", unlike {}", names.join(", ")) };
        Err(BrowserError::No(format!(
            "timed out after {deadline}: {name} has not been downloaded{others}"
        )))
    }
}
