//! Tests of the built product: the real binary, real Chrome, and servers on loopback.

mod app_server;
mod artifacts;
mod command_line;
mod docs;
mod evidence;
mod exports;
mod findings;
mod fixtures;
mod harness;
mod isolation;
mod logins;
mod page_start;
mod planted_faults;
mod processes;
mod report_folder;
mod report_pages;
mod samples;
mod secrets;
mod server;
mod support;
mod writer;
