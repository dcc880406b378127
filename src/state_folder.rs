//! Where saved logins and the locks of `serial` lie. Only its owner can read it.
//!
//! `NAME.json` is the state that was saved last, by any run. Each run loads from copies in a folder
//! of its own, so that another run at the same time cannot change who it is logged in as.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::paths::remove_tree;
use crate::record::RunInfo;
use crate::report::legal_folder;
use crate::system::{self, Chore};

/// Within one version, fields are only added.
const FORMAT_VERSION: u32 = 1;
const IGNORE_ALL: (&str, &str) = (".gitignore", "*\n");
const RUN_PREFIX: &str = ".cdptest-run-";
/// In a run's folder: it has a copy of each state that there was at its start.
const COMPLETE: &str = ".complete";
/// No process of nextest knows that it is the last, so a later run removes their folder.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

#[derive(Clone)]
pub struct StateFolder {
    pub path: PathBuf,
    run_id: String,
    own: Arc<RunFolder>,
}

struct RunFolder {
    path: PathBuf,
    /// Other processes of the run use it too.
    is_shared: bool,
    /// Held from its first use.
    lock: OnceLock<File>,
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        if self.lock.take().is_some() && !self.is_shared {
            let _ = remove_tree(&self.path);
        }
    }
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
    pub fn new(path: &Path, run: &RunInfo) -> StateFolder {
        let own = RunFolder {
            path: path.join(RUN_PREFIX.to_owned() + &legal_folder(&run.id.replace('/', "-"))),
            is_shared: run.selection.by_nextest,
            lock: OnceLock::new(),
        };
        StateFolder { path: path.to_owned(), run_id: run.id.clone(), own: own.into() }
    }

    /// Copies the states of earlier runs, unless a process of this run has. Returns the lock that
    /// keeps those processes waiting while this one logs in.
    pub fn begin(&self) -> Result<File, String> {
        let begin = || -> io::Result<File> {
            self.create_own()?;
            let lock = File::create(self.own.path.join(".setup"))?;
            lock.lock()?;
            if !self.own.path.join(COMPLETE).exists() {
                self.remove_abandoned();
                self.copy_earlier_states()?;
            }
            // Its time tells when the folder was last used.
            fs::write(self.own.path.join(COMPLETE), &self.run_id).map(|()| lock)
        };
        begin().map_err(cannot_write(&self.path))
    }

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
        let latest = file_in(&self.path, name);
        if latest.exists() && !self.is_ours(&latest) {
            return Err(format!(
                "{} is not a state that cdptest saved. Choose another name, or another `--state-dir`",
                latest.display()
            ));
        }
        let write = || -> io::Result<()> {
            let content = serde_json::to_vec_pretty(&stored)?;
            self.create_own()?;
            self.write(&file_in(&self.own.path, name), &content)?;
            self.write(&latest, &content)
        };
        write().map_err(cannot_write(&latest))
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Stored<T>, String> {
        let (own, latest) = (file_in(&self.own.path, name), file_in(&self.path, name));
        let has_copy = own.exists() || self.own.path.join(COMPLETE).exists();
        let shown = latest.display();
        let bytes = fs::read(if has_copy { &own } else { &latest }).map_err(|error| match error
            .kind()
        {
            io::ErrorKind::NotFound => format!(
                "there is no saved state `{name}`: no script with `state save {name}` has passed"
            ),
            _ => format!("cannot read {shown}: {error}"),
        })?;
        // The parser's own message could quote a credential.
        let stored: Stored<T> = serde_json::from_slice(&bytes)
            .map_err(|error| format!("{shown} is damaged at line {}", error.line()))?;
        if stored.format_version > FORMAT_VERSION {
            return Err(format!("{shown} was written by a newer cdptest"));
        }
        Ok(stored)
    }

    pub fn is_from_this_run(&self, name: &str) -> bool {
        self.load::<IgnoredAny>(name).is_ok_and(|stored| stored.run_id == self.run_id)
    }

    pub fn discard(&self, name: &str) {
        let _ = fs::remove_file(file_in(&self.own.path, name));
        let latest = file_in(&self.path, name);
        if self.is_ours(&latest) {
            let _ = fs::remove_file(latest);
        }
    }

    /// A file that processes sharing this folder can lock.
    pub fn lock_file(&self, name: &str) -> Result<File, String> {
        let path = self.path.join(format!("{name}.lock"));
        // It may be somebody's `yarn.lock`, so its content stays.
        let open = || File::options().write(true).create(true).truncate(false).open(&path);
        self.create().and_then(|()| open()).map_err(cannot_write(&path))
    }

    /// A damaged file is ours only in a folder that we have made.
    fn is_ours(&self, file: &Path) -> bool {
        let is_own_folder =
            || fs::read_to_string(self.path.join(IGNORE_ALL.0)).is_ok_and(|it| it == IGNORE_ALL.1);
        fs::read(file).is_ok_and(|bytes| {
            serde_json::from_slice::<Stored<IgnoredAny>>(&bytes).is_ok()
                || (serde_json::from_slice::<IgnoredAny>(&bytes).is_err() && is_own_folder())
        })
    }

    fn write(&self, file: &Path, content: &[u8]) -> io::Result<()> {
        // A temporary file is readable by its owner alone.
        let mut written = tempfile::NamedTempFile::new_in(&self.own.path)?;
        written.write_all(content)?;
        written.persist(file).map(drop).map_err(|error| error.error)
    }

    fn copy_earlier_states(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.path)?.flatten() {
            let is_state = entry.path().extension().is_some_and(|it| it == "json");
            // Another run may have just removed it.
            if is_state && let Ok(content) = fs::read(entry.path()) {
                self.write(&self.own.path.join(entry.file_name()), &content)?;
            }
        }
        File::create(self.own.path.join(COMPLETE)).map(drop)
    }

    fn remove_abandoned(&self) {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        for entry in entries.filter(|it| it.file_name().to_string_lossy().starts_with(RUN_PREFIX)) {
            let used = fs::metadata(entry.path().join(COMPLETE)).or_else(|_| entry.metadata());
            let age = used.ok().and_then(|used| used.modified().ok()?.elapsed().ok());
            let is_free = || system::lock_of(&entry.path()).is_ok_and(|it| it.try_lock().is_ok());
            if age > Some(ABANDONED_AFTER) && is_free() {
                let _ = remove_tree(&entry.path());
            }
        }
    }

    fn create_own(&self) -> io::Result<()> {
        let RunFolder { path, is_shared, lock } = &*self.own;
        self.create()?;
        create_private(path)?;
        if lock.get().is_none() {
            if !is_shared {
                system::leave_chore(Chore::Remove(&path.canonicalize()?));
            }
            let held = system::lock_of(path)?;
            held.lock_shared()?;
            let _ = lock.set(held);
        }
        Ok(())
    }

    fn create(&self) -> io::Result<()> {
        if self.path.is_dir() {
            return Ok(());
        }
        self.path.parent().map(fs::create_dir_all).transpose()?;
        create_private(&self.path)?;
        fs::write(self.path.join(IGNORE_ALL.0), IGNORE_ALL.1)
    }
}

fn file_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.json"))
}

/// Another process may be just as far.
fn create_private(folder: &Path) -> io::Result<()> {
    system::create_private_folder(folder)
        .or_else(|error| folder.is_dir().then_some(()).ok_or(error))
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot write {}: {error}", path.display())
}
