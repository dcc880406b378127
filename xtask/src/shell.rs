//! Runs other programs from the project's root.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

pub fn target() -> Result<PathBuf> {
    let metadata: serde_json::Value =
        serde_json::from_str(&cargo(&["metadata", "--no-deps", "--format-version=1"]).read()?)?;
    Ok(metadata["target_directory"].as_str().context("cargo names no target folder")?.into())
}

pub fn command(program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(root());
    command
}

pub fn cargo(arguments: &[&str]) -> Command {
    command(env!("CARGO"), arguments)
}

pub trait Run {
    /// Fails unless the program succeeds.
    fn run(&mut self) -> Result<()>;
    /// Likewise, and returns its stdout.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let program = self.get_program().display().to_string();
        let output = self
            .stdin(Stdio::inherit())
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot run {program}"))?;
        ensure!(output.status.success(), "{program} ended with {}", output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// Copies the files of one of our folders to `folder`, and installs the packages that they pin.
pub fn install_from_npm(ours: &str, folder: &Path) -> Result<()> {
    copy_files(ours, folder)?;
    command("npm", &["ci", "--silent", "--ignore-scripts"]).current_dir(folder).run()
}

pub fn copy_files(ours: &str, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    for entry in std::fs::read_dir(root().join(ours))? {
        let entry = entry?;
        std::fs::copy(entry.path(), folder.join(entry.file_name()))?;
    }
    Ok(())
}
