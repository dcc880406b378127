//! Turns snapshots into runs of text, each with the box that would hide it.

use super::snapshot::{Document, Snapshot};
use crate::picture::{Rectangle, TextKind, TextRun};
use crate::redact::{is_sensitive, printable};

/// Takes in what letters and their smoothing draw beyond their boxes.
const MARGIN: f64 = 2.0;
/// A frame whose border and padding seem thicker than this is scaled or turned.
const THICKEST_EDGE: f64 = 64.0;
const WITHOUT_VALUE: [&str; 7] = ["hidden", "checkbox", "radio", "image", "range", "color", "file"];

/// The tab's own documents, or those of a cross-site frame.
pub struct Process {
    pub session: String,
    /// The session and the id of the element that holds it.
    pub owner: Option<(String, i64)>,
    pub snapshot: Option<Snapshot>,
    pub overlay: Option<Overlay>,
}

/// A field's open list or validation message, which no snapshot holds.
#[derive(serde::Deserialize)]
pub struct Overlay {
    text: String,
    around: Rectangle,
}

/// The runs in CSS pixels, of which each is `unit` pixels of a snapshot; and the unseen text.
pub fn of(main: &Process, frames: &[Process], unit: f64) -> (Vec<TextRun>, String) {
    let mut reader = Reader { frames, runs: Vec::new(), unseen: String::new() };
    reader.add_document(main, 0);
    let css_pixel = Rectangle { x: 0.0, y: 0.0, width: unit, height: unit };
    reader
        .runs
        .iter_mut()
        .for_each(|run| run.cover = run.cover.as_part_of(css_pixel).grown(MARGIN));
    (reader.runs, printable(&reader.unseen))
}

struct Reader<'a> {
    frames: &'a [Process],
    runs: Vec<TextRun>,
    unseen: String,
}

impl Reader<'_> {
    /// Returns the document's viewport, in its own coordinates, which its runs are in too.
    fn add_document(&mut self, process: &Process, position: usize) -> Option<Rectangle> {
        let document = process.snapshot.as_ref()?.document(position)?;
        for node in 0..document.boxes.len() {
            let link = document.attribute(node, "href");
            self.unseen.extend([link, "\n"].into_iter().filter(|_| !link.is_empty()));
            match (document.name(node), document.bounds(node)) {
                ("#text", None) => self.add_undisplayed(&document, node, document.text(node)),
                ("INPUT" | "TEXTAREA", bounds) => self.add_field(&document, node, bounds),
                ("IFRAME" | "FRAME" | "OBJECT" | "EMBED", Some(bounds)) => {
                    self.add_frame(process, &document, node, bounds)
                }
                // A picture that fails to load shows its description.
                ("IMG", Some(bounds)) => self.add(document.attribute(node, "alt"), node, bounds),
                ("use", Some(bounds)) => self.add(&reused_text(&document, node, 3), node, bounds),
                ("OPTION" | "OPTGROUP", _) => {
                    self.add_undisplayed(&document, node, document.attribute(node, "label"))
                }
                (_, Some(_)) => self.add_text(&document, node),
                (_, None) => {}
            }
        }
        if let Some(Overlay { text, around }) = process.overlay.as_ref().filter(|_| position == 0) {
            self.add(text, usize::MAX, *around);
        }
        let (x, y) = document.scroll_top();
        Some(Rectangle { x, y, ..document.bounds(0)? })
    }

    fn add(&mut self, text: &str, block: usize, cover: Rectangle) {
        let text = collapsed(text);
        self.runs.extend((!text.is_empty()).then_some(TextRun {
            text,
            block,
            cover,
            kind: TextKind::Plain,
        }));
    }

    fn add_text(&mut self, document: &Document, node: usize) {
        let boxes = document.boxes[node].iter().copied();
        for position in boxes.filter(|position| !document.drawn_text(*position).is_empty()) {
            let drawn = document.drawn_text(position);
            // A style may show a secret in capitals, or as dots.
            let text = if document.name(node) == "#text" { document.text(node) } else { drawn };
            let units: Vec<_> = text.encode_utf16().collect();
            let mut lines = document.lines(position);
            if lines.is_empty() || units.len() != drawn.encode_utf16().count() {
                lines = Vec::from_iter(document.bounds(node).map(|bounds| (0, bounds)));
            }
            let is_block =
                |each: &usize| document.style(*each).is_some_and(|style| style[0] != "inline");
            let block = document.ancestors(node).find(is_block).unwrap_or(0);
            for (number, (start, line)) in lines.iter().enumerate() {
                let start = if number == 0 { 0 } else { *start };
                let end = lines.get(number + 1).map_or(units.len(), |(next, _)| *next);
                let part = String::from_utf16_lossy(units.get(start..end).unwrap_or(&units));
                self.add(&part, block, band(document, node, *line));
            }
        }
    }

    /// A list draws the text of its options, which have no boxes.
    fn add_undisplayed(&mut self, document: &Document, node: usize, text: &str) {
        let list = document.ancestors(node).take(3).find(|each| document.name(*each) == "SELECT");
        let parent = document.ancestors(node).next().unwrap_or(0);
        match list.and_then(|list| Some((list, document.bounds(list)?))) {
            Some((list, bounds)) => self.add(text, parent, band(document, list, bounds)),
            None if matches!(document.name(parent), "SCRIPT" | "STYLE" | "NOSCRIPT") => {}
            None => self.unseen.extend([text, "\n"]),
        }
    }

    fn add_field(&mut self, document: &Document, node: usize, bounds: Option<Rectangle>) {
        let attribute = |name| document.attribute(node, name);
        let kind = attribute("type").to_lowercase();
        let is_button = matches!(kind.as_str(), "button" | "submit" | "reset");
        let is_typed = !is_button && !WITHOUT_VALUE.contains(&kind.as_str());
        let value = match kind.as_str() {
            "image" => attribute("alt"),
            _ if is_typed || is_button || kind == "file" => document.field_value(node),
            _ => "",
        };
        let Some(bounds) = bounds else { return self.unseen.extend([value, "\n"]) };
        let names =
            ["type", "name", "id", "autocomplete", "aria-label", "placeholder"].map(attribute);
        let is_secret = is_typed
            && !value.is_empty()
            && names.iter().any(|name| is_sensitive(&name.replace(' ', "_")));
        self.runs.push(TextRun {
            text: collapsed(if value.is_empty() { attribute("placeholder") } else { value }),
            block: node,
            cover: if is_button { band(document, node, bounds) } else { bounds },
            kind: if is_secret {
                TextKind::AlwaysCovered
            } else {
                TextKind::Field(document.id(node))
            },
        });
    }

    /// A frame's runs become bands across it. If it is scaled, each stands for the whole frame.
    fn add_frame(
        &mut self,
        process: &Process,
        document: &Document,
        node: usize,
        bounds: Rectangle,
    ) {
        let owner = Some((process.session.clone(), document.id(node)));
        let cross_site = self.frames.iter().find(|frame| frame.owner == owner);
        let first = self.runs.len();
        let viewport = match (cross_site, document.content(node)) {
            (Some(frame), _) => self.add_document(frame, 0),
            (None, Some(position)) => self.add_document(process, position),
            (None, None) => return,
        };
        let Some(viewport) = viewport else {
            let kind = TextKind::AlwaysCovered;
            self.runs.truncate(first);
            return self.runs.push(TextRun {
                text: String::new(),
                block: node,
                cover: bounds,
                kind,
            });
        };
        let edges = [bounds.width - viewport.width, bounds.height - viewport.height];
        let is_upright = edges.iter().all(|edge| (-1.0..THICKEST_EDGE).contains(edge));
        for run in &mut self.runs[first..] {
            let y = bounds.y + run.cover.y - viewport.y;
            let band = Rectangle { y, height: run.cover.height + edges[1].max(0.0), ..bounds };
            let out_of_view = Rectangle { x: f64::MIN, y: f64::MIN, ..Rectangle::default() };
            run.cover =
                if is_upright { band.intersection(bounds).unwrap_or(out_of_view) } else { bounds };
        }
    }
}

