//! One `--server` for all the processes of a nextest run.
//!
//! The first to make the run's folder starts it. The others find its output and its fate there.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tokio::sync::oneshot;

use super::endpoint::Endpoint;
use super::{AppWatch, Program};
use crate::system;

pub const RUN_ID: &str = "NEXTEST_RUN_ID";
const LOG: &str = "output";
const STATUS: &str = "status";

fn folder_of(program: &Program) -> PathBuf {
    let mut key = DefaultHasher::new();
    (std::env::var_os(RUN_ID), &program.url, &program.command).hash(&mut key);
    std::env::temp_dir().join(format!("cdptest-server-{:x}", key.finish()))
}

/// The file of the run's secrets. It lies beside the output that may hold them, and goes with it.
pub fn ledger(program: &Program) -> Option<PathBuf> {
    std::env::var_os(RUN_ID).map(|_| folder_of(program).join("secrets"))
}

pub async fn supervise(program: Program, watch: AppWatch, stopped: oneshot::Receiver<()>) {
    let folder = folder_of(&program);
    let endpoint = Endpoint::of(&program.url).await;
    // In this order, a server that another process has just started is not taken for a stranger.
    if let Some(occupant) = endpoint.occupant().await.filter(|_| !folder.exists()) {
        return watch.report_down(occupant);
    }
    let log = match join(&folder, &program.command) {
        Ok(log) => log,
        Err(error) => return watch.report_down(format!("cannot start the app's server: {error}")),
    };
    // With 0 it may have left a child behind, as `server &` does.
    let failure = || {
        let status = fs::read_to_string(folder.join(STATUS)).ok()?;
        status.trim().parse().ok().filter(|status: &u8| *status != 0)
    };
    let mut status = None;
    let goes_on = || {
        // What it printed last is read after the status has been seen.
        let was_running = status.is_none();
        status = failure();
        was_running
    };
    let cause = tokio::select! {
        _ = stopped => return,
        cause = endpoint.await_start(program.timeout, &watch) => Some(cause),
        () = watch.read_output(tokio::fs::File::from_std(log), goes_on) => None,
    };
    let ended = || format!("the app's server has ended with exit status: {}", status.unwrap_or(0));
    watch.report_down(cause.unwrap_or_else(ended));
}

/// Returns the server's output, from now on: what came before may hold the secrets of scripts
/// that this process knows nothing of.
fn join(folder: &Path, command: &str) -> io::Result<fs::File> {
    let is_first = system::create_private_folder(folder).is_ok();
    if !system::is_own(&fs::symlink_metadata(folder)?) {
        return Err(io::Error::other(format!("{} is somebody else's", folder.display())));
    }
    let mut log =
        fs::File::options().read(true).append(true).create(true).open(folder.join(LOG))?;
    log.seek(SeekFrom::End(0))?;
    if is_first {
        system::serve_for_runner(command, RUN_ID, &folder.join(LOG), &folder.join(STATUS))?;
    }
    Ok(log)
}
