//! Installs cdptest outside the checkout, from its crate and from git, and runs a suite with each.

use anyhow::{Result, ensure};

use crate::shell::{Run, cargo, command, root, target};

pub fn run() -> Result<()> {
    crate::browser::ensure()?;
    let (folder, target) = (tempfile::tempdir()?, target()?);
    let place = |name: &str| folder.path().join(name);
    let elsewhere = |arguments: &[&str], name: &str| {
        let mut cargo = cargo(arguments);
        cargo.current_dir(place(name)).env("CARGO_TARGET_DIR", target.join("installs"));
        cargo
    };
    cargo(&["package", "--locked", "--no-verify", "--allow-dirty", "--package=cdptest"]).run()?;
    let id = cargo(&["pkgid", "--package=cdptest"]).read()?;
    let name = format!("cdptest-{}", id.trim().rsplit(['@', '#']).next().unwrap_or_default());
    let archive = target.join(format!("package/{name}.crate"));
    command("tar", &["-xzf"]).arg(archive).arg("-C").arg(folder.path()).run()?;

    let git = format!("file://{}", root().display());
    for (project, source) in [("from-crate", ["--path", &name]), ("from-git", ["--git", &git])] {
        elsewhere(&["install", "--locked", "--debug", "--root", project, "cdptest"], "")
            .args(source)
            .run()?;
        elsewhere(&["init", "--lib", "--vcs=none"], project).run()?;
        for subcommand in ["init", "run"] {
            command(place(project).join("bin/cdptest"), &[subcommand])
                .current_dir(place(project))
                .run()?;
        }
    }

    // A harness needs the library alone.
    elsewhere(
        &["add", "--dev", "--no-default-features", "--path", &format!("../{name}")],
        "from-crate",
    )
    .run()?;
    std::fs::copy(root().join("Cargo.lock"), place("from-crate/Cargo.lock"))?;
    elsewhere(&["test", "--test=browser"], "from-crate").run()?;
    let tree = elsewhere(&["tree", "--prefix=none"], "from-crate").read()?;
    for only_for_cli in ["clap_complete ", "indicatif ", "rustyline ", "zip "] {
        ensure!(
            !tree.lines().any(|line| line.starts_with(only_for_cli)),
            "a harness compiles {only_for_cli}"
        );
    }
    Ok(())
}
