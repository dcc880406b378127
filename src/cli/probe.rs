//! Short scripts that each try one thing which a run needs.

use std::fs;

use crate::report::Destination;
use crate::settings::Settings;
use crate::suite::{Found, Host, Invocation, Refusal, Suite};

/// A script, under the name of what it needs.
type Probe = (&'static str, &'static str);

pub const BROWSER: Probe =
    ("browser", "navigate 'data:text/html,<button>Go</button>'\nclick button=Go\nscreenshot\n");
pub const FONTS: Probe =
    ("fonts", "navigate 'data:text/html,<span>Text</span>'\ntimeout 1s\nwait-visible span\n");
pub const APP: Probe = ("app", "navigate /\n");

/// What was found, or why it failed.
type Outcome = Result<String, String>;

/// Returns each one's name and outcome.
pub fn run(
    probes: &[Probe],
    mut settings: Settings,
    host: &mut Option<Host>,
) -> Result<Vec<(String, Outcome)>, Refusal> {
    let unusable = |error| format!("cannot write to a temporary folder: {error}");
    let (folder, mut found) = (tempfile::tempdir().map_err(unusable)?, Found::default());
    for &(name, script) in probes {
        fs::write(folder.path().join(name), script).map_err(unusable)?;
        found.scripts.insert(name.to_owned(), folder.path().join(name));
    }
    settings.report =
        Destination { folder: folder.path().join("report"), ..Destination::default() };
    let suite = Suite::load(found, settings, Invocation::CommandLine { arguments: Vec::new() });
    let mut outcomes = Vec::new();
    let conclusion = suite.run(host, |record, _| {
        let message = record.failures.first().map(|failure| failure.message.to_string());
        outcomes.push((record.name, record.status.has_passed(), message.unwrap_or_default()));
    })?;
    outcomes.sort();
    let browser = conclusion.record.run.browser.as_deref().unwrap_or_default();
    let outcome = |(name, has_passed, message): (String, bool, String)| {
        let detail = if name == BROWSER.0 { browser } else { "" };
        (name, if has_passed { Ok(detail.to_owned()) } else { Err(message) })
    };
    Ok(outcomes.into_iter().map(outcome).collect())
}
