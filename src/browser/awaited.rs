//! Tells the requests that an action has set going from standing polls and streams.
//!
//! Nothing in a request says that it is a long poll. So each is waited for up to the timeout,
//! unless what came before it, or its reply, speaks against that.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::Instant;

/// How long a request is waited for that may well be a poll or a stream.
const BRIEFLY: Duration = Duration::from_secs(1);
/// The longest that anything is waited for on mere suspicion.
pub const SETTLE_LIMIT: Duration = Duration::from_secs(5);
/// After so many answers in a row, the same request is a poll.
const MOST_REPEATS: u32 = 3;
const MOST_REMEMBERED: usize = 1000;
/// Parts of the content types whose replies do not end.
const STREAMS: [&str; 8] = [
    "event-stream",
    "ndjson",
    "jsonl",
    "json-seq",
    "stream+",
    "x-mixed-replace",
    "grpc",
    "connect+",
];

/// What starts an action.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cause {
    #[default]
    Input,
    /// A new document.
    Load,
    /// The script's own JavaScript. It is often only a look, so the action before stays the last.
    Eval,
}

#[derive(Default)]
pub struct Awaited {
    action: u64,
    cause: Cause,
    open: HashMap<String, Open>,
    /// The last request to each endpoint that has been answered since the action began.
    answered: HashMap<Endpoint, (Open, Duration)>,
    /// The endpoints at which a request has outlasted the timeout, and that request's URL.
    polls: HashMap<Endpoint, u64>,
    /// When a mock will answer each request that it holds back.
    held: HashMap<String, Instant>,
    /// How many messages have been sent since the action began.
    messages: u32,
    /// Counts the requests that were worth waiting for.
    pub started: u64,
}

/// A method, and a URL without its query.
type Endpoint = u64;

