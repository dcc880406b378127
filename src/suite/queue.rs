//! Decides which script may start: after those that save its states, and outside its `serial` groups.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::File;

use crate::engine::Checked;
use crate::report::ScriptFolder;
use crate::state_folder::StateFolder;

pub struct Job {
    pub index: usize,
    pub script: Checked,
    pub folder: ScriptFolder,
    /// The folder holds an attempt of this run that has failed.
    pub is_retry: bool,
}

pub struct Queue {
    waiting: VecDeque<Job>,
    /// How many scripts have yet to save each state.
    unsaved: BTreeMap<String, usize>,
    /// Each group's lock keeps other processes out, and `busy` this one.
    locks: BTreeMap<String, File>,
    busy: BTreeSet<String>,
    setup_lock: Option<File>,
    running: usize,
}

impl Queue {
    pub fn new(
        jobs: Vec<Job>,
        states: &StateFolder,
        setup_lock: Option<File>,
    ) -> Result<Queue, String> {
        let mut unsaved = BTreeMap::new();
        for name in jobs.iter().flat_map(|job| &job.script.saves) {
            *unsaved.entry(name.clone()).or_default() += 1;
        }
        let groups: BTreeSet<_> = jobs.iter().flat_map(|job| &job.script.groups).collect();
        let locks = groups
            .into_iter()
            .map(|group| Ok((group.clone(), states.lock_file(group)?)))
            .collect::<Result<_, String>>()?;
        let setup_lock = setup_lock.filter(|_| !unsaved.is_empty());
        Ok(Queue {
            waiting: jobs.into(),
            unsaved,
            locks,
            busy: BTreeSet::new(),
            setup_lock,
            running: 0,
        })
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// The first script that may start now.
    pub fn next(&mut self) -> Option<Job> {
        let has_states =
            |job: &Job| job.script.loads.iter().all(|name| !self.unsaved.contains_key(name));
        // Scripts that need each other's states would wait for ever. One runs, and says what it lacks.
        let is_circular = self.running == 0 && !self.waiting.iter().any(has_states);
        let position = self.waiting.iter().position(|job| {
            (is_circular || has_states(job)) && self.lock_all(&job.script.groups)
        })?;
        let job = self.waiting.remove(position)?;
        self.busy.extend(job.script.groups.iter().cloned());
        self.running += 1;
        Some(job)
    }

    fn lock_all(&self, groups: &BTreeSet<String>) -> bool {
        if !self.busy.is_disjoint(groups) {
            return false;
        }
        let is_locked = groups.iter().all(|group| self.locks[group].try_lock().is_ok());
        if !is_locked {
            self.unlock(groups);
        }
        is_locked
    }

    fn unlock(&self, groups: &BTreeSet<String>) {
        groups.iter().for_each(|group| drop(self.locks[group].unlock()));
    }

    pub fn ended(&mut self, script: &Checked) {
        self.running -= 1;
        self.unlock(&script.groups);
        self.busy.retain(|group| !script.groups.contains(group));
        self.unsaved.retain(|name, count| {
            *count -= usize::from(script.saves.contains(name));
            *count > 0
        });
        self.setup_lock.take_if(|_| self.unsaved.is_empty());
    }
}
