//! One command line: `[! or ?] [condition]... name argument... [&]`.

use std::ops::Range;

use super::word::{is_separator, unquote};
use super::{Diagnostic, Word};

#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    pub number: usize,
    pub expectation: Expectation,
    pub conditions: Vec<Condition>,
    pub name: String,
    pub name_span: Range<usize>,
    pub arguments: Vec<Word>,
    pub background: bool,
    /// The word that began a trailing comment, when it looks like an unquoted `#id`.
    pub cut_selector: Option<Range<usize>>,
    /// Whether that word is a number, or all of the comment, and so more likely part of the text.
    pub is_cut_short: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Expectation {
    Success,
    /// `!`
    Failure,
    /// `?`
    Either,
}

/// `[name]`, `[!name]`, `[name:suffix]` or `[name suffix]`.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    pub negated: bool,
    pub name: String,
    pub suffix: Option<String>,
    pub span: Range<usize>,
}

impl Line {
    /// Parses a line. A blank one, or one that holds only a comment, gives `None`.
    pub(super) fn parse(number: usize, text: &str) -> Result<Option<Line>, Diagnostic> {
        let mut expectation = Expectation::Success;
        let mut conditions = Vec::new();
        let mut words: Vec<Word> = Vec::new();
        let mut cut_selector = None;
        let mut at = 0;
        while let Some(gap) = text[at..].find(|c| !is_separator(c)) {
            let start = at + gap;
            if text[start..].starts_with('#') {
                let len = text[start..].find(is_separator).unwrap_or(text.len() - start);
                cut_selector = (len > 1).then_some(start..start + len);
                break;
            }
            if words.is_empty() && text[start..].starts_with('[') {
                let condition = Condition::parse(number, text, start)?;
                at = condition.span.end;
                conditions.push(condition);
                continue;
            }
            let word = Word::parse(number, text, start, true)?;
            at = word.span.end;
            match Expectation::of(&word).filter(|_| words.is_empty()) {
                Some(prefix) if expectation == Expectation::Success => expectation = prefix,
                Some(_) => {
                    return Err(Diagnostic::new(number, word.span, "a line takes one `!` or `?`"));
                }
                None => words.push(word),
            }
        }

        if words.is_empty() {
            return match at {
                0 => Ok(None),
                _ => Err(Diagnostic::new(number, 0..at, "a command must follow this prefix")),
            };
        }
        let background = words.len() > 1 && words.pop_if(|word| word.is_bare("&")).is_some();
        let is_cut_short = cut_selector.as_ref().is_some_and(|word| {
            text[word.start + 1..].starts_with(char::is_numeric)
                || text[word.end..].trim().is_empty()
        });
        Ok(Some(Line {
            is_cut_short,
            expectation,
            conditions,
            background,
            cut_selector,
            ..Line::of_words(number, text, words)
        }))
    }

    /// A line in which only white space and variables mean anything.
    pub(super) fn parse_plain(number: usize, text: &str) -> Result<Option<Line>, Diagnostic> {
        let (mut words, mut at) = (Vec::<Word>::new(), 0);
        while let Some(gap) =
            text[at..].find(|c| !is_separator(c)).filter(|_| !text.trim_start().starts_with('#'))
        {
            words.push(Word::parse(number, text, at + gap, false)?);
            at = words[words.len() - 1].span.end;
        }
        Ok((!words.is_empty()).then(|| Line::of_words(number, text, words)))
    }

    fn of_words(number: usize, text: &str, mut arguments: Vec<Word>) -> Line {
        let name_span = arguments.remove(0).span;
        Line {
            number,
            expectation: Expectation::Success,
            conditions: Vec::new(),
            name: text[name_span.clone()].to_owned(),
            name_span,
            arguments,
            background: false,
            cut_selector: None,
            is_cut_short: false,
        }
    }
}

impl Expectation {
    fn of(word: &Word) -> Option<Expectation> {
        [("!", Expectation::Failure), ("?", Expectation::Either)]
            .into_iter()
            .find_map(|(sign, expectation)| word.is_bare(sign).then_some(expectation))
    }
}

impl Condition {
    fn parse(number: usize, text: &str, start: usize) -> Result<Condition, Diagnostic> {
        let len = bracketed_len(&text[start..])
            .ok_or_else(|| Diagnostic::new(number, start..start + 1, "this `[` is never closed"))?;
        let inner = text[start + 1..start + len - 1].trim();
        let (negated, inner) = inner.strip_prefix('!').map_or((false, inner), |rest| (true, rest));
        let (name, suffix) = match inner.trim_start().split_once([':', ' ']) {
            Some((name, suffix)) => (name, Some(without_quotes(suffix.trim_start()))),
            None => (inner.trim_start(), None),
        };
        Ok(Condition { negated, name: name.to_owned(), suffix, span: start..start + len })
    }
}

/// The length of the `[...]` that starts `text`. Selectors and patterns nest brackets in it.
fn bracketed_len(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '[' => depth += 1,
            ']' if depth == 1 => return Some(at + 1),
            ']' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn without_quotes(text: &str) -> String {
    match unquote(text) {
        Some((content, len)) if len == text.len() => content,
        _ => text.to_owned(),
    }
}
