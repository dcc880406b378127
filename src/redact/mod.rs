//! Keeps secrets out of everything that is stored or shown. Sole maker of [`Clean`] text.

mod clean;
mod declared;
mod decode;
mod fields;
mod known;
mod names;
mod search;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub use clean::{Clean, printable};
pub use declared::declared_in;
pub use known::KnownSecrets;
pub use names::{Allowlist, is_sensitive};
use search::SecretSet;

/// From this many characters on, a private value is masked wherever it appears.
const LONG: usize = 8;
/// From this many characters on, a used value is masked wherever it stands as a whole word.
const WORD: usize = 4;

/// A value to hide, and the name that its placeholder shows.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    name: String,
    value: String,
}

impl Secret {
    /// The name of a value that was typed into a password field.
    pub const TYPED: &str = "password";

    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Secret {
        Secret { name: name.into(), value: value.into() }
    }

    /// A short value, such as `dark`, is a cookie only beside its name.
    pub fn cookie(name: &str, value: &str) -> Secret {
        let value =
            if has_chars(value, LONG) { value.to_owned() } else { format!("{name}={value}") };
        Secret::new(format!("cookie {name}"), value)
    }

    pub fn is_in(&self, text: &str) -> bool {
        text.contains(&self.value)
    }

    /// Whether the value is long enough to be masked without having been used.
    pub fn is_long(&self) -> bool {
        has_chars(&self.value, LONG)
    }
}

/// The process's environment as text.
pub fn inherited_variables() -> BTreeMap<String, String> {
    let text = |os: std::ffi::OsString| os.to_string_lossy().into_owned();
    std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect()
}

fn has_chars(text: &str, count: usize) -> bool {
    text.chars().nth(count - 1).is_some()
}

/// A stretch of text to hide.
struct Span<'a> {
    range: Range<usize>,
    name: Option<&'a str>,
}

/// Masks what it knows, and sensitive fields that nobody declared. Cheap to clone and extend.
#[derive(Clone, Default)]
pub struct Redactor {
    sets: Vec<Arc<SecretSet>>,
}

