//! Child processes that take their own children with them.

use std::io;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tokio::process::{Child, Command};

/// A child that leads a process group, so that Ctrl-C at the terminal does not reach it.
/// Dropping it kills the whole group.
pub struct ProcessGroup {
    pub child: Child,
    group: Option<Pid>,
}

impl ProcessGroup {
    pub fn spawn(mut command: Command) -> io::Result<ProcessGroup> {
        let child = command.process_group(0).spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(ProcessGroup { child, group })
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
