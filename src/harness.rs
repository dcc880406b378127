//! Runs a folder of scripts under `cargo test` and nextest, each as one test.

use std::collections::HashMap;
use std::error::Error;
use std::ffi::OsString;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};

use clap::{Arg, ArgAction, CommandFactory, FromArgMatches};
use futures_util::{FutureExt, TryFutureExt};
use libtest_mimic::{Arguments, Completion, Failed, FormatSetting, Trial};
use tokio::net::TcpListener;

use crate::command::Call;
use crate::console;
use crate::record::{Exit, ScriptRecord, Status};
use crate::report::ScriptFolder;
use crate::settings::{self, Code, Layer, Settings};
use crate::suite::{Invocation, Pace, Refusal, Suite, discover};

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
#[must_use = "nothing happens until `run` is called"]
pub struct Harness {
    folder: PathBuf,
    code: Code,
    /// The first mistake in what was set, which `run` reports.
    mistake: Option<String>,
}

impl Harness {
    /// Runs the scripts below `folder`. Each is named by its path there, without the extension.
    pub fn new(folder: impl Into<PathBuf>) -> Harness {
        let (suite, target) = identity();
        Harness {
            folder: folder.into(),
            code: Code { suite, target, ..Code::default() },
            mistake: None,
        }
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
        let added = self.code.options.add(
            name,
            value.to_string(),
            format!("the harness's option `{name}`"),
        );
        self.noting(added)
    }

    /// Runs a server in this process, as the base URL. `serve` gets a listener on a free loopback
    /// port, and is not called if no script is selected, or if a flag or variable gives another URL.
    ///
    /// ```no_run
    /// # fn app() -> axum::Router { axum::Router::new() }
    /// # let _ =
    /// cdptest::Harness::new("tests/browser").server(async |listener| axum::serve(listener, app()).await).run()
    /// # ;
    /// ```
    pub fn server<F>(
        mut self,
        serve: impl FnOnce(TcpListener) -> F + Send + Sync + 'static,
    ) -> Harness
    where
        F: Future<Output: Debug> + Send + 'static,
    {
        self.code.server =
            Some(Box::new(|listener| Box::pin(async { format!("{:?}", serve(listener).await) })));
        self
    }

