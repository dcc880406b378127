//! Turns snapshots into runs of text, each with the box that would hide it.

use super::band::band;
use super::snapshot::{Document, Snapshot};
use crate::picture::{Layout, Rectangle, TextKind, TextRun};
use crate::redact::{is_credential, is_token, printable};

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

/// What the snapshots say of a layout, in CSS pixels, of which each is `unit` pixels of theirs.
pub fn of(main: &Process, frames: &[Process], unit: f64) -> Layout {
    let mut reader = Reader { frames, runs: Vec::new(), unseen: String::new(), tokens: Vec::new() };
    reader.add_document(main, 0);
    let Reader { mut runs, unseen, tokens, .. } = reader;
    let css_pixel = Rectangle { x: 0.0, y: 0.0, width: unit, height: unit };
    for run in &mut runs {
        run.bounds = run.bounds.as_part_of(css_pixel);
        run.band = run.band.as_part_of(css_pixel).grown(TextRun::MARGIN);
    }
    Layout { runs, unseen: printable(&unseen), tokens, ..Layout::default() }
}

struct Reader<'a> {
    frames: &'a [Process],
    runs: Vec<TextRun>,
    unseen: String,
    tokens: Vec<String>,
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
                ("IMG", Some(bounds)) => {
                    self.add(document.attribute(node, "alt"), boxed(&document, node, bounds))
                }
                ("use", Some(bounds)) => {
                    self.add(&reused_text(&document, node, 3), boxed(&document, node, bounds))
                }
                ("META", _) => self.add_token(
                    &[document.attribute(node, "name")],
                    document.attribute(node, "content"),
                ),
                ("OPTION" | "OPTGROUP", _) => {
                    self.add_undisplayed(&document, node, document.attribute(node, "label"))
                }
                (_, Some(_)) => self.add_text(&document, node),
                (_, None) => {}
            }
        }
        if let Some(Overlay { text, around }) = process.overlay.as_ref().filter(|_| position == 0) {
            self.add(text, TextRun { block: usize::MAX, ..boxed(&document, 0, *around) });
        }
        let (x, y) = document.scroll_top();
        Some(Rectangle { x, y, ..document.bounds(0)? })
    }

    fn add(&mut self, text: &str, run: TextRun) {
        let text = collapsed(text);
        self.runs.extend((!text.is_empty()).then_some(TextRun { text, ..run }));
    }

    fn add_token(&mut self, names: &[&str], value: &str) {
        if is_token(value) && names.iter().any(|name| is_credential(name, value)) {
            self.tokens.push(value.to_owned());
        }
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
                let (band, is_anchored) = band(document, node, *line);
                let source = (document.name(node) == "#text").then(|| (document.id(node), start));
                let run = boxed(document, node, *line);
                self.add(&part, TextRun { block, band, is_anchored, source, ..run });
            }
        }
    }

    /// A list draws the text of its options, which have no boxes.
    fn add_undisplayed(&mut self, document: &Document, node: usize, text: &str) {
        let list = document.ancestors(node).take(3).find(|each| document.name(*each) == "SELECT");
        let parent = document.ancestors(node).next().unwrap_or(0);
        match list.and_then(|list| Some((list, document.bounds(list)?))) {
            Some((list, bounds)) => {
                let (band, _) = band(document, list, bounds);
                self.add(text, TextRun { block: parent, band, ..boxed(document, list, bounds) })
            }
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
        let names =
            ["type", "name", "id", "autocomplete", "aria-label", "placeholder"].map(attribute);
        self.add_token(&names, if kind == "hidden" { attribute("value") } else { "" });
        let Some(bounds) = bounds else { return self.unseen.extend([value, "\n"]) };
        let is_secret =
            is_typed && !value.is_empty() && names.iter().any(|name| is_credential(name, value));
        self.add_token(&names, if is_secret { value } else { "" });
        self.runs.push(TextRun {
            text: collapsed(if value.is_empty() { attribute("placeholder") } else { value }),
            band: if is_button { band(document, node, bounds).0 } else { bounds },
            kind: if is_secret {
                TextKind::AlwaysCovered
            } else {
                TextKind::Field(document.id(node))
            },
            ..boxed(document, node, bounds)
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
            return self.runs.push(TextRun { kind, ..boxed(document, node, bounds) });
        };
        let edges = [bounds.width - viewport.width, bounds.height - viewport.height];
        let is_upright = edges.iter().all(|edge| (-1.0..THICKEST_EDGE).contains(edge));
        let is_shown = is_shown(document, node);
        for run in &mut self.runs[first..] {
            let y = bounds.y + run.band.y - viewport.y;
            let band = Rectangle { y, height: run.band.height + edges[1].max(0.0), ..bounds };
            let out_of_view = Rectangle { x: f64::MIN, y: f64::MIN, ..Rectangle::default() };
            run.band =
                if is_upright { band.intersection(bounds).unwrap_or(out_of_view) } else { bounds };
            (run.bounds, run.is_anchored) = (run.band, false);
            run.is_shown &= is_shown;
        }
    }
}

/// A run, as yet without text, that is hidden by covering just its box.
fn boxed(document: &Document, node: usize, bounds: Rectangle) -> TextRun {
    let is_shown = is_shown(document, node);
    TextRun { block: node, bounds, band: bounds, is_shown, ..TextRun::default() }
}

/// `--blur` takes away the contrast.
fn is_shown(document: &Document, node: usize) -> bool {
    let hides = |each| {
        document.computed(each, "opacity") == "0"
            || document.computed(each, "filter") == "contrast(0)"
    };
    document.computed(node, "visibility") != "hidden"
        && ![node].into_iter().chain(document.ancestors(node)).any(hides)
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
