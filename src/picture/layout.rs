//! Which text lay where on a page, at one moment.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rectangle {
    /// All of a picture, where places are parts of it.
    pub const WHOLE: Rectangle = Rectangle { x: 0.0, y: 0.0, width: 1.0, height: 1.0 };

    pub fn between((x, y): (f64, f64), (right, bottom): (f64, f64)) -> Rectangle {
        Rectangle { x, y, width: right - x, height: bottom - y }
    }

    pub fn right(self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    pub fn contains(self, other: Rectangle) -> bool {
        self.x <= other.x
            && self.y <= other.y
            && other.right() <= self.right()
            && other.bottom() <= self.bottom()
    }

    pub fn union(self, other: Rectangle) -> Rectangle {
        let far = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Rectangle::between((self.x.min(other.x), self.y.min(other.y)), far)
    }

    pub fn intersection(self, other: Rectangle) -> Option<Rectangle> {
        let far = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        let common = Rectangle::between((self.x.max(other.x), self.y.max(other.y)), far);
        (common.width > 0.0 && common.height > 0.0).then_some(common)
    }

    pub fn grown(self, by: f64) -> Rectangle {
        Rectangle::between((self.x - by, self.y - by), (self.right() + by, self.bottom() + by))
    }

    /// With `whole` as the square from 0 to 1.
    pub fn as_part_of(self, whole: Rectangle) -> Rectangle {
        Rectangle {
            x: (self.x - whole.x) / whole.width,
            y: (self.y - whole.y) / whole.height,
            width: self.width / whole.width,
            height: self.height / whole.height,
        }
    }

    /// The reverse of `as_part_of`.
    pub fn within(self, whole: Rectangle) -> Rectangle {
        Rectangle {
            x: whole.x + self.x * whole.width,
            y: whole.y + self.y * whole.height,
            width: self.width * whole.width,
            height: self.height * whole.height,
        }
    }

    /// Whether at least half of the lower one is at the height of the other.
    pub fn is_level_with(self, other: Rectangle) -> bool {
        let shared = self.bottom().min(other.bottom()) - self.y.max(other.y);
        shared > 0.0 && 2.0 * shared >= self.height.min(other.height)
    }
}

/// Places are in CSS pixels of the top document.
#[derive(Default, PartialEq)]
pub struct Layout {
    pub viewport: Rectangle,
    /// Counts the documents that the tab has held.
    pub document: u64,
    /// In the order of the documents, frames and shadow roots included.
    pub runs: Vec<TextRun>,
    /// The text that has come into view since the layout before, and may have gone again.
    pub passing: String,
    /// What only a print may show: hidden text, the title, and where links lead.
    pub unseen: String,
    /// What sensitive fields hold, hidden ones too, if it is a token.
    pub tokens: Vec<String>,
    /// A view transition is running, or has run since the layout before. It draws pictures of the
    /// page's old and new state, in places that no layout knows.
    pub is_in_transition: bool,
}

/// One node's text on one line, or all of a field's.
#[derive(Default, PartialEq)]
pub struct TextRun {
    pub text: String,
    /// Runs of one block read on from each other.
    pub block: usize,
    /// Where it lies.
    pub bounds: Rectangle,
    /// Its line, as far across as the text's width could move anything.
    pub band: Rectangle,
    /// It starts where it does however wide it is, and whatever follows it.
    pub is_anchored: bool,
    /// It is neither transparent nor blurred.
    pub is_shown: bool,
    /// The id of its text node in the top document, and where in that it starts, in UTF-16 units.
    pub source: Option<(i64, usize)>,
    pub kind: TextKind,
}

impl TextRun {
    /// Takes in what letters and their smoothing draw beyond their boxes.
    pub const MARGIN: f64 = 2.0;
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TextKind {
    #[default]
    Plain,
    /// With the field's id in its process.
    Field(i64),
    /// A filled field with a sensitive name, or a frame that could not be read.
    AlwaysCovered,
}
