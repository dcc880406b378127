//! Commands that look at the page and change nothing.

use super::capture::picturing_failure;
use super::signature::{LOCATOR, Param, TIMEOUT};
use super::{Args, Command, Result, Run, State};
use crate::browser::{Deadline, Reading};
use crate::script::parse_duration;

pub const COMMANDS: &[Command] = &[
    Command::new("text", &[LOCATOR], Run::Read(Reading::Text))
        .about("Prints an element's text as a person reads it, trimmed. It waits for the element to exist; one that is not displayed, transparent or cut off has no text.")
        .example("text h1\nstdout '^Cart$'"),
    Command::new("html", &[LOCATOR], Run::Read(Reading::Html))
        .about("Prints an element's inner HTML. It waits for the element to exist.")
        .example("html body\nstdout '<h1>'"),
    Command::new("markdown", &[LOCATOR.optional()], Run::Read(Reading::Markdown))
        .about("Prints the page, or an element, as Markdown. Like `distill` it converts the HTML, with hidden elements and without shadow roots: check what a person sees with `text`.")
        .example("markdown\nstdout '^# Cart$'"),
    Command::new("distill", &[LOCATOR.optional()], Run::Read(Reading::Distilled))
        .about("Prints the HTML of the page, or of an element, without scripts, styles, comments and most attributes.")
        .example("distill\nstdout '<p>90.00</p>'"),
    Command::new("value", &[LOCATOR], Run::Read(Reading::Value))
        .about("Prints the value of a field. It waits for the field to exist.")
        .example("fill '#coupon' TEN\nvalue '#coupon'\nstdout '^TEN$'"),
    Command::new("attr", &[LOCATOR, Param::new("NAME")], Run::Read(Reading::Attr))
        .about("Prints an attribute. It waits for the element to have it.")
        .example("attr link=Help target\nstdout _blank"),
    Command::new("count", &[LOCATOR], Run::Read(Reading::Count))
        .accepting_no_match()
        .about("Prints how many elements match. Hidden ones count, unless LOC is a role.")
        .example("count .error\nstdout '^0$'"),
    Command::new("title", &[], Run::Read(Reading::Title)).about("Prints the page's title.").example("title\nstdout Shop"),
    Command::new("url", &[], Run::Read(Reading::Url)).about("Prints the page's URL.").example("url\nstdout '/index.html$'"),
    Command::new("snapshot", &[LOCATOR.optional()], Run::Read(Reading::Snapshot))
        .about("Prints the tree of roles and names, of the page or of one element. Each line starts with a locator that can be copied.")
        .example("snapshot\nstdout '- button=Apply'"),
    Command::new("console", &[], Run::Read(Reading::Console))
        .about("Prints the console of all the script's pages so far, as `LEVEL: TEXT`. Objects print as JSON. An uncaught error has the level `uncaught`.")
        .example("console\n! stdout '^(error|uncaught):'"),
    Command::new("requests", &[], Run::Read(Reading::Requests))
        .about("Prints the requests of all the script's pages that have ended, as `METHOD URL STATUS`. One that got no reply has Chrome's error for a status.")
        .example("requests\nstdout '^GET .*/index.html 200$'"),
    Command::new("wait-visible", &[LOCATOR], Run::Later(|state, args| Box::pin(wait_until(state, args, true))))
        .checks()
        .aliases(&["waitVisible"])
        .flags(&[TIMEOUT])
        .about("Waits until some match is visible.")
        .example("wait-visible --timeout 30s .total"),
    Command::new("wait-not-visible", &[LOCATOR], Run::Later(|state, args| Box::pin(wait_until(state, args, false))))
        .checks()
        .accepting_no_match()
        .aliases(&["waitNotVisible"])
        .flags(&[TIMEOUT])
        .about("Waits until every match is hidden or gone. Like any check for absence, it first lets what the last action has set going end.")
        .example("wait-not-visible .spinner"),
];

pub async fn wait_until(state: &mut State, args: &Args, visible: bool) -> Result {
    let own_timeout =
        args.parsed("--timeout", parse_duration)?.filter(|timeout| !timeout.is_zero());
    let (page, deadline) = state.page().await?;
    let outcome = page
        .wait_visible(&args.value("LOC")?, visible, own_timeout.map_or(deadline, Deadline::after))
        .await;
    picturing_failure(
        state,
        if visible { "wait-visible" } else { "wait-not-visible" },
        args,
        outcome,
    )
    .await
}
