//! A picture as pixels.

use std::io::Cursor;
use std::ops::Range;

use png::{BitDepth, ColorType, Transformations};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Rectangle;

const COVER: [u8; 4] = [64, 64, 72, 255];
const MOST_BYTES: usize = 1 << 30;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PictureError(String);

impl PictureError {
    pub(super) fn of(cause: impl ToString) -> PictureError {
        PictureError(cause.to_string())
    }
}

#[derive(Clone, PartialEq)]
pub struct Raster {
    pub width: usize,
    pub height: usize,
    /// RGBA, row by row.
    pub(super) pixels: Vec<[u8; 4]>,
}

impl Raster {
    pub fn from_png(png: &[u8]) -> Result<Raster, PictureError> {
        let mut decoder = png::Decoder::new(Cursor::new(png));
        decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
        let mut reader = decoder.read_info().map_err(PictureError::of)?;
        let size = reader.output_buffer_size().filter(|size| *size <= MOST_BYTES);
        let mut bytes = vec![0; size.ok_or_else(|| PictureError::of("the picture is too large"))?];
        let frame = reader.next_frame(&mut bytes).map_err(PictureError::of)?;
        let pixels = match frame.color_type {
            ColorType::Rgba => bytes.as_chunks().0.to_vec(),
            _ => {
                bytes.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect()
            }
        };
        Ok(Raster { width: frame.width as usize, height: frame.height as usize, pixels })
    }

    pub fn from_jpeg(jpeg: &[u8]) -> Result<Raster, PictureError> {
        let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGBA);
        let mut decoder = JpegDecoder::new_with_options(Cursor::new(jpeg), options);
        let pixels = decoder.decode().map_err(PictureError::of)?.as_chunks().0.to_vec();
        let (width, height) = decoder.dimensions().unwrap_or_default();
        Ok(Raster { width, height, pixels })
    }

    pub fn to_png(&self) -> Vec<u8> {
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.width as u32, self.height as u32);
        encoder.set_color(ColorType::Rgba);
        encoder.set_depth(BitDepth::Eight);
        encoder.set_compression(png::Compression::Fast);
        let written = encoder.write_header().and_then(|mut png| png.write_image_data(self.bytes()));
        written.expect("a raster has as many pixels as its size says, and at least one");
        png
    }

    pub fn to_jpeg(&self) -> Result<Vec<u8>, PictureError> {
        const QUALITY: u8 = 90;
        let side = |length| u16::try_from(length).map_err(PictureError::of);
        let mut jpeg = Vec::new();
        let encoder = jpeg_encoder::Encoder::new(&mut jpeg, QUALITY);
        encoder
            .encode(
                self.bytes(),
                side(self.width)?,
                side(self.height)?,
                jpeg_encoder::ColorType::Rgba,
            )
            .map_err(PictureError::of)?;
        Ok(jpeg)
    }

    pub fn bytes(&self) -> &[u8] {
        self.pixels.as_flattened()
    }

    /// The same PNG with `covers` painted on.
    pub fn covered_png(png: Vec<u8>, covers: &[Rectangle]) -> Result<Vec<u8>, PictureError> {
        Ok(if covers.is_empty() { png } else { Raster::from_png(&png)?.covered(covers).to_png() })
    }

    /// `covers` are parts of the whole, from 0 to 1.
    pub fn covered(mut self, covers: &[Rectangle]) -> Raster {
        for cover in covers {
            let (columns, rows) = self.span(*cover);
            rows.for_each(|row| self.pixels[row * self.width..][columns.clone()].fill(COVER));
        }
        self
    }

    /// Whether a part of the whole has been painted over.
    pub fn is_covered(&self, part: Rectangle) -> bool {
        let (columns, mut rows) = self.span(part);
        let row = |row: usize| &self.pixels[row * self.width..][columns.clone()];
        rows.all(|number| row(number).iter().all(|pixel| *pixel == COVER))
    }

    /// The columns and rows that a part of the whole touches.
    pub fn span(&self, part: Rectangle) -> (Range<usize>, Range<usize>) {
        // Without the slack, a rounding error would add a row.
        let span = |from: f64, to: f64, size: usize| {
            let first = ((from * size as f64 + 1e-6) as usize).min(size - 1);
            first..((to * size as f64 - 1e-6).ceil() as usize).clamp(first + 1, size)
        };
        (span(part.x, part.right(), self.width), span(part.y, part.bottom(), self.height))
    }

    /// What lies outside this picture is black.
    pub fn cropped(&self, columns: Range<usize>, rows: Range<usize>) -> Raster {
        let (width, height) = (columns.len(), rows.len());
        let mut pixels = Vec::with_capacity(width * height);
        for (done, row) in (1..).zip(rows) {
            let line =
                self.pixels.get(row * self.width..(row + 1) * self.width).unwrap_or_default();
            pixels.extend_from_slice(
                line.get(columns.start..columns.end.min(line.len())).unwrap_or_default(),
            );
            pixels.resize(done * width, [0, 0, 0, 255]);
        }
        Raster { width, height, pixels }
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[[u8; 4]]> {
        self.pixels.chunks(self.width)
    }
}
