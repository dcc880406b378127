//! Names a script's pictures, and hands them to its report folder.

use std::path::PathBuf;

use super::Result;
use crate::redact::{KnownSecrets, Redactor, Secret};
use crate::report::{ReportError, ScriptFolder, legal_file};

pub struct Pictures {
    folder: ScriptFolder,
    known: KnownSecrets,
    /// Each name as the script gave it, and the file that it became.
    saved: Vec<(String, String)>,
    numbered: usize,
    /// The current step's picture, if it shows just the viewport. It saves taking another.
    pub viewport: Option<Vec<u8>>,
    pub write_error: Option<ReportError>,
}

impl Pictures {
    pub fn new(folder: ScriptFolder, known: KnownSecrets) -> Pictures {
        Pictures {
            folder,
            known,
            saved: Vec::new(),
            numbered: 0,
            viewport: None,
            write_error: None,
        }
    }

    /// `0001.png`, `sel-0002.png`, ..., counted within the script.
    pub(super) fn next_name(&mut self, prefix: &str) -> String {
        self.numbered += 1;
        format!("{prefix}{:04}.png", self.numbered)
    }

    pub(super) fn mask(&self, text: &str, expanded: &[Secret]) -> String {
        self.known.redactor().with_expanded(expanded).clean(text).to_string()
    }

    /// Returns the file's name in the folder. A name that is taken gets a number, since each
    /// step's picture is evidence.
    pub fn save(&mut self, name: &str, png: &[u8]) -> Result<String> {
        let name = self.unused(name);
        let file = legal_file(&name);
        self.folder.write(&file, png).map_err(|error| &*self.write_error.insert(error))?;
        self.saved.push((name, file.clone()));
        Ok(file)
    }

    fn unused(&self, name: &str) -> String {
        let (stem, extension) =
            name.split_at(name.strip_suffix(".png").map_or(name.len(), str::len));
        let is_free =
            |name: &String| !self.saved.iter().any(|(taken, _)| taken.eq_ignore_ascii_case(name));
        let mut candidates = [name.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}{extension}")));
        candidates.find(is_free).unwrap_or_default()
    }

    pub(super) fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    /// Renames the files whose names hold a secret that became known later. Returns old and new.
    pub fn mask_names(&mut self, redactor: &Redactor) -> Vec<(String, String)> {
        let mut renamed = Vec::new();
        for index in 0..self.saved.len() {
            let (name, file) = self.saved[index].clone();
            let masked = redactor.clean(&name);
            if *masked != name {
                let name = self.unused(&masked);
                let new_file = legal_file(&name);
                self.write_error =
                    self.folder.rename(&file, &new_file).err().or(self.write_error.take());
                self.saved[index] = (name, new_file.clone());
                renamed.push((file, new_file));
            }
        }
        renamed
    }
}
