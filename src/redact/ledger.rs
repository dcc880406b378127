//! A file in which the processes of one run tell each other their secrets.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::Secret;

/// A line of JSON for each secret. It must lie in a folder that only the user can read.
pub struct Ledger(PathBuf);

impl Ledger {
    pub fn at(path: &Path) -> Ledger {
        Ledger(path.to_owned())
    }

    pub fn add<'a>(&self, secrets: impl IntoIterator<Item = &'a Secret>) {
        let line = |it: &Secret| format!("{}\n", serde_json::json!([it.name, it.value]));
        let lines: String = secrets.into_iter().map(line).collect();
        if !lines.is_empty() {
            // One appending write is not mixed with another process's. Where it fails, the server
            // cannot write its output beside it either.
            let file = fs::File::options().append(true).create(true).open(&self.0);
            let _ = file.and_then(|mut file| file.write_all(lines.as_bytes()));
        }
    }

    pub fn read(&self) -> Vec<Secret> {
        let bytes = fs::read(&self.0).unwrap_or_default();
        let lines = bytes.split(|byte| *byte == b'\n');
        let pairs = lines.filter_map(|line| serde_json::from_slice::<(String, String)>(line).ok());
        pairs.map(|(name, value)| Secret::new(name, value)).collect()
    }
}
