//! `--watch`: runs again whenever a file changes, in the same browser.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use clap::ArgMatches;
use walkdir::WalkDir;

use super::run::run_once;
use super::{paths, resolve};
use crate::app::Source;
use crate::record::Exit;
use crate::script::has_script_extension;
use crate::settings::FILE;
use crate::suite::{Host, Refusal, is_left_out};
use crate::{console, ending};

const POLL_INTERVAL: Duration = Duration::from_millis(150);

/// Each file's time and size.
type Stamps = BTreeMap<PathBuf, (SystemTime, u64)>;

pub fn watch(matches: &ArgMatches) -> Result<Exit, Refusal> {
    let (mut host, mut changed_scripts) = (None, Vec::new());
    let mut places = places(matches)?;
    loop {
        let mut known = stamps(&places);
        run_once(matches, &changed_scripts, &mut host).unwrap_or_else(ending::refuse);
        // A run may write files itself, but no scripts.
        known.retain(|path, _| has_script_extension(path));
        known.extend(stamps(&places).into_iter().filter(|(path, _)| !has_script_extension(path)));
        console::print("watching for changes; Ctrl-C ends\n");
        let mut now = known.clone();
        // An editor or a build writes in several steps.
        loop {
            if let Some(exit) = host.as_ref().and_then(Host::signalled) {
                return Ok(exit);
            }
            std::thread::sleep(POLL_INTERVAL);
            if std::mem::replace(&mut now, stamps(&places)) == now && now != known {
                break;
            }
        }
        let changed =
            now.keys().chain(known.keys()).filter(|path| now.get(*path) != known.get(*path));
        changed_scripts = changed
            .filter_map(|path| path.canonicalize().or(std::path::absolute(path)).ok())
            .collect();
        if changed_scripts.iter().any(|path| path.ends_with(FILE)) {
            places = self::places(matches).unwrap_or(places);
            host = None;
        }
    }
}

fn places(matches: &ArgMatches) -> Result<Vec<PathBuf>, Refusal> {
    let settings = resolve(matches)?;
    let served = if let Some(Source::Folder(folder)) = settings.app { Some(folder) } else { None };
    Ok([settings.root, FILE.into()].into_iter().chain(served).chain(paths(matches)).collect())
}

fn stamps(places: &[PathBuf]) -> Stamps {
    let walk = |place| {
        WalkDir::new(place)
            .follow_links(true)
            .into_iter()
            .filter_entry(|it| it.depth() == 0 || !is_left_out(it))
    };
    let stamp = |entry: walkdir::DirEntry| {
        let metadata = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((entry.into_path(), (metadata.modified().ok()?, metadata.len())))
    };
    places.iter().flat_map(walk).flatten().filter_map(stamp).collect()
}
