//! A run that is one part of a suite, and what is wrong with a set of such parts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
    /// The same for all shards that divided the same scripts in the same way.
    pub split: String,
    /// The same for all shards whose suites had the same text.
    pub sources: Option<String>,
}

impl Shard {
    pub const MOST: usize = 10_000;

    /// Names the shards that are missing or doubled. Each comes with the name of its report.
    pub fn gaps<'a>(shards: impl Iterator<Item = (&'a Shard, &'a str)>) -> Vec<String> {
        let mut splits = BTreeMap::<_, BTreeMap<usize, Vec<&str>>>::new();
        for (Shard { index, count, split, .. }, report) in shards {
            splits.entry((*count, split)).or_default().entry(*index).or_default().push(report);
        }
        let mut gaps = Vec::new();
        for ((count, _), reports) in &splits {
            let whose = match reports.values().flatten().next().filter(|_| splits.len() > 1) {
                Some(report) => format!(
                    " beside {report}; the other reports have other scripts, or another `--previous`"
                ),
                None => String::new(),
            };
            for index in 1..=Shard::MOST.min(*count) {
                match reports.get(&index).map_or(&[][..], Vec::as_slice) {
                    [] => gaps.push(format!("shard {index} of {count} is missing{whose}")),
                    [_] => {}
                    all => gaps
                        .push(format!("shard {index} of {count} is doubled: {}", all.join(", "))),
                }
            }
        }
        gaps
    }
}
