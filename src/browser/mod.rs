//! Drives Chrome. One process serves all scripts; each gets a [`Page`] in a context of its own.

mod activity;
mod connection;
pub mod coverage;
mod deadline;
mod error;
mod evaluate;
mod find;
mod helper;
mod input;
mod keys;
mod launch;
mod navigation;
mod network;
mod page;
mod pool;
mod screenshot;
mod wire;

pub use deadline::Deadline;
pub use error::BrowserError;
pub use helper::Reading;
pub use input::{Target, Typing};
pub use keys::Chord;
pub use page::Page;
pub use pool::{BrowserOptions, BrowserPool};
pub use screenshot::Area;

type Result<T> = std::result::Result<T, BrowserError>;
