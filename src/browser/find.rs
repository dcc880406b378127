//! Looks for an installed browser. The tests compile this file too, so it uses nothing of the crate.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Headless shells come first: they run a script about three times as fast.
const SHELLS: [&str; 3] = ["chromium-headless-shell", "chrome-headless-shell", "headless_shell"];
const FULL_BROWSERS: [&str; 9] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "/opt/google/chrome/chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];
/// Searched after `PATH`.
const USUAL_FOLDERS: [&str; 3] =
    ["/usr/local/bin", "/usr/bin", "/Program Files/Google/Chrome/Application"];

/// Where a downloaded Chrome for Testing is kept.
pub fn download_folder() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".cache/cdptest/chrome-headless-shell"))
}

/// Every browser that is installed, the best first. A headless shell will not do for one that is
/// to have a window.
pub fn find(with_window: bool) -> impl Iterator<Item = PathBuf> {
    let downloaded = download_folder().map(|folder| folder.join("chrome-headless-shell"));
    let candidates = SHELLS
        .map(PathBuf::from)
        .into_iter()
        .chain(downloaded)
        .filter(move |_| !with_window)
        .chain(FULL_BROWSERS.map(PathBuf::from));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(USUAL_FOLDERS.map(PathBuf::from));
    let search_path = std::env::join_paths(folders).unwrap_or_default();
    let found = candidates.flat_map(move |candidate| {
        Vec::from_iter(
            which::which_in_all(candidate, Some(&search_path), "/").into_iter().flatten(),
        )
    });
    // One browser often has several names.
    let mut seen = HashSet::new();
    found.filter(move |program| seen.insert(program.canonicalize().ok()) && !is_snap(program))
}

/// A snap has a `/tmp` of its own, so it finds neither its profile nor a script's files. Its
/// command is a link to `snap`, or on Ubuntu a shell script that starts that.
fn is_snap(program: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(program).and_then(|file| file.take(8 << 10).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let is_wrapper = start.starts_with("#!") && start.contains("/snap/bin/");
    is_wrapper
        || program.canonicalize().is_ok_and(|it| it.ends_with("snap") || it.starts_with("/snap"))
}
