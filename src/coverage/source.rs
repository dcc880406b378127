//! A script's text, and where its lines and those of its sources lie in it.

use std::ops::Range;
use std::sync::OnceLock;

use sourcemap::{SourceMap, Token};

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
            let brackets = b"{}),;]".map(u16::from);
            let is_code = |offset: usize| !brackets.contains(&units[offset]);
            // These stand before the function whose count their line should have.
            let keywords = ["export ", "default "].map(|word| Vec::from_iter(word.encode_utf16()));
            let is_keyword =
                |offset: usize| keywords.iter().any(|it| units[offset..].starts_with(it));
            // A bundler lays its own code to the very start of a source.
            let is_at_comment = |token: &Token| {
                let source = || map.get_source_contents(token.get_src_id()).unwrap_or_default();
                token.get_src() == (0, 0) && ["//", "/*"].iter().any(|it| source().starts_with(it))
            };
            let tokens = map.tokens().filter(|token| token.has_source() && !is_at_comment(token));
            let marks = tokens.filter_map(|token| {
                let generated = self.lines().get(token.get_dst_line() as usize)?;
                // A bundler may put a line's mark before its indentation.
                let offset =
                    (generated.start + token.get_dst_col() as usize).max(generated.code.start);
                let (source, line) = (token.get_src_id(), token.get_src_line());
                (offset < generated.code.end
                    && is_code(offset)
                    && !is_keyword(offset)
                    && line < MOST_LINES)
                    .then_some(Mark { offset, source, line })
            });
            let mut marks: Vec<_> = marks.collect();
            marks.sort_by_key(|mark| mark.offset);
            marks
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_not_counted_for_its_export_or_for_a_bundlers_own_code() {
        let mut map = sourcemap::SourceMapBuilder::new(None);
        let own = map.add_source("a.ts");
        map.set_source_contents(own, Some("// Note\nexport function f() {}"));
        for (column, line, source_column) in [(0, 0, 0), (5, 1, 0), (12, 1, 7)] {
            map.add_raw(0, column, line, source_column, Some(own), None, false);
        }
        let blocks = [(0, 1), (12, 0)].map(|(start_offset, count)| Block {
            start_offset,
            end_offset: 27,
            count,
        });
        let source = Source::new("g(); export function f() {}".to_owned());
        assert_eq!(source.mapped_hits(&map.into_sourcemap(), &blocks), [[(2, 0)]]);
    }
}
