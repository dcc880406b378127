//! Starts Chrome on a pipe. No port is opened, and Chrome exits when the pipe closes, even if
//! this process is killed.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use command_fds::{CommandFdExt, FdMapping};
use serde::Deserialize;
use tempfile::TempDir;
use tokio::net::unix::pipe;
use tokio::process::Command;

use super::connection::Session;
use super::standing::auto_attach;
use super::{BrowserError, BrowserOptions, Deadline, Result, attach, find};
use crate::process::{ProcessGroup, is_root};

const START_TIMEOUT: Duration = Duration::from_secs(30);
/// Older versions lack events that following a navigation relies on.
const OLDEST_VERSION: u32 = 140;
const LOG: &str = "stderr.log";

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    // Nothing but the page under test may use the network or the keychain.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    "--disable-features=MediaRouter,OptimizationHints,PaintHolding,Translate",
    "--password-store=basic",
    "--use-mock-keychain",
    // Every tab behaves as the one in front, and takes input from its first moment.
    "--allow-pre-commit-input",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-renderer-backgrounding",
    // Gives elements `computedRole` and `computedName`, from Chrome's own accessibility tree.
    "--enable-blink-features=ComputedAccessibilityInfo",
    // Containers often have only 64 MB there.
    "--disable-dev-shm-usage",
    // The same pixels on every machine.
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--mute-audio",
];

/// They grant the camera and microphone to every page, so they get a browser of their own.
const MEDIA_FLAGS: [&str; 3] = [
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    "--allow-loopback-in-peer-connection",
];

/// What Chrome needs for its display, locale, fonts, libraries and proxy. It gets no others.
const VARIABLES: &[&str] = &[
    "PATH",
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
    /// With its profile, unless somebody else has started it.
    process: Option<(ProcessGroup, TempDir)>,
}

#[derive(Deserialize)]
struct Version {
    product: String,
}

impl Browser {
    pub async fn attach(port: u16) -> Result<Browser> {
        let connecting = async {
            let session = attach::connect(port).await.map_err(|error| error.to_string())?;
            let Version { product } =
                session.call(GetVersionParams {}).await.map_err(|error| error.to_string())?;
            Ok(Browser { session, product, process: None })
        };
        let connected = Deadline::after(START_TIMEOUT).limit(connecting).await;
        connected.unwrap_or_else(|| Err("it does not answer".to_owned())).map_err(|cause: String| {
            BrowserError::Unavailable(format!("cannot reach a browser on port {port}: {cause}. Start it with `--remote-debugging-port={port}`"))
        })
    }

    pub async fn launch(options: &BrowserOptions, has_media: bool) -> Result<Browser> {
        let program = options.program.clone().or_else(find::find).ok_or_else(|| {
            BrowserError::Unavailable(
                "no browser was found. Install Chrome or Chromium (on Debian: `apt-get install \
                 chromium-headless-shell`), or name one with `--browser PATH` or CDPTEST_BROWSER"
                    .to_owned(),
            )
        })?;
        let failed = |cause: String| {
            BrowserError::Unavailable(format!(
                "cannot start the browser {}: {cause}",
                program.display()
            ))
        };
        let unusable =
            |error| failed(format!("{error}. Name a Chrome or Chromium with `--browser PATH`"));
        let profile =
            tempfile::Builder::new().prefix("p").tempdir_in(&options.scratch).map_err(unusable)?;
        let (process, session) =
            spawn(&program, options, has_media, profile.path()).map_err(unusable)?;

        let product =
            match Deadline::after(START_TIMEOUT).limit(session.call(GetVersionParams {})).await {
                Some(Ok(Version { product })) => product,
                Some(Err(_)) => return Err(failed(explain_exit(profile.path()))),
                None => return Err(failed(format!("it did not answer within {START_TIMEOUT:?}"))),
            };
        if product
            .split(['/', '.'])
            .nth(1)
            .and_then(|major| major.parse().ok())
            .is_some_and(|major: u32| major < OLDEST_VERSION)
        {
            return Err(failed(format!(
                "it is {product}, and cdptest needs version {OLDEST_VERSION} or later"
            )));
        }
        session.send(auto_attach(&["page", "shared_worker"])).await?;
        Ok(Browser { session, product, process: Some((process, profile)) })
    }

    pub async fn close(self) {
        if let Some((mut process, _profile)) = self.process {
            process.kill().await;
        }
    }
}

fn spawn(
    program: &Path,
    options: &BrowserOptions,
    has_media: bool,
    profile: &Path,
) -> io::Result<(ProcessGroup, Session)> {
    let (chrome_reads, we_write) = io::pipe()?;
    let (we_read, chrome_writes) = io::pipe()?;
    let mut command = Command::new(program);
    command
        .args(FLAGS)
        .args(MEDIA_FLAGS.iter().filter(|_| has_media))
        .args(is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", profile.display()))
        .args(&options.arguments)
        .env_clear()
        .envs(VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        // Chrome's own temporary files then go with the profile. It puts a socket there, whose
        // path must stay short.
        .envs((profile.as_os_str().len() < 56).then_some(("TMPDIR", profile)))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(fs::File::create(profile.join(LOG))?)
        .fd_mappings(vec![
            FdMapping { parent_fd: chrome_reads.into(), child_fd: 3 },
            FdMapping { parent_fd: chrome_writes.into(), child_fd: 4 },
        ])
        .map_err(io::Error::other)?;
    let process = ProcessGroup::spawn(command)?;
    let input = pipe::Receiver::from_owned_fd(OwnedFd::from(we_read))?;
    let output = pipe::Sender::from_owned_fd(OwnedFd::from(we_write))?;
    Ok((process, Session::connect(input, output)))
}

fn explain_exit(profile: &Path) -> String {
    let log =
        String::from_utf8_lossy(&fs::read(profile.join(LOG)).unwrap_or_default()).into_owned();
    let advice = if log.to_lowercase().contains("sandbox") {
        "Its sandbox cannot start here; if you trust the pages, pass `--browser-arg=--no-sandbox`"
    } else {
        "Name a working Chrome or Chromium with `--browser PATH`"
    };
    format!("it exited at once. {advice}\n{log}").trim_end().to_owned()
}
