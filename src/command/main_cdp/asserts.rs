//! `assert`. Each is tested again until it is as the line wants it, or the timeout ends.

use std::time::Duration;

use super::{ONE_SELECTOR, SELECTOR, TEXT};
use crate::browser::{Reading, Transfer};
use crate::command::signature::Param;
use crate::command::{Args, Command, Fault, Result, Run, State};
use crate::script::Expectation;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const URL_PART: Param = Param::new("URLPART");
const CODE: Param = Param::new("CODE")
    .checked(|text| text.parse::<u16>().map(drop).map_err(|_| format!("`{text}` is not a status")));

pub const COMMANDS: &[Command] = &[
    Command::new(
        "assert exists",
        &[SELECTOR],
        Run::Later(|state, args| Box::pin(of_page(state, args, Reading::Count))),
    )
    .checks()
    .about("Demands that the selector matches."),
    Command::new(
        "assert visible",
        &[SELECTOR],
        Run::Later(|state, args| Box::pin(of_page(state, args, Reading::Appearance))),
    )
    .checks()
    .about("Demands that some match is visible."),
    Command::new(
        "assert text",
        &[ONE_SELECTOR, TEXT],
        Run::Later(|state, args| Box::pin(of_page(state, args, Reading::InnerText))),
    )
    .checks()
    .about("Demands that the element's text contains TEXT."),
    Command::new(
        "assert status",
        &[URL_PART, CODE],
        Run::Later(|state, args| Box::pin(of_request(state, args))),
    )
    .checks()
    .about(
        "Demands this status of the last request since the first `tag` whose URL contains URLPART.",
    ),
    Command::new(
        "assert response",
        &[URL_PART, TEXT],
        Run::Later(|state, args| Box::pin(of_request(state, args))),
    )
    .checks()
    .about("Demands that its reply contains TEXT."),
    Command::new(
        "assert header",
        &[URL_PART, Param::new("NAME"), TEXT],
        Run::Later(|state, args| Box::pin(of_request(state, args))),
    )
    .checks()
    .about("Demands that this header of its reply contains TEXT."),
];

/// The text that is looked for.
fn wanted(args: &Args) -> Result<&str> {
    match args.get("TEXT") {
        Some("") => Err(Fault::failed("the text is empty, so anything would contain it")),
        text => Ok(text.unwrap_or_default()),
    }
}

async fn of_page(state: &mut State, args: &Args, reading: Reading) -> Result {
    let (locator, wanted) = (args.value("LOC")?, wanted(args)?);
    let (page, deadline) = state.page().await?;
    let is_negated = args.expectation == Expectation::Failure;
    let (mut last, mut has_settled) = (None, false);
    loop {
        let seen = page.read(reading, Some(&locator), "", last.as_deref(), deadline).await?;
        let (holds, expected) = match reading {
            Reading::Count => (seen != "0\n", "1 match or more".to_owned()),
            Reading::Appearance => {
                (seen == "visible\n" || (is_negated && seen == "appearing\n"), "visible".to_owned())
            }
            _ => {
                let as_written =
                    page.read(Reading::TextAsWritten, Some(&locator), "", None, deadline);
                let holds =
                    seen.contains(wanted) || (is_negated && as_written.await?.contains(wanted));
                (holds, format!("a text that contains `{wanted}`"))
            }
        };
        let is_decided = args.expectation == Expectation::Either || holds != is_negated;
        // What is not there yet may be on its way.
        if is_decided && is_negated && !std::mem::replace(&mut has_settled, true) {
            page.settle(deadline).await?;
            last = None;
        } else if is_decided || deadline.has_passed() {
            let message = format!("the assertion does not hold for `{}`", locator.text());
            return if holds {
                Ok(())
            } else {
                Err(Fault::no(message).comparing(expected, seen.as_bytes()))
            };
        } else {
            last = Some(seen);
        }
    }
}

async fn of_request(state: &mut State, args: &Args) -> Result {
    super::traffic::recording(state)?;
    wanted(args)?;
    if let (Ok(status), Expectation::Success) = (args.text("CODE").parse(), args.expectation) {
        state.visit.expect_status(status);
    }
    let (page, deadline) = state.page().await?;
    loop {
        // A request that is under way is the last one.
        page.settle(deadline).await?;
        let transfers = state.visit.transfers(deadline).await.ended;
        let outcome = match transfers.iter().rfind(|each| each.url.contains(args.text("URLPART"))) {
            Some(transfer) => judge(transfer, args),
            None => Err(Fault::no(format!("no request's URL contains `{}`", args.text("URLPART")))),
        };
        if outcome.is_ok() || args.expectation != Expectation::Success || deadline.has_passed() {
            return outcome;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

fn judge(transfer: &Transfer, args: &Args) -> Result {
    let (what, seen) = match (args.get("CODE"), args.get("NAME")) {
        (Some(_), _) => ("status".to_owned(), transfer.reply.status.to_string()),
        (_, Some(name)) => (format!("header {name}"), transfer.received_header(name).to_owned()),
        _ => (
            "reply".to_owned(),
            String::from_utf8_lossy(&transfer.body().unwrap_or_default()).into_owned(),
        ),
    };
    let (holds, expected) = match args.get("CODE") {
        Some(code) => (seen == code, code.to_owned()),
        None => (
            seen.contains(args.text("TEXT")),
            format!("a text that contains `{}`", args.text("TEXT")),
        ),
    };
    let is_secret = args.get("NAME").is_some_and(crate::redact::is_sensitive);
    let fault = || {
        let message =
            format!("the {what} of {} {} is not as asserted", transfer.method, transfer.url);
        Fault::no(message)
            .comparing(expected, if is_secret { b"[redacted]" } else { seen.as_bytes() })
    };
    if holds { Ok(()) } else { Err(fault()) }
}
