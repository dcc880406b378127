//! Checks a whole script, and the files that it sources, before anything runs.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flow::DEFAULT_GROUP;
use super::instruction::Instruction;
use super::{Added, Run};
use crate::browser::Visit;
use crate::record::visible;
use crate::script::{Diagnostic, Dialect, MAX_BYTES, Script};

const NOT_A_SCRIPT: &str = "if this file is not a script, leave it out with `--exclude GLOB`";
/// How many files deep `source` may go.
pub const DEEPEST_SOURCE: usize = 16;

/// One file, with its lines bound to commands. It may run only if there are no mistakes.
pub struct Plan {
    /// The name of a sourced file; `None` for the script itself.
    pub sourced_as: Option<String>,
    /// Where the paths that it sources start.
    folder: PathBuf,
    pub script: Script,
    pub instructions: Vec<Instruction>,
    pub mistakes: Vec<Diagnostic>,
}

impl Plan {
    pub fn use_command(&self, prefix: &str) -> bool {
        self.instructions.iter().any(|each| each.command.name.starts_with(prefix))
    }

    pub fn wants_media(&self) -> bool {
        self.use_command("rtc-")
    }

    /// Has the visit keep, from now on, what these lines will ask for.
    pub fn prepare(&self, visit: &mut Visit) {
        visit.wants_media |= self.wants_media();
        if self.use_command("console") {
            visit.prepare_to_read_console();
        }
        // In the other dialect, `tag` starts the recording.
        if self.script.dialect == Dialect::Native && self.use_command("har") {
            visit.record_transfers();
        }
    }
}

/// A script and all that it has been found to source.
#[derive(Clone)]
pub struct Plans {
    /// Each comes after those that it sources, so the script itself is the last of those checked
    /// before the run.
    pub all: Vec<Arc<Plan>>,
    dialect: Dialect,
    added: Arc<Added>,
    members: Arc<BTreeMap<String, String>>,
    /// Where the members lie, once the script runs.
    work: Option<PathBuf>,
    /// Each text that a sourced file has had, by the file's name.
    versions: BTreeMap<String, Vec<Arc<Plan>>>,
    /// The names that `source -as` has declared so far.
    declared: BTreeSet<String>,
    /// The files that are being checked, outermost first.
    open: Vec<String>,
}

impl Plans {
    /// Returns the script's own plan too.
    pub fn check(file: &Path, added: Arc<Added>) -> (Plans, Arc<Plan>) {
        let script = read(file)
            .map_or_else(|error| Script::unreadable(&error), |bytes| Script::parse(&bytes));
        let members = script
            .members
            .iter()
            .map(|member| (member.name.clone(), member.content.clone()))
            .collect();
        let mut plans = Plans {
            members: Arc::new(members),
            open: vec![label(file)],
            dialect: script.dialect,
            ..Plans::none(added)
        };
        let mut plan = plans.bind(None, file.parent().unwrap_or(file), script);
        plans.open.clear();

        if plan.instructions.is_empty() && plan.mistakes.is_empty() {
            plan.mistakes
                .push(Diagnostic::new(1, 0..0, "the file holds no command").help(NOT_A_SCRIPT));
        } else if plans.dialect == Dialect::Native
            && plan.mistakes.len()
                > 2 * plan.script.lines.iter().filter(|line| super::is_built_in(&line.name)).count()
            && plan.instructions.len() < plan.mistakes.len()
        {
            // Few lines start with a command: perhaps prose.
            let help = plan.mistakes[0].help.take().map_or(String::new(), |help| help + "\n");
            plan.mistakes[0].help = Some(help + NOT_A_SCRIPT);
        }
        let plan = Arc::new(plan);
        plans.all.push(plan.clone());
        (plans, plan)
    }

    pub fn none(added: Arc<Added>) -> Plans {
        Plans {
            all: Vec::new(),
            dialect: Dialect::Native,
            added,
            members: Arc::default(),
            work: None,
            versions: BTreeMap::new(),
            declared: BTreeSet::new(),
            open: Vec::new(),
        }
    }

    /// These plans and one more, of lines that have been typed in.
    pub fn with_typed(&self, lines: &str) -> (Plans, Arc<Plan>) {
        let mut plans = self.clone();
        let plan = Arc::new(plans.bind(None, Path::new(""), Script::parse(lines.as_bytes())));
        plans.all.retain(|known| known.sourced_as.is_some());
        plans.all.push(plan.clone());
        (plans, plan)
    }

    /// The plan of a file that `from` sources: a member of the archive as it now lies in the `work`
    /// folder, or a file beside `from` or below the current folder.
    pub fn source(&mut self, path: &str, from: &Plan, work: &Path) -> Result<Arc<Plan>, String> {
        self.work = Some(work.to_owned());
        self.load(path, &from.folder)
    }

