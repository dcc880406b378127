//! Writes a recording's frames, with their secrets covered, in one of four formats.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::time::Duration;

use serde_json::json;

use crate::browser::Reel;
use crate::command::{Fault, Result};
use crate::picture::{Covers, Finder, Gif, Raster, Rectangle, Withheld};
use crate::redact::Redactor;
use crate::report::ScriptFolder;

const SHORTEST_DELAY: Duration = Duration::from_millis(20);
const LONGEST_DELAY: Duration = Duration::from_secs(1);
/// The last frame's delay, and each frame's in a video.
const TICK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Gif,
    Png,
    Webm,
    Frames,
}

const FORMATS: [(Format, &str); 4] = [
    (Format::Gif, "gif"),
    (Format::Png, "png"),
    (Format::Webm, "webm"),
    (Format::Frames, "frames"),
];

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Format, String> {
        let found = FORMATS.iter().find(|(_, name)| *name == text).map(|(format, _)| *format);
        found.ok_or_else(|| format!("`{text}` is not one of gif, png, webm and frames"))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(FORMATS[*self as usize].1)
    }
}

pub struct Film {
    /// It has at least one frame.
    pub reel: Reel,
    pub file: String,
    pub format: Format,
    pub crop: Option<(String, Rectangle)>,
    pub ffmpeg: Option<PathBuf>,
    pub duration: Duration,
}

/// For each frame, the position of the take that can be shown and what to cover in it.
pub type FrameCovers = Vec<std::result::Result<(usize, Covers), Withheld>>;

impl Film {
    /// As Go writes it: `503ms`, `1.002s`, `1m2.5s`.
    pub fn duration_text(&self) -> String {
        match self.duration.as_millis() {
            0 => "0s".to_owned(),
            millis @ ..1000 => format!("{millis}ms"),
            millis @ ..60_000 => format!("{}s", millis as f64 / 1000.0),
            millis => format!("{}m{}s", millis / 60_000, (millis % 60_000) as f64 / 1000.0),
        }
    }

    pub fn covers(&self, redactor: Redactor) -> FrameCovers {
        let mut finder = Finder::new(redactor);
        let frames = &self.reel.frames;
        frames
            .iter()
            .flat_map(|frame| &frame.takes)
            .for_each(|take| finder.note_fields(&take.sight));
        let covers = frames.iter().map(|frame| {
            let takes = frame.takes.iter().enumerate();
            let each = takes.map(|(position, take)| Ok((position, finder.covers(&take.sight)?)));
            each.reduce(std::result::Result::or).unwrap_or(Err(Withheld::Unread))
        });
        covers.collect()
    }

    /// Returns the files, of which the last is the one to link to.
    pub fn write(&self, covers: &FrameCovers, folder: &ScriptFolder) -> Result<Vec<String>> {
        let mut files = Vec::new();
        let mut save = |file: String, bytes: Vec<u8>| {
            folder.write(&file, bytes).map_err(|error| Fault::from(&error))?;
            files.push(file);
            Result::Ok(())
        };
        let mut frames = Frames::new(self, covers)?;
        let (width, height) = (frames.shown.width, frames.shown.height);
        match self.format {
            Format::Gif => {
                let mut gif = Gif::new(width, height)?;
                for position in 0..covers.len() {
                    gif.add(frames.at(position)?.clone(), self.delay(position))?;
                }
                save(self.file.clone(), gif.finish()?)?;
            }
            Format::Png => save(self.file.clone(), frames.at(covers.len() - 1)?.to_png())?,
            Format::Webm => save(self.file.clone(), self.video(frames)?)?,
            Format::Frames => {
                for position in 0..covers.len() {
                    save(
                        format!("{}/frame-{:06}.png", self.file, position + 1),
                        frames.at(position)?.to_png(),
                    )?;
                }
                save(format!("{}/manifest.json", self.file), self.manifest().into())?;
            }
        }
        Ok(files)
    }

