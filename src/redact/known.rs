//! The secrets that a run and each of its scripts have learnt so far.
//!
//! A script masks all of its own. Of another's it masks those that no page shows by chance: a
//! password such as `admin` is a plain word everywhere else.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::ledger::Ledger;
use super::{Redactor, Secret, values};

/// A run learns no more of the tokens that scripts come across once it knows this many secrets.
/// A large suite would otherwise fill the memory with sessions that are long over.
const ENOUGH: usize = 1000;

/// What a run knows, or one of its scripts.
#[derive(Clone)]
pub struct KnownSecrets {
    run: Arc<Mutex<Run>>,
    script: Option<Arc<Mutex<Script>>>,
}

#[derive(Default)]
struct Run {
    distinct: Growing,
    plain: BTreeSet<Secret>,
    ledger: Option<Ledger>,
}

#[derive(Default)]
struct Script {
    own: Growing,
    incidental: Growing,
}

impl KnownSecrets {
    pub fn new(environment: Redactor) -> KnownSecrets {
        let distinct = Growing { base: environment, ..Growing::default() };
        KnownSecrets { run: Arc::new(Mutex::new(Run { distinct, ..Run::default() })), script: None }
    }

    pub fn for_script(&self) -> KnownSecrets {
        KnownSecrets { run: self.run.clone(), script: Some(Arc::default()) }
    }

    /// For the script and for the run.
    pub fn learn(&self, secrets: impl IntoIterator<Item = Secret>) {
        let secrets = Vec::from_iter(secrets);
        self.learn_alone(secrets.iter().cloned());
        lock(&self.run).learn(secrets);
    }

    /// For the script only.
    pub fn learn_alone(&self, secrets: impl IntoIterator<Item = Secret>) {
        if let Some(mut script) = self.script.as_deref().map(lock) {
            let (incidental, own) = secrets.into_iter().partition(|secret| secret.is_incidental);
            script.own.add(own);
            script.incidental.add(incidental);
        }
    }

    /// For tokens that nobody has declared, of which each script may bring new ones.
    pub fn learn_found(&self, secrets: impl IntoIterator<Item = Secret>) {
        let has_room = lock(&self.run).distinct.seen.len() < ENOUGH;
        if has_room { self.learn(secrets) } else { self.learn_alone(secrets) }
    }

    pub fn redactor(&self) -> Redactor {
        let run = lock(&self.run).distinct.redactor().clone();
        match self.script.as_deref().map(lock) {
            Some(script) => run.and(script.own.redactor()).and(script.incidental.redactor()),
            None => run,
        }
    }

    /// Knows what follows from the script and its app alone, and so is the same in every run.
    pub fn own_redactor(&self) -> Redactor {
        let script = self.script.as_deref().map(lock);
        script.map(|script| script.own.redactor().clone()).unwrap_or_default()
    }

    /// Also knows the plain words of all scripts, and the secrets of other processes: for the
    /// output of a server that they share.
    pub fn server_redactor(&self) -> Redactor {
        let redactor = self.redactor();
        let run = lock(&self.run);
        redactor.with(run.plain.iter().chain(&run.ledger.as_ref().map_or(Vec::new(), Ledger::read)))
    }

    /// From now on, tells other processes through this file what the run knows.
    pub fn share_through(&self, path: &Path) {
        let mut run = lock(&self.run);
        if run.ledger.is_none() {
            let ledger = Ledger::at(path);
            ledger.add(run.distinct.seen.iter().chain(&run.plain));
            run.ledger = Some(ledger);
        }
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Run {
    fn learn(&mut self, mut secrets: Vec<Secret>) {
        secrets.retain(|it| !self.plain.contains(it) && !self.distinct.seen.contains(it));
        self.ledger.iter().for_each(|ledger| ledger.add(&secrets));
        let (plain, distinct): (Vec<_>, _) =
            secrets.into_iter().partition(|secret| values::is_plain(&secret.value));
        self.plain.extend(plain);
        self.distinct.add(distinct);
    }
}

/// A redactor that is cheap to add to.
#[derive(Default)]
struct Growing {
    base: Redactor,
    seen: BTreeSet<Secret>,
    /// Each batch is under half the size of the one before, and its redactor includes them all.
    /// Learning one secret a script then costs no more than sorting them would.
    batches: Vec<(Vec<Secret>, Redactor)>,
}

impl Growing {
    fn add(&mut self, mut batch: Vec<Secret>) {
        batch.retain(|secret| self.seen.insert(secret.clone()));
        if batch.is_empty() {
            return;
        }
        while let Some((smaller, _)) =
            self.batches.pop_if(|(last, _)| last.len() <= 2 * batch.len())
        {
            batch.extend(smaller);
        }
        let redactor = self.redactor().with(&batch);
        self.batches.push((batch, redactor));
    }

    fn redactor(&self) -> &Redactor {
        self.batches.last().map_or(&self.base, |(_, redactor)| redactor)
    }
}
