//! The table of options.

use std::time::Duration;

use super::Settings;
use crate::app::Source;
use crate::record::Shard;
use crate::report::Format;
use crate::script::{parse_duration, parse_percent, positive};

pub struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    pub help: &'static str,
    pub apply: fn(&mut Settings, &str) -> Result<(), String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// One value, shown under this name in the help.
    One(&'static str),
    /// May be repeated. In a variable, these characters separate the values.
    Many(&'static str, &'static [char]),
    Switch,
}

/// The options that say what is drawn from the records, which `cdptest report` takes too.
pub const OF_DRAWING: [&str; 6] = ["junit", "ctrf", "json", "html", "summary", "no-html"];

pub const OPTIONS: &[Setting] = &[
    Setting {
        name: "url",
        kind: Kind::One("URL"),
        help: "The base URL of an app that is already running",
        apply: |settings, url| match url.split_once("://") {
            Some(("http" | "https" | "file", rest)) if !rest.is_empty() => {
                set(&mut settings.app, Some(Source::Url(url.to_owned())))
            }
            _ => Err(format!("`{url}` is not a URL; write it like http://localhost:3000")),
        },
    },
    Setting {
        name: "serve",
        kind: Kind::One("DIR"),
        help: "Serve this folder on loopback, as the base URL",
        apply: |settings, folder| set(&mut settings.app, Some(Source::Folder(folder.into()))),
    },
    Setting {
        name: "server",
        kind: Kind::One("COMMAND"),
        help: "Start the app with this shell command, wait until it answers at --url, and stop it afterwards",
        apply: |settings, command| set(&mut settings.server, Some(command.to_owned())),
    },
    Setting {
        name: "server-timeout",
        kind: Kind::One("DUR"),
        help: "How long the --server command may take to answer [default: 2m]",
        apply: |settings, text| set(&mut settings.server_timeout, positive_duration(text)?),
    },
    Setting {
        name: "ready",
        kind: Kind::One("JS"),
        help: "An expression that must be true in each page before the first action there",
        apply: |settings, expression| set(&mut settings.ready, Some(expression.to_owned())),
    },
    Setting {
        name: "fail-on-page-error",
        kind: Kind::Switch,
        help: "Fail a script as soon as its page has an uncaught error",
        apply: |settings, text| set(&mut settings.fail_on_page_error, switch(text)?),
    },
    Setting {
        name: "state-dir",
        kind: Kind::One("DIR"),
        help: "Where `state save` keeps logins [default: in target/cdptest-state]",
        apply: |settings, folder| set(&mut settings.state_dir, folder.into()),
    },
    Setting {
        name: "added-command",
        kind: Kind::Many("USAGE", &[',']),
        help: "A command that the harness adds from Rust, such as 'seed COUNT', for `check`",
        apply: |settings, usage| settings.added.add_command(usage, None),
    },
    Setting {
        name: "added-condition",
        kind: Kind::Many("NAME", &[',']),
        help: "A condition that the harness adds from Rust, for `check`",
        apply: |settings, name| settings.added.add_condition(name, None),
    },
    Setting {
        name: "report-dir",
        kind: Kind::One("DIR"),
        help: "Where the report goes [default: in target/cdptest]",
        apply: |settings, folder| set(&mut settings.report.folder, folder.into()),
    },
    Setting {
        name: "junit",
        kind: Kind::One("FILE"),
        help: "Also write JUnit XML",
        apply: |settings, file| settings.report.exports.add(Format::Junit, file.as_ref()),
    },
    Setting {
        name: "ctrf",
        kind: Kind::One("FILE"),
        help: "Also write the Common Test Report Format",
        apply: |settings, file| settings.report.exports.add(Format::Ctrf, file.as_ref()),
    },
    Setting {
        name: "json",
        kind: Kind::One("FILE"),
        help: "Also write the whole record as one JSON file",
        apply: |settings, file| settings.report.exports.add(Format::Json, file.as_ref()),
    },
    Setting {
        name: "html",
        kind: Kind::One("FILE"),
        help: "Also write the report as one page that holds its pictures",
        apply: |settings, file| settings.report.exports.add(Format::Html, file.as_ref()),
    },
    Setting {
        name: "summary",
        kind: Kind::One("FILE"),
        help: "Add a Markdown summary to this file, such as $GITHUB_STEP_SUMMARY",
        apply: |settings, file| settings.report.exports.add(Format::Summary, file.as_ref()),
    },
    Setting {
        name: "no-html",
        kind: Kind::Switch,
        help: "Leave the HTML pages out of the report folder",
        apply: |settings, text| set(&mut settings.no_html, Some(switch(text)?)),
    },
    Setting {
        name: "previous",
        kind: Kind::One("FILE"),
        help: "The report.json to compare with [default: the report folder's]",
        apply: |settings, file| set(&mut settings.report.previous, Some(file.into())),
    },
    Setting {
        name: "fail-under",
        kind: Kind::One("PERCENT"),
        help: "Exit with 0 if at least this share of the scripts passes, and with 1 if not",
        apply: |settings, text| set(&mut settings.fail_under, Some(parse_percent(text)?)),
    },
    Setting {
        name: "repeat",
        kind: Kind::One("N"),
        help: "Run each script N times, and report how often it fails",
        apply: |settings, text| set(&mut settings.repeat, Some(positive(text)? as usize)),
    },
    Setting {
        name: "retries",
        kind: Kind::One("N"),
        help: "Run a script that fails up to N more times; if it then passes, it is flaky",
        apply: |settings, text| {
            let count = text.parse().map_err(|_| format!("`{text}` is not a number of 0 or more"));
            set(&mut settings.retries, count?)
        },
    },
    Setting {
        name: "fail-on-flaky",
        kind: Kind::Switch,
        help: "Fail the run if a script is flaky",
        apply: |settings, text| set(&mut settings.fail_on_flaky, switch(text)?),
    },
    Setting {
        name: "fail-fast",
        kind: Kind::Switch,
        help: "Start no more scripts once one has failed",
        apply: |settings, text| set(&mut settings.fail_fast, switch(text)?),
    },
    Setting {
        name: "last-failed",
        kind: Kind::Switch,
        help: "Run only the scripts that failed, did not finish or never ran, by the report folder",
        apply: |settings, text| set(&mut settings.last_failed, switch(text)?),
    },
    Setting {
        name: "run-timeout",
        kind: Kind::One("DUR"),
        help: "How long the whole run may take",
        apply: |settings, text| set(&mut settings.run_timeout, Some(positive_duration(text)?)),
    },
    Setting {
        name: "shard",
        kind: Kind::One("K/N"),
        help: "Run the Kth of N parts of the suite, balanced by the times in --previous",
        apply: |settings, text| set(&mut settings.shard, Some(shard(text)?)),
    },
    Setting {
        name: "connect",
        kind: Kind::Many("URL", &[',', ' ']),
        help: "Use a running Chrome at this ws:// or http:// URL; several share the scripts",
        apply: |settings, text| remote(text).map(|url| settings.connect.push(url)),
    },
    Setting {
        name: "reuse-tabs",
        kind: Kind::Switch,
        help: "Wipe a script's tab for the next one, where that leaves no trace [default: on]",
        apply: |settings, text| set(&mut settings.reuse_tabs, switch(text)?),
    },
    Setting {
        name: "headed",
        kind: Kind::Switch,
        help: "Show the browser's window",
        apply: |settings, text| set(&mut settings.headed, switch(text)?),
    },
    Setting {
        name: "slow",
        kind: Kind::One("DUR"),
        help: "Pause this long before each action",
        apply: |settings, text| set(&mut settings.slow, parse_duration(text)?),
    },
    Setting {
        name: "pause-on-failure",
        kind: Kind::Switch,
        help: "At a failing line, take lines from stdin as `cdptest repl` does",
        apply: |settings, text| set(&mut settings.pause_on_failure, switch(text)?),
    },
    Setting {
        name: "open",
        kind: Kind::Switch,
        help: "Open the report when the run has ended",
        apply: |settings, text| set(&mut settings.open, switch(text)?),
    },
    Setting {
        name: "root",
        kind: Kind::One("DIR"),
        help: "The folder that scripts are named from, and that runs when no path is given [default: .]",
        apply: |settings, folder| set(&mut settings.root, folder.into()),
    },
    Setting {
        name: "exclude",
        kind: Kind::Many("GLOB", &[',']),
        help: "Leave out the files and folders whose name, or path below the root, matches",
        apply: |settings, text| glob(text).map(|glob| settings.exclude.push(glob)),
    },
    Setting {
        name: "browser",
        kind: Kind::One("PATH"),
        help: "The Chrome or Chromium to start [default: one that is installed]",
        apply: |settings, program| set(&mut settings.browser, Some(program.into())),
    },
    Setting {
        name: "browser-arg",
        kind: Kind::Many("ARG", &[' ']),
        help: "One more argument for the browser",
        apply: |settings, argument| {
            settings.browser_args.push(argument.to_owned());
            Ok(())
        },
    },
    Setting {
        name: "jobs",
        kind: Kind::One("N"),
        help: "How many scripts run at a time [default: follows the load]",
        apply: |settings, text| set(&mut settings.jobs, Some(positive(text)? as usize)),
    },
    Setting {
        name: "timeout",
        kind: Kind::One("DUR"),
        help: "How long one wait may take [default: 10s]",
        apply: |settings, text| set(&mut settings.timeout, positive_duration(text)?),
    },
    Setting {
        name: "script-timeout",
        kind: Kind::One("DUR"),
        help: "How long one script may take [default: 2m]",
        apply: |settings, text| set(&mut settings.script_timeout, positive_duration(text)?),
    },
    Setting {
        name: "allow-env",
        kind: Kind::Many("NAME", &[',', ' ']),
        help: "Show this inherited variable in reports; `*` is a wildcard",
        apply: |settings, pattern| settings.allowlist.add(pattern),
    },
    Setting {
        name: "coverage",
        kind: Kind::Switch,
        help: "Count which JavaScript and CSS the pages use [default: on]",
        apply: |settings, text| set(&mut settings.coverage, switch(text)?),
    },
    Setting {
        name: "coverage-exclude",
        kind: Kind::Many("GLOB", &[',']),
        help: "Leave the files and folders whose path matches out of the run's coverage",
        apply: |settings, text| glob(text).map(|glob| settings.coverage_exclude.push(glob)),
    },
    Setting {
        name: "fail-under-coverage",
        kind: Kind::One("PERCENT"),
        help: "Exit with 1 unless at least this share of the app's lines runs",
        apply: |settings, text| set(&mut settings.fail_under_coverage, Some(parse_percent(text)?)),
    },
    Setting {
        name: "baselines",
        kind: Kind::One("DIR"),
        help: "Where `screenshot-compare` keeps its baselines [default: baselines/ beside each script]",
        apply: |settings, folder| set(&mut settings.baselines, Some(folder.into())),
    },
    Setting {
        name: "update",
        kind: Kind::Switch,
        help: "Take each comparison's capture as its baseline",
        apply: |settings, text| set(&mut settings.update, switch(text)?),
    },
    Setting {
        name: "artifacts",
        kind: Kind::One("DIR"),
        help: "Go's artifact root: the default of both --baselines and --report-dir",
        apply: |settings, folder| set(&mut settings.artifacts, Some(folder.into())),
    },
    Setting {
        name: "emit-artifacts",
        kind: Kind::Switch,
        help: "Make `artifacts` in the root the default of --artifacts",
        apply: |settings, text| set(&mut settings.emit_artifacts, switch(text)?),
    },
    Setting {
        name: "skip-blur",
        kind: Kind::Switch,
        help: "Ignore each `--blur`",
        apply: |settings, text| set(&mut settings.skip_blur, switch(text)?),
    },
    Setting {
        name: "unblurred",
        kind: Kind::Switch,
        help: "Also save each picture that has `--blur` without it, as x-unblurred.png",
        apply: |settings, text| set(&mut settings.unblurred, switch(text)?),
    },
    Setting {
        name: "tab",
        kind: Kind::One("ID"),
        help: "Run the scripts one by one in this tab of a browser that is running on this machine",
        apply: |settings, id| set(&mut settings.tab, Some(id.to_owned())),
    },
    Setting {
        name: "port",
        kind: Kind::One("N"),
        help: "That browser's --remote-debugging-port [default: 9222]",
        apply: |settings, text| {
            set(&mut settings.port, text.parse().map_err(|_| format!("`{text}` is not a port"))?)
        },
    },
    Setting {
        name: "filmstrip",
        kind: Kind::Switch,
        help: "Keep a small picture after each action",
        apply: |settings, text| set(&mut settings.filmstrip, switch(text)?),
    },
    Setting {
        name: "har",
        kind: Kind::Switch,
        help: "Write requests.har for each script",
        apply: |settings, text| set(&mut settings.har, switch(text)?),
    },
    Setting {
        name: "short",
        kind: Kind::Switch,
        help: "Make the condition [short] true",
        apply: |settings, text| set(&mut settings.short, switch(text)?),
    },
    Setting {
        name: "verbose",
        kind: Kind::Switch,
        help: "Print each script's log, and make the condition [verbose] true",
        apply: |settings, text| set(&mut settings.verbose, switch(text)?),
    },
];

