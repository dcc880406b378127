//! Text that has been through the redactor.

use std::fmt;
use std::ops::Deref;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// Masked text, free of terminal codes. Only the redactor makes it, so a record cannot hold
/// anything else.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline, description = ""))]
pub struct Clean(pub(super) String);

/// What clean text can be put together from: our own words, numbers, and other clean text.
pub trait Piece: fmt::Display {}

impl Piece for &'static str {}
impl Piece for u16 {}
impl Piece for usize {}
impl Piece for Clean {}

impl Clean {
    pub fn of(pieces: &[&dyn Piece]) -> Clean {
        Clean(pieces.iter().map(ToString::to_string).collect())
    }

    pub fn part(&self, choose: impl Fn(&str) -> &str) -> Clean {
        Clean(choose(self).to_owned())
    }

    pub fn first_line(&self) -> Clean {
        self.part(|text| text.lines().next().unwrap_or_default().trim())
    }

    pub fn replacing(&self, pattern: &Regex, with: &'static str) -> Clean {
        Clean(pattern.replace_all(self, with).into_owned())
    }

    /// Like `cut`, but keeps only the start.
    pub fn start(self, limit: usize) -> Clean {
        if self.len() <= limit {
            return self;
        }
        Clean(format!("{}[... cut]", &self[..self.floor_char_boundary(limit)]))
    }

    /// A command line that a POSIX shell splits into exactly these words.
    pub fn shell_words(words: &[Clean]) -> Clean {
        let quoter = shlex::Quoter::new().allow_nul(true);
        Clean(quoter.join(words.iter().map(Deref::deref)).expect("only NUL could be refused"))
    }

    /// Keeps the start and end of a long text. Cutting after masking never exposes half a secret.
    pub fn cut(self, limit: usize) -> Clean {
        if self.len() <= limit {
            return self;
        }
        let head = self.floor_char_boundary(limit - limit / 4);
        let tail = self.ceil_char_boundary(self.len() - limit / 4);
        Clean(format!("{}[... {} bytes cut ...]{}", &self[..head], tail - head, &self[tail..]))
    }

    /// Each line, after `trim` has chosen a part of it.
    pub fn lines_trimmed(&self, trim: impl Fn(&str) -> &str) -> Vec<Clean> {
        self.lines().map(|line| Clean(trim(line).to_owned())).collect()
    }

    pub fn join_lines(lines: &[Clean]) -> Clean {
        Clean(lines.iter().map(Deref::deref).collect::<Vec<_>>().join("\n"))
    }
}

impl Deref for Clean {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Clean {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// Drops colour codes and control characters. It runs before the search, since they could
/// split a secret that a terminal shows whole.
pub fn printable(text: &str) -> String {
    static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
        // A colour code, whole or cut off; a link or title; the choice of a character set.
        let codes =
            r"\x1b\[[0-?]*([ -/]*[@-~])?|\x1b\][0-9]+;[^\x07\x1b\n]*(\x07|\x1b\\)|\x1b[()][0-9A-B]";
        Regex::new(&[codes, r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u{fffe}\u{ffff}]"].join("|"))
            .expect("a valid pattern")
    });
    CONTROL.replace_all(text, "").into_owned()
}

pub fn placeholder(name: Option<&str>) -> String {
    name.map_or("[redacted]".to_owned(), |name| format!("[redacted:{}]", printable(name)))
}
