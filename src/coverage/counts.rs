//! V8's nested block counts, added up over several takes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Function {
    pub function_name: String,
    /// The whole function, then the blocks whose count differs from what surrounds them.
    pub ranges: Vec<Block>,
}

/// Offsets count UTF-16 units.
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
    fn outermost_first(&self) -> Position {
        (self.start_offset, Reverse(self.end_offset))
    }
}

/// Keyed by place and name: a script that is one function shares its place.
#[derive(Default)]
pub struct Counts(BTreeMap<(Position, String), Vec<Block>>);

impl Counts {
    pub fn add(&mut self, functions: Vec<Function>) {
        for Function { function_name, mut ranges } in functions {
            let Some(whole) = ranges.first().copied() else { continue };
            ranges.sort_by_key(Block::outermost_first);
            let known = self.0.entry((whole.outermost_first(), function_name)).or_default();
            *known = if known.is_empty() { ranges } else { sum(known, &ranges) };
        }
    }

    /// Each function's name and blocks, of which the first is the whole.
    pub(super) fn functions(&self) -> impl Iterator<Item = (&str, &[Block])> {
        self.0.iter().map(|((_, name), blocks)| (name.as_str(), &blocks[..]))
    }

    /// All blocks, each before those inside it.
    pub(super) fn blocks(&self) -> Vec<Block> {
        let mut blocks: Vec<_> = self.0.values().flatten().copied().collect();
        blocks.sort_by_key(Block::outermost_first);
        blocks
    }
}

/// Finds the count of the innermost block around each of a series of places, in one pass.
pub(super) struct Sweep<'a> {
    ahead: &'a [Block],
    open: Vec<&'a Block>,
}

impl<'a> Sweep<'a> {
    /// `blocks` come each before those inside it.
    pub fn new(blocks: &'a [Block]) -> Sweep<'a> {
        Sweep { ahead: blocks, open: Vec::new() }
    }

    /// No `start` may lie before an earlier one.
    pub fn count(&mut self, start: usize, end: usize) -> u64 {
        while let Some((next, rest)) =
            self.ahead.split_first().filter(|(it, _)| it.start_offset <= start)
        {
            while self.open.pop_if(|block| block.end_offset <= next.start_offset).is_some() {}
            self.open.push(next);
            self.ahead = rest;
        }
        while self.open.pop_if(|block| block.end_offset <= start).is_some() {}
        self.open.iter().rfind(|block| end <= block.end_offset).map_or(0, |block| block.count)
    }

    /// The highest count at any of `offsets`, which rise. It looks once between two edges of blocks.
    pub fn highest(&mut self, mut offsets: &[u32]) -> u64 {
        let mut highest = 0;
        while let [first, ..] = *offsets {
            highest = highest.max(self.count(first as usize, first as usize + 1));
            let opens = self.ahead.first().map_or(usize::MAX, |block| block.start_offset);
            let edge = self.open.last().map_or(opens, |block| block.end_offset.min(opens));
            offsets = &offsets[offsets.partition_point(|offset| (*offset as usize) < edge)..];
        }
        highest
    }
}

/// A block that one take does not list has, there, the count of what surrounds it.
fn sum(first: &[Block], second: &[Block]) -> Vec<Block> {
    let mut blocks = [first, second].concat();
    blocks.sort_by_key(Block::outermost_first);
    blocks.dedup_by_key(|block| block.outermost_first());
    let mut sweeps = [Sweep::new(first), Sweep::new(second)];
    for block in &mut blocks {
        block.count =
            sweeps.iter_mut().map(|take| take.count(block.start_offset, block.end_offset)).sum();
    }
    blocks
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::coverage::Source;

    fn blocks(ranges: &[(usize, usize, u64)]) -> Vec<Block> {
        ranges
            .iter()
            .map(|&(start_offset, end_offset, count)| Block { start_offset, end_offset, count })
            .collect()
    }

    #[test]
    fn takes_add_up_by_line_and_by_block() {
        let mut counts = Counts::default();
        for take in [[(0, 18, 1), (8, 11, 0)], [(0, 18, 2), (14, 17, 0)]] {
            counts.add(vec![Function { function_name: String::new(), ranges: blocks(&take) }]);
        }
        assert_eq!(counts.blocks(), blocks(&[(0, 18, 3), (8, 11, 2), (14, 17, 1)]));
        let source = Source::new("'😀'\n\n  a()\n  b()\n".to_owned());
        assert_eq!(source.hits(&counts.blocks()), [(1, 3), (3, 2), (4, 1)]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn skipping_to_the_next_edge_misses_no_count(
            ranges in prop::collection::vec((0..30_usize, 0..20_usize, 0..9_u64), 0..8),
            offsets in prop::collection::btree_set(0..50_u32, 0..20),
        ) {
            let mut all = blocks(&Vec::from_iter(ranges.into_iter().map(|(at, length, count)| (at, at + length, count))));
            all.sort_by_key(Block::outermost_first);
            let (mut skipping, mut plain) = (Sweep::new(&all), Sweep::new(&all));
            for stretch in Vec::from_iter(offsets).chunks(7) {
                let each = stretch.iter().map(|at| plain.count(*at as usize, *at as usize + 1));
                prop_assert_eq!(Some(skipping.highest(stretch)), each.max());
            }
        }
    }
}
