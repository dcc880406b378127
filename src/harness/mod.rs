//! Runs a folder of scripts under `cargo test` and nextest, each as one test.

mod cargo;
mod trials;

use std::error::Error;
use std::ffi::OsString;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::FromArgMatches;
use futures_util::{FutureExt, TryFutureExt};
use libtest_mimic::Arguments;
use tokio::net::TcpListener;

use crate::command::Call;
use crate::ending;
use crate::record::Exit;
use crate::settings::{self, Code, Layer, Settings};
use crate::suite::{Invocation, Refusal, Suite, discover};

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
        let (suite, target) = cargo::identity();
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
            .unwrap_or_else(ending::refuse)
            .into()
    }

    fn try_run(self, arguments: Vec<OsString>) -> Result<Exit, Refusal> {
        let matches =
            match trials::command().try_get_matches_from(settings::translate_flags(arguments)) {
                Ok(matches) => matches,
                Err(error) => return Ok(ending::show_usage(&error)),
            };
        let mut arguments =
            Arguments::from_arg_matches(&matches).map_err(|error| error.to_string())?;
        let settings = self.settings(Layer::from_flags(&matches), &arguments)?;
        let mut found = discover(&[], &settings)
            .and_then(|found| found.narrowed(&settings))
            .inspect_err(|_| settings.report.exports.remove_stale())?;

        let passed_over = trials::select(&mut found, &mut arguments, &matches);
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
        let invocation = Invocation::Harness { program: cargo::launcher(&settings.suite) };
        trials::run(Suite::load(found, settings, invocation), arguments, passed_over)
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
