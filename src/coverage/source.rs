//! A script's text, and where its lines and those of its sources lie in it.

use std::ops::Range;
use std::sync::OnceLock;

use sourcemap::{RawToken, SourceMap};

use super::counts::{Block, Sweep};

/// Hits by line number, in order.
pub type Hits = Vec<(usize, u64)>;

/// What is worked out from the text is worked out once, however many scripts load it.
#[derive(Default)]
pub struct Source {
    pub text: String,
    lines: OnceLock<Vec<Line>>,
    stretches: OnceLock<Vec<Stretch>>,
}

/// Offsets count UTF-16 units.
struct Line {
    start: usize,
    /// Without the white space around it.
    code: Range<usize>,
}

/// Places that follow each other in the text, and the line of a source that they were made from.
/// Some maps mark every character.
struct Stretch {
    offsets: Vec<u32>,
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
        for Stretch { offsets, source, line } in self.stretches(map) {
            let Some(lines) = by_line.get_mut(*source as usize) else { continue };
            lines.resize(lines.len().max(*line as usize + 1), None);
            let hits = &mut lines[*line as usize];
            *hits = Some(sweep.highest(offsets)).max(*hits);
        }
        let hits = |lines: Vec<_>| {
            (1..)
                .zip(lines)
                .filter_map(|(number, hits): (_, Option<_>)| Some((number, hits?)))
                .collect()
        };
        by_line.into_iter().map(hits).collect()
    }

    fn stretches(&self, map: &SourceMap) -> &[Stretch] {
        /// A map that names a later line is taken to be damaged.
        const MOST_LINES: u32 = 2_000_000;
        self.stretches.get_or_init(|| {
            let units = Vec::from_iter(self.text.encode_utf16());
            let (units, lines) = (&units[..], self.lines());
            // A bundler lays its own code to the very start of a source.
            let starts_with_comment = |source| {
                let text = map.get_source_contents(source).unwrap_or_default();
                text.starts_with("//") || text.starts_with("/*")
            };
            let mut stretches = Vec::<Stretch>::new();
            // They come in the order of the text.
            for token in map.tokens() {
                let RawToken { dst_line, dst_col, src_id: source, src_line: line, src_col, .. } =
                    token.get_raw_token();
                let Some(Line { start, code }) = lines.get(dst_line as usize) else { break };
                // A bundler may put a line's mark before its indentation.
                let offset = code.start.max(start + dst_col as usize);
                let counts = token.has_source()
                    && line < MOST_LINES
                    && offset < code.end
                    && runs_at(units, offset)
                    && !(line == 0 && src_col == 0 && starts_with_comment(source));
                match stretches.last_mut() {
                    _ if !counts => {}
                    Some(last) if last.line == line && last.source == source => {
                        last.offsets.push(offset as u32)
                    }
                    _ => stretches.push(Stretch { offsets: vec![offset as u32], source, line }),
                }
            }
            stretches
        })
    }
}

/// Whether the count at this place says anything of its line.
fn runs_at(units: &[u16], offset: usize) -> bool {
    let is = |word: &str| {
        word.bytes().map(u16::from).eq(units[offset..].iter().copied().take(word.len()))
    };
    match u8::try_from(units[offset]) {
        // These often lie just outside the block that they end.
        Ok(b'{' | b'}' | b')' | b',' | b';' | b']') => false,
        // These stand before the function whose count their line should have.
        Ok(b'e') => !is("export "),
        Ok(b'd') => !is("default "),
        _ => true,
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
