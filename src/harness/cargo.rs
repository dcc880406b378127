//! What the test binary can tell of the way cargo has built and started it.

use std::path::{Path, PathBuf};

/// The words that start this test binary again, up to its own arguments.
pub fn launcher(suite_name: &str) -> Vec<String> {
    let program = std::env::current_exe().unwrap_or_default();
    let is_cargos = std::env::var_os("CARGO_PKG_NAME").is_some()
        && program.parent().is_some_and(|folder| folder.ends_with("deps"));
    let Some((package, binary)) = suite_name.split_once('/').filter(|_| is_cargos) else {
        return vec![program.to_string_lossy().into_owned()];
    };
    // The binary's name has `_` where the target's may have `-`. Cargo takes a glob.
    let is_as_named =
        ["", ".rs"].iter().any(|end| Path::new(&format!("tests/{binary}{end}")).exists());
    let target = if is_as_named { binary.to_owned() } else { binary.replace('_', "[-_]") };
    ["cargo", "test", "-p", package, "--test", &target, "--"].map(str::to_owned).into()
}

/// `PACKAGE/BINARY`, and cargo's target folder.
pub fn identity() -> (String, PathBuf) {
    // Cargo builds a test as TARGET/[TRIPLE/]PROFILE/deps/BINARY-HASH, and tags the target folder.
    let program = std::env::current_exe().unwrap_or_default();
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    let is_hash = |text: &str| text.len() == 16 && text.chars().all(|c| c.is_ascii_hexdigit());
    let binary = stem
        .rsplit_once('-')
        .filter(|(_, hash)| is_hash(hash))
        .map_or(&*stem, |(binary, _)| binary);
    let name = format!(
        "{}/{binary}",
        std::env::var("CARGO_PKG_NAME").unwrap_or_else(|_| binary.to_owned())
    );

    let tagged =
        program.ancestors().take(5).filter(|folder| folder.join("CACHEDIR.TAG").exists()).last();
    let above_deps = program
        .parent()
        .filter(|folder| folder.ends_with("deps"))
        .and_then(|deps| deps.ancestors().nth(2));
    let target = tagged.or(above_deps).unwrap_or(Path::new("target"));
    (name, target.to_owned())
}
