//! Looks at a page without changing it.

use std::time::Duration;

use serde_json::json;

use super::journal::Journal;
use super::{BrowserError, Deadline, Locator, Page, Result, prose};
use crate::lines::{Lines, MOST_BYTES, MOST_LINES};

/// Gathers a burst of messages into one reading.
const BURST_PAUSE: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    Text,
    /// With what `text-transform` has changed spelled as in the markup.
    TextAsWritten,
    Html,
    /// Not trimmed.
    InnerText,
    OuterHtml,
    #[serde(rename = "outerhtml")]
    Markdown,
    #[serde(rename = "outerhtml")]
    Distilled,
    /// `visible` if any match is, `appearing` if one may be about to be, or else why the first is not.
    Appearance,
    Value,
    Attr,
    /// If a role has no match, those count that are only kept from screen readers.
    Count,
    /// How many an action could choose from.
    Matches,
    Snapshot,
    Title,
    Url,
    Console,
    Requests,
}

#[derive(serde::Serialize)]
pub struct Outline<'a> {
    pub interactive: bool,
    pub compact: bool,
    /// 0 is any.
    pub depth: u32,
    pub selector: &'a str,
}

impl Reading {
    /// Whether a later reading always begins with the earlier one.
    pub fn only_grows(self) -> bool {
        matches!(self, Reading::Console | Reading::Requests)
    }

    fn lines(self, journal: &Journal) -> &Lines {
        if self == Reading::Console { &journal.console } else { &journal.requests }
    }
}

impl Page {
    /// Returns what a command prints, once the element is there. Given the `last` reading, it
    /// first waits for another, and returns the same one at the deadline.
    pub async fn read(
        &self,
        reading: Reading,
        locator: Option<&Locator>,
        name: &str,
        last: Option<&str>,
        deadline: Deadline,
    ) -> Result<String> {
        if reading.only_grows() {
            self.remember(|activity| activity.last_frames.clear());
            return self.read_journal(reading, last, deadline).await;
        }
        let locator = locator.cloned().unwrap_or_default();
        let locator = if reading == Reading::Snapshot { locator.with_roles() } else { locator };
        let arguments = json!([reading, name, last.is_some()]);
        let (text, _): (String, _) = self.ask_at("read", &locator, arguments, deadline).await?;
        Ok(match reading {
            Reading::Markdown => prose::markdown(&text),
            Reading::Distilled => prose::distilled(&text),
            _ => text,
        } + "\n")
    }

    /// The tree, and what each of its refs stands for.
    pub async fn outline(
        &self,
        outline: Outline<'_>,
        deadline: Deadline,
    ) -> Result<(String, Vec<Locator>)> {
        let (tree, refs): (_, Vec<(String, String, usize)>) =
            self.ask("outline", json!([outline]), deadline).await?;
        Ok((tree, refs.into_iter().map(Locator::of_ref).collect()))
    }

    async fn read_journal(
        &self,
        reading: Reading,
        last: Option<&str>,
        deadline: Deadline,
    ) -> Result<String> {
        let mut journal = self.shared.journal.subscribe();
        loop {
            deadline.with_grace().limit(journal.wait_for(|journal| journal.expanding == 0)).await;
            let (count, text) = {
                let journal = journal.borrow();
                let lines = reading.lines(&journal);
                (
                    lines.count(),
                    lines
                        .all()
                        .map(|lines| lines.flat_map(|line| [line, "\n"]).collect::<String>()),
                )
            };
            let text = text.ok_or_else(|| {
                BrowserError::PageBroken(format!("the output has passed its limit of {MOST_LINES} lines or {} MiB, so it cannot be checked", MOST_BYTES >> 20))
            })?;
            if last != Some(&text)
                || deadline
                    .limit(journal.wait_for(|journal| reading.lines(journal).count() > count))
                    .await
                    .is_none()
            {
                return Ok(text);
            }
            tokio::time::sleep(BURST_PAUSE).await;
        }
    }

    pub async fn wait_visible(
        &self,
        locator: &Locator,
        visible: bool,
        deadline: Deadline,
    ) -> Result<()> {
        let wait = || self.ask_at::<()>("visibility", locator, json!([visible]), deadline);
        wait().await?;
        if !visible {
            // What is not there yet may be on its way.
            self.settle(deadline).await?;
            wait().await?;
            self.check_absence_is_proof()?;
        }
        Ok(())
    }
}
