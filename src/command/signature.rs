//! What a command takes.

use std::str::FromStr;

use super::{Command, pattern};
use crate::browser::Locator;
use crate::script::parse_duration;

/// Tests a value: before the run if it is literal, and otherwise when its line is reached.
pub type Check = fn(&str) -> std::result::Result<(), String>;

#[derive(Clone, Copy)]
pub struct Param {
    pub(super) name: &'static str,
    arity: Arity,
    pub(super) check: Check,
    /// Whether expanded variables are escaped for a regular expression.
    pub(super) is_pattern: bool,
    /// Whether it takes the rest of the line, as one text.
    pub(super) is_joined: bool,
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
pub const PATTERN: Param =
    Param { is_pattern: true, ..Param::new("PATTERN").checked(pattern::check) };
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

    pub(super) fn fewest(&self) -> usize {
        usize::from(matches!(self.arity, Arity::One | Arity::OneOrMore))
    }

    /// How many of `spare` words it takes beyond its fewest.
    pub(super) fn takes(&self, spare: usize) -> usize {
        match self.arity {
            Arity::One => 0,
            Arity::Optional => spare.min(1),
            Arity::OneOrMore | Arity::Any => spare,
            Arity::Pairs => spare - spare % 2,
        }
    }
}

pub struct Flag {
    pub(super) name: &'static str,
    pub(super) value: Option<Param>,
}

impl Flag {
    pub const fn switch(name: &'static str) -> Flag {
        Flag { name, value: None }
    }

    pub const fn with(name: &'static str, value: Param) -> Flag {
        Flag { name, value: Some(value) }
    }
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
}
