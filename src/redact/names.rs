//! Which names are sensitive, and which inherited variables may be shown.

use std::collections::HashSet;
use std::sync::LazyLock;

use globset::{Glob, GlobMatcher};
use regex::Regex;

use super::values;

/// No other word holds these by chance, so they count inside one too: `csrfmiddlewaretoken`.
const PARTS: &str = "TOKEN SECRET PASSWORD PASSWD PASSPHRASE PASSCODE COOKIE CREDENTIAL \
    AUTHORIZATION APIKEY PRIVATEKEY ACCESSKEY SESSIONID SESSID";
const LOOKALIKES: &str = "TOKENIZ TOKENIS SECRETAR SECRETLY PASSWORDLESS";
/// These count only as the last word: `DB_PASS`, but neither `compass` nor `pass_rate`.
const LAST: &str = "PWD PW PASS JWT CSRF XSRF OTP";
const LAST_AND_VAGUE: &str = "SESSION SID SIG SIGNATURE AUTH API";
/// What follows the last word and leaves its meaning as it is.
const TRAILING: &str = "ID HASH VALUE CODE HEADER CONFIRM CONFIRMATION";
/// A last word that makes the value a remark on a credential: `token_type`.
const REMARKS: &str = "TYPE NAME LABEL HINT MESSAGE ERROR ERRORS PLACEHOLDER TITLE STATUS STATE \
    STRENGTH POLICY MODE METHOD";
/// What comes before `KEY` in the name of one that unlocks something, and of one that does not.
const UNLOCKING: &str = "API ACCESS PRIVATE APP AUTH CLIENT ENCRYPTION LICENSE LICENCE MASTER \
    RECOVERY SESSION SIGNING SSH";
const INDEXING: &str = "SORT ORDER GROUP FILTER SEARCH QUERY CACHE FOREIGN PARTITION ROW COLUMN \
    INDEX LOOKUP MAP ITEM FIELD TRANSLATION MESSAGE LABEL PROJECT ISSUE ALT CTRL META SHIFT HOT";

/// Matches in every sensitive name, and is far quicker than taking a name apart.
pub(super) static HINT: LazyLock<Regex> = LazyLock::new(|| {
    let long = "token|secret|pass|cookie|credential|auth|key|api|sess|jwt|[cx]srf";
    let ends = TRAILING.replace(' ', "|");
    Regex::new(&format!(r"(?i-u:{long}|(?:pwd?|otp|sid|sig|signature)(?:\b|[0-9_]|{ends}))"))
        .expect("a valid pattern")
});

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Harmless,
    /// A credential, unless it is a plain word: `session=expired`.
    Vague,
    Credential,
}

impl Meaning {
    pub fn of(name: &str) -> Meaning {
        if !HINT.is_match(name) {
            return Meaning::Harmless;
        }
        let words = words(name);
        let is = |word: &str, list: &str| list.split(' ').any(|each| each == word);
        let whole =
            LOOKALIKES.split(' ').fold(name.to_uppercase(), |it, word| it.replace(word, " "));
        let is_key = |two: &[String]| two[1] == "KEY" && is(&two[0], UNLOCKING);
        if PARTS.split(' ').any(|part| whole.contains(part)) || words.windows(2).any(is_key) {
            let is_remark = words.last().is_some_and(|last| is(last, REMARKS));
            return if is_remark { Meaning::Vague } else { Meaning::Credential };
        }
        match (&words[..], words.iter().rfind(|word| !is(word, TRAILING))) {
            ([.., kind, key], _) if key == "KEY" && is(kind, INDEXING) => Meaning::Harmless,
            // In capitals it is a setting, and not a field of some data.
            ([_, .., last], _) if is(last, "KEY API") && !name.contains(char::is_lowercase) => {
                Meaning::Credential
            }
            ([_, .., key], _) if key == "KEY" => Meaning::Vague,
            ([only], _) if only == "API" => Meaning::Harmless,
            (_, Some(last)) if is(last, LAST) => Meaning::Credential,
            (_, Some(last)) if is(last, LAST_AND_VAGUE) => Meaning::Vague,
            _ => Meaning::Harmless,
        }
    }
}

/// In capitals. `X-Api-Key`, `xAPIKey` and `x[api_key2]` have the same three.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let (mut before, mut letters) = (' ', name.chars().peekable());
    while let Some(letter) = letters.next() {
        let is_hump = letter.is_uppercase()
            && (before.is_lowercase() || letters.peek().is_some_and(|next| next.is_lowercase()));
        match words.last_mut() {
            _ if !letter.is_alphabetic() => {}
            Some(word) if before.is_alphabetic() && !is_hump => word.extend(letter.to_uppercase()),
            _ => words.push(letter.to_uppercase().collect()),
        }
        before = letter;
    }
    words
}

/// Whether a variable, header or field of this name may hold a credential.
pub fn is_sensitive(name: &str) -> bool {
    !is_harmless(name) && Meaning::of(name) != Meaning::Harmless
}

/// Whether this value, under this name, is taken for a credential.
pub fn is_credential(name: &str, value: &str) -> bool {
    match Meaning::of(name) {
        Meaning::Harmless => false,
        // `PWD` is a folder to a shell, and a password to a database.
        _ if is_harmless(name) && value.starts_with('/') => false,
        Meaning::Vague => !values::is_plain(value) && !values::is_sentence(value),
        Meaning::Credential => true,
    }
}

/// Whether a locator says that its field is for a password: `#pwd`, `label=New password`.
pub(super) fn names_password(locator: &str) -> bool {
    ["passw", "passphrase"].iter().any(|part| locator.to_lowercase().contains(part))
        || words(locator).last().is_some_and(|last| last == "PWD")
}

fn is_harmless(name: &str) -> bool {
    static HARMLESS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let lines = include_str!("harmless.list").lines().filter(|line| !line.starts_with('#'));
        lines.flat_map(str::split_whitespace).collect()
    });
    HARMLESS.contains(name)
}

/// The inherited variables that are not private.
#[derive(Clone, Default)]
pub struct Allowlist {
    names: Vec<String>,
    wildcards: Vec<GlobMatcher>,
}

impl Allowlist {
    /// Allows one more name, or those that match a pattern with `*`.
    pub fn add(&mut self, pattern: &str) -> Result<(), String> {
        if pattern.contains('*') {
            self.wildcards
                .push(Glob::new(pattern).map_err(|error| error.to_string())?.compile_matcher());
        } else {
            self.names.push(pattern.to_owned());
        }
        Ok(())
    }

    pub fn allows(&self, name: &str) -> bool {
        is_harmless(name)
            || self.names.iter().any(|allowed| allowed == name)
            || (!is_sensitive(name)
                && self.wildcards.iter().any(|wildcard| wildcard.is_match(name)))
    }
}
