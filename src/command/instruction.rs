//! One line, bound to its command.

use std::collections::BTreeSet;

use super::added::NAMED;
use super::binding::Bound;
use super::{
    Added, Args, Command, Fault, FaultKind, Result, Run, State, condition, pitfalls, table,
};
use crate::script::{Diagnostic, Dialect, Expectation, Line, Piece, Word, nearest};

pub struct Instruction {
    pub line: Line,
    pub command: &'static Command,
    bound: Vec<Bound>,
    dialect: Dialect,
    /// Its words are known only when it is reached.
    is_unbound: bool,
}

impl Instruction {
    /// `declared` are the names that `source -as` has made commands of.
    pub(super) fn bind(
        line: &Line,
        dialect: Dialect,
        added: &Added,
        declared: &BTreeSet<String>,
    ) -> std::result::Result<Instruction, Diagnostic> {
        for each in line.conditions.iter().filter(|each| !added.has_condition(&each.name)) {
            condition::check(each)
                .map_err(|message| Diagnostic::new(line.number, each.span.clone(), message))?;
        }
        let mut line = line.clone();
        // The first argument of `cookie get` is part of the name.
        let two_words = line
            .arguments
            .first()
            .and_then(|word| Some(format!("{} {}", line.name, word.literal()?)));
        if let Some(name) = two_words
            .filter(|name| table(dialect).flat_map(Command::names).any(|known| known == name))
        {
            line.name_span.end = line.arguments.remove(0).span.end;
            line.name = name;
        }
        let wrong = |message: String| Diagnostic::new(line.number, line.name_span.clone(), message);
        let own_names = || added.command_names().chain(declared.iter().map(String::as_str));
        let command =
            match table(dialect).find(|command| command.names().any(|name| name == line.name)) {
                Some(command) => command,
                None if own_names().any(|name| name == line.name) => &NAMED,
                None => return Err(unknown(&line, dialect, own_names())),
            };
        if let Some(usage) = added.misfit(&line.name, line.arguments.len()) {
            return Err(wrong(format!("`{}` has the wrong number of arguments", line.name))
                .help(format!("usage: {usage}")));
        }
        if line.expectation != Expectation::Success
            && (matches!(command.run, Run::Source) || declared.contains(&line.name))
        {
            return Err(wrong("`!` and `?` cannot stand before sourced lines".to_owned())
                .help("put it on the line that may fail"));
        }
        let bound = command.bind(&line)?;
        pitfalls::check(&line, command, &bound, dialect)?;
        Ok(Instruction { bound, line, command, dialect, is_unbound: false })
    }

    /// A line of a plain file whose variables may stand for any number of words.
    pub(super) fn unbound(line: &Line) -> Option<Instruction> {
        let command = super::group(Dialect::MainCdp, &line.name)
            .next()
            .filter(|it| !matches!(it.run, Run::Source))?;
        let has_variables = line.arguments.iter().any(|word| word.literal().is_none());
        let (line, dialect) = (line.clone(), Dialect::MainCdp);
        has_variables.then_some(Instruction {
            line,
            command,
            bound: Vec::new(),
            dialect,
            is_unbound: true,
        })
    }

    /// What such a line turns out to be.
    pub fn resolved(&self, state: &mut State) -> Result<Option<Instruction>> {
        if !self.is_unbound {
            return Ok(None);
        }
        let mut arguments = Vec::new();
        for word in &self.line.arguments {
            let part = |text: &str| Word {
                pieces: vec![Piece::Bare(text.to_owned())],
                span: word.span.clone(),
            };
            arguments
                .extend(state.variables.expand_word(word, false)?.split_whitespace().map(part));
        }
        let line = Line { arguments, ..self.line.clone() };
        let bound =
            Instruction::bind(&line, self.dialect, &state.surroundings.added, &BTreeSet::new());
        bound.map(Some).map_err(|mistake| Fault::usage(mistake.message))
    }

    pub(super) fn word(&self, name: &str) -> Option<&Word> {
        self.bound.iter().find(|bound| bound.name == name).map(|bound| &bound.word)
    }

    pub(super) fn literal(&self, name: &str) -> Option<String> {
        self.word(name)?.literal()
    }

    /// Whether it tests the stdout buffer, and so belongs to the read before it.
    pub fn checks_stdout(&self) -> bool {
        self.command.name == "stdout" || self.literal("A").as_deref() == Some("stdout")
    }

    /// Whether it compares with a baseline, or leads to lines that may.
    pub fn may_compare(&self) -> bool {
        self.command.name == "screenshot-compare"
            || matches!(self.command.run, Run::Source | Run::Named)
    }

    /// Whether it demands that nothing matches, which more output can never mend.
    pub fn forbids_match(&self) -> bool {
        self.command.name == "stdout"
            && self.line.expectation == Expectation::Failure
            && self.word("-count").is_none()
    }

    pub fn args(&self, state: &mut State) -> Result<Args> {
        let is_set = |name: &str| state.variables.peek(name).is_some();
        pitfalls::check_variables(&self.line, self.command, &self.bound, is_set)
            .map_err(Fault::usage)?;
        let mut args = Args::expand(&self.line, &self.bound, &mut state.variables)?;
        if self.dialect == Dialect::MainCdp {
            state.memory.translate(&mut args);
        }
        Ok(args)
    }

    pub async fn conditions_hold(&self, state: &mut State) -> Result<bool> {
        for each in &self.line.conditions {
            if !condition::holds(each, state).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn unknown<'a>(
    line: &Line,
    dialect: Dialect,
    own_names: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    let wrong = |message: String| Diagnostic::new(line.number, line.name_span.clone(), message);
    let forms: Vec<_> = super::group(dialect, &line.name).map(Command::usage).collect();
    if !forms.is_empty() {
        return wrong(format!("`{}` needs one of its words after it", line.name))
            .help(forms.join("\n"));
    }
    let hint = match line.name.strip_prefix(['!', '?']).filter(|name| super::is_built_in(name)) {
        Some(name) => format!("did you mean `{} {name}`?", &line.name[..1]),
        None => nearest(&line.name, own_names).map_or_else(
            || super::hint(dialect, &line.name),
            |meant| format!("did you mean `{meant}`?"),
        ),
    };
    let unseen = [
        ('\u{a0}', "<no-break space>"),
        ('\u{200b}', "<zero-width space>"),
        ('\u{1b}', "<terminal escape>"),
    ];
    let shown =
        unseen.iter().fold(line.name.clone(), |name, (sign, words)| name.replace(*sign, words));
    wrong(format!("unknown command `{shown}`")).help(hint)
}

impl Expectation {
    /// Applies a line's prefix to its outcome. `Ok(Some(_))` is a tolerated failure.
    pub fn judge(self, outcome: Result) -> Result<Option<Fault>> {
        match (self, outcome) {
            (Expectation::Failure, Ok(())) => {
                Err(Fault::new(FaultKind::UnexpectedSuccess, "unexpected success"))
            }
            (_, Ok(())) => Ok(None),
            (Expectation::Failure | Expectation::Either, Err(fault)) if fault.kind.is_answer() => {
                Ok(Some(fault))
            }
            (_, Err(fault)) => Err(fault),
        }
    }
}
