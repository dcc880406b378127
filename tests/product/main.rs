//! Tests of the built product: the real binary, real Chrome, and servers on loopback.

mod app_server;
mod artifacts;
mod baselines;
mod command_line;
mod coverage;
mod docs;
mod evidence;
mod exports;
mod findings;
mod fixtures;
mod har;
mod harness;
mod isolation;
mod logins;
mod page_start;
mod planted_faults;
mod processes;
mod recordings;
mod report_folder;
mod report_pages;
mod samples;
mod secret_pixels;
mod secrets;
mod server;
mod support;
mod writer;
