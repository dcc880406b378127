//! Splits a suite between machines. Each works out the same split by itself.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;

use crate::record::{RunRecord, Shard};
use crate::report::digest;

/// The names of shard `index`, from 1, of `count`. Times come from the `previous` run.
pub fn split(
    scripts: &BTreeMap<String, PathBuf>,
    (index, count): (usize, usize),
    previous: Option<&RunRecord>,
) -> (BTreeSet<String>, Shard) {
    let timed =
        previous.iter().flat_map(|record| &record.scripts).filter(|it| it.status.has_ended());
    let times: HashMap<_, _> = timed.map(|entry| (&entry.name, entry.duration_ms)).collect();
    let usual = times.values().sum::<u64>().checked_div(times.len() as u64).unwrap_or(0);
    let mut names = Vec::from_iter(
        scripts.keys().map(|name| (Reverse(1 + times.get(name).unwrap_or(&usual)), name)),
    );
    names.sort();

    // The longest script that is left goes to the shard that has the least to do.
    let (mut loads, mut own, mut plan) = (vec![0; count], BTreeSet::new(), String::new());
    for (Reverse(time), name) in names {
        let lightest = (0..count).min_by_key(|shard| loads[*shard]).unwrap_or(0);
        loads[lightest] += time;
        plan += &format!("{lightest} {}\n", name.replace('\\', "/"));
        own.extend((lightest + 1 == index).then(|| name.clone()));
    }
    (own, Shard { index, count, split: digest(&plan), sources: Some(sources(scripts)) })
}

/// Tells two versions of a suite apart where no commit does. Line ends differ between checkouts.
fn sources(scripts: &BTreeMap<String, PathBuf>) -> String {
    let text = |file| fs::read_to_string(file).unwrap_or_default().replace('\r', "");
    digest(&String::from_iter(scripts.values().map(|file| digest(&text(file)))))
}
