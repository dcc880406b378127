//! Child processes that take their own children with them.

use std::io;
use std::process::Command;
use std::time::Duration;

use tokio::process::Child;

use crate::system::{self, Chore, Signal};

const TERMINATE_GRACE: Duration = Duration::from_secs(5);

/// A child that leads a process group, so that Ctrl-C at the terminal does not reach it. Dropping
/// it kills the whole group, and so does the end of this process.
pub struct ProcessGroup {
    pub child: Child,
    group: Option<u32>,
}

impl ProcessGroup {
    pub fn spawn(mut command: Command) -> io::Result<ProcessGroup> {
        system::lead_group(&mut command);
        let child = tokio::process::Command::from(command).spawn()?;
        let group = child.id().inspect(|group| system::leave_chore(Chore::Kill(*group)));
        Ok(ProcessGroup { child, group })
    }

    /// Gives the group time to clean up if this process is killed.
    pub fn stop_gently_if_orphaned(&self) {
        self.group.inspect(|group| system::leave_chore(Chore::Terminate(*group)));
    }

    pub fn is_alive(&self) -> bool {
        self.signal(Signal::Probe)
    }

    /// Asks the whole group to stop, waits until it has, and kills what is left.
    pub async fn terminate(&mut self) {
        self.signal(Signal::Terminate);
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
        self.signal(Signal::Interrupt);
    }

    pub async fn kill(&mut self) {
        self.end();
        let _ = self.child.wait().await;
    }

    fn end(&mut self) {
        self.signal(Signal::Kill);
        self.group.take().inspect(|group| system::leave_chore(Chore::Spare(*group)));
    }

    fn signal(&self, signal: Signal) -> bool {
        self.group.is_some_and(|group| system::signal_group(group, signal))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.end();
    }
}
