//! Presents a suite's scripts to libtest-mimic, each as a trial.

use std::collections::HashMap;
use std::sync::mpsc;

use clap::{Arg, ArgAction, ArgMatches, CommandFactory};
use libtest_mimic::{Arguments, Completion, Failed, FormatSetting, Trial};

use crate::record::{Exit, ScriptRecord, Status};
use crate::report::ScriptFolder;
use crate::settings::{self, Settings};
use crate::suite::{Found, Pace, Refusal, Suite};
use crate::{console, ending};

/// libtest-mimic takes only one filter, so the filtering is done here. What it leaves out gets this
/// name and is skipped, which keeps the count of tests "filtered out" true.
const UNWANTED: &str = "\0";
const NOT_RUN: &str = "it was not run";

pub fn command() -> clap::Command {
    Arguments::command()
        .no_binary_name(true)
        .mut_arg("nocapture", |flag| flag.alias("no-capture"))
        .arg(Arg::new("more-filters").action(ArgAction::Append).hide(true))
        .args(settings::flags())
}

/// Leaves in `found` what the arguments select, and returns the other scripts as trials.
pub fn select(found: &mut Found, arguments: &mut Arguments, matches: &ArgMatches) -> Vec<Trial> {
    let filters: Vec<String> = matches
        .get_many("more-filters")
        .into_iter()
        .flatten()
        .cloned()
        .chain(arguments.filter.take())
        .collect();
    let is_exact = arguments.exact;
    let fits = |filter: &String, name: &str| {
        if is_exact { name == filter } else { name.contains(filter) }
    };
    let is_unmatched = |filter: &&String| !found.scripts.keys().any(|name| fits(filter, name));
    let skips = arguments.skip.iter().filter(is_unmatched).map(|skip| format!("--skip {skip}"));
    let unmatched: Vec<_> = filters.iter().filter(is_unmatched).cloned().chain(skips).collect();
    found.unmatched_filters.extend(unmatched);
    arguments.skip.push(UNWANTED.to_owned());
    let mut passed_over = Vec::new();
    found.scripts.retain(|name, _| {
        let is_wanted = filters.is_empty() || filters.iter().any(|filter| fits(filter, name));
        let trial = Trial::test(if is_wanted { name } else { UNWANTED }, || Err(NOT_RUN.into()));
        let will_run =
            !arguments.is_filtered_out(&trial) && !arguments.is_ignored(&trial) && !arguments.list;
        passed_over.extend((!will_run).then_some(trial));
        will_run
    });
    passed_over
}

/// The suite schedules the scripts on threads of its own; each trial only waits for its outcome.
pub fn run(
    mut suite: Suite,
    mut arguments: Arguments,
    mut trials: Vec<Trial>,
) -> Result<Exit, Refusal> {
    let Settings { fail_fast, fail_on_flaky, .. } = *suite.settings();
    let mut outcomes = HashMap::new();
    for name in suite.names() {
        let (sender, outcome) = mpsc::channel();
        outcomes.insert(name.to_owned(), sender);
        trials.push(Trial::ignorable_test(name, move || {
            let left_out =
                Completion::Ignored { reason: Some("another script has failed".to_owned()) };
            outcome
                .recv()
                .unwrap_or_else(|_| if fail_fast { Ok(left_out) } else { Err(NOT_RUN.into()) })
        }));
    }
    suite.add_setup_scripts()?;
    arguments.test_threads = Some(Pace::of(suite.settings()).most.min(outcomes.len().max(1)));
    let is_json = arguments.format == Some(FormatSetting::Json);
    let verbose = suite.settings().verbose && !is_json;
    let conclusion = std::thread::scope(|scope| {
        let running = scope.spawn(move || {
            suite.run(&mut None, move |record, folder| {
                if verbose {
                    console::print(&format!("{}:\n{}", record.name, console::log(&record)));
                }
                match outcomes.get(&record.name) {
                    Some(trial) => drop(trial.send(completion(&record, folder, fail_on_flaky))),
                    // A setup script that was brought in is no test of its own.
                    None if record.status.is_problem() && !is_json => {
                        console::print(&console::failure(&record, folder))
                    }
                    None => {}
                }
            })
        });
        let _ = libtest_mimic::run(&arguments, trials);
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    Ok(if is_json { conclusion.exit } else { ending::conclude(&conclusion) })
}

fn completion(
    record: &ScriptRecord,
    folder: &ScriptFolder,
    fail_on_flaky: bool,
) -> Result<Completion, Failed> {
    match record.status {
        Status::Passed => Ok(Completion::Completed),
        Status::Flaky if !fail_on_flaky => Ok(Completion::Completed),
        Status::Skipped => Ok(Completion::Ignored {
            reason: record.reason.as_ref().map(|reason| reason.replace('\n', " ")),
        }),
        Status::Interrupted => Err("interrupted".into()),
        _ => Err(console::failure(record, folder).into()),
    }
}
