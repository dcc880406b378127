//! Brings in the scripts that save the states which the selected ones load.

use std::collections::BTreeSet;

use super::{Refusal, Suite, could_not_test, discover};
use crate::engine::Checked;
use crate::paths::normalize;

impl Suite {
    /// A state that no script below the root saves is left to whatever an earlier run stored.
    pub fn add_setup_scripts(&mut self) -> Result<(), Refusal> {
        let withdraw = self.withdrawal();
        self.try_adding_setup_scripts().inspect_err(withdraw)
    }

    fn try_adding_setup_scripts(&mut self) -> Result<(), Refusal> {
        if !self.scripts.iter().any(|script| script.uses_state) {
            return Ok(());
        }
        let states = &self.states;
        let absolute = |path| {
            std::path::absolute(path)
                .map(|path| normalize(&path))
                .map_err(|error| error.to_string())
        };
        if absolute(&states.path)?.starts_with(absolute(&self.settings.report.folder)?) {
            let message = format!(
                "saved state would lie in the report folder, in {}. Move one with `--state-dir` or `--report-dir`",
                states.path.display()
            );
            return Err(message.into());
        }
        // Under nextest each script has a process. The first logs in, and the others wait here.
        self.setup_lock = Some(states.begin().map_err(could_not_test)?);

        let mut others = None;
        while let Some(missing) = Some(self.missing_states()).filter(|missing| !missing.is_empty())
        {
            let others = others.get_or_insert_with(|| self.unselected());
            let count = self.scripts.len();
            self.scripts.extend(others.extract_if(.., |other| !other.saves.is_disjoint(&missing)));
            if self.scripts.len() == count {
                break;
            }
        }
        self.sort();
        Ok(())
    }

    fn missing_states(&self) -> BTreeSet<String> {
        let gather = |names: fn(&Checked) -> &BTreeSet<String>| {
            self.scripts.iter().flat_map(names).collect::<BTreeSet<_>>()
        };
        let (loaded, saved) = (gather(|script| &script.loads), gather(|script| &script.saves));
        loaded
            .difference(&saved)
            .filter(|name| !self.states.is_from_this_run(name))
            .map(|name| (*name).clone())
            .collect()
    }

    fn unselected(&self) -> Vec<Checked> {
        let selected: BTreeSet<_> = self.names().into_iter().collect();
        let all = discover(&[], &self.settings).map(|found| found.scripts).unwrap_or_default();
        all.into_iter()
            .filter(|(name, _)| !selected.contains(name.as_str()))
            .map(|(name, file)| self.check(name, &file))
            .collect()
    }
}