impl Redactor {
    /// Knows the long private values of an environment.
    pub fn for_environment<'a>(
        variables: impl IntoIterator<Item = (&'a String, &'a String)>,
        allowlist: &Allowlist,
    ) -> Redactor {
        let private = variables.into_iter().filter(|(name, _)| !allowlist.allows(name));
        let secrets: Vec<_> =
            private.map(|(name, value)| Secret::new(name, value)).filter(Secret::is_long).collect();
        Redactor::default().with(&secrets)
    }

    /// Also knows `secrets`: long ones anywhere, shorter ones as whole words.
    pub fn with<'a>(&self, secrets: impl IntoIterator<Item = &'a Secret>) -> Redactor {
        self.extended(SecretSet::by_length(secrets))
    }

    /// Also masks every occurrence of `secrets`, however short: for the place that expanded them.
    pub fn with_expanded<'a>(&self, secrets: impl IntoIterator<Item = &'a Secret>) -> Redactor {
        self.extended(SecretSet::anywhere(secrets.into_iter().filter(|secret| !secret.is_long())))
    }

    pub fn hides(&self, Secret { value, .. }: &Secret) -> bool {
        self.find(value, Vec::new()).iter().any(|span| span.range.len() == value.len())
    }

    /// Also knows all that `other` does.
    pub fn and(&self, other: &Redactor) -> Redactor {
        Redactor { sets: [&self.sets[..], &other.sets].concat() }
    }

    fn extended(&self, set: Option<SecretSet>) -> Redactor {
        Redactor { sets: self.sets.iter().cloned().chain(set.map(Arc::new)).collect() }
    }

    pub fn clean(&self, text: &str) -> Clean {
        let text = clean::printable(text);
        let spans = self.find(&text, fields::find_in_all_readings(&text));
        Clean(replace(&text, spans, false))
    }

    /// Masks a whole file, and keeps its line ends and other control characters.
    pub fn clean_whole(&self, text: &str) -> Clean {
        // Only a search without them finds a secret that they split.
        let printed = self.clean(text);
        if clean::printable(text).len() == text.len() {
            return printed;
        }
        let kept = replace(text, self.find(text, fields::find_in_all_readings(text)), false);
        if clean::printable(&kept) == *printed { Clean(kept) } else { printed }
    }

    /// Masks a long text of which few lines need it, and keeps every line at its number.
    pub fn clean_code(&self, code: &str) -> Clean {
        let code = clean::printable(code);
        let mut spans = Vec::new();
        self.sets.iter().for_each(|set| set.find(&code, &mut spans));
        // Decoding, and looking for fields, take far longer than that search.
        let mut searched_to = 0;
        for sign in fields::SIGNS.find_iter(&code) {
            if sign.start() >= searched_to {
                let start = code[..sign.start()].rfind('\n').map_or(0, |newline| newline + 1);
                searched_to = code[start..].find('\n').map_or(code.len(), |length| start + length);
                let line = &code[start..searched_to];
                spans.extend(self.find(line, fields::find(line).collect()).into_iter().map(
                    |Span { range, name }| Span {
                        range: start + range.start..start + range.end,
                        name,
                    },
                ));
            }
        }
        Clean(replace(&code, spans, true))
    }

    /// Where `text` holds secrets, and their placeholders. `with_fields` adds those that nobody declared.
    pub fn places(&self, text: &str, with_fields: bool) -> Vec<(Range<usize>, String)> {
        let fields = if with_fields { fields::find_in_all_readings(text) } else { Vec::new() };
        let spans = self.find(text, fields).into_iter();
        spans.map(|span| (span.range, clean::placeholder(span.name))).collect()
    }

    /// Masks each word, and then quotes it for a shell.
    pub fn clean_command(&self, words: &[String]) -> Clean {
        let mask = |word: &String| match word.split_once('=').filter(|_| word.starts_with('-')) {
            // The flag would pass for a field, and hide a sensitive one inside its value.
            Some((flag, value)) => self.clean(&format!("{flag}={}", self.clean(value))),
            None => self.clean(word),
        };
        Clean::shell_words(&words.iter().map(mask).collect::<Vec<_>>())
    }

    /// Masks a script's source and keeps every line at its number. `literals` are places known
    /// to hold a secret, whatever its length and quoting: a line number and bytes in that line.
    pub fn clean_source(&self, source: &str, literals: &[(usize, Range<usize>)]) -> Clean {
        let mut text = String::new();
        let mut spans = Vec::new();
        for (number, line) in (1..).zip(source.split_inclusive('\n')) {
            let place = |offset| text.len() + clean::printable(&line[..offset]).len();
            let here = literals.iter().filter(|(line, _)| *line == number);
            spans.extend(
                here.map(|(_, word)| Span {
                    range: place(word.start)..place(word.end),
                    name: None,
                }),
            );
            text.push_str(&clean::printable(line));
        }
        spans.retain(|span| text.get(span.range.clone()).is_some_and(|word| !word.is_empty()));
        let fields = fields::find_in_all_readings(&text).into_iter();
        spans.extend(fields.filter(|span| !fields::is_reference(&text[span.range.clone()])));
        Clean(replace(&text, self.find(&text, spans), true))
    }

    /// Adds the places of known secrets to `spans`.
    fn find<'a>(&'a self, text: &str, mut spans: Vec<Span<'a>>) -> Vec<Span<'a>> {
        if !self.sets.is_empty() {
            decode::search_all_readings(text, &mut spans, &|reading, found| {
                self.sets.iter().for_each(|set| set.find(reading, found));
            });
        }
        spans
    }
}

/// Writes placeholders. Overlapping spans become one, so the order of secrets never matters.
fn replace(text: &str, mut spans: Vec<Span>, keep_lines: bool) -> String {
    // Text that `env` has masked already stays as it is.
    spans.retain(|span| text[span.range.clone()] != clean::placeholder(None));
    spans.sort_by_key(|span| (span.range.start, std::cmp::Reverse(span.range.end), span.name));

    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    let mut spans = spans.into_iter().peekable();
    while let Some(Span { mut range, mut name }) = spans.next() {
        while let Some(overlapping) = spans.next_if(|next| next.range.start < range.end) {
            range.end = range.end.max(overlapping.range.end);
            name = name.or(overlapping.name);
        }
        masked.push_str(&text[copied..range.start]);
        masked.push_str(&clean::placeholder(name));
        if keep_lines {
            masked.extend(text[range.clone()].matches('\n'));
        }
        copied = range.end;
    }
    masked + &text[copied..]
}

#[cfg(test)]
mod tests;
