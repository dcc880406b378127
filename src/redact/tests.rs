use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

const SPARINGLY: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

fn knowing(value: &str) -> Redactor {
    Redactor::default().with(&[Secret::new("S", value)])
}

fn masked(redactor: &Redactor, text: &str) -> String {
    redactor.clean(text).to_string()
}

fn json(text: &str) -> String {
    let quoted = serde_json::to_string(text).unwrap();
    quoted[1..quoted.len() - 1].to_owned()
}

fn percent(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[test]
fn only_exact_names_are_allowed_and_wildcards_spare_sensitive_ones() {
    let mut allowlist = Allowlist::default();
    assert!(allowlist.allows("PATH") && allowlist.allows("GITHUB_SHA"));
    for name in ["CARGO_REGISTRY_TOKEN", "GITHUB_TOKEN", "github_pat", "path", "Shells", "#"] {
        assert!(!allowlist.allows(name), "{name}");
    }
    allowlist.add("*").unwrap();
    allowlist.add("PUBLIC_KEY").unwrap();
    assert!(allowlist.allows("APP_MODE") && allowlist.allows("PUBLIC_KEY"));
    for name in
        ["a_token", "MySecret", "PASSWORD1", "COOKIE", "PRIVATE_KEY_PEM", "ssh_key", "MAPS_API"]
    {
        assert!(!allowlist.allows(name), "{name}");
    }
}

#[test]
fn unused_private_values_are_masked_from_eight_characters() {
    let variables = BTreeMap::from(
        [("A", "12345678"), ("B", "seven77"), ("HOME", "/home/someone")]
            .map(|(k, v)| (k.to_owned(), v.to_owned())),
    );
    let redactor = Redactor::for_environment(&variables, &Allowlist::default());
    assert_eq!(
        masked(&redactor, "x12345678y seven77 /home/someone"),
        "x[redacted:A]y seven77 /home/someone"
    );
}

#[test]
fn short_values_are_masked_as_words_or_where_expanded() {
    assert_eq!(masked(&knowing("4711"), "pin=4711, 147110"), "pin=[redacted:S], 147110");
    assert_eq!(masked(&knowing("471"), "pin 471"), "pin 471");
    let expanded =
        Redactor::default().with_expanded(&[Secret::new("S", "471"), Secret::new("E", "")]);
    assert_eq!(masked(&expanded, "x471y"), "x[redacted:S]y");
}

#[test]
fn overlapping_secrets_leave_nothing_of_either() {
    let secrets = [
        Secret::new("A", "abcdefgh"),
        Secret::new("B", "efghijkl"),
        Secret::new("C", "abcdefghij"),
    ];
    assert_eq!(masked(&Redactor::default().with(&secrets), "<abcdefghijkl>"), "<[redacted:C]>");
}

#[test]
fn colour_codes_neither_show_nor_hide_a_secret() {
    assert_eq!(
        masked(&knowing("hunter2!!"), "\x1b[31mhunt\x1b[0mer2!!\x07\0 ok\x1b"),
        "[redacted:S] ok"
    );
}

#[test]
fn a_value_of_several_lines_is_masked_line_by_line() {
    let redactor = knowing("first line\r\nsecond line\r\nend\r\n");
    assert_eq!(masked(&redactor, "matched: second line"), "matched: [redacted:S]");
    let source = redactor.clean_source("a\nfirst line\nsecond line\nend\nb\n", &[]);
    assert_eq!(source.lines().collect::<Vec<_>>(), ["a", "[redacted:S]", "", "", "b"]);
}

#[test]
fn the_lines_after_a_long_secret_stay_apart() {
    let secret = "0123456789abcdefgh";
    assert_eq!(masked(&knowing(secret), &format!("{secret}\n\nnext")), "[redacted:S]\n\nnext");
}

#[test]
fn wrapped_and_latin1_base64_are_found() {
    let encoded = STANDARD.encode(format!("{}wrapped-secret-value", "x".repeat(50)));
    let text = masked(
        &knowing("wrapped-secret-value"),
        &format!("{}\n{}", &encoded[..76], &encoded[76..]),
    );
    assert_eq!(text, format!("{}[redacted:S]==", &encoded[..66]));
    assert_eq!(masked(&knowing("pässwörd1"), &STANDARD.encode(b"p\xe4ssw\xf6rd1")), "[redacted:S]");
}

#[test]
fn what_a_page_or_a_snapshot_makes_of_a_secret_is_found() {
    for (secret, text) in [
        ("Zebra's  Walrus", "Zebra''s Walrus".to_owned()),
        ("Sésame/open+99", "S%E9same/open+99".to_owned()),
        ("Sésame/open+99", STANDARD_NO_PAD.encode("S%C3%A9same%2Fopen%2B99")),
        ("say \"friend\"", STANDARD_NO_PAD.encode(json("say \"friend\""))),
    ] {
        assert_eq!(masked(&knowing(secret), &text), "[redacted:S]");
    }
}

#[test]
fn undeclared_credentials_are_masked_by_their_place() {
    for (text, expected) in [
        ("/a?access_token=abc&page=2#x", "/a?access_token=[redacted]&page=2#x"),
        ("/in?next=/a?token=abc", "/in?next=/a?token=[redacted]"),
        ("user=al&password=p%40ss", "user=al&password=[redacted]"),
        (
            r#"{"apiKey": "a\"b", "pin_token":12, "n":"x"}"#,
            r#"{"apiKey": "[redacted]", "pin_token":[redacted], "n":"x"}"#,
        ),
        (r#"{"body":"{\"password\":\"abc\"}"}"#, r#"{"body":"{\"password\":\"[redacted]\"}"}"#),
        ("/in?next=%2Fa%3Ftoken%3Dabc%26n%3D1", "/in?next=%2Fa%3Ftoken%3D[redacted]%26n%3D1"),
        (
            r#"{"password":{"old":"a}","new":[1,null,{"x":"c"}]},"n":"x"}"#,
            r#"{"password":{"old":"[redacted]","new":[[redacted],null,{"x":"[redacted]"}]},"n":"x"}"#,
        ),
        (
            r#""{\"secrets\":{\"a\":\"b\"},\"n\":1}""#,
            r#""{\"secrets\":{\"a\":\"[redacted]\"},\"n\":1}""#,
        ),
        (
            "\"token\": {\n \"a\": \"cut\nGET \"/next\"",
            "\"token\": {\n \"a\": \"[redacted]\nGET \"/next\"",
        ),
        ("token=0123456789abcdefg\nnext", "token=[redacted]\nnext"),
        (r#"<a href="/r?n=1&amp;token=abc">"#, r#"<a href="/r?n=1&amp;token=[redacted]">"#),
        ("Content-Type: a, X-Api-Key: abc", "Content-Type: a, X-Api-Key: [redacted]"),
        (
            "user[api_key]=a&user%5Bapi_key%5D=b",
            "user[api_key]=[redacted]&user%5Bapi_key%5D=[redacted]",
        ),
        (r#"{"password"=>"abc"}"#, r#"{"password"=>"[redacted]"}"#),
        ("{'password': ['abc']}", "{'password': ['[redacted]']}"),
        ("{ password: `a'\"c` }", "{ password: `[redacted]` }"),
        ("<w:Password T='x'>abc</w:Password>", "<w:Password T='x'>[redacted]</w:Password>"),
        (r#"{"set-cookie":["a=b"]}"#, r#"{"set-cookie":[[redacted]]}"#),
        ("Authorization: Digest x y\nnext", "Authorization: [redacted]\nnext"),
        ("set-cookie: id=1; Path=/", "set-cookie: [redacted]"),
        ("--header 'X-Api-Key: abc' /y", "--header 'X-Api-Key: [redacted]' /y"),
        ("sent Basic dXNlcjpwYXNz", "sent Basic [redacted]"),
        ("postgres://app:p@ss@db/x", "postgres://app:[redacted]@db/x"),
    ] {
        assert_eq!(masked(&Redactor::default(), text), expected);
    }
    for text in [
        "Basic information",
        "Password: too short",
        "input[name=password]",
        "<cookie-banner>We use some</cookie-banner>",
        "http://host:80/a@b",
        "TOKEN=[redacted]",
    ] {
        assert_eq!(masked(&Redactor::default(), text), text);
    }
}

#[test]
fn names_are_matched_by_their_words() {
    let sensitive = "pwd pass passphrase jwt session sig accessKey X-Auth DB_PASS user[pass] dbPwd2 PassWord \
        JSESSIONID session_id csrfmiddlewaretoken X-Amz-Signature STRIPE_KEY xAPIKey PRIVATE_KEY_PEM";
    for name in sensitive.split(' ') {
        assert!(is_sensitive(name) && is_credential(name, "k3y-x"), "{name}");
    }
    let harmless = "compass bypass passenger pass_rate sort_key groupKey key keyboard author design \
        signal session_count secretary tokenizer api SSH_AUTH_SOCK";
    for name in harmless.split(' ') {
        assert!(!is_sensitive(name) && !is_credential(name, "k3y-x"), "{name}");
    }
    assert!(!is_credential("PWD", "/home") && is_credential("PWD", "tiger"));
}

#[test]
fn what_is_said_of_a_credential_is_none() {
    for text in [
        "Authorization: required",
        "<p>Cookie: we use 3 of them, to sign you in.</p><a id=x1>",
        r#"{"errors":{"password":["is too short"],"token":"ist abgelaufen"}}"#,
        r#"{"password":["This field may not be empty."]}"#,
        r#""{\"errors\":{\"password\":[\"can't be blank\",\"is weak\"]}}""#,
        "{ errors: { password: 'required' } }",
        r#"{"session":{"user":"ada@example.com","seats":12},"token_type":"Bearer"}"#,
        "/in?session=expired&region_key=north",
        "if (token === 'comma') passwordLabel = 'Your password'",
    ] {
        assert_eq!(masked(&Redactor::default(), text), text);
    }
    for (text, secret) in [
        ("Authorization: Bearer sesame", "sesame"),
        ("Authorization: x7Kq", "x7Kq"),
        ("Cookie: theme=dark", "dark"),
        (r#"{"password":"this is my phrase"}"#, "phrase"),
        (r#"{"password":["horse battery staple"]}"#, "horse"),
        (r#"{"errors":[],"password":"required"}"#, "required"),
        (r#"{"errors":[{"input":{"password":"sesame"}}]}"#, "sesame"),
        (r#"{"session":{"id":"a81f-03bc-77d2-9e4a","token":{"a":"sesame"}}}"#, "sesame"),
        (r#"{"session":{"id":"a81f-03bc-77d2-9e4a"}}"#, "03bc"),
        ("MY_KEY=sesame", "sesame"),
        ("let api_key: &str = \"sesame\";", "sesame"),
    ] {
        assert!(!masked(&Redactor::default(), text).contains(secret), "{text}");
    }
}

#[test]
fn a_part_of_a_random_value_is_masked_and_a_word_of_another_is_not() {
    assert_eq!(masked(&knowing("sk_9fT2xQ7mB4kLw8Rz"), "sk_9fT2xQ7mB…"), "sk_[redacted:S]…");
    assert_eq!(masked(&knowing("SuperSecretPassword123"), "Password"), "Password");
}

#[test]
fn a_listing_keeps_references_and_loses_literals() {
    let source = "navigate /?token=$github_pat&secret=abc\nfill x a'b'c\n";
    let listing = Redactor::default().clean_source(source, &[(2, 7..12)]);
    assert_eq!(&*listing, "navigate /?token=$github_pat&secret=[redacted]\nfill x [redacted]\n");
}

#[test]
fn a_cut_keeps_both_ends() {
    let text = Redactor::default().clean(&"é".repeat(100)).cut(9);
    assert_eq!(&*text, "ééé[... 192 bytes cut ...]é");
}

const NOISE: &str = r#"(%[cCeEf23][0-9aA]|\\u[dD0][8c0]3d|\\|&#x?[0-9]{1,7};|&amp;|[é😀\n\r\t\x00"'=:;?&@<> ]|\x1b\[3?|\x1b\]|token|name=|value=|Bearer |Cookie: |://|\[redacted|[A-Za-z0-9+/]{16}\n){0,14}"#;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_encoding_of_a_secret_is_masked_whole(secret in "[!-~][ -~é😀]{6,24}[!-~]") {
        let ascii_json: String = secret.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect();
        let html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('\'', "&#x27;");
        for encoded in [
            secret.clone(),
            percent(&secret),
            percent(&secret).replace("%20", "+"),
            utf8_percent_encode(&secret, SPARINGLY).to_string(),
            json(&secret),
            json(&percent(&json(&secret))),
            percent(&percent(&secret)),
            regex::escape(&secret),
            ascii_json,
            html,
        ] {
            prop_assert_eq!(masked(&knowing(&secret), &format!("«{encoded}»")), "«[redacted:S]»");
        }
    }

    #[test]
    fn base64_shows_nothing_that_depends_on_the_secret(
        first in "[a-z]{12}", second in "[ -~]{10}", before in "[A-Z]{0,5}", after in "[A-Z]{0,5}",
    ) {
        for alphabet in [STANDARD, URL_SAFE_NO_PAD] {
            let [one, other] = [first.clone(), format!("<{second}>")]
                .map(|secret| masked(&knowing(&secret), &alphabet.encode(format!("{before}{secret}{after}"))));
            prop_assert!(one.contains("[redacted:S]"));
            prop_assert_eq!(one, other);
        }
    }

    #[test]
    fn a_secret_is_masked_whatever_stands_around_it(
        secret in "[A-Za-z0-9]{4}[ -~é😀]{0,8}[A-Za-z0-9]{4}", before in NOISE, after in NOISE, form in 0..3_usize,
    ) {
        let shown = [secret.clone(), percent(&secret), json(&secret)][form].clone();
        let (redactor, text) = (knowing(&secret), format!("{before} {shown} {after}"));
        let source = redactor.clean_source(&text, &[]);
        for masked in [redactor.clean(&text), redactor.clean_whole(&text), redactor.clean_code(&text).0, source] {
            prop_assert!(!masked.contains(&shown), "{}", &*masked);
        }
        prop_assert!(redactor.places(&text, true).iter().all(|(place, _)| text.get(place.clone()).is_some()));
    }

    #[test]
    fn a_secret_is_masked_wherever_it_is_split(
        pieces in prop::collection::vec(("[G-Z]{2,5}", "(</?b>|<i class=x>|<!-- -->|\u{200b}|\u{ad}|&shy;|&#8203;| |\n){1,2}"), 4..8),
    ) {
        let secret: String = pieces.iter().map(|(piece, _)| piece.as_str()).collect();
        let text: String = pieces.iter().flat_map(|(piece, joint)| [piece.as_str(), joint]).collect();
        let redactor = Redactor::default().with(&[Secret::new("s", secret)]);
        let masked = masked(&redactor, &text);
        prop_assert!(!masked.contains(char::is_uppercase), "{}", masked);
    }

    #[test]
    fn any_text_can_be_masked(text in r#"(%[cCeE23][0-9aA]|%[89a][0-9]|\\ud83d|\\u00e9|\\|&#233;|&amp;|é|\n|"|=| ){0,40}"#) {
        prop_assert!(!masked(&knowing("éééé éééé"), &text).contains("éééé éééé"));
        let listing = knowing("éééé").clean_source(&text, &[]);
        prop_assert_eq!(listing.matches('\n').count(), text.matches('\n').count());
    }
}
