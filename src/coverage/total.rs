//! Adds up the coverage of a run's scripts, file by file.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use globset::GlobSet;
use sha2::{Digest, Sha256};

use super::naming::{Located, Served, is_library, locate};
use super::source::Hits;
use super::{Collected, Ran, script};
use crate::record::coverage::{Coverage, CoveredFile, SourceCoverage, Total};
use crate::redact::{Clean, Redactor, Secret};

/// A file whose lines are this long on average is minified, and its text would help nobody.
const MINIFIED: usize = 500;

/// The files that a script's code stands for, in the order of its map's sources. `None` is left out.
/// Each comes with the tokens that its text spells.
type Files = Vec<Option<(CoveredFile, Vec<Secret>)>>;

/// A script's hash, the path of its URL, and whether its source map was read.
type Key = (String, String, bool);

pub struct Tally {
    exclude: GlobSet,
    /// They have no hits.
    files: Mutex<HashMap<Key, Arc<OnceLock<Files>>>>,
    total: Mutex<Total>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Tally {
    pub fn new(exclude: GlobSet) -> Tally {
        Tally { exclude, files: Mutex::default(), total: Mutex::default() }
    }

    pub fn take(&self) -> Total {
        std::mem::take(&mut lock(&self.total))
    }

    /// Adds one script's coverage, and returns it as coverage.json has it, with the tokens that its
    /// sources spell.
    pub fn add(
        &self,
        collected: &Collected,
        served: Option<&Served>,
        redactor: &Redactor,
    ) -> (Coverage, Vec<Secret>) {
        let mut tokens = Vec::new();
        let (mut sources, mut warnings) =
            (BTreeMap::<Clean, SourceCoverage>::new(), BTreeSet::new());
        for ran in collected.scripts.iter().filter(|ran| ran.is_own) {
            let map = ran.map.as_ref().and_then(|map| map.content.as_deref());
            let key = (ran.hash.clone(), path_of(&ran.url).to_owned(), map.is_some());
            let cell = lock(&self.files).entry(key).or_default().clone();
            let files = cell.get_or_init(|| self.files_of(ran, served, redactor));
            tokens.extend(files.iter().flatten().flat_map(|(_, tokens)| tokens).cloned());
            let blocks = ran.counts.blocks();
            let hits = match map {
                Some(map) => ran.source.mapped_hits(map, &blocks),
                None => vec![shifted(ran.source.hits(&blocks), ran.start.0)],
            };
            if map.is_none() && ran.map.is_some() && files.iter().any(Option::is_some) {
                let text = format!(
                    "The source map of {} cannot be read, so its own lines are counted.",
                    path_of(&ran.url)
                );
                warnings.insert(redactor.clean(&text));
            }
            for (file, hits) in files.iter().zip(hits).filter(|(_, hits)| !hits.is_empty()) {
                let Some((file, _)) = file else { continue };
                lock(&self.total).add(file, &hits);
                if map.is_some() {
                    sources.entry(file.path.clone()).or_default().add(&hits);
                }
            }
        }
        lock(&self.total).warnings.extend(warnings.iter().cloned());
        (Coverage { sources, warnings, ..script::mask(collected, redactor) }, tokens)
    }

    fn files_of(&self, ran: &Ran, served: Option<&Served>, redactor: &Redactor) -> Files {
        let file = |located: Located| {
            let is_excluded =
                Path::new(&located.path).ancestors().any(|it| self.exclude.is_match(it));
            (!is_excluded).then(|| describe(located, redactor))
        };
        if let Some((base, map)) =
            ran.map.as_ref().and_then(|map| Some((&map.url, map.content.as_ref()?)))
        {
            let source = |(id, name): (u32, &str)| {
                let name = Some(name).filter(|name| !is_library(name))?;
                file(locate(base, name, map.get_source_contents(id), served))
            };
            return (0..).zip(map.sources()).map(source).collect();
        }
        // A server may put anything into a page's own scripts, so they are shown only from disk.
        let text = (ran.start == (0, 0)).then_some(&*ran.source.text);
        vec![file(locate(&ran.url, "", text, served))]
    }
}

fn describe(
    Located { path, on_disk, text }: Located,
    redactor: &Redactor,
) -> (CoveredFile, Vec<Secret>) {
    let digest = text.as_ref().map(|text| format!("{:.16x}", Sha256::digest(text)));
    let readable = text.filter(|text| text.len() / text.lines().count().max(1) < MINIFIED);
    let (source, tokens) = readable.map(|text| redactor.clean_code(&text)).unzip();
    let file = CoveredFile {
        path: redactor.clean(&path),
        digest: digest.unwrap_or_default(),
        on_disk: on_disk.map(|file| crate::record::visible(&file.to_string_lossy())),
        lines: BTreeMap::new(),
        source,
    };
    (file, tokens.unwrap_or_default())
}

fn shifted(hits: Hits, lines: u32) -> Hits {
    hits.into_iter().map(|(number, count)| (number + lines as usize, count)).collect()
}

fn path_of(url: &str) -> &str {
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let path = after_scheme.find('/').map_or(after_scheme, |slash| &after_scheme[slash..]);
    path.split(['?', '#']).next().unwrap_or(path)
}
