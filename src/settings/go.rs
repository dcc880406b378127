//! The spellings of the Go package `cdpscripttest`, mapped onto our options.

use std::ffi::OsString;

/// `None` is accepted and does nothing: it asks for what is always done.
const FLAGS: [(&str, Option<&str>); 11] = [
    ("emit-artifacts", Some("emit-artifacts")),
    ("cdp-skip-blur", Some("skip-blur")),
    ("cdp-emit-unblurred", Some("unblurred")),
    ("cdp-artifacts", Some("artifacts")),
    ("update-golden", Some("update")),
    ("cdp-report-dir", Some("report-dir")),
    ("emit-cdp-report", None),
    ("emit-cdp-report-html", None),
    ("emit-cdp-report-combined", None),
    ("short", Some("short")),
    ("v", Some("verbose")),
];

/// Unlike any other, this variable wins over its flag.
pub const ARTIFACTS: &str = "CDPSCRIPTTEST_ARTIFACTS";
/// Any value turns it on.
pub const UPDATE_GOLDEN: &str = "UPDATE_GOLDEN";

pub const VARIABLES: [(&str, &str); 5] = [
    (ARTIFACTS, "artifacts"),
    (UPDATE_GOLDEN, "update"),
    ("CDPSCRIPTTEST_COVERAGE", "coverage"),
    ("CDP_BROWSER", "browser"),
    ("CHROME_PATH", "browser"),
];

/// Rewrites Go's flags, with one dash or two, as ours. Words after `--` are left alone.
pub fn translate_flags(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut in_flags = true;
    let translate = |argument: OsString| {
        in_flags &= argument != "--";
        let Some(flag) =
            argument.to_str().filter(|_| in_flags).and_then(|text| text.strip_prefix('-'))
        else {
            return Some(argument);
        };
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        match FLAGS.iter().find(|(go, _)| *go == name) {
            Some((_, ours)) => ours.map(|ours| format!("--{ours}{value}").into()),
            None => Some(argument),
        }
    };
    arguments.into_iter().filter_map(translate).collect()
}
