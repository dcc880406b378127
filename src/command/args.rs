//! A line's arguments, as a command reads them.

use std::str::FromStr;

use super::binding::Bound;
use super::{Fault, Result, Variables};
use crate::script::{Expectation, Line};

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
                // A variable in a pattern is literal, so only its being empty can be wrong.
                let fault =
                    if param.is_pattern && value.is_empty() { Fault::failed } else { Fault::usage };
                (param.check)(&value).map_err(fault)?;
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
