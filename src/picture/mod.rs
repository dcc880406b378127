//! Works on pixels: covers secrets, compares pictures and encodes recordings. It knows nothing of
//! browsers or reports.

mod animation;
mod compare;
mod covers;
mod found;
mod layout;
mod lines;
mod raster;

pub use animation::Gif;
pub use compare::Difference;
pub use covers::{Covers, Finder, Sight, Withheld};
pub use found::{Lead, LeadWidths};
pub use layout::{Layout, Rectangle, TextKind, TextRun};
pub use lines::{CoveredLine, LineReader};
pub use raster::{PictureError, Raster};
