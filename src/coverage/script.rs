//! Turns what the page collected into coverage.json's record.

use std::collections::BTreeMap;

use super::counts::Block;
use super::{Collected, Ran};
use crate::record::coverage::{
    CountedRange, Coverage, FunctionCoverage, ScriptCoverage, SheetCoverage,
};
use crate::redact::{Clean, Redactor};

pub fn mask(collected: &Collected, redactor: &Redactor) -> Coverage {
    let mut scripts = BTreeMap::new();
    for ran in &collected.scripts {
        // The inline scripts of a page share its URL.
        let url = redactor.clean(&ran.url);
        let mut keys = [url.clone()]
            .into_iter()
            .chain((2_usize..).map(|number| Clean::of(&[&url, &" (", &number, &")"])));
        let key = keys.find(|key| !scripts.contains_key(key)).unwrap_or_default();
        scripts.insert(key, script_coverage(url, ran, redactor));
    }
    let css = collected.sheets.iter().map(|((url, _), usage)| {
        let ranges: Vec<_> = usage
            .used
            .iter()
            .map(|(&start_offset, &end_offset)| CountedRange { start_offset, end_offset, count: 1 })
            .collect();
        // Rules nest, as in `@media`.
        let (used_bytes, _) = ranges.iter().fold((0, 0), |(used, counted_to), range| {
            (
                used + range.end_offset.saturating_sub(range.start_offset.max(counted_to)),
                range.end_offset.max(counted_to),
            )
        });
        SheetCoverage { url: redactor.clean(url), ranges, used_bytes, total_bytes: usage.length }
    });
    Coverage {
        name: "final",
        timestamp: jiff::Timestamp::now(),
        scripts,
        css: css.collect(),
        sources: BTreeMap::new(),
        warnings: Default::default(),
    }
}

fn script_coverage(
    url: Clean,
    Ran { source, counts, .. }: &Ran,
    redactor: &Redactor,
) -> ScriptCoverage {
    let range = |&Block { start_offset, end_offset, count }: &Block| CountedRange {
        start_offset,
        end_offset,
        count,
    };
    // A bundle has tens of thousands, which are masked far sooner together.
    let names: String = counts
        .functions()
        .flat_map(|(name, _)| [name.lines().next().unwrap_or_default(), "\n"])
        .collect();
    let functions: Vec<_> =
        (counts.functions().zip(redactor.clean_code(&names).0.lines_trimmed(|name| name)))
            .map(|((_, blocks), name)| FunctionCoverage {
                name,
                start_line: source.line_at(blocks[0].start_offset),
                end_line: source.line_at(blocks[0].end_offset.saturating_sub(1)),
                hit_count: blocks[0].count,
                ranges: blocks.iter().map(range).collect(),
            })
            .collect();
    let byte_ranges =
        functions.iter().flat_map(|function| function.ranges.iter().copied()).collect();
    ScriptCoverage {
        url,
        lines: source.hits(&counts.blocks()).into_iter().collect(),
        byte_ranges,
        functions,
    }
}
