//! Watches a page's WebRTC connections.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Deadline, Page, Result, Visit};

/// What the monitor knows. From `events` on, it is of one connection.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RtcReport {
    /// Each connection's, by its number.
    pub states: Vec<String>,
    pub channels: Vec<String>,
    pub codecs: Vec<String>,
    pub events: Vec<String>,
    pub sdp: Sides<String>,
    pub ice: Sides<Vec<String>>,
    pub tracks: Vec<String>,
    pub stats: Vec<Map<String, Value>>,
}

#[derive(Default, Deserialize)]
pub struct Sides<T> {
    pub local: T,
    pub remote: T,
}

/// A call of the function that a file holds.
fn call(file: &str, arguments: &str) -> String {
    format!("({})({arguments})", file.trim_end().trim_end_matches(';'))
}

impl Visit {
    pub fn watch_rtc(&self) {
        self.inject(include_str!("page/rtc.js"));
    }

    pub fn mock_screenshare(&self, [width, height, rate]: [u32; 3]) {
        self.inject(&call(
            include_str!("page/screenshare.js"),
            &format!("{width}, {height}, {rate}"),
        ));
    }
}

impl Page {
    /// `None` if the document has no monitor.
    pub async fn rtc_report(&self, id: i64, deadline: Deadline) -> Result<Option<RtcReport>> {
        let code = call(include_str!("page/rtc-report.js"), &id.to_string());
        Ok(serde_json::from_value(self.value_of(&code, deadline).await?).unwrap_or_default())
    }
}
