//! Looks for an installed browser. The tests compile this file too, so it uses nothing of the crate.

use std::path::PathBuf;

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
const USUAL_FOLDERS: [&str; 4] =
    ["/usr/local/bin", "/usr/bin", "/snap/bin", "/Program Files/Google/Chrome/Application"];

/// Where a downloaded Chrome for Testing is kept.
pub fn download_folder() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".cache/cdptest/chrome-headless-shell"))
}

/// A headless shell will not do for one that is to have a window.
pub fn find(with_window: bool) -> Option<PathBuf> {
    let downloaded = download_folder().map(|folder| folder.join("chrome-headless-shell"));
    let mut candidates = SHELLS
        .map(PathBuf::from)
        .into_iter()
        .chain(downloaded)
        .filter(|_| !with_window)
        .chain(FULL_BROWSERS.map(PathBuf::from));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(USUAL_FOLDERS.map(PathBuf::from));
    let search_path = std::env::join_paths(folders).ok()?;
    candidates.find_map(|candidate| which::which_in(candidate, Some(&search_path), "/").ok())
}
