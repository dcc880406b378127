//! What the page holds around the element that a failing script was after.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::json;

use super::locator::likeness;
use super::{Deadline, Locator, Page, Result};

const MOST_LINES: usize = 20_000;
const MOST_NEAREST: usize = 5;
const LEAST_LIKENESS: f64 = 0.4;

#[derive(Default, Deserialize)]
pub struct Vicinity {
    /// The role tree.
    pub tree: Vec<String>,
    /// The line of the target, or of what is most like it.
    pub focus: Option<usize>,
    /// What became of the locator.
    pub target: Option<String>,
    #[serde(skip)]
    pub nearest: Vec<String>,
    /// Each filled field's names, and its value.
    pub fields: Vec<(Vec<String>, String)>,
    /// The page's text, node by node.
    pub texts: Vec<String>,
    /// If nothing matches, the part that does not, and the page's locators with their lines.
    missing: Option<(String, Vec<(String, usize)>)>,
}

impl Page {
    /// Those of the elements that have a role or a label, and then the plainest selectors.
    pub async fn locators(&self, deadline: Deadline) -> Result<Vec<String>> {
        let whole = Locator::default().with_roles();
        Ok(self.ask_at("locators", &whole, json!([]), deadline).await?.0)
    }

    /// Around the locator that was last used in this document, if any was.
    pub async fn vicinity(&self, deadline: Deadline) -> Result<Vicinity> {
        let last = self.activity.borrow().last_locator.clone();
        let locator = last.filter(|(document, _)| *document == self.document());
        let locator = locator.map_or_else(Locator::default, |(_, locator)| locator).with_roles();
        let (mut vicinity, _): (Vicinity, _) =
            self.ask_at("vicinity", &locator, json!([]), deadline).await?;
        if let Some((wanted, offered)) = vicinity.missing.take() {
            let nearest = nearest(&wanted, offered);
            vicinity.focus = nearest.first().map(|(_, line)| *line).or(vicinity.focus);
            vicinity.nearest = nearest.into_iter().map(|(locator, _)| locator).collect();
        }
        let first = vicinity.focus.unwrap_or(0).saturating_sub(MOST_LINES / 2);
        if vicinity.tree.len() > MOST_LINES {
            let left_out = |count: usize| format!("[{count} lines left out]");
            let after = vicinity.tree.len().saturating_sub(first + MOST_LINES);
            vicinity.tree.truncate(first + MOST_LINES);
            vicinity.tree.extend((after > 0).then(|| left_out(after)));
            vicinity.tree.splice(..first, (first > 0).then(|| left_out(first)));
            vicinity.focus = vicinity.focus.map(|focus| focus - first + usize::from(first > 0));
        }
        Ok(vicinity)
    }
}

fn nearest(wanted: &str, offered: Vec<(String, usize)>) -> Vec<(String, usize)> {
    // In `#cart .total`, any one of the simple selectors may be the one that is wrong.
    static SIMPLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[#.][A-Za-z0-9_-]+").expect("a valid pattern"));
    let is_absent = |word: &&str| offered.iter().all(|(locator, _)| locator != word);
    let simple = SIMPLE.find_iter(wanted).map(|found| found.as_str()).filter(is_absent);
    let words: Vec<_> = simple.chain([wanted]).collect();
    let score =
        |locator: &str| words.iter().map(|word| likeness(word, locator)).fold(0.0, f64::max);
    let mut ranked: Vec<_> = offered.iter().map(|each| (score(&each.0), each)).collect();
    ranked.retain(|(score, _)| *score >= LEAST_LIKENESS);
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(MOST_NEAREST).map(|(_, each)| each.clone()).collect()
}
