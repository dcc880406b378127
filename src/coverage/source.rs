//! A script's text, and where its lines and those of its sources lie in it.

use std::ops::Range;
use std::sync::OnceLock;

use sourcemap::SourceMap;

use super::counts::{Block, Sweep};

/// Hits by line number, in order.
pub type Hits = Vec<(usize, u64)>;

/// What is worked out from the text is worked out once, however many scripts load it.
#[derive(Default)]
pub struct Source {
    pub text: String,
    lines: OnceLock<Vec<Line>>,
    marks: OnceLock<Vec<Mark>>,
}

/// Offsets count UTF-16 units.
struct Line {
    start: usize,
    /// Without the white space around it.
    code: Range<usize>,
}

/// A place in the text, and the line of a source that it was made from.
struct Mark {
    offset: usize,
    source: u32,
    line: u32,
}

impl Source {
    pub fn new(text: String) -> Source {
        Source { text, ..Source::default() }
    }

    fn lines(&self) -> &[Line] {
        self.lines.get_or_init(|| {
            let units =
                |text: &str| if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
            let mut next = 0;
            let line = |text: &str| {
                let (start, end) = (next, next + units(text.trim_end()));
                next += units(text);
                Line { start, code: end - units(text.trim())..end }
            };
            self.text.split_inclusive('\n').map(line).collect()
        })
    }

    pub(super) fn line_at(&self, offset: usize) -> usize {
        self.lines().partition_point(|line| line.start <= offset).max(1)
    }

    /// A line that is not blank has the count of the innermost block that holds all of it.
    pub(super) fn hits(&self, blocks: &[Block]) -> Hits {
        let mut sweep = Sweep::new(blocks);
        let filled = (1..).zip(self.lines()).filter(|(_, line)| !line.code.is_empty());
        filled.map(|(number, line)| (number, sweep.count(line.code.start, line.code.end))).collect()
    }

    /// For each of the map's sources. A line there has the highest count of the code made from it.
    pub(super) fn mapped_hits(&self, map: &SourceMap, blocks: &[Block]) -> Vec<Hits> {
        let mut by_line = vec![Vec::<Option<u64>>::new(); map.get_source_count() as usize];
        let mut sweep = Sweep::new(blocks);
        for Mark { offset, source, line } in self.marks(map) {
            let Some(lines) = by_line.get_mut(*source as usize) else { continue };
            lines.resize(lines.len().max(*line as usize + 1), None);
            let hits = &mut lines[*line as usize];
            *hits = Some(sweep.count(*offset, offset + 1)).max(*hits);
        }
        let hits = |lines: Vec<_>| {
            (1..)
                .zip(lines)
                .filter_map(|(number, hits): (_, Option<_>)| Some((number, hits?)))
                .collect()
        };
        by_line.into_iter().map(hits).collect()
    }

    fn marks(&self, map: &SourceMap) -> &[Mark] {
        /// A map that names a later line is taken to be damaged.
        const MOST_LINES: u32 = 2_000_000;
        self.marks.get_or_init(|| {
            let units: Vec<_> = self.text.encode_utf16().collect();
            // A bracket or comma does not run, and often lies just outside the block that it ends.
            let is_code = |offset: usize| {
                !"{}),;]".contains(char::from_u32(units[offset].into()).unwrap_or('a'))
            };
            let marks = map.tokens().filter(|token| token.has_source()).filter_map(|token| {
                let generated = self.lines().get(token.get_dst_line() as usize)?;
                // A bundler may put a line's mark before its indentation.
                let offset =
                    (generated.start + token.get_dst_col() as usize).max(generated.code.start);
                let (source, line) = (token.get_src_id(), token.get_src_line());
                (offset < generated.code.end && is_code(offset) && line < MOST_LINES)
                    .then_some(Mark { offset, source, line })
            });
            let mut marks: Vec<_> = marks.collect();
            marks.sort_by_key(|mark| mark.offset);
            marks
        })
    }
}
