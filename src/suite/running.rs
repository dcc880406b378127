//! One run, from the first write of its index to the last.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::queue::{Job, Queue};
use super::schedule::{Event, Scheduler};
use super::{Host, Refusal, Suite, could_not_test, invocation};
use crate::engine::Checked;
use crate::record::{Exit, RunRecord, ScriptRecord, Status};
use crate::report::{Claim, ReportError, ScriptFolder, Store, github, withdraw};

/// GitHub shows far fewer.
const MOST_ANNOTATIONS: usize = 50;
/// A write of the index that takes longer is followed by a rest, so that it leaves the processors
/// to the scripts.
const QUICK_WRITE: Duration = Duration::from_millis(5);
const RESTS_A_WRITE: u32 = 9;
/// Their records are held until the index has them.
const MOST_WAITING: usize = 2000;

/// How a run that got under way ended.
pub struct Conclusion {
    pub exit: Exit,
    pub record: RunRecord,
    pub index: PathBuf,
    pub failures: PathBuf,
    /// For GitHub Actions.
    pub annotations: Vec<String>,
    pub write_error: Option<ReportError>,
    /// Whether the index is to be shown.
    pub opens: bool,
    /// Whether the index also covers other runs.
    pub is_shared: bool,
}

impl Conclusion {
    pub fn of(store: &Store, record: RunRecord, opens: bool) -> Conclusion {
        Conclusion {
            exit: Exit::of(&store.run, &store.entries, store.trouble),
            record,
            index: store.index(),
            failures: store.failures(),
            annotations: Vec::new(),
            write_error: None,
            opens,
            is_shared: store.is_shared(),
        }
    }
}

impl Suite {
    /// Runs the scripts. `ended` hears of each once the index holds it. A `host` that is there
    /// already has a warm browser.
    pub fn run(
        self,
        host: &mut Option<Host>,
        ended: impl FnMut(ScriptRecord, &ScriptFolder),
    ) -> Result<Conclusion, Refusal> {
        let withdraw = self.withdrawal();
        self.try_run(host, ended).inspect_err(withdraw)
    }

    /// What to do if the run cannot start.
    pub(super) fn withdrawal(&self) -> impl FnOnce(&Refusal) + use<> {
        let (report, run) = (self.settings.report.clone(), self.run.clone());
        move |refusal| withdraw(&report, run, refusal.exit)
    }

    fn try_run(
        mut self,
        host: &mut Option<Host>,
        mut ended: impl FnMut(ScriptRecord, &ScriptFolder),
    ) -> Result<Conclusion, Refusal> {
        let (folder, suite) = (self.settings.report.folder.clone(), self.settings.suite.clone());
        let waiting =
            || eprintln!("waiting for another run of these scripts into {}", folder.display());
        let _claim = Claim::take(&folder, &self.run.id, &suite, &self.names(), waiting)
            .map_err(|error| Refusal::from(&error))?;
        let host = match host {
            Some(host) => host,
            None => host.insert(Host::new(&self.settings)?),
        };
        if self.scripts.iter().any(Checked::needs_plain_browser) {
            host.warm_up();
        }
        let scheduler = Scheduler::prepare(&mut self, host)?;
        let run = invocation::with_start(self.run.clone(), &self.settings, &self.known.redactor());
        let keys = Vec::from_iter(self.names().into_iter().map(|name| (suite.as_str(), name)));
        let opened = Store::open(&self.settings.report, run, &keys, |entry| {
            entry.suite == suite && self.scope.is_gone(entry)
        });
        let mut store = opened.map_err(|error| Refusal::from(&error))?;

        let jobs = self.scripts.into_iter().enumerate().map(|(index, script)| Job {
            index,
            script,
            folder: store.folder(index),
            is_retry: store.is_retry(index),
        });
        let queue =
            Queue::new(jobs.collect(), &self.states, self.setup_lock).map_err(could_not_test)?;
        let (sender, events) = mpsc::channel();
        let tally = scheduler.engine.coverage.clone();
        scheduler.start(host, queue, &self.settings, sender);
        let (mut annotations, mut write_error, mut rest) = (Vec::new(), None, Duration::ZERO);
        while let Some(batch) = next_batch(&events, rest) {
            let mut finished = Vec::new();
            for event in batch {
                match event {
                    Event::Started(index) => store.entries[index].status = Status::Running,
                    Event::Ended(index, script, error) => {
                        store.entries[index].update(&script);
                        write_error = write_error.or(error);
                        let room = MOST_ANNOTATIONS - annotations.len();
                        annotations.extend(github::annotations(&script).take(room));
                        finished.push((index, *script));
                    }
                    Event::Signalled(exit) => store.trouble = store.trouble.max(exit),
                    Event::Stopped(stop) => store.run.stopped_by = Some(stop),
                }
            }
            let clean = |text: &str| self.known.redactor().clean(text);
            store.run.browser = host.browser.product().map(clean);
            store.run.lost_browsers = host.browser.lost().iter().map(|it| clean(it)).collect();
            // Until the last write, a run that is being stopped is under way.
            let (stopped_by, started) = (store.run.stopped_by.take(), Instant::now());
            publish(&mut store, &mut write_error, false);
            store.run.stopped_by = stopped_by;
            rest = started.elapsed().saturating_sub(QUICK_WRITE) * RESTS_A_WRITE;
            finished.into_iter().for_each(|(index, script)| ended(script, &store.folder(index)));
        }
        // A deadline that came after the last line has stopped nothing.
        let is_whole = store
            .entries
            .iter()
            .all(|it| it.status.has_ended() && it.status != Status::Interrupted);
        store.run.stopped_by.take_if(|_| is_whole);
        store.coverage = tally.map(|tally| tally.take());
        let record = publish(&mut store, &mut write_error, true);
        Ok(Conclusion {
            annotations,
            write_error,
            ..Conclusion::of(&store, record, self.settings.open)
        })
    }
}

/// The events that share the next write: those that have come, and those of the `rest`.
fn next_batch(events: &Receiver<Event>, rest: Duration) -> Option<Vec<Event>> {
    let rested = Instant::now() + rest;
    let first = events.recv().ok()?;
    let more = std::iter::from_fn(|| {
        events.recv_timeout(rested.saturating_duration_since(Instant::now())).ok()
    });
    let mut batch = Vec::from_iter([first].into_iter().chain(more.take(MOST_WAITING)));
    batch.extend(events.try_iter());
    Some(batch)
}

/// Writes the index. A failure is remembered, and the run goes on.
fn publish(store: &mut Store, write_error: &mut Option<ReportError>, is_last: bool) -> RunRecord {
    if write_error.is_some() {
        store.trouble = store.trouble.max(Exit::ReportNotWritten);
    }
    store.publish(is_last).unwrap_or_else(|error| {
        write_error.get_or_insert(error);
        store.trouble = store.trouble.max(Exit::ReportNotWritten);
        store.own_record()
    })
}
