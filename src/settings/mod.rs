//! Each option is declared once, in [`OPTIONS`], and works as a flag, a variable and a key of
//! cdptest.toml.

mod go;
mod options;
mod sources;

use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use url::Url;

pub use go::translate_flags;
pub use options::OF_DRAWING;
use options::{OPTIONS, Setting};
pub use sources::{FILE, Layer, flags, some_flags};

use crate::app::{InProcess, Program, Source};
use crate::command::Added;
use crate::redact::{Allowlist, Secret};
use crate::report::Destination;

#[derive(Default)]
pub struct Settings {
    pub app: Option<Source>,
    server: Option<String>,
    server_timeout: Duration,
    pub ready: Option<String>,
    pub fail_on_page_error: bool,
    pub state_dir: PathBuf,
    pub added: Added,
    /// `PACKAGE/BINARY` for a harness.
    pub suite: String,
    pub root: PathBuf,
    pub exclude: Vec<globset::Glob>,
    pub report: Destination,
    pub no_html: Option<bool>,
    pub fail_under: Option<f64>,
    pub repeat: Option<usize>,
    pub retries: usize,
    pub fail_on_flaky: bool,
    pub fail_fast: bool,
    pub last_failed: bool,
    pub run_timeout: Option<Duration>,
    /// Which, from 1, and of how many.
    pub shard: Option<(usize, usize)>,
    pub connect: Vec<Url>,
    pub headed: bool,
    pub reuse_tabs: bool,
    pub slow: Duration,
    pub pause_on_failure: bool,
    pub open: bool,
    pub browser: Option<PathBuf>,
    pub browser_args: Vec<String>,
    pub jobs: Option<usize>,
    pub timeout: Duration,
    pub script_timeout: Duration,
    pub allowlist: Allowlist,
    pub coverage: bool,
    pub coverage_exclude: Vec<globset::Glob>,
    pub fail_under_coverage: Option<f64>,
    pub baselines: Option<PathBuf>,
    artifacts: Option<PathBuf>,
    emit_artifacts: bool,
    pub skip_blur: bool,
    pub unblurred: bool,
    pub tab: Option<String>,
    port: u16,
    pub update: bool,
    pub filmstrip: bool,
    pub har: bool,
    pub short: bool,
    pub verbose: bool,
    /// The name and value of each option that holds.
    pub given: Vec<(&'static str, String)>,
    /// The flags and variables that one script needs to be run again as it was, as flags.
    pub rerun_flags: Vec<String>,
}

/// What the caller decides, beside the flags.
#[derive(Default)]
pub struct Code {
    /// Cargo's target folder.
    pub target: PathBuf,
    /// `PACKAGE/BINARY` for a harness.
    pub suite: String,
    /// A harness's folder.
    pub root: Option<PathBuf>,
    pub options: Layer,
    pub server: Option<InProcess>,
    pub added: Added,
}

impl Settings {
    /// A flag wins over a variable, that over what a harness sets in `code`, and that over
    /// cdptest.toml.
    pub fn resolve(flags: Layer, mut code: Code) -> Result<Settings, String> {
        let mut settings = Settings {
            server_timeout: Duration::from_secs(120),
            state_dir: code.target.join("cdptest-state").join(&code.suite),
            root: ".".into(),
            suite: code.suite.clone(),
            timeout: Duration::from_secs(10),
            script_timeout: Duration::from_secs(120),
            coverage: true,
            reuse_tabs: true,
            port: 9222,
            ..Settings::default()
        };
        settings.report.folder =
            code.target.join("cdptest").join(&code.suite).components().collect();
        let layers = [Layer::from_file()?, code.options, Layer::from_variables(), flags];
        settings.apply(&layers)?;
        settings.root = code.root.unwrap_or(settings.root);
        settings.use_artifact_root();
        settings.reconcile()?;
        settings.report.exports.check(&settings.report.folder)?;
        OPTIONS
            .iter()
            .flat_map(Setting::variables)
            .try_for_each(|name| settings.allowlist.add(&name))?;
        settings.added.extend(code.added);
        let is_elsewhere =
            layers[2..].iter().any(|layer| layer.get("url").or(layer.get("serve")).is_some());
        settings.app = match (
            code.server.take().filter(|_| !is_elsewhere),
            settings.server.take(),
            settings.app.take(),
        ) {
            (Some(serve), ..) => Some(Source::InProcess(serve)),
            (None, Some(command), Some(Source::Url(url))) => {
                Some(Source::Program(Program { command, url, timeout: settings.server_timeout }))
            }
            (None, Some(_), _) => {
                return Err(
                    "`--server` needs `--url`, to know where the app will answer".to_owned()
                );
            }
            (None, None, app) => app,
        };
        Ok(settings)
    }

