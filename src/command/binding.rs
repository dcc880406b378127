//! Binds the words of a line to its command's flags and parameters.

use super::signature::{LOCATOR, Param};
use super::{Command, Run};
use crate::script::{Diagnostic, Line, Word, nearest};

/// A word, and the name of the flag or parameter that it is for.
pub struct Bound {
    pub name: &'static str,
    pub word: Word,
    pub param: Param,
}

impl Command {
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
