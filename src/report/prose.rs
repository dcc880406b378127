//! A script's comments are Markdown. They may format text and link, and do nothing else.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::markdown;

/// The events of a comment, with raw HTML as text and without links that could run code.
fn safe_events(text: &str) -> impl Iterator<Item = Event<'_>> {
    let mut in_dropped_link = false;
    parse(text).filter_map(move |event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Some(Event::Text(html)),
        Event::Start(Tag::HtmlBlock | Tag::Heading { .. }) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock | TagEnd::Heading(_)) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        Event::Start(Tag::Link { ref dest_url, .. }) if !is_harmless(dest_url) => {
            in_dropped_link = true;
            None
        }
        Event::End(TagEnd::Link) if std::mem::take(&mut in_dropped_link) => None,
        event => Some(event),
    })
}

fn parse(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

fn is_harmless(url: &str) -> bool {
    !url.contains(':')
        || ["http://", "https://", "mailto:"].iter().any(|scheme| url.starts_with(scheme))
}

pub fn html(text: &str) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, safe_events(text));
    html
}

/// A title, without block markup around it.
pub fn inline_html(text: &str) -> String {
    let html = html(&as_heading(text));
    html.trim_end()
        .strip_prefix("<p>")
        .and_then(|inner| inner.strip_suffix("</p>"))
        .unwrap_or_default()
        .to_owned()
}

/// A title inside a control, which can hold no link.
pub fn label_html(text: &str) -> String {
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("<a [^>]*>|</a>").expect("a valid pattern"));
    LINK.replace_all(&inline_html(text), "").into_owned()
}

/// The parts of a message, and whether each stood in backticks.
pub fn code_parts(message: &str) -> Vec<(&str, bool)> {
    let is_paired = message.matches('`').count().is_multiple_of(2) && !message.contains("``");
    if !is_paired {
        return vec![(message, false)];
    }
    message.split('`').zip([false, true].into_iter().cycle()).collect()
}

/// The comment as a block quote, which closes any fence left open in it.
pub fn quoted_markdown(text: &str) -> String {
    let quote = |text: &str| {
        text.lines()
            .map(|line| format!("> {line}").trim_end().to_owned())
            .collect::<Vec<_>>()
            .join("\n")
    };
    Some(quote(text))
        .filter(|quoted| is_safe(quoted))
        .map(|quoted| without_references(&quoted))
        .unwrap_or_else(|| quote(&markdown::escape(text)))
}

pub fn inline_markdown(text: &str) -> String {
    let heading = as_heading(text);
    let is_plain =
        !heading.contains(['<', '[', ']']) && heading.matches('`').count().is_multiple_of(2);
    if is_plain {
        without_references(&heading)["# ".len()..].to_owned()
    } else {
        markdown::escape(text)
    }
}

/// Breaks up each `@name` and `#123` that is outside code and links.
fn without_references(text: &str) -> String {
    let (mut unlinked, mut copied, mut depth) = (String::new(), 0, 0);
    for (event, range) in parse(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Link { .. }) => depth += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Link) => depth -= 1,
            // An entity reads otherwise than it is written.
            Event::Text(shown) if depth == 0 && *shown == text[range.clone()] => {
                let places = shown.char_indices().map(|(at, _)| range.start + at);
                for at in places.filter(|at| markdown::is_reference(text, *at)) {
                    unlinked.extend([&text[copied..=at], markdown::UNLINKED]);
                    copied = at + 1;
                }
            }
            _ => {}
        }
    }
    unlinked + &text[copied..]
}

fn as_heading(text: &str) -> String {
    format!("# {}", text.replace('\n', " "))
}

/// Whether a Markdown reader can be given the text as it is.
fn is_safe(text: &str) -> bool {
    // A link definition would reach beyond this comment.
    parse(text).reference_definitions().iter().next().is_none() && parse(text).eq(safe_events(text))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn formatting_and_web_links_are_kept() {
        let text = "**Bold** `<b>` [docs](https://example.com)";
        let expected = r#"<strong>Bold</strong> <code>&lt;b&gt;</code> <a href="https://example.com">docs</a>"#;
        assert_eq!(inline_html(text), expected);
        assert_eq!(quoted_markdown(text), format!("> {text}"));
        assert_eq!(inline_html("1. Log\nin"), "1. Log in");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_comment_brings_in_markup_or_code(
            text in r"(<img src=x>|<script>|<!--|\[a\]|\(javascript:x\)|<javascript:x>|: javascript:x|!|`|```|\\|\||\n| |\t|a){0,10}",
        ) {
            let as_markdown = format!("## {}\n\n{}\n\nafter", inline_markdown(&text), quoted_markdown(&text));
            let mut rendered = String::new();
            pulldown_cmark::html::push_html(&mut rendered, parse(&as_markdown));
            prop_assert!(rendered.ends_with("<p>after</p>\n"));
            for page in [rendered, html(&text), inline_html(&text)] {
                for markup in ["<img", "<script", "<!--", "href=\"javascript"] {
                    prop_assert!(!page.contains(markup), "{}", page);
                }
            }
        }
    }
}
