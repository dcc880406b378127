//! What is known about a tab from its events.

use chromiumoxide::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use serde::Deserialize;
use tokio::sync::watch;

use super::BrowserError;
use super::connection::{Listener, Session};
use super::coverage::Sources;
use super::evaluate::{ExceptionDetails, RemoteObject};
use super::navigation::Navigation;
use super::network::Requests;
use super::wire::Event;

/// How many console lines, and how many notes between two steps, are kept.
const MOST_LINES: usize = 200;
/// A longer message is left out whole: a cut could leave half a secret.
const LONGEST_LINE: usize = 256 << 10;

#[derive(Default)]
pub struct Activity {
    pub navigation: Navigation,
    pub requests: Requests,
    pub sources: Sources,
    pub console: LastLines,
    /// For the log of the step that is running.
    pub notes: LastLines,
    pub typed_passwords: Vec<String>,
    pub ended: Option<BrowserError>,
}

#[derive(Default)]
pub struct LastLines {
    lines: std::collections::VecDeque<String>,
    dropped: usize,
}

impl LastLines {
    pub fn push(&mut self, line: String) {
        if self.lines.len() == MOST_LINES {
            self.lines.pop_front();
            self.dropped += 1;
        }
        self.lines.push_back(if line.len() > LONGEST_LINE {
            format!("[a line of {} bytes left out]", line.len())
        } else {
            line
        });
    }

    pub fn take(&mut self) -> Vec<String> {
        let LastLines { lines, dropped } = std::mem::take(self);
        (dropped > 0)
            .then(|| format!("[{dropped} earlier lines left out]"))
            .into_iter()
            .chain(lines)
            .collect()
    }
}

impl Listener for watch::Sender<Activity> {
    fn hear(&self, session: &Session, event: Event) {
        self.send_modify(|activity| {
            activity.hear(session, event);
        });
    }

    fn ended(&self, cause: &BrowserError) {
        self.send_modify(|activity| activity.ended = Some(cause.clone()));
    }
}

#[derive(Deserialize)]
struct Dialog {
    r#type: String,
    message: String,
}

#[derive(Deserialize)]
struct ConsoleCall {
    r#type: String,
    args: Vec<RemoteObject>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thrown {
    exception_details: ExceptionDetails,
}

impl Activity {
    fn hear(&mut self, session: &Session, event: Event) -> Option<()> {
        match event.method {
            "Page.javascriptDialogOpening" => self.answer(session, event.read()?),
            "Runtime.consoleAPICalled" => {
                let ConsoleCall { r#type, args } = event.read()?;
                let words: Vec<_> = args.iter().map(RemoteObject::preview).collect();
                self.console.push(format!("{type}: {}", words.join(" ")));
            }
            "Runtime.exceptionThrown" => {
                self.console
                    .push(format!("uncaught: {}", event.read::<Thrown>()?.exception_details));
            }
            method => match method.split_once('.')?.0 {
                "Page" => {
                    if let Some(loader) = self.navigation.hear(event) {
                        self.requests.forget_other_documents(&loader);
                    }
                }
                "Network" => self.requests.hear(event)?,
                _ => self.sources.hear(session, event)?,
            },
        }
        Some(())
    }

    /// The page stands still until it has an answer, so this cannot wait for the script.
    fn answer(&mut self, session: &Session, Dialog { r#type, message }: Dialog) {
        let accept = matches!(r#type.as_str(), "alert" | "beforeunload");
        session.post(HandleJavaScriptDialogParams::new(accept));
        self.notes.push(format!(
            "[{type} dialog {}: {message}]",
            if accept { "accepted" } else { "dismissed" }
        ));
    }
}
