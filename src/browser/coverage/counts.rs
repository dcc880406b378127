//! Turns V8's nested block counts into counts by line, and adds up several takes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Function {
    pub function_name: String,
    /// The whole function, then the blocks whose count differs from what surrounds them.
    pub ranges: Vec<Block>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Block {
    pub start_offset: usize,
    pub end_offset: usize,
    pub count: u64,
}

/// Sorts a block before those inside it.
type Position = (usize, Reverse<usize>);

impl Block {
    fn contains(&self, other: &Block) -> bool {
        self.start_offset <= other.start_offset && other.end_offset <= self.end_offset
    }

    fn outermost_first(&self) -> Position {
        (self.start_offset, Reverse(self.end_offset))
    }
}

/// The lines that are not blank: each one's number, and its text's place in UTF-16 units.
#[derive(Default)]
pub struct Lines(Vec<(usize, Range<usize>)>);

impl Lines {
    pub fn of(source: &str) -> Lines {
        let units =
            |text: &str| if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
        let mut lines = Vec::new();
        let mut offset = 0;
        for (number, line) in (1..).zip(source.split_inclusive('\n')) {
            let end = offset + units(line.trim_end());
            if end > offset {
                lines.push((number, end - units(line.trim())..end));
            }
            offset += units(line);
        }
        Lines(lines)
    }

    /// The positions in this list of the lines that lie wholly in `block`.
    fn within(&self, block: &Block) -> Range<usize> {
        let first = self.0.partition_point(|(_, text)| text.start < block.start_offset);
        first..self.0.partition_point(|(_, text)| text.end <= block.end_offset).max(first)
    }

    fn number_at(&self, offset: usize) -> usize {
        let after = self.0.partition_point(|(_, text)| text.start <= offset);
        after.checked_sub(1).map_or(1, |index| self.0[index].0)
    }
}

pub struct ScriptCounts {
    lines: Arc<Lines>,
    hits: Vec<u64>,
    /// Keyed by place and name: a script that is one function shares its place.
    functions: BTreeMap<(Position, String), Vec<Block>>,
}

impl ScriptCounts {
    pub(super) fn new(lines: Arc<Lines>) -> ScriptCounts {
        ScriptCounts { hits: vec![0; lines.0.len()], lines, functions: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, functions: Vec<Function>) {
        // A line takes the count of the innermost block that holds all of it.
        let mut blocks: Vec<_> = functions.iter().flat_map(|function| &function.ranges).collect();
        blocks.sort_by_key(|block| block.outermost_first());
        let mut hits = vec![0; self.hits.len()];
        for block in blocks {
            hits[self.lines.within(block)].fill(block.count);
        }
        self.hits.iter_mut().zip(hits).for_each(|(total, hits)| *total += hits);

        for Function { function_name, ranges } in functions {
            let Some(whole) = ranges.first() else { continue };
            let known = self.functions.entry((whole.outermost_first(), function_name)).or_default();
            *known = if known.is_empty() { ranges } else { sum(known, &ranges) };
        }
    }

    /// Hits by line number.
    pub fn lines(&self) -> impl Iterator<Item = (usize, u64)> {
        self.lines.0.iter().map(|(number, _)| *number).zip(self.hits.iter().copied())
    }

    /// Each function's name, first and last line, and blocks, of which the first is the whole.
    pub fn functions(&self) -> impl Iterator<Item = (&str, (usize, usize), &[Block])> {
        self.functions.iter().map(|((_, name), blocks)| {
            let last = blocks[0].end_offset.saturating_sub(1);
            (
                name.as_str(),
                (self.lines.number_at(blocks[0].start_offset), self.lines.number_at(last)),
                &blocks[..],
            )
        })
    }
}

/// A block that one take does not list has, there, the count of what surrounds it.
fn sum(first: &[Block], second: &[Block]) -> Vec<Block> {
    let count_in = |take: &[Block], block: &Block| {
        take.iter().rfind(|outer| outer.contains(block)).map_or(0, |outer| outer.count)
    };
    let mut blocks = [first, second].concat();
    blocks.sort_by_key(Block::outermost_first);
    blocks.dedup_by_key(|block| block.outermost_first());
    blocks
        .iter()
        .map(|block| Block { count: count_in(first, block) + count_in(second, block), ..*block })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks(ranges: &[(usize, usize, u64)]) -> Vec<Block> {
        ranges
            .iter()
            .map(|&(start_offset, end_offset, count)| Block { start_offset, end_offset, count })
            .collect()
    }

    #[test]
    fn takes_add_up_by_line_and_by_block() {
        let mut counts = ScriptCounts::new(Lines::of("'😀'\n\n  a()\n  b()\n").into());
        for take in [[(0, 18, 1), (8, 11, 0)], [(0, 18, 2), (14, 17, 0)]] {
            counts.add(vec![Function { function_name: String::new(), ranges: blocks(&take) }]);
        }
        assert_eq!(counts.lines().collect::<Vec<_>>(), [(1, 3), (3, 2), (4, 1)]);
        assert_eq!(
            counts.functions().next(),
            Some(("", (1, 4), &blocks(&[(0, 18, 3), (8, 11, 2), (14, 17, 1)])[..]))
        );
    }
}
