//! Waits for what the last action has set going: its requests, and the page's short timers.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::awaited::Cause;
use super::{Deadline, Page, Result};

/// Timers that go on for longer, with no request in between, are a loop.
const TIMER_LIMIT: Duration = Duration::from_secs(2);

impl Page {
    /// From now on, new requests are put down to an action of this kind.
    pub(super) fn begin(&self, cause: Cause) {
        self.remember(|activity| activity.requests.awaited.begin(cause));
    }

    /// Lets the requests and short timers end, and those that they lead to, and the page draw the
    /// result. What is left at the deadline is not waited for again.
    pub async fn settle(&self, deadline: Deadline) -> Result<()> {
        let progress = || (self.activity.borrow().requests.awaited.started, self.document());
        loop {
            self.await_requests(deadline.end(), deadline.end(), false).await?;
            let before = progress();
            let limit = Deadline::after(TIMER_LIMIT.min(deadline.remaining()));
            let none = json!([]);
            let (main, _) = tokio::join!(
                self.ask_before::<()>("timers", none.clone(), limit, deadline),
                self.ask_inner_frames::<()>("timers", &none, limit)
            );
            main?;
            if deadline.has_passed() {
                self.activity.send_modify(|activity| activity.requests.awaited.give_up());
                break;
            } else if progress() == before {
                break;
            }
        }
        let pending = self.pending_requests();
        if !pending.is_empty() {
            self.note(format!("[checked while requests were under way: {}]", pending.join(", ")));
        }
        Ok(())
    }

    /// Whether the page's code is waiting for a reply that may come by the deadline.
    pub(super) fn is_fetching(&self, deadline: Deadline) -> bool {
        self.activity.borrow().requests.awaited.until(deadline.end(), true).is_some()
    }

    /// Waits, no longer than `limit`, for the requests that may be answered by `end`.
    pub(super) async fn await_requests(
        &self,
        limit: Instant,
        end: Instant,
        only_data: bool,
    ) -> Result<()> {
        let mut changes = self.activity.subscribe();
        loop {
            let until = {
                let activity = changes.borrow_and_update();
                activity.ended.clone().map_or(Ok(()), Err)?;
                activity.requests.awaited.until(end, only_data)
            };
            match until.filter(|_| Instant::now() < limit) {
                Some(until) => {
                    _ = tokio::time::timeout_at(until.min(limit), changes.changed()).await
                }
                None => return Ok(()),
            }
        }
    }
}