    /// Adds a command. `usage` is its name, then a word for each argument: `NAME`, `[OPTIONAL]` or
    /// `MANY...`. What `run` returns is printed; an error is a no, which `!` accepts.
    ///
    /// ```
    /// let harness = cdptest::Harness::new("tests/browser")
    ///     .command("shout WORD", async |call| Ok(call.args()[0].to_uppercase()));
    /// ```
    pub fn command<F>(
        mut self,
        usage: &str,
        run: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Harness
    where
        F: Future<Output = Result<String, Box<dyn Error + Send + Sync>>> + Send + 'static,
    {
        let code = move |call| run(call).map_err(|error| error.to_string()).boxed();
        let added = self.code.added.add_command(usage, Some(Arc::new(code)));
        self.noting(added)
    }

    /// Adds a condition. `test` gets the suffix of `[name:suffix]`, or empty text for `[name]`.
    pub fn condition(
        mut self,
        name: &str,
        test: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Harness {
        let added = self.code.added.add_condition(name, Some(Arc::new(test)));
        self.noting(added)
    }

    fn noting(self, outcome: Result<(), String>) -> Harness {
        Harness { mistake: self.mistake.or(outcome.err()), ..self }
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
        let settings = self.settings(Layer::from_flags(&matches), &arguments)?;
        let mut found = discover(&[], &settings)
            .and_then(|found| found.narrowed(&settings))
            .inspect_err(|_| settings.report.exports.remove_stale())?;

        let filters: Vec<String> = matches
            .get_many("more-filters")
            .into_iter()
            .flatten()
            .cloned()
            .chain(arguments.filter.take())
            .collect();
        let is_exact = arguments.exact;
        let fits = |filter: &String, name: &str| {
            if is_exact { name == filter } else { name.contains(filter) }
        };
        let is_unmatched = |filter: &&String| !found.scripts.keys().any(|name| fits(filter, name));
        let skips = arguments.skip.iter().filter(is_unmatched).map(|skip| format!("--skip {skip}"));
        let unmatched: Vec<_> = filters.iter().filter(is_unmatched).cloned().chain(skips).collect();
        found.unmatched_filters.extend(unmatched);
        arguments.skip.push(UNWANTED.to_owned());
        let mut passed_over = Vec::new();
        found.scripts.retain(|name, _| {
            let is_wanted = filters.is_empty() || filters.iter().any(|filter| fits(filter, name));
            let trial =
                Trial::test(if is_wanted { name } else { UNWANTED }, || Err(NOT_RUN.into()));
            let will_run = !arguments.is_filtered_out(&trial)
                && !arguments.is_ignored(&trial)
                && !arguments.list;
            passed_over.extend((!will_run).then_some(trial));
            will_run
        });
        // A shard that has got nothing must still leave a report, for the merge.
        let is_empty_shard = found.shard.is_some() && passed_over.is_empty() && !arguments.list;
        if found.scripts.is_empty() && !is_empty_shard {
            let _ = libtest_mimic::run(&arguments, passed_over);
            return Ok(Exit::Success);
        }
        if !passed_over.is_empty() {
            // Only a full run drops the scripts that are gone.
            found.scope = Default::default();
        }
        found.filtered_out += passed_over.len();
        let invocation = Invocation::Harness { program: launcher(&settings.suite) };
        run_as_trials(Suite::load(found, settings, invocation), arguments, passed_over)
    }

    fn settings(self, mut flags: Layer, arguments: &Arguments) -> Result<Settings, String> {
        let mut code = self.mistake.map_or(Ok(self.code), Err)?;
        if let Ok(threads) = std::env::var("RUST_TEST_THREADS") {
            code.options.add("jobs", threads, "RUST_TEST_THREADS".to_owned())?;
        }
        if let Some(threads) = arguments.test_threads {
            flags.add("jobs", threads.to_string(), "--test-threads".to_owned())?;
        }
        Settings::resolve(flags, Code { root: Some(self.folder), ..code })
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
    mut suite: Suite,
    mut arguments: Arguments,
    mut trials: Vec<Trial>,
) -> Result<Exit, Refusal> {
    let Settings { fail_fast, fail_on_flaky, .. } = *suite.settings();
    let mut outcomes = HashMap::new();
    for name in suite.names() {
        let (sender, outcome) = mpsc::channel();
        outcomes.insert(name.to_owned(), sender);
        trials.push(Trial::ignorable_test(name, move || {
            let left_out =
                Completion::Ignored { reason: Some("another script has failed".to_owned()) };
            outcome
                .recv()
                .unwrap_or_else(|_| if fail_fast { Ok(left_out) } else { Err(NOT_RUN.into()) })
        }));
    }
    suite.add_setup_scripts()?;
    arguments.test_threads = Some(Pace::of(suite.settings()).most.min(outcomes.len().max(1)));
    let is_json = arguments.format == Some(FormatSetting::Json);
    let verbose = suite.settings().verbose && !is_json;
    let conclusion = std::thread::scope(|scope| {
        let running = scope.spawn(move || {
            suite.run(&mut None, move |record, folder| {
                if verbose {
                    console::print(&format!("{}:\n{}", record.name, console::log(&record)));
                }
                match outcomes.get(&record.name) {
                    Some(trial) => drop(trial.send(completion(&record, folder, fail_on_flaky))),
                    // A setup script that was brought in is no test of its own.
                    None if record.status.is_problem() && !is_json => {
                        console::print(&console::failure(&record, folder))
                    }
                    None => {}
                }
            })
        });
        let _ = libtest_mimic::run(&arguments, trials);
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    Ok(if is_json { conclusion.exit } else { console::conclude(&conclusion) })
}

fn completion(
    record: &ScriptRecord,
    folder: &ScriptFolder,
    fail_on_flaky: bool,
) -> Result<Completion, Failed> {
    match record.status {
        Status::Passed => Ok(Completion::Completed),
        Status::Flaky if !fail_on_flaky => Ok(Completion::Completed),
        Status::Skipped => Ok(Completion::Ignored {
            reason: record.reason.as_ref().map(|reason| reason.replace('\n', " ")),
        }),
        Status::Interrupted => Err("interrupted".into()),
        _ => Err(console::failure(record, folder).into()),
    }
}

/// The words that start this test binary again, up to its own arguments.
fn launcher(suite_name: &str) -> Vec<String> {
    let program = std::env::current_exe().unwrap_or_default();
    let is_cargos = std::env::var_os("CARGO_PKG_NAME").is_some()
        && program.parent().is_some_and(|folder| folder.ends_with("deps"));
    let Some((package, binary)) = suite_name.split_once('/').filter(|_| is_cargos) else {
        return vec![program.to_string_lossy().into_owned()];
    };
    // The binary's name has `_` where the target's may have `-`. Cargo takes a glob.
    let is_as_named =
        ["", ".rs"].iter().any(|end| Path::new(&format!("tests/{binary}{end}")).exists());
    let target = if is_as_named { binary.to_owned() } else { binary.replace('_', "[-_]") };
    ["cargo", "test", "-p", package, "--test", &target, "--"].map(str::to_owned).into()
}

/// `PACKAGE/BINARY`, and cargo's target folder.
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
    (name, target.to_owned())
}
