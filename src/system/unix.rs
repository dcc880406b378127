//! Linux and macOS.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{self, Pid};
use tokio::io::AsyncRead;
use tokio::net::unix::pipe;
use tokio::signal::unix::{SignalKind, signal};

use super::{Chore, Pipes, Signal};

/// The program that shows a file as the desktop would.
pub const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

static JANITOR: Mutex<Option<Child>> = Mutex::new(None);

pub fn is_root() -> bool {
    process::geteuid().is_root()
}

pub fn shell(code: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", code]);
    shell
}

/// Sets the name under which the program sees itself.
pub fn call_it(command: &mut Command, name: &str) {
    command.arg0(name);
}

pub fn lead_group(command: &mut Command) {
    command.process_group(0);
}

/// Returns whether the group has a process.
pub fn signal_group(leader: u32, signal: Signal) -> bool {
    let Some(group) = leader.try_into().ok().and_then(Pid::from_raw) else { return false };
    let signal = match signal {
        Signal::Probe => return process::test_kill_process_group(group).is_ok(),
        Signal::Interrupt => process::Signal::INT,
        Signal::Terminate => process::Signal::TERM,
        Signal::Kill => process::Signal::KILL,
    };
    process::kill_process_group(group, signal).is_ok()
}

/// A shell that Ctrl-C does not reach, and that holds none of our streams open.
fn in_background(code: &str) -> Command {
    let mut shell = shell(code);
    shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    shell
}

/// Tells a shell, which waits for our end of a pipe to close.
pub fn leave_chore(chore: Chore) {
    let line = match chore {
        Chore::Kill(group) => format!("KILL {group}"),
        Chore::Terminate(group) => format!("TERM {group}"),
        Chore::Spare(group) => format!("spare {group}"),
        Chore::Remove(folder) => format!("remove {}", on_one_line(folder)),
        Chore::RemoveFile(file) => format!("file {}", file.map_or("", on_one_line)),
    };
    let mut janitor = JANITOR.lock().unwrap_or_else(PoisonError::into_inner);
    if janitor.is_none() {
        *janitor = in_background(include_str!("janitor.sh")).stdin(Stdio::piped()).spawn().ok();
    }
    // Without it, only a kill leaves anything behind.
    let _ = janitor
        .as_mut()
        .and_then(|it| it.stdin.as_mut())
        .map(|it| it.write_all((line + "\n").as_bytes()));
}

/// Empty for a path that the shell could not be told.
fn on_one_line(path: &Path) -> &str {
    path.to_str().filter(|path| !path.contains('\n')).unwrap_or_default()
}

/// Has the chores done now, and gives that a moment.
pub fn do_chores() {
    let mut janitor = JANITOR.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(janitor) = janitor.as_mut() else { return };
    drop(janitor.stdin.take());
    for _ in 0..100 {
        if !matches!(janitor.try_wait(), Ok(None)) {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// Starts a server that lasts as long as the test runner that has set `variable` for us. It prints
/// to `log`, and its exit status goes to `status`. Their folder is removed with it.
pub fn serve_for_runner(code: &str, variable: &str, log: &Path, status: &Path) -> io::Result<()> {
    // Some dev servers exit when their stdin closes.
    const SERVE: &str = r#"sleep 2147483647 | { sh -c "$0" >>"$1" 2>&1; echo $? >"$2"; }"#;
    const WAIT: &str = r#"{ printf 'TERM %s\nremove %s\n' "$1" "$2"; while kill -0 "$3"; do sleep 0.1; done; } | sh -c "$0""#;
    let server = in_background(SERVE).arg(code).args([log, status]).spawn()?.id();
    let mut supervisor = in_background(WAIT);
    supervisor.arg(include_str!("janitor.sh")).arg(server.to_string()).args(log.parent());
    supervisor.arg(first_ancestor_without(variable).to_string()).spawn().map(drop)
}

/// A wrapper script may stand between the runner and us. Only Linux lets us look past it.
fn first_ancestor_without(variable: &str) -> u32 {
    let own = format!("{variable}={}", std::env::var(variable).unwrap_or_default());
    let above = |pid: &u32| {
        let environment = fs::read(format!("/proc/{pid}/environ")).ok()?;
        environment.split(|byte| *byte == 0).find(|each| *each == own.as_bytes())?;
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    let parent = std::os::unix::process::parent_id();
    std::iter::successors(Some(parent), above).last().unwrap_or(parent)
}

pub fn reader(pipe: io::PipeReader) -> io::Result<impl AsyncRead + Send + Unpin> {
    pipe::Receiver::from_owned_fd(OwnedFd::from(pipe))
}

/// Gives Chrome the descriptors of `--remote-debugging-pipe`.
pub fn give_pipes(command: &mut Command) -> io::Result<Option<Pipes>> {
    let (chrome_reads, we_write) = io::pipe()?;
    let (we_read, chrome_writes) = io::pipe()?;
    let descriptors = vec![
        FdMapping { parent_fd: chrome_reads.into(), child_fd: 3 },
        FdMapping { parent_fd: chrome_writes.into(), child_fd: 4 },
    ];
    command.fd_mappings(descriptors).map_err(io::Error::other)?;
    let output = pipe::Sender::from_owned_fd(OwnedFd::from(we_write))?;
    Ok(Some((Box::new(reader(we_read)?), Box::new(output))))
}

/// The requests to stop that this process gets.
pub struct Signals([tokio::signal::unix::Signal; 2]);

impl Signals {
    pub fn listen() -> io::Result<Signals> {
        Ok(Signals([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub async fn next(&mut self) -> Signal {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => Signal::Interrupt,
            _ = terminate.recv() => Signal::Terminate,
        }
    }
}

pub fn mode(metadata: &Metadata) -> u32 {
    metadata.permissions().mode()
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}

pub fn symlink(target: &str, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Only its owner can enter it.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().mode(0o700).create(path)
}

pub fn is_own(metadata: &Metadata) -> bool {
    metadata.uid() == process::geteuid().as_raw()
}

/// Whether `path` still leads to the open file.
pub fn is_same_file(file: &File, path: &Path) -> bool {
    let id = |metadata: io::Result<Metadata>| metadata.ok().map(|it| (it.dev(), it.ino()));
    id(file.metadata()) == id(fs::metadata(path))
}

/// A file whose lock stands for the folder.
pub fn lock_of(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// The processor time that the whole machine has used, the app's server included. Linux only.
pub fn busy_time() -> Option<std::time::Duration> {
    const IDLE_COLUMN: usize = 3;
    let stat = fs::read_to_string("/proc/stat").ok()?;
    let columns = stat.lines().next()?.split_whitespace().skip(1).take(8).enumerate();
    let hundredths: Option<u64> = columns
        .filter(|(column, _)| *column != IDLE_COLUMN)
        .map(|(_, count)| count.parse::<u64>().ok())
        .sum();
    Some(std::time::Duration::from_millis(10 * hundredths?))
}
