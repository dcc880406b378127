//! Decides a run's verdict and its exit code.

use super::run::folders;
use super::statistics::Gate;
use super::{
    Comparison, Entry, Exit, FORMAT_VERSION, RunInfo, RunOutcome, RunRecord, Status, Stop, Summary,
    Verdict, causes,
};

impl RunRecord {
    /// Decides the verdict. `trouble` is what went wrong outside the scripts: a signal, or a file
    /// that could not be written.
    pub fn conclude(
        run: RunInfo,
        entries: Vec<Entry>,
        trouble: Exit,
        previous: Option<&Comparison>,
    ) -> RunRecord {
        let (scripts, earlier_scripts): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.run_id == run.id);
        let summary = Summary::of(&Vec::from_iter(&scripts));
        let exit = Exit::of(&run, &scripts, trouble);
        let is_cut_short = exit >= Exit::Interrupted || !run.gaps.is_empty();
        let is_over = is_cut_short || run.stopped_by.is_some() || summary.unfinished() == 0;
        // After a failure, the rest could not have changed the verdict.
        let is_open = summary.unfinished() > 0 && run.stopped_by != Some(Stop::FailFast);
        let verdict = if is_cut_short || is_open {
            Verdict::Incomplete
        } else if summary.problems() > 0
            || trouble != Exit::Success
            || (run.fail_on_flaky && summary.flaky > 0)
        {
            Verdict::Failed
        } else if summary.passed + summary.flaky == 0 {
            Verdict::NothingRan
        } else if coverage_gate(&run).is_some_and(|gate| !gate.met) {
            Verdict::Failed
        } else {
            Verdict::Passed
        };
        RunRecord {
            format_version: FORMAT_VERSION,
            verdict,
            exit_code: is_over.then_some(exit as u8),
            listed: listed(&scripts),
            summary,
            gate: gate(&run, &scripts),
            coverage_gate: coverage_gate(&run),
            causes: causes::group(&scripts),
            folders: folders(&scripts),
            comparison: previous.map(|previous| previous.of(&scripts)),
            run,
            scripts,
            earlier_scripts,
            runs_at_once: Vec::new(),
        }
    }

    /// The record of a folder that `others` write to at the same time. The worst outcome counts.
    pub fn beside(&self, others: &[RunOutcome]) -> RunRecord {
        let runs = [others, &self.outcomes()].concat();
        let mut entries = Vec::from_iter(self.entries().cloned());
        entries.sort_by(Entry::by_name);
        let (scripts, earlier_scripts): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| runs.iter().any(|run| run.id == entry.run_id));
        let verdict = [Verdict::Incomplete, Verdict::Failed, Verdict::Passed]
            .into_iter()
            .find(|verdict| runs.iter().any(|run| run.verdict == *verdict));
        RunRecord {
            format_version: FORMAT_VERSION,
            verdict: verdict.unwrap_or(Verdict::NothingRan),
            exit_code: runs.iter().try_fold(0, |worst, run| Some(run.exit_code?.max(worst))),
            summary: Summary::of(&Vec::from_iter(&scripts)),
            listed: listed(&scripts),
            gate: self.gate,
            coverage_gate: self.coverage_gate,
            causes: causes::group(&scripts),
            folders: folders(&scripts),
            comparison: self.comparison.as_ref().map(|previous| previous.of(&scripts)),
            run: self.run.clone(),
            scripts,
            earlier_scripts,
            runs_at_once: runs,
        }
    }
}

fn listed(scripts: &[Entry]) -> Option<Summary> {
    let listed = Vec::from_iter(scripts.iter().filter(|entry| !entry.is_unlisted));
    (listed.len() < scripts.len()).then(|| Summary::of(&listed))
}

