//! A script's variables, and which of the values that it uses are private.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Fault, Result};
use crate::redact::{Allowlist, Secret, is_sensitive};
use crate::script::{Piece, Reference, Word};

#[derive(Clone)]
pub struct Variables {
    inherited: Arc<BTreeMap<String, String>>,
    allowlist: Arc<Allowlist>,
    own: BTreeMap<String, Own>,
    /// The names given to `secret`.
    marked: Vec<String>,
    /// The private values that the current line has touched.
    used: Vec<Secret>,
    /// Those that went into the buffers, which `set` may copy.
    printed: Vec<Secret>,
    has_handed_over: bool,
}

#[derive(Clone)]
struct Own {
    value: String,
    /// The private values that went into it.
    made_from: Vec<Secret>,
}

pub struct Arguments(Vec<(String, Own)>);

impl Variables {
    pub fn new(inherited: BTreeMap<String, String>, allowlist: Allowlist) -> Variables {
        Variables {
            inherited: inherited.into(),
            allowlist: allowlist.into(),
            own: BTreeMap::new(),
            marked: Vec::new(),
            used: Vec::new(),
            printed: Vec::new(),
            has_handed_over: false,
        }
    }

    /// Sets a variable of cdptest's own.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.own.insert(name.to_owned(), Own { value: value.into(), made_from: Vec::new() });
    }

    /// Sets a variable from the current line's arguments, or from a buffer.
    pub(super) fn assign(&mut self, name: &str, value: &str) {
        let made_from = self
            .used
            .iter()
            .chain(&self.printed)
            .filter(|secret| secret.is_in(value))
            .cloned()
            .collect();
        self.own.insert(name.to_owned(), Own { value: value.to_owned(), made_from });
        self.read(name);
    }

    pub(super) fn mark_secret(&mut self, name: &str) -> Result {
        self.marked.push(name.to_owned());
        self.read(name).map(drop).ok_or_else(|| unset(name))
    }

    /// The value, noted as used if it is private.
    pub(super) fn read(&mut self, name: &str) -> Option<String> {
        let (value, is_private) = match (name, self.own.get(name)) {
            ("/", _) => return Some("/".to_owned()),
            (":", _) => return Some(":".to_owned()),
            (_, Some(own)) => {
                self.used.extend(own.made_from.iter().cloned());
                (own.value.clone(), is_sensitive(name))
            }
            (_, None) => (self.inherited.get(name)?.clone(), self.is_withheld(name)),
        };
        if is_private || self.marked.iter().any(|marked| marked == name) {
            self.used.push(Secret::new(name, &value));
        }
        Some(value)
    }

    /// Whether this is an inherited variable that may not be shown.
    pub(super) fn is_withheld(&self, name: &str) -> bool {
        !self.own.contains_key(name)
            && self.inherited.contains_key(name)
            && !self.allowlist.allows(name)
    }

    /// The value, without counting as a use.
    pub fn peek(&self, name: &str) -> Option<String> {
        self.own.get(name).map(|own| &own.value).or(self.inherited.get(name)).cloned()
    }

    pub(super) fn names(&self) -> BTreeSet<String> {
        self.inherited.keys().chain(self.own.keys()).cloned().collect()
    }

    /// The variables that differ from the process's.
    pub(super) fn changed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.own.iter().map(|(name, own)| (name.as_str(), own.value.as_str()))
    }

    /// A program gets every variable, so it uses the short ones under sensitive names too.
    pub(super) fn hand_over(&mut self) {
        // `USE_TOKEN=true` is a switch, and masking it would hide every `true`.
        let is_credential = |(name, value): &(&String, &String)| {
            is_sensitive(name) && value.len() >= 4 && value.to_lowercase().parse::<bool>().is_err()
        };
        let inherited = self.private().filter(is_credential);
        let inherited: Vec<_> = inherited.map(|(name, value)| Secret::new(name, value)).collect();
        self.used.extend(inherited.into_iter().map(Secret::incidental));
        for name in self.own.keys().chain(&self.marked).cloned().collect::<Vec<_>>() {
            self.read(&name);
        }
        self.has_handed_over = true;
    }

    /// Whether a program has been given the variables.
    pub fn has_handed_over(&self) -> bool {
        self.has_handed_over
    }

    /// The long private values that are ordinary words. Only a program can give those away.
    pub fn private_words(&self) -> Vec<Secret> {
        let private = self.private().map(|(name, value)| Secret::new(name, value));
        private.filter(|secret| secret.is_long() && secret.is_ordinary_variable()).collect()
    }

    fn private(&self) -> impl Iterator<Item = (&String, &String)> {
        self.inherited.iter().filter(|(name, _)| self.is_withheld(name))
    }

    /// Notes that the current line has filled the buffers, with these values besides those it used.
    pub(super) fn note_printed(&mut self, hidden: &[Secret]) {
        self.printed = [&self.used, hidden].concat();
    }

    /// Notes that the current line has handled a credential.
    pub(super) fn touch(&mut self, secret: Secret) {
        self.used.push(secret);
    }

    /// Sets `$ARG1`, ... and `$ARGC`, and returns what they were.
    pub fn set_arguments(&mut self, arguments: &[impl AsRef<str>]) -> Arguments {
        let before = self.take_arguments();
        self.set("ARGC", arguments.len().to_string());
        for (number, argument) in (1..).zip(arguments) {
            self.assign(&format!("ARG{number}"), argument.as_ref());
        }
        before
    }

    pub fn restore_arguments(&mut self, arguments: Arguments) {
        self.take_arguments();
        self.own.extend(arguments.0);
    }

    fn take_arguments(&mut self) -> Arguments {
        let is_argument = |name: &str| {
            name.strip_prefix("ARG").is_some_and(|rest| rest == "C" || rest.parse::<u32>().is_ok())
        };
        Arguments(self.own.extract_if(.., |name, _| is_argument(name)).collect())
    }

    pub(super) fn used(&self) -> &[Secret] {
        &self.used
    }

    pub fn take_used(&mut self) -> Vec<Secret> {
        let mut used = std::mem::take(&mut self.used);
        used.sort();
        used.dedup();
        used
    }

    pub fn expand_word(&mut self, word: &Word, is_pattern: bool) -> Result<String> {
        let expand = |piece: &Piece| match piece {
            Piece::Bare(text) | Piece::Quoted(text) => Ok(text.clone()),
            Piece::Variable(reference) => {
                let value = self.resolve(reference).ok_or_else(|| unset(&reference.name))?;
                Ok(if is_pattern { regex::escape(&value) } else { value })
            }
        };
        word.pieces.iter().map(expand).collect()
    }

    /// Expands a file or a name. An unset variable is an error if `strict`, and otherwise stays
    /// as written, as a price such as `$5` always does.
    pub fn expand_text(&mut self, text: &str, strict: bool) -> Result<String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some(dollar) = rest.find('$') {
            expanded.push_str(&rest[..dollar]);
            rest = &rest[dollar..];
            let reference = Reference::parse(rest).ok().flatten();
            let (value, len) = match reference
                .as_ref()
                .map(|(reference, len)| (self.resolve(reference), &reference.name, *len))
            {
                Some((Some(value), _, len)) => (value, len),
                Some((None, name, _))
                    if strict && name.starts_with(|c: char| c.is_alphabetic() || c == '_') =>
                {
                    return Err(unset(name));
                }
                _ => ("$".to_owned(), 1),
            };
            expanded.push_str(&value);
            rest = &rest[len..];
        }
        Ok(expanded + rest)
    }

    fn resolve(&mut self, Reference { name, default }: &Reference) -> Option<String> {
        match (self.read(name), default) {
            (Some(value), Some(default)) if value.is_empty() => Some(default.clone()),
            (value, default) => value.or_else(|| default.clone()),
        }
    }
}

fn unset(name: &str) -> Fault {
    Fault::failed(format!(
        "the variable {name} is not set; `${{{name}:-default}}` gives a default, and quotes keep a `$` as it is"
    ))
}
