//! Finds credentials by where they stand, when nobody declared them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::names::{HINT, Meaning};
use super::{Span, decode, is_credential, values};

/// Fields that each reach to the end of a huge line must not take quadratic time.
const MOST_PASSES: usize = 6;

fn compile<const N: usize>(patterns: [&str; N]) -> [Regex; N] {
    patterns.map(|pattern| Regex::new(pattern).expect("a valid pattern"))
}

/// A header that holds a credential whatever its form, and its value.
static HEADER: LazyLock<[Regex; 1]> =
    LazyLock::new(|| compile([r"(?i-u:authorization|cookie):[ \t]*([^ \t\n][^\n]*)"]));

/// In each, the first group is a credential.
static CREDENTIALS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    compile([
        r"(?:Bearer|Basic) ([A-Za-z0-9+/._~-]{7,}(?:[0-9=]|[a-z][A-Z])[A-Za-z0-9+/._~=-]*)",
        r"://[^/:@ \t\n]*:([^/ \t\n]+)@",
    ])
});

/// In each, the first group is a field's name, and the next that matches is its value.
static FIELDS: LazyLock<[Regex; 10]> = LazyLock::new(|| {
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
        r#"([A-Za-z0-9_.-]+)(?:'?:|['"]? ?=>)(?: ?|\r?\n[ \t]+)(?:Some\(|\[ ?)?(?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`)"#,
        // In code: `a.b = "x"`, `a["b"] = "x"`, `b: string = "x"`, and a default as in `b || "x"`.
        r#"([A-Za-z0-9_$]+)(?:["']\])?(?:: ?[A-Za-z&' ]+)?[ \t]*(?::?=|\|\|=?|\?\?=?)[ \t\r\n]*(?:'([^'\n]+)'|"((?:[^"\\\n]|\\.)+)"|`([^`\n]+)`)"#,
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
    let others = r"(?i-u:bearer |basic )|@|%[[:xdigit:]]|\\|&[#a-z]+[0-9a-fA-F]*;";
    Regex::new(&format!("{}|{others}", HINT.as_str())).expect("a valid pattern")
});

pub fn find<'a>(text: &str) -> Vec<Span<'a>> {
    let credentials = CREDENTIALS.iter().flat_map(|pattern| pattern.captures_iter(text));
    let mut found: Vec<_> = credentials.filter_map(|it| Some(it.get(1)?.range())).collect();
    if HINT.is_match(text) {
        let headers = HEADER[0].captures_iter(text).filter_map(|found| found.get(1));
        found.extend(headers.filter(|it| !is_notice(it.as_str())).map(|it| it.range()));
        let turned = VALUE_FIRST[0].captures_iter(text).filter_map(|found| {
            let value = found.iter().skip(1).flatten().next()?;
            is_credential(&found[4], value.as_str()).then(|| value.range())
        });
        let fields = FIELDS.iter().flat_map(|pattern| sensitive_values(pattern, text));
        let fields = fields.chain(turned).chain(nested(text));
        found.extend(fields.filter(|value| !is_message(text, value)));
    }
    found.into_iter().map(|range| Span { range, name: None }).collect()
}

/// Whether what follows `Authorization:` or `Cookie:` is meant for a reader, and is no header.
fn is_notice(rest: &str) -> bool {
    const SCHEMES: [&str; 7] = ["basic", "bearer", "digest", "negotiate", "token", "apikey", "key"];
    // In markup, JSON or the role tree, the line goes on after the text.
    let text = rest.split(['<', '"', '`']).next().unwrap_or_default().trim_end_matches(['\'', ' ']);
    let has_scheme = text.split_once(' ').is_some_and(|(scheme, rest)| {
        SCHEMES.contains(&&*scheme.to_lowercase()) && !values::is_complaint(rest)
    });
    !text.is_empty() && !has_scheme && values::is_prose(text)
}

