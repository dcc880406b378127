//! Joins the switches that hold lists. Of a switch that is given twice, Chrome reads only the last.

/// Each with what separates its items.
const LISTS: [(&str, char); 11] = [
    ("enable-features", ','),
    ("disable-features", ','),
    ("enable-blink-features", ','),
    ("disable-blink-features", ','),
    ("blink-settings", ','),
    ("host-resolver-rules", ','),
    ("unsafely-treat-insecure-origin-as-secure", ','),
    ("explicitly-allowed-ports", ','),
    ("ignore-certificate-errors-spki-list", ','),
    ("proxy-bypass-list", ';'),
    ("js-flags", ' '),
];

/// The arguments, with each list as one. Where two say different things of a feature or a
/// setting, the later holds.
pub fn merged<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let (mut merged, mut items) = (Vec::new(), Vec::<(&str, &str)>::new());
    for argument in arguments {
        let Some((switch, separator, list)) = as_list(argument) else {
            merged.push(argument.to_owned());
            continue;
        };
        for item in list.split(separator).map(str::trim).filter(|item| !item.is_empty()) {
            items.retain(|earlier| subject(*earlier) != subject((switch, item)));
            items.push((switch, item));
        }
    }
    for (switch, separator) in LISTS {
        let own = Vec::from_iter(items.iter().filter(|it| it.0 == switch).map(|it| it.1));
        let list = own.join(&separator.to_string());
        merged.extend((!own.is_empty()).then(|| format!("--{switch}={list}")));
    }
    merged
}

/// Chrome takes one dash as well as two.
fn as_list(argument: &str) -> Option<(&'static str, char, &str)> {
    let bare = argument.strip_prefix("--").or(argument.strip_prefix('-'))?;
    let (name, list) = bare.split_once('=').unwrap_or((bare, ""));
    LISTS.iter().find(|it| it.0 == name).map(|&(switch, separator)| (switch, separator, list))
}

/// What an item decides. `Name<Trial:key/value` is about a feature, and `name=value` about a setting.
fn subject<'a>((switch, item): (&'a str, &'a str)) -> (&'a str, &'a str) {
    let family = switch.trim_start_matches("enable-").trim_start_matches("disable-");
    let is_named = family.ends_with("features") || family == "blink-settings";
    let name = item.trim_start_matches('*').split(['<', '.', ':', '=']).next().filter(|_| is_named);
    (family, name.unwrap_or(item))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_joined_and_the_later_item_holds() {
        let ours = "--mute-audio --disable-features=A,B --blink-settings=x=1,y=1";
        let users = "-disable-features=C --enable-features=B:k/v --blink-settings=y=2 --lang=de";
        assert_eq!(
            merged(ours.split(' ').chain(users.split(' '))).join(" "),
            "--mute-audio --lang=de --enable-features=B:k/v --disable-features=A,C --blink-settings=x=1,y=2"
        );
    }
}
