//! Other people's validators judge what cdptest writes. `cargo xtask validate` installs them.

#[path = "../product/samples.rs"]
mod samples;
#[path = "../product/server.rs"]
mod server;
#[allow(dead_code, reason = "the product's tests use the rest")]
#[path = "../product/support.rs"]
mod support;

mod action;
mod captures;
mod coverage;
mod reports;

use std::ffi::OsStr;

use support::{Project, Ran, Runs};

/// A file of the folder that the npm packages are installed in.
fn tool(path: &str) -> std::path::PathBuf {
    let folder = std::env::var_os("VALIDATORS").expect("run this with `cargo xtask validate`");
    std::path::Path::new(&folder).join(path)
}

fn program(
    project: &Project,
    name: impl AsRef<OsStr>,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
) -> Ran {
    std::process::Command::new(name).args(arguments).current_dir(project.path("")).ran()
}
