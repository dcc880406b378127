//! The report writer, for programs that have results of their own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Destination, ReportError, Store, legal_file, log};
use crate::record::{Draft, DraftFailure, Outcome, RunInfo, Status, Verdict, visible};
use crate::redact::{Allowlist, Redactor, declared_in, inherited_variables};
use crate::script::Script;

/// What happened in one script, to be given to a [`ReportWriter`].
#[derive(Debug, Clone)]
pub struct ScriptResult {
    name: String,
    source: String,
    log: String,
    status: Status,
    message: Option<String>,
    duration: Duration,
    pictures: Vec<(String, Vec<u8>)>,
}

impl ScriptResult {
    /// A script that passed.
    ///
    /// In `log`, each command is a line `> command`, as in the source. What follows it, under
    /// `[stdout]` or `[stderr]` or bare, is shown with that command.
    pub fn new(name: impl Into<String>, source: impl Into<String>, log: impl Into<String>) -> Self {
        ScriptResult {
            name: visible(&name.into()),
            source: source.into(),
            log: log.into(),
            status: Status::Passed,
            message: None,
            duration: Duration::ZERO,
            pictures: Vec::new(),
        }
    }

    /// The script failed, at the last command of its log.
    pub fn failed(self, message: impl Into<String>) -> Self {
        ScriptResult { status: Status::Failed, message: Some(message.into()), ..self }
    }

    /// The script was skipped.
    pub fn skipped(self, reason: impl Into<String>) -> Self {
        ScriptResult { status: Status::Skipped, message: Some(reason.into()), ..self }
    }

    /// How long the script took.
    pub fn duration(self, duration: Duration) -> Self {
        ScriptResult { duration, ..self }
    }

    /// Adds a picture. It is shown at the command that printed its name, or else at the last.
    pub fn picture(mut self, name: impl Into<String>, image: impl Into<Vec<u8>>) -> Self {
        self.pictures.push((name.into(), image.into()));
        self
    }

    fn draft(&self, script: &Script) -> Draft {
        let mut draft = Draft::new(&self.name, &self.name);
        (draft.status, draft.duration) = (self.status, self.duration);
        draft.steps = log::read(&self.log, script);
        if self.status == Status::Failed {
            let last = draft.steps.last_mut().map(|step| {
                step.outcome = Outcome::Failed;
                step.line
            });
            let message = self.message.clone().unwrap_or_default();
            draft.failures.push(DraftFailure { line: last, message, ..DraftFailure::default() });
        } else {
            draft.reason = self.message.clone();
        }
        draft
    }
}

/// Writes a report folder from results that a program supplies. No browser is needed.
///
/// The private values of the process's environment are masked, as in a run. Scripts that the
/// folder already holds stay, as "from an earlier run".
///
/// ```
/// use cdptest::{ReportWriter, ScriptResult, Verdict};
///
/// # let folder = tempfile::tempdir()?;
/// let mut report = ReportWriter::create(&folder, ["greet", "count"])?;
///
/// let greet = ScriptResult::new("greet", "# Say it.\necho hi\n", "> echo hi\n[stdout]\nhi\n");
/// assert_eq!(report.update(&greet)?, Verdict::Incomplete);
///
/// let count = ScriptResult::new("count", "exec false\n", "> exec false\n").failed("exit status 1");
/// assert_eq!(report.update(&count)?, Verdict::Failed);
/// assert!(report.index().exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ReportWriter {
    destination: Destination,
    store: Store,
    positions: BTreeMap<String, usize>,
    redactor: Redactor,
}

impl ReportWriter {
    /// Writes an index in which the named scripts are pending.
    pub fn create(
        folder: impl AsRef<Path>,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, ReportError> {
        let names = names.into_iter().map(|name| visible(name.as_ref())).collect();
        Self::open(folder.as_ref(), RunInfo::starting_now(), names)
    }

    fn open(
        folder: &Path,
        run: RunInfo,
        names: std::collections::BTreeSet<String>,
    ) -> Result<Self, ReportError> {
        let destination = Destination { folder: folder.to_owned(), ..Destination::default() };
        let scripts = Vec::from_iter(names.iter().map(|name| ("", name.as_str())));
        let store = Store::open(&destination, run, &scripts, |_| false)?;
        Ok(ReportWriter {
            destination,
            store,
            positions: names.into_iter().zip(0..).collect(),
            redactor: Redactor::for_environment(&inherited_variables(), &Allowlist::default()),
        })
    }

    /// Writes one script's folder and the index, and returns the verdict so far. A name that
    /// was not announced is added.
    pub fn update(&mut self, result: &ScriptResult) -> Result<Verdict, ReportError> {
        self.save(result)?;
        Ok(self.store.publish(false)?.verdict)
    }

    /// Writes a whole set of results at once.
    pub fn write_all(
        folder: impl AsRef<Path>,
        results: &[ScriptResult],
    ) -> Result<Verdict, ReportError> {
        let mut writer = Self::create(folder, results.iter().map(|result| &result.name))?;
        results.iter().try_for_each(|result| writer.save(result))?;
        Ok(writer.store.publish(false)?.verdict)
    }

    /// Writes one script's report, and returns the script's folder.
    pub fn write_script(
        folder: impl AsRef<Path>,
        result: &ScriptResult,
    ) -> Result<PathBuf, ReportError> {
        let mut writer = Self::create(folder, [&result.name])?;
        writer.update(result)?;
        Ok(writer.store.folder(0).path().to_owned())
    }

    /// The path of index.html.
    pub fn index(&self) -> PathBuf {
        self.store.index()
    }

    fn position(&mut self, name: &str) -> Result<usize, ReportError> {
        if !self.positions.contains_key(name) {
            let added =
                Store::open(&self.destination, self.store.run.clone(), &[("", name)], |_| false)?;
            self.positions.insert(name.to_owned(), self.store.entries.len());
            self.store.entries.extend(added.entries);
        }
        Ok(self.positions[name])
    }

    fn save(&mut self, result: &ScriptResult) -> Result<(), ReportError> {
        let position = self.position(&result.name)?;
        let folder = self.store.folder(position);
        folder.clear()?;

        let script = Script::parse(result.source.as_bytes());
        let mut draft = result.draft(&script);
        let declared = declared_in(&script, |name| std::env::var(name).ok());
        draft.secret_literals.insert(None, declared.literals);
        let redactor = self.redactor.with(declared.secrets.iter().chain(&declared.own));
        for (name, image) in &result.pictures {
            let file = legal_file(&redactor.clean(name));
            folder.write(&file, image)?;
            let shown_at = draft.steps.iter().position(|step| step.stdout.contains(name));
            if let Some(index) = shown_at.or(draft.steps.len().checked_sub(1)) {
                draft.steps[index].pictures.push(file);
            }
        }
        let record = draft.mask(&script, &redactor);
        folder.save(&record)?;
        self.store.entries[position].update(&record);
        Ok(())
    }
}
