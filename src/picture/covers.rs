//! Decides what to cover in a picture, from the page's layout before and after it was taken.
//!
//! The covers are painted onto the picture, so the page neither notices nor learns a secret.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::found::Found;
use super::{Layout, Lead, LeadWidths, Rectangle, TextKind};
use crate::redact::{Redactor, Secret};

/// What a page held while one picture was taken.
#[derive(Clone, Default)]
pub struct Sight {
    /// In order, from before the picture until after it.
    pub layouts: Vec<Arc<Layout>>,
    /// What the picture shows, if that is not the viewport.
    pub area: Option<Rectangle>,
    pub leads: LeadWidths,
}

impl Sight {
    /// The tokens that the page holds under a sensitive name. It may show them elsewhere too.
    pub fn tokens(&self) -> Vec<Secret> {
        let Some(layout) = self.layouts.last() else { return Vec::new() };
        let text = Vec::from_iter(layout.runs.iter().map(|run| &*run.text)).join("\n");
        let in_fields = layout.tokens.iter().map(|token| Secret::new("", token).incidental());
        in_fields.chain(Secret::found_in(&text)).collect()
    }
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
    #[error("a view transition was drawing an earlier state of the page")]
    InTransition,
}

/// Searches layouts, each only once.
pub struct Finder {
    redactor: Redactor,
    /// By the layout's address, which the entry keeps in use.
    found: HashMap<usize, (Arc<Layout>, Arc<Found>)>,
    /// These are covered whatever they hold, which may be a secret half typed.
    secret_fields: BTreeSet<i64>,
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
        // A transition may also have come and gone with a new document.
        let may_have_moved =
            |it: &Arc<Layout>| it.is_in_transition || it.document != layouts[0].document;
        if layouts[0].is_in_transition {
            return Err(Withheld::InTransition);
        } else if layouts.iter().any(may_have_moved)
            && layouts.iter().any(|layout| !self.covers_in(layout, sight).is_empty())
        {
            return Err(Withheld::Unsteady);
        }
        let covers = self.covers_in(&layouts[0], sight);
        for layout in &layouts[1..] {
            if self.search(layout).has_passed || self.covers_in(layout, sight) != covers {
                return Err(Withheld::Unsteady);
            }
        }
        Ok(covers)
    }

    /// What must be measured for the covers to start at their secrets.
    pub fn leads(&mut self, sight: &Sight) -> Vec<Lead> {
        let Some(layout) = sight.layouts.first() else { return Vec::new() };
        let found = self.search(layout);
        shown(&found, layout, sight).filter_map(|at| found.lead(layout, at)).collect()
    }

    /// The whole lines that the covers lie on.
    pub fn bands(&mut self, sight: &Sight) -> Covers {
        let Some(layout) = sight.layouts.first() else { return Vec::new() };
        let (found, area) = (self.search(layout), sight.area.unwrap_or(layout.viewport));
        let bands = found.runs.keys().filter_map(|at| layout.runs[*at].band.intersection(area));
        bands.map(|band| band.as_part_of(area)).collect()
    }

    /// What the covers are for, in words.
    pub fn causes(&mut self, sight: &Sight) -> Option<String> {
        let layout = sight.layouts.first()?;
        let found = self.search(layout);
        let causes: BTreeSet<_> =
            shown(&found, layout, sight).map(|at| &*found.runs[&at].cause).collect();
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

    fn covers_in(&mut self, layout: &Arc<Layout>, sight: &Sight) -> Covers {
        let (found, area) = (self.search(layout), sight.area.unwrap_or(layout.viewport));
        let secret = layout.runs.iter().enumerate().filter(|(at, run)| {
            found.runs.contains_key(at)
                || matches!(run.kind, TextKind::Field(id) if self.secret_fields.contains(&id))
        });
        let each = secret.map(|(at, _)| found.cover(layout, at, &sight.leads));
        let mut covers: Vec<_> = each.filter_map(|cover| cover.intersection(area)).collect();
        covers.dedup_by(|later, first| first.contains(*later));
        covers.into_iter().map(|cover| cover.as_part_of(area)).collect()
    }

    fn search(&mut self, layout: &Arc<Layout>) -> Arc<Found> {
        let search = || (layout.clone(), Arc::new(Found::new(layout, &self.redactor)));
        self.found.entry(Arc::as_ptr(layout).addr()).or_insert_with(search).1.clone()
    }
}

/// The positions of the runs whose secrets are in the picture.
fn shown(found: &Found, layout: &Layout, sight: &Sight) -> impl Iterator<Item = usize> {
    let area = sight.area.unwrap_or(layout.viewport);
    found.runs.keys().copied().filter(move |at| layout.runs[*at].band.intersection(area).is_some())
}