    fn delay(&self, position: usize) -> Duration {
        let [this, next] = [position, position + 1].map(|at| self.reel.frames.get(at));
        let Some((this, next)) = this.zip(next) else { return TICK };
        let between = Duration::try_from_secs_f64(next.time - this.time).unwrap_or_default();
        between.clamp(SHORTEST_DELAY, LONGEST_DELAY)
    }

    fn manifest(&self) -> String {
        let mut manifest = json!({
            "format": "frames",
            "frames": self.reel.frames.len(),
            "duration": self.duration_text(),
            "truncated": self.reel.is_truncated,
        });
        self.crop.iter().for_each(|(selector, _)| manifest["selector"] = json!(selector));
        format!("{manifest:#}\n")
    }

    fn video(&self, mut frames: Frames) -> Result<Vec<u8>> {
        let failed =
            |cause: String| Fault::failed(format!("ffmpeg could not write the recording: {cause}"));
        let io = |error: std::io::Error| failed(error.to_string());
        // A file, unlike a pipe, lets ffmpeg go back and write the length.
        let output = tempfile::NamedTempFile::new().map_err(io)?;
        let size = format!("{}x{}", frames.shown.width, frames.shown.height);
        let mut ffmpeg = Command::new(self.ffmpeg.as_deref().unwrap_or(Path::new("ffmpeg")))
            .args("-v error -y -f rawvideo -pix_fmt rgba -r 10 -s".split(' '))
            .args([&size, "-i", "-"])
            .args("-c:v libvpx-vp9 -pix_fmt yuv420p -deadline realtime -cpu-used 8 -b:v 0 -crf 32 -f webm".split(' '))
            .arg(output.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(io)?;
        let (mut input, mut end, mut ticks) = (ffmpeg.stdin.take(), Duration::ZERO, 0);
        for position in 0..self.reel.frames.len() {
            end += self.delay(position);
            while TICK * ticks < end {
                ticks += 1;
                let bytes = frames.at(position)?.bytes();
                // If ffmpeg has ended, it says why below.
                input.take_if(|input| input.write_all(bytes).is_err());
            }
        }
        drop(input);
        let ended = ffmpeg.wait_with_output().map_err(io)?;
        if !ended.status.success() {
            return Err(failed(String::from_utf8_lossy(&ended.stderr).into_owned()));
        }
        std::fs::read(output.path()).map_err(io)
    }
}

/// Decodes frames as they are asked for, all at the size of the first.
struct Frames<'a> {
    film: &'a Film,
    covers: &'a FrameCovers,
    span: (std::ops::Range<usize>, std::ops::Range<usize>),
    shown: Raster,
    position: Option<usize>,
}

impl<'a> Frames<'a> {
    fn new(film: &'a Film, covers: &'a FrameCovers) -> Result<Frames<'a>> {
        let blank =
            Raster::from_jpeg(&film.reel.frames[0].takes[0].jpeg)?.covered(&[Rectangle::WHOLE]);
        let span = blank.span(film.crop.as_ref().map_or(Rectangle::WHOLE, |(_, part)| *part));
        let shown = blank.cropped(span.0.clone(), span.1.clone());
        Ok(Frames { film, covers, span, shown, position: None })
    }

    /// In place of a frame that is withheld, the last one that is not.
    fn at(&mut self, wanted: usize) -> Result<&Raster> {
        let position = (0..=wanted).rfind(|at| self.covers[*at].is_ok());
        if let Some(at) = position.filter(|_| position != self.position)
            && let Ok((take, covers)) = &self.covers[at]
        {
            let frame =
                Raster::from_jpeg(&self.film.reel.frames[at].takes[*take].jpeg)?.covered(covers);
            (self.shown, self.position) =
                (frame.cropped(self.span.0.clone(), self.span.1.clone()), position);
        }
        Ok(&self.shown)
    }
}