    fn load(&mut self, path: &str, folder: &Path) -> Result<Arc<Plan>, String> {
        let (name, folder, bytes) = match self.members.get(path) {
            Some(content) => {
                // One whose name holds a variable lies there under another.
                let unpacked = self.work.as_ref().filter(|_| !path.contains('$'));
                let bytes =
                    unpacked.map_or(Ok(content.clone().into()), |work| read(&work.join(path)));
                let bytes = bytes.map_err(|error| format!("cannot read {path}: {error}"))?;
                (visible(path), folder.to_owned(), bytes)
            }
            None => {
                let file = [folder.join(path), path.into()]
                    .into_iter()
                    .find(|file| file.exists())
                    .unwrap_or_else(|| folder.join(path));
                let bytes = read(&file)
                    .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
                (label(&file), file.parent().unwrap_or(&file).to_owned(), bytes)
            }
        };
        if self.open.contains(&name) {
            return Err(format!("{name} sources itself"));
        } else if self.open.len() > DEEPEST_SOURCE {
            return Err(format!("`source` goes deeper than the limit of {DEEPEST_SOURCE} files"));
        }
        let script = match self.dialect {
            Dialect::Native => Script::parse(&bytes),
            Dialect::MainCdp => Script::parse_plain(&bytes),
        };
        let versions = self.versions.get(&name).map_or(&[][..], Vec::as_slice);
        if let Some(known) = versions.iter().find(|plan| plan.script.source == script.source) {
            return Ok(known.clone());
        }
        // The record keeps one text under each name.
        let shown = match versions.len() {
            0 => name.clone(),
            earlier => format!("{name} (version {})", earlier + 1),
        };
        self.open.push(name.clone());
        let plan = Arc::new(self.bind(Some(shown), &folder, script));
        self.open.pop();
        self.versions.entry(name).or_default().push(plan.clone());
        self.all.push(plan.clone());
        Ok(plan)
    }

    fn bind(&mut self, sourced_as: Option<String>, folder: &Path, mut script: Script) -> Plan {
        let mut mistakes = std::mem::take(&mut script.diagnostics);
        let mut instructions = Vec::new();
        for line in &script.lines {
            let unbound = Instruction::unbound(line).filter(|_| script.is_plain);
            match unbound.map_or_else(
                || Instruction::bind(line, self.dialect, &self.added, &self.declared),
                Ok,
            ) {
                Ok(instruction) => {
                    mistakes.extend(self.follow_source(&instruction, folder).err());
                    instructions.push(instruction);
                }
                Err(mistake) => mistakes.push(mistake),
            }
        }
        mistakes.sort_by_key(|mistake| mistake.line);
        Plan { sourced_as, folder: folder.to_owned(), script, instructions, mistakes }
    }

    /// A path that holds a variable is followed when its line is reached.
    fn follow_source(
        &mut self,
        instruction: &Instruction,
        folder: &Path,
    ) -> Result<(), Diagnostic> {
        let Run::Source = instruction.command.run else { return Ok(()) };
        let loaded = instruction.literal("PATH").map(|path| self.load(&path, folder));
        self.declared.extend(instruction.literal("-as"));
        let span = instruction.word("PATH").map_or(0..0, |word| word.span.clone());
        loaded
            .transpose()
            .map(drop)
            .map_err(|message| Diagnostic::new(instruction.line.number, span, message))
    }

    /// The groups that the `serial` lines name.
    pub fn groups(&self) -> BTreeSet<String> {
        self.literals("serial", "NAME", DEFAULT_GROUP)
    }

    pub fn are_valid(&self) -> bool {
        self.all.iter().all(|plan| plan.mistakes.is_empty())
    }

    /// Whether any line has a command whose name starts so.
    pub fn use_command(&self, prefix: &str) -> bool {
        self.all.iter().any(|plan| plan.use_command(prefix))
    }

    /// What the lines of one command give for a parameter, or `default`.
    pub fn literals(&self, command: &str, param: &str, default: &str) -> BTreeSet<String> {
        let lines = self
            .all
            .iter()
            .flat_map(|plan| &plan.instructions)
            .filter(|instruction| instruction.command.name == command);
        lines
            .filter_map(|line| {
                line.word(param).map_or(Some(default.to_owned()), |word| word.literal())
            })
            .collect()
    }
}

fn read(file: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(file)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// One name for a file, however the path to it was written.
fn label(file: &Path) -> String {
    let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let below = std::env::current_dir()
        .ok()
        .and_then(|current| real.strip_prefix(current).ok().map(Path::to_owned));
    visible(&below.unwrap_or(real).to_string_lossy())
}
