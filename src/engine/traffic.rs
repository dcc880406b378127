//! Puts the console's lines and the requests beside the steps that they followed.

use std::time::Duration;

use super::evidence::TIME_LIMIT;
use crate::browser::{Deadline, Exchange, Visit};
use crate::record::{Draft, Request};
use crate::redact::is_credential;

/// How many console lines are kept, of a script that failed and of any other.
const CONSOLE_OF_FAILURE: usize = 10_000;
const CONSOLE: usize = 200;

pub async fn add(draft: &mut Draft, visit: &Visit, is_responsive: bool) {
    let has_failed = !draft.failures.is_empty();
    let patience = Deadline::after(if is_responsive { TIME_LIMIT } else { Duration::ZERO });
    let (exchanges, left_out) = visit.exchanges(has_failed, patience).await;
    draft.requests_left_out = left_out;
    for exchange in exchanges {
        if let Some(step) = draft.steps.get_mut(exchange.step) {
            step.requests.push(request(exchange));
        }
    }
    let (console, spans) = visit.console(if has_failed { CONSOLE_OF_FAILURE } else { CONSOLE });
    for (step, span) in spans.into_iter().filter(|(_, span)| !span.is_empty()) {
        draft.steps.get_mut(step).into_iter().for_each(|step| step.console = span.clone());
    }
    (draft.console, draft.page_errors) = (console, visit.page_errors());
}

fn request(exchange: Exchange) -> Request<String> {
    let header = |(name, value): (&String, &String)| {
        format!("{name}: {}", if is_credential(name, value) { "[redacted]" } else { value })
    };
    // Chrome adds its client hints to every request.
    let own = exchange.headers.iter().filter(|(name, _)| !name.starts_with("sec-ch-"));
    let mut headers: Vec<_> = own.map(header).collect();
    headers.sort();
    Request {
        failed: exchange.has_failed(),
        pending: exchange.duration.is_none(),
        duration_ms: exchange.duration.unwrap_or(exchange.started.elapsed()).as_millis() as u64,
        reply: exchange.reply(),
        headers,
        method: exchange.method,
        url: exchange.url,
        kind: exchange.kind,
        status: exchange.status,
        error: exchange.error,
        body: exchange.body,
        body_left_out: exchange.body_left_out,
    }
}
