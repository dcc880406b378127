//! `cdptest doctor`: tries each thing that a run with these settings needs.

use clap::ArgMatches;

use super::run::load;
use super::{probe, resolve};
use crate::console;
use crate::record::{Exit, Status};
use crate::report::{Claim, text};
use crate::suite::Refusal;

pub fn doctor(matches: &ArgMatches) -> Result<Exit, Refusal> {
    let settings = resolve(matches)?;
    let folder = &settings.report.folder;
    let claimed = Claim::take(folder, "", "", &[], || {}).map_err(|error| error.to_string());
    let mut is_well = tell("report folder", claimed.map(|_| console::shown(folder)));
    let scripts = load(matches, resolve(matches)?, &[])
        .map_err(|refusal| refusal.message)
        .and_then(|suite| match suite.rejections().count() {
            0 => Ok(text::scripts(suite.names().len())),
            invalid => Err(format!("{invalid} invalid; `cdptest check` says why")),
        });
    // A project that has no scripts yet is not ill.
    tell("scripts", scripts);
    let app = settings.app.is_some().then_some(probe::APP);
    let probes = Vec::from_iter([probe::BROWSER, probe::FONTS].into_iter().chain(app));
    for (name, outcome) in probe::run(&probes, settings, &mut None)? {
        is_well &= tell(&name, outcome);
    }
    if which::which("ffmpeg").is_err() {
        console::print("note     ffmpeg is not on PATH; only WebM recordings need it\n");
    }
    Ok(if is_well { Exit::Success } else { Exit::CouldNotTest })
}

fn tell(what: &str, outcome: Result<String, String>) -> bool {
    let (status, word) =
        if outcome.is_ok() { (Status::Passed, "ok") } else { (Status::Failed, "problem") };
    let (style, detail) = (console::colour(status), outcome.unwrap_or_else(|cause| cause));
    let colon = if detail.is_empty() { "" } else { ": " };
    console::print(&format!("{style}{word:<8}{style:#} {what}{colon}{detail}\n"));
    status == Status::Passed
}
