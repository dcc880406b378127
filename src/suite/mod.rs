//! Finds scripts, schedules them, and keeps the report up to date.

mod discover;
mod invocation;
mod pace;
mod queue;
mod repeat;
mod schedule;
mod setup;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use discover::Scope;
pub use discover::{Found, discover};
pub use invocation::Invocation;
pub use pace::Pace;
use queue::{Job, Queue};
use schedule::{Event, Scheduler};

use crate::baseline;
use crate::command::{Added, Variables};
use crate::engine::Checked;
use crate::record::{Draft, Exit, RunInfo, RunRecord, ScriptRecord, Status, visible};
use crate::redact::{KnownSecrets, Redactor, inherited_variables};
use crate::report::{ReportError, ScriptFolder, Store, github};
use crate::settings::Settings;
use crate::state_folder::StateFolder;

/// GitHub shows far fewer.
const MOST_ANNOTATIONS: usize = 50;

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
    /// Held while this process may still save a state.
    setup_lock: Option<File>,
}

/// How a run that got under way ended.
pub struct Conclusion {
    pub exit: Exit,
    pub record: RunRecord,
    pub index: PathBuf,
    pub failures: PathBuf,
    /// For GitHub Actions.
    pub annotations: Vec<String>,
    pub write_error: Option<ReportError>,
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
        let known = KnownSecrets::new(Redactor::for_environment(&inherited, &settings.allowlist));
        let mut variables = Variables::new(inherited, settings.allowlist.clone());
        variables.set_arguments(invocation.arguments());
        let run = invocation::new_run(&found, &settings, &known.redactor());
        let Found { scripts, scope, .. } = found;
        let added = std::mem::take(&mut settings.added).into();
        let mut suite = Suite {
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

    fn states(&self) -> StateFolder {
        StateFolder { path: self.settings.state_dir.clone(), run_id: self.run.id.clone() }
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

    /// Runs the scripts. `ended` hears of each once the index holds it.
    pub fn run(
        mut self,
        mut ended: impl FnMut(ScriptRecord, &ScriptFolder),
    ) -> Result<Conclusion, Refusal> {
        let mut scheduler = Scheduler::prepare(&mut self)?;
        let run = invocation::with_start(self.run.clone(), &self.settings, &self.known.redactor());
        let opened =
            Store::open(&self.settings.report, &self.settings.suite, run, &self.names(), |entry| {
                self.scope.is_gone(entry)
            });
        let mut store = opened.map_err(|error| Refusal::from(&error))?;

        let states = self.states();
        let jobs = self.scripts.into_iter().enumerate().map(|(index, script)| Job {
            index,
            script,
            folder: store.folder(index),
        });
        let queue = Queue::new(jobs.collect(), &states, self.setup_lock)?;
        let (sender, events) = mpsc::channel();
        scheduler.start(queue, Pace::new(self.settings.jobs), sender);
        let mut annotations = Vec::new();
        let mut write_error = None;
        // Events that arrive during one write of the index share the next.
        while let Ok(first) = events.recv() {
            let mut finished = Vec::new();
            for event in [first].into_iter().chain(events.try_iter()) {
                match event {
                    Event::Started(index) => store.entries[index].status = Status::Running,
                    Event::Ended(index, script, error) => {
                        store.entries[index].update(&script);
                        write_error = write_error.or(error);
                        let room = MOST_ANNOTATIONS - annotations.len();
                        annotations.extend(github::annotations(&script).take(room));
                        finished.push((index, *script));
                    }
                    Event::Stopped(exit) => store.trouble = store.trouble.max(exit),
                }
            }
            store.run.browser =
                scheduler.browser().map(|product| self.known.redactor().clean(product));
            publish(&mut store, &mut write_error, false);
            finished.into_iter().for_each(|(index, script)| ended(script, &store.folder(index)));
        }
        store.coverage = scheduler.take_coverage();
        let record = publish(&mut store, &mut write_error, true);
        Ok(Conclusion {
            exit: Exit::of(&store.run, &store.entries, store.trouble),
            record,
            index: store.index(),
            failures: store.failures(),
            annotations,
            write_error,
        })
    }
}

/// Writes the index. A failure is remembered, and the run goes on.
fn publish(store: &mut Store, write_error: &mut Option<ReportError>, is_last: bool) -> RunRecord {
    if write_error.is_some() {
        store.trouble = store.trouble.max(Exit::ReportNotWritten);
    }
    store.publish(is_last).unwrap_or_else(|error| {
        write_error.get_or_insert(error);
        store.trouble = store.trouble.max(Exit::ReportNotWritten);
        store.own_record()
    })
}
