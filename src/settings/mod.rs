//! Each option is declared once, in [`OPTIONS`], and works as a flag, a variable and a key of
//! cdptest.toml.

mod go;
mod options;
mod sources;

use std::path::PathBuf;
use std::time::Duration;

pub use go::translate_flags;
use options::{OPTIONS, Setting};
pub use sources::{Layer, flags};

use crate::app::{InProcess, Source};
use crate::command::Added;
use crate::redact::Allowlist;

pub struct Settings {
    pub app: Option<Source>,
    server: Option<String>,
    server_timeout: Duration,
    pub ready: Option<String>,
    pub fail_on_page_error: bool,
    pub state_dir: PathBuf,
    pub added: Added,
    pub root: PathBuf,
    pub exclude: Vec<globset::Glob>,
    pub report_dir: PathBuf,
    pub browser: Option<PathBuf>,
    pub browser_args: Vec<String>,
    pub jobs: Option<usize>,
    pub timeout: Duration,
    pub script_timeout: Duration,
    pub allowlist: Allowlist,
    pub coverage: bool,
    pub short: bool,
    pub verbose: bool,
}

/// What the caller decides, beside the flags.
#[derive(Default)]
pub struct Code {
    /// Cargo's target folder.
    pub target: PathBuf,
    /// `PACKAGE/BINARY` for a harness.
    pub suite: String,
    pub options: Layer,
    pub server: Option<InProcess>,
    pub added: Added,
}

impl Settings {
    /// A flag wins over a variable, that over what a harness sets in `code`, and that over
    /// cdptest.toml.
    pub fn resolve(flags: Layer, mut code: Code) -> Result<Settings, String> {
        let mut settings = Settings {
            app: None,
            server: None,
            server_timeout: Duration::from_secs(120),
            ready: None,
            fail_on_page_error: false,
            state_dir: code.target.join("cdptest-state").join(&code.suite),
            added: Added::default(),
            root: ".".into(),
            exclude: Vec::new(),
            report_dir: code.target.join("cdptest").join(&code.suite),
            browser: None,
            browser_args: Vec::new(),
            jobs: None,
            timeout: Duration::from_secs(10),
            script_timeout: Duration::from_secs(120),
            allowlist: Allowlist::default(),
            coverage: true,
            short: false,
            verbose: false,
        };
        let layers = [Layer::from_file()?, code.options, Layer::from_variables(), flags];
        for (rank, layer) in layers.iter().enumerate() {
            if let (Some(url), Some(serve)) = (layer.get("url"), layer.get("serve")) {
                return Err(format!(
                    "{} and {} both give the base URL; keep one",
                    url.origin, serve.origin
                ));
            }
            for given in layer.iter().filter(|given| {
                layers[rank + 1..].iter().all(|higher| higher.get(given.setting.name).is_none())
            }) {
                let wrong = |cause| format!("{}: {cause}", given.origin);
                given
                    .values
                    .iter()
                    .try_for_each(|value| {
                        if value.is_empty() {
                            Err("the value is empty".to_owned())
                        } else {
                            (given.setting.apply)(&mut settings, value)
                        }
                    })
                    .map_err(wrong)?;
            }
        }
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
                Some(Source::Program { command, url, timeout: settings.server_timeout })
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
}
