//! The project's tasks: `cargo xtask TASK`.

mod bench;
mod browser;
#[path = "../../src/browser/find.rs"]
mod find;
mod shell;

use std::fs;

use anyhow::{Result, bail, ensure};
use shell::{Run, cargo, root, target};

const USAGE: &str = "usage: cargo xtask TASK

  demo            run the demo shop's scripts, and say where the report is
  test [ARG...]   run all tests; the arguments go to `cargo test`
  bench [WORK...] time cdptest beside Playwright (needs Node.js and npm)
  docs            write docs/commands.md from the command table";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("demo", [])) => demo(),
        Some(("test", rest)) => test(rest),
        Some(("bench", rest)) => bench::run(rest),
        Some(("docs", [])) => docs(),
        _ => bail!(USAGE),
    }
}

fn demo() -> Result<()> {
    const FAILS_ON_PURPOSE: &str = "cart/free-shipping-fails-on-purpose";
    browser::ensure()?;
    let report = target()?.join("cdptest/demo");
    let status = cargo(&[
        "run",
        "--locked",
        "--",
        "run",
        "--root",
        "fixtures/demo/scripts",
        "--serve",
        "fixtures/demo/app",
    ])
    .arg("--report-dir")
    .arg(&report)
    .status()?;
    ensure!(status.code() == Some(1), "the demo should end with exit code 1, not {status}");

    let record: serde_json::Value = serde_json::from_slice(&fs::read(report.join("report.json"))?)?;
    for script in record["scripts"].as_array().into_iter().flatten() {
        let expected = if script["name"] == FAILS_ON_PURPOSE { "failed" } else { "passed" };
        ensure!(script["status"] == expected, "{} should have {expected}", script["name"]);
    }
    println!(
        "\nThe demo went as planned: one script fails on purpose, to show what a failure looks like."
    );
    println!("Open {}", report.join("index.html").display());
    Ok(())
}

fn test(arguments: &[String]) -> Result<()> {
    browser::ensure()?;
    cargo(&["test", "--locked", "--workspace", "--no-fail-fast"]).args(arguments).run()
}

fn docs() -> Result<()> {
    let page = cargo(&["run", "--", "help", "--markdown"]).read()?;
    Ok(fs::write(root().join("docs/commands.md"), page)?)
}
