//! Recognises a report folder, locks it, and reads the run that it holds.

use std::fs::{self, File};
use std::path::Path;

use super::files::{self, ReportError, writing};
use super::names::{LOCK, ROOT_FILES, RUN_JSON};
use crate::record::RunRecord;

pub fn is_report_folder(folder: &Path) -> bool {
    // Uploading an artifact often drops hidden files, the lock among them.
    folder.join(LOCK).exists() || !matches!(read_run(folder), Err(ReportError::Read { .. }))
}

/// `None` if there is none, or it is garbled.
pub fn stored_run(root: &Path) -> Result<Option<RunRecord>, ReportError> {
    match read_run(root) {
        Err(newer @ ReportError::Newer(_)) => Err(newer),
        read => Ok(read.ok()),
    }
}

pub fn read_previous(path: &Path) -> Option<RunRecord> {
    let file = if path.is_dir() { path.join(RUN_JSON) } else { path.to_owned() };
    file.is_file().then(|| files::read_record(&file).ok())?
}

pub fn read_run(root: &Path) -> Result<RunRecord, ReportError> {
    let path = root.join(RUN_JSON);
    let record: RunRecord = files::read_record(&path)?;
    if record.entries().all(|entry| files::stays_inside(&entry.folder)) {
        return Ok(record);
    }
    Err(ReportError::Read { path, cause: std::io::Error::other("a script's folder lies outside") })
}

pub fn lock(root: &Path) -> Result<File, ReportError> {
    fs::create_dir_all(root).map_err(writing(root))?;
    // In this order, a process that makes the folder ours in between is not taken for a stranger.
    let occupied = ROOT_FILES.iter().map(|name| root.join(name)).find(|path| path.exists());
    if let Some(path) = occupied.filter(|_| !is_report_folder(root)) {
        return Err(ReportError::Foreign(path));
    }
    let path = root.join(LOCK);
    let file = File::create(&path).map_err(writing(&path))?;
    file.lock().map_err(writing(&path))?;
    Ok(file)
}
