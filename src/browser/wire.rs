//! Messages as Chrome sends them: NUL-ended JSON, read into structs that hold only what is used.

use std::borrow::Cow;
use std::sync::LazyLock;

use chromiumoxide::types::MethodId;
use chromiumoxide::{Command, Method};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::value::RawValue;

/// A reply has an `id`, and an event a `method`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message<'a> {
    pub id: Option<u64>,
    pub result: Option<Box<RawValue>>,
    pub error: Option<Refusal>,
    pub session_id: Option<&'a str>,
    pub method: Option<&'a str>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Refusal {
    pub message: String,
}

#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub method: &'a str,
    pub params: &'a str,
}

impl<'a> Event<'a> {
    /// `None` for an event of a shape that this version does not know.
    pub fn read<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.params).ok()
    }
}

/// A page's strings may hold half a surrogate pair, which JSON readers refuse.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    if !json.contains(r"\ud") {
        return json.into();
    }
    ESCAPE.replace_all(json, |found: &Captures| {
        if found.get(1).is_some() { r"\ufffd".to_owned() } else { found[0].to_owned() }
    })
}

/// A new tab or frame, which is paused until it has been set up.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attached {
    pub session_id: String,
    pub target_info: TargetInfo,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    pub r#type: String,
    pub browser_context_id: Option<String>,
    pub opener_id: Option<String>,
}

/// Any command, as data.
#[derive(Clone, serde::Serialize)]
#[serde(transparent)]
pub struct Raw {
    #[serde(skip)]
    pub method: String,
    pub params: serde_json::Value,
}

impl Raw {
    pub fn of(command: impl Command) -> Raw {
        Raw {
            method: command.identifier().into_owned(),
            params: serde_json::to_value(command).expect("commands are plain data"),
        }
    }

    pub fn new(method: &str, params: serde_json::Value) -> Raw {
        Raw { method: method.to_owned(), params }
    }
}

impl Method for Raw {
    fn identifier(&self) -> MethodId {
        self.method.clone().into()
    }
}

impl Command for Raw {
    type Response = serde_json::Value;
}
