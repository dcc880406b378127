//! A script that has been read and checked, and what it needs of the scheduler.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::command::{Added, Plan, Plans, Variables, go_notes};
use crate::record::{Draft, DraftFailure, MOST_FAILURES, ScriptRecord, Status};
use crate::redact::{KnownSecrets, declared_in};
use crate::script::Script;

pub struct Checked {
    pub name: String,
    /// The states that it saves, and those that it needs from other scripts.
    pub saves: BTreeSet<String>,
    pub loads: BTreeSet<String>,
    /// Also true if the state's name holds a variable.
    pub uses_state: bool,
    /// Its `serial` groups.
    pub groups: BTreeSet<String>,
    /// The folder of its baselines.
    pub(super) baselines: PathBuf,
    pub(super) plan: Arc<Plan>,
    pub(super) plans: Plans,
    /// With the sourced files, and the secrets that the sources spell.
    draft: Draft,
}

impl Checked {
    /// Reads and checks a script, and tells `known` of the secrets that it declares.
    /// `draft` names the script.
    pub fn new(
        mut draft: Draft,
        file: &Path,
        baselines: PathBuf,
        added: Arc<Added>,
        variables: &Variables,
        known: &KnownSecrets,
    ) -> Checked {
        let (plans, plan) = Plans::check(file, added);
        plans.all.iter().for_each(|plan| read_ahead(plan, &mut draft, variables, known));
        let if_valid = |names| if plans.are_valid() { names } else { BTreeSet::new() };
        // An invalid script still counts as the one that should have saved its state.
        let saves = plans.literals("state save", "NAME", "");
        let loads = &if_valid(plans.literals("state load", "NAME", "")) - &saves;
        let uses_state = plans.use_command("state ");
        Checked {
            name: draft.name.clone(),
            baselines,
            uses_state,
            saves,
            loads,
            groups: if_valid(plans.groups()),
            plan,
            plans,
            draft,
        }
    }

    pub fn is_valid(&self) -> bool {
        self.plans.are_valid()
    }

    /// Whether it is likely to need the browser that has no fake camera.
    pub fn needs_plain_browser(&self) -> bool {
        let loads_page = ["navigate", "goto"].into_iter().any(|name| self.plans.use_command(name));
        self.is_valid() && loads_page && !self.plans.all.iter().any(|plan| plan.wants_media())
    }

    /// The record of a script that has mistakes.
    pub fn rejection(&self, known: &KnownSecrets) -> Option<ScriptRecord> {
        (!self.is_valid()).then(|| {
            let failures = self.plans.all.iter().rev().flat_map(|plan| mistakes(plan)).collect();
            Draft { status: Status::Invalid, failures, ..self.draft() }
                .mask(&self.plan.script, &known.redactor())
        })
    }

    /// The lines that the Go tool would run differently, in the form of failures.
    pub fn go_notes(&self, variables: &Variables, known: &KnownSecrets) -> Vec<ScriptRecord> {
        let notes =
            Vec::from_iter(go_notes(&self.plan, variables).into_iter().map(DraftFailure::from));
        let record = |some: &[DraftFailure]| {
            Draft { failures: some.to_vec(), ..self.draft() }
                .mask(&self.plan.script, &known.redactor())
        };
        notes.chunks(MOST_FAILURES).map(record).collect()
    }

    /// The record of a script that cdptest panicked in.
    pub fn abandoned(&self, known: &KnownSecrets) -> ScriptRecord {
        let message = "cdptest panicked in this script; stderr has the details".to_owned();
        let failures = vec![DraftFailure { message, ..DraftFailure::default() }];
        // What the script had learnt of its secrets is lost, so its source is left out.
        Draft { status: Status::Error, failures, ..self.draft() }
            .mask(&Script::default(), &known.redactor())
    }

    pub(super) fn draft(&self) -> Draft {
        Draft { started_at: jiff::Timestamp::now(), ..self.draft.clone() }
    }
}

/// Adds a file to the draft, and learns its secrets before any of its lines runs.
pub fn read_ahead(plan: &Plan, draft: &mut Draft, variables: &Variables, known: &KnownSecrets) {
    let declared = declared_in(&plan.script, |name| variables.peek(name));
    known.learn(declared.secrets);
    draft.own_secrets.extend(declared.own);
    draft.secret_literals.entry(plan.sourced_as.clone()).or_default().extend(declared.literals);
    draft.sourced.extend(plan.sourced_as.clone().map(|name| (name, plan.script.source.clone())));
}

pub fn mistakes(plan: &Plan) -> impl Iterator<Item = DraftFailure> {
    plan.mistakes
        .iter()
        .map(|mistake| DraftFailure { file: plan.sourced_as.clone(), ..mistake.clone().into() })
}
