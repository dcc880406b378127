//! One word of a line: quoting and variable references.

use std::ops::Range;

use super::{Diagnostic, Reference};

#[derive(Debug, Clone, PartialEq)]
pub struct Word {
    pub pieces: Vec<Piece>,
    /// Bytes within the line.
    pub span: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    Bare(String),
    Quoted(String),
    Variable(Reference),
}

pub fn is_separator(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r')
}

impl Word {
    /// Reads the word that starts at byte `start` of line `number`.
    pub(super) fn parse(
        number: usize,
        text: &str,
        start: usize,
        has_quotes: bool,
    ) -> Result<Word, Diagnostic> {
        let mut pieces = Vec::new();
        let mut at = start;
        while let Some(c) = text[at..].chars().next().filter(|&c| !is_separator(c)) {
            let rest = &text[at..];
            let wrong = |message: &str| Diagnostic::new(number, at..at + 1, message);
            if c == '\'' && has_quotes {
                let (quoted, len) = unquote(rest).ok_or_else(|| {
                    wrong("this quote is never closed").help("inside quotes, write a quote as ''")
                })?;
                pieces.push(Piece::Quoted(quoted));
                at += len;
            } else if let Some((reference, len)) = Reference::parse(rest).map_err(wrong)? {
                pieces.push(Piece::Variable(reference));
                at += len;
            } else {
                match pieces.last_mut() {
                    Some(Piece::Bare(bare)) => bare.push(c),
                    _ => pieces.push(Piece::Bare(c.to_string())),
                }
                at += c.len_utf8();
            }
        }
        Ok(Word { pieces, span: start..at })
    }

    /// The word's value, if it holds no variable.
    pub fn literal(&self) -> Option<String> {
        self.pieces
            .iter()
            .map(|piece| match piece {
                Piece::Bare(text) | Piece::Quoted(text) => Some(text.as_str()),
                Piece::Variable(_) => None,
            })
            .collect()
    }

    /// The unquoted text that the word starts with.
    pub fn bare_prefix(&self) -> &str {
        match self.pieces.first() {
            Some(Piece::Bare(text)) => text,
            _ => "",
        }
    }

    /// Whether the word is exactly `text`, without quotes.
    pub fn is_bare(&self, text: &str) -> bool {
        self.pieces.len() == 1 && self.bare_prefix() == text
    }

    /// The word without the first `len` bytes of its bare prefix.
    pub fn after_prefix(&self, len: usize) -> Word {
        let mut pieces = self.pieces.clone();
        pieces[0] = Piece::Bare(self.bare_prefix()[len..].to_owned());
        Word { pieces, span: self.span.start + len..self.span.end }
    }
}

/// Reads `'...'` from the start of `text`: its content, and its length with the quotes.
pub(super) fn unquote(text: &str) -> Option<(String, usize)> {
    let mut content = String::new();
    let mut rest = text.strip_prefix('\'')?;
    loop {
        let (part, after) = rest.split_once('\'')?;
        content.push_str(part);
        match after.strip_prefix('\'') {
            Some(after_doubled) => {
                content.push('\'');
                rest = after_doubled;
            }
            None => return Some((content, text.len() - after.len())),
        }
    }
}
