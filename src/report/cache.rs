//! Keeps what was drawn from a script's record, from one write of the index to the next.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::ScriptFolder;
use crate::record::{Entry, ScriptRecord, Status};

type Key = (String, Status, Option<Timestamp>);

pub struct Cache<T> {
    used: HashMap<Key, Option<Arc<T>>>,
    unused: HashMap<Key, Option<Arc<T>>>,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Cache { used: HashMap::new(), unused: HashMap::new() }
    }
}

impl<T> Cache<T> {
    /// Forgets what has not been asked for since the last call.
    pub fn sweep(&mut self) {
        self.unused = std::mem::take(&mut self.used);
    }

    /// `None` if the script has no record, or `draw` makes nothing of it.
    pub fn get(
        &mut self,
        root: &Path,
        entry: &Entry,
        draw: impl FnOnce(&ScriptRecord) -> Option<T>,
    ) -> Option<Arc<T>> {
        let key = (entry.folder.clone(), entry.status, entry.started_at);
        let kept = self.unused.remove(&key);
        let drawn = || draw(&ScriptFolder::result_of(root, entry)?).map(Arc::new);
        self.used.entry(key).or_insert_with(|| kept.unwrap_or_else(drawn)).clone()
    }
}
