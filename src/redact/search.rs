//! Finds known secrets in text: as they are, and inside base64.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::{LONG, Secret, Span, WORD, clean, decode, has_chars, values};

pub struct SecretSet {
    searcher: AhoCorasick,
    forms: Vec<Form>,
}

/// One way in which a secret may be written.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Form {
    text: String,
    extent: Extent,
    /// Sorts a form that has a name before the same one without.
    is_nameless: bool,
    name: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    Anywhere,
    WholeWord,
    Base64,
}

impl Form {
    fn new(text: String, extent: Extent, name: &str) -> Form {
        Form { text, extent, is_nameless: name.is_empty(), name: name.to_owned() }
    }
}

impl SecretSet {
    pub fn by_length<'a>(secrets: impl IntoIterator<Item = &'a Secret>) -> Option<SecretSet> {
        let mut forms = Vec::new();
        for Secret { name, value, .. } in secrets {
            let mut add = |text: String, extent| forms.push(Form::new(text, extent, name));
            for text in spellings(value).filter(|text| has_chars(text, WORD)) {
                let is_long = has_chars(&text, LONG);
                add(text, if is_long { Extent::Anywhere } else { Extent::WholeWord });
            }
            for piece in format_pieces(value).filter(|piece| has_chars(piece, WORD)) {
                add(piece.to_owned(), Extent::Anywhere);
            }
            fragments(value).for_each(|fragment| add(fragment.to_owned(), Extent::Anywhere));
            if has_chars(value.trim(), WORD) {
                base64_forms(value.trim()).into_iter().for_each(|text| add(text, Extent::Base64));
            }
        }
        SecretSet::new(forms)
    }

    pub fn anywhere<'a>(secrets: impl IntoIterator<Item = &'a Secret>) -> Option<SecretSet> {
        let forms = secrets.into_iter().flat_map(|Secret { name, value, .. }| {
            spellings(value).map(|text| Form::new(text, Extent::Anywhere, name))
        });
        SecretSet::new(forms.collect())
    }

    fn new(mut forms: Vec<Form>) -> Option<SecretSet> {
        forms.retain(|form| !form.text.trim().is_empty());
        forms.sort();
        forms.dedup_by(|later, first| later.text == first.text);
        if forms.is_empty() {
            return None;
        }
        let searcher = AhoCorasick::builder()
            // The default builds a full table, which costs more than all the searching.
            .kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA))
            .build(forms.iter().map(|form| &form.text))
            .expect("secrets are far below the automaton's limit of 2^31 states");
        Some(SecretSet { searcher, forms })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.forms.iter().filter(|form| !form.is_nameless).map(|form| &*form.name)
    }

    pub fn find<'a>(&'a self, text: &str, found: &mut Vec<Span<'a>>) {
        for hit in self.searcher.find_overlapping_iter(text) {
            let form = &self.forms[hit.pattern()];
            let range = match form.extent {
                Extent::WholeWord if !is_whole_word(text, hit.range()) => continue,
                Extent::Base64 => with_base64_edges(text, hit.range()),
                _ => hit.range(),
            };
            found.push(Span { range, name: (!form.is_nameless).then_some(&form.name) });
        }
    }
}

/// The value, and what trimming, a form, script quoting or a line-wise reader makes of it.
fn spellings(value: &str) -> impl Iterator<Item = String> {
    let value = clean::printable(value);
    let mut parts: Vec<String> = value.lines().map(|line| line.trim().to_owned()).collect();
    parts.extend(decode::decodings(&value));
    parts.push(value.split_whitespace().collect());
    parts.retain(|part| has_chars(part, LONG));
    let collapsed = value.split_whitespace().collect::<Vec<_>>().join(" ");
    let spaced = [value.trim().to_owned(), collapsed, value];
    let whole = spaced
        .into_iter()
        .flat_map(|text| [text.replace(' ', "+"), text.replace('\'', "''"), text]);
    whole.chain(parts)
}

/// Each 8 characters of what is random in a value, so that a part that shows alone is found too.
fn fragments(value: &str) -> impl Iterator<Item = &str> {
    /// Beyond this many, a part tells little of the whole.
    const MOST: usize = 64;
    values::random_stretches(value)
        .flat_map(|stretch| (0..=stretch.len() - LONG).take(MOST).map(|at| &stretch[at..at + LONG]))
}

/// What is left of a value with `%s` or the like in it, once a console has taken it for a format.
fn format_pieces(value: &str) -> impl Iterator<Item = &str> {
    static SPECIFIER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("%[sdifoOc]").expect("a valid pattern"));
    SPECIFIER.split(value).filter(|piece| piece.len() < value.len())
}

/// For each alignment, the base64 characters that depend on the value alone.
fn base64_forms(value: &str) -> Vec<String> {
    // `btoa` writes one byte a character.
    let latin1: Option<Vec<u8>> = value.chars().map(|c| u8::try_from(c).ok()).collect();
    let mut forms = Vec::new();
    // What is encoded is often JSON, or has been through `encodeURIComponent`.
    const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b'!')
        .remove(b'~')
        .remove(b'*')
        .remove(b'\'')
        .remove(b'(')
        .remove(b')');
    let json = serde_json::Value::from(value).to_string();
    let texts = [
        value.to_owned(),
        json[1..json.len() - 1].to_owned(),
        utf8_percent_encode(value, UNRESERVED).to_string(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(latin1).collect::<BTreeSet<_>>() {
        for offset in 0..3 {
            let shifted = [&[0, 0][..offset], &bytes].concat();
            for alphabet in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
                let encoded = alphabet.encode(&shifted);
                let own = &encoded[(offset * 8).div_ceil(6)..shifted.len() * 8 / 6];
                forms.push(own.to_owned());
            }
        }
    }
    forms
}

fn is_whole_word(text: &str, range: Range<usize>) -> bool {
    !text[..range.start].ends_with(char::is_alphanumeric)
        && !text[range.end..].starts_with(char::is_alphanumeric)
}

/// Takes in the character on each side, which holds a few bits of the value.
fn with_base64_edges(text: &str, range: Range<usize>) -> Range<usize> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/-_".contains(c);
    let before = usize::from(text[..range.start].ends_with(is_base64));
    let after = usize::from(text[range.end..].starts_with(is_base64));
    range.start - before..range.end + after
}
