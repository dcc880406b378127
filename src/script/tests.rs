use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn line(text: &str) -> Line {
    Line::parse(1, text).unwrap().unwrap()
}

fn literals(text: &str) -> Vec<String> {
    line(text).arguments.iter().map(|word| word.literal().unwrap()).collect()
}

fn variable(name: &str, default: Option<&str>) -> Piece {
    Piece::Variable(Reference { name: name.into(), default: default.map(Into::into) })
}

#[test]
fn quotes_group_words_and_nothing_else_is_special() {
    assert_eq!(
        literals(r#"echo a'b c'd '' 'it''s' "x y" \n"#),
        ["ab cd", "", "it's", "\"x", "y\"", "\\n"]
    );
    assert_eq!(literals("echo\ta\rb ^a$ $( '$X'"), ["a", "b", "^a$", "$(", "$X"]);
}

#[test]
fn a_hash_starts_a_comment_only_at_the_start_of_a_word() {
    assert_eq!(literals("navigate /app#/done '#id' # why"), ["/app#/done", "#id"]);
    assert_eq!(line("click #go").cut_selector, Some(6..9));
    assert_eq!(Line::parse(1, "  # indented"), Ok(None));
}

#[test]
fn variables_end_where_their_name_ends() {
    assert_eq!(
        line("echo $A:$B%20${C:-x y}$12").arguments[0].pieces,
        [
            variable("A", None),
            Piece::Bare(":".into()),
            variable("B", None),
            Piece::Bare("%20".into()),
            variable("C", Some("x y")),
            variable("1", None),
            Piece::Bare("2".into()),
        ]
    );
}

#[test]
fn prefixes_come_in_any_order() {
    let parsed = line("[element:a[href] #id] ! [!title 'My page'] [root] exec x ! &");
    let conditions: Vec<_> = parsed
        .conditions
        .iter()
        .map(|c| (c.negated, c.name.as_str(), c.suffix.as_deref()))
        .collect();
    assert_eq!(
        conditions,
        [
            (false, "element", Some("a[href] #id")),
            (true, "title", Some("My page")),
            (false, "root", None)
        ]
    );
    assert_eq!((parsed.expectation, parsed.background), (Expectation::Failure, true));
    assert_eq!(parsed.arguments.len(), 2);
    assert!(!line("echo '&'").background);
}

#[test]
fn syntax_errors_point_at_their_place() {
    for (text, span, message) in [
        ("echo 'open", 5..6, "never closed"),
        ("echo ${A", 5..6, "never closed"),
        ("echo ${}", 5..6, "names no variable"),
        ("[root echo", 0..1, "never closed"),
        ("! ? echo", 2..3, "one `!` or `?`"),
        ("! [root]", 0..8, "must follow"),
    ] {
        let error = Line::parse(1, text).unwrap_err();
        assert_eq!(error.span, span, "{text}");
        assert!(error.message.contains(message), "{text}: {}", error.message);
    }
}

#[test]
fn an_archive_has_members_and_sections() {
    let script = Script::parse(
        b"# a\n# b\necho\n\n# c\n--  x/y.txt  --\n# kept\n-- empty --\n-- z --\nlast",
    );
    let members: Vec<_> =
        script.members.iter().map(|m| (m.name.as_str(), m.content.as_str())).collect();
    assert_eq!(members, [("x/y.txt", "# kept\n"), ("empty", ""), ("z", "last\n")]);
    assert_eq!(
        script.comments,
        [Comment { first_line: 1, last_line: 2 }, Comment { first_line: 5, last_line: 5 }]
    );
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let clean = Script::parse(b"# a\necho x\n-- f --\ny\n");
    let saved = Script::parse("\u{feff}# a\r\necho x\r\n-- f --\r\ny".as_bytes());
    assert_eq!(
        (saved.lines, saved.members, saved.comments),
        (clean.lines, clean.members, clean.comments)
    );
}

#[test]
fn unreadable_files_name_the_cause() {
    for (bytes, line, message) in [
        (&b"echo a\necho \xe9\n"[..], 2, "not UTF-8"),
        (b"e\0c\0h\0o\0", 1, "not UTF-8"),
        (b"echo a\rstdout b\r", 1, "bare CR"),
        (&vec![b'\n'; MAX_BYTES + 1], 1, "16 MiB"),
    ] {
        let error = &Script::parse(bytes).diagnostics[0];
        assert!(error.line == line && error.message.contains(message), "{error:?}");
    }
}

#[test]
fn durations_need_a_unit() {
    for (text, millis) in
        [("0", 0), ("250ms", 250), ("1.5s", 1500), (".5s", 500), ("1m30s", 90_000), ("2000µs", 2)]
    {
        assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)));
    }
    for text in ["5", "", "-1s", "fast", "1d", "9999999h"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}

const ARGUMENTS: &str = r"([ \t!?#$&'{}\[\]()*+:=,.\\é😀aX019-]| >> |nth=|coord:|button=|xpath=|-count=|--timeout |--blur |--format |A_TOKEN=|password |\$\{X:-|1e999|99999999999999999999|ms|h|\\[dpQxu]|\r|\u{85}|\u{1b}\[){0,12}";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn quoted_words_come_back_unchanged(words in prop::collection::vec("[^\n]{0,12}", 0..6)) {
        let quoted: Vec<_> = words.iter().map(|word| format!("'{}'", word.replace('\'', "''"))).collect();
        prop_assert_eq!(literals(&format!("echo {}", quoted.join(" "))), words);
    }

    /// From the bytes to the report's text, as `cdptest check` goes.
    #[test]
    fn any_script_can_be_checked_and_its_mistakes_shown(
        lines in prop::collection::vec((any::<prop::sample::Index>(), ARGUMENTS), 0..5),
        is_main_cdp: bool,
        junk in prop::collection::vec(any::<u8>(), 0..3),
    ) {
        use crate::record::{Draft, DraftFailure};
        let names = Vec::from_iter(crate::command::command_names().chain(["assert text", "mouse", "!", "[", "#", "--"]));
        let names = Vec::from_iter(names.into_iter().filter(|name| *name != "source"));
        let text = String::from_iter(lines.iter().map(|(name, rest)| format!("{} {rest}\n", name.get(&names))));
        let text = format!("{}{text}", if is_main_cdp { "-- main.cdp --\n" } else { "" });
        Script::parse_plain(text.as_bytes());
        Script::parse(&[text.as_bytes(), &junk].concat()).help("a");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let (_, plan) = crate::command::Plans::check(file.path(), Default::default());
        let mut draft = Draft::new("a", "a");
        draft.failures = plan.mistakes.iter().cloned().map(DraftFailure::from).collect();
        let declared = crate::redact::declared_in(&plan.script, |_| None);
        draft.secret_literals.insert(None, declared.literals);
        let record = draft.mask(&plan.script, &crate::redact::Redactor::default().with(&declared.secrets));
        prop_assert_eq!(crate::report::text::failures(&record).is_empty(), plan.mistakes.is_empty());
    }

    #[test]
    fn every_span_lies_in_its_line(text in r"([ \t\r\n!?#$&'{}\[\]:\\é😀a-]|-- |:-){0,60}") {
        let script = Script::parse(text.as_bytes());
        let lines: Vec<_> = script.source.split('\n').collect();
        for error in &script.diagnostics {
            prop_assert!(lines[error.line - 1].get(error.span.clone()).is_some());
        }
        for line in &script.lines {
            for word in &line.arguments {
                prop_assert!(lines[line.number - 1].get(word.span.clone()).is_some());
            }
        }
    }
}
