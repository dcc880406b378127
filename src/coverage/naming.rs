//! Gives a covered file its path, and finds it on disk.

use std::fs;
use std::path::{Path, PathBuf};

use url::Url;

use crate::paths::normalize;

/// The folder that cdptest serves as the app.
#[derive(Clone)]
pub struct Served {
    pub folder: PathBuf,
    /// A script's work folder is gone when the script has ended.
    pub lasts: bool,
}

pub struct Located {
    /// From the current folder if it lies there, and otherwise as its URL has it.
    pub path: String,
    pub on_disk: Option<PathBuf>,
    pub text: Option<String>,
}

/// Whether a URL or path is of somebody else's code, or of a bundler's own.
pub fn is_library(path: &str) -> bool {
    const SIGNS: [&str; 6] = [
        "node_modules/",
        "bower_components/",
        "webpack/runtime/",
        "webpack/bootstrap",
        "@vite/",
        "@react-refresh",
    ];
    SIGNS.iter().any(|sign| path.contains(sign))
}

/// `name` is relative to the URL `base`. A page can name any file, so one outside the served
/// folder counts only if it has the `text` that the page gave.
pub fn locate(base: &str, name: &str, text: Option<&str>, served: Option<&Served>) -> Located {
    let path_of = |url: Url| {
        percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().into_owned()
    };
    let base = Url::parse(base).ok();
    let mut path =
        base.as_ref().and_then(|base| base.join(name).ok()).map_or(name.to_owned(), path_of);
    if path.ends_with('/') {
        path += "index.html";
    }
    let path = path.trim_start_matches('/').to_owned();
    let here = std::env::current_dir().unwrap_or_default();
    let root = served.and_then(|served| served.folder.canonicalize().ok());

    let inside = root.as_ref().and_then(|root| {
        root.join(&path).canonicalize().ok().filter(|file| file.starts_with(root) && file.is_file())
    });
    let text = text.map(str::to_owned).or_else(|| fs::read_to_string(inside.as_ref()?).ok());
    let beside_map = root.zip(base).map(|(root, base)| {
        normalize(&root.join(path_of(base).trim_start_matches('/')).with_file_name(name))
    });
    let lasting =
        [inside, beside_map].into_iter().flatten().filter(|_| served.is_some_and(|it| it.lasts));
    let mut candidates = lasting.chain([here.join(&path), Path::new("/").join(&path)]);
    let on_disk = text.as_ref().and_then(|text| candidates.find(|file| holds(file, text)));
    let below = on_disk.as_ref().and_then(|file| file.strip_prefix(&here).ok());
    Located { path: below.map_or(path, |file| file.to_string_lossy().into_owned()), on_disk, text }
}

fn holds(file: &Path, text: &str) -> bool {
    let is_near = fs::metadata(file)
        .is_ok_and(|it| it.is_file() && it.len().abs_diff(text.len() as u64) <= 3);
    is_near
        && fs::read_to_string(file).is_ok_and(|own| {
            own.trim_start_matches('\u{feff}') == text.trim_start_matches('\u{feff}')
        })
}
