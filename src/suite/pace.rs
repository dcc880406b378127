//! How many scripts run at a time. Busy ones get few, so that none times out from crowding;
//! while the processors are idle, the scripts are only waiting, and more are let in.

use std::time::{Duration, Instant};

use crate::settings::Settings;
use crate::system::busy_time;

/// How often the load is looked at. The kernel counts in hundredths of a second.
pub const TICK: Duration = Duration::from_millis(40);
/// Each script's page costs memory, however many cores there are.
const MOST_EXTRA: usize = 16;
/// The share of the cores that may be busy when more scripts start.
const IDLE_BELOW: f64 = 0.65;

const FOR_EACH_REMOTE: usize = 4;

pub struct Pace {
    cores: usize,
    usual: usize,
    pub most: usize,
    /// How many more the last idle tick lets in.
    places: usize,
    last_look: Option<(Instant, Duration)>,
}

impl Pace {
    /// With `jobs`, exactly that many run.
    fn new(jobs: Option<usize>) -> Pace {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (usual, most) =
            jobs.map_or((2 * cores, 2 * cores + MOST_EXTRA.min(4 * cores)), |jobs| (jobs, jobs));
        Pace { cores, usual, most, places: 0, last_look: None }
    }

    /// This machine's load says nothing of a remote browser's.
    pub fn of(settings: &Settings) -> Pace {
        let remote = Some(FOR_EACH_REMOTE * settings.connect.len()).filter(|jobs| *jobs > 0);
        Pace::new(settings.jobs.or(remote))
    }

    pub fn admits(&mut self, running: usize) -> bool {
        if running < self.usual {
            (self.last_look, self.places) = (None, 0);
            return true;
        }
        if self.places == 0 && busy_time().is_some_and(|busy| self.was_idle(Instant::now(), busy)) {
            // One script that starts keeps about one core busy.
            self.places = self.cores;
        }
        let admits = running < self.most && self.places > 0;
        self.places -= usize::from(admits);
        admits
    }

    /// Whether the time since the last look, of a tick at least, was mostly idle.
    fn was_idle(&mut self, now: Instant, busy: Duration) -> bool {
        let (then, busy_then) = *self.last_look.get_or_insert((now, busy));
        if now - then < TICK {
            return false;
        }
        self.last_look = Some((now, busy));
        busy.saturating_sub(busy_then) < (now - then).mul_f64(IDLE_BELOW * self.cores as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_are_let_in_after_each_idle_tick_and_none_after_a_busy_one() {
        let mut pace = Pace { cores: 2, ..Pace::new(None) };
        let start = Instant::now();
        let looks = [(0, 0), (50, 20), (51, 20), (100, 115), (150, 120)];
        let admitted = looks.map(|(at, busy)| {
            pace.was_idle(start + Duration::from_millis(at), Duration::from_millis(busy))
        });
        assert_eq!(admitted, [false, true, false, false, true]);
    }
}
