//! Where a baseline was made, kept in a text chunk of its PNG.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::Path;

use png::text_metadata::{EncodableTextChunk, ITXtChunk};
use serde::{Deserialize, Serialize};

use crate::picture::CoveredLine;

const KEYWORD: &str = "cdptest";
/// The signature and the header chunk, which must come first.
const HEADER_LENGTH: usize = 33;

/// Fields are only ever added.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stamp {
    pub platform: String,
    pub browser: String,
    /// Tells the suites that share one folder of baselines apart.
    pub suite: String,
    /// The page was kept from noticing that its element was scrolled to.
    pub is_veiled: bool,
    /// Its covers, and what lies under them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<CoveredLine>,
    /// If its covers are whole bands, which `lines` does not list: what they are for, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covered: Option<String>,
}

impl Stamp {
    pub fn of(png: &[u8]) -> Option<Stamp> {
        Stamp::read(Cursor::new(png))
    }

    pub fn of_file(path: &Path) -> Option<Stamp> {
        let is_picture = path.extension().is_some_and(|kind| kind == "png") && path.is_file();
        Stamp::read(BufReader::new(File::open(Some(path).filter(|_| is_picture)?).ok()?))
    }

    fn read(png: impl BufRead + Seek) -> Option<Stamp> {
        let reader = png::Decoder::new(png).read_info().ok()?;
        let chunk = reader.info().utf8_text.iter().find(|chunk| chunk.keyword == KEYWORD)?;
        serde_json::from_str(&chunk.get_text().ok()?).ok()
    }

    /// The same picture with this stamp, without encoding it again.
    pub fn put_on(&self, png: &[u8]) -> Vec<u8> {
        let (header, rest) = png.split_at(HEADER_LENGTH.min(png.len()));
        let mut stamped = header.to_vec();
        let text = serde_json::to_string(self).expect("a stamp is plain text");
        ITXtChunk::new(KEYWORD, text).encode(&mut stamped).expect("the keyword is a valid one");
        stamped.extend_from_slice(rest);
        stamped
    }

    /// What, besides the page, may make a capture with the stamp `here` differ from this baseline.
    pub fn caveat(&self, here: &Stamp) -> Option<String> {
        let Stamp { platform, browser, .. } = self;
        (*platform != here.platform || *browser != here.browser).then(|| {
            let (own_platform, own_browser) = (&here.platform, &here.browser);
            format!("the baseline was made on {platform} with {browser}; this is {own_platform} with {own_browser}")
        })
    }
}
