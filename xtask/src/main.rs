//! The project's tasks: `cargo xtask TASK`.

mod bench;
mod browser;
mod chaos;
mod fuzz;
mod package;
mod shell;
mod suites;

use std::fs;

use anyhow::{Result, bail};
use shell::{Run, cargo, root, target};

const USAGE: &str = "usage: cargo xtask TASK

  demo            run the demo shop's scripts, and say where the report is
  test [ARG...]   run all tests; the arguments go to `cargo test`
  chromium        run the tests of pages, isolation and secrets on full Chromium
  apps            test apps from npm (needs Node.js and npm)
  validate        have other people's programs check what cdptest writes (see docs/architecture.md)
  leptos          test a Leptos app (needs the wasm32-unknown-unknown target)
  stress [ROUNDS] repeat the script fixtures with every core kept busy
  chaos [ROUNDS]  kill the runner or Chrome at random moments, and check what is left
  fuzz [MINUTES]  run the parser's and the redactor's property tests on new seeds
  package         install from the crate and from git, and run a suite with each
  scale           time cdptest on large inputs
  bench [WORK...] time cdptest beside Playwright (needs Node.js and npm)
  docs            write docs/commands.md and docs/record.schema.json from the code";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("demo", [])) => demo(),
        Some(("test", rest)) => test(rest),
        Some(("chromium", [])) => suites::chromium(),
        Some(("apps", [])) => suites::apps(),
        Some(("validate", rest)) => suites::validate(rest),
        Some(("leptos", [])) => suites::leptos(),
        Some(("stress", [])) => suites::stress(50),
        Some(("stress", [rounds])) => suites::stress(rounds.parse()?),
        Some(("chaos", [])) => chaos::run(200),
        Some(("chaos", [rounds])) => chaos::run(rounds.parse()?),
        Some(("fuzz", [])) => fuzz::run(10),
        Some(("fuzz", [minutes])) => fuzz::run(minutes.parse()?),
        Some(("package", [])) => package::run(),
        Some(("scale", [])) => bench::scale::run(),
        Some(("bench", rest)) => bench::run(rest),
        Some(("docs", [])) => docs(),
        _ => bail!(USAGE),
    }
}

fn demo() -> Result<()> {
    const FAILS_ON_PURPOSE: &str = "cart/free-shipping-fails-on-purpose";
    let report = target()?.join("cdptest/demo");
    let mut run = suites::cdptest("fixtures/demo/scripts", &report)?;
    suites::expect(
        run.args(["--serve", "fixtures/demo/app"]),
        &report,
        &[(FAILS_ON_PURPOSE, "no match")],
    )?;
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
    fs::write(root().join("docs/commands.md"), page)?;
    cargo(&["test", "--lib", "record::schema"]).env("WRITE_SCHEMA", "1").run()
}
