//! What a running script has: variables, a folder, two buffers, and perhaps a page.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::arrange::Arrangement;
use super::capture::{Baselines, Keeper, Margins, Recording};
use super::jobs::Jobs;
use super::main_cdp::Memory;
use super::{Added, Fault, Result, Variables};
use crate::baseline::Stamp;
use crate::browser::{BrowserPool, Deadline, Page, Visit};
use crate::record::{Visual, platform};
use crate::redact::{Redactor, Secret};
use crate::state_folder::StateFolder;

/// What all scripts of a run share.
pub struct Surroundings {
    pub browser: Arc<BrowserPool>,
    pub added: Arc<Added>,
    pub states: StateFolder,
    /// The suite's base URL.
    pub base_url: Option<String>,
    /// How long one wait may take, unless the script says otherwise.
    pub timeout: Duration,
    /// The pause before each action.
    pub slow: Duration,
    pub short: bool,
    pub verbose: bool,
    /// Whether comparisons take their captures as baselines.
    pub update: bool,
    pub skip_blur: bool,
    /// Whether a picture with `--blur` is also saved without.
    pub unblurred: bool,
    /// What baselines name as the suite that made them.
    pub suite: String,
}

impl Surroundings {
    pub(super) fn stamp(&self) -> Stamp {
        let browser = self.browser.product().unwrap_or_default().to_owned();
        let suite = self.suite.clone();
        Stamp { platform: platform(), browser, suite, is_veiled: true, ..Stamp::default() }
    }
}

pub struct State {
    pub surroundings: Arc<Surroundings>,
    pub variables: Variables,
    pub keeper: Keeper,
    pub baselines: Baselines,
    pub visit: Visit,
    /// The number of the current step, from 0.
    pub step: usize,
    /// What the current step adds to the log.
    pub log: StepLog,
    /// Set by `stop` and `skip`.
    pub ending: Option<Ending>,
    /// The work folder.
    pub work: PathBuf,
    pub(super) arrangement: Arrangement,
    /// The current folder.
    pub(super) folder: PathBuf,
    pub(super) base_url: Option<String>,
    pub(super) timeout: Duration,
    pub(super) stdout: Vec<u8>,
    pub(super) stderr: Vec<u8>,
    pub(super) jobs: Jobs,
    pub recording: Option<Recording>,
    /// The tags and notes for a HAR, once there are any.
    pub(super) margins: Option<Margins>,
    pub(super) memory: Memory,
    /// The selected one, once connections are watched.
    pub(super) rtc_connection: Option<i64>,
}

#[derive(Default)]
pub struct StepLog {
    /// Stdout and stderr, if the step replaced them.
    pub printed: Option<(String, String)>,
    pub notes: Vec<String>,
    pub pictures: Vec<String>,
    pub files: Vec<String>,
    pub visual: Option<Visual<String>>,
    /// Values to mask in this step's output only, however short.
    pub hidden: Vec<Secret>,
}

pub struct Ending {
    pub skipped: bool,
    pub reason: Option<String>,
}

impl State {
    pub fn new(surroundings: Arc<Surroundings>, variables: Variables, keeper: Keeper) -> State {
        State {
            timeout: surroundings.timeout,
            visit: Visit::new(surroundings.browser.clone()),
            surroundings,
            variables,
            keeper,
            baselines: Baselines::default(),
            recording: None,
            margins: None,
            memory: Memory::default(),
            rtc_connection: None,
            step: 0,
            work: PathBuf::new(),
            arrangement: Arrangement::default(),
            log: StepLog::default(),
            ending: None,
            folder: PathBuf::new(),
            base_url: None,
            stdout: Vec::new(),
            stderr: Vec::new(),
            jobs: Jobs::default(),
        }
    }

    /// Gives up the pages, and all else but the files.
    pub fn end(self) -> Keeper {
        self.keeper
    }

    pub fn enter(&mut self, folder: PathBuf) {
        self.variables.set("PWD", folder.to_string_lossy());
        self.folder = folder;
    }

    pub fn set_base_url(&mut self, url: &str) {
        self.variables.assign("BASE_URL", url);
        self.base_url = Some(url.to_owned());
    }

    /// Replaces both buffers.
    pub fn print(&mut self, stdout: impl Into<Vec<u8>>) {
        self.print_both(stdout.into(), Vec::new());
    }

    pub(super) fn print_both(&mut self, stdout: Vec<u8>, stderr: Vec<u8>) {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        self.log.printed = Some((text(&stdout), text(&stderr)));
        (self.stdout, self.stderr) = (stdout, stderr);
        self.baselines.in_buffer = None;
        self.variables.note_printed(&self.log.hidden);
    }

    /// Learns the cookies and tokens of the script's pages so far, and what the line has used.
    pub async fn learn_credentials(&self) {
        const TIME_LIMIT: Duration = Duration::from_secs(5);
        let cookies = self.visit.all_cookies(Deadline::after(TIME_LIMIT)).await;
        let cookies = cookies.iter().filter(|(_, value)| !value.is_empty());
        let known = &self.keeper.known;
        known.learn_alone(cookies.map(|(name, value)| Secret::cookie(name, value)));
        known.learn_alone(self.variables.used().iter().cloned());
        let tokens =
            self.visit.credentials().into_iter().map(|(name, token)| Secret::new(name, token));
        known.learn_found(tokens.filter(Secret::is_long));
        // No request holds the fragment, in which a login may hand over its token.
        let url = self.visit.open_page().map(Page::last_url);
        known.learn_found(url.iter().flat_map(|url| Secret::found_in(url)));
    }

    /// Knows all the secrets that are known now.
    pub async fn redactor(&self) -> Redactor {
        self.learn_credentials().await;
        self.keeper.known.redactor()
    }

    /// The page, opened if need be, and the deadline of a wait that starts now.
    pub async fn page(&mut self) -> Result<(Page, Deadline)> {
        Ok((self.visit.page().await?, Deadline::after(self.timeout)))
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        crate::paths::normalize(&self.folder.join(name))
    }

    pub(super) fn read_text(&self, name: &str) -> Result<String> {
        std::fs::read_to_string(self.path(name))
            .map_err(|error| Fault::failed(format!("cannot read {name}: {error}")))
    }

    /// The path that a command has just printed, if it has saved a file.
    pub(super) fn printed_path(&self) -> Option<String> {
        String::from_utf8_lossy(&self.stdout).lines().next().map(str::to_owned)
    }

    /// A file's content, or a buffer's if `name` is `stdout` or `stderr`.
    pub(super) fn content(&self, name: &str) -> std::io::Result<Vec<u8>> {
        match name {
            "stdout" => Ok(self.stdout.clone()),
            "stderr" => Ok(self.stderr.clone()),
            _ => std::fs::read(self.path(name)),
        }
    }
}
