//! Reads a script ahead for secrets, so that they are masked even if it fails before their line.

use std::ops::Range;

use super::names::names_password;
use super::{Secret, is_sensitive, is_token_in_code};
use crate::script::{Line, Piece, Script, Word, nearest};

#[derive(Default)]
pub struct Declared {
    pub secrets: Vec<Secret>,
    /// The same, and those that mean nothing to other scripts, such as a cookie.
    pub own: Vec<Secret>,
    /// The words that spell them: a line number, and bytes in that line.
    pub literals: Vec<(usize, Range<usize>)>,
}

/// Finds what `secret` marks, what `env` sets under a marked or sensitive name, cookies, and what is typed
/// into a field whose locator says that it is for a password.
pub fn declared_in(script: &Script, value_of: impl Fn(&str) -> Option<String>) -> Declared {
    let lines = |names: &'static [&str]| {
        script.lines.iter().filter(|line| names.contains(&line.name.as_str()))
    };
    let is_password = |locator: &Word| locator.literal().is_some_and(|text| names_password(&text));
    // A misspelt `fill` gives the password away as well.
    let typed: Vec<_> = (script.lines.iter())
        .filter(|line| nearest(&line.name, ["fill", "send-keys", "sendKeys", "type"]).is_some())
        .filter(|line| line.arguments.first().is_some_and(is_password))
        .flat_map(|line| line.arguments[1..].iter().map(move |word| (line, word)))
        .collect();
    let typed_variables = typed.iter().filter_map(|(_, word)| match &word.pieces[..] {
        [Piece::Variable(reference)] => Some(reference.name.clone()),
        _ => None,
    });
    let marked = lines(&["secret"]).flat_map(|line| &line.arguments).filter_map(Word::literal);
    let marked: Vec<String> = marked.chain(typed_variables).collect();
    let assigned: Vec<_> = (lines(&["env", "set"]).flat_map(|line| &line.arguments))
        .filter_map(|word| assignment(word).map(|(name, _)| name).or(word.literal()))
        .collect();
    let is_set = |name: &str| value_of(name).is_some() || assigned.iter().any(|it| it == name);
    let mut declared = Declared::default();
    declared
        .secrets
        .extend(marked.iter().filter_map(|name| Some(Secret::new(name, value_of(name)?))));

    for line in lines(&["env"]) {
        let assignments = line.arguments.iter().filter_map(assignment);
        for (name, value) in assignments.chain(spaced_assignments(&line.arguments)) {
            if is_sensitive(&name) || marked.contains(&name) {
                declared.add(&name, line, &value);
                declared.add_stray_dollars(&name, line, &value, &is_set);
            }
        }
    }
    for (line, word) in typed {
        declared.add(Secret::TYPED, line, word);
        declared.add_stray_dollars(Secret::TYPED, line, word, &is_set);
    }
    // So does a line that cannot be split into words.
    for (number, text) in (1..)
        .zip(script.source.lines())
        .filter(|(number, _)| script.unparsed.binary_search(number).is_ok())
    {
        let after_locator = text
            .to_ascii_lowercase()
            .find("passw")
            .and_then(|at| Some(at + text[at..].find(' ')? + 1));
        declared.literals.extend(after_locator.map(|start| (number, start..text.len())));
    }
    for line in lines(&["cookie"]) {
        if let [verb, name, value, ..] = &line.arguments[..]
            && let (Some("set"), Some(name), Some(text)) =
                (verb.literal().as_deref(), name.literal(), value.literal())
        {
            declared.own.push(Secret::cookie(&name, &text));
            declared
                .literals
                .extend(is_sensitive(&name).then(|| (line.number, value.span.clone())));
        }
    }
    // `${TOKEN:-fallback}` spells a secret too.
    for piece in script.lines.iter().flat_map(|line| &line.arguments).flat_map(|word| &word.pieces)
    {
        if let Piece::Variable(reference) = piece
            && (is_sensitive(&reference.name) || marked.contains(&reference.name))
        {
            declared
                .secrets
                .extend(reference.default.iter().map(|value| Secret::new(&reference.name, value)));
        }
    }
    declared.own.extend(declared.secrets.iter().cloned());
    // The reply of a mock, or a page in the archive, may hold one under its name.
    let found = Secret::found_in(&script.source);
    declared.own.extend(found.filter(|secret| is_token_in_code(&secret.value)));
    declared
}

impl Declared {
    fn add(&mut self, name: &str, line: &Line, word: &Word) {
        if let Some(value) = word.literal().filter(|value| !value.is_empty()) {
            self.secrets.push(Secret::new(name, value));
            self.literals.push((line.number, word.span.clone()));
        }
    }

    /// In `Pa$sword` without quotes, the end passes for a variable, which the error would name.
    fn add_stray_dollars(
        &mut self,
        name: &str,
        line: &Line,
        word: &Word,
        is_set: &dyn Fn(&str) -> bool,
    ) {
        let stray = word.pieces.iter().filter_map(|piece| match piece {
            Piece::Variable(it) if it.default.is_none() && !is_set(&it.name) => Some(&it.name),
            _ => None,
        });
        for part in stray.filter(|_| word.pieces.len() > 1) {
            self.own.push(Secret::new(name, part));
            self.literals.push((line.number, word.span.clone()));
        }
    }
}

/// Splits `NAME=value`. If the name is quoted, the value's place is the whole word.
fn assignment(word: &Word) -> Option<(String, Word)> {
    if let Some((name, _)) = word.bare_prefix().split_once('=') {
        return Some((name.to_owned(), word.after_prefix(name.len() + 1)));
    }
    let text = word.literal()?;
    let (name, value) = text.split_once('=')?;
    Some((
        name.to_owned(),
        Word { pieces: vec![Piece::Quoted(value.to_owned())], span: word.span.clone() },
    ))
}

/// What was meant by `NAME = value`, `NAME= value` and `NAME =value`.
fn spaced_assignments(words: &[Word]) -> impl Iterator<Item = (String, Word)> {
    (0..words.len()).filter_map(|at| {
        let (name, next) = (words[at].literal()?, words.get(at + 1)?);
        match name.strip_suffix('=') {
            Some(name) => assignment(next).is_none().then(|| (name.to_owned(), next.clone())),
            None if next.bare_prefix() == "=" && next.pieces.len() == 1 => {
                Some((name, words.get(at + 2)?.clone()))
            }
            None => next.bare_prefix().starts_with('=').then(|| (name, next.after_prefix(1))),
        }
    })
}
