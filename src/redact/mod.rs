//! Keeps secrets out of everything that is stored or shown. Sole maker of [`Clean`] text.

mod clean;
mod declared;
mod decode;
mod fields;
mod found;
mod joints;
mod known;
mod ledger;
mod names;
mod search;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub use clean::{Clean, printable};
pub use declared::declared_in;
pub use found::{stored_strings, tokens_in};
pub use known::KnownSecrets;
pub use names::{Allowlist, is_credential, is_sensitive};
use search::SecretSet;
pub use values::is_token;
use values::is_token_in_code;

/// From this many characters on, a private value is masked wherever it appears.
const LONG: usize = 8;
/// From this many characters on, a used value is masked wherever it stands as a whole word.
const WORD: usize = 4;

/// A value to hide, and the name that its placeholder shows, which may be empty.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    name: String,
    value: String,
    /// Another run of the same script may not come to know it.
    is_incidental: bool,
}

impl Secret {
    /// The name of a value that was typed into a password field.
    pub const TYPED: &str = "password";

    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Secret {
        Secret { name: name.into(), value: value.into(), is_incidental: false }
    }

    /// The tokens that stand under a sensitive name in `text`.
    pub fn found_in(text: &str) -> impl Iterator<Item = Secret> + use<> {
        tokens_in(text).into_iter().map(|token| Secret::new("", token).incidental())
    }

    pub fn incidental(self) -> Secret {
        Secret { is_incidental: true, ..self }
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

    /// Whether this variable only happens to spell a word, as the name of a branch does. A
    /// password that everybody knows counts as such a word.
    pub fn is_ordinary_variable(&self) -> bool {
        const DEFAULTS: [&str; 4] = ["password", "postgres", "changeme", "administrator"];
        values::is_plain(&self.value)
            && (!is_sensitive(&self.name) || DEFAULTS.contains(&&*self.value.to_lowercase()))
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
    /// Knows the long private values of an environment, except for ordinary words.
    pub fn for_environment<'a>(
        variables: impl IntoIterator<Item = (&'a String, &'a String)>,
        allowlist: &Allowlist,
    ) -> Redactor {
        let private = variables.into_iter().filter(|(name, _)| !allowlist.allows(name));
        let mut secrets: Vec<_> = private.map(|(name, value)| Secret::new(name, value)).collect();
        secrets.retain(|secret| secret.is_long() && !secret.is_ordinary_variable());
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
        merged(self.find(value, Vec::new())).iter().any(|span| span.range.len() == value.len())
    }

    /// Whether it knows a secret that this placeholder stands for.
    pub fn writes(&self, placeholder: &str) -> bool {
        let mut names = self.sets.iter().flat_map(|set| set.names());
        names.any(|name| clean::placeholder(Some(name)) == placeholder)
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

    /// Masks a long text of which few lines need it, and keeps every line at its number. Also
    /// returns the tokens that it spells under a sensitive name.
    pub fn clean_code(&self, code: &str) -> (Clean, Vec<Secret>) {
        let code = clean::printable(code);
        let mut spans = Vec::new();
        // Decoding, and looking for fields, take far longer than the search for what is known.
        let mut searched_to = 0;
        let line_end = |from: usize| code[from..].find('\n').map_or(code.len(), |it| from + it);
        while let Some(sign) = fields::SIGNS.find_at(&code, searched_to) {
            let start = code[..sign.start()].rfind('\n').map_or(0, |newline| newline + 1);
            searched_to = line_end(sign.start());
            // A formatter puts a long value on a line of its own.
            while searched_to < code.len()
                && code[start..searched_to].trim_end_matches(' ').ends_with(['=', ':', '|', '?'])
            {
                searched_to = line_end(searched_to + 1);
            }
            let lines = &code[start..searched_to];
            spans.extend(self.find(lines, fields::find(lines)).into_iter().map(
                |Span { range, name }| Span { range: start + range.start..start + range.end, name },
            ));
        }
        let unknown = spans.iter().filter(|span| span.name.is_none());
        let tokens =
            unknown.map(|span| &code[span.range.clone()]).filter(|it| is_token_in_code(it));
        let tokens = Vec::from_iter(tokens.map(|token| Secret::new("", token).incidental()));
        let redactor = self.with(&tokens);
        redactor.sets.iter().for_each(|set| set.find(&code, &mut spans));
        (Clean(replace(&code, spans, true)), tokens)
    }

    /// Where `text` holds secrets, and their placeholders. `with_fields` adds those that nobody declared.
    pub fn places(&self, text: &str, with_fields: bool) -> Vec<(Range<usize>, String)> {
        let fields = if with_fields { fields::find_in_all_readings(text) } else { Vec::new() };
        let spans = merged(self.find(text, fields)).into_iter();
        spans.map(|span| (span.range, clean::placeholder(span.name))).collect()
    }

    /// The parts of the secrets that run on from one of these texts into the next.
    pub fn parts_in(&self, texts: &[String]) -> Vec<Secret> {
        // White space joins what it parts, and a secret is then found a part on each line.
        let lines = texts.join("\n");
        let parts = merged(self.find(&lines, Vec::new())).into_iter();
        let parts = parts.map(|it| Secret::new(it.name.unwrap_or_default(), &lines[it.range]));
        // A part that is a word, as one of a passphrase is, means nothing elsewhere.
        parts.filter(|part| !self.hides(part) && !values::is_plain(&part.value)).collect()
    }

    /// Masks each word, and then quotes it for a shell.
    pub fn clean_command(&self, words: &[String]) -> Clean {
        self.clean_command_for(words, &[])
    }

    /// The same, but the words that are among `names` stay: a script's name and path are no secret.
    pub fn clean_command_for(&self, words: &[String], names: &[&str]) -> Clean {
        let mask = |word: &String| match word.split_once('=').filter(|_| word.starts_with('-')) {
            _ if names.contains(&word.as_str()) => Clean(printable(word)),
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

/// In order. Overlapping spans become one, so the order of secrets never matters.
fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| (span.range.start, std::cmp::Reverse(span.range.end), span.name));
    spans.dedup_by(|next, span| {
        let overlaps = next.range.start < span.range.end;
        if overlaps {
            span.range.end = span.range.end.max(next.range.end);
            span.name = span.name.or(next.name);
        }
        overlaps
    });
    spans
}

/// Writes placeholders.
fn replace(text: &str, mut spans: Vec<Span>, keep_lines: bool) -> String {
    // Text that `env` has masked already stays as it is.
    spans.retain(|span| text[span.range.clone()] != clean::placeholder(None));
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for Span { range, name } in merged(spans) {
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
