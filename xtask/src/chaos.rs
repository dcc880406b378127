//! Kills the runner or Chrome at random moments, and looks at what is left.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{Run, cargo, command, target};

const PASSES: &str = "navigate /p.html\nclick p\nscreenshot\n? exec sh -c 'sleep 600; : $0' $WORK &\ntext p\nstdout Page\n-- p.html --\n<p>Page";
/// A dead browser could be taken for the no that this wants.
const FAILS: &str = "navigate /p.html\n! wait-visible p\n-- p.html --\n<p>Page";

pub fn run(rounds: u64) -> Result<()> {
    crate::browser::ensure()?;
    cargo(&["build", "--locked"]).run()?;
    let (cli, folder) = (target()?.join("debug/cdptest"), tempfile::tempdir()?);
    for (name, script) in
        [("1", PASSES), ("2-fails", FAILS), ("3", PASSES), ("4-fails", FAILS), ("5", PASSES)]
    {
        fs::write(folder.path().join(name).with_extension("txt"), script)?;
    }
    let started = Instant::now();
    round(&cli, folder.path(), None)?;
    let (whole, mut random) = (started.elapsed(), fastrand::Rng::with_seed(1));
    let mut ended_early = 0;
    for number in 1..=rounds {
        let blow = (
            whole.mul_f64(random.f64()),
            random.choice(["runner", "browser", "renderer"]).unwrap_or_default(),
        );
        let has_hit = round(&cli, folder.path(), Some(blow))
            .with_context(|| format!("round {number}: {blow:?}"))?;
        ended_early += u64::from(has_hit);
    }
    println!("{rounds} rounds left nothing wrong; in {ended_early} the kill changed the outcome");
    ensure!(ended_early > rounds / 4, "too few kills have hit");
    Ok(())
}

/// Returns whether the outcome is another than that of a calm run.
fn round(cli: &Path, folder: &Path, blow: Option<(Duration, &str)>) -> Result<bool> {
    let (temp, report) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let mut run = command(cli, &["run", "--jobs=2", "--report-dir"]);
    run.arg(report.path()).arg("--junit").arg(report.path().join("junit.xml"));
    let mut child =
        run.current_dir(folder).env("TMPDIR", temp.path()).stdout(Stdio::piped()).spawn()?;
    let mark = temp.path().to_string_lossy();
    if let Some((delay, victim)) = blow {
        std::thread::sleep(delay);
        let is_victim = |line: &&String| match victim {
            "browser" => line.contains("--user-data-dir") && !line.contains("--type="),
            _ => line.contains("--type=renderer"),
        };
        match victim {
            "runner" => child.kill()?,
            _ => {
                let all = processes(&mark)?;
                let ids =
                    all.iter().filter(is_victim).filter_map(|line| line.split_whitespace().next());
                command("kill", &["-9"]).args(ids).output()?;
            }
        }
    }
    let output = child.wait_with_output()?;
    ensure!(matches!(output.status.code(), None | Some(1 | 3)), "it ended with {}", output.status);
    let patience = Instant::now() + Duration::from_secs(10);
    while !(processes(&mark)?.is_empty() && temp.path().read_dir()?.next().is_none()) {
        ensure!(
            Instant::now() < patience,
            "{mark} is not empty, or there are orphans: {:?}",
            processes(&mark)?
        );
        std::thread::sleep(Duration::from_millis(20));
    }
    check_files(report.path())?;

    let printed = String::from_utf8(output.stdout)?;
    let Ok(record) = fs::read(report.path().join("report.json")) else {
        ensure!(printed.is_empty(), "there is no report");
        return Ok(true);
    };
    let record: Value = serde_json::from_slice(&record)?;
    ensure!(record["verdict"] == "failed" || record["verdict"] == "incomplete", "a false verdict");
    ensure!(
        output.status.code().is_none_or(|code| record["exit_code"] == code),
        "another exit code"
    );
    for script in record["scripts"].as_array().context("no scripts")? {
        let [name, status] = ["name", "status"].map(|key| script[key].as_str().unwrap_or_default());
        ensure!(!(name.ends_with("fails") && status == "passed"), "{name} has passed");
        let is_blamed = !name.ends_with("fails") && status == "failed";
        ensure!(
            !is_blamed || blow.is_some_and(|(_, it)| it == "renderer"),
            "{name} is blamed:\n{printed}"
        );
        let has_ended = !matches!(status, "running" | "pending");
        ensure!(has_ended || !printed.contains(&format!(" {name} (")), "{name} is lost");
        ensure!(
            !has_ended || report.path().join(name).join("result.json").exists(),
            "{name} has no record"
        );
    }
    Ok(record["summary"]["passed"] != 3 || record["summary"]["failed"] != 2)
}

/// The live processes of the groups in which a command line holds `mark`.
fn processes(mark: &str) -> Result<Vec<String>> {
    let listed = command("ps", &["-A", "-ww", "-o", "pid=,pgid=,stat=,args="]).read()?;
    let column = |line: &str, at| line.split_whitespace().nth(at).unwrap_or_default().to_owned();
    let groups: Vec<_> =
        listed.lines().filter(|line| line.contains(mark)).map(|line| column(line, 1)).collect();
    let ours = listed
        .lines()
        .filter(|line| groups.contains(&column(line, 1)) && !column(line, 2).starts_with('Z'));
    Ok(ours.map(str::to_owned).collect())
}

fn check_files(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            check_files(&path)?;
            continue;
        }
        let bytes = fs::read(&path)?;
        let is_whole = match path.extension().and_then(|it| it.to_str()) {
            Some("json") => serde_json::from_slice::<Value>(&bytes).is_ok(),
            Some("html") => bytes.trim_ascii_end().ends_with(b"</html>"),
            Some("xml") => bytes.trim_ascii_end().ends_with(b"</testsuites>"),
            Some("png") => bytes.ends_with(b"IEND\xaeB`\x82"),
            _ => true,
        };
        ensure!(is_whole, "{} is broken", path.display());
    }
    Ok(())
}
