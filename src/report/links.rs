//! Relative links, safe in HTML and in Markdown.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

pub fn file(path: &str) -> String {
    utf8_percent_encode(path, ENCODED).to_string()
}

pub fn folder(path: &str) -> String {
    file(path) + "/"
}
