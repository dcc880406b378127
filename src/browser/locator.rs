//! How a script names an element. The page does the finding, in page/locate.js.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::script::nearest;

/// The concrete roles of WAI-ARIA 1.3.
const ROLES: &str = "alert alertdialog application article banner blockquote button caption cell checkbox code \
    columnheader combobox comment complementary contentinfo definition deletion dialog document emphasis feed figure \
    form generic grid gridcell group heading image insertion link list listbox listitem log main mark marquee math \
    menu menubar menuitem menuitemcheckbox menuitemradio meter navigation note option paragraph progressbar radio \
    radiogroup region row rowgroup rowheader scrollbar search searchbox sectionfooter sectionheader separator slider \
    spinbutton status strong subscript suggestion superscript switch tab table tablist tabpanel term textbox time \
    timer toolbar tooltip tree treegrid treeitem";
/// Starts the spelling of a ref. No script can write it.
const REF: char = '\0';
const OTHER_PREFIXES: [&str; 8] =
    ["role", "label", "text", "placeholder", "testid", "xpath", "css", "nth"];

/// The default stands for the whole document.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Locator {
    /// As written.
    pub(super) text: String,
    pub(super) parts: Vec<Part>,
    #[serde(skip)]
    wants_roles: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Part {
    Css {
        value: String,
    },
    Xpath {
        value: String,
    },
    Role {
        role: String,
        value: Option<String>,
    },
    Label {
        value: String,
    },
    Text {
        value: String,
    },
    Placeholder {
        value: String,
    },
    Testid {
        value: String,
    },
    Nth {
        index: i32,
    },
    /// Of a `main.cdp` snapshot.
    Ref {
        role: String,
        value: String,
        index: usize,
    },
}

impl FromStr for Locator {
    type Err = String;

    fn from_str(text: &str) -> Result<Locator, String> {
        if let Some(Ok(parts)) = text.strip_prefix(REF).map(serde_json::from_str) {
            return Ok(Locator::of_ref(parts));
        }
        let parts: Vec<Part> = text.split(" >> ").map(str::parse).collect::<Result<_, _>>()?;
        if matches!(parts[0], Part::Nth { .. }) {
            return Err("`nth=` needs something before it, as in 'li >> nth=2'".to_owned());
        }
        Ok(Locator { text: text.to_owned(), parts, wants_roles: false })
    }
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Part, String> {
        let is_prefix = |prefix: &str| {
            !prefix.is_empty() && prefix.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
        };
        let (prefix, rest) = text
            .trim()
            .split_once('=')
            .filter(|(prefix, _)| is_prefix(prefix))
            .unwrap_or(("css", text.trim()));
        let value = rest.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(match prefix {
            _ if value.is_empty() => return Err(format!("the locator `{text}` is empty")),
            "css" if rest.starts_with("coord:") => {
                return Err("only `click`, `dblclick`, `hover` and `drag` take a point".to_owned());
            }
            "xpath" => Part::Xpath { value: rest.to_owned() },
            _ if prefix != "css"
                && value.starts_with('"')
                && value.ends_with('"')
                && value.matches('"').count() == 2 =>
            {
                return Err(format!(
                    "double quotes would be part of the name; write '{prefix}={}'",
                    value.trim_matches('"')
                ));
            }
            "css" => Part::Css { value: rest.to_owned() },
            "label" => Part::Label { value },
            "text" => Part::Text { value },
            "placeholder" => Part::Placeholder { value },
            "testid" => Part::Testid { value },
            "nth" => Part::Nth {
                index: value
                    .parse()
                    .map_err(|_| format!("`{value}` is not a position; the first is 0"))?,
            },
            "role" => Part::Role { role: role(&value)?, value: None },
            other => Part::Role { role: role(other)?, value: Some(value) },
        })
    }
}

fn role(name: &str) -> Result<String, String> {
    match name {
        "img" => Ok("image".to_owned()),
        _ if name.starts_with("doc-")
            || name.starts_with("graphics-")
            || ROLES.split(' ').any(|role| role == name) =>
        {
            Ok(name.to_owned())
        }
        _ => {
            let hint = nearest(name, ROLES.split(' ').chain(OTHER_PREFIXES))
                .map(|meant| format!("; did you mean `{meant}`?"));
            Err(format!(
                "`{name}` is neither an ARIA role nor a kind of locator{}",
                hint.unwrap_or_default()
            ))
        }
    }
}

impl Locator {
    /// A role, a name, and a position among those that have both.
    pub(super) fn of_ref((role, value, index): (String, String, usize)) -> Locator {
        Locator {
            text: format!("{role} \"{value}\""),
            parts: vec![Part::Ref { role, value, index }],
            wants_roles: false,
        }
    }

    /// What parses into this.
    pub fn spelling(&self) -> String {
        match &self.parts[..] {
            [Part::Ref { role, value, index }] => {
                format!("{REF}{}", serde_json::json!([role, value, index]))
            }
            _ => self.text.clone(),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The element names in those CSS parts of `text` that have no `css=` before them.
    pub fn bare_tags(text: &str) -> Vec<String> {
        static NOT_TAGS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"\\.|\[("[^"]*"|'[^']*'|[^\]])*\]|\(.*\)"#).expect("a valid pattern")
        });
        let is_bare =
            |part: &&str| matches!(part.parse(), Ok(Part::Css { value }) if value == part.trim());
        let is_name = |name: &&str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        };
        let mut tags = Vec::new();
        for part in text.split(" >> ").filter(is_bare) {
            let selector = NOT_TAGS.replace_all(part, ":");
            let compounds = selector.split([' ', '>', '+', '~', ',']);
            let names =
                compounds.filter_map(|each| each.split(['.', '#', ':', '*', '|', '&']).next());
            tags.extend(names.filter(is_name).map(str::to_owned));
        }
        tags
    }

    pub fn is_css(&self) -> bool {
        matches!(self.parts[..], [Part::Css { .. }])
    }

    pub(super) fn needs_roles(&self) -> bool {
        self.wants_roles || self.parts.iter().any(|part| matches!(part, Part::Role { .. }))
    }

    /// For a call that reads roles, whatever the locator is.
    pub(super) fn with_roles(self) -> Locator {
        Locator { wants_roles: true, ..self }
    }
}

/// How alike two locators read, from 0 to a little over 1. The same name under another role is
/// nearer than a similar name under the same.
pub(super) fn likeness(one: &str, other: &str) -> f64 {
    let [(kind, name), (other_kind, other_name)] = [one, other].map(|text| {
        let (kind, name) = text.split_once('=').unwrap_or(("", text));
        (kind, name.trim_start_matches(['#', '.']).to_lowercase())
    });
    strsim::sorensen_dice(&name, &other_name) + if kind == other_kind { 0.1 } else { 0.0 }
}

/// Where the mouse goes.
pub enum Target {
    Element(Locator),
    Point(Point),
}

/// In CSS pixels of a viewport.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Target, String> {
        let Some(pair) = text.strip_prefix("coord:") else {
            return text.parse().map(Target::Element);
        };
        let number = |text: &str| {
            text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
        };
        let point =
            pair.split_once(',').and_then(|(x, y)| Some(Point { x: number(x)?, y: number(y)? }));
        point
            .map(Target::Point)
            .ok_or_else(|| format!("`{text}` is not a point; write it like coord:120,40.5"))
    }
}
