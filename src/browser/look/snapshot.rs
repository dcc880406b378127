//! Reads `DOMSnapshot.captureSnapshot`, whose tables are columns of positions in a list of strings.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;

use crate::browser::Result;
use crate::browser::connection::Session;
use crate::browser::wire::Raw;
use crate::picture::Rectangle;

const STYLES: [&str; 8] =
    ["display", "float", "position", "text-align", "direction", "visibility", "opacity", "filter"];

#[derive(Deserialize)]
pub struct Snapshot {
    documents: Vec<Tables>,
    strings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tables {
    nodes: Nodes,
    layout: Boxes,
    text_boxes: Lines,
    scroll_offset_x: f64,
    scroll_offset_y: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Nodes {
    parent_index: Vec<i64>,
    node_name: Vec<i64>,
    node_value: Vec<i64>,
    backend_node_id: Vec<i64>,
    attributes: Vec<Vec<i64>>,
    text_value: Rare,
    input_value: Rare,
    content_document_index: Rare,
}

/// A column that few nodes have a value in.
#[derive(Deserialize)]
struct Rare {
    index: Vec<usize>,
    value: Vec<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Boxes {
    node_index: Vec<usize>,
    styles: Vec<Vec<i64>>,
    bounds: Vec<[f64; 4]>,
    text: Vec<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lines {
    layout_index: Vec<usize>,
    bounds: Vec<[f64; 4]>,
    start: Vec<usize>,
}

impl Snapshot {
    pub fn take(session: &Session) -> impl Future<Output = Result<Snapshot>> + use<> {
        let styles = json!({"computedStyles": STYLES});
        session.call(Raw::new("DOMSnapshot.captureSnapshot", styles))
    }

    /// The first is that of the session's own frame.
    pub fn document(&self, position: usize) -> Option<Document<'_>> {
        let tables = self.documents.get(position)?;
        let mut boxes = vec![Vec::new(); tables.nodes.parent_index.len()];
        for (position, node) in tables.layout.node_index.iter().enumerate() {
            boxes.get_mut(*node)?.push(position);
        }
        Some(Document { strings: &self.strings, tables, boxes, by_id: OnceCell::new() })
    }
}

impl Rare {
    fn of(&self, node: usize) -> Option<i64> {
        self.value.get(self.index.binary_search(&node).ok()?).copied()
    }
}

/// Nodes and boxes go by their positions. A parent comes before its children.
pub struct Document<'a> {
    strings: &'a [String],
    tables: &'a Tables,
    /// Each node's boxes. One that is not displayed has none.
    pub boxes: Vec<Vec<usize>>,
    by_id: OnceCell<HashMap<&'a str, Vec<usize>>>,
}

impl<'a> Document<'a> {
    fn string(&self, position: Option<&i64>) -> &'a str {
        let position = position.and_then(|position| usize::try_from(*position).ok());
        position.and_then(|position| self.strings.get(position)).map_or("", String::as_str)
    }

    pub fn scroll_top(&self) -> (f64, f64) {
        (self.tables.scroll_offset_x, self.tables.scroll_offset_y)
    }

    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> + Clone {
        let parent = |node: &usize| usize::try_from(self.tables.nodes.parent_index[*node]).ok();
        std::iter::successors(parent(&node), parent)
    }

    /// The node and all that it holds.
    pub fn subtree(&self, node: usize) -> impl Iterator<Item = usize> {
        let parents = &self.tables.nodes.parent_index;
        (node..parents.len()).take_while(move |each| *each == node || parents[*each] >= node as i64)
    }

    /// Several shadow roots may each have one.
    pub fn with_id(&self, id: &str) -> &[usize] {
        let by_id = self.by_id.get_or_init(|| {
            let mut by_id = HashMap::<_, Vec<_>>::new();
            for node in 0..self.boxes.len() {
                by_id.entry(self.attribute(node, "id")).or_default().push(node);
            }
            by_id.remove("");
            by_id
        });
        by_id.get(id).map_or(&[], Vec::as_slice)
    }

    /// Upper-case for HTML elements, and `#text` for text.
    pub fn name(&self, node: usize) -> &'a str {
        self.string(self.tables.nodes.node_name.get(node))
    }

    pub fn id(&self, node: usize) -> i64 {
        self.tables.nodes.backend_node_id[node]
    }

    pub fn text(&self, node: usize) -> &'a str {
        self.string(self.tables.nodes.node_value.get(node))
    }

    pub fn attribute(&self, node: usize, name: &str) -> &'a str {
        let mut pairs = self.tables.nodes.attributes[node].chunks(2);
        self.string(
            pairs.find(|pair| self.string(pair.first()) == name).and_then(|pair| pair.get(1)),
        )
    }

    pub fn field_value(&self, node: usize) -> &'a str {
        let Nodes { input_value, text_value, .. } = &self.tables.nodes;
        self.string(input_value.of(node).or(text_value.of(node)).as_ref())
    }

    /// The position of the document in a frame of the same process.
    pub fn content(&self, node: usize) -> Option<usize> {
        self.tables.nodes.content_document_index.of(node)?.try_into().ok()
    }

    /// `display`, `float` and `position`.
    pub fn style(&self, node: usize) -> Option<[&'a str; 3]> {
        let styles = &self.tables.layout.styles[*self.boxes[node].first()?];
        Some([0, 1, 2].map(|column| self.string(styles.get(column))))
    }

    /// One of `STYLES`. It is empty for a node that has no box.
    pub fn computed(&self, node: usize, name: &str) -> &'a str {
        let styles = self.boxes[node].first().map(|first| &self.tables.layout.styles[*first]);
        let column = STYLES.iter().position(|each| *each == name);
        self.string(styles.zip(column).and_then(|(styles, column)| styles.get(column)))
    }

    /// In the document's coordinates, with transforms applied.
    pub fn bounds(&self, node: usize) -> Option<Rectangle> {
        let each = self.boxes[node].iter().map(|position| self.tables.layout.bounds[*position]);
        each.map(rectangle).reduce(Rectangle::union)
    }

    /// The text that a box draws, which a style may have changed or made up.
    pub fn drawn_text(&self, position: usize) -> &'a str {
        self.string(self.tables.layout.text.get(position))
    }

    /// Where each line of a box starts in its text, in UTF-16 units, and where it lies.
    pub fn lines(&self, position: usize) -> Vec<(usize, Rectangle)> {
        let Lines { layout_index, bounds, start } = &self.tables.text_boxes;
        let first = layout_index.partition_point(|each| *each < position);
        let own = (first..layout_index.len()).take_while(|line| layout_index[*line] == position);
        let mut lines: Vec<_> = own.map(|line| (start[line], rectangle(bounds[line]))).collect();
        lines.sort_by_key(|(start, _)| *start);
        lines
    }
}

fn rectangle([x, y, width, height]: [f64; 4]) -> Rectangle {
    Rectangle { x, y, width, height }
}
