//! `cdptest doctor`: tries each thing that a run with these settings needs.

use std::fs;

use clap::ArgMatches;

use super::resolve;
use super::run::load;
use crate::console;
use crate::record::{Exit, Status};
use crate::report::{Claim, Destination, text};
use crate::settings::Settings;
use crate::suite::{Found, Invocation, Refusal, Suite};

/// Each is a script, under the name of what it needs.
const PROBES: [(&str, &str); 3] = [
    ("browser", "navigate 'data:text/html,<button>Go</button>'\nclick button=Go\nscreenshot\n"),
    ("fonts", "navigate 'data:text/html,<span>Text</span>'\ntimeout 1s\nwait-visible span\n"),
    ("app", "navigate /\n"),
];

pub fn doctor(matches: &ArgMatches) -> Result<Exit, Refusal> {
    let settings = resolve(matches)?;
    let folder = &settings.report.folder;
    let claimed = Claim::take(folder, "", &[], || {}).map_err(|error| error.to_string());
    let mut is_well = tell("report folder", claimed.map(|_| console::shown(folder)));
    let scripts = load(matches, resolve(matches)?, &[])
        .map_err(|refusal| refusal.message)
        .and_then(|suite| match suite.rejections().count() {
            0 => Ok(text::scripts(suite.names().len())),
            invalid => Err(format!("{invalid} invalid; `cdptest check` says why")),
        });
    // A project that has no scripts yet is not ill.
    tell("scripts", scripts);
    is_well &= probe(settings)?;
    if which::which("ffmpeg").is_err() {
        console::print("note     ffmpeg is not on PATH; only WebM recordings need it\n");
    }
    Ok(if is_well { Exit::Success } else { Exit::CouldNotTest })
}

fn probe(mut settings: Settings) -> Result<bool, Refusal> {
    let unusable = |error| format!("cannot write to a temporary folder: {error}");
    let (folder, mut found) = (tempfile::tempdir().map_err(unusable)?, Found::default());
    for (name, script) in
        PROBES.into_iter().filter(|(name, _)| *name != "app" || settings.app.is_some())
    {
        fs::write(folder.path().join(name), script).map_err(unusable)?;
        found.scripts.insert(name.to_owned(), folder.path().join(name));
    }
    settings.report =
        Destination { folder: folder.path().join("report"), ..Destination::default() };
    let suite = Suite::load(found, settings, Invocation::CommandLine { arguments: Vec::new() });
    let record = suite.run(&mut None, |_, _| {})?.record;
    let browser = record.run.browser.map(|product| product.to_string());
    let told = record.scripts.iter().map(|entry| {
        let detail = browser.clone().filter(|_| entry.name == "browser").unwrap_or_default();
        let message = || entry.message.as_deref().unwrap_or_default().to_owned();
        tell(&entry.name, entry.status.has_passed().then_some(detail).ok_or_else(message))
    });
    Ok(told.filter(|is_well| !is_well).count() == 0)
}

fn tell(what: &str, outcome: Result<String, String>) -> bool {
    let (status, word) =
        if outcome.is_ok() { (Status::Passed, "ok") } else { (Status::Failed, "problem") };
    let (style, detail) = (console::colour(status), outcome.unwrap_or_else(|cause| cause));
    let colon = if detail.is_empty() { "" } else { ": " };
    console::print(&format!("{style}{word:<8}{style:#} {what}{colon}{detail}\n"));
    status == Status::Passed
}
