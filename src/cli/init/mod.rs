//! `cdptest init`: sets up the current folder, and changes nothing that is there already.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::console;
use crate::settings::FILE;

const HARNESS: &str = "fn main() -> std::process::ExitCode {\n    cdptest::Harness::new(\"tests/browser\").run()\n}\n";
const MANIFEST: &str = "Cargo.toml";

pub fn init() -> Result<(), String> {
    let manifest = read(MANIFEST)?;
    let manifest: toml::Table =
        toml::from_str(&manifest).map_err(|error| format!("{MANIFEST}: {error}"))?;
    create("tests/browser/first.txt", include_str!("first.txt"))?;
    create(FILE, include_str!("settings.toml"))?;
    if !read(".gitignore")?.lines().any(|line| line.trim().trim_matches('/') == "target") {
        append(".gitignore", "# Reports and saved logins\n/target/\n")?;
    }
    let mut next = "`cdptest run`".to_owned();
    if manifest.contains_key("package") && create("tests/browser.rs", HARNESS)? {
        let tests = manifest.get("test").and_then(toml::Value::as_array).into_iter().flatten();
        let has_target =
            tests.filter_map(|test| test.get("name")?.as_str()).any(|it| it == "browser");
        let has_dependency =
            manifest.get("dev-dependencies").is_some_and(|all| all.get("cdptest").is_some());
        let dependency =
            format!("\n[dev-dependencies.cdptest]\n{}\ndefault-features = false\n", own_source());
        let added = [
            (has_dependency, dependency.as_str()),
            (has_target, "\n[[test]]\nname = \"browser\"\nharness = false\n"),
        ];
        let added =
            String::from_iter(added.into_iter().filter(|(has, _)| !has).map(|(_, text)| text));
        // A table that is written inline cannot be added to.
        match toml::from_str::<toml::Table>(&format!("{}\n{added}", read(MANIFEST)?)) {
            Ok(_) => append(MANIFEST, &added)?,
            Err(_) => console::print(&format!("add this to {MANIFEST}:\n{added}\n")),
        }
        next += " or `cargo test --test browser`";
    }
    console::print(&format!("Now try {next}.\n"));
    Ok(())
}

/// The checkout that this program was built from, if that is not one of cargo's own.
fn own_source() -> String {
    let folder = env!("CARGO_MANIFEST_DIR");
    match Path::new(folder).join(".git").exists() && !Path::new(folder).join(".cargo-ok").exists() {
        true => format!("path = {}", serde_json::Value::from(folder)),
        false => format!("version = \"{}\"", env!("CARGO_PKG_VERSION")),
    }
}

/// Empty if there is no such file.
fn read(file: &str) -> Result<String, String> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        text => text.map_err(|error| format!("cannot read {file}: {error}")),
    }
}

/// Returns whether the file is new.
fn create(file: &str, content: &str) -> Result<bool, String> {
    let is_new = !Path::new(file).exists();
    if is_new {
        append(file, content)?
    } else {
        console::print(&format!("kept {file}\n"))
    }
    Ok(is_new)
}

fn append(file: &str, text: &str) -> Result<(), String> {
    let before = read(file)?;
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    let write = || {
        Path::new(file).parent().map(fs::create_dir_all).transpose()?;
        write!(fs::File::options().append(true).create(true).open(file)?, "{gap}{text}")
    };
    write().map_err(|error| format!("cannot write {file}: {error}"))?;
    console::print(&format!("{} {file}\n", if before.is_empty() { "created" } else { "added to" }));
    Ok(())
}
