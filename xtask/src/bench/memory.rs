//! The peak memory of a command and its descendants, less the browser. Linux only.

use std::fs;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;

const INTERVAL: Duration = Duration::from_millis(20);

/// With the highest sum of resident sizes that was seen, in megabytes.
pub fn output(command: &mut Command) -> Result<(Output, f64)> {
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (id, (running, ended)) = (child.id().to_string(), mpsc::channel::<()>());
    let sampler = std::thread::spawn(move || {
        let mut peak = 0;
        while ended.recv_timeout(INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
            peak = peak.max(kilobytes(&id).unwrap_or(0));
        }
        peak as f64 / 1000.0
    });
    let output = child.wait_with_output()?;
    drop(running);
    Ok((output, sampler.join().expect("it does not panic")))
}

/// Pages that processes share count once, in parts.
fn kilobytes(id: &str) -> Option<u64> {
    let read = |file: &str| fs::read_to_string(format!("/proc/{id}/{file}")).ok();
    if read("cmdline")?.contains("--user-data-dir") {
        return None;
    }
    let sizes = read("smaps_rollup")?;
    let own: u64 = sizes
        .lines()
        .find_map(|line| line.strip_prefix("Pss:"))?
        .trim_end_matches("kB")
        .trim()
        .parse()
        .ok()?;
    let threads = fs::read_dir(format!("/proc/{id}/task")).ok()?.flatten();
    let children = String::from_iter(
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()),
    );
    Some(own + children.split_whitespace().filter_map(kilobytes).sum::<u64>())
}
