//! What a script's pages have said and done, in all their tabs and frames.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::LazyLock;

use chromiumoxide::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use futures_util::future::join_all;
use regex::{Captures, Regex};
use serde::Deserialize;
use tokio::sync::watch;

use super::arrival::Expected;
use super::complaints::{Complaints, StackTrace};
use super::connection::Session;
use super::download::Download;
use super::evaluate::{ExceptionDetails, RemoteObject};
use super::exchange::Exchanges;
use super::transfer::Recorder;
use super::wire::Event;
use super::{BrowserError, Visit};
use crate::lines::Lines;
use crate::redact::{KnownSecrets, Secret};

const MOST_NOTES: usize = 200;
const MOST_PAGE_ERRORS: usize = 20;

#[derive(Default)]
pub struct Journal {
    pub console: Lines,
    /// The requests that have ended.
    pub requests: Lines,
    pub exchanges: Exchanges,
    /// Only for a script that writes a HAR.
    pub recorder: Option<Recorder>,
    pub page_errors: Lines,
    pub complaints: Complaints,
    /// The last step that acted. What the pages do is put down to it.
    pub step: usize,
    /// Each such step, and how many lines the console had before it.
    pub actions: Vec<(usize, usize)>,
    /// For the log of the step that is running.
    pub notes: Lines,
    pub typed_passwords: Vec<String>,
    /// The name and token of each sensitive header that was sent, such as Authorization.
    pub credentials: BTreeSet<(String, String)>,
    /// The name and value of each cookie that was sent or received.
    pub cookies: BTreeSet<(String, String)>,
    pub run_credentials: Option<KnownSecrets>,
    /// All of the browser's, in the order of their start.
    pub downloads: Vec<Download>,
    pub reads_console: bool,
    /// How many console lines are still being fetched in full.
    pub expanding: usize,
    pub expected: Expected,
    /// The browser contexts whose device has one.
    pub touch_screens: BTreeSet<String>,
    pub dialog_answers: VecDeque<DialogAnswer>,
    /// For each popup that is about to appear, whether it was opened with a URL.
    pub opening: VecDeque<bool>,
    pub fail_on_page_error: bool,
    /// While `eval` runs, the rejections that nothing has handled. One may be its own result.
    pub held_rejections: Option<Vec<ExceptionDetails>>,
    /// What ends the script, whichever line it is on.
    pub alarm: Option<BrowserError>,
}

