//! The end of one step's waiting.

use std::fmt;
use std::time::Duration;

use tokio::time::Instant;

/// How long past a deadline a page may take to say what it was waiting for.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy)]
pub struct Deadline {
    at: Instant,
    timeout: Duration,
}

impl Deadline {
    pub fn after(timeout: Duration) -> Deadline {
        Deadline { at: Instant::now() + timeout, timeout }
    }

    pub fn remaining(self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    pub(super) fn end(self) -> Instant {
        self.at
    }

    pub fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }

    /// `None` if the deadline comes first.
    pub async fn limit<T>(self, work: impl Future<Output = T>) -> Option<T> {
        tokio::time::timeout_at(self.at, work).await.ok()
    }

    /// For a call that the page itself ends at this deadline.
    pub(super) fn with_grace(self) -> Deadline {
        Deadline { at: self.at.max(Instant::now()) + GRACE, ..self }
    }
}

/// The whole timeout, as in `1.5s`.
impl fmt::Display for Deadline {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}", self.timeout)
    }
}
