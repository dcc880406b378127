//! A line for each script as it ends, above a progress bar if there is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::console;
use crate::record::{ScriptRecord, Status};
use crate::redact::Clean;
use crate::report::{ScriptFolder, text};
use crate::settings::Settings;

pub struct Progress {
    bar: ProgressBar,
    verbose: bool,
    problems: usize,
    /// One missing browser stops every script; it is explained once.
    last_error: Option<Clean>,
}

impl Progress {
    pub fn new(total: usize, settings: &Settings) -> Progress {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg:.red}")
            .expect("a valid template");
        let bar = ProgressBar::new(total as u64).with_style(style);
        if settings.pause_on_failure {
            bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        }
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Progress { bar, verbose: settings.verbose, problems: 0, last_error: None }
    }

    pub fn ended(&mut self, record: &ScriptRecord, folder: &ScriptFolder) {
        let style = console::colour(record.status);
        let reason = record
            .reason
            .as_ref()
            .map(|reason| reason.replace('\n', " "))
            .or(record.repeats.as_ref().map(text::repeats))
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        let mut lines = format!(
            "{style}{:<8}{style:#} {} ({}){reason}\n",
            record.status.to_string(),
            record.name,
            text::seconds(&record.duration_ms)
        );
        if self.verbose {
            lines += &console::log(record);
        } else if record.is_main_cdp {
            // Such a script has no buffers: what it prints is for the user.
            lines.extend(record.steps().flat_map(|step| [&*step.stdout, &*step.stderr]));
        }
        if record.status == Status::Flaky {
            lines += &console::failure(record, folder);
        } else if record.status.is_problem() {
            self.problems += 1;
            self.bar.set_message(format!("{} not passed", self.problems));
            let error = record
                .failures
                .first()
                .filter(|_| record.status == Status::Error)
                .map(|failure| failure.message.clone());
            if error.is_none() || error != self.last_error {
                lines += &format!("{}\n", console::failure(record, folder));
            }
            self.last_error = error;
        }
        self.bar.inc(1);
        self.bar.suspend(|| console::print(&lines));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
