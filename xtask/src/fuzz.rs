//! Runs the property tests of the parser and of the redactor on ever new seeds, side by side.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::shell::{Run, cargo, command};

const CASES: u64 = 2000;

pub fn run(minutes: u64) -> Result<()> {
    let built =
        cargo(&["test", "--locked", "--lib", "--no-run", "--message-format=json"]).read()?;
    let messages =
        built.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let program = messages
        .rev()
        .find_map(|it| Some(it["executable"].as_str()?.to_owned()))
        .context("no test binary")?;
    // A build meanwhile must not replace it.
    let copy = tempfile::tempdir()?;
    let program =
        std::fs::copy(&program, copy.path().join("tests")).map(|_| copy.path().join("tests"))?;
    let end = Instant::now() + Duration::from_secs(60 * minutes);
    let fuzz = |tests: &str| {
        let mut rounds = 0;
        while Instant::now() < end {
            let seed = fastrand::u64(..).to_string();
            let mut run = command(&program, &[tests, "--test-threads=1"]);
            let output =
                run.env("FUZZ_SEED", &seed).env("PROPTEST_CASES", CASES.to_string()).output()?;
            anyhow::ensure!(
                output.status.success(),
                "FUZZ_SEED={seed}\n{}",
                String::from_utf8_lossy(&output.stdout)
            );
            rounds += 1;
        }
        println!("{tests} held in {} cases of each property", rounds * CASES);
        Ok(())
    };
    std::thread::scope(|scope| {
        let parser =
            scope.spawn(|| fuzz("script::tests").inspect_err(|error| eprintln!("{error}")));
        fuzz("redact::tests").and(parser.join().expect("it does not panic"))
    })
}
