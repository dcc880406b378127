//! Compares two pictures, and tells a difference that can be seen from anti-aliasing.

use super::Raster;

/// A change of a colour channel up to this is not seen anywhere.
const FAINT: u8 = 3;
/// On an edge, smoothing may take a pixel this far beyond the colours around it.
const OVERSHOOT: u8 = 32;
const CHANGED: [u8; 4] = [255, 0, 40, 220];
const NOISE: [u8; 4] = [255, 190, 0, 220];
const FADED: u8 = 64;

pub struct Difference {
    pub pixels: usize,
    /// Those that are not exactly equal, and of these, those that can be seen.
    pub unequal: usize,
    pub visible: usize,
    width: usize,
    /// The position of each unequal pixel, and whether it can be seen.
    marks: Vec<(u32, bool)>,
}

impl Difference {
    /// `None` if the sizes differ.
    pub fn of(expected: &Raster, actual: &Raster) -> Option<Difference> {
        if (expected.width, expected.height) != (actual.width, actual.height) {
            return None;
        }
        let mut marks = Vec::new();
        let rows = expected.rows().zip(actual.rows()).enumerate();
        for (y, (old, new)) in rows.filter(|(_, (old, new))| old != new) {
            let unequal = (0..old.len()).filter(|&x| old[x] != new[x]);
            marks.extend(
                unequal.map(|x| ((y * old.len() + x) as u32, is_visible(expected, actual, x, y))),
            );
        }
        let visible = marks.iter().filter(|(_, is_visible)| *is_visible).count();
        Some(Difference {
            pixels: expected.pixels.len(),
            unequal: marks.len(),
            visible,
            width: expected.width,
            marks,
        })
    }

    /// The box around what can be seen, or else around all changes, in words.
    pub fn place(&self) -> String {
        let marks = self.marks.iter().filter(|(_, is_visible)| *is_visible || self.visible == 0);
        let positions = marks.map(|(position, _)| *position as usize);
        let range = |part: fn(usize, usize) -> usize| {
            let each = positions.clone().map(|position| part(position, self.width));
            format!("{} to {}", each.clone().min().unwrap_or(0), each.max().unwrap_or(0))
        };
        format!(
            "within x {} and y {}",
            range(|at, width| at % width),
            range(|at, width| at / width)
        )
    }

    /// `expected`, faded, with what can be seen in red and the other changes in yellow.
    pub fn picture(&self, expected: &Raster) -> Raster {
        let mut picture = expected.clone();
        picture.pixels.iter_mut().for_each(|pixel| pixel[3] = FADED);
        for &(position, is_visible) in &self.marks {
            picture.pixels[position as usize] = if is_visible { CHANGED } else { NOISE };
        }
        picture
    }
}

/// Anti-aliasing moves a pixel on an edge at most three quarters of the way across it, and makes up no
/// colour that the edge lacks.
fn is_visible(old: &Raster, new: &Raster, x: usize, y: usize) -> bool {
    let at = y * old.width + x;
    (0..4).any(|channel| {
        let (was, is) = (old.pixels[at][channel], new.pixels[at][channel]);
        let fits = |value: u8, picture: &Raster| {
            let (low, high) = range_around(picture, x, y, channel);
            was.abs_diff(is) <= (high - low) / 4 * 3
                && (low.saturating_sub(OVERSHOOT)..=high.saturating_add(OVERSHOOT)).contains(&value)
        };
        was.abs_diff(is) > FAINT && !(fits(is, old) && fits(was, new))
    })
}

fn range_around(picture: &Raster, x: usize, y: usize, channel: usize) -> (u8, u8) {
    let (mut low, mut high) = (u8::MAX, u8::MIN);
    for row in y.saturating_sub(1)..picture.height.min(y + 2) {
        for column in x.saturating_sub(1)..picture.width.min(x + 2) {
            let value = picture.pixels[row * picture.width + column][channel];
            (low, high) = (low.min(value), high.max(value));
        }
    }
    (low, high)
}
