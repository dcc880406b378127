//! Windows. It has no process groups to signal, and nothing cleans up after a killed run.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::io::OwnedHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use tokio::io::AsyncRead;
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

use super::{Chore, Pipes, Signal};

pub const OPENER: &str = "explorer";

pub fn is_root() -> bool {
    false
}

pub fn shell(code: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.arg("/C").raw_arg(code);
    shell
}

pub fn call_it(_: &mut Command, _: &str) {}

pub fn lead_group(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// Any signal ends the leader and its descendants.
pub fn signal_group(leader: u32, signal: Signal) -> bool {
    let mut kill = Command::new("taskkill");
    kill.args(["/T", "/F", "/PID", &leader.to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    signal != Signal::Probe && kill.status().is_ok_and(|status| status.success())
}

pub fn leave_chore(chore: Chore) {
    match chore {
        Chore::Kill(_group) | Chore::Terminate(_group) | Chore::Spare(_group) => {}
        Chore::Remove(_folder) => {}
        Chore::RemoveFile(_file) => {}
    }
}

pub fn do_chores() {}

pub fn serve_for_runner(_: &str, _: &str, _: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::other("on Windows, nextest's processes cannot share one. Start it beforehand"))
}

pub fn reader(pipe: io::PipeReader) -> io::Result<impl AsyncRead + Send + Unpin> {
    Ok(tokio::fs::File::from_std(OwnedHandle::from(pipe).into()))
}

/// There are none: Chrome is reached through a port on loopback.
pub fn give_pipes(_: &mut Command) -> io::Result<Option<Pipes>> {
    Ok(None)
}

pub struct Signals(CtrlC, CtrlBreak);

impl Signals {
    pub fn listen() -> io::Result<Signals> {
        Ok(Signals(ctrl_c()?, ctrl_break()?))
    }

    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.0.recv() => Signal::Interrupt,
            _ = self.1.recv() => Signal::Terminate,
        }
    }
}

/// Every file counts as executable.
pub fn mode(metadata: &Metadata) -> u32 {
    if metadata.permissions().readonly() { 0o555 } else { 0o777 }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

pub fn symlink(target: &str, path: &Path) -> io::Result<()> {
    if path.with_file_name(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, path)
    } else {
        std::os::windows::fs::symlink_file(target, path)
    }
}

/// It is as private as the folder above it.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

/// Each user has a temporary folder of their own.
pub fn is_own(_: &Metadata) -> bool {
    true
}

pub fn lock_of(folder: &Path) -> io::Result<File> {
    File::options().append(true).read(true).create(true).open(folder.join(".lock"))
}

pub fn busy_time() -> Option<std::time::Duration> {
    None
}

/// The standard library cannot tell two files apart here.
pub fn is_same_file(_file: &File, path: &Path) -> bool {
    path.exists()
}
