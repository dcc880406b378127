//! What a command takes, and how the words of a line are bound to that.

use std::str::FromStr;

use super::{Command, Fault, Result, Run, Variables, pattern};
use crate::browser::Locator;
use crate::script::{Diagnostic, Expectation, Line, Word, nearest, parse_duration};

/// Tests a value: before the run if it is literal, and otherwise when its line is reached.
pub type Check = fn(&str) -> std::result::Result<(), String>;

#[derive(Clone, Copy)]
pub struct Param {
    name: &'static str,
    arity: Arity,
    check: Check,
    /// Whether expanded variables are escaped for a regular expression.
    is_pattern: bool,
    /// Whether it takes the rest of the line, as one text.
    is_joined: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Arity {
    One,
    Optional,
    OneOrMore,
    Any,
    Pairs,
}

pub const LOCATOR: Param = Param::new("LOC").checked(parses::<Locator>);
/// A name that becomes part of a file's name, or a command's.
pub const NAME: Param = Param::new("NAME").checked(|name| {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if is_plain {
        Ok(())
    } else {
        Err(format!("`{name}` is not a name; use letters, digits, `-`, `_` and `.`"))
    }
});
pub const DURATION: Param = Param::new("DUR").checked(|text| parse_duration(text).map(drop));
pub const PATTERN: Param = Param {
    is_pattern: true,
    ..Param::new("PATTERN").checked(|text| pattern::lines(text).map(drop))
};
pub const TIMEOUT: Flag = Flag::with("--timeout", DURATION);

pub fn parses<T: FromStr<Err = String>>(text: &str) -> std::result::Result<(), String> {
    text.parse::<T>().map(drop)
}

impl Param {
    pub const fn new(name: &'static str) -> Param {
        Param { name, arity: Arity::One, check: |_| Ok(()), is_pattern: false, is_joined: false }
    }

    pub const fn checked(self, check: Check) -> Param {
        Param { check, ..self }
    }

    pub const fn optional(self) -> Param {
        Param { arity: if self.is_joined { Arity::Any } else { Arity::Optional }, ..self }
    }

    pub const fn required(self) -> Param {
        Param { arity: Arity::One, ..self }
    }

    pub const fn joined(self) -> Param {
        Param { arity: Arity::OneOrMore, is_joined: true, ..self }
    }

    pub const fn one_or_more(self) -> Param {
        Param { arity: Arity::OneOrMore, ..self }
    }

    pub const fn any(self) -> Param {
        Param { arity: Arity::Any, ..self }
    }

    pub const fn pairs(self) -> Param {
        Param { arity: Arity::Pairs, ..self }
    }

    fn fewest(&self) -> usize {
        usize::from(matches!(self.arity, Arity::One | Arity::OneOrMore))
    }

    /// How many of `spare` words it takes beyond its fewest.
    fn takes(&self, spare: usize) -> usize {
        match self.arity {
            Arity::One => 0,
            Arity::Optional => spare.min(1),
            Arity::OneOrMore | Arity::Any => spare,
            Arity::Pairs => spare - spare % 2,
        }
    }
}

pub struct Flag {
    name: &'static str,
    value: Option<Param>,
}

impl Flag {
    pub const fn switch(name: &'static str) -> Flag {
        Flag { name, value: None }
    }

