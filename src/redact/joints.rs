//! Finds a secret that a page has split: by tags, by characters of no width, or into groups.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Span;
use super::decode::Search;

/// What may stand inside a text without being read as a part of it.
static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    let markup = r"</?[A-Za-z][^<>]*>|<!--[^<>]*-->";
    let invisible = r"[\u{ad}\u{34f}\u{200b}-\u{200f}\u{202a}-\u{202e}\u{2060}-\u{2069}\u{feff}]";
    let fixed_space = r"[\u{a0}\u{2000}-\u{200a}\u{202f}]";
    let entities = r"&(?:shy|thinsp|zwn?j|lrm|rlm|ZeroWidthSpace|NoBreak);";
    let role_tree = r"(?m:^ *- '?(?:role=[a-z]+|[a-z]+=)| >> nth=[0-9]+'?|'$)";
    Regex::new(&[markup, invisible, fixed_space, entities, role_tree].join("|"))
        .expect("a valid pattern")
});

/// Runs `search` on `text` without its joints, and again without its white space as well.
pub fn search_across<'a>(text: &str, found: &mut Vec<Span<'a>>, search: Search<'_, 'a>) {
    let pieces: Vec<_> = JOINT.split(text).collect();
    let words: Vec<_> = pieces.iter().flat_map(|piece| piece.split_ascii_whitespace()).collect();
    for pieces in [pieces, words].into_iter().filter(|pieces| pieces.len() > 1) {
        let mut hits = Vec::new();
        search(&pieces.concat(), &mut hits);
        if hits.is_empty() {
            continue;
        }
        let joined = Joined::new(text, &pieces);
        for Span { range, name } in hits {
            found.extend(joined.parts(text, range).into_iter().map(|range| Span { range, name }));
        }
    }
}

/// For each piece, where it starts in the joined text and where it lies in the original.
struct Joined(Vec<(usize, Range<usize>)>);

impl Joined {
    fn new(original: &str, pieces: &[&str]) -> Joined {
        let mut length = 0;
        let place = |piece: &&str| {
            let start = piece.as_ptr().addr() - original.as_ptr().addr();
            length += piece.len();
            (length - piece.len(), start..start + piece.len())
        };
        Joined(pieces.iter().filter(|piece| !piece.is_empty()).map(place).collect())
    }

    /// What to mask of a hit that crosses a joint. Tags and line ends stay.
    fn parts(&self, original: &str, hit: Range<usize>) -> Vec<Range<usize>> {
        let first = self.0.partition_point(|(start, _)| *start <= hit.start).saturating_sub(1);
        let pieces = &self.0[first..self.0.partition_point(|(start, _)| *start < hit.end)];
        let mut parts: Vec<Range<usize>> = Vec::new();
        for (start, piece) in pieces.iter().filter(|_| pieces.len() > 1) {
            let from = piece.start + hit.start.saturating_sub(*start);
            let to = piece.end.min(piece.start + hit.end - start);
            match parts.last_mut() {
                Some(last) if !original[last.end..from].contains(['<', '\n']) => last.end = to,
                _ => parts.push(from..to),
            }
        }
        parts
    }
}
