//! Where saved logins and the locks of `serial` lie. Only its owner can read it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

/// Within one version, fields are only added.
const FORMAT_VERSION: u32 = 1;

#[derive(Clone)]
pub struct StateFolder {
    pub path: PathBuf,
    pub run_id: String,
}

#[derive(Serialize, Deserialize)]
pub struct Stored<T> {
    format_version: u32,
    run_id: String,
    /// The base URL's origin when it was saved.
    pub base_origin: Option<String>,
    pub state: T,
}

impl StateFolder {
    pub fn save(
        &self,
        name: &str,
        base_origin: Option<String>,
        state: impl Serialize,
    ) -> Result<(), String> {
        let stored = Stored {
            format_version: FORMAT_VERSION,
            run_id: self.run_id.clone(),
            base_origin,
            state,
        };
        let write = || -> io::Result<()> {
            self.create()?;
            // A temporary file is readable by its owner alone.
            let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
            file.write_all(&serde_json::to_vec_pretty(&stored)?)?;
            file.persist(self.file(name)).map(drop).map_err(|error| error.error)
        };
        write().map_err(|error| format!("cannot write {}: {error}", self.file(name).display()))
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Stored<T>, String> {
        let file = self.file(name);
        let bytes = fs::read(&file).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => format!(
                "there is no saved state `{name}`: no script with `state save {name}` has passed"
            ),
            _ => format!("cannot read {}: {error}", file.display()),
        })?;
        // The parser's own message could quote a credential.
        let stored: Stored<T> = serde_json::from_slice(&bytes)
            .map_err(|error| format!("{} is damaged at line {}", file.display(), error.line()))?;
        if stored.format_version > FORMAT_VERSION {
            return Err(format!("{} was written by a newer cdptest", file.display()));
        }
        Ok(stored)
    }

    pub fn is_from_this_run(&self, name: &str) -> bool {
        self.load::<IgnoredAny>(name).is_ok_and(|stored| stored.run_id == self.run_id)
    }

    pub fn discard(&self, name: &str) {
        let _ = fs::remove_file(self.file(name));
    }

    /// A file that processes sharing this folder can lock.
    pub fn lock_file(&self, name: &str) -> Result<File, String> {
        let path = self.path.join(format!("{name}.lock"));
        self.create()
            .and_then(|()| File::create(&path))
            .map_err(|error| format!("cannot write {}: {error}", path.display()))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path.join(format!("{name}.json"))
    }

    fn create(&self) -> io::Result<()> {
        if self.path.is_dir() {
            return Ok(());
        }
        self.path.parent().map(fs::create_dir_all).transpose()?;
        // Another process may be just as far.
        crate::system::create_private_folder(&self.path)
            .or_else(|error| self.path.is_dir().then_some(()).ok_or(error))?;
        fs::write(self.path.join(".gitignore"), "*\n")
    }
}
