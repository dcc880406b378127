//! What the test binary can tell of the way cargo has built and started it.

use std::env;
use std::path::{Path, PathBuf};

/// Where cargo and nextest put the folders that a test's libraries may lie in.
const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// The words that start this test binary again, up to its own arguments.
pub fn launcher(suite_name: &str) -> Vec<String> {
    let program = env::current_exe().unwrap_or_default();
    let is_cargos = env::var_os("CARGO_PKG_NAME").is_some() && profile_folder(&program).is_some();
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
    let program = env::current_exe().unwrap_or_default();
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    let is_hash = |text: &str| text.len() == 16 && text.chars().all(|c| c.is_ascii_hexdigit());
    let binary = stem
        .rsplit_once('-')
        .filter(|(_, hash)| is_hash(hash))
        .map_or(&*stem, |(binary, _)| binary);
    let name =
        format!("{}/{binary}", env::var("CARGO_PKG_NAME").unwrap_or_else(|_| binary.to_owned()));
    (name, target_folder(&program).unwrap_or_else(|| "target".into()))
}

/// Cargo builds a test in `PROFILE/deps`, or with its new layout in `PROFILE/build/PACKAGE/HASH/out`.
fn profile_folder(program: &Path) -> Option<&Path> {
    let above = |height, name| program.ancestors().nth(height).filter(|it| it.ends_with(name));
    above(4, "build").filter(|_| above(1, "out").is_some()).or(above(1, "deps"))?.parent()
}

/// The binary lies below `build.build-dir`, which need not be the target folder. But cargo documents
/// that the library path holds `TARGET/[TRIPLE/]PROFILE`, and reading that costs no process.
fn target_folder(program: &Path) -> Option<PathBuf> {
    let built_in = profile_folder(program).or(program.parent())?;
    let libraries =
        Vec::from_iter(env::split_paths(&env::var_os(LIBRARY_PATH).unwrap_or_default()));
    let real = |folder: &PathBuf| folder.canonicalize().unwrap_or_else(|_| folder.clone());
    // Otherwise the variable comes from the cargo of some other build.
    let own = libraries.iter().rposition(|folder| real(folder).starts_with(built_in));
    let before_own = libraries[..own.map_or(0, |own| own + 1)].iter();
    let named = before_own.rev().find(|folder| folder.file_name() == built_in.file_name());
    let profile = named.map_or(built_in, PathBuf::as_path);
    // Cargo tags the target folder, and that of a triple.
    let tagged = profile.ancestors().take(3).filter(|it| it.join("CACHEDIR.TAG").exists()).last();
    tagged.or(profile_folder(program).and(profile.parent())).map(Path::to_owned)
}
