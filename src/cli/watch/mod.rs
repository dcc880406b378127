//! `--watch`: runs again whenever a file changes, in the same browser.

mod during;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clap::ArgMatches;
use walkdir::{DirEntry, WalkDir};

use super::run::run_once;
use super::{paths, resolve};
use crate::app::Source;
use crate::record::Exit;
use crate::report::{Exports, is_report_file, is_report_folder};
use crate::script::has_script_extension;
use crate::settings::FILE;
use crate::suite::{Host, Refusal, discover, is_left_out};
use crate::{console, ending};
use during::DuringRuns;

const POLL_INTERVAL: Duration = Duration::from_millis(150);

/// Each file's time and size.
type Stamps = BTreeMap<PathBuf, (SystemTime, u64)>;

/// The files that are looked at. All paths are real ones.
struct Watched {
    places: Vec<PathBuf>,
    /// The folders above the scripts. No other report folder is searched.
    with_scripts: BTreeSet<PathBuf>,
    exports: Exports,
    state_dir: PathBuf,
}

pub fn watch(matches: &ArgMatches) -> Result<Exit, Refusal> {
    let (mut host, mut changed, mut during) = (None, Vec::new(), DuringRuns::default());
    let mut watched = Watched::of(matches)?;
    loop {
        let before = watched.stamps();
        run_once(matches, &changed, &mut host).unwrap_or_else(ending::refuse);
        let known = watched.stamps();
        let was_whole = changed.is_empty() || !changed.iter().all(|it| has_script_extension(it));
        let is_passing = |path: &PathBuf| before.contains_key(path) != known.contains_key(path);
        let differing = differences(&before, &known).map(|path| (real(path), is_passing(path)));
        changed = during.saved(differing.collect(), was_whole);
        console::print("watching for changes; Ctrl-C ends\n");
        let mut now = known.clone();
        // An editor or a build writes in several steps.
        loop {
            if let Some(exit) = host.as_ref().and_then(Host::signalled) {
                return Ok(exit);
            }
            std::thread::sleep(POLL_INTERVAL);
            let is_still = std::mem::replace(&mut now, watched.stamps()) == now;
            if is_still && (now != known || !changed.is_empty()) {
                break;
            }
        }
        let since = Vec::from_iter(differences(&known, &now).map(|path| real(path)));
        if !since.is_empty() {
            during.rested(&since);
        }
        changed.extend(since);
        if changed.iter().any(|path| path.ends_with(FILE)) {
            watched = Watched::of(matches).unwrap_or(watched);
            host = None;
        }
    }
}

fn differences<'a>(one: &'a Stamps, other: &'a Stamps) -> impl Iterator<Item = &'a PathBuf> {
    let all = BTreeSet::from_iter(one.keys().chain(other.keys()));
    all.into_iter().filter(|path| one.get(*path) != other.get(*path))
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default()
}

impl Watched {
    fn of(matches: &ArgMatches) -> Result<Watched, Refusal> {
        let settings = resolve(matches)?;
        let scripts = discover(&paths(matches), &settings).unwrap_or_default().scripts;
        let above = |file: &PathBuf| Vec::from_iter(real(file).ancestors().map(Path::to_owned));
        let served =
            if let Some(Source::Folder(folder)) = settings.app { Some(folder) } else { None };
        let places = [settings.root, FILE.into()].into_iter().chain(served).chain(paths(matches));
        Ok(Watched {
            places: places.map(|place| real(&place)).collect(),
            with_scripts: scripts.values().flat_map(above).collect(),
            exports: settings.report.exports,
            state_dir: real(&settings.state_dir),
        })
    }

    fn stamps(&self) -> Stamps {
        let mut stamps = Stamps::new();
        for place in &self.places {
            let mut has_report = false;
            let is_searched = |entry: &DirEntry| {
                let is_report = entry.file_type().is_dir() && is_report_folder(entry.path());
                let is_searched = entry.depth() == 0
                    || !(is_left_out(entry)
                        || entry.path() == self.state_dir
                        || (is_report && !self.with_scripts.contains(entry.path())));
                has_report |= is_report && is_searched;
                is_searched
            };
            let walk = WalkDir::new(place).follow_links(true).into_iter().filter_entry(is_searched);
            let mut found = Vec::from_iter(walk.flatten().filter_map(stamp));
            found.retain(|(path, _)| !(has_report && is_report_file(path)));
            stamps.extend(found);
        }
        self.exports.files().for_each(|export| _ = stamps.remove(&real(export)));
        stamps
    }
}

fn stamp(entry: DirEntry) -> Option<(PathBuf, (SystemTime, u64))> {
    let metadata = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
    Some((entry.into_path(), (metadata.modified().ok()?, metadata.len())))
}