/// Whether a field's value says what is wrong with a credential, and is none itself.
fn is_message(text: &str, value: &Range<usize>) -> bool {
    let words = &text[value.clone()];
    // A list of strings is found whole, with its quotes.
    let mut each =
        words.split(['"', '\\']).filter(|it| it.contains(char::is_alphanumeric)).peekable();
    each.peek().is_some()
        && each.all(|words| match (words.contains(' '), values::is_complaint(words)) {
            (true, true) => true,
            (false, false) => false,
            _ => values::is_prose(words) && is_among_errors(&text[..value.start]),
        })
}

/// Whether an object or list that is open at the end of `before` has a name such as `errors`.
fn is_among_errors(before: &str) -> bool {
    const REACH: usize = 4 << 10;
    static NAME: LazyLock<[Regex; 1]> = LazyLock::new(|| {
        compile([r#"(?i-u:errors?|messages?|violations?|issues|problems)[\\"' :=>]*$"#])
    });
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
    let mut closed = 0;
    before.rmatch_indices(['{', '[', '}', ']']).any(|(at, bracket)| {
        closed += if matches!(bracket, "}" | "]") { 1 } else { -1 };
        let is_open = closed < 0;
        closed = closed.max(0);
        is_open && NAME[0].is_match(&before[..at])
    })
}

/// A harmless field's value is searched as well, as in `href="/reset?token=x"`.
fn sensitive_values(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    let (mut values, mut at, mut allowance) = (Vec::new(), 0, MOST_PASSES * text.len());
    let mut groups = pattern.capture_locations();
    while let Some(whole) = pattern.captures_read_at(&mut groups, text, at) {
        let mut found =
            (1..groups.len()).filter_map(|group| groups.get(group)).map(|(start, end)| start..end);
        let Some((name, value)) = found.next().zip(found.next()) else { break };
        allowance = allowance.saturating_sub(whole.len());
        at = whole.end();
        if is_credential(&text[name.clone()], &text[value.clone()]) {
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
/// Under a vague one, such as `session`, most of them are harmless, and only the tokens count.
fn nested(text: &str) -> Vec<Range<usize>> {
    static JSON: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        compile([
            r#""([A-Za-z0-9_.-]+)"[ \t]*:[ \t\n]*[\[{]"#,
            // What is no JSON ends the search, so a text that was cut hides nothing after it.
            r#""((?:[^"\\\n]|\\.)*)"?([ \t]*:)?|(-?[0-9][0-9.eE+-]*)|true|false|null|[^, \t\r\n]"#,
        ])
    });
    let [opening, token] = &*JSON;
    let (mut hidden, mut at, mut allowance) = (Vec::new(), 0, MOST_PASSES * text.len());
    while let Some(found) = opening.captures_at(text, at) {
        at = found.get_match().end();
        let (meaning, start) = (Meaning::of(&found[1]), at);
        let is_hidden = |value: &str| match meaning {
            Meaning::Vague => values::random_stretches(&value.replace('-', "")).next().is_some(),
            _ => !value.is_empty(),
        };
        let mut depth = usize::from(meaning != Meaning::Harmless);
        while let Some(next) = (depth > 0).then(|| token.captures_at(text, at)).flatten() {
            at = next.get_match().end();
            match (next.get(1).or(next.get(3)), &next[0]) {
                (Some(_), _) if next.get(2).is_some() => {}
                (Some(value), _) => hidden.extend(is_hidden(value.as_str()).then(|| value.range())),
                (None, "{" | "[") => depth += 1,
                (None, "}" | "]") => depth -= 1,
                (None, "true" | "false" | "null") => {}
                (None, _) => depth = 0,
            }
        }
        // What it holds may have a name that is not vague.
        if meaning == Meaning::Vague && allowance > at - start {
            (allowance, at) = (allowance - (at - start), start);
        }
    }
    hidden
}

/// Whether a field's value in a script is just `$NAME` or `${NAME}`, which gives nothing away.
pub fn is_reference(value: &str) -> bool {
    static REFERENCE: LazyLock<[Regex; 1]> =
        LazyLock::new(|| compile([r"^\$(?:[A-Z_]+[0-9]?|[a-z_]+|\{[A-Za-z0-9_]+\})$"]));
    REFERENCE[0].is_match(value)
}
