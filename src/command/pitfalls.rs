//! Refuses a check that is written so that it could never fail.

use std::sync::LazyLock;

use regex::Regex;

use super::binding::Bound;
use super::{Command, Purpose, Run};
use crate::browser::Locator;
use crate::script::{Diagnostic, Dialect, Expectation, Line, Piece, Word};

/// The elements of HTML, SVG and MathML. A custom one has a hyphen in its name.
const ELEMENTS: &str = "a abbr address area article aside audio b base bdi bdo big blockquote body br button \
    canvas caption center cite code col colgroup data datalist dd del details dfn dialog div dl dt em embed \
    fieldset figcaption figure font footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i \
    iframe img input ins kbd label legend li link main map mark marquee menu meta meter nav noscript object ol \
    optgroup option output p picture pre progress q rp rt ruby s samp script search section select \
    selectedcontent slot small source span strike strong style sub summary sup table tbody td template textarea \
    tfoot th thead time title tr track tt u ul var video wbr \
    svg animate circle clippath defs desc ellipse filter foreignobject g image line lineargradient marker mask \
    path pattern polygon polyline radialgradient rect stop switch symbol text textpath tspan use \
    math mfrac mi mn mo mover mroot mrow msqrt msub msubsup msup mtable mtd mtext mtr munder";

/// What is wrong, and what to write.
type Pitfall = (String, String);

pub fn check(
    line: &Line,
    command: &Command,
    bound: &[Bound],
    dialect: Dialect,
) -> Result<(), Diagnostic> {
    let wrong =
        |span, (message, help): Pitfall| Diagnostic::new(line.number, span, message).help(help);
    if command.purpose == Purpose::Checks || matches!(command.run, Run::Read(_)) {
        cut_off(line).map_or(Ok(()), |(span, pitfall)| Err(wrong(span, pitfall)))?;
    }
    let looks_like_variable = |name: &str| !name.contains(|c: char| c.is_ascii_lowercase());
    for each in sought(line, command, bound) {
        let pitfall = quoted_variable(&each.word, looks_like_variable).or_else(|| {
            if each.name == "LOC" { no_element(&each.word, dialect) } else { double_quoted(each) }
        });
        pitfall.map_or(Ok(()), |pitfall| Err(wrong(each.word.span.clone(), pitfall)))?;
    }
    Ok(())
}

/// The same when the line is reached, and it is known which variables are set.
pub fn check_variables(
    line: &Line,
    command: &Command,
    bound: &[Bound],
    is_set: impl Fn(&str) -> bool,
) -> Result<(), String> {
    let found = sought(line, command, bound).find_map(|each| quoted_variable(&each.word, &is_set));
    found.map_or(Ok(()), |(message, help)| Err(format!("{message}; {help}")))
}

/// The words that say what to look for, on a line that may pass by finding nothing.
fn sought<'a>(
    line: &Line,
    command: &Command,
    bound: &'a [Bound],
) -> impl Iterator<Item = &'a Bound> {
    let is_negated = line.expectation == Expectation::Failure;
    let is_check = is_negated && command.purpose == Purpose::Checks;
    let has_locator = is_negated || command.accepts_no_match;
    bound.iter().filter(move |each| match each.name {
        "LOC" => has_locator,
        "PATTERN" | "TEXT" | "PATH" | "NAME" | "URLPART" => is_check,
        _ => false,
    })
}

/// `stdout Order #1234` looks for `Order` alone.
fn cut_off(line: &Line) -> Option<(std::ops::Range<usize>, Pitfall)> {
    let span = line.cut_selector.clone().filter(|_| line.is_cut_short)?;
    let ends_bare = !matches!(line.arguments.last()?.pieces.last()?, Piece::Quoted(_));
    let message = "this `#` starts a comment, so only what comes before it would be checked";
    let help = "put the whole text in 'single quotes', or a space after the `#` of a comment";
    ends_bare.then(|| (span, (message.to_owned(), help.to_owned())))
}

fn quoted_variable(word: &Word, is_variable: impl Fn(&str) -> bool) -> Option<Pitfall> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|[^\\])\$\{?([A-Za-z_][0-9A-Za-z_]*)").expect("a valid pattern")
    });
    let quoted = word.pieces.iter().filter_map(|piece| match piece {
        Piece::Quoted(text) if text.contains('$') => Some(text),
        _ => None,
    });
    let mut names =
        quoted.flat_map(|text| REFERENCE.captures_iter(text)).map(|it| it[1].to_owned());
    let name = names.find(|name| is_variable(name))?;
    Some((
        format!("quotes keep `${name}` as it is, so this would find nothing"),
        format!(
            "close the quotes before a variable, as in 'text '${name}. If the text has a dollar \
             sign, close them after it, as in '$'{name}"
        ),
    ))
}

fn double_quoted(Bound { word, name, .. }: &Bound) -> Option<Pitfall> {
    let is_closed = matches!(word.pieces.last()?, Piece::Bare(end) if end.ends_with('"'));
    let count =
        |piece: &Piece| if let Piece::Bare(text) = piece { text.matches('"').count() } else { 0 };
    // A text that takes the rest of the line has its closing quote in a later word.
    let is_whole = match word.pieces.iter().map(count).sum() {
        1 => *name == "TEXT",
        quotes => quotes == 2 && is_closed,
    };
    (word.bare_prefix().starts_with('"') && is_whole).then(|| {
        (
            "double quotes are part of what is looked for, so this would find nothing".to_owned(),
            "write 'single quotes'; if the text has the double quotes, put single ones around them"
                .to_owned(),
        )
    })
}

/// `wait-not-visible Alert` looks for an element `<alert>`.
fn no_element(word: &Word, dialect: Dialect) -> Option<Pitfall> {
    // There a word may be a ref such as `e1`, a duration, or a piece of an XPath.
    let is_word = |text: &String| {
        text.starts_with(char::is_uppercase) && text.chars().all(char::is_alphabetic)
    };
    let text = word.literal().filter(|text| dialect == Dialect::Native || is_word(text))?;
    let is_element = |name: &str| {
        let is_capitalized = name.starts_with(char::is_uppercase) && name != name.to_uppercase();
        name.contains('-')
            || (!is_capitalized
                && ELEMENTS.split(' ').any(|known| known.eq_ignore_ascii_case(name)))
    };
    let name = Locator::bare_tags(&text).into_iter().find(|name| !is_element(name))?;
    Some((
        format!("`{name}` is read as the name of an HTML element, so this would find nothing"),
        format!(
            "write 'text={name}' for a text, `role={}` for a role or `.{name}` for a class; if the \
             page has such an element, put `css=` first",
            name.to_lowercase()
        ),
    ))
}
