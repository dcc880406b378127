//! Finds scripts, schedules them, and keeps the report up to date.

mod discover;
mod schedule;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use discover::Scope;
pub use discover::{Found, discover};
use schedule::Event;

use crate::command::Variables;
use crate::engine::Checked;
use crate::record::{Exit, RunInfo, RunRecord, ScriptRecord, Status, visible};
use crate::redact::{KnownSecrets, Redactor, inherited_variables};
use crate::report::{ReportError, ScriptFolder, Store};
use crate::script::{Diagnostic, MAX_BYTES, Script};
use crate::settings::Settings;

/// Scripts that have been read and checked.
pub struct Suite {
    settings: Settings,
    /// The invalid ones first, so that their mistakes show at once.
    scripts: Vec<Checked>,
    scope: Scope,
    variables: Variables,
    known: KnownSecrets,
}

/// How a run that got under way ended.
pub struct Conclusion {
    pub exit: Exit,
    pub record: RunRecord,
    pub index: PathBuf,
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
    /// `arguments` become `$ARG1`, `$ARG2`, ... and `$ARGC`.
    pub fn load(
        Found { scripts, scope }: Found,
        settings: Settings,
        arguments: &[String],
    ) -> Suite {
        let inherited = inherited_variables();
        let known = KnownSecrets::new(Redactor::for_environment(&inherited, &settings.allowlist));
        let mut variables = Variables::new(inherited, settings.allowlist.clone());
        variables.set("ARGC", arguments.len().to_string());
        for (number, argument) in (1..).zip(arguments) {
            variables.set(&format!("ARG{number}"), argument);
        }
        let check = |(name, file): (String, PathBuf)| {
            Checked::new(name, visible(&file.to_string_lossy()), read(&file), &variables, &known)
        };
        let mut scripts: Vec<_> = scripts.into_iter().map(check).collect();
        scripts.sort_by_key(Checked::is_valid);
        Suite { settings, scripts, scope, variables, known }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// In the order in which they start.
    pub fn names(&self) -> Vec<&str> {
        self.scripts.iter().map(Checked::name).collect()
    }

    pub fn rejections(&self) -> impl Iterator<Item = ScriptRecord> {
        self.scripts.iter().filter_map(|script| script.rejection(&self.known))
    }

    /// Runs the scripts. `ended` hears of each once the index holds it. `suite` tells the test
    /// binaries that share a report folder apart.
    pub fn run(
        self,
        suite: &str,
        mut ended: impl FnMut(ScriptRecord, &ScriptFolder),
    ) -> Result<Conclusion, Refusal> {
        let scheduler = schedule::Scheduler::prepare(&self)?;
        let command: Vec<_> = std::env::args_os()
            .take_while(|word| word != "--")
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        let mut run = RunInfo::starting_now(self.known.redactor().clean(&command.join(" ")));
        // nextest starts a process for each script; together they are one run.
        run.id = std::env::var("NEXTEST_RUN_ID").map_or(run.id, |id| visible(&id));
        let opened = Store::open(&self.settings.report_dir, suite, run, &self.names(), |entry| {
            self.scope.is_gone(entry)
        });
        let mut store = opened.map_err(|error| Refusal::from(&error))?;

        let (sender, events) = mpsc::channel();
        let folders = (0..self.scripts.len()).map(|index| store.folder(index));
        scheduler.start(
            self.scripts.into_iter().zip(folders).collect(),
            self.settings.jobs,
            sender,
        );
        let mut write_error = None;
        let mut record = None;
        // Events that arrive during one write of the index share the next.
        while let Ok(first) = events.recv() {
            let mut finished = Vec::new();
            for event in [first].into_iter().chain(events.try_iter()) {
                match event {
                    Event::Started(index) => store.entries[index].status = Status::Running,
                    Event::Ended(index, script, error) => {
                        store.entries[index].update(&script);
                        write_error = write_error.or(error);
                        finished.push((index, *script));
                    }
                    Event::Stopped(exit) => store.trouble = store.trouble.max(exit),
                }
            }
            store.run.browser =
                scheduler.browser().map(|product| self.known.redactor().clean(product));
            record = Some(publish(&mut store, &mut write_error));
            finished.into_iter().for_each(|(index, script)| ended(script, &store.folder(index)));
        }
        let record = record.unwrap_or_else(|| publish(&mut store, &mut write_error));
        Ok(Conclusion {
            exit: Exit::of(&store.entries, store.trouble),
            record,
            index: store.html_index(),
            write_error,
        })
    }
}

/// Writes the index. A failure is remembered, and the run goes on.
fn publish(store: &mut Store, write_error: &mut Option<ReportError>) -> RunRecord {
    if write_error.is_some() {
        store.trouble = store.trouble.max(Exit::ReportNotWritten);
    }
    store.publish().unwrap_or_else(|error| {
        write_error.get_or_insert(error);
        store.trouble = store.trouble.max(Exit::ReportNotWritten);
        RunRecord::conclude(store.run.clone(), store.entries.clone(), store.trouble)
    })
}

fn read(file: &Path) -> Script {
    let mut bytes = Vec::new();
    match std::fs::File::open(file)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
    {
        Ok(_) => Script::parse(&bytes),
        Err(error) => Script {
            diagnostics: vec![Diagnostic::new(1, 0..0, format!("cannot read the file: {error}"))],
            ..Script::default()
        },
    }
}
