//! Times cdptest alone on inputs of a usual size, and of ten times that.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::memory;
use crate::shell::{Run, cargo, command, target};

/// Ten times the work may take this many times as long.
const MOST_GROWTH: f64 = 12.0;

struct Case {
    title: &'static str,
    large: usize,
    /// The suite's scripts, for a size.
    scripts: fn(usize) -> Vec<String>,
    /// The last of these commands is timed.
    commands: &'static [&'static str],
}

fn page(lines: &str, body: &str) -> Vec<String> {
    vec![format!("timeout 100s\nnavigate /p.html\n{lines}\n-- p.html --\n<!doctype html>{body}")]
}

fn rows(nodes: usize) -> String {
    String::from_iter((0..nodes / 2).map(|row| format!("<p><button>Row {row}</button></p>")))
}

/// One in fifty fails.
fn many(count: usize) -> Vec<String> {
    Vec::from_iter(
        (0..count)
            .map(|number| format!("# Script {number}.\necho {}\n! stdout ^49$\n", number % 50)),
    )
}

const CASES: [Case; 9] = [
    Case { title: "scripts", large: 10_000, scripts: many, commands: &["run"] },
    Case { title: "results, `report`", large: 10_000, scripts: many, commands: &["run", "report"] },
    Case {
        title: "results, `merge`",
        large: 10_000,
        scripts: many,
        commands: &[
            "run --shard=1/2 --report-dir=a",
            "run --shard=2/2 --report-dir=b",
            "merge a b",
        ],
    },
    Case {
        title: "lines that use the page",
        large: 2000,
        scripts: |lines| page(&"click p\ntext p\nstdout A\neval 1\n".repeat(lines / 4), "<p>A"),
        commands: &["run"],
    },
    Case {
        title: "nodes, locators",
        large: 50_000,
        scripts: |nodes| {
            page("click 'button=Row 900'\nclick 'text=Row 901'\nclick p:last-child", &rows(nodes))
        },
        commands: &["run"],
    },
    Case {
        title: "nodes, evidence",
        large: 50_000,
        scripts: |nodes| page("timeout 1ms\nclick .absent", &rows(nodes)),
        commands: &["run"],
    },
    Case {
        title: "px screenshot",
        large: 20_000,
        scripts: |height| {
            page(
                "screenshot",
                &format!("<p style='height: {height}px; background: linear-gradient(red, blue)'>"),
            )
        },
        commands: &["run"],
    },
    Case {
        title: "console lines",
        large: 1_000_000,
        scripts: |lines| {
            page(&format!("timeout 10m\neval for (let n = 0; n < {lines}; n++) console.log(n)"), "")
        },
        commands: &["run --script-timeout=10m"],
    },
    Case {
        title: "private variables, 100 scripts",
        large: 500,
        scripts: |count| {
            vec![
                String::from_iter(
                    (0..count)
                        .map(|it| format!("env A{it}_TOKEN={:x}\n", (it + 1) * 0x9e37_79b9_7f4a))
                ) + "env\n";
                100
            ]
        },
        commands: &["run"],
    },
];

pub fn run() -> Result<()> {
    crate::browser::ensure()?;
    cargo(&["build", "--locked", "--release"]).run()?;
    let cli = target()?.join("release/cdptest");
    println!("| Input | A tenth of it | All of it | Growth | Peak memory |\n|---|---|---|---|---|");
    let mut too_steep = Vec::new();
    for case in &CASES {
        let ((small, less), (large, more)) =
            (median(&cli, case, case.large / 10)?, median(&cli, case, case.large)?);
        println!(
            "| {} {} | {small:.2} s | {large:.2} s | {:.1}x | {less:.0} and {more:.0} MB |",
            case.large,
            case.title,
            large / small
        );
        too_steep.extend((large / small > MOST_GROWTH).then_some(case.title));
    }
    ensure!(too_steep.is_empty(), "these grow faster than their input: {too_steep:?}");
    Ok(())
}

/// Writing many files takes a time that varies widely, so those cases run three times.
fn median(cli: &Path, case: &Case, size: usize) -> Result<(f64, f64)> {
    let rounds = if (case.scripts)(size).len() > 1 { 3 } else { 1 };
    let mut all = (0..rounds).map(|_| measure(cli, case, size)).collect::<Result<Vec<_>>>()?;
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(all[rounds / 2])
}

/// Seconds and megabytes.
fn measure(cli: &Path, case: &Case, size: usize) -> Result<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    for (number, script) in (case.scripts)(size).iter().enumerate() {
        let file = folder.path().join(format!("{}/{number}.txt", number / 100));
        fs::create_dir_all(file.with_file_name(""))?;
        fs::write(file, script)?;
    }
    let mut last = (0.0, 0.0);
    for words in case.commands {
        let started = Instant::now();
        let (output, megabytes) =
            memory::output(command(cli, &[]).args(words.split(' ')).current_dir(&folder))?;
        last = (started.elapsed().as_secs_f64(), megabytes);
        let must_pass = !matches!(case.title, "scripts" | "nodes, evidence")
            && !case.title.starts_with("results");
        ensure!(
            output.status.code().is_some_and(|code| code <= i32::from(!must_pass)),
            "{}",
            String::from_utf8_lossy(&output.stdout)
        );
    }
    for page in ["index.html", "index.md"] {
        ensure!(
            fs::metadata(folder.path().join("target/cdptest").join(page))?.len() < 1 << 20,
            "{page} is too large"
        );
    }
    Ok(last)
}
