//! The Markdown pages.

use std::fmt;
use std::sync::Arc;

use askama::Template;

use super::index::{self, Index};
use super::{findings, links, names, prose, text, traffic};
use crate::record::{Repeats, ScriptRecord};

/// How many of the console's lines a script's page shows.
const CONSOLE_LINES: usize = 200;

#[derive(Template)]
#[template(path = "index.md")]
struct IndexPage<'a> {
    index: &'a Index<'a>,
    page: usize,
    heading: &'a str,
}

#[derive(Template)]
#[template(path = "failures.md")]
struct FailuresPage<'a> {
    index: &'a Index<'a>,
    first_of_each: &'a [Option<Arc<String>>],
}

#[derive(Template)]
#[template(path = "summary.md")]
struct Summary<'a> {
    index: &'a Index<'a>,
    failures: &'a [String],
    has_lists: bool,
    heading: &'a str,
}

#[derive(Template)]
#[template(path = "report.md")]
struct ScriptPage<'a> {
    record: &'a ScriptRecord,
}

#[derive(Template)]
#[template(path = "script.md")]
struct ScriptBody<'a> {
    record: &'a ScriptRecord,
    folder: &'a str,
    heading: &'a str,
}

pub fn index(index: &Index, page: usize) -> String {
    IndexPage { index, page, heading: "##" }.to_string() + "\n"
}

/// `first_of_each` holds, for each cause, its first script's failure.
pub fn failures(index: &Index, first_of_each: &[Option<Arc<String>>]) -> String {
    FailuresPage { index, first_of_each }.to_string() + "\n"
}

pub fn summary(index: &Index, failures: &[String], has_lists: bool) -> String {
    Summary { index, failures, has_lists, heading: "###" }.to_string() + "\n"
}

pub fn script_page(record: &ScriptRecord) -> String {
    ScriptPage { record }.to_string() + "\n"
}

/// `folder` leads from the page to the script's folder; `heading` is the marker of a section.
pub fn script_body(record: &ScriptRecord, folder: &str, heading: &str) -> String {
    ScriptBody { record, folder, heading }.to_string().trim().to_owned()
}

/// A zero-width space. GitHub looks for mentions after it has undone every backslash and entity.
pub(super) const UNLINKED: &str = "&#8203;";

/// Whether `@name` or `#123` starts here, by which GitHub would notify a person or link an issue.
pub(super) fn is_reference(text: &str, at: usize) -> bool {
    let (before, rest) = text.split_at(at);
    let follows = |mark, is_start: fn(&char) -> bool| {
        rest.strip_prefix(mark).and_then(|rest| rest.chars().next()).is_some_and(|c| is_start(&c))
    };
    let is_address = before.ends_with(|c: char| c.is_ascii_alphanumeric());
    (follows('@', char::is_ascii_alphanumeric) && !is_address) || follows('#', char::is_ascii_digit)
}

/// A script's name inside an HTML element of a Markdown page.
fn in_html(name: &str) -> String {
    let html = askama::filters::escape(name, askama::filters::Html).map(|it| it.to_string());
    html.unwrap_or_default().replace('@', &format!("@{UNLINKED}"))
}

/// Makes text read as itself on one line of Markdown.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let is_in_word = || {
            text[..at].ends_with(char::is_alphanumeric)
                && text[at + 1..].starts_with(char::is_alphanumeric)
        };
        match c {
            // GitHub would make a link of a bare URL.
            ':' if text[at..].starts_with("://") => escaped.push_str("\\:"),
            '_' if is_in_word() => escaped.push(c),
            '\n' => escaped.push(' '),
            '@' if is_reference(text, at) => escaped.extend(["@", UNLINKED]),
            '#' if is_reference(text, at) => escaped.extend(["\\#", UNLINKED]),
            // An entity, unlike a backslash, also holds in a reader that looks for tags first.
            '<' => escaped.push_str("&lt;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '>' | '&' | '#' | '|' | '~' | '$' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Like `escape`, but what a message has put in backticks stays code, which reads better unrendered.
fn message(text: &str) -> String {
    let part = |(part, is_code)| if is_code { code(part) } else { escape(part) };
    prose::code_parts(text).into_iter().map(part).collect()
}

/// A code span, or else escaped text. Not for a table, where `|` would end it.
fn code(text: &str) -> String {
    let is_plain = !text.contains(['`', '<', '\n']) && text.trim() == text && !text.is_empty();
    if is_plain { format!("`{text}`") } else { escape(text) }
}

/// A code block that nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

/// The interval as a band of text, from 0% on the left to 100% on the right.
fn band(repeats: &Repeats) -> String {
    let [low, rate, high] =
        [repeats.low, repeats.rate, repeats.high].map(|it| (it / 5.0).round() as u8);
    let cell = |at| {
        if at == rate {
            '█'
        } else if (low..=high).contains(&at) {
            '▒'
        } else {
            '·'
        }
    };
    (0..=20).map(cell).collect()
}

/// Applied by askama to every value in a `.md` template; see askama.toml.
#[derive(Clone, Copy)]
pub struct Escaper;

impl askama::filters::Escaper for Escaper {
    fn write_escaped_str<W: fmt::Write>(&self, mut output: W, text: &str) -> fmt::Result {
        output.write_str(&escape(text))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser};

    use super::*;

    /// The text that a reader shows, if the Markdown is one block with no markup inside.
    fn shown(markdown: &str) -> Option<String> {
        let events: Vec<_> =
            Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
                .collect();
        let inner = events[1..events.len() - 1].iter();
        inner
            .map(|event| {
                if let Event::Text(text) | Event::Code(text) = event {
                    Some(text.replace('\u{200b}', ""))
                } else {
                    None
                }
            })
            .collect()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn escaped_text_reads_as_itself(text in r"([ -~]|&amp;|<b>|\*\*|\]\(|é){0,30}") {
            prop_assert_eq!(shown(&format!("a{}z", escape(&text))), Some(format!("a{text}z")));
        }

        #[test]
        fn a_message_loses_only_its_backticks(text in r"([ -~]|`|`a`|<b>|\*\*|\]\(|é){0,30}") {
            let shown = shown(&format!("a {} z", message(&text))).map(|text| text.replace('`', ""));
            prop_assert_eq!(shown, Some(format!("a {text} z").replace('`', "")));
        }

        #[test]
        fn fenced_text_reads_as_itself(text in r"(`|```|~~~|\n|<b>| |a){0,20}z") {
            prop_assert_eq!(shown(&fenced("text", &text)), Some(format!("{text}\n")));
        }
    }
}