pub struct DialogAnswer {
    pub accept: bool,
    /// For a prompt. Without it, the prompt's own suggestion is taken.
    pub text: Option<String>,
    /// The step that has given it, if the script fails unless a dialog takes it.
    pub demanded_by: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dialog {
    r#type: String,
    message: String,
    default_prompt: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ConsoleCall {
    r#type: String,
    args: Vec<RemoteObject>,
    #[serde(default)]
    stack_trace: StackTrace,
}

/// A message of Chrome's own.
#[derive(Deserialize)]
struct Logged {
    entry: LogEntry,
}

#[derive(Deserialize)]
struct LogEntry {
    source: String,
    level: String,
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thrown {
    exception_details: ExceptionDetails,
}

#[derive(Deserialize)]
struct WindowOpen {
    url: String,
}

impl Journal {
    pub const EVENTS: [&str; 5] = [
        "Log.entryAdded",
        "Page.javascriptDialogOpening",
        "Page.windowOpen",
        "Runtime.consoleAPICalled",
        "Runtime.exceptionThrown",
    ];

    /// `own` is the journal's handle, for what is added to it later.
    pub(super) fn hear(
        &mut self,
        session: &Session,
        event: Event,
        own: &watch::Sender<Journal>,
    ) -> Option<()> {
        match event.method {
            "Page.javascriptDialogOpening" => self.answer(session, event.read()?),
            "Page.windowOpen" => {
                self.opening.push_back(event.read::<WindowOpen>()?.url.contains("://"))
            }
            "Log.entryAdded" => {
                let LogEntry { source, level, text } = event.read::<Logged>()?.entry;
                // A failed request is listed as such, and a worker reports its own errors.
                if level == "error" && !matches!(source.as_str(), "network" | "worker") {
                    self.complaints.add(format!("chrome: {text}"), &[], self.step);
                }
            }
            "Runtime.consoleAPICalled" => self.log(event.read()?, session, own),
            _ => match (event.read::<Thrown>()?.exception_details, &mut self.held_rejections) {
                (thrown, Some(held)) if thrown.is_rejection() && held.len() < MOST_PAGE_ERRORS => {
                    held.push(thrown)
                }
                (thrown, _) => self.report(&thrown),
            },
        }
        Some(())
    }

    pub(super) fn learn_token(&mut self, name: String, token: &str) {
        if self.credentials.insert((name.clone(), token.to_owned())) {
            self.share(Secret::new(name, token));
        }
    }

    pub(super) fn learn_cookie(&mut self, name: &str, value: &str) {
        if self.cookies.insert((name.to_owned(), value.to_owned())) {
            self.share(Secret::cookie(name, value));
        }
    }

    fn share(&self, secret: Secret) {
        self.run_credentials
            .iter()
            .filter(|_| secret.is_long())
            .for_each(|all| all.learn([secret.clone()]));
    }

    pub fn raise(&mut self, alarm: BrowserError) {
        self.alarm.get_or_insert(alarm);
    }

    /// The page stands still until it has an answer, so this cannot wait for the script.
    fn answer(&mut self, session: &Session, Dialog { r#type, message, default_prompt }: Dialog) {
        let (accept, text) = match self.dialog_answers.pop_front() {
            Some(DialogAnswer { accept, text, .. }) => (accept, text),
            None => (matches!(r#type.as_str(), "alert" | "beforeunload"), None),
        };
        session.post(HandleJavaScriptDialogParams { accept, prompt_text: text.or(default_prompt) });
        self.notes.push(format!(
            "[{type} dialog {}: {message}]",
            if accept { "accepted" } else { "dismissed" }
        ));
    }

    fn log(
        &mut self,
        ConsoleCall { r#type, args, stack_trace }: ConsoleCall,
        session: &Session,
        own: &watch::Sender<Journal>,
    ) {
        if self.reads_console && args.iter().any(RemoteObject::is_data) {
            let words = join_all(args.iter().map(|each| each.in_full(session)));
            let (number, level, own) = (self.console.count(), r#type.clone(), own.clone());
            self.expanding += 1;
            tokio::spawn(async move {
                let line = format!("{level}: {}", formatted(words.await));
                own.send_modify(|journal| {
                    journal.console.replace(number, line);
                    journal.expanding -= 1;
                });
            });
        }
        let text = formatted(args.iter().map(RemoteObject::preview).collect());
        // Panic hooks log the message, then a stack. The trap that follows says nothing.
        if r#type == "error"
            && text
                .lines()
                .next()
                .is_some_and(|line| line.contains("panicked at ") && line.contains(".rs:"))
        {
            let message = text.split("\n\nStack:").next().unwrap_or_default();
            self.raise(BrowserError::PageBroken(format!(
                "the page's Rust code {}",
                &message[message.find("panicked").unwrap_or(0)..]
            )));
        }
        let line = format!("{type}: {text}");
        if matches!(r#type.as_str(), "error" | "assert") {
            self.complaints.add(line.clone(), &stack_trace.call_frames, self.step);
        }
        self.console.push(line);
    }

    fn report(&mut self, thrown: &ExceptionDetails) {
        let text = thrown.to_string();
        if text.starts_with("RuntimeError") && (text.contains("wasm") || !text.contains('\n')) {
            self.raise(BrowserError::PageBroken(format!("the page's WebAssembly trapped: {text}")));
        } else if self.fail_on_page_error {
            self.raise(BrowserError::PageBroken(format!("the page has an uncaught error: {text}")));
        }
        self.complaints.add(format!("uncaught: {text}"), thrown.frames(), self.step);
        self.console.push(format!("uncaught: {text}"));
        self.page_errors.push(text);
    }
}

/// Holds back the page's unhandled rejections until it is dropped.
pub(super) struct HeldRejections<'a>(&'a watch::Sender<Journal>);

impl HeldRejections<'_> {
    pub fn new(journal: &watch::Sender<Journal>) -> HeldRejections<'_> {
        journal.send_modify(|journal| journal.held_rejections = Some(Vec::new()));
        HeldRejections(journal)
    }

    pub fn forget(&self, handled: &ExceptionDetails) {
        let text = handled.to_string();
        self.0.send_modify(|journal| {
            journal
                .held_rejections
                .iter_mut()
                .for_each(|held| held.retain(|it| it.to_string() != text))
        });
    }
}

impl Drop for HeldRejections<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|journal| {
            journal.held_rejections.take().iter().flatten().for_each(|it| journal.report(it))
        });
    }
}

/// Puts the later words in place of the first one's `%s`, `%d` and the like, as a console does.
fn formatted(words: Vec<String>) -> String {
    // `%d0` is left alone: it is percent-encoding, perhaps of a secret.
    static SPECIFIER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("%[[:xdigit:]]{2}|%[sdifoOc]").expect("a valid pattern"));
    let mut words = words.into_iter();
    let first = words.next().unwrap_or_default();
    let first = SPECIFIER.replace_all(&first, |found: &Captures| {
        match (found[0].len() == 2).then(|| words.next()).flatten() {
            Some(_) if &found[0] == "%c" => String::new(),
            word => word.unwrap_or_else(|| found[0].to_owned()),
        }
    });
    [first.into_owned()].into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

impl Visit {
    /// Has logged objects fetched in full, which costs the page time and runs its getters.
    pub fn prepare_to_read_console(&self) {
        self.shared.journal.send_modify(|journal| journal.reads_console = true);
    }

    pub fn plan_dialog(&self, answer: DialogAnswer) {
        self.shared.journal.send_modify(|journal| journal.dialog_answers.push_back(answer));
    }

    /// The first step whose answer no dialog has taken.
    pub fn unused_dialog_answer(&self) -> Option<usize> {
        self.shared.journal.borrow().dialog_answers.iter().find_map(|answer| answer.demanded_by)
    }

    /// What has ended the script, if anything has: a crash, a panic, a dead browser.
    pub fn alarm(&self) -> Option<BrowserError> {
        self.shared.journal.borrow().alarm.clone()
    }

    /// Ends when there is an alarm. It does not borrow the visit.
    pub fn alarmed(&self) -> impl Future<Output = ()> + use<> {
        let mut journal = self.shared.journal.subscribe();
        async move { drop(journal.wait_for(|journal| journal.alarm.is_some()).await) }
    }

    /// The notes and the typed passwords since the last call.
    pub fn take_step_news(&self) -> (Vec<String>, Vec<String>) {
        let mut news = Default::default();
        self.shared.journal.send_modify(|journal| {
            news = (
                std::mem::take(&mut journal.notes).last(MOST_NOTES),
                std::mem::take(&mut journal.typed_passwords),
            );
        });
        news
    }

    /// From now on, what the pages do is put down to this step.
    pub fn begin_action(&self, step: usize) {
        self.shared.journal.send_modify(|journal| {
            journal.step = step;
            journal.actions.push((step, journal.console.count()));
        });
    }

    /// The console's last lines, and for each step that acted, the positions of those after it.
    pub fn console(&self, most: usize) -> (Vec<String>, Vec<(usize, Range<usize>)>) {
        let journal = self.shared.journal.borrow();
        let lines = journal.console.last(most);
        let count = journal.console.count();
        // A first line that counts those left out takes the place of the last of them.
        let position = |number: usize| (number + lines.len()).saturating_sub(count);
        let ends = journal.actions.iter().skip(1).map(|(_, start)| *start).chain([count]);
        let spans = journal.actions.iter().zip(ends);
        let spans = spans.map(|((step, start), end)| (*step, position(*start)..position(end)));
        let spans = spans.collect();
        (lines, spans)
    }

    pub fn page_errors(&self) -> Vec<String> {
        self.shared.journal.borrow().page_errors.last(MOST_PAGE_ERRORS)
    }

    /// For a cookie that may be gone before it is sent.
    pub fn learn_cookie(&self, name: &str, value: &str) {
        self.shared.journal.send_modify(|journal| journal.learn_cookie(name, value));
    }

    /// The name and token of each sensitive header that was sent.
    pub fn credentials(&self) -> BTreeSet<(String, String)> {
        self.shared.journal.borrow().credentials.clone()
    }
}
