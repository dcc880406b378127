//! What a run's record says in words, as the lists that the HTML and Markdown pages share.

use super::text;
use crate::record::{Cause, Entry, Repeats, RunRecord, Shard, Status, Verdict};

const MOST_ITEMS: usize = 20;
const MOST_CAUSES: usize = 20;
pub const MOST_FOLDERS: usize = 50;
const MOST_RATES: usize = 100;

pub struct List<'a> {
    pub title: String,
    pub items: Vec<Item<'a>>,
    /// How many items there are, those left out included.
    pub count: usize,
}

pub struct Item<'a> {
    pub name: &'a str,
    pub entry: Option<&'a Entry>,
    pub detail: String,
}

impl<'a> List<'a> {
    fn new(title: impl ToString, items: impl Iterator<Item = Item<'a>>) -> List<'a> {
        let mut items: Vec<_> = items.collect();
        let count = items.len();
        items.truncate(MOST_ITEMS);
        List { title: title.to_string(), items, count }
    }

    /// The scripts that `detail` has something to say of.
    fn of_scripts(
        title: impl ToString,
        entries: impl IntoIterator<Item = &'a Entry>,
        detail: impl Fn(&Entry) -> Option<String>,
    ) -> List<'a> {
        let item = |entry: &'a Entry| {
            Some(Item { name: &entry.name, entry: Some(entry), detail: detail(entry)? })
        };
        List::new(title, entries.into_iter().filter_map(item))
    }

    fn of_names(title: &str, names: impl Iterator<Item = &'a str>) -> List<'a> {
        List::new(title, names.map(|name| Item { name, entry: None, detail: String::new() }))
    }

    pub fn left_out(&self) -> usize {
        self.count - self.items.len()
    }
}

fn filled<'a>(lists: impl IntoIterator<Item = List<'a>>) -> Vec<List<'a>> {
    lists.into_iter().filter(|list| list.count > 0).collect()
}

fn at<'a>(record: &'a RunRecord, positions: &'a [usize]) -> impl Iterator<Item = &'a Entry> {
    positions
        .iter()
        .filter_map(|position| record.scripts.get(*position))
        .filter(|entry| !entry.is_unlisted)
}

fn message(entry: &Entry) -> String {
    entry.message.as_ref().map(|message| message.first_line().to_string()).unwrap_or_default()
}

pub fn headline(record: &RunRecord) -> &'static str {
    match (record.verdict, record.exit_code) {
        (Verdict::Passed, _) => "Passed",
        (Verdict::Failed, Some(0)) => "Failed, but within the gate",
        (Verdict::Failed, _) => "Failed",
        (Verdict::Incomplete, _) if !record.run.gaps.is_empty() => {
            "Incomplete: the merged reports do not make a whole run"
        }
        (Verdict::Incomplete, Some(_)) => "Incomplete: the run was stopped",
        (Verdict::Incomplete, None) => "Incomplete: the run is under way, or was killed",
        (Verdict::NothingRan, _) => "Nothing ran",
    }
}

/// The exit code and what it means.
pub fn exit(record: &RunRecord) -> String {
    let Some(code) = record.exit_code else { return "There is no exit code yet.".to_owned() };
    let meaning = match (code, record.gate, record.verdict) {
        (0, Some(_), _) => "the gate was met",
        (0, None, Verdict::NothingRan) => "nothing failed, but nothing was tested either",
        (0, None, _) => "nothing failed",
        (1, ..) if record.coverage_gate.is_some_and(|gate| !gate.met) => {
            "the coverage gate was missed"
        }
        (1, ..)
            if record.summary.failed == 0
                && record.run.fail_on_flaky
                && record.summary.flaky > 0 =>
        {
            "a script is flaky"
        }
        (1, Some(_), _) => "the gate was missed",
        (1, None, _) => "a script failed",
        (2, ..) => "a script is invalid",
        (3, ..) => "something could not be tested",
        (4, ..) => "a file of the report could not be written",
        (130, ..) => "stopped by SIGINT",
        _ => "stopped by SIGTERM",
    };
    let gate = text::gate(record).map(|gate| format!(" {gate}")).unwrap_or_default();
    format!("Exit code {code}: {meaning}.{gate}")
}

pub fn worth_checking(record: &RunRecord) -> Vec<List<'_>> {
    let scripts = &record.scripts;
    filled([
        List::of_names("Not a whole run", record.run.gaps.iter().map(String::as_str)),
        List::of_scripts("Flaky", scripts, |entry| {
            let retried = (entry.status == Status::Flaky).then(|| {
                format!("passed at attempt {}, after: {}", entry.retries + 1, message(entry))
            });
            entry
                .repeats
                .filter(|repeats| repeats.is_mixed())
                .as_ref()
                .map(text::repeats)
                .or(retried)
        }),
        List::of_scripts("Passed, but its page threw", scripts, |entry| {
            entry.page_error.as_ref().map(ToString::to_string)
        }),
        List::of_scripts("Passed, but checks nothing", scripts, |entry| {
            (entry.checks_nothing && !entry.is_unlisted).then(String::new)
        }),
        List::of_scripts("New baselines", scripts, |entry| {
            let waiting = if entry.pending_baselines > 0 { ", not yet accepted" } else { "" };
            (entry.new_baselines > 0).then(|| format!("{}{waiting}", entry.new_baselines))
        }),
        List::of_names(
            "Unused baselines, which `cdptest accept --prune` removes",
            (scripts.iter().flat_map(|entry| &entry.unused_baselines))
                .chain(record.run.orphans.iter().map(|orphan| &orphan.baseline))
                .map(String::as_str),
        ),
        List::of_names(
            "Filters that matched nothing",
            record.run.selection.unmatched_filters.iter().map(|filter| &**filter),
        ),
    ])
}

