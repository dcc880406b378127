//! Puts the command table into words, for a terminal and for docs/commands.md.

use std::fmt::Write;

use super::condition::CONDITIONS;
use super::{Command, FAMILIES, group, hint, table};
use crate::script::Dialect;

fn first_sentence(about: &str) -> &str {
    about.split_inclusive(". ").next().unwrap_or(about).trim_end()
}

/// Every command and condition, a line each.
pub fn overview() -> String {
    let mut text = String::new();
    for (family, commands) in FAMILIES {
        let _ = writeln!(text, "{family}:");
        for command in commands {
            let _ = writeln!(text, "  {:<18}{}", command.name, first_sentence(command.about));
        }
        text.push('\n');
    }
    text.push_str("Conditions:\n");
    for condition in CONDITIONS {
        let _ = writeln!(text, "  {:<18}{}", condition.usage(), condition.about);
    }
    text
}

/// All about one command, or one `[condition]`.
pub fn describe(name: &str) -> Result<String, String> {
    if name == "main.cdp" {
        return Ok(main_cdp_table());
    } else if let Some(bracketed) = name.strip_prefix('[') {
        let condition =
            super::condition::find(bracketed.split([':', ']']).next().unwrap_or_default())?;
        return Ok(format!("{}\n\n{}\n", condition.usage(), condition.about));
    }
    let describe = |command: &Command| {
        let example = command.example.replace('\n', "\n    ");
        format!(
            "{}\n\n{}{}\n\nExample:\n    {example}\n",
            command.usage(),
            command.about,
            aliases(command)
        )
    };
    let texts: Vec<_> = group(Dialect::Native, name).map(describe).collect();
    if texts.is_empty() {
        Err(format!("unknown command `{name}`; {}", hint(Dialect::Native, name)))
    } else {
        Ok(texts.join("\n"))
    }
}

fn main_cdp_table() -> String {
    let row = |command: &Command| {
        format!("| `{}` | {}{} |\n", command.usage(), command.about, aliases(command))
    };
    "| Command | Does |\n|---|---|\n".to_owned()
        + &String::from_iter(table(Dialect::MainCdp).map(row))
}

fn aliases(command: &Command) -> String {
    match command.aliases {
        [] => String::new(),
        aliases => format!(" Also written `{}`.", aliases.join("`, `")),
    }
}

pub fn reference_page() -> String {
    let mut page = "# Commands\n\n\
        <!-- Generated from the command table by `cargo xtask docs`. -->\n\n\
        `cdptest help COMMAND` prints the same text. [The language](language.md) explains lines, variables and waiting.\n\
        LOC is a [locator](locators.md), and DUR a duration such as `250ms`, `1.5s` or `1m30s`.\n"
        .to_owned();
    for (family, commands) in FAMILIES {
        let _ = writeln!(page, "\n## {family}");
        for command in commands {
            let (usage, about, example) = (command.usage(), command.about, command.example);
            let _ = writeln!(
                page,
                "\n### `{usage}`\n\n{about}{}\n\n```text\n{example}\n```",
                aliases(command)
            );
        }
    }
    page.push_str("\n## Conditions\n\n| Condition | True when |\n|---|---|\n");
    for condition in CONDITIONS {
        let _ = writeln!(page, "| `{}` | {} |", condition.usage(), condition.about);
    }
    page + "\n## The `main.cdp` dialect\n\nThese are all the commands of [such an archive](from-go.md#the-maincdp-dialect).\n\n"
        + &main_cdp_table()
}
