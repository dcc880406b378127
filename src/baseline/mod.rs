//! The pictures that `screenshot-compare` compares with: where they lie, and which are unused.

mod stamp;
mod unused;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use stamp::Stamp;
pub use unused::{has_script, orphans_beside, orphans_in, unused_in};

use crate::report::legal_folder;

pub const FOLDER: &str = "baselines";

/// One script's baselines: in `baselines/STEM` beside it, or under its name in the `named` folder.
pub fn folder_of(script: &Path, name: &str, named: Option<&Path>) -> PathBuf {
    let stem = script.file_stem().unwrap_or_default().to_string_lossy();
    match named {
        Some(folder) => folder.join(legal_folder(name)),
        None => script.with_file_name(FOLDER).join(legal_folder(&stem)),
    }
}

/// Replaces a baseline whole, or not at all.
pub fn write(path: &Path, png: &[u8]) -> Result<(), String> {
    let write = || -> io::Result<()> {
        path.parent().map(fs::create_dir_all).transpose()?;
        crate::paths::replace_tidily(path, png)
    };
    write().map_err(|error| format!("cannot write {}: {error}", path.display()))
}

/// Removes a baseline that cdptest made, and its folder if that is then empty.
/// Returns whether there was one.
pub fn remove(path: &Path) -> Result<bool, String> {
    if Stamp::of_file(path).is_none() {
        return Ok(false);
    }
    fs::remove_file(path).map_err(|error| format!("cannot remove {}: {error}", path.display()))?;
    let _ = path.parent().map(fs::remove_dir);
    Ok(true)
}
