//! How a run was started, and how one of its scripts is started again.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use super::Found;
use crate::record::{RunInfo, Selection, Setting, visible};
use crate::redact::Redactor;
use crate::settings::Settings;

pub enum Invocation {
    /// `arguments` become `$ARG1`, `$ARG2`, ... and `$ARGC`.
    CommandLine { arguments: Vec<String> },
    /// `program` is the words that start the test binary.
    Harness { program: Vec<String> },
}

impl Invocation {
    pub(super) fn arguments(&self) -> &[String] {
        match self {
            Invocation::CommandLine { arguments } => arguments,
            Invocation::Harness { .. } => &[],
        }
    }

    /// The words of the command that runs one script as this run does.
    pub(super) fn rerun(&self, name: &str, file: &Path, settings: &Settings) -> Vec<String> {
        let mut words = match self {
            Invocation::Harness { program } => {
                [program, &["--exact".to_owned(), name.to_owned()][..]].concat()
            }
            Invocation::CommandLine { .. } => {
                let file = file.to_string_lossy();
                let file = if file.starts_with('-') { format!("./{file}") } else { file.into() };
                command_line().take(1).chain(["run".to_owned(), file]).collect()
            }
        };
        words.extend(settings.rerun_flags.iter().cloned());
        // An argument may be a secret that nothing has marked, so only its name is given.
        words.extend((!self.arguments().is_empty()).then(|| "--".to_owned()));
        words.extend((1..=self.arguments().len()).map(|number| format!("ARG{number}")));
        words
    }

    /// The words of the command that takes one script's pictures as baselines.
    pub(super) fn accept(&self, name: &str, settings: &Settings) -> Vec<String> {
        let own = command_line().next().filter(|_| matches!(self, Invocation::CommandLine { .. }));
        let report = settings.report.folder.to_string_lossy();
        let words = [own.as_deref().unwrap_or("cdptest"), "accept", "--report-dir", &report];
        let separator = name.starts_with('-').then_some("--");
        words.into_iter().chain(separator).chain([name]).map(str::to_owned).collect()
    }
}

fn command_line() -> impl Iterator<Item = String> {
    env::args_os().take_while(|word| word != "--").map(|word| word.to_string_lossy().into_owned())
}

pub(super) fn new_run(found: &Found, settings: &Settings, redactor: &Redactor) -> RunInfo {
    let run = RunInfo {
        no_html: settings.no_html == Some(true),
        orphans: found.orphans.clone(),
        fail_on_flaky: settings.fail_on_flaky,
        shard: found.shard.clone(),
        folder: env::current_dir().ok().map(|folder| folder.to_string_lossy().into_owned()),
        ..RunInfo::starting_now()
    };
    // nextest starts a process for each script; together they are one run. No process knows the
    // others' results, so none can apply a gate.
    if let Ok(id) = env::var("NEXTEST_RUN_ID") {
        let selection = Selection { by_nextest: true, ..Selection::default() };
        return RunInfo { id: visible(&id), selection, ..run };
    }
    let selection = Selection {
        paths: found.paths.clone(),
        filtered_out: found.filtered_out,
        unmatched_filters: found.unmatched_filters.iter().map(|it| redactor.clean(it)).collect(),
        by_nextest: false,
    };
    RunInfo {
        selection,
        // For a shard, the merge applies them.
        fail_under: settings.fail_under.filter(|_| run.shard.is_none()),
        fail_under_coverage: settings.fail_under_coverage.filter(|_| run.shard.is_none()),
        ..run
    }
}

/// Adds the command line, the settings and the commit, once the scripts' secrets are known.
pub fn with_start(run: RunInfo, settings: &Settings, redactor: &Redactor) -> RunInfo {
    let setting = |(name, value): &(&str, String)| Setting {
        name: (*name).to_owned(),
        value: redactor.clean(value),
    };
    RunInfo {
        command: redactor.clean_command(&Vec::from_iter(command_line())),
        settings: settings.given.iter().map(setting).collect(),
        commit: commit().map(|commit| redactor.clean(commit.trim())),
        ..run
    }
}

/// What the CI system says, which may have no git, or else what git says.
fn commit() -> Option<String> {
    let variables =
        ["GITHUB_SHA", "CI_COMMIT_SHA", "GIT_COMMIT", "CIRCLE_SHA1", "BUILDKITE_COMMIT"];
    variables.iter().find_map(|name| env::var(name).ok()).or_else(|| {
        let asked = Command::new("git").args(["rev-parse", "HEAD"]).stdin(Stdio::null()).output();
        String::from_utf8(asked.ok().filter(|output| output.status.success())?.stdout).ok()
    })
}
