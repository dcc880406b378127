//! Looks for an installed browser. xtask compiles this file too, so it uses nothing of the crate.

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
const USUAL_FOLDERS: &str = ":/usr/local/bin:/usr/bin:/snap/bin";

/// Where a downloaded Chrome for Testing is kept.
pub fn download_folder() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".cache/cdptest/chrome-headless-shell"))
}

pub fn find() -> Option<PathBuf> {
    let downloaded = download_folder().map(|folder| folder.join("chrome-headless-shell"));
    let mut candidates = SHELLS
        .map(PathBuf::from)
        .into_iter()
        .chain(downloaded)
        .chain(FULL_BROWSERS.map(PathBuf::from));
    let search_path = std::env::var("PATH").unwrap_or_default() + USUAL_FOLDERS;
    candidates.find_map(|candidate| which::which_in(candidate, Some(&search_path), "/").ok())
}
