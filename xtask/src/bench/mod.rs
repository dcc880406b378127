//! Times the same work with cdptest and with Playwright, on the same browser and server.

mod flows;
mod memory;
pub mod scale;
mod stage;

use std::time::Instant;

use anyhow::{Result, ensure};
use flows::Workload;
use stage::{Interface, Stage};

const ROUNDS: usize = 5;

pub fn run(names: &[String]) -> Result<()> {
    let mut workloads = flows::workloads();
    let known: Vec<_> = workloads.iter().map(|workload| workload.name).collect();
    ensure!(
        names.iter().all(|name| known.contains(&name.as_str())),
        "the workloads are: {}",
        known.join(", ")
    );
    workloads.retain(|workload| names.is_empty() || names.iter().any(|name| name == workload.name));

    let stage = Stage::prepare()?;
    let mut rows = Vec::new();
    for workload in &workloads {
        rows.push(measure(&stage, workload)?);
    }
    println!(
        "\nMedian seconds of {ROUNDS} alternating rounds (lowest to highest), and Playwright's time over ours.\n"
    );
    let interfaces: String =
        stage.interfaces.iter().map(|interface| format!(" {} |", interface.title())).collect();
    println!(
        "| Work | Playwright |{interfaces} MB, Playwright and `cdptest run` |\n|---|---|---|{}",
        "---|".repeat(stage.interfaces.len())
    );
    rows.iter().for_each(|row| println!("{row}"));
    Ok(())
}

/// One row of the table.
fn measure(stage: &Stage, workload: &Workload) -> Result<String> {
    stage.write(workload)?;
    let time = |label: &str, run: &dyn Fn() -> Result<()>| {
        let started = Instant::now();
        run()?;
        let seconds = started.elapsed().as_secs_f64();
        eprintln!("{}: {label}: {seconds:.2} s", workload.name);
        anyhow::Ok(seconds)
    };
    let playwright = |workers| {
        time(&format!("Playwright, {workers} workers"), &|| stage.playwright(workload, workers))
    };

    // Trying the worker counts also warms both sides' files.
    let scale = std::thread::available_parallelism()?.get().div_ceil(2);
    let mut best = (f64::INFINITY, 0);
    for workers in
        workload.workers.iter().map(|workers| (workers * scale).min(workload.flows.len()))
    {
        let seconds = playwright(workers)?;
        if seconds < best.0 {
            best = (seconds, workers);
        }
    }
    let mut theirs = Vec::new();
    let mut ours = vec![Vec::new(); stage.interfaces.len()];
    for _ in 0..ROUNDS {
        theirs.push(playwright(best.1)?);
        for (times, interface) in ours.iter_mut().zip(&stage.interfaces) {
            times.push(time(interface.title(), &|| stage.cdptest(workload, *interface, best.1))?);
        }
    }
    let (their_median, their_cell) = summarize(theirs);
    let cells: String = ours
        .into_iter()
        .map(summarize)
        .map(|(median, cell)| format!(" {cell}, **{:.1}x** |", their_median / median))
        .collect();
    // Watching takes time, so it has runs of its own.
    let peak = |run: &dyn Fn() -> Result<()>| {
        stage.megabytes.set(Some(0.0));
        run().map(|()| stage.megabytes.take().unwrap_or_default())
    };
    let their_peak = peak(&|| stage.playwright(workload, best.1))?;
    let our_peak = peak(&|| stage.cdptest(workload, Interface::Cli, best.1))?;
    let memory = format!("{their_peak:.0} and {our_peak:.0}, **{:.1}x**", their_peak / our_peak);
    let row =
        format!("| {} | {their_cell}, workers: {} |{cells} {memory} |", workload.title, best.1);
    eprintln!("{row}");
    Ok(row)
}

fn summarize(mut times: Vec<f64>) -> (f64, String) {
    times.sort_by(f64::total_cmp);
    let median = times[times.len() / 2];
    (median, format!("{median:.2} ({:.2} to {:.2})", times[0], times[times.len() - 1]))
}
