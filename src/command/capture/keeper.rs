//! Names the files that a script keeps, and hands them to its report folder.
//!
//! A file is written at once, masked with what is known then. A secret can become known later, so
//! each is looked at again when the script has ended.

use std::path::PathBuf;

use super::shot::{Shot, off_thread};
use crate::command::Result;
use crate::redact::{KnownSecrets, Redactor, Secret};
use crate::report::{ReportError, ScriptFolder, legal_file};

pub struct Keeper {
    folder: ScriptFolder,
    pub known: KnownSecrets,
    /// Each name as the script gave it, and the file that it became.
    saved: Vec<(String, String)>,
    numbered: usize,
    second_looks: Vec<SecondLook>,
    /// The current step's picture, if it shows just the viewport. It saves taking another.
    pub viewport: Option<Shot>,
    pub write_error: Option<ReportError>,
}

type LookAgain = Box<dyn FnOnce(&Redactor) -> Result<Late> + Send + Sync>;

struct SecondLook {
    step: usize,
    files: Vec<String>,
    look: LookAgain,
}

/// What a second look has found.
pub enum Late {
    Unchanged,
    Covered,
    /// With the reason. The files are then removed.
    Withheld(String),
}

impl Keeper {
    pub fn new(folder: ScriptFolder, known: KnownSecrets) -> Keeper {
        Keeper {
            folder,
            known,
            saved: Vec::new(),
            numbered: 0,
            second_looks: Vec::new(),
            viewport: None,
            write_error: None,
        }
    }

    pub(super) fn folder(&self) -> ScriptFolder {
        self.folder.clone()
    }

    pub(super) fn look_again(
        &mut self,
        step: usize,
        files: Vec<String>,
        look: impl FnOnce(&Redactor) -> Result<Late> + Send + Sync + 'static,
    ) {
        self.second_looks.push(SecondLook { step, files, look: Box::new(look) });
    }

    /// Masks the files with all that is known at the end. Returns each one's step, files and fate.
    pub async fn mask_late(&mut self, redactor: &Redactor) -> Vec<(usize, Vec<String>, Late)> {
        let mut fates = Vec::new();
        for SecondLook { step, files, look } in std::mem::take(&mut self.second_looks) {
            let redactor = redactor.clone();
            let late = off_thread(move || look(&redactor)).await;
            let late = late.unwrap_or_else(|fault| Late::Withheld(fault.message));
            if let Late::Withheld(_) = late {
                self.saved.retain(|(_, file)| !files.contains(file));
                let failed = files.iter().filter_map(|file| self.folder.remove(file).err());
                self.write_error = self.write_error.take().into_iter().chain(failed).last();
            }
            fates.push((step, files, late));
        }
        fates
    }

    /// `0001.png`, `sel-0002.png`, ..., counted within the script.
    pub(super) fn next_name(&mut self, prefix: &str) -> String {
        self.numbered += 1;
        format!("{prefix}{:04}.png", self.numbered)
    }

    pub(super) fn mask(&self, text: &str, expanded: &[Secret]) -> String {
        self.known.redactor().with(expanded).with_expanded(expanded).clean(text).to_string()
    }

    /// Returns the file's name in the folder.
    pub(super) fn save(&mut self, name: &str, content: &[u8]) -> Result<String> {
        let file = self.reserve(name);
        self.folder.write(&file, content).map_err(|error| &*self.write_error.insert(error))?;
        Ok(file)
    }

    /// A name that is taken gets a number, since each step's file is evidence.
    pub(super) fn reserve(&mut self, name: &str) -> String {
        let name = self.unused(name);
        let file = legal_file(&name);
        self.saved.push((name, file.clone()));
        file
    }

    fn unused(&self, name: &str) -> String {
        let dot = name.rfind('.').filter(|dot| !name[*dot..].contains('/'));
        let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
        let is_free = |name: &String| {
            !self.saved.iter().any(|(taken, _)| taken.eq_ignore_ascii_case(name))
                && !self.folder.is_taken(&legal_file(name))
        };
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
            if *masked != name && self.path(&file).exists() {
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