/// The text that an SVG `use` draws a copy of, through at most `depth` of them.
fn reused_text(document: &Document, node: usize, depth: usize) -> String {
    let links = ["href", "xlink:href"].map(|name| document.attribute(node, name));
    let ids = links.into_iter().filter_map(|link| link.split_once('#')).filter(|_| depth > 0);
    let inside = ids.flat_map(|(_, id)| document.with_id(id)).flat_map(|it| document.subtree(*it));
    let text = |node| match document.name(node) {
        "use" => reused_text(document, node, depth - 1),
        "#text" => document.text(node).to_owned(),
        _ => String::new(),
    };
    inside.map(text).collect()
}

/// The line across the nearest block whose width its text has no say in. A box that only fitted
/// the text would tell which letters it has, and would differ from one secret to the next.
fn band(document: &Document, node: usize, line: Rectangle) -> Rectangle {
    let hugs_content = |[display, float, position]: [&str; 3]| {
        !matches!(display, "block" | "list-item" | "flow-root" | "flex" | "grid")
            || float != "none"
            || matches!(position, "absolute" | "fixed")
    };
    let mut boxes = document
        .ancestors(node)
        .filter_map(|each| Some((document.style(each)?, document.bounds(each)?)))
        .peekable();
    let mut band = line;
    while let Some((style, bounds)) = boxes.next() {
        let follows_parent = boxes.peek().is_some_and(|(parent, _)| {
            !parent[0].is_empty() && (parent[0] == "flex" || hugs_content(*parent))
        });
        if !hugs_content(style) && !follows_parent {
            return band.union(Rectangle { y: band.y, height: band.height, ..bounds });
        }
        // The edges of a chip or a button would tell the width too.
        if bounds.height <= 4.0 * line.height && style[0] != "inline"
            || bounds.height <= 2.0 * line.height
        {
            band = band.union(bounds);
        }
    }
    band
}

fn collapsed(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for c in text.chars().filter(|c| c.is_whitespace() || !c.is_control()) {
        if !c.is_whitespace() {
            collapsed.push(c);
        } else if !collapsed.ends_with(' ') {
            collapsed.push(' ');
        }
    }
    collapsed
}