fn set<T>(field: &mut T, value: T) -> Result<(), String> {
    *field = value;
    Ok(())
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?)
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "it must be more than 0".to_owned())
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text.split_once('/').and_then(|(k, n)| k.parse().ok().zip(n.parse().ok()));
    let fitting =
        numbers.filter(|(index, count)| (1..=*count).contains(index) && *count <= Shard::MOST);
    fitting.ok_or_else(|| {
        format!("`{text}` is not a shard; write it like 2/4, with at most {} parts", Shard::MOST)
    })
}

/// The error does not quote it, since it may hold a token.
fn remote(text: &str) -> Result<url::Url, String> {
    match url::Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "ws" | "http") => Ok(url),
        Ok(url) if matches!(url.scheme(), "wss" | "https") => {
            Err("TLS is not supported; reach the browser through a tunnel".to_owned())
        }
        _ => Err("it is not a URL like http://localhost:9222 or ws://HOST/PATH".to_owned()),
    }
}

fn glob(text: &str) -> Result<globset::Glob, String> {
    globset::Glob::new(text.trim_start_matches("./").trim_end_matches('/'))
        .map_err(|error| error.to_string())
}

fn switch(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "1" | "true" | "on" => Ok(true),
        "0" | "false" | "off" => Ok(false),
        _ => Err(format!("`{text}` is not one of on, off, true, false, 1 and 0")),
    }
}