pub fn causes(record: &RunRecord) -> Vec<List<'_>> {
    record.causes.iter().take(MOST_CAUSES).map(|each| cause(record, each)).collect()
}

fn cause<'a>(record: &'a RunRecord, cause: &'a Cause) -> List<'a> {
    // A script's own failure is shown too, so that one that does not belong here stands out.
    List::of_scripts(&cause.title, at(record, &cause.scripts), |entry| {
        let own = entry.symptom.as_ref().filter(|symptom| **symptom != cause.title);
        Some(own.map(ToString::to_string).unwrap_or_default())
    })
}

pub fn causes_left_out(record: &RunRecord) -> usize {
    record.causes.len().saturating_sub(MOST_CAUSES)
}

/// Empty if nothing has changed, or there is no comparison.
pub fn changes(record: &RunRecord) -> Vec<List<'_>> {
    let Some(comparison) = &record.comparison else { return Vec::new() };
    let named = |_: &Entry| Some(String::new());
    filled([
        List::of_scripts("Newly failing", at(record, &comparison.newly_failing), named),
        List::of_scripts("Fixed", at(record, &comparison.fixed), named),
        List::of_scripts("New", at(record, &comparison.new), named),
        List::of_names("Gone", comparison.gone.iter().map(String::as_str)),
        List::of_scripts("Slower", at(record, &comparison.slower), |entry| {
            let before = text::seconds(&entry.previous?.duration_ms);
            Some(format!("from {before} to {}", text::seconds(&entry.duration_ms)))
        }),
    ])
}

/// What the run is compared with, if anything.
pub fn compared_with(record: &RunRecord) -> String {
    match &record.comparison {
        None => "No comparison: there is no previous run, or it could not be read.".to_owned(),
        Some(previous) if changes(record).is_empty() => {
            format!("Nothing has changed since the run of {}.", text::moment(&previous.started_at))
        }
        Some(previous) => {
            format!("Compared with the run of {}.", text::moment(&previous.started_at))
        }
    }
}

/// The highest failure rates under `--repeat`.
pub fn rates(record: &RunRecord) -> Vec<(&Entry, Repeats)> {
    let mut rates: Vec<_> =
        record.scripts.iter().filter_map(|entry| Some((entry, entry.repeats?))).collect();
    rates.sort_by(|a, b| b.1.rate.total_cmp(&a.1.rate));
    rates.truncate(MOST_RATES);
    rates
}

/// The scripts of this run that have no result.
pub fn untested(record: &RunRecord) -> Vec<List<'_>> {
    let with = |title, wanted: &[Status]| {
        List::of_scripts(title, &record.scripts, |entry| {
            wanted.contains(&entry.status).then(|| message(entry))
        })
    };
    filled([
        with("Could not be tested", &[Status::Error]),
        with("Invalid", &[Status::Invalid]),
        with("Interrupted", &[Status::Interrupted]),
        with("Not finished", &[Status::Running]),
        with("Not started", &[Status::Pending]),
        with("Skipped", &[Status::Skipped]),
    ])
}

/// What else the verdict says nothing of.
pub fn disclaimers(record: &RunRecord) -> Vec<String> {
    let (selection, earlier) = (&record.run.selection, record.earlier_scripts.len());
    let paths = selection.paths.join(", ");
    let verdicts = Vec::from_iter(record.runs_at_once.iter().map(|run| run.verdict.to_string()));
    let notes = [
        (!paths.is_empty()).then(|| format!("Only these paths were searched: {paths}")),
        (selection.filtered_out > 0)
            .then(|| format!("Filters left out {}.", text::scripts(selection.filtered_out))),
        selection.by_nextest.then(|| {
            "nextest chose the scripts. The verdict covers those that have run, and no gate applies.".to_owned()
        }),
        record.run.shard.as_ref().map(|Shard { index, count, .. }| format!("This is shard {index} of {count}. It says nothing of the others, and no gate applies.")),
        text::stop(record),
        (!verdicts.is_empty()).then(|| format!("{} runs wrote to this folder at once: {}. The worst verdict counts, but a script that several ran shows only its last result, and the coverage and settings are those of the last to write.", verdicts.len(), verdicts.join(", "))),
        (!record.run.lost_browsers.is_empty()).then(|| text::lost_browsers(record).collect::<Vec<_>>().join(". ")),
        (!record.run.gaps.is_empty()).then(|| "The merged reports may lack scripts, or be of different code.".to_owned()),
        record.listed.as_ref().map(|listed| format!("Not listed, for `# report:detail`: {} without a problem.", text::scripts(record.summary.total - listed.total))),
        (earlier > 0)
            .then(|| format!("The folder keeps {} from an earlier run.", text::scripts(earlier))),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    if notes.is_empty() && untested(record).is_empty() {
        return vec![
            "Nothing was left out: every script that was found ran to its end.".to_owned(),
        ];
    }
    notes
}

/// How the run was started, as labels and values.
pub fn start(record: &RunRecord) -> Vec<(&'static str, String)> {
    let run = &record.run;
    let settings = run.settings.iter().map(|each| format!("{} = {}", each.name, each.value));
    let facts = [
        ("Started", Some(text::moment(&run.started_at))),
        ("Command", Some(run.command.to_string())),
        ("Merged from", Some(run.merged.join(", "))),
        ("Commit", run.commit.as_ref().map(ToString::to_string)),
        ("Browser", run.browser.as_ref().map(ToString::to_string)),
        ("Platform", run.platform.clone()),
        ("cdptest", Some(run.cdptest.clone())),
    ];
    let facts = facts.into_iter().filter_map(|(label, value)| Some((label, value?)));
    facts.chain(settings.map(|each| ("Setting", each))).filter(|fact| !fact.1.is_empty()).collect()
}
