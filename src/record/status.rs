//! How a script and a run can end.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where one script stands. Ordered worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Status {
    /// The script or its page is at fault.
    Failed,
    /// The script does not parse, or uses a command wrongly.
    Invalid,
    /// It could not be tested: no browser, a dead browser, or no app.
    Error,
    /// A signal or the run's deadline stopped it.
    Interrupted,
    /// It has started and not ended.
    Running,
    /// It has not started.
    Pending,
    /// It passed, after an attempt that did not.
    Flaky,
    /// It ended with `skip`.
    Skipped,
    /// Every line had its expected outcome.
    Passed,
}

impl Status {
    pub(crate) fn has_ended(self) -> bool {
        !matches!(self, Status::Running | Status::Pending)
    }

    pub(crate) fn has_passed(self) -> bool {
        matches!(self, Status::Passed | Status::Flaky)
    }

    pub(crate) fn is_problem(self) -> bool {
        self.exit() != Exit::Success
    }

    pub(crate) fn exit(self) -> Exit {
        match self {
            Status::Failed => Exit::Failed,
            Status::Invalid => Exit::Usage,
            Status::Error => Exit::CouldNotTest,
            _ => Exit::Success,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What a whole run amounts to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Verdict {
    /// It finished, something ran, and nothing went wrong.
    Passed,
    /// It finished, and something went wrong.
    Failed,
    /// It is under way, was killed or interrupted, or lacks a shard.
    Incomplete,
    /// Every script was skipped.
    NothingRan,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The process's exit code. Where several apply, the highest wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Usage = 2,
    CouldNotTest = 3,
    ReportNotWritten = 4,
    Interrupted = 130,
    Terminated = 143,
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