    /// Applies what one option means for another.
    fn reconcile(&mut self) -> Result<(), String> {
        if self.tab.is_some() {
            // There is one tab, and its scripts were loaded before anything could count them.
            (self.jobs, self.coverage) = (Some(1), false);
            let local = format!("http://localhost:{}", self.port).parse().ok();
            self.connect = Vec::from_iter(self.connect.first().cloned().or(local));
        }
        if self.pause_on_failure {
            self.jobs = Some(1);
        }
        let clashes = [
            (
                self.fail_under_coverage.is_some() && !self.coverage,
                "`--fail-under-coverage` needs coverage, which is turned off",
            ),
            (
                self.fail_fast && self.fail_under.is_some(),
                "`--fail-under` needs the whole run, which `--fail-fast` cuts short",
            ),
            (
                self.repeat.is_some() && self.retries > 0,
                "`--retries` would hide the failures that `--repeat` counts; pass `--retries 0`",
            ),
        ];
        clashes
            .iter()
            .find(|(is_so, _)| *is_so)
            .map_or(Ok(()), |(_, cause)| Err((*cause).to_owned()))
    }

    /// The parts of the `--connect` URLs that may be tokens.
    pub fn tokens(&self) -> Vec<Secret> {
        let of = |url: &Url| {
            let login = url.password().unwrap_or(url.username());
            let values = url
                .query()
                .unwrap_or_default()
                .split('&')
                .map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
            let long_parts = url.path().split('/').filter(|part| part.len() >= 12);
            let all = values
                .filter(|value| !["true", "false"].contains(value))
                .chain(long_parts)
                .chain([login]);
            Vec::from_iter(
                all.filter(|it| !it.is_empty())
                    .map(|it| Secret::new("connect", percent_decode_str(it).decode_utf8_lossy())),
            )
        };
        self.connect.iter().flat_map(of).collect()
    }

    fn use_artifact_root(&mut self) {
        let variable = std::env::var_os(go::ARTIFACTS).filter(|folder| !folder.is_empty());
        let beside = self.emit_artifacts.then(|| self.root.join("artifacts"));
        let Some(root) = variable.map(PathBuf::from).or(self.artifacts.take()).or(beside) else {
            return;
        };
        if self.given.iter().all(|(name, _)| *name != "report-dir") {
            self.report.folder.clone_from(&root);
        }
        self.baselines.get_or_insert(root);
    }

    /// Tells the suites that share a folder of baselines apart: the test binary, and the root's name.
    pub fn suite_label(&self) -> String {
        let root = self.root.canonicalize().unwrap_or_default();
        format!("{} {}", self.suite, root.file_name().unwrap_or_default().display())
            .trim()
            .to_owned()
    }

    /// Only what the flags say, with no defaults.
    pub fn from_flags_alone(flags: Layer) -> Result<Settings, String> {
        let mut settings = Settings::default();
        settings.apply(&[flags]).map(|()| settings)
    }

    /// A later layer wins. The last two are the variables and the flags.
    fn apply(&mut self, layers: &[Layer]) -> Result<(), String> {
        const OF_WHOLE_RUN: [&str; 9] = [
            "previous",
            "fail-under",
            "fail-under-coverage",
            "shard",
            "last-failed",
            "fail-fast",
            "run-timeout",
            "open",
            "pause-on-failure",
        ];
        for (rank, layer) in layers.iter().enumerate() {
            if let (Some(url), Some(serve)) = (layer.get("url"), layer.get("serve")) {
                return Err(format!(
                    "{} and {} both give the base URL; keep one",
                    url.origin, serve.origin
                ));
            }
            let higher = &layers[rank + 1..];
            let is_overridden = |name| higher.iter().any(|layer| layer.get(name).is_some());
            for given in layer.iter().filter(|given| !is_overridden(given.setting.name)) {
                let name = given.setting.name;
                for value in &given.values {
                    let applied = match value.as_str() {
                        "" => Err("the value is empty".to_owned()),
                        value => (given.setting.apply)(self, value),
                    };
                    applied.map_err(|cause| format!("{}: {cause}", given.origin))?;
                    self.given.push((name, value.clone()));
                }
                // As flags, `--url` and `--serve` could not both be given.
                let is_replaced = matches!(name, "url" | "serve")
                    && ["url", "serve"].into_iter().any(is_overridden);
                let is_needed = !OF_DRAWING.contains(&name) && !OF_WHOLE_RUN.contains(&name);
                if higher.len() < 2 && is_needed && !is_replaced {
                    self.rerun_flags.extend(given.as_flags());
                }
            }
        }
        Ok(())
    }
}
