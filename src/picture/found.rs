//! Finds the secrets in a layout's text, and the part of each one's line that hides it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Layout, Rectangle, TextKind, TextRun};
use crate::redact::Redactor;

/// The text that stands before a secret in its run.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lead {
    /// As in `TextRun`.
    pub source: (i64, usize),
    pub text: String,
}

/// In CSS pixels, and without a last space, whose width the secret's first letter may change. A
/// lead that has not been measured is covered with its secret.
pub type LeadWidths = BTreeMap<Lead, f64>;

pub struct Found {
    /// By the position of the run.
    pub runs: BTreeMap<usize, InRun>,
    /// A secret came into view since the layout before. It may have gone again, from a place that
    /// no layout knows, so it counts even if the same secret stands still elsewhere.
    pub has_passed: bool,
}

pub struct InRun {
    /// Bytes of the run's text. They may overlap.
    pub places: Vec<Range<usize>>,
    /// What the first is, in words.
    pub cause: String,
}

impl Found {
    pub fn new(layout: &Layout, redactor: &Redactor) -> Found {
        let has_passed = !redactor.places(&layout.passing, true).is_empty();
        let mut found = Found { runs: BTreeMap::new(), has_passed };
        for (at, run) in layout.runs.iter().enumerate() {
            if run.kind == TextKind::AlwaysCovered {
                found.add(at, 0..run.text.len(), "a sensitive field");
            }
        }
        // The second reading finds a secret that is spread over several boxes.
        for blocks_are_apart in [true, false] {
            let (mut text, mut parts) = (String::new(), Vec::<Range<usize>>::new());
            for (at, run) in layout.runs.iter().enumerate() {
                if blocks_are_apart && at > 0 && layout.runs[at - 1].block != run.block {
                    text.push('\n');
                }
                let start = text.len();
                text.push_str(if text.ends_with(' ') { run.text.trim_start() } else { &run.text });
                parts.push(start..text.len());
            }
            for (place, placeholder) in redactor.places(&text, blocks_are_apart) {
                let first = parts.partition_point(|part| part.end <= place.start);
                for (at, part) in
                    (first..).zip(&parts[first..]).take_while(|(_, it)| it.start < place.end)
                {
                    // Counted from the end, since the start may have been trimmed.
                    let length = layout.runs[at].text.len();
                    let in_run = |to: usize| length - (part.end - to.clamp(part.start, part.end));
                    found.add(at, in_run(place.start)..in_run(place.end), &placeholder);
                }
            }
        }
        found
    }

    fn add(&mut self, at: usize, place: Range<usize>, cause: &str) {
        let new = || InRun { places: Vec::new(), cause: cause.to_owned() };
        self.runs.entry(at).or_insert_with(new).places.push(place);
    }

    pub fn lead(&self, layout: &Layout, at: usize) -> Option<Lead> {
        let run = Some(&layout.runs[at]).filter(|run| run.is_anchored)?;
        let start = self.runs.get(&at)?.places.iter().map(|place| place.start).min()?;
        let text = Some(&run.text[..start]).filter(|text| !text.trim().is_empty())?;
        Some(Lead { source: run.source?, text: text.to_owned() })
    }

    /// From a run's secret to the end of its band. If the secret's width decides where it starts,
    /// as in centred text, then from the last text before it that stays in place.
    pub fn cover(&self, layout: &Layout, at: usize, widths: &LeadWidths) -> Rectangle {
        let TextRun { bounds, band, is_anchored, .. } = layout.runs[at];
        let start = if is_anchored {
            match self.lead(layout, at).and_then(|lead| widths.get_key_value(&lead)) {
                Some((lead, width)) if lead.text.ends_with(' ') => bounds.x + width,
                lead => bounds.x + lead.map_or(0.0, |(_, width)| *width) - TextRun::MARGIN,
            }
        } else {
            let before = layout.runs[..at].iter().enumerate().rev();
            let mut on_line = before.take_while(|(_, run)| run.bounds.is_level_with(band));
            let last = on_line.find(|(at, run)| run.is_anchored && !self.runs.contains_key(at));
            let end = last.map(|(_, run)| run.bounds.right()).filter(|end| *end <= bounds.x + 1.0);
            end.map_or(band.x, |end| end.min(bounds.x - TextRun::MARGIN))
        };
        Rectangle::between((start.max(band.x), band.y), (band.right(), band.bottom()))
    }
}
