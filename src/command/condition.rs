//! The `[conditions]` that may guard a line.

use std::env::consts::{ARCH, OS};

use super::signature::{Check, parses};
use super::{Fault, Result, State, pattern, rtc};
use crate::browser::{BrowserError, Locator, Reading, RtcReport};
use crate::script::{Condition, nearest};

pub struct Known {
    name: &'static str,
    suffix: Option<(&'static str, Check)>,
    pub about: &'static str,
    test: Test,
}

enum Test {
    Now(fn(&State, &str) -> bool),
    /// Reads the page once, and judges the reading.
    Page(Reading, fn(&str, &str) -> bool),
    /// Judges what the WebRTC monitor knows, given the selected connection. False without one.
    Rtc(fn(&RtcReport, i64, &str) -> bool),
}

const SYSTEMS: &str = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows";
const PROCESSORS: &str =
    "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm";

pub const CONDITIONS: &[Known] = &[
    Known {
        name: "element",
        suffix: Some(("LOC", parses::<Locator>)),
        about: "LOC matches at this moment, visible or not.",
        test: Test::Page(Reading::Matches, |count, _| count != "0"),
    },
    Known {
        name: "title",
        suffix: Some(("GLOB", |glob| pattern::glob(glob).map(drop))),
        about: "The whole title matches. `*` and `?` do not cross `/`; `[a-z]` is a range.",
        test: Test::Page(Reading::Title, |title, glob| {
            pattern::glob(glob).is_ok_and(|glob| glob.is_match(title.as_bytes()))
        }),
    },
    Known {
        name: "stdout",
        suffix: Some(("PATTERN", |text| pattern::whole(text).map(drop))),
        about: "The stdout buffer matches. `^` and `$` match only at its ends.",
        test: Test::Now(|state, text| {
            pattern::whole(text).is_ok_and(|regex| regex.is_match(&state.stdout))
        }),
    },
    Known {
        name: "headless",
        suffix: None,
        about: "The run has no `--headed`.",
        test: Test::Now(|state, _| !state.surroundings.browser.options().headed),
    },
    Known {
        name: "has-tab",
        suffix: None,
        about: "The run has `--tab`.",
        test: Test::Now(|state, _| state.surroundings.browser.options().tab.is_some()),
    },
    Known {
        name: "rtc",
        suffix: None,
        about: "`rtc-inject` watches this document.",
        test: Test::Rtc(|_, _, _| true),
    },
    Known {
        name: "rtc-state",
        suffix: Some(("STATE", rtc::check_state)),
        about: "The selected WebRTC connection is in that state.",
        test: Test::Rtc(|report, id, wanted| rtc::state_of(report, id) == wanted),
    },
    Known {
        name: "rtc-dc",
        suffix: Some(("LABEL", |_| Ok(()))),
        about: "Some connection has a data channel with that label, or with any if it is empty.",
        test: Test::Rtc(|report, _, label| {
            report.channels.iter().any(|each| label.is_empty() || each == label)
        }),
    },
    Known {
        name: "rtc-codec",
        suffix: Some(("NAME", |_| Ok(()))),
        about: "The type of some codec in use contains NAME, in any letter case.",
        test: Test::Rtc(|report, _, name| {
            report.codecs.iter().any(|each| each.to_lowercase().contains(&name.to_lowercase()))
        }),
    },
    Known {
        name: "exec",
        suffix: Some(("PROGRAM", |_| Ok(()))),
        about: "PROGRAM is on the runner's `PATH`.",
        test: Test::Now(|_, program| which::which(program).is_ok()),
    },
    Known {
        name: "root",
        suffix: None,
        about: "The effective user is root.",
        test: Test::Now(|_, _| crate::system::is_root()),
    },
    Known {
        name: "short",
        suffix: None,
        about: "The run has `--short`.",
        test: Test::Now(|state, _| state.surroundings.short),
    },
    Known {
        name: "verbose",
        suffix: None,
        about: "The run has `--verbose`.",
        test: Test::Now(|state, _| state.surroundings.verbose),
    },
    Known {
        name: "GOOS",
        suffix: Some(("NAME", |name| one_of(name, SYSTEMS))),
        about: "The system has that Go name: `linux`, `darwin`, ...",
        test: Test::Now(|_, name| name == go_name(OS)),
    },
    Known {
        name: "GOARCH",
        suffix: Some(("NAME", |name| one_of(name, PROCESSORS))),
        about: "The processor has that Go name: `amd64`, `arm64`, ...",
        test: Test::Now(|_, name| name == go_name(ARCH)),
    },
    Known {
        name: "compiler",
        suffix: Some(("NAME", |name| one_of(name, "gc gccgo"))),
        about: "NAME is `gc`. For scripts that come from Go.",
        test: Test::Now(|_, name| name == "gc"),
    },
];

pub(super) fn one_of(name: &str, known: &str) -> std::result::Result<(), String> {
    known
        .split(' ')
        .find(|each| *each == name)
        .map(drop)
        .ok_or_else(|| format!("`{name}` is not one of: {known}"))
}

fn go_name(rust_name: &str) -> &str {
    match rust_name {
        "macos" => "darwin",
        "x86" => "386",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        same => same,
    }
}

impl Known {
    pub fn usage(&self) -> String {
        self.suffix.map_or_else(
            || format!("[{}]", self.name),
            |(suffix, _)| format!("[{}:{suffix}]", self.name),
        )
    }
}

pub fn find(name: &str) -> std::result::Result<&'static Known, String> {
    CONDITIONS.iter().find(|known| known.name == name).ok_or_else(|| {
        let hint = nearest(name, CONDITIONS.iter().map(|known| known.name))
            .map(|meant| format!("; did you mean `{meant}`?"));
        format!("unknown condition `{name}`{}", hint.unwrap_or_default())
    })
}

pub fn check(condition: &Condition) -> std::result::Result<(), String> {
    let known = find(&condition.name)?;
    match (known.suffix, condition.suffix.as_deref()) {
        (None, None) => Ok(()),
        (Some((_, check)), Some(suffix)) if !suffix.is_empty() || known.name == "rtc-dc" => {
            check(suffix)
        }
        _ => Err(format!("this condition is written {}", known.usage())),
    }
}

pub async fn holds(condition: &Condition, state: &mut State) -> Result<bool> {
    let suffix = condition.suffix.as_deref().unwrap_or_default();
    if let Some(is_true) = state.surroundings.added.test(&condition.name, suffix) {
        return Ok(is_true? != condition.negated);
    }
    let is_true = match find(&condition.name).map_err(Fault::usage)?.test {
        Test::Now(test) => test(state, suffix),
        Test::Rtc(judge) => match rtc::report(state).await {
            Err(fault) if fault.kind.is_answer() => false,
            report => report.map(|(report, id)| judge(&report, id, suffix))?,
        },
        Test::Page(reading, judge) => {
            let locator = (reading == Reading::Matches)
                .then(|| suffix.parse::<Locator>())
                .transpose()
                .map_err(Fault::usage)?;
            let (page, deadline) = state.page().await?;
            match page.read(reading, locator.as_ref(), "", None, deadline).await {
                Err(BrowserError::Protocol { .. }) => false,
                text => judge(text?.trim_end_matches('\n'), suffix),
            }
        }
    };
    Ok(is_true != condition.negated)
}
