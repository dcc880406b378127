//! Decides what to cover in a picture, from the page's layout before and after it was taken.
//!
//! The covers are painted onto the picture, so the page neither notices nor learns a secret.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::{Layout, Rectangle, TextKind};
use crate::redact::Redactor;

/// What a page held while one picture was taken.
#[derive(Clone)]
pub struct Sight {
    /// In order, from before the picture until after it.
    pub layouts: Vec<Arc<Layout>>,
    /// What the picture shows, if that is not the viewport.
    pub area: Option<Rectangle>,
}

/// As parts of a picture that reaches from 0 to 1.
pub type Covers = Vec<Rectangle>;

/// Why it cannot be made sure that a picture shows no secret.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum Withheld {
    #[error("a secret on the page moved, came or went while it was taken")]
    Unsteady,
    #[error("the page could not be searched for secrets")]
    Unread,
}

/// Searches layouts, each only once.
pub struct Finder {
    redactor: Redactor,
    /// By the layout's address, which the entry keeps in use.
    found: HashMap<usize, (Arc<Layout>, Arc<Found>)>,
    /// These are covered whatever they hold, which may be a secret half typed.
    secret_fields: BTreeSet<i64>,
}

struct Found {
    /// With the placeholder of each one's secret.
    runs: BTreeMap<usize, String>,
    /// A secret came into view since the layout before. It may have gone again, from a place that
    /// no layout knows, so it counts even if the same secret stands still elsewhere.
    has_passed: bool,
}

impl Finder {
    pub fn new(redactor: Redactor) -> Finder {
        Finder { redactor, found: HashMap::new(), secret_fields: BTreeSet::new() }
    }

    /// From now on, covers each field that holds a secret in this sight.
    pub fn note_fields(&mut self, sight: &Sight) {
        for layout in &sight.layouts {
            let found = self.search(layout);
            self.secret_fields.extend(found.runs.keys().filter_map(
                |at| match layout.runs[*at].kind {
                    TextKind::Field(id) => Some(id),
                    _ => None,
                },
            ));
        }
    }

    pub fn covers(&mut self, sight: &Sight) -> Result<Covers, Withheld> {
        let layouts = &sight.layouts;
        if layouts.len() < 2 || layouts.windows(2).any(|two| two[1].document > two[0].document + 1)
        {
            return Err(Withheld::Unread);
        }
        let covers = self.covers_in(&layouts[0], sight.area);
        for layout in &layouts[1..] {
            if self.search(layout).has_passed || self.covers_in(layout, sight.area) != covers {
                return Err(Withheld::Unsteady);
            }
        }
        Ok(covers)
    }

    /// What the covers are for, in words.
    pub fn causes(&mut self, sight: &Sight) -> Option<String> {
        let layout = sight.layouts.first()?;
        let (found, area) = (self.search(layout), sight.area.unwrap_or(layout.viewport));
        let visible = |at: &usize| layout.runs[*at].cover.intersection(area).is_some();
        let shown = found.runs.iter().filter(|(at, _)| visible(at));
        let causes: BTreeSet<_> = shown.map(|(_, cause)| cause.as_str()).collect();
        (!causes.is_empty()).then(|| Vec::from_iter(causes).join(" or "))
    }

    /// Whether a secret is anywhere on the page, be it only for a print.
    pub fn finds_any(&mut self, sight: &Sight) -> bool {
        sight.layouts.iter().any(|layout| {
            let found = self.search(layout);
            found.has_passed
                || !found.runs.is_empty()
                || !self.redactor.places(&layout.unseen, true).is_empty()
        })
    }

    fn covers_in(&mut self, layout: &Arc<Layout>, area: Option<Rectangle>) -> Covers {
        let (found, area) = (self.search(layout), area.unwrap_or(layout.viewport));
        let secret = layout.runs.iter().enumerate().filter(|(at, run)| {
            found.runs.contains_key(at)
                || matches!(run.kind, TextKind::Field(id) if self.secret_fields.contains(&id))
        });
        let visible = secret.filter_map(|(_, run)| run.cover.intersection(area));
        let mut covers: Covers = visible.map(|cover| cover.as_part_of(area)).collect();
        covers.dedup();
        covers
    }

    fn search(&mut self, layout: &Arc<Layout>) -> Arc<Found> {
        let search = || (layout.clone(), Arc::new(Found::new(layout, &self.redactor)));
        self.found.entry(Arc::as_ptr(layout).addr()).or_insert_with(search).1.clone()
    }
}

impl Found {
    fn new(layout: &Layout, redactor: &Redactor) -> Found {
        let runs = layout.runs.iter().enumerate();
        let always = runs.filter(|(_, run)| run.kind == TextKind::AlwaysCovered);
        let mut found = Found {
            runs: always.map(|(at, _)| (at, "a sensitive field".to_owned())).collect(),
            has_passed: !redactor.places(&layout.passing, true).is_empty(),
        };
        // The second reading finds a secret that is spread over several boxes.
        for blocks_are_apart in [true, false] {
            let (mut text, mut starts) = (String::new(), Vec::new());
            for (at, run) in layout.runs.iter().enumerate() {
                if blocks_are_apart && at > 0 && layout.runs[at - 1].block != run.block {
                    text.push('\n');
                }
                starts.push(text.len());
                text.push_str(if text.ends_with(' ') { run.text.trim_start() } else { &run.text });
            }
            for (place, placeholder) in redactor.places(&text, blocks_are_apart) {
                let first = starts.partition_point(|start| *start <= place.start) - 1;
                for at in first..starts.partition_point(|start| *start < place.end) {
                    found.runs.entry(at).or_insert_with(|| placeholder.clone());
                }
            }
        }
        found
    }
}
