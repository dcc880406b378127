//! Messages as Chrome sends them: NUL-ended JSON, read into structs that hold only what is used.

use std::borrow::Cow;

use chromiumoxide::types::MethodId;
use chromiumoxide::{Command, Method};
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
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
    let (mut mended, mut pair_end) = (Cow::from(json), 0);
    for (at, _) in json.match_indices(r"\ud") {
        let backslashes = json[..at].bytes().rev().take_while(|byte| *byte == b'\\').count();
        match (unit(at), unit(at + 6)) {
            _ if backslashes % 2 == 1 || at < pair_end => {}
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => pair_end = at + 12,
            (Some(0xd800..0xe000), _) => mended.to_mut().replace_range(at..at + 6, r"\ufffd"),
            _ => {}
        }
    }
    mended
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn only_lone_halves_are_replaced(
            units in prop::collection::vec(prop::sample::select(&[0xd83d_u16, 0xde00, 0xd7ff, 0x5c, 0x75, 0x64]), 0..10),
        ) {
            let written = |unit: &u16| match u8::try_from(*unit) {
                Ok(byte) => byte.escape_ascii().to_string(),
                Err(_) => format!(r"\u{unit:x}"),
            };
            let json = format!("\"{}\"", String::from_iter(units.iter().map(written)));
            let read: String = serde_json::from_str(&super::without_lone_surrogates(&json)).unwrap();
            prop_assert_eq!(read, String::from_utf16_lossy(&units));
        }
    }
}
