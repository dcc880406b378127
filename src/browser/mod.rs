//! Drives Chrome. One process serves all scripts. Each script is a [`Visit`], whose users have a
//! browser context each, and whose tabs are [`Page`]s.

mod activity;
mod aim;
mod answer;
mod complaints;
mod connection;
pub mod coverage;
mod deadline;
mod download;
mod emulation;
mod error;
mod evaluate;
mod exchange;
mod find;
mod helper;
mod journal;
mod keyboard;
mod keys;
mod launch;
mod locator;
mod mock;
mod mouse;
mod navigation;
mod network;
mod page;
mod pool;
mod reading;
mod screenshot;
mod scripts;
mod standing;
mod startup;
mod storage;
mod vicinity;
mod visit;
mod wire;
mod world;

pub use complaints::Complaint;
pub use deadline::Deadline;
pub use emulation::{ColorScheme, Device, Emulation, Position};
pub use error::BrowserError;
pub use exchange::Exchange;
pub use journal::DialogAnswer;
pub use keyboard::Typing;
pub use keys::Chord;
pub use locator::{Locator, Target};
pub use mock::{Mock, Reply, UrlPattern};
pub use page::Page;
pub use pool::{BrowserOptions, BrowserPool};
pub use reading::Reading;
pub use screenshot::Area;
pub use storage::{Cookie, SavedState};
pub use visit::Visit;

type Result<T> = std::result::Result<T, BrowserError>;
