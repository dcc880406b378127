//! A page's requests and errors as plain text.

use crate::record::{PageError, Request, ScriptRecord};
use crate::redact::Clean;

/// `500 POST URL (12 ms)`
pub fn request_line(request: &Request) -> String {
    let Request { method, url, duration_ms, .. } = request;
    format!("{} {method} {url} ({duration_ms} ms)", request.outcome())
}

pub fn request_lines(requests: &[&Request]) -> String {
    requests.iter().map(|request| request_line(request) + "\n").collect()
}

/// A shell command that sends the request again. What is masked must be filled in.
pub fn curl(request: &Request) -> Clean {
    let ours = |word: &'static str| Clean::of(&[&word]);
    let mut words = vec![ours("curl"), ours("--globoff"), ours("--url"), request.url.clone()];
    let mut add = |flag, value: &Clean| words.extend([ours(flag), value.clone()]);
    if &*request.method != "GET" {
        add("-X", &request.method);
    }
    request.headers.iter().for_each(|header| add("-H", header));
    // Unlike `--data`, this does not read a file when the text starts with `@`.
    request.body.iter().for_each(|body| add("--data-raw", body));
    let note = if request.body_left_out {
        " # The body is left out: it is long, or not plain text."
    } else {
        ""
    };
    Clean::of(&[&Clean::shell_words(&words), &note])
}

/// The error with the first `frames` of its stack, and its line of code.
pub fn error(record: &ScriptRecord, error: &PageError, frames: usize) -> String {
    let (stack, message): (Vec<_>, Vec<_>) =
        error.text.lines().partition(|line| line.starts_with("    at "));
    let code = error.code.as_ref().map(|code| format!("    {code}"));
    let step = record.steps().nth(error.step).map(|step| format!("after line {}", step.line));
    let count = (error.count > 1).then(|| format!("{} times", error.count));
    let when = [step, count].into_iter().flatten().collect::<Vec<_>>().join(", ");
    let mut lines = message.into_iter().map(str::to_owned).collect::<Vec<_>>();
    lines.first_mut().into_iter().for_each(|first| *first = format!("[{when}] {first}"));
    lines.extend(code.into_iter().chain(stack.into_iter().take(frames).map(str::to_owned)));
    lines.join("\n")
}

/// console.log: the errors with their whole stacks, and then all that was logged.
pub fn console_log(record: &ScriptRecord) -> String {
    let errors = record.page_at_failure().into_iter().flat_map(|page| &page.errors);
    let errors: String = errors.map(|each| error(record, each, usize::MAX) + "\n").collect();
    let lines: String = record.console.iter().flat_map(|line| [line, "\n"]).collect();
    format!("# Errors\n{errors}\n# The console\n{lines}")
}

/// requests.log
pub fn requests_log(record: &ScriptRecord) -> String {
    let mut lines = Vec::new();
    if record.requests_left_out > 0 {
        lines.push(format!("[{} requests left out]", record.requests_left_out));
    }
    for step in record.steps().filter(|step| !step.requests.is_empty()) {
        lines.push(format!("# After line {}: {}", step.line, step.text.trim()));
        for request in &step.requests {
            lines.push(request_line(request));
            lines.extend(request.is_trouble().then(|| format!("  {}", curl(request))));
            let reply = request.reply.iter().flat_map(|reply| reply.lines());
            lines.extend(reply.map(|line| format!("  | {line}")));
        }
    }
    lines.join("\n") + "\n"
}

/// The role tree, with the target's line marked.
pub fn tree(record: &ScriptRecord) -> Vec<String> {
    let Some(page) = record.page_at_failure() else { return Vec::new() };
    let line = |(position, line): (usize, &Clean)| {
        format!("{}{line}", if Some(position) == page.tree_focus { "> " } else { "  " })
    };
    page.tree.iter().enumerate().map(line).collect()
}
