//! Scripts write patterns in RE2's syntax. This bridges its differences from the regex crate's.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::bytes::{Regex, RegexBuilder};

const MOST_KEPT: usize = 64;

/// A pattern in which `^` and `$` match at each line.
pub fn lines(pattern: &str) -> Result<Arc<Regex>, String> {
    // Each is needed when its line is checked, rehearsed and run.
    static RECENT: Mutex<BTreeMap<String, Arc<Regex>>> = Mutex::new(BTreeMap::new());
    let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = recent().get(pattern) {
        return Ok(known.clone());
    }
    let (compiled, mut recent) = (Arc::new(compile(pattern, true)?), recent());
    if recent.len() >= MOST_KEPT {
        recent.clear();
    }
    recent.insert(pattern.to_owned(), compiled.clone());
    Ok(compiled)
}

/// Refuses a pattern for lines that does not compile, or whose outcome is the same for any text.
pub fn check(pattern: &str) -> Result<(), String> {
    let regex = lines(pattern)?;
    let is_unanchored = matches!(pattern.trim_matches(['^', '$']), ".*" | "(?s).*")
        || !pattern.contains(['^', '$', '\\']);
    let matches_between = || regex.find(b"\x01").is_some_and(|found| found.is_empty());
    if pattern.is_empty() {
        return Err(
            "the pattern is empty, so it matches anything; `^$` matches an empty line".to_owned()
        );
    } else if regex.is_match(b"") && (is_unanchored || matches_between()) {
        return Err("the pattern matches any text, since all of it is optional".to_owned());
    }
    match misplaced_anchor(&translate(pattern)) {
        Some('$') => Err(
            "`$` means the end of a line, so nothing can follow it. Write `\\$` for the sign, and a variable outside the quotes"
                .to_owned(),
        ),
        Some(_) => Err("`^` means the start of a line, so nothing can come before it. Write `\\^` for the sign".to_owned()),
        None => Ok(()),
    }
}

/// A `$` before, or a `^` after, something that must be there and cannot be a line's end.
fn misplaced_anchor(translated: &str) -> Option<char> {
    static TOKEN: LazyLock<regex::Regex> = LazyLock::new(|| {
        let token =
            r"(?s)\(\?[a-zA-Z-]*[:)]|(?:\\.|\[\^?\]?(?:\\.|\[[^\]]*\]|[^\]])*\]|.)(?:[?*]|\{0)?";
        regex::Regex::new(token).expect("a valid pattern")
    });
    let is_text = |token: &str| match token.strip_prefix('\\') {
        Some(escaped) => {
            escaped.len() == 1 && escaped.starts_with(|c: char| c.is_ascii_punctuation())
        }
        None if token.chars().count() == 1 => {
            !token.starts_with(['\n', '(', ')', '|', '^', '$', '+', '?', '*', '{', '}'])
        }
        None => matches!(token, "[0-9]" | "[0-9A-Za-z_]"),
    };
    if !translated.trim_start_matches('^').trim_end_matches('$').contains(['^', '$']) {
        return None;
    }
    let tokens = Vec::from_iter(TOKEN.find_iter(translated).map(|token| token.as_str()));
    tokens.windows(2).find_map(|pair| match pair {
        ["$", after] if is_text(after) => Some('$'),
        [before, "^"] if is_text(before) => Some('^'),
        _ => None,
    })
}

/// A pattern in which `^` and `$` match at the ends of the text.
pub fn whole(pattern: &str) -> Result<Regex, String> {
    compile(pattern, false)
}

fn compile(pattern: &str, multi_line: bool) -> Result<Regex, String> {
    RegexBuilder::new(&translate(pattern)).multi_line(multi_line).build().map_err(|error| {
        let error = error.to_string();
        format!("the pattern is not valid: {}", error.rsplit("error: ").next().unwrap_or_default())
    })
}

fn translate(pattern: &str) -> String {
    let mut translated = String::new();
    let mut rest = pattern;
    // Where the members of the open character class begin in `translated`.
    let mut class: Option<usize> = None;
    while let Some(c) = rest.chars().next() {
        let up_to = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let (len, replacement) = match (c, class) {
            ('\\', _) => match rest[1..].chars().next() {
                Some('Q') => (
                    up_to(r"\E"),
                    Some(regex::escape(rest[2..up_to(r"\E").max(2)].trim_end_matches(r"\E"))),
                ),
                Some('p' | 'P' | 'x') if rest[2..].starts_with('{') => (up_to("}"), None),
                Some(escaped) => (1 + escaped.len_utf8(), ascii_escape(escaped).map(str::to_owned)),
                None => (1, None),
            },
            ('[', None) => {
                let len = if rest.starts_with("[^") { 2 } else { 1 };
                class = Some(translated.len() + len);
                (len, None)
            }
            ('[', Some(_)) if rest.starts_with("[:") && rest.contains(":]") => (up_to(":]"), None),
            (']', Some(start)) if start < translated.len() => {
                class = None;
                (1, None)
            }
            ('[' | '&' | '~', Some(_)) => (1, Some(format!("\\{c}"))),
            // A read gives a space for each of these.
            ('\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}', None) => {
                (c.len_utf8(), Some(format!("[ {c}]")))
            }
            ('{', None) if !is_repetition(rest) => (1, Some(r"\{".to_owned())),
            _ => (c.len_utf8(), None),
        };
        translated.push_str(replacement.as_deref().unwrap_or(&rest[..len]));
        rest = &rest[len..];
    }
    translated
}

