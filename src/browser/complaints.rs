//! The errors that a script's pages have thrown or logged, traced back to their sources.

use std::sync::LazyLock;

use chromiumoxide::cdp::browser_protocol::log;
use chromiumoxide::cdp::js_protocol::debugger::{self, SetSkipAllPausesParams};
use futures_util::future::join_all;
use regex::Regex;
use serde::Deserialize;

use super::scripts::MAP_LIMIT;
use super::{Deadline, Page, Visit};

/// Of more distinct errors, the first few and the last are kept.
const MOST: usize = 20;
const FIRST_KEPT: usize = 5;
const LONGEST_TEXT: usize = 64 << 10;
/// A longer line is minified, and would say nothing.
const LONGEST_CODE: usize = 240;
const FRAME_START: &str = "\n    at ";

#[derive(Clone)]
pub struct Complaint {
    /// `LEVEL: MESSAGE`, then the stack.
    pub text: String,
    /// The line of code that the stack starts at.
    pub code: Option<String>,
    pub count: usize,
    pub step: usize,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTrace {
    pub call_frames: Vec<CallFrame>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CallFrame {
    function_name: String,
    url: String,
    line_number: i64,
    column_number: i64,
}

#[derive(Default)]
pub struct Complaints(Vec<Complaint>);

impl Complaints {
    /// `frames` are added if the text has no stack of its own.
    pub(super) fn add(&mut self, mut text: String, frames: &[CallFrame], step: usize) {
        if !text.contains(FRAME_START) {
            text.extend(frames.iter().filter(|frame| !frame.url.is_empty()).take(10).map(line));
        }
        // The record keeps far less, so this cut cannot leave half a secret there.
        text.truncate(text.floor_char_boundary(LONGEST_TEXT));
        let earlier = self.0.extract_if(.., |earlier| earlier.text == text).next();
        let count = earlier.map_or(0, |earlier| earlier.count) + 1;
        self.0.push(Complaint { text, code: None, count, step });
        if self.0.len() > MOST {
            self.0.remove(FIRST_KEPT);
        }
    }
}

fn line(CallFrame { function_name, url, line_number, column_number }: &CallFrame) -> String {
    let place = format!("{url}:{}:{}", line_number + 1, column_number + 1);
    match function_name.as_str() {
        "" => format!("{FRAME_START}{place}"),
        name => format!("{FRAME_START}{name} ({place})"),
    }
}

impl Visit {
    pub fn complaints(&self) -> Vec<Complaint> {
        self.shared.journal.borrow().complaints.0.clone()
    }

    /// Also those of Chrome itself, and with source maps applied as far as the time allows.
    pub async fn traced_complaints(&self, page: &Page, deadline: Deadline) -> Vec<Complaint> {
        // Chrome keeps its messages until they are asked for, which a passing script need not do.
        deadline.limit(page.session.send(log::EnableParams {})).await;
        let mut complaints = self.complaints();
        if complaints.iter().any(|complaint| complaint.text.contains(FRAME_START)) {
            deadline.limit(page.list_scripts()).await;
        }
        let tracing = async {
            for complaint in complaints.iter_mut().rev() {
                self.trace(complaint, page).await;
            }
        };
        Deadline::after(MAP_LIMIT).limit(tracing).await;
        complaints
    }

    async fn trace(&self, complaint: &mut Complaint, page: &Page) {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"(?m)^    at (?:.*?[ (])??(([a-z][a-z0-9+.-]*://[^ \n]+):([0-9]+):([0-9]+))\)?$",
            )
            .expect("a valid pattern")
        });
        let (mut text, mut copied) = (String::new(), 0);
        for found in PLACE.captures_iter(&complaint.text.clone()).collect::<Vec<_>>() {
            let number = |group: usize| found[group].parse::<u32>().ok()?.checked_sub(1);
            let Some((line, column)) = number(3).zip(number(4)) else { continue };
            let wants_code = complaint.code.is_none();
            let (place, code) = self.origin(page, &found[2], line, column, wants_code).await;
            if wants_code && !place.as_deref().unwrap_or(&found[2]).contains("node_modules/") {
                complaint.code = code.filter(|code| code.len() <= LONGEST_CODE);
            }
            if let Some((place, range)) = place.zip(found.get(1).map(|group| group.range())) {
                text.extend([&complaint.text[copied..range.start], &place]);
                copied = range.end;
            }
        }
        complaint.text = text + &complaint.text[copied..];
    }

    /// `FILE:LINE:COLUMN` if there is a source map, and the line of code, as `LINE | CODE`.
    async fn origin(
        &self,
        page: &Page,
        url: &str,
        line: u32,
        column: u32,
        wants_code: bool,
    ) -> (Option<String>, Option<String>) {
        let Some(script) = page.activity.borrow().scripts.at(url, line, column) else {
            return (None, None);
        };
        let own_line = line - script.parsed.start_line;
        let indent = if own_line == 0 { script.parsed.start_column } else { 0 };
        let code = |source: &str, index: u32, shown: u32| {
            Some(format!("{} | {}", shown + 1, source.lines().nth(index as usize)?.trim()))
        };
        let map = self.shared.library.map(&script.parsed, Some(page)).await;
        let mapped = map.as_ref().and_then(|map| {
            let token = map.lookup_token(own_line, column.saturating_sub(indent));
            let token = token.filter(|token| token.get_dst_line() == own_line)?;
            let (file, (line, column)) = (token.get_source()?, token.get_src());
            let source = map.get_source_contents(token.get_src_id());
            let place = format!("{file}:{}:{}", line + 1, column + 1);
            Some((Some(place), source.and_then(|source| code(source, line, line))))
        });
        match mapped {
            Some(mapped) => mapped,
            None if wants_code => {
                (None, script.source().await.and_then(|source| code(&source, own_line, line)))
            }
            None => (None, None),
        }
    }
}

impl Page {
    /// Has Chrome announce the scripts of the tab, its cross-site frames and its workers.
    async fn list_scripts(&self) {
        let others: Vec<_> = self.activity.borrow().frame_sessions.values().cloned().collect();
        let enabled = others.iter().chain([&self.session]).map(|session| {
            let enabled = session.send(debugger::EnableParams::default());
            session.post(SetSkipAllPausesParams::new(true));
            enabled
        });
        join_all(enabled.collect::<Vec<_>>()).await;
    }
}
