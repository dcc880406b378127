//! Sets up both tools in the target folder, runs them, and checks their verdicts.

use std::cell::Cell;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::flows::{Workload, as_playwright_spec, as_script};
use crate::shell::{Run, cargo, command, install_from_npm, root, target};

const PLAYWRIGHT: &str = "node_modules/@playwright/test/cli.js";

#[derive(Clone, Copy)]
pub enum Interface {
    Cli,
    CargoTest,
    Nextest,
}

impl Interface {
    pub fn title(self) -> &'static str {
        match self {
            Interface::Cli => "`cdptest run` (release)",
            Interface::CargoTest => "`cargo test` (debug)",
            Interface::Nextest => "nextest (debug)",
        }
    }
}

pub struct Stage {
    pub interfaces: Vec<Interface>,
    folder: PathBuf,
    cli: PathBuf,
    browser: PathBuf,
    url: String,
    server: Child,
    /// While it is set, each command is watched, and leaves its peak memory here.
    pub megabytes: Cell<Option<f64>>,
}

impl Stage {
    pub fn prepare() -> Result<Stage> {
        let browser = crate::browser::ensure()?;
        let target = target()?;
        let folder = target.join("bench");
        install_from_npm("xtask/bench", &folder)?;
        // A user's crate, with cargo's default profile.
        let manifest = format!(
            "[package]\nname = 'bench'\nedition = '2024'\n[workspace]\n[dev-dependencies]\ncdptest = {{ path = {:?}, default-features = false }}\n\
             [[test]]\nname = 'browser'\npath = 'harness.rs'\nharness = false\n",
            root()
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
        cargo(&["build", "--locked", "--release"]).run()?;
        cargo(&["test", "--no-run"]).current_dir(&folder).run()?;

        let mut server =
            command("node", &["server.mjs"]).current_dir(&folder).stdout(Stdio::piped()).spawn()?;
        let url = BufReader::new(server.stdout.take().context("no pipe")?)
            .lines()
            .next()
            .context("the server did not start")??;
        let nextest = which::which("cargo-nextest").ok().map(|_| Interface::Nextest);
        let interfaces =
            [Interface::Cli, Interface::CargoTest].into_iter().chain(nextest).collect();
        Ok(Stage {
            interfaces,
            folder,
            cli: target.join("release/cdptest"),
            browser,
            url,
            server,
            megabytes: Cell::default(),
        })
    }

    pub fn write(&self, workload: &Workload) -> Result<()> {
        let scripts = self.folder.join("scripts");
        let _ = fs::remove_dir_all(&scripts);
        fs::create_dir(&scripts)?;
        for (number, flow) in workload.flows.iter().enumerate() {
            fs::write(scripts.join(format!("flow-{number:02}.txt")), as_script(flow))?;
        }
        fs::write(self.folder.join("flows.spec.mjs"), as_playwright_spec(workload))?;
        if workload.has_baselines() {
            self.execute(command("node", &[PLAYWRIGHT, "test", "--update-snapshots"]), workload)?;
            self.execute(command(&self.cli, &["run", "--root", "scripts", "--update"]), workload)?;
        }
        Ok(())
    }

    pub fn playwright(&self, workload: &Workload, workers: usize) -> Result<()> {
        let test = command("node", &[PLAYWRIGHT, "test", &format!("--workers={workers}")]);
        let printed = self.execute(test, workload)?;
        let expected = format!("  {} {}", workload.flows.len(), verdict(workload));
        ensure!(printed.contains(&expected), "Playwright did not print `{expected}`:\n{printed}");
        Ok(())
    }

    /// nextest gets as many `workers` as Playwright. The others choose for themselves.
    pub fn cdptest(&self, workload: &Workload, interface: Interface, workers: usize) -> Result<()> {
        let _ = fs::remove_dir_all(self.folder.join("report"));
        let run = match interface {
            Interface::Cli => command(&self.cli, &["run", "--root", "scripts"]),
            Interface::CargoTest => cargo(&["test"]),
            Interface::Nextest => {
                cargo(&["nextest", "run", "--no-fail-fast", &format!("--test-threads={workers}")])
            }
        };
        let printed = self.execute(run, workload)?;
        let record: serde_json::Value =
            serde_json::from_slice(&fs::read(self.folder.join("report/report.json"))?)?;
        ensure!(
            record["summary"][verdict(workload)] == workload.flows.len(),
            "cdptest reached other verdicts:\n{printed}"
        );
        Ok(())
    }

    /// Playwright's configuration reads the same variables.
    fn execute(&self, mut command: Command, workload: &Workload) -> Result<String> {
        command
            .current_dir(&self.folder)
            .env("CDPTEST_BROWSER", &self.browser)
            .env("CDPTEST_URL", &self.url)
            .env("CDPTEST_TIMEOUT", format!("{}ms", workload.timeout))
            .env("CDPTEST_COVERAGE", workload.coverage.to_string())
            .env("CDPTEST_REPORT_DIR", "report");
        let output = match self.megabytes.get() {
            None => command.output()?,
            Some(_) => super::memory::output(&mut command).map(|(output, peak)| {
                self.megabytes.set(Some(peak));
                output
            })?,
        };
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(
            output.status.success() == workload.passes,
            "{command:?} ended with {}:\n{printed}",
            output.status
        );
        Ok(printed)
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = self.server.kill();
    }
}

fn verdict(workload: &Workload) -> &'static str {
    if workload.passes { "passed" } else { "failed" }
}