fn ascii_escape(escaped: char) -> Option<&'static str> {
    Some(match escaped {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        'w' => "[0-9A-Za-z_]",
        'W' => "[^0-9A-Za-z_]",
        's' => r"[\t\n\f\r ]",
        'S' => r"[^\t\n\f\r ]",
        'b' => r"(?-u:\b)",
        'B' => r"(?-u:\B)",
        '<' => "<",
        '>' => ">",
        _ => return None,
    })
}

fn is_repetition(text: &str) -> bool {
    text[1..].split_once('}').is_some_and(|(counts, _)| {
        counts.starts_with(|c: char| c.is_ascii_digit())
            && counts.replacen(',', "", 1).chars().all(|c| c.is_ascii_digit())
    })
}

/// A pattern for a whole text, with `*`, `?` and `[a-z]`. Wildcards do not cross `/`.
pub fn glob(glob: &str) -> Result<Regex, String> {
    let mut pattern = String::new();
    let mut in_class = false;
    let mut chars = glob.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => pattern.push_str(&regex::escape(
                &chars.next().ok_or("the glob ends in a backslash")?.to_string(),
            )),
            '*' if !in_class => pattern.push_str("[^/]*"),
            '?' if !in_class => pattern.push_str("[^/]"),
            '[' | ']' if in_class == (c == ']') => {
                in_class = !in_class;
                pattern.push(c);
            }
            '^' | '-' if in_class => pattern.push(c),
            _ => pattern.push_str(&regex::escape(&c.to_string())),
        }
    }
    whole(&format!("^{pattern}$"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_re2() {
        for (pattern, yes, no) in [
            (r#"^{"a":\d{2}}$"#, r#"{"a":12}"#, r#"{"a":١٢}"#),
            (r"a{,2}", "a{,2}", "aa"),
            (r"\<b\>", "<b>", "b"),
            (r"^[[\]&&]+$", "[&]", "a"),
            (r"^[]a]$", "]", "b"),
            (r"^[^\s[:digit:]]$", "\u{a0}", "1"),
            (r"\Qa.b\E+", "a.bb", "axb"),
            (r"\p{Greek}\x{e9}", "αé", "aé"),
        ] {
            let compiled = lines(pattern).unwrap();
            assert!(
                compiled.is_match(yes.as_bytes()) && !compiled.is_match(no.as_bytes()),
                "{pattern}"
            );
        }
        assert_eq!(lines("a(").unwrap_err(), "the pattern is not valid: unclosed group");
    }

    #[test]
    fn a_pattern_with_one_outcome_is_refused() {
        for wrong in
            ["", "a|", "x?", ".*", "^.*$", "$5.00", "Total: $\\d+", "ok|$USD", "2^8", "(?i)$ 5"]
        {
            assert!(check(wrong).is_err(), "{wrong}");
        }
        for right in [
            "^$", r"\$5", "[$]5", "[^$]a", r"a$\n^b", r"a$\s*^b", "(a$|^b)", r"a$\r?", "a$ ?",
            "(?m)^a", "(?i:^a)", "^[^,]*$", r"\A\n\z", r"[\d$]5", r"\Q$5\E", "a ?^b",
        ] {
            assert_eq!(check(right), Ok(()), "{right}");
        }
    }

    #[test]
    fn globs_match_the_whole_text() {
        let compiled = glob("Caf? [a-c]* (1)").unwrap();
        assert!(compiled.is_match("Café bar (1)".as_bytes()));
        assert!(!compiled.is_match(b"Cafe b/r (1)") && !compiled.is_match(b"Cafe bar (1)!"));
        assert!(glob("[a").is_err());
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_pattern_compiles_or_is_refused(text in r"[\\QEpx{}\[\]:^é1,]{0,10}") {
            proptest::prop_assert!(lines(&regex::escape(&text)).unwrap().is_match(text.as_bytes()));
            if let Err(message) = lines(&text) {
                proptest::prop_assert!(!message.contains('\n'));
            }
        }
    }
}
