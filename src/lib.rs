//! Browser tests as short scripts, run in real Chrome, with a report that keeps secrets out.
//!
//! A script is a text file. This one, `tests/browser/greeting.txtar`, carries its own page:
//!
//! ```text
//! # The button greets.
//! navigate /index.html
//! click button
//! text h1
//! stdout '^Hello$'
//!
//! -- index.html --
//! <h1></h1><button onclick="document.querySelector('h1').textContent = 'Hello'">Greet</button>
//! ```
//!
//! To run a folder of them under `cargo test`, add a test target with `harness = false`, whose
//! `main` is a [`Harness`]. To write the same reports from results of your own, use a
//! [`ReportWriter`].
//!
//! `cdptest help` lists the commands. The manual is in the `docs` folder of the source.

// Some of it only the command line calls.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod app;
mod baseline;
mod browser;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod command;
mod console;
mod coverage;
mod ending;
mod engine;
mod harness;
mod lines;
mod paths;
mod picture;
mod process;
mod prompt;
mod record;
mod redact;
mod report;
mod scratch;
mod script;
mod settings;
mod state_folder;
mod suite;
mod system;
#[cfg(test)]
mod testing;

pub use command::Call;
pub use harness::Harness;
pub use record::Verdict;
pub use report::{ReportError, ReportWriter, ScriptResult};
