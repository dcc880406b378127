//! Runs a folder of scripts under `cargo test` and nextest, each as one test.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc;

use clap::{Arg, ArgAction, CommandFactory, FromArgMatches};
use libtest_mimic::{Arguments, Completion, Failed, FormatSetting, Trial};

use crate::console;
use crate::record::{Exit, ScriptRecord, Status};
use crate::report::ScriptFolder;
use crate::settings::{self, Layer, Settings};
use crate::suite::{Refusal, Suite, discover};

/// libtest-mimic takes only one filter, so the filtering is done here. What it leaves out gets this
/// name and is skipped, which keeps the count of tests "filtered out" true.
const UNWANTED: &str = "\0";
const NOT_RUN: &str = "it was not run";

/// The `main` of a test target that has `harness = false`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     cdptest::Harness::new("tests/browser").serve("site").run()
/// }
/// ```
///
/// Paths start at the current folder, which cargo sets to the package's. Flags and `CDPTEST_`
/// variables win over what is set here, and that wins over cdptest.toml.
#[derive(Debug, Clone)]
#[must_use = "nothing happens until `run` is called"]
pub struct Harness {
    folder: PathBuf,
    options: Vec<(String, String)>,
}

impl Harness {
    /// Runs the scripts below `folder`. Each is named by its path there, without the extension.
    pub fn new(folder: impl Into<PathBuf>) -> Harness {
        Harness { folder: folder.into(), options: Vec::new() }
    }

    /// Sets the base URL, of an app that is running or that `main` has just started.
    pub fn url(self, url: impl ToString) -> Harness {
        self.option("url", url)
    }

    /// Serves a folder on loopback, as the base URL.
    pub fn serve(self, folder: impl AsRef<Path>) -> Harness {
        self.option("serve", folder.as_ref().display())
    }

    /// Sets any option of `cdptest run`, as in `.option("timeout", "5s")`.
    pub fn option(mut self, name: &str, value: impl ToString) -> Harness {
        self.options.push((name.to_owned(), value.to_string()));
        self
    }

    /// Runs what the process's arguments select. Return the result from `main`.
    #[must_use = "the tests pass whatever happens, unless `main` returns this"]
    pub fn run(self) -> ExitCode {
        self.run_with(std::env::args_os().skip(1))
    }

    /// Like [`run`](Harness::run), with these arguments in place of the process's.
    #[must_use = "this is the verdict"]
    pub fn run_with(self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        self.try_run(arguments.into_iter().map(Into::into).collect())
            .unwrap_or_else(console::refuse)
            .into()
    }

    fn try_run(self, arguments: Vec<OsString>) -> Result<Exit, Refusal> {
        let matches = match command().try_get_matches_from(settings::translate_flags(arguments)) {
            Ok(matches) => matches,
            Err(error) => return Ok(console::show_usage(&error)),
        };
        let mut arguments =
            Arguments::from_arg_matches(&matches).map_err(|error| error.to_string())?;
        let (suite_name, report_dir) = identity();
        let settings = self.settings(Layer::from_flags(&matches), &arguments, report_dir)?;
        let mut found = discover(&[], &settings)?;

        let filters: Vec<String> = matches
            .get_many("more-filters")
            .into_iter()
            .flatten()
            .cloned()
            .chain(arguments.filter.take())
            .collect();
        arguments.skip.push(UNWANTED.to_owned());
        let mut passed_over = Vec::new();
        found.scripts.retain(|name, _| {
            let is_wanted = filters.is_empty()
                || filters.iter().any(|filter| {
                    if arguments.exact { name == filter } else { name.contains(filter) }
                });
            let trial =
                Trial::test(if is_wanted { name } else { UNWANTED }, || Err(NOT_RUN.into()));
            let will_run = !arguments.is_filtered_out(&trial)
                && !arguments.is_ignored(&trial)
                && !arguments.list;
            passed_over.extend((!will_run).then_some(trial));
            will_run
        });
        if found.scripts.is_empty() {
            let _ = libtest_mimic::run(&arguments, passed_over);
            return Ok(Exit::Success);
        }
        run_as_trials(Suite::load(found, settings, &[]), &suite_name, arguments, passed_over)
    }

