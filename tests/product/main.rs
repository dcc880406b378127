//! Tests of the built product: the real binary, real Chrome, and servers on loopback.

mod artifacts;
mod command_line;
mod docs;
mod fixtures;
mod harness;
mod isolation;
mod processes;
mod report_folder;
mod report_pages;
mod secrets;
mod server;
mod support;
mod writer;
