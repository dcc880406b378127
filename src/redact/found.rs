//! Makes secrets of the tokens that stand under a sensitive name, to mask them elsewhere too.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::Value;

use super::{decode, fields, values};

/// The tokens in a URL, a body, a page or any other text.
pub fn tokens_in(text: &str) -> BTreeSet<String> {
    let tokens = RefCell::new(BTreeSet::new());
    decode::search_unescaped(text, &mut Vec::new(), &|reading, _| {
        let found = fields::find(reading).into_iter().map(|span| &reading[span.range]);
        tokens.borrow_mut().extend(found.filter(|it| values::is_token(it)).map(str::to_owned));
    });
    tokens.into_inner()
}

/// Each string of an item of web storage, with its key. Some stores keep JSON inside JSON.
pub fn stored_strings(key: &str, text: &str) -> Vec<(String, String)> {
    let mut strings = Vec::new();
    let mut values = vec![(key.to_owned(), Value::from(text))];
    while let Some((key, value)) = values.pop() {
        match value {
            Value::Object(fields) => values.extend(fields),
            Value::Array(items) => values.extend(items.into_iter().map(|item| (key.clone(), item))),
            Value::String(text) => match serde_json::from_str(&text) {
                Ok(inner @ (Value::Object(_) | Value::Array(_) | Value::String(_))) => {
                    values.push((key, inner))
                }
                _ => strings.push((key, text)),
            },
            _ => {}
        }
    }
    strings
}
