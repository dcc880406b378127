//! Turns V8's counts into counts by line, through source maps, and adds them up for a run. It
//! knows nothing of browsers.

mod counts;
mod naming;
mod script;
mod source;
mod total;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use counts::{Counts, Function};
pub use naming::{Served, is_library};
pub use source::Source;
use sourcemap::SourceMap;
pub use total::Tally;

/// What one script's pages have run and used.
#[derive(Default)]
pub struct Collected {
    pub scripts: Vec<Ran>,
    /// By URL, and the place there at which the sheet starts.
    pub sheets: BTreeMap<(String, (u32, u32)), SheetUsage>,
}

/// One piece of JavaScript.
pub struct Ran {
    pub url: String,
    /// The line and column, from 0, at which it starts. Only an inline script starts further in.
    pub start: (u32, u32),
    pub hash: String,
    pub source: Arc<Source>,
    pub counts: Counts,
    /// Whether it is the app's own: from one of its hosts, and no library.
    pub is_own: bool,
    pub map: Option<Map>,
}

pub struct Map {
    /// What its paths start from.
    pub url: String,
    /// `None` if it could not be read.
    pub content: Option<Arc<SourceMap>>,
}

#[derive(Default)]
pub struct SheetUsage {
    pub length: usize,
    /// From the start of each used rule to its end.
    pub used: BTreeMap<usize, usize>,
}
