//! Compares what lies under a baseline's covers as masked text, since its pixels cannot be.
//!
//! The baseline says where its covers are. What a run happens to know as secret, from other scripts
//! or from its variables, then has no say in the outcome.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::found::Found;
use super::{Covers, Layout, Raster, Rectangle, Sight, TextRun};
use crate::redact::Redactor;

/// Stands for one of the script's own secrets, which must be there again.
const OWN: &str = "[redacted]";
/// Stands for a word of any other, which a later run may not know. Any word may take its place.
const OTHER: &str = "[private]";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CoveredLine {
    /// As a part of the picture.
    pub cover: Rectangle,
    pub text: String,
}

/// Reads the text of one picture.
pub struct LineReader<'a> {
    layout: &'a Layout,
    area: Rectangle,
    own: Found,
}

impl<'a> LineReader<'a> {
    /// `own` knows the script's own secrets.
    pub fn new(sight: &'a Sight, own: &Redactor) -> LineReader<'a> {
        let layout = &sight.layouts[0];
        let area = sight.area.unwrap_or(layout.viewport);
        LineReader { layout, area, own: Found::new(layout, own) }
    }

    /// `all` knows every secret.
    pub fn lines(&self, covers: &Covers, all: &Redactor) -> Vec<CoveredLine> {
        let others = Found::new(self.layout, all);
        let line = |cover: &Rectangle| CoveredLine {
            cover: *cover,
            text: self.text(*cover, &[(&self.own, OWN), (&others, OTHER)]),
        };
        covers.iter().map(line).collect()
    }

    /// What stands in the place of a baseline's line, if that is something else.
    pub fn change(&self, line: &CoveredLine) -> Option<String> {
        let parts = Vec::from_iter(line.text.split(OTHER).map(regex::escape));
        let pattern = Regex::new(&format!("^{}$", parts.join(r"\S+"))).ok();
        let [masked, bare] = [&[(&self.own, OWN)][..], &[]].map(|it| self.text(line.cover, it));
        let is_same = masked == line.text
            || pattern.is_some_and(|it| it.is_match(&masked) || it.is_match(&bare));
        (!is_same).then_some(masked)
    }

    /// The covers of a baseline that lists none, and has whole bands in its pixels. If they were
    /// all for secrets of the script's own, those must still be there.
    pub fn bands_in(&self, baseline: &Raster, are_own: bool) -> Covers {
        let runs = self.layout.runs.iter().enumerate();
        let runs = runs.filter(|(at, _)| !are_own || self.own.runs.contains_key(at));
        let bands = runs.filter_map(|(_, run)| run.band.intersection(self.area));
        bands.map(|it| it.as_part_of(self.area)).filter(|it| baseline.is_covered(*it)).collect()
    }

    /// Each secret becomes the placeholder of the first of `secrets` that has it.
    fn text(&self, cover: Rectangle, secrets: &[(&Found, &str)]) -> String {
        static REPEATED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!("{0}(?: ?{0})+", regex::escape(OWN))).expect("a valid pattern")
        });
        let cover = cover.within(self.area);
        let is_under = |run: &TextRun| {
            run.is_shown
                && run.bounds.is_level_with(cover)
                && run.bounds.right() > cover.x + TextRun::MARGIN + 1.0
                && run.bounds.x < cover.right() - TextRun::MARGIN
        };
        let (mut text, mut block) = (String::new(), None);
        for (at, run) in self.layout.runs.iter().enumerate().filter(|(_, run)| is_under(run)) {
            if block.replace(run.block) != Some(run.block) {
                text.push(' ');
            }
            for (offset, letter) in run.text.char_indices() {
                let has_it = |(found, _): &&(&Found, &str)| {
                    let mut places = found.runs.get(&at).into_iter().flat_map(|it| &it.places);
                    places.any(|place| place.contains(&offset))
                };
                match secrets.iter().find(has_it).filter(|_| letter != ' ') {
                    Some((_, placeholder)) if text.ends_with(placeholder) => {}
                    Some((_, placeholder)) => text.push_str(placeholder),
                    None => text.push(letter),
                }
            }
        }
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        REPEATED.replace_all(&text, OWN).into_owned()
    }
}
