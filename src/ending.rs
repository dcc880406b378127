//! How the command line and the harness end: with a verdict, or with a refusal.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::console::{colour, print, print_as_is, shown};
use crate::record::{Exit, Status, Verdict};
use crate::redact::{Allowlist, Redactor, inherited_variables};
use crate::report::text;
use crate::suite::{Conclusion, Refusal};

/// The last lines of a run: its verdict, and where the report is.
pub fn conclude(conclusion: &Conclusion) -> Exit {
    let Conclusion { exit, record, index, failures, annotations, write_error, opens, is_shared } =
        conclusion;
    if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        print_as_is(&annotations.concat().replace("##[", "## ["));
    }
    let style = colour(match record.verdict {
        Verdict::Passed => Status::Passed,
        Verdict::Failed => Status::Failed,
        Verdict::Incomplete | Verdict::NothingRan => Status::Skipped,
    });
    let (verdict, time) =
        (record.verdict.to_string().replace('-', " "), text::seconds(&record.run.duration_ms));
    let gate = text::gate(record).map(|gate| format!("gate: {gate}\n"));
    let shared = is_shared.then(|| "The report also covers a run at the same time.".to_owned());
    let causes =
        (!record.causes.is_empty()).then(|| format!("failures by cause: {}\n", shown(failures)));
    print(&format!(
        "{style}{verdict}{style:#}: {} in {time}\n{}{}report: {}\n",
        text::counts(&record.summary),
        gate.into_iter()
            .chain(
                record
                    .run
                    .gaps
                    .iter()
                    .cloned()
                    .chain(text::stop(record))
                    .chain(text::lost_browsers(record))
                    .chain(shared)
                    .map(|line| line + "\n")
            )
            .collect::<String>(),
        causes.unwrap_or_default(),
        shown(index)
    ));
    if *opens {
        open(index);
    }
    write_error.iter().map(|error| refuse(error.into())).fold(*exit, Exit::max)
}

fn open(file: &std::path::Path) {
    let program = std::env::var_os("BROWSER").unwrap_or(crate::system::OPENER.into());
    let mut command = Command::new(&program);
    if let Err(error) =
        command.arg(file).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    {
        print(&format!(
            "cannot open it with {}: {error}. Name a program in $BROWSER\n",
            program.display()
        ));
    }
}

/// Prints why nothing can be done, and returns the exit code.
pub fn refuse(Refusal { exit, message }: Refusal) -> Exit {
    let message =
        Redactor::for_environment(&inherited_variables(), &Allowlist::default()).clean(&message);
    let style = colour(Status::Failed);
    let _ = writeln!(
        anstream::stderr(),
        "{style}error{style:#}: {}",
        message.trim_start_matches("error: ").trim_end()
    );
    exit
}

/// Prints the help or the mistake that the argument parser has to show.
pub fn show_usage(error: &clap::Error) -> Exit {
    if error.use_stderr() {
        return refuse(error.render().to_string().into());
    }
    print(&error.render().ansi().to_string());
    Exit::Success
}
