//! Runs the `--server` command: starts it, waits until it answers, and stops its process group.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::endpoint::Endpoint;
use super::{AppWatch, POLL_INTERVAL, Program};
use crate::process::ProcessGroup;
use crate::system;

/// How long to read on after the program's exit, if a child of its own holds the output open.
const DRAIN_LIMIT: Duration = Duration::from_millis(200);

pub async fn supervise(program: Program, watch: AppWatch, stopped: oneshot::Receiver<()>) {
    let endpoint = Endpoint::of(&program.url).await;
    if let Some(occupant) = endpoint.occupant().await {
        return watch.report_down(occupant);
    }
    let (mut process, reader) = match spawn(&program.command, &watch) {
        Ok(started) => started,
        Err(error) => return watch.report_down(format!("cannot start the app's server: {error}")),
    };
    tokio::select! {
        _ = stopped => {}
        cause = endpoint.await_start(program.timeout, &watch) => watch.report_down(cause),
        status = exit(&mut process) => {
            let _ = timeout(DRAIN_LIMIT, reader).await;
            watch.report_down(format!("the app's server has ended with {}", status.map_or_else(|error| error.to_string(), |status| status.to_string())));
        }
    }
    process.terminate().await;
}

/// A command that succeeds and leaves a child in its group, as `server &` does, has not ended.
async fn exit(process: &mut ProcessGroup) -> io::Result<ExitStatus> {
    let status = process.child.wait().await?;
    while status.success() && process.is_alive() {
        sleep(POLL_INTERVAL).await;
    }
    Ok(status)
}

fn spawn(command: &str, watch: &AppWatch) -> io::Result<(ProcessGroup, JoinHandle<()>)> {
    let (output, input) = io::pipe()?;
    let mut shell = system::shell(command);
    // Some dev servers exit when their stdin closes, so it stays open.
    shell.stdin(Stdio::piped()).stdout(input.try_clone()?).stderr(input);
    let mut process = ProcessGroup::spawn(shell)?;
    process.stop_gently_if_orphaned();
    let (stdin, output, watch) =
        (process.child.stdin.take(), system::reader(output)?, watch.clone());
    let reader = tokio::spawn(async move {
        let _open = stdin;
        watch.read_output(output, || false).await;
    });
    Ok((process, reader))
}
