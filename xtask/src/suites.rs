//! The suites that need more than `cargo test` has: other people's apps, and a long time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};

use crate::browser;
use crate::shell::{Run, cargo, command, copy_files, install_from_npm, root, target};

/// `cdptest run` on a folder of scripts, with a browser installed.
pub fn cdptest(scripts: &str, report: &Path) -> Result<Command> {
    browser::ensure()?;
    let mut run = cargo(&["run", "--locked", "--", "run", "--root", scripts, "--report-dir"]);
    run.arg(report);
    Ok(run)
}

/// Demands that just the named scripts fail, each with a message that holds the text beside it.
pub fn expect(run: &mut Command, report: &Path, failures: &[(&str, &str)]) -> Result<()> {
    let status = run.status()?;
    ensure!(status.code() == Some(i32::from(!failures.is_empty())), "cdptest ended with {status}");
    let record: serde_json::Value = serde_json::from_slice(&fs::read(report.join("report.json"))?)?;
    let scripts = record["scripts"].as_array().context("the report has no scripts")?;
    for (name, text) in failures {
        let message = scripts
            .iter()
            .find(|script| script["name"] == *name)
            .and_then(|script| script["message"].as_str());
        ensure!(
            message.is_some_and(|message| message.contains(text)),
            "{name} should have failed with `{text}`"
        );
    }
    ensure!(
        record["summary"]["passed"] == scripts.len() - failures.len(),
        "other scripts did not pass"
    );
    Ok(())
}

/// The other tests run on the headless shell, which differs from a full browser in many small ways.
pub fn chromium() -> Result<()> {
    let browser = ["chromium", "google-chrome"].into_iter().find_map(|it| which::which(it).ok());
    let browser = browser.context("neither `chromium` nor `google-chrome` is installed")?;
    let test = |words: &[&str]| {
        cargo(&["test", "--locked", "--test"]).args(words).env("CDPTEST_BROWSER", &browser).run()
    };
    test(&["scripts"])?;
    test(&["product", "--", "fixtures::", "isolation::", "secrets::", "secret_pixels::"])
}

pub fn apps() -> Result<()> {
    let (site, report) = (target()?.join("apps"), target()?.join("cdptest/apps"));
    install_from_npm("fixtures/apps/site", &site)?;
    expect(cdptest("fixtures/apps/scripts", &report)?.arg("--serve").arg(site), &report, &[])
}

pub fn validate(arguments: &[String]) -> Result<()> {
    browser::ensure()?;
    let tools = target()?.join("validators");
    install_from_npm("tests/validators/tools", &tools)?;
    let mut test = cargo(&["test", "--locked", "--test", "validators"]);
    test.args(arguments).env("VALIDATORS", tools).run()?;
    cargo(&["test", "--locked", "--test", "product", "--", "--ignored"]).run()
}

pub fn leptos() -> Result<()> {
    let (folder, report) = (target()?.join("leptos"), target()?.join("cdptest/leptos"));
    let site = folder.join("site");
    let build = |arguments: &[&str]| -> Result<Command> {
        let toolchain = std::env::var_os("WASM_TOOLCHAIN").map(PathBuf::from);
        let mut build = command(
            toolchain.as_ref().map_or(env!("CARGO").into(), |bin| bin.join("cargo")),
            arguments,
        );
        build.envs(toolchain.map(|bin| ("RUSTC", bin.join("rustc"))));
        build.env("CARGO_TARGET_DIR", &folder).current_dir(root().join("fixtures/leptos"));
        Ok(build)
    };
    build(&["build", "--locked", "--lib", "--target=wasm32-unknown-unknown"])?.run()?;
    copy_files("fixtures/leptos/site", &site)?;
    build(&["run", "--locked", "--bin=bind", "--"])?
        .arg(folder.join("wasm32-unknown-unknown/debug/counter.wasm"))
        .arg(&site)
        .run()?;
    let panics = [("panics-on-purpose", "the counter cannot go below zero")];
    expect(cdptest("fixtures/leptos/scripts", &report)?.arg("--serve").arg(site), &report, &panics)
}

pub fn stress(rounds: usize) -> Result<()> {
    browser::ensure()?;
    cargo(&["build", "--locked"]).run()?;
    let (cli, report) = (target()?.join("debug/cdptest"), target()?.join("cdptest/stress"));
    let is_done = AtomicBool::new(false);
    let cores = std::thread::available_parallelism()?.get();
    std::thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let outcome = (1..=rounds).try_for_each(|round| {
            // Every second round gives each site a process of its own.
            let mut run = command(&cli, &["run", "--root", "fixtures/scripts", "--report-dir"]);
            let output = run
                .arg(&report)
                .args((round % 2 == 0).then_some("--browser-arg=--site-per-process"))
                .output()?;
            ensure!(
                output.status.success(),
                "round {round}:\n{}",
                String::from_utf8_lossy(&output.stdout)
            );
            println!("round {round} of {rounds} passed");
            Ok(())
        });
        let outcome = outcome.and_then(|()| {
            let steady = |flag: &str| {
                let mut run = command(&cli, &["run", "fixtures/scripts/pictures/steady.txt", flag]);
                run.arg("--baselines").arg(report.with_extension("baselines"));
                run.arg("--report-dir").arg(&report).run()
            };
            steady("--update").and_then(|()| steady(&format!("--repeat={}", 2 * rounds)))
        });
        is_done.store(true, Ordering::Relaxed);
        outcome
    })
}
