//! Child processes that take their own children with them.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, geteuid, kill_process_group, test_kill_process_group};
use tokio::process::{Child, Command};

const TERMINATE_GRACE: Duration = Duration::from_secs(5);

/// A child that leads a process group, so that Ctrl-C at the terminal does not reach it.
/// Dropping it kills the whole group.
pub struct ProcessGroup {
    pub child: Child,
    group: Option<Pid>,
    watchdog: Option<Child>,
}

impl ProcessGroup {
    pub fn spawn(mut command: Command) -> io::Result<ProcessGroup> {
        let child = command.process_group(0).spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(ProcessGroup { child, group, watchdog: None })
    }

    /// Has the group stopped even if this process is killed: a shell waits for our end of a pipe to close.
    pub fn stop_if_orphaned(&mut self) -> io::Result<()> {
        let Some(group) = self.group else { return Ok(()) };
        let seconds = TERMINATE_GRACE.as_secs();
        let script = format!(
            "read _; kill -s TERM -- -{group} && sleep {seconds} && kill -s KILL -- -{group}"
        );
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &script])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        self.watchdog = Some(shell.process_group(0).kill_on_drop(true).spawn()?);
        Ok(())
    }

    pub fn is_alive(&self) -> bool {
        self.group.is_some_and(|group| test_kill_process_group(group).is_ok())
    }

    /// Asks the whole group to stop, waits until it has, and kills what is left.
    pub async fn terminate(&mut self) {
        self.signal(Signal::TERM);
        let ending = async {
            let _ = self.child.wait().await;
            while self.is_alive() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        let _ = tokio::time::timeout(TERMINATE_GRACE, ending).await;
        self.kill().await;
    }

    pub fn interrupt(&self) {
        self.signal(Signal::INT);
    }

    pub async fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.group = None;
        let _ = self.child.wait().await;
    }

    fn signal(&self, signal: Signal) {
        // It fails only if the group is already gone.
        let _ = self.group.map(|group| kill_process_group(group, signal));
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

pub fn is_root() -> bool {
    geteuid().is_root()
}
