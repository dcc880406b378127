//! The Markdown pages.

use std::fmt;

use askama::Template;

use super::index::Index;
use super::{links, prose, text};
use crate::record::ScriptRecord;

#[derive(Template)]
#[template(path = "index.md")]
struct IndexPage<'a> {
    index: &'a Index<'a>,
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

pub fn index(index: &Index) -> String {
    IndexPage { index }.to_string() + "\n"
}

pub fn script_page(record: &ScriptRecord) -> String {
    ScriptPage { record }.to_string() + "\n"
}

/// `folder` leads from the page to the script's folder; `heading` is the marker of a section.
pub fn script_body(record: &ScriptRecord, folder: &str, heading: &str) -> String {
    ScriptBody { record, folder, heading }.to_string().trim().to_owned()
}

/// Makes text read as itself on one line of Markdown.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => escaped.push(' '),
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

/// A code block that nothing in `text` can close.
fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_end_matches('\n'))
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
            .map(|event| if let Event::Text(text) = event { Some(text.as_ref()) } else { None })
            .collect()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn escaped_text_reads_as_itself(text in r"([ -~]|&amp;|<b>|\*\*|\]\(|é){0,30}") {
            prop_assert_eq!(shown(&format!("a{}z", escape(&text))), Some(format!("a{text}z")));
        }

        #[test]
        fn fenced_text_reads_as_itself(text in r"(`|```|~~~|\n|<b>| |a){0,20}z") {
            prop_assert_eq!(shown(&fenced(&text)), Some(format!("{text}\n")));
        }
    }
}