    fn settings(
        self,
        mut flags: Layer,
        arguments: &Arguments,
        report_dir: PathBuf,
    ) -> Result<Settings, String> {
        let mut code = Layer::default();
        for (name, value) in self.options {
            code.add(&name, value, format!("the harness's option `{name}`"))?;
        }
        if let Ok(threads) = std::env::var("RUST_TEST_THREADS") {
            code.add("jobs", threads, "RUST_TEST_THREADS".to_owned())?;
        }
        if let Some(threads) = arguments.test_threads {
            flags.add("jobs", threads.to_string(), "--test-threads".to_owned())?;
        }
        Ok(Settings { root: self.folder, ..Settings::resolve(flags, code, report_dir)? })
    }
}

fn command() -> clap::Command {
    Arguments::command()
        .no_binary_name(true)
        .mut_arg("nocapture", |flag| flag.alias("no-capture"))
        .arg(Arg::new("more-filters").action(ArgAction::Append).hide(true))
        .args(settings::flags())
}

/// The suite schedules the scripts on threads of its own; each trial only waits for its outcome.
fn run_as_trials(
    suite: Suite,
    suite_name: &str,
    mut arguments: Arguments,
    mut trials: Vec<Trial>,
) -> Result<Exit, Refusal> {
    let mut outcomes = HashMap::new();
    for name in suite.names() {
        let (sender, outcome) = mpsc::channel();
        outcomes.insert(name.to_owned(), sender);
        trials.push(Trial::ignorable_test(name, move || {
            outcome.recv().unwrap_or_else(|_| Err(NOT_RUN.into()))
        }));
    }
    arguments.test_threads = Some(suite.settings().jobs.min(outcomes.len()));
    let is_json = arguments.format == Some(FormatSetting::Json);
    let verbose = suite.settings().verbose && !is_json;
    let conclusion = std::thread::scope(|scope| {
        let running = scope.spawn(move || {
            suite.run(suite_name, move |record, folder| {
                if verbose {
                    console::print(&format!("{}:\n{}", record.name, console::log(&record)));
                }
                let _ = outcomes[&record.name].send(completion(&record, folder));
            })
        });
        let _ = libtest_mimic::run(&arguments, trials);
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    Ok(if is_json { conclusion.exit } else { console::conclude(&conclusion) })
}

fn completion(record: &ScriptRecord, folder: &ScriptFolder) -> Result<Completion, Failed> {
    match record.status {
        Status::Passed => Ok(Completion::Completed),
        Status::Skipped => Ok(Completion::Ignored {
            reason: record.reason.as_ref().map(|reason| reason.replace('\n', " ")),
        }),
        Status::Interrupted => Err("interrupted".into()),
        _ => Err(console::failure(record, folder).into()),
    }
}

/// `PACKAGE/BINARY`, and the report folder of that name in cargo's target folder.
fn identity() -> (String, PathBuf) {
    // Cargo builds a test as TARGET/[TRIPLE/]PROFILE/deps/BINARY-HASH, and tags the target folder.
    let program = std::env::current_exe().unwrap_or_default();
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    let is_hash = |text: &str| text.len() == 16 && text.chars().all(|c| c.is_ascii_hexdigit());
    let binary = stem
        .rsplit_once('-')
        .filter(|(_, hash)| is_hash(hash))
        .map_or(&*stem, |(binary, _)| binary);
    let name = format!(
        "{}/{binary}",
        std::env::var("CARGO_PKG_NAME").unwrap_or_else(|_| binary.to_owned())
    );

    let tagged =
        program.ancestors().take(5).filter(|folder| folder.join("CACHEDIR.TAG").exists()).last();
    let above_deps = program
        .parent()
        .filter(|folder| folder.ends_with("deps"))
        .and_then(|deps| deps.ancestors().nth(2));
    let target = tagged.or(above_deps).unwrap_or(Path::new("target"));
    (name.clone(), target.join("cdptest").join(name))
}
