//! Groups a run's failures by cause.
//!
//! A failed request or an uncaught error is taken for the cause if several failing scripts saw it
//! and no passing one did. Other failures go together if they read alike.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Entry, Failure, Request, SUMMARY_LIMIT, ScriptRecord, Status};
use crate::redact::Clean;

const MOST_SUSPECTS: usize = 8;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cause {
    pub title: Clean,
    /// Positions in `scripts`.
    pub scripts: Vec<usize>,
}

/// The largest group comes first.
pub(super) fn group(scripts: &[Entry]) -> Vec<Cause> {
    let with_status = |status| scripts.iter().filter(move |entry| entry.status == status);
    let harmless: HashSet<&str> =
        with_status(Status::Passed).flat_map(|entry| &entry.suspects).map(|text| &**text).collect();
    let mut seen_by: HashMap<&str, usize> = HashMap::new();
    for suspect in with_status(Status::Failed).flat_map(|entry| &entry.suspects) {
        *seen_by.entry(suspect).or_default() += 1;
    }
    seen_by.retain(|suspect, count| *count > 1 && !harmless.contains(suspect));

    let mut groups: BTreeMap<Clean, Vec<usize>> = BTreeMap::new();
    for (position, entry) in scripts.iter().enumerate() {
        let shared = entry
            .suspects
            .iter()
            .find(|suspect| entry.status == Status::Failed && seen_by.contains_key::<str>(suspect));
        if let Some(title) = shared.or(entry.symptom.as_ref()).or(entry.message.as_ref())
            && entry.status.is_problem()
        {
            groups.entry(title.clone()).or_default().push(position);
        }
    }
    let mut causes: Vec<_> =
        groups.into_iter().map(|(title, scripts)| Cause { title, scripts }).collect();
    causes.sort_by_key(|cause| (Reverse(cause.scripts.len()), cause.scripts[0]));
    causes
}

pub(super) fn symptom(failure: &Failure) -> Clean {
    // Each script that serves its own files has a port of its own.
    static OWN_SERVER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"http://127\.0\.0\.1:[0-9]+/").expect("a valid pattern"));
    let message = failure.message.first_line();
    let text = match (&failure.printed_by, &failure.expected) {
        (Some(read), Some(expected)) => {
            Clean::of(&[&"`", &read.first_line(), &"` should give ", &expected.first_line()])
        }
        // These words alone would fit any line.
        _ if failure.expected.is_some() || message.starts_with("unexpected success") => {
            Clean::of(&[&message, &" at `", &failure.text.first_line(), &"`"])
        }
        _ => message,
    };
    text.replacing(&OWN_SERVER, "/").cut(SUMMARY_LIMIT)
}

pub(super) fn suspects(record: &ScriptRecord) -> Vec<Clean> {
    const UNCAUGHT: u8 = 2;
    let errors = (record.page_errors.iter())
        .filter(|error| !error.ends_with("left out]"))
        .map(|error| (UNCAUGHT, Clean::of(&[&"the page threw ", &error.first_line()])));
    let mut ranked: Vec<_> = record.requests().filter_map(suspect).chain(errors).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut seen = HashSet::new();
    let distinct = ranked.into_iter().filter(|(_, text)| seen.insert(text.to_string()));
    distinct.take(MOST_SUSPECTS).map(|(_, text)| text.cut(SUMMARY_LIMIT)).collect()
}

/// A failed request with its rank, less what differs from one script to the next.
fn suspect(request: &Request) -> Option<(u8, Clean)> {
    static PARTICULAR: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"^[a-z]+://(127\.0\.0\.1|localhost)(:[0-9]+)?|[?#].*",
            r"/([0-9]+|[[:xdigit:]-]{16,})(?-u:\b)",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let is_wanted = request.error.as_ref().is_some_and(|error| error.contains("BLOCKED_BY_CLIENT"));
    if !request.failed || request.is_decoration() || is_wanted {
        return None;
    }
    let path = request.url.replacing(&PARTICULAR[0], "").replacing(&PARTICULAR[1], "/*");
    let (rank, outcome) = match (request.status, &request.error) {
        (Some(status @ 400..), _) => {
            // An app often asks for what may rightly be missing or forbidden.
            let is_probe = &*request.method == "GET" && matches!(&*request.kind, "Fetch" | "XHR");
            let rank = if status >= 500 { 0 } else { 1 + 2 * u8::from(is_probe) };
            (rank, Clean::of(&[&" answered ", &status]))
        }
        (_, error) => (1, Clean::of(&[&" failed with ", error.as_ref()?])),
    };
    Some((rank, Clean::of(&[&request.method, &" ", &path, &outcome])))
}