struct Open {
    endpoint: Endpoint,
    url: u64,
    body: u64,
    action: u64,
    cause: Cause,
    /// Whether the page's code gets the reply.
    is_data: bool,
    started: Instant,
    /// How many requests to its endpoint it has followed, one after the other.
    repeats: u32,
    /// `None` is the timeout.
    limit: Option<Instant>,
    /// Its limit moves on with each piece of its body.
    is_flowing: bool,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Awaited {
    pub fn begin(&mut self, cause: Cause) {
        self.action += u64::from(cause != Cause::Eval);
        self.cause = cause;
        self.answered.clear();
        self.messages = 0;
    }

    pub fn start(&mut self, id: &str, method: &str, url: &str, body: Option<&str>, is_data: bool) {
        let now = Instant::now();
        let endpoint = hash((method, url.split('?').next()));
        let (url, body, poll) = (hash(url), hash(body), self.polls.get(&endpoint));
        let before = self.answered.remove(&endpoint);
        let before = before.filter(|(before, _)| before.body == body || poll.is_some());
        let patience = match (&before, poll) {
            (Some(_), Some(_)) => Some(Duration::ZERO),
            (Some((before, _)), _) if before.url == url && before.repeats + 1 >= MOST_REPEATS => {
                Some(Duration::ZERO)
            }
            (Some((before, _)), _) if before.action != self.action => Some(BRIEFLY),
            // A poll's first answer comes at once, and the next page of a list as fast as the last.
            (Some((_, took)), _) => Some(BRIEFLY + 2 * *took),
            (None, Some(poll)) if self.cause == Cause::Load => {
                Some(if *poll == url { Duration::ZERO } else { BRIEFLY })
            }
            (None, _) => None,
        };
        self.started += u64::from(patience != Some(Duration::ZERO));
        let open = Open {
            endpoint,
            url,
            body,
            action: self.action,
            cause: self.cause,
            is_data,
            started: now,
            repeats: before.map_or(0, |(before, _)| before.repeats + 1),
            limit: patience.map(|patience| now + patience),
            is_flowing: false,
        };
        self.open.insert(id.to_owned(), open);
    }

    /// A message on a WebSocket is like a request, but it may get no answer.
    pub fn send_message(&mut self, socket: &str) {
        // A page that never stops sending would never settle.
        if self.messages < MOST_REPEATS {
            self.messages += 1;
            self.start(socket, "", socket, None, false);
            self.open
                .entry(socket.to_owned())
                .and_modify(|it| it.limit = Some(it.started + BRIEFLY));
        }
    }

    /// The head of the reply has come.
    pub fn answer(&mut self, id: &str, content_type: &str, has_length: bool) {
        let (Some(open), now) = (self.open.get_mut(id), Instant::now()) else { return };
        if STREAMS.iter().any(|part| content_type.contains(part)) {
            open.limit = Some(now);
        } else if open.is_data && open.limit.is_none() {
            // Chrome may never end a reply that the page does not read.
            open.is_flowing = has_length;
            let may_not_end = matches!(content_type, "text/plain" | "application/octet-stream");
            open.limit = (has_length || may_not_end).then_some(now + BRIEFLY);
        }
    }

    /// A piece of the body has come.
    pub fn receive(&mut self, id: &str) {
        if let Some(open) = self.open.get_mut(id).filter(|open| open.is_flowing) {
            open.limit = Some(Instant::now() + BRIEFLY);
        }
    }

    pub fn hold(&mut self, id: String, delay: Duration) {
        self.held.insert(id, Instant::now() + delay);
    }

    pub fn end(&mut self, id: &str, has_succeeded: bool) {
        self.held.remove(id);
        // What follows a failure is another try, and is waited for.
        let Some(open) = self.open.remove(id).filter(|_| has_succeeded) else { return };
        // What follows the reply to an earlier input may be the last input's own request.
        let may_be_poll = open.action == self.action
            || open.cause == Cause::Load
            || open.repeats > 0
            || self.polls.contains_key(&open.endpoint);
        if may_be_poll && self.answered.len() < MOST_REMEMBERED {
            let took = open.started.elapsed();
            self.answered.insert(open.endpoint, (open, took));
        }
    }

    /// Until when some request is worth waiting for, `end` at the latest. `None` if none is.
    pub fn until(&self, end: Instant, only_data: bool) -> Option<Instant> {
        let can_end = |id: &String| self.held.get(id).is_none_or(|answer| *answer < end);
        let open = self.open.iter().filter(|(id, it)| can_end(id) && (it.is_data || !only_data));
        let limits = open.map(|(_, open)| self.limit_of(open).map_or(end, |own| own.min(end)));
        limits.max().filter(|limit| *limit > Instant::now())
    }

    fn limit_of(&self, open: &Open) -> Option<Instant> {
        let patience = if open.cause == Cause::Load { BRIEFLY } else { SETTLE_LIMIT };
        let outdated = (open.action != self.action).then_some(open.started + patience);
        outdated.into_iter().chain(open.limit).min()
    }

    /// Takes the requests that have outlasted the timeout for long polls.
    pub fn give_up(&mut self) {
        for open in self.open.values_mut() {
            if open.limit.replace(open.started).is_none() && open.action == self.action {
                self.polls.insert(open.endpoint, open.url);
            }
            open.is_flowing = false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: u64 = 60;

    /// For how many seconds from now the open requests are waited for.
    fn patience(awaited: &Awaited) -> u64 {
        let now = Instant::now();
        let until = awaited.until(now + Duration::from_secs(TIMEOUT), false);
        until.map_or(0, |until| (until - now).as_secs_f64().round() as u64)
    }

    fn asking(cause: Cause, url: &str) -> Awaited {
        let mut awaited = Awaited::default();
        awaited.begin(cause);
        awaited.start("1", "GET", url, None, true);
        awaited
    }

    #[test]
    fn only_the_last_action_is_waited_for_in_full() {
        for (cause, later) in [(Cause::Load, 1), (Cause::Input, 5)] {
            let mut awaited = asking(cause, "/a");
            awaited.begin(Cause::Eval);
            assert_eq!(patience(&awaited), TIMEOUT);
            awaited.begin(Cause::Input);
            assert_eq!(patience(&awaited), later);
        }
    }

    #[test]
    fn a_request_that_follows_its_own_answer_may_be_a_poll() {
        for (has_succeeded, body, expected) in
            [(true, None, 1), (false, None, TIMEOUT), (true, Some("other"), TIMEOUT)]
        {
            let mut awaited = asking(Cause::Input, "/news?since=0");
            awaited.end("1", has_succeeded);
            awaited.start("2", "GET", "/news?since=7", body, true);
            assert_eq!(patience(&awaited), expected);
        }
    }

    #[test]
    fn a_known_poll_is_not_waited_for_unless_input_asks_for_it() {
        for (cause, url, expected) in [
            (Cause::Load, "/news", 0),
            (Cause::Load, "/news?b", 1),
            (Cause::Input, "/news", TIMEOUT),
        ] {
            let mut awaited = asking(Cause::Load, "/news");
            awaited.give_up();
            assert_eq!(patience(&awaited), 0);
            awaited.begin(cause);
            awaited.start("2", "GET", url, None, true);
            assert_eq!(patience(&awaited), expected);
        }
    }

    #[test]
    fn a_stream_is_not_waited_for() {
        for (kind, expected) in [("text/event-stream", 0), ("application/json", TIMEOUT)] {
            let mut awaited = asking(Cause::Input, "/a");
            awaited.answer("1", kind, false);
            assert_eq!(patience(&awaited), expected);
        }
    }
}
