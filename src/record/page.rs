//! The page as it was when a script failed.

use serde::{Deserialize, Serialize};

use super::{LINE_LIMIT, OUTPUT_LIMIT};
use crate::redact::{Clean, Redactor};

/// The page as it was when the script failed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "Text: Default + Deserialize<'de>"))]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(bound = "Text: Default + Serialize + schemars::JsonSchema")
)]
pub struct PageAtFailure<Text = Clean> {
    pub url: Text,
    pub title: Text,
    /// A file in the script's folder; absent if the page could not be drawn.
    pub screenshot: Option<String>,
    /// Why there is no screenshot, if it was withheld.
    pub withheld: Option<Text>,
    pub pending_requests: Vec<Text>,
    /// Uncaught errors, and those logged by the page or by Chrome, oldest first.
    pub errors: Vec<PageError<Text>>,
    /// What became of the locator that the script used last.
    pub target: Option<Text>,
    /// Locators on the page that are like it, if it matches nothing.
    pub nearest: Vec<Text>,
    /// The tree of roles and names, a line for each node.
    pub tree: Vec<Text>,
    /// The position in `tree` of the target, or of what is most like it.
    pub tree_focus: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PageError<Text = Clean> {
    /// `LEVEL: MESSAGE`, then the stack, with source maps applied.
    pub text: Text,
    /// The line of source code that the stack starts at.
    pub code: Option<Text>,
    /// How often it happened.
    pub count: usize,
    /// The number of the step that it last followed, from 0 through all sections.
    pub step: usize,
}

impl PageAtFailure<String> {
    pub(super) fn mask(self, redactor: &Redactor) -> PageAtFailure {
        let line = |text: &String| redactor.clean(text).cut(LINE_LIMIT);
        let error = |error: &PageError<String>| PageError {
            text: redactor.clean(&error.text).start(OUTPUT_LIMIT / 8),
            code: error.code.as_ref().map(line),
            count: error.count,
            step: error.step,
        };
        let tree = redactor.clean(&self.tree.join("\n")).lines_trimmed(str::trim_end);
        PageAtFailure {
            url: line(&self.url),
            title: line(&self.title),
            screenshot: self.screenshot,
            withheld: self.withheld.as_ref().map(line),
            pending_requests: self.pending_requests.iter().map(line).collect(),
            errors: self.errors.iter().map(error).collect(),
            target: self.target.as_ref().map(line),
            nearest: self.nearest.iter().map(line).collect(),
            tree_focus: self.tree_focus.filter(|focus| *focus < tree.len()),
            tree: tree.into_iter().map(|line| line.cut(LINE_LIMIT / 4)).collect(),
        }
    }
}
