//! Reads text through its escapes, so that a secret is found however it was encoded.
//!
//! Encoders differ in which characters they escape, and how. Decoding the text covers them all,
//! where a list of encoded forms of the secret would not.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Span, joints};

/// How many encodings deep a secret is found: JSON inside a URL inside JSON is three.
const DEPTH: usize = 3;

struct Encoding {
    escape: Regex,
    decode: fn(&str) -> Option<Vec<u8>>,
}

static ENCODINGS: LazyLock<[Encoding; 4]> = LazyLock::new(|| {
    let encoding = |pattern, decode| Encoding {
        escape: Regex::new(pattern).expect("a valid pattern"),
        decode,
    };
    [
        encoding(r"%[c-fC-F][[:xdigit:]](?:%[89abAB][[:xdigit:]]){1,3}|%[[:xdigit:]]{2}", percent),
        encoding(
            r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\[nrt[:punct:]]",
            backslash,
        ),
        encoding(r"&(?:#[0-9]{1,7}|#[xX][[:xdigit:]]{1,6}|amp|lt|gt|quot|apos|nbsp);", entity),
        // Tools wrap base64 into lines.
        encoding(r"[A-Za-z0-9+/]{16}\n", |line| Some(line.trim_end().into())),
    ]
});

fn percent(escape: &str) -> Option<Vec<u8>> {
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(escape).collect();
    // JavaScript's `escape` writes Latin-1.
    Some(if let [byte] = bytes[..] { char::from(byte).to_string().into_bytes() } else { bytes })
}

fn backslash(escape: &str) -> Option<Vec<u8>> {
    let json = serde_json::from_str::<String>(&format!("\"{escape}\"")).ok();
    json.or_else(|| (escape.len() == 2).then(|| escape[1..].to_owned())).map(String::into_bytes)
}

fn entity(escape: &str) -> Option<Vec<u8>> {
    let decoded = match &escape[1..escape.len() - 1] {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        "nbsp" => '\u{a0}',
        number => char::from_u32(match number[1..].strip_prefix(['x', 'X']) {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => number[1..].parse().ok()?,
        })?,
    };
    Some(decoded.to_string().into_bytes())
}

/// Text with one kind of escape undone.
struct Reading {
    text: String,
    /// For each escape, where it ends in `text` and in the original.
    ends: Vec<(usize, usize)>,
}

impl Reading {
    /// `None` if `original` has no such escape.
    fn new(original: &str, encoding: &Encoding) -> Option<Reading> {
        let mut reading = Reading { text: String::new(), ends: Vec::new() };
        let mut copied = 0;
        for escape in encoding.escape.find_iter(original) {
            let Some(Ok(decoded)) = (encoding.decode)(escape.as_str()).map(String::from_utf8)
            else {
                continue;
            };
            reading.text.push_str(&original[copied..escape.start()]);
            reading.text.push_str(&decoded);
            copied = escape.end();
            reading.ends.push((reading.text.len(), copied));
        }
        (copied > 0).then(|| Reading { text: reading.text + &original[copied..], ..reading })
    }

    /// Right for every character boundary: an escape decodes to one character, or loses its last.
    fn to_original(&self, range: &Range<usize>) -> Range<usize> {
        let locate = |offset: usize| match self.ends.partition_point(|(end, _)| *end <= offset) {
            0 => offset,
            after => self.ends[after - 1].1 + offset - self.ends[after - 1].0,
        };
        locate(range.start)..locate(range.end)
    }
}

pub type Search<'s, 'a> = &'s dyn Fn(&str, &mut Vec<Span<'a>>);

/// Runs `search` on `text` and on each decoding of it. All spans refer to `text`.
pub fn search_all_readings<'a>(text: &str, found: &mut Vec<Span<'a>>, search: Search<'_, 'a>) {
    descend(text, &ENCODINGS[..], DEPTH, found, search);
    search_once_unescaped(text, found, &|reading, found| {
        joints::search_across(reading, found, search)
    });
}

/// The same without joining lines, for a search in which the end of a line ends a value.
pub fn search_unescaped<'a>(text: &str, found: &mut Vec<Span<'a>>, search: Search<'_, 'a>) {
    let [escapes @ .., _wrapping] = &*ENCODINGS;
    descend(text, escapes, DEPTH, found, search);
}

/// For a search that is too slow to run on every decoding.
fn search_once_unescaped<'a>(text: &str, found: &mut Vec<Span<'a>>, search: Search<'_, 'a>) {
    let [escapes @ .., _wrapping] = &*ENCODINGS;
    descend(text, escapes, 1, found, search);
}

fn descend<'a>(
    text: &str,
    encodings: &[Encoding],
    depth: usize,
    found: &mut Vec<Span<'a>>,
    search: Search<'_, 'a>,
) {
    search(text, found);
    if depth == 0 {
        return;
    }
    for reading in encodings.iter().filter_map(|encoding| Reading::new(text, encoding)) {
        let first_new = found.len();
        descend(&reading.text, encodings, depth - 1, found, search);
        for span in &mut found[first_new..] {
            let Range { start, end } = reading.to_original(&span.range);
            // The line's end that was taken out after it is no part of it.
            span.range = start..end - usize::from(end > start + 1 && text[..end].ends_with('\n'));
        }
    }
}

/// What `value` turns into where it is left unescaped but the text around it is decoded.
pub fn decodings(value: &str) -> impl Iterator<Item = String> {
    ENCODINGS
        .iter()
        .filter_map(|encoding| Reading::new(value, encoding))
        .map(|reading| reading.text)
}
