//! What the helper in the page answers.

use serde::Deserialize;

use super::locator::likeness;
use super::{BrowserError, Deadline, Result};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer<T> {
    Value(T),
    /// The locator goes on inside the helper's prepared element, after this many parts.
    Frame(usize),
    /// The roles that it was told are out of date.
    Stale,
    Stuck(Stuck),
    Refused(String),
    Ambiguous(String),
    Misuse(String),
}

#[derive(Deserialize)]
pub struct Stuck {
    reason: String,
    /// The part that found nothing, and the locators that the page does offer.
    wanted: Option<String>,
    offered: Vec<String>,
}

impl<T> Answer<T> {
    pub fn into_result(self, deadline: Deadline) -> Result<T> {
        match self {
            Answer::Value(value) => Ok(value),
            Answer::Stuck(stuck) => {
                Err(BrowserError::No(format!("timed out after {deadline}: {}", stuck.explain())))
            }
            Answer::Refused(reason) => Err(BrowserError::No(reason)),
            Answer::Ambiguous(reason) => Err(BrowserError::Ambiguous(reason)),
            Answer::Misuse(reason) => Err(BrowserError::Misuse(reason)),
            Answer::Frame(_) | Answer::Stale => {
                Err(BrowserError::Misuse("this locator cannot lead into a frame".to_owned()))
            }
        }
    }
}

impl Stuck {
    fn explain(self) -> String {
        let wanted = self.wanted.unwrap_or_default();
        let mut ranked: Vec<_> =
            self.offered.iter().map(|each| (likeness(&wanted, each), each)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let nearest: Vec<_> = ranked.iter().take(3).map(|(_, each)| format!("`{each}`")).collect();
        if nearest.is_empty() {
            self.reason
        } else {
            format!("{}; the nearest are {}", self.reason, nearest.join(", "))
        }
    }
}
