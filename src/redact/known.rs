//! The secrets that a run has learnt so far, shared by its scripts.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Redactor, Secret};

#[derive(Clone)]
pub struct KnownSecrets(Arc<Mutex<Known>>);

struct Known {
    environment: Redactor,
    seen: BTreeSet<Secret>,
    /// Each batch is under half the size of the one before, and its redactor includes them all.
    /// Learning one secret a script then costs no more than sorting them would.
    batches: Vec<(Vec<Secret>, Redactor)>,
}

impl KnownSecrets {
    pub fn new(environment: Redactor) -> KnownSecrets {
        KnownSecrets(Arc::new(Mutex::new(Known {
            environment,
            seen: BTreeSet::new(),
            batches: Vec::new(),
        })))
    }

    pub fn learn(&self, secrets: impl IntoIterator<Item = Secret>) {
        let mut known = self.lock();
        let mut batch: Vec<_> =
            secrets.into_iter().filter(|secret| known.seen.insert(secret.clone())).collect();
        if batch.is_empty() {
            return;
        }
        while let Some((smaller, _)) =
            known.batches.pop_if(|(last, _)| last.len() <= 2 * batch.len())
        {
            batch.extend(smaller);
        }
        let redactor = known.redactor().with(&batch);
        known.batches.push((batch, redactor));
    }

    pub fn redactor(&self) -> Redactor {
        self.lock().redactor().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Known {
    fn redactor(&self) -> &Redactor {
        self.batches.last().map_or(&self.environment, |(_, redactor)| redactor)
    }
}
