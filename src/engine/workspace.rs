//! A script's work folder, with its archive unpacked and perhaps served.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::app::FileServer;
use crate::command::{Fault, FaultKind, State};
use crate::paths::{normalize, remove_tree};
use crate::script::{Member, Script};

/// What scripts from Go call the base URL.
const FIXTURE_URL: &str = "FIXTURE_BASE_URL";

/// Removed when dropped.
pub struct Workspace {
    folder: PathBuf,
    server: Option<FileServer>,
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // What stays is removed with the run's scratch folder.
        let _ = remove_tree(&self.folder);
    }
}

/// An error comes with its line, if it has one.
pub async fn prepare(
    scratch: &Path,
    script: &Script,
    state: &mut State,
) -> Result<Workspace, (Option<usize>, Fault)> {
    let unprepared = |error| {
        (
            None,
            Fault::new(FaultKind::CouldNotTest, format!("cannot prepare the work folder: {error}")),
        )
    };
    let folder =
        tempfile::Builder::new().prefix("work").tempdir_in(scratch).map_err(unprepared)?.keep();
    let mut workspace = Workspace { folder: folder.clone(), server: None };
    for (name, path) in [
        ("WORK", folder.clone()),
        ("TMPDIR", folder.join("tmp")),
        ("SCREENSHOT_DIR", folder.join("screenshots")),
    ] {
        fs::create_dir_all(&path).map_err(unprepared)?;
        state.variables.set(name, path.to_string_lossy());
    }
    state.enter(folder.clone());
    state.work.clone_from(&folder);
    state.visit.downloads = folder.join("tmp/.downloading");

    let has_base_url = state.surroundings.base_url.is_some() || !script.members.is_empty();
    if let Some(url) = state.surroundings.base_url.clone() {
        state.set_base_url(&url);
    } else if !script.members.is_empty() {
        state.set_base_url(
            &workspace.server.insert(FileServer::start(&folder).await.map_err(unprepared)?).url,
        );
    }
    if let (None, Some(url)) = (
        state.variables.peek(FIXTURE_URL),
        state.variables.peek("BASE_URL").filter(|_| has_base_url),
    ) {
        state.variables.set(FIXTURE_URL, url.trim_end_matches('/'));
    }
    for member in &script.members {
        unpack(member, &folder, state).map_err(|fault| (Some(member.line), fault))?;
    }
    Ok(workspace)
}

fn unpack(member: &Member, folder: &Path, state: &mut State) -> Result<(), Fault> {
    let path = normalize(&folder.join(state.variables.expand_text(&member.name, true)?));
    let parent = path.parent().filter(|parent| parent.starts_with(folder));
    let parent = parent.ok_or_else(|| {
        Fault::usage(format!("the file {} would lie outside the work folder", member.name))
    })?;
    let written = fs::create_dir_all(parent).and_then(|()| fs::write(&path, &member.content));
    written.map_err(|error| {
        // The name is the script's doing. A full or failing disk is not.
        let kind = match error.kind() {
            ErrorKind::AlreadyExists
            | ErrorKind::InvalidFilename
            | ErrorKind::InvalidInput
            | ErrorKind::IsADirectory
            | ErrorKind::NotADirectory => FaultKind::Usage,
            _ => FaultKind::CouldNotTest,
        };
        Fault::new(kind, format!("cannot unpack {}: {error}", member.name))
    })
}