    pub const fn with(name: &'static str, value: Param) -> Flag {
        Flag { name, value: Some(value) }
    }
}

/// A word, and the name of the flag or parameter that it is for.
pub struct Bound {
    pub name: &'static str,
    pub word: Word,
    param: Param,
}

impl Command {
    pub(super) fn usage(&self) -> String {
        let flags = self.flags.iter().map(|Flag { name, value }| match value {
            None => format!("[{name}]"),
            Some(value) if value.arity == Arity::Any => format!("[{name} {}]...", value.name),
            Some(value) => {
                format!("[{name}{}{}]", if *name == "-count" { '=' } else { ' ' }, value.name)
            }
        });
        let params = self.params.iter().map(|Param { name, arity, .. }| match arity {
            Arity::One => (*name).to_owned(),
            Arity::Optional => format!("[{name}]"),
            Arity::OneOrMore => format!("{name}..."),
            Arity::Any | Arity::Pairs => format!("[{name}]..."),
        });
        let words = [self.name.to_owned()].into_iter().chain(flags).chain(params);
        words.chain(self.background.then(|| "[&]".to_owned())).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn bind(&self, line: &Line) -> std::result::Result<Vec<Bound>, Diagnostic> {
        let wrong = |span, message| {
            Diagnostic::new(line.number, span, message).help(format!("usage: {}", self.usage()))
        };
        if line.background && !self.background {
            return Err(wrong(
                line.name_span.clone(),
                format!("`{}` cannot run in the background", line.name),
            ));
        }
        let (mut bound, words) = self.split_flags(line)?;

        let fewest: usize = self.params.iter().map(Param::fewest).sum();
        let lacks_selector =
            words.is_empty() && self.params.iter().any(|param| param.name == LOCATOR.name);
        if let Some(span) =
            line.cut_selector.clone().filter(|_| words.len() < fewest || lacks_selector)
        {
            return Err(Diagnostic::new(
                line.number,
                span,
                "a word that starts with `#` begins a comment",
            )
            .help("put it in quotes, as in '#id'"));
        }
        let Some(mut spare) = words.len().checked_sub(fewest) else {
            let missing = self
                .params
                .iter()
                .filter(|param| param.fewest() > 0)
                .nth(words.len())
                .map_or("", |param| param.name);
            return Err(wrong(
                line.name_span.clone(),
                format!("`{}` is missing {missing}", line.name),
            ));
        };
        let mut words = words.into_iter();
        for param in self.params {
            let extra = param.takes(spare);
            spare -= extra;
            let taken = words.by_ref().take(param.fewest() + extra);
            bound.extend(taken.map(|word| Bound {
                name: param.name,
                word: word.clone(),
                param: *param,
            }));
        }
        if let Some(extra) = words.next() {
            let message = format!(
                "`{}` has too many arguments; text with spaces needs 'single quotes'",
                line.name
            );
            return Err(wrong(extra.span.clone(), message));
        }
        for Bound { word, param, .. } in &bound {
            word.literal()
                .map_or(Ok(()), |text| (param.check)(&text))
                .map_err(|message| wrong(word.span.clone(), message))?;
        }
        Ok(bound)
    }

    fn split_flags<'a>(
        &self,
        line: &'a Line,
    ) -> std::result::Result<(Vec<Bound>, Vec<&'a Word>), Diagnostic> {
        let (mut flags, mut others) = (Vec::new(), Vec::new());
        let mut words = line.arguments.iter();
        while let Some(word) = words.next() {
            let prefix = word.bare_prefix();
            let (name, has_value) =
                prefix.split_once('=').map_or((prefix, false), |(name, _)| (name, true));
            let looks_like_flag = name.starts_with('-')
                && name.trim_start_matches('-').starts_with(char::is_alphabetic);
            // What follows a sourced file's path is for that file.
            let is_passed_on = matches!(self.run, Run::Source) && !others.is_empty();
            if self.flags.is_empty() || !looks_like_flag || is_passed_on {
                others.push(word);
                continue;
            }
            let wrong = |message| Diagnostic::new(line.number, word.span.clone(), message);
            let Some(flag) = self.flags.iter().find(|flag| flag.name == name) else {
                // The last word of `stdout -x` can only be its pattern.
                if words.len() == 0
                    && others.is_empty()
                    && self.params.first().is_some_and(|param| param.is_pattern)
                {
                    others.push(word);
                    continue;
                }
                let help = match nearest(name, self.flags.iter().map(|flag| flag.name)) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("usage: {}; quote the word if it is no flag", self.usage()),
                };
                return Err(wrong(format!("`{}` has no flag `{name}`", line.name)).help(help));
            };
            let value = match (flag.value, has_value) {
                (None, false) => word.clone(),
                (None, true) => return Err(wrong(format!("`{name}` takes no value"))),
                (Some(_), true) => word.after_prefix(name.len() + 1),
                (Some(value), false) => words
                    .next()
                    .cloned()
                    .ok_or_else(|| wrong(format!("`{name}` is missing {}", value.name)))?,
            };
            flags.push(Bound {
                name: flag.name,
                word: value,
                param: flag.value.unwrap_or(Param::new("")),
            });
        }
        Ok((flags, others))
    }
}

/// A line's arguments with their variables expanded, by flag or parameter name.
#[derive(Clone)]
pub struct Args {
    values: Vec<(&'static str, String)>,
    pub expectation: Expectation,
    pub background: bool,
    pub has_variables: bool,
}

impl Args {
    pub(super) fn expand(line: &Line, bound: &[Bound], variables: &mut Variables) -> Result<Args> {
        let mut values: Vec<(_, String)> = Vec::new();
        for Bound { name, word, param } in bound {
            let value = variables.expand_word(word, param.is_pattern)?;
            if word.literal().is_none() {
                (param.check)(&value).map_err(Fault::usage)?;
            }
            match values.last_mut().filter(|(last, _)| param.is_joined && last == name) {
                Some((_, start)) => start.extend([" ", &value]),
                None => values.push((*name, value)),
            }
        }
        let has_variables = bound.iter().any(|bound| bound.word.literal().is_none());
        Ok(Args {
            values,
            has_variables,
            expectation: line.expectation,
            background: line.background,
        })
    }

    pub(super) fn set(&mut self, name: &'static str, value: impl Into<String>) {
        self.values.retain(|(known, _)| *known != name);
        self.values.push((name, value.into()));
    }

    pub(super) fn with(&self, name: &'static str, value: impl Into<String>) -> Args {
        let mut changed = self.clone();
        changed.set(name, value);
        changed
    }

    pub fn all(&self, name: &str) -> Vec<&str> {
        self.values
            .iter()
            .filter(|(known, _)| *known == name)
            .map(|(_, value)| value.as_str())
            .collect()
    }

    pub fn owned(&self, name: &str) -> Vec<String> {
        self.all(name).into_iter().map(str::to_owned).collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).pop()
    }

    /// Empty if absent.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn value<T: FromStr<Err = String>>(&self, name: &str) -> Result<T> {
        self.text(name).parse().map_err(Fault::usage)
    }

    pub fn parsed<T>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> std::result::Result<T, String>,
    ) -> Result<Option<T>> {
        self.get(name).map(parse).transpose().map_err(Fault::usage)
    }
}
