//! Reads the lines of a conversation from stdin.

use crate::console;
use crate::engine::Prompt;

pub fn on_stdin() -> Prompt {
    #[cfg(feature = "cli")]
    if std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        return Prompt { read: editor::read, show: console::print, completes: true };
    }
    let read = |_| {
        let line = std::io::BufRead::split(std::io::stdin().lock(), b'\n').next()?.ok()?;
        Some(String::from_utf8_lossy(&line).into_owned())
    };
    Prompt { read, show: console::print, completes: false }
}

#[cfg(feature = "cli")]
mod editor {
    use std::sync::{Mutex, PoisonError};

    use rustyline::error::ReadlineError;
    use rustyline::history::MemHistory;
    use rustyline::{CompletionType, Config, Context, Editor};

    use crate::engine::Words;

    pub fn read(words: Words) -> Option<String> {
        static HISTORY: Mutex<Vec<String>> = Mutex::new(Vec::new());
        let mut history = HISTORY.lock().unwrap_or_else(PoisonError::into_inner);
        let config = Config::builder().completion_type(CompletionType::List).build();
        let mut editor = Editor::with_history(config, MemHistory::new()).ok()?;
        history.iter().try_for_each(|line| editor.add_history_entry(line).map(drop)).ok()?;
        editor.set_helper(Some(words));
        loop {
            match editor.readline("> ") {
                Err(ReadlineError::Interrupted) => {}
                line => return line.ok().inspect(|line| history.push(line.clone())),
            }
        }
    }

    impl rustyline::completion::Completer for Words {
        type Candidate = String;

        fn complete(
            &self,
            line: &str,
            at: usize,
            _: &Context,
        ) -> rustyline::Result<(usize, Vec<String>)> {
            let typed = &line[..at];
            let is_quoted = typed.matches('\'').count() % 2 == 1;
            let start =
                if is_quoted { typed.rfind('\'') } else { typed.rfind(' ').map(|space| space + 1) };
            let (before, word) = typed.split_at(start.unwrap_or(0));
            let all = match before.trim_start_matches(['!', '?', ' ']) {
                "" => self.commands.clone(),
                _ => self.locators.iter().map(String::as_str).collect(),
            };
            let fits = |each: &&str| {
                each.trim_start_matches('\'').starts_with(word.trim_start_matches('\''))
            };
            Ok((before.len(), all.into_iter().filter(fits).map(str::to_owned).collect()))
        }
    }

    impl rustyline::hint::Hinter for Words {
        type Hint = String;
    }
    impl rustyline::highlight::Highlighter for Words {}
    impl rustyline::validate::Validator for Words {}
    impl rustyline::Helper for Words {}
}
