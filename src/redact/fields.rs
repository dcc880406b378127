//! Finds credentials by where they stand, when nobody declared them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Span, decode, is_sensitive};

fn compile<const N: usize>(patterns: [&str; N]) -> [Regex; N] {
    patterns.map(|pattern| Regex::new(pattern).expect("a valid pattern"))
}

/// In each, the first group is a credential.
static CREDENTIALS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    compile([
        r#"(?i-u:authorization|cookie):[ \t]*([^ \t\n][^\n]*)"#,
        r"(?:Bearer|Basic) ([A-Za-z0-9+/._~-]{7,}(?:[0-9=]|[a-z][A-Z])[A-Za-z0-9+/._~=-]*)",
        r"://[^/:@ \t\n]*:([^/ \t\n]+)@",
    ])
});

/// In each, the first group is a field's name, and the next that matches is its value.
static FIELDS: LazyLock<[Regex; 9]> = LazyLock::new(|| {
    compile([
        r#"(?:^|[?&;#"' \t\n])([A-Za-z0-9_.%\[\]-]+)=(?:'([^'\n]+)|"([^"\n]+)|([^?&;#"'<> \t\n]+))"#,
        r#""([A-Za-z0-9_.-]+)"[ \t]*:[ \t]*(?:"((?:[^"\\\n]|\\.)+)"|(-?[0-9]+)|\[[ \t]*("[^\]\n]*")[ \t]*\])"#,
        // A header. The dash tells `X-Api-Key: ...` from prose such as `Password: too short`.
        r#"([A-Za-z]+(?:-[A-Za-z]+)+): +([^'"\n]+)"#,
        // A part of a multipart form.
        r#"name="([A-Za-z0-9_.\[\]-]+)"\r?\n\r?\n([^\r\n]+)"#,
        // A hidden field, or a token in a page's head.
        r#"name=["']?([A-Za-z0-9_.\[\]-]+)[^<>]*?[ \t\n"'](?:value|content)=(?:"([^"]+)"|'([^']+)'|([^"'<> \t\n]+))"#,
        // JSON inside a JSON string.
        r#"\\"([A-Za-z0-9_.-]+)\\"[ \t]*:[ \t]*(?:\\"([^"\n]+)\\"|(-?[0-9]+)|\[([^\]\n]+)\])"#,
        // An object as JavaScript, Python, Ruby and Rust print it.
        r#"([A-Za-z0-9_.-]+)(?:'?:|['"]? ?=>) ?(?:Some\(|\[ ?)?(?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`)"#,
        // An XML element. A name with a dash is one of HTML's, such as `cookie-banner`.
        r"<([A-Za-z0-9_:]+)(?: [^<>]*)?>([^<>\n]+)</",
        // A flag of a command.
        r#"(?:^|[ '"])--([A-Za-z_-]+) +([^- \t\n'"][^ \t\n'"]*)"#,
    ])
});

/// A hidden field whose value comes before its name, which is the last group.
static VALUE_FIRST: LazyLock<[Regex; 1]> = LazyLock::new(|| {
    compile([
        r#"[ \t\n](?:value|content)=(?:"([^"]+)"|'([^']+)'|([^"'<> \t\n]+))[^<>]*?name=["']?([A-Za-z0-9_.\[\]-]+)"#,
    ])
});

/// A line without any of these has neither a sensitive field nor an escape.
pub static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
    let names = "token|secret|passw|cookie|[-_]key|(?:private|api)key|[-_]api|authoriz|credential|bearer |basic ";
    Regex::new(&format!(r"(?i-u:{names})|@|%[[:xdigit:]]|\\|&[#a-z]+[0-9a-fA-F]*;"))
        .expect("a valid pattern")
});

pub fn find<'a>(text: &str) -> impl Iterator<Item = Span<'a>> {
    let credentials = CREDENTIALS
        .iter()
        .flat_map(|pattern| pattern.captures_iter(text))
        .filter_map(|found| found.get(1));
    let fields = FIELDS.iter().flat_map(|pattern| sensitive_values(pattern, text));
    let turned = VALUE_FIRST[0].captures_iter(text).filter(|found| is_sensitive(&found[4]));
    let turned = turned.filter_map(|found| found.iter().skip(1).flatten().next());
    let values = credentials.chain(turned).map(|value| value.range());
    values.chain(fields).chain(nested(text)).map(|range| Span { range, name: None })
}

/// A harmless field's value is searched as well, as in `href="/reset?token=x"`.
fn sensitive_values(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    /// Fields that each reach to the end of a huge line must not take quadratic time.
    const MOST_PASSES: usize = 6;
    let (mut values, mut at, mut allowance) = (Vec::new(), 0, MOST_PASSES * text.len());
    let mut groups = pattern.capture_locations();
    while let Some(whole) = pattern.captures_read_at(&mut groups, text, at) {
        let mut found =
            (1..groups.len()).filter_map(|group| groups.get(group)).map(|(start, end)| start..end);
        let Some((name, value)) = found.next().zip(found.next()) else { break };
        allowance = allowance.saturating_sub(whole.len());
        at = whole.end();
        if is_sensitive(&text[name.clone()]) {
            values.push(value);
        } else if allowance > 0 {
            at = name.end;
        }
    }
    values
}

/// Also finds those inside an encoded value, such as the URL to return to after a login.
pub fn find_in_all_readings<'a>(text: &str) -> Vec<Span<'a>> {
    let mut found = Vec::new();
    decode::search_unescaped(text, &mut found, &|reading, found| found.extend(find(reading)));
    found
}

/// The strings and numbers, at any depth, of each JSON object or array that has a sensitive name.
fn nested(text: &str) -> Vec<Range<usize>> {
    static JSON: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        compile([
            r#""([A-Za-z0-9_.-]+)"[ \t]*:[ \t\n]*[\[{]"#,
            // What is no JSON ends the search, so a text that was cut hides nothing after it.
            r#""((?:[^"\\\n]|\\.)*)"?([ \t]*:)?|(-?[0-9][0-9.eE+-]*)|true|false|null|[^, \t\r\n]"#,
        ])
    });
    let [opening, token] = &*JSON;
    let (mut values, mut at) = (Vec::new(), 0);
    while let Some(found) = opening.captures_at(text, at) {
        at = found.get_match().end();
        let mut depth = usize::from(is_sensitive(&found[1]));
        while let Some(next) = (depth > 0).then(|| token.captures_at(text, at)).flatten() {
            at = next.get_match().end();
            match (next.get(1).or(next.get(3)), &next[0]) {
                (Some(_), _) if next.get(2).is_some() => {}
                (Some(value), _) => values.extend(Some(value.range()).filter(|it| !it.is_empty())),
                (None, "{" | "[") => depth += 1,
                (None, "}" | "]") => depth -= 1,
                (None, "true" | "false" | "null") => {}
                (None, _) => depth = 0,
            }
        }
    }
    values
}

/// Whether a field's value in a script is just `$NAME` or `${NAME}`, which gives nothing away.
pub fn is_reference(value: &str) -> bool {
    static REFERENCE: LazyLock<[Regex; 1]> =
        LazyLock::new(|| compile([r"^\$(?:[A-Z_]+[0-9]?|[a-z_]+|\{[A-Za-z0-9_]+\})$"]));
    REFERENCE[0].is_match(value)
}
