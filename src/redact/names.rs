//! Which names are sensitive, and which inherited variables may be shown.

use std::collections::HashSet;
use std::sync::LazyLock;

use globset::{Glob, GlobMatcher};

/// Whether a variable, header or field of this name is taken to hold a credential.
pub fn is_sensitive(name: &str) -> bool {
    const PARTS: [&str; 10] = [
        "TOKEN",
        "SECRET",
        "PASSWORD",
        "PASSWD",
        "COOKIE",
        "PRIVATE_KEY",
        "PRIVATEKEY",
        "APIKEY",
        "AUTHORIZATION",
        "CREDENTIAL",
    ];
    // A form's `user[api_key]` ends in a bracket.
    let name = name.trim_end_matches([']', '[']).to_uppercase().replace('-', "_");
    PARTS.iter().any(|part| name.contains(part)) || name.ends_with("_KEY") || name.ends_with("_API")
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
        static HARMLESS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
            let lines = include_str!("harmless.list").lines().filter(|line| !line.starts_with('#'));
            lines.flat_map(str::split_whitespace).collect()
        });
        HARMLESS.contains(name)
            || self.names.iter().any(|allowed| allowed == name)
            || (!is_sensitive(name)
                && self.wildcards.iter().any(|wildcard| wildcard.is_match(name)))
    }
}
