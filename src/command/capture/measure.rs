//! How a picture differs from its baseline: in its pixels, and in the text under the covers.

use super::shot::{Exposure, off_thread};
use crate::baseline::Stamp;
use crate::command::Result;
use crate::picture::{Covers, Difference, LineReader, Raster, Sight};
use crate::redact::Redactor;

#[derive(Default)]
pub struct Measured {
    pub percent: f64,
    pub matches: bool,
    /// Where it does not match, by how much.
    pub extent: String,
    /// The baseline and the difference, unless all pixels are equal. Both may show secrets.
    pub pictures: Option<(Raster, Option<Difference>)>,
}

pub async fn measure(
    baseline: &[u8],
    taken: &Exposure,
    threshold: Option<f64>,
) -> Result<Measured> {
    if taken.shot.as_ref().is_ok_and(|shot| shot.png == baseline) {
        return Ok(Measured { matches: true, ..Measured::default() });
    }
    let (baseline, bare) = (baseline.to_vec(), taken.bare.clone());
    let (sight, own) = (taken.sight.clone(), taken.own.clone());
    off_thread(move || {
        let expected = Raster::from_png(&baseline)?;
        let stamp = Stamp::of(&baseline).unwrap_or_default();
        let Hidden { covers, changed, changes } = Hidden::of(&stamp, &expected, &sight, &own);
        let actual = Raster::from_png(&bare)?.covered(&covers);
        let Some(difference) = Difference::of(&expected, &actual) else {
            let size = |picture: &Raster| format!("{} by {}", picture.width, picture.height);
            return Ok(Measured {
                percent: 100.0,
                matches: threshold == Some(100.0),
                extent: format!("it is {} px, not {}", size(&actual), size(&expected)),
                pictures: Some((expected, None)),
            });
        };
        let count = if threshold.is_some() { difference.unequal } else { difference.visible };
        let share = 100.0 * count as f64 / difference.pixels as f64;
        let percent = (share + 100.0 * changed).min(100.0);
        let pixels =
            (count > 0).then(|| format!("{count} pixels ({share:.2}%) {}", difference.place()));
        let is_unequal = difference.unequal > 0 || !changes.is_empty();
        Ok(Measured {
            percent,
            matches: percent <= threshold.unwrap_or(0.0),
            extent: Vec::from_iter(pixels.into_iter().chain(changes)).join("; "),
            pictures: is_unequal.then_some((expected, Some(difference))),
        })
    })
    .await
}

/// What a baseline's covers hide of a picture.
#[derive(Default)]
struct Hidden {
    covers: Covers,
    /// The share of the picture that lies under those whose text has changed.
    changed: f64,
    /// In words.
    changes: Vec<String>,
}

impl Hidden {
    fn of(stamp: &Stamp, baseline: &Raster, sight: &Sight, own: &Redactor) -> Hidden {
        let mut hidden = Hidden::default();
        if stamp.lines.is_empty() && stamp.covered.is_none() {
            return hidden;
        }
        let reader = LineReader::new(sight, own);
        if let Some(causes) = &stamp.covered {
            let are_own = causes.split(" or ").all(|cause| own.writes(cause));
            hidden.covers = reader.bands_in(baseline, are_own);
        }
        for line in &stamp.lines {
            hidden.covers.push(line.cover);
            if let Some(now) = reader.change(line) {
                hidden.changed += line.cover.width * line.cover.height;
                hidden.changes.push(format!("a covered line reads `{now}`, not `{}`", line.text));
            }
        }
        hidden
    }
}
