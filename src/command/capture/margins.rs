//! The tags and notes that a script adds to its HAR.

use base64::Engine;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::shot::Shot;
use crate::picture::{Finder, Raster, Withheld};
use crate::redact::Redactor;

#[derive(Clone, Default)]
pub struct Margins {
    /// Each holds until the next. An empty one ends the one before.
    pub tags: Vec<(Timestamp, String)>,
    pub annotations: Vec<Annotation>,
}

#[derive(Clone)]
pub struct Annotation {
    pub time: Timestamp,
    pub description: String,
    pub url: String,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    Note,
    Screenshot(Result<Shot, Withheld>),
    Dom(String),
}

impl Margins {
    /// `time` is in seconds since 1970.
    pub(super) fn tag_at(&self, time: f64) -> Option<&str> {
        let (_, tag) =
            self.tags.iter().rfind(|(start, _)| start.as_duration().as_secs_f64() <= time)?;
        Some(tag.as_str()).filter(|tag| !tag.is_empty())
    }

    /// The ranges of the tags, and the annotations.
    pub(super) fn render(&self, redactor: &Redactor) -> (Value, Value) {
        let ends = self.tags.iter().skip(1).map(|(start, _)| *start);
        let ranges = self.tags.iter().zip(ends).filter(|((_, tag), _)| !tag.is_empty());
        let ranges = ranges.map(|((start, tag), end)| json!({"tag": redactor.clean(tag), "startTime": start, "endTime": end}));
        (ranges.collect(), self.annotations.iter().map(|each| each.render(redactor)).collect())
    }

    /// As they are at this moment, at which the open tag ends.
    pub(super) fn so_far(&self) -> Margins {
        let mut margins = self.clone();
        margins.tags.push((Timestamp::now(), String::new()));
        margins
    }
}

impl Annotation {
    fn render(&self, redactor: &Redactor) -> Value {
        let mut value = match &self.content {
            Content::Note => json!({"type": "note"}),
            Content::Dom(html) => {
                json!({"type": "dom", "mimeType": "text/html", "data": redactor.clean_whole(html)})
            }
            Content::Screenshot(shot) => match covered(shot, redactor) {
                Ok(png) => json!({"type": "screenshot", "mimeType": "image/png", "data": png}),
                Err(why) => {
                    json!({"type": "screenshot", "comment": format!("The picture is withheld: {why}.")})
                }
            },
        };
        value["timestamp"] = json!(self.time);
        value["description"] = json!(redactor.clean(&self.description));
        value["url"] = json!(redactor.clean(&self.url));
        value
    }
}

/// As base64.
fn covered(shot: &Result<Shot, Withheld>, redactor: &Redactor) -> Result<String, Withheld> {
    let shot = shot.as_ref().map_err(|why| *why)?;
    let covers = Finder::new(redactor.clone()).covers(&shot.sight)?;
    let png = Raster::covered_png(shot.png.clone(), &covers).map_err(|_| Withheld::Unread)?;
    Ok(base64::engine::general_purpose::STANDARD.encode(png))
}
