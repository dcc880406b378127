//! How far a text's width reaches into the layout around it.

use super::snapshot::Document;
use crate::picture::Rectangle;

/// A box that starts no further than this inside its parent is taken to be laid out from the left.
const WIDEST_PADDING: f64 = 32.0;

/// The line across the nearest block whose width its text has no say in. A box that only fitted
/// the text would tell which letters it has, and would differ from one secret to the next.
///
/// Also says whether the text is laid out from the left of that block, so that where it starts
/// tells nothing of its width.
pub fn band(document: &Document, node: usize, line: Rectangle) -> (Rectangle, bool) {
    let hugs_content = |[display, float, position]: [&str; 3]| {
        !matches!(display, "block" | "list-item" | "flow-root" | "flex" | "grid")
            || float != "none"
            || matches!(position, "absolute" | "fixed")
    };
    let mut boxes = document
        .ancestors(node)
        .filter_map(|each| Some((each, document.style(each)?, document.bounds(each)?)))
        .peekable();
    let (mut band, mut is_anchored, mut inner) = (line, true, None);
    while let Some((each, style, bounds)) = boxes.next() {
        let places_boxes = style[0].ends_with("flex") || style[0].ends_with("grid");
        let start = inner.or(places_boxes.then_some(band.x));
        is_anchored &= document.computed(each, "direction") == "ltr"
            && matches!(document.computed(each, "text-align"), "start" | "left" | "-webkit-left")
            && start.is_none_or(|start| (0.0..=WIDEST_PADDING).contains(&(start - bounds.x)));
        let follows_parent = boxes.peek().is_some_and(|(_, parent, _)| {
            !parent[0].is_empty() && (parent[0] == "flex" || hugs_content(*parent))
        });
        if !hugs_content(style) && !follows_parent {
            let across = Rectangle { y: band.y, height: band.height, ..bounds };
            return (band.union(across), is_anchored);
        }
        // The edges of a chip or a button would tell the width too.
        if bounds.height <= 4.0 * line.height && style[0] != "inline"
            || bounds.height <= 2.0 * line.height
        {
            band = band.union(bounds);
        }
        inner = (style[0] != "inline").then_some(bounds.x);
    }
    (band, false)
}
