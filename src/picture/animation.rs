//! Encodes frames as a GIF that loops.

use std::time::Duration;

use super::{PictureError, Raster};

/// From 1, the best colours, to 30, the fastest.
const QUANTIZER_SPEED: i32 = 20;

pub struct Gif {
    encoder: gif::Encoder<Vec<u8>>,
    last: Option<Raster>,
}

impl Gif {
    /// All frames have this size.
    pub fn new(width: usize, height: usize) -> Result<Gif, PictureError> {
        let side = |length| u16::try_from(length).map_err(PictureError::of);
        let encoder = gif::Encoder::new(Vec::new(), side(width)?, side(height)?, &[]);
        let mut encoder = encoder.map_err(PictureError::of)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(PictureError::of)?;
        Ok(Gif { encoder, last: None })
    }

    /// Only the box that has changed is encoded, since that is what takes the time.
    pub fn add(&mut self, frame: Raster, delay: Duration) -> Result<(), PictureError> {
        let (mut columns, mut rows) = (0..frame.width, 0..frame.height);
        if let Some(last) = &self.last {
            let pairs = last.rows().zip(frame.rows()).enumerate();
            let changed =
                pairs.filter(|(_, (old, new))| old != new).filter_map(|(y, (old, new))| {
                    let mut unequal = (0..old.len()).filter(|&x| old[x] != new[x]);
                    let first = unequal.next()?;
                    Some((first..unequal.next_back().unwrap_or(first) + 1, y..y + 1))
                });
            let whole = changed.reduce(|(a, above), (b, below)| {
                (a.start.min(b.start)..a.end.max(b.end), above.start..below.end)
            });
            (columns, rows) = whole.unwrap_or((0..1, 0..1));
        }
        let mut part = frame.cropped(columns.clone(), rows.clone());
        let (width, height) = (part.width as u16, part.height as u16);
        let encoded = gif::Frame {
            left: columns.start as u16,
            top: rows.start as u16,
            delay: ((delay.as_millis() + 5) / 10) as u16,
            dispose: gif::DisposalMethod::Keep,
            ..gif::Frame::from_rgba_speed(
                width,
                height,
                part.pixels.as_flattened_mut(),
                QUANTIZER_SPEED,
            )
        };
        self.last = Some(frame);
        self.encoder.write_frame(&encoded).map_err(PictureError::of)
    }

    pub fn finish(self) -> Result<Vec<u8>, PictureError> {
        self.encoder.into_inner().map_err(PictureError::of)
    }
}