impl Exit {
    /// A gate stands in for the failed scripts, and for nothing else.
    pub fn of(run: &RunInfo, entries: &[Entry], trouble: Exit) -> Exit {
        let gate = gate(run, entries);
        let own = entries.iter().map(|entry| entry.status.exit());
        let is_flaky = run.fail_on_flaky && entries.iter().any(|it| it.status == Status::Flaky);
        let misses_gate = gate.into_iter().chain(coverage_gate(run)).any(|gate| !gate.met);
        let is_partial = !run.gaps.is_empty() || run.stopped_by == Some(Stop::RunTimeout);
        own.filter(|exit| gate.is_none() || *exit != Exit::Failed)
            .chain((misses_gate || is_flaky).then_some(Exit::Failed))
            .chain(is_partial.then_some(Exit::CouldNotTest))
            .fold(trouble, Exit::max)
    }
}

fn gate(run: &RunInfo, entries: &[Entry]) -> Option<Gate> {
    let needed = run.fail_under?;
    let summary = Summary::of(&Vec::from_iter(entries));
    let passed = summary.passed + summary.flaky;
    Some(Gate::new(needed, passed, passed + summary.problems()))
}

fn coverage_gate(run: &RunInfo) -> Option<Gate> {
    let share = run.coverage.unwrap_or_default();
    Some(Gate::new(run.fail_under_coverage?, share.covered, share.lines))
}

#[cfg(test)]
mod tests {
    use super::Status::*;
    use super::*;

    fn conclude(statuses: &[Status], trouble: Exit, gate: Option<f64>) -> (Verdict, Option<u8>) {
        let run = RunInfo { fail_under: gate, ..RunInfo::starting_now() };
        let entry = |status, run_id: &str| Entry { status, ..Entry::pending("", "", "", run_id) };
        let mut entries: Vec<_> = statuses.iter().map(|&status| entry(status, &run.id)).collect();
        entries.extend([
            entry(Passed, "earlier"),
            entry(Error, "earlier"),
            entry(Running, "earlier"),
        ]);
        let record = RunRecord::conclude(run, entries, trouble, None);
        (record.verdict, record.exit_code)
    }

    #[test]
    fn the_verdict_follows_this_runs_scripts_alone() {
        for (statuses, trouble, expected) in [
            (&[Passed, Skipped][..], Exit::Success, (Verdict::Passed, Some(0))),
            (&[Skipped], Exit::Success, (Verdict::NothingRan, Some(0))),
            (&[Passed, Failed], Exit::Success, (Verdict::Failed, Some(1))),
            (&[Invalid, Failed], Exit::Success, (Verdict::Failed, Some(2))),
            (&[Invalid, Error], Exit::Success, (Verdict::Failed, Some(3))),
            (&[Passed], Exit::ReportNotWritten, (Verdict::Failed, Some(4))),
            (&[Passed, Pending], Exit::Success, (Verdict::Incomplete, None)),
            (&[Failed, Running], Exit::Success, (Verdict::Incomplete, None)),
            (&[Failed, Interrupted], Exit::Terminated, (Verdict::Incomplete, Some(143))),
            (&[Passed], Exit::Interrupted, (Verdict::Incomplete, Some(130))),
        ] {
            assert_eq!(conclude(statuses, trouble, None), expected, "{statuses:?}");
        }
    }

    #[test]
    fn a_gate_moves_the_exit_code_and_never_the_verdict() {
        for (statuses, expected) in [
            (&[Passed, Failed, Skipped][..], (Verdict::Failed, Some(0))),
            (&[Passed, Failed, Failed], (Verdict::Failed, Some(1))),
            (&[Passed, Passed, Invalid], (Verdict::Failed, Some(2))),
            (&[Passed, Passed, Error], (Verdict::Failed, Some(3))),
            (&[Skipped], (Verdict::NothingRan, Some(1))),
            (&[Passed, Pending], (Verdict::Incomplete, None)),
        ] {
            assert_eq!(conclude(statuses, Exit::Success, Some(50.0)), expected, "{statuses:?}");
        }
    }
}
