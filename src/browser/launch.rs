//! Starts Chrome on a pipe. No port is opened, and Chrome exits when the pipe closes, even if
//! this process is killed.

mod flags;
mod switches;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, io};

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use serde::Deserialize;
use tempfile::TempDir;
use url::Url;

use self::flags::{FLAGS, MEDIA_FLAGS, PREFERENCES};
use super::connection::Session;
use super::standing::auto_attach;
use super::{BrowserError, BrowserOptions, Deadline, Result, attach, find};
use crate::process::ProcessGroup;
use crate::system::{self, Pipes};

const START_TIMEOUT: Duration = Duration::from_secs(30);
/// Older versions lack the call behind `network-emulate`.
const OLDEST_VERSION: u32 = 142;
const LOG: &str = "stderr.log";
const NONE_FOUND: &str = "no browser was found (a snap does not count). Run `cdptest install`, install Chrome or \
    Chromium (on Debian: `apt-get install chromium-headless-shell`), or name one with `--browser PATH` or CDPTEST_BROWSER";

/// What Chrome needs for its display, locale, fonts, libraries and proxy. It gets no others.
const VARIABLES: &[&str] = &[
    "PATH",
    "SystemRoot",
    "HOME",
    "TZ",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_CTYPE",
    "LC_MESSAGES",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "XDG_DATA_DIRS",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "FONTCONFIG_FILE",
    "FONTCONFIG_PATH",
    "LD_LIBRARY_PATH",
    "CHROME_DEVEL_SANDBOX",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
];

/// A running Chrome. Dropping it kills the process, then removes its profile.
pub struct Browser {
    pub session: Session,
    pub product: String,
    pub program: Option<PathBuf>,
    /// With its profile, unless somebody else has started it.
    process: Option<(ProcessGroup, TempDir)>,
}

#[derive(Deserialize)]
struct Version {
    product: String,
}

impl Browser {
    /// Connects to a browser that somebody else has started.
    pub async fn connect(url: &Url) -> Result<Browser> {
        let connecting = async {
            let session = attach::connect(url).await?;
            let Version { product } = session.call(GetVersionParams {}).await?;
            check_version(&product)?;
            Ok(Browser { session, product, program: None, process: None })
        };
        let connected = Deadline::after(START_TIMEOUT).limit(connecting).await;
        connected.unwrap_or_else(|| Err("it does not answer".into())).map_err(
            |cause: attach::Failure| {
                BrowserError::Unavailable(format!(
                    "cannot use the browser at {}: {cause}. It needs `--remote-debugging-port`",
                    url.origin().ascii_serialization()
                ))
            },
        )
    }

    /// From now on, each new tab waits until it has been set up.
    pub async fn catch_tabs(self) -> Result<Browser> {
        self.session.send(auto_attach(&["page", "shared_worker"])).await.map(|_| self)
    }

    /// Unless one is named, it is the first of the installed browsers that starts.
    pub async fn launch(options: &BrowserOptions, has_media: bool) -> Result<Browser> {
        let installed = options.program.is_none().then(|| find::find(options.headed));
        let mut causes = Vec::new();
        for program in options.program.clone().into_iter().chain(installed.into_iter().flatten()) {
            let profile = tempfile::Builder::new().prefix("p").tempdir_in(&options.scratch);
            let profile = profile.map_err(|error| {
                BrowserError::Unavailable(format!("cannot make the browser's profile: {error}"))
            })?;
            match Browser::start(&program, profile, options, has_media).await {
                Ok(browser) => return Ok(browser),
                Err(cause) => {
                    causes.push(format!("cannot start the browser {}: {cause}", program.display()));
                }
            }
        }
        let message = if causes.is_empty() { NONE_FOUND.to_owned() } else { causes.join("\n") };
        Err(BrowserError::Unavailable(message))
    }

    async fn start(
        program: &Path,
        profile: TempDir,
        options: &BrowserOptions,
        has_media: bool,
    ) -> std::result::Result<Browser, String> {
        let (process, pipes) = spawn(program, options, has_media, profile.path())
            .map_err(|error| format!("{error}. Name a Chrome or Chromium with `--browser PATH`"))?;
        let greeting = async {
            let session = match pipes {
                Some((input, output)) => Session::connect(input, output),
                None => attach::connect_to_own(profile.path()).await.ok()?,
            };
            let Version { product } = session.call(GetVersionParams {}).await.ok()?;
            Some((session, product))
        };
        let greeted = Deadline::after(START_TIMEOUT).limit(greeting).await;
        let (session, product) = greeted
            .ok_or_else(|| format!("it did not answer within {START_TIMEOUT:?}"))?
            .ok_or_else(|| explain_exit(profile.path()))?;
        check_version(&product)?;
        let program = Some(program.to_owned());
        Ok(Browser { session, product, program, process: Some((process, profile)) })
    }

    pub async fn close(self) {
        if let Some((mut process, _profile)) = self.process {
            process.kill().await;
        }
    }
}

fn check_version(product: &str) -> std::result::Result<(), String> {
    match product.split(['/', '.']).nth(1).and_then(|major| major.parse::<u32>().ok()) {
        Some(..OLDEST_VERSION) => {
            Err(format!("it is {product}, and cdptest needs version {OLDEST_VERSION} or later"))
        }
        _ => Ok(()),
    }
}

fn spawn(
    program: &Path,
    options: &BrowserOptions,
    has_media: bool,
    profile: &Path,
) -> io::Result<(ProcessGroup, Option<Pipes>)> {
    fs::create_dir(profile.join("Default"))?;
    fs::write(profile.join("Default/Preferences"), PREFERENCES)?;
    let mut command = Command::new(program);
    let pipes = system::give_pipes(&mut command)?;
    let ours = FLAGS.iter().chain(MEDIA_FLAGS.iter().filter(|_| has_media)).copied();
    command
        .arg(if pipes.is_some() { "--remote-debugging-pipe" } else { "--remote-debugging-port=0" })
        .args((!options.headed).then_some("--headless"))
        .args(system::is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", profile.display()))
        .args(switches::merged(ours.chain(options.arguments.iter().map(String::as_str))))
        .env_clear()
        .envs(VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        // Chrome's own temporary files then go with the profile. It puts a socket there, whose
        // path must stay short.
        .envs((profile.as_os_str().len() < 56).then_some(("TMPDIR", profile)))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(fs::File::create(profile.join(LOG))?);
    Ok((ProcessGroup::spawn(command)?, pipes))
}

fn explain_exit(profile: &Path) -> String {
    let log =
        String::from_utf8_lossy(&fs::read(profile.join(LOG)).unwrap_or_default()).into_owned();
    let advice = if log.to_lowercase().contains("sandbox") {
        "Its sandbox cannot start here; if you trust the pages, pass `--browser-arg=--no-sandbox`"
    } else if log.contains("$DISPLAY") {
        "There is no display for `--headed`"
    } else {
        "Name a working Chrome or Chromium with `--browser PATH`"
    };
    format!("it exited at once. {advice}\n{log}").trim_end().to_owned()
}
