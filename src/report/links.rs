//! How a report points at files. Links are relative, and safe in HTML and in Markdown.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');

pub fn file(path: &str) -> String {
    utf8_percent_encode(path, ENCODED).to_string()
}

pub fn folder(path: &str) -> String {
    file(path) + "/"
}

/// Where a page finds the files of a script's folder.
pub enum Files<'a> {
    /// Below this link.
    At(&'a str),
    /// Nowhere: the page stands alone. It holds these pictures, as `data:` URLs by file.
    Embedded(&'a BTreeMap<String, String>),
}

impl Files<'_> {
    pub const NONE: Files<'static> = Files::Embedded(&BTreeMap::new());

    pub fn link(&self, name: &str) -> Option<String> {
        match self {
            Files::At(folder) => Some(format!("{folder}{}", file(name))),
            Files::Embedded(_) => None,
        }
    }

    pub fn picture(&self, name: &str) -> Option<String> {
        match self {
            Files::At(_) => self.link(name),
            Files::Embedded(pictures) => pictures.get(name).cloned(),
        }
    }
}

/// A path as a CI system looks it up: from the top of its checkout if it lies there.
pub fn in_workspace(path: &Path) -> String {
    let named = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR", "WORKSPACE"].iter().find_map(env::var_os);
    let workspace = named.map(PathBuf::from).or(env::current_dir().ok()).unwrap_or_default();
    let path = crate::paths::normalize(&std::path::absolute(path).unwrap_or_default());
    crate::record::visible(&path.strip_prefix(workspace).unwrap_or(&path).to_string_lossy())
}
