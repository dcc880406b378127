//! Finds scripts, schedules them, and keeps the report up to date.

mod discover;
mod host;
mod invocation;
mod pace;
mod queue;
mod repeat;
mod retry;
mod running;
mod schedule;
mod setup;
mod shard;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use discover::Scope;
pub use discover::{Found, discover, is_left_out};
pub use host::Host;
pub use invocation::{Invocation, with_start};
pub use pace::Pace;
pub use running::Conclusion;

use crate::baseline;
use crate::command::{Added, Variables};
use crate::engine::Checked;
use crate::record::{Draft, Exit, RunInfo, ScriptRecord, visible};
use crate::redact::{KnownSecrets, Redactor, inherited_variables};
use crate::report::ReportError;
use crate::settings::Settings;
use crate::state_folder::StateFolder;

/// Scripts that have been read and checked.
pub struct Suite {
    settings: Settings,
    invocation: Invocation,
    scripts: Vec<Checked>,
    scope: Scope,
    added: Arc<Added>,
    variables: Variables,
    known: KnownSecrets,
    run: RunInfo,
    states: StateFolder,
    /// Held while this process may still save a state.
    setup_lock: Option<File>,
}

/// Why a run could not start.
pub struct Refusal {
    pub exit: Exit,
    pub message: String,
}

impl From<String> for Refusal {
    fn from(message: String) -> Refusal {
        Refusal { exit: Exit::Usage, message }
    }
}

fn could_not_test(message: String) -> Refusal {
    Refusal { exit: Exit::CouldNotTest, message }
}

impl From<&ReportError> for Refusal {
    fn from(error: &ReportError) -> Refusal {
        Refusal {
            exit: Exit::ReportNotWritten,
            message: format!(
                "{error}. Choose a folder of its own, that can be written, with `--report-dir DIR`"
            ),
        }
    }
}

impl Suite {
    pub fn load(found: Found, mut settings: Settings, invocation: Invocation) -> Suite {
        let inherited = inherited_variables();
        let environment = Redactor::for_environment(&inherited, &settings.allowlist);
        let known = KnownSecrets::new(environment.with(&settings.tokens()));
        let mut variables = Variables::new(inherited, settings.allowlist.clone());
        variables.set_arguments(invocation.arguments());
        let run = invocation::new_run(&found, &settings, &known.redactor());
        let Found { scripts, scope, .. } = found;
        let added = std::mem::take(&mut settings.added).into();
        let mut suite = Suite {
            states: StateFolder::new(&settings.state_dir, &run),
            settings,
            invocation,
            scripts: Vec::new(),
            scope,
            added,
            variables,
            known,
            run,
            setup_lock: None,
        };
        suite.scripts = scripts.into_iter().map(|(name, file)| suite.check(name, &file)).collect();
        suite.sort();
        suite
    }

    fn check(&self, name: String, file: &Path) -> Checked {
        let draft = Draft {
            rerun: self.invocation.rerun(&name, file, &self.settings),
            accept: self.invocation.accept(&name, &self.settings),
            ..Draft::new(&name, &visible(&file.to_string_lossy()))
        };
        let baselines = baseline::folder_of(file, &name, self.settings.baselines.as_deref());
        Checked::new(draft, file, baselines, self.added.clone(), &self.variables, &self.known)
    }

    /// Invalid scripts come first, so that their mistakes show at once, and then those that save a state.
    fn sort(&mut self) {
        self.scripts.sort_by_key(|script| (script.is_valid(), script.saves.is_empty()));
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// In the order in which they start.
    pub fn names(&self) -> Vec<&str> {
        self.scripts.iter().map(|script| script.name.as_str()).collect()
    }

    pub fn rejections(&self) -> impl Iterator<Item = ScriptRecord> {
        self.scripts.iter().filter_map(|script| script.rejection(&self.known))
    }

    pub fn go_notes(&self) -> impl Iterator<Item = ScriptRecord> {
        self.scripts.iter().flat_map(|script| script.go_notes(&self.variables, &self.known))
    }

    /// Takes lines from stdin, with no script and no report. Their files go to `folder`.
    #[cfg(feature = "cli")]
    pub fn converse(mut self, folder: &crate::report::ScriptFolder) -> Result<Exit, Refusal> {
        let host = Host::new(&self.settings)?;
        let schedule::Scheduler { engine, app } = schedule::Scheduler::prepare(&mut self, &host)?;
        folder.clear().map_err(|error| Refusal::from(&error))?;
        let outcome =
            host.runtime.block_on(engine.converse_alone(folder, crate::prompt::on_stdin()));
        host.runtime.block_on(app.stop());
        outcome.map_err(could_not_test)?;
        Ok(host.signalled().unwrap_or(Exit::Success))
    }
}
