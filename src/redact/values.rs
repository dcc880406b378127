//! Tells by its looks whether a value is ordinary text or may be a token.

use super::{LONG, has_chars};

/// A longer run of letters is several words, as a passphrase is.
const LONGEST_WORD: usize = 13;
/// What a form says of a field that it refuses.
const COMPLAINTS: &str = "required invalid incorrect missing expired must cannot can't should \
    blank too mismatch";

/// A word or a small number, which a page may well show by chance: `admin`, `Welcome`, `1234`.
pub fn is_plain(value: &str) -> bool {
    let is_short = !has_chars(value, LONG);
    let is_one_case = value.chars().skip(1).all(char::is_lowercase)
        || (is_short && value.chars().all(char::is_uppercase));
    let is_word = value.chars().all(char::is_alphabetic)
        && !has_chars(value, LONGEST_WORD + 1)
        && is_one_case
        && can_be_spoken(&value.to_lowercase());
    is_word || (is_short && value.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Few runs of random letters pass this.
fn can_be_spoken(word: &str) -> bool {
    let is_vowel = |letter: char| "aeiouy".contains(letter) || !letter.is_ascii();
    let mut pairs = word.chars().zip(word.chars().skip(1));
    4 * word.matches(is_vowel).count() + 1 >= word.chars().count()
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
        && !pairs.any(|(first, next)| match first {
            'q' => next != 'u',
            'j' | 'v' | 'z' => !is_vowel(next) && next != first,
            _ => false,
        })
}

/// Words, small numbers and punctuation, and nothing else.
pub fn is_prose(text: &str) -> bool {
    let is_word = |part: &str| {
        let is_spelt = part.chars().skip(1).all(|letter| !letter.is_uppercase());
        is_plain(part) || (is_spelt && part.chars().all(char::is_alphabetic) && text.contains(' '))
    };
    let words = text.split_whitespace().map(|word| word.trim_matches(|c| ".,;:!?()".contains(c)));
    words.flat_map(|word| word.split(['\'', '’'])).all(is_word)
}

/// Prose that starts with a capital. A passphrase seldom does.
pub fn is_sentence(text: &str) -> bool {
    text.starts_with(char::is_uppercase) && text.contains(' ') && is_prose(text)
}

/// Whether it reads like `is too short` or `Enter a password.`
pub fn is_complaint(text: &str) -> bool {
    let text_of_words = text.to_lowercase();
    let mut words = text_of_words.split([' ', '.', ',']);
    (is_prose(text) && words.any(|word| COMPLAINTS.split(' ').any(|each| each == word)))
        || (is_sentence(text) && text.ends_with('.'))
}

/// Whether a value that was found under a sensitive name can be masked wherever else it shows,
/// without hiding words, code, addresses or dates.
pub fn is_token(value: &str) -> bool {
    const LONGEST: usize = 8 << 10;
    const LEAST_WITHOUT_DIGIT: usize = 12;
    let is_date = value.get(..10).is_some_and(|start| start.parse::<jiff::civil::Date>().is_ok())
        && value.get(4..5) == Some("-");
    let is_distinct = value.contains(|c: char| c.is_ascii_digit())
        || (has_chars(value, LEAST_WITHOUT_DIGIT) && !value.contains('.') && !is_plain(value));
    has_chars(value, LONG)
        && value.len() <= LONGEST
        && is_distinct
        && !is_date
        && !value.starts_with(['/', '$'])
        && !value.contains("://")
        && !value.contains(|c: char| c.is_whitespace() || "(){}[]<>\"".contains(c))
}

/// In code, a value without a digit is mostly a name.
pub fn is_token_in_code(value: &str) -> bool {
    is_token(value) && value.contains(|c: char| c.is_ascii_digit())
}

/// The stretches of letters and digits that are so mixed that no part of one shows by chance.
pub fn random_stretches(value: &str) -> impl Iterator<Item = &str> {
    const LEAST: usize = 16;
    let is_mixed = |stretch: &&str| {
        let changes = stretch.as_bytes().windows(2).filter(|two| {
            two[0].is_ascii_digit() != two[1].is_ascii_digit()
                || (two[0].is_ascii_lowercase() && two[1].is_ascii_uppercase())
        });
        stretch.len() >= LEAST && 4 * changes.count() >= stretch.len()
    };
    value.split(|c: char| !c.is_ascii_alphanumeric()).filter(is_mixed)
}
