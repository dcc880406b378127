//! Turns script and picture names into paths that are legal on Linux, macOS and Windows.

use std::collections::HashSet;

use crate::record::{Attempt, ScriptRecord};

pub const INDEX_MD: &str = "index.md";
pub const INDEX_HTML: &str = "index.html";
pub const RUN_JSON: &str = "report.json";
pub const STYLE: &str = "style.css";
pub const SCRIPT: &str = "report.js";
pub const FAILURES_MD: &str = "failures.md";
pub const LCOV: &str = "lcov.info";
pub const COVERAGE_TOTAL: &str = "coverage-total.json";
pub const COVERAGE_HTML: &str = "coverage.html";
pub const COVERAGE_MD: &str = "coverage.md";
pub const COVERAGE_FOLDER: &str = "coverage.files";
/// Marks a report folder, and is locked while its index is written.
pub const LOCK: &str = ".cdptest-report";
/// Lists the files that cdptest wrote at the top of a report folder.
pub const RUN_LEDGER: &str = ".cdptest-index-files";
pub const ROOT_FILES: [&str; 13] = [
    INDEX_MD,
    INDEX_HTML,
    RUN_JSON,
    STYLE,
    SCRIPT,
    FAILURES_MD,
    LCOV,
    COVERAGE_TOTAL,
    COVERAGE_HTML,
    COVERAGE_MD,
    COVERAGE_FOLDER,
    LOCK,
    RUN_LEDGER,
];

pub const RESULT_JSON: &str = "result.json";
pub const REPORT_MD: &str = "report.md";
pub const REPORT_HTML: &str = "report.html";
pub const LOG: &str = "commands.log";
pub const COVERAGE: &str = "coverage.json";
pub const FAILURE_MD: &str = "failure.md";
pub const CONSOLE_LOG: &str = "console.log";
pub const REQUESTS_LOG: &str = "requests.log";
pub const PAGE_TREE: &str = "page.txt";
pub const FAILURE_PICTURE: &str = "failure.png";
/// Lists the files that cdptest wrote in a script's folder, so that it removes no others.
pub const LEDGER: &str = ".cdptest-files";
pub const SCRIPT_FILES: [&str; 9] = [
    RESULT_JSON,
    REPORT_MD,
    REPORT_HTML,
    LOG,
    COVERAGE,
    FAILURE_MD,
    CONSOLE_LOG,
    REQUESTS_LOG,
    PAGE_TREE,
];

const LONGEST_PART: usize = 100;

/// The file of one page of the index, counted from 1.
pub fn index_page(page: &usize, extension: &str) -> String {
    if *page == 1 { format!("index.{extension}") } else { format!("index-{page}.{extension}") }
}

/// The files that a script's page links to at its foot.
pub fn files_of(record: &ScriptRecord) -> Vec<&'static str> {
    let files = [
        (!record.failures.is_empty(), &[FAILURE_MD][..]),
        (true, &[REPORT_MD, LOG, RESULT_JSON]),
        (record.has_full_evidence(), &[CONSOLE_LOG, REQUESTS_LOG, PAGE_TREE]),
        (record.has_coverage, &[COVERAGE]),
    ];
    files
        .into_iter()
        .filter(|(is_there, _)| *is_there)
        .flat_map(|(_, files)| files)
        .copied()
        .collect()
}

/// Whether the report has, or may come to have, a file of this name.
pub fn is_reserved(name: &str) -> bool {
    let name = name.to_lowercase();
    let page = name.strip_prefix("index-").and_then(|rest| rest.split_once('.'));
    ROOT_FILES.iter().chain(&SCRIPT_FILES).chain(&[LEDGER]).any(|ours| *ours == name)
        || page.is_some_and(|(number, kind)| {
            number.parse::<usize>().is_ok() && matches!(kind, "md" | "html")
        })
}

/// Hands out one folder a script, distinct even where letter case is ignored.
pub struct FolderNames {
    taken: HashSet<String>,
}

impl FolderNames {
    pub fn new<'a>(taken: impl IntoIterator<Item = &'a str>) -> FolderNames {
        FolderNames { taken: taken.into_iter().map(str::to_lowercase).collect() }
    }

    /// `is_usable` says whether the files that are there leave room for the script's.
    pub fn claim(&mut self, suite: &str, name: &str, is_usable: impl Fn(&str) -> bool) -> String {
        let apart_from_attempts = |(depth, part): (usize, &str)| {
            let number = part.to_lowercase().strip_prefix(Attempt::FOLDER).map(str::parse::<usize>);
            let clashes = depth > 0 && number.is_some_and(|it| it.is_ok());
            if clashes { format!("{part}-{}", digest(part)) } else { part.to_owned() }
        };
        let mut folder =
            Vec::from_iter(legal_folder(name).split('/').enumerate().map(apart_from_attempts))
                .join("/");
        while !self.taken.insert(folder.to_lowercase()) || !is_usable(&folder) {
            folder = format!("{folder}-{}", digest(&format!("{suite}/{name}")));
        }
        folder
    }
}

pub fn legal_folder(name: &str) -> String {
    name.split('/').map(|part| legal_part(part, "")).collect::<Vec<_>>().join("/")
}

/// Like a folder's name, but a changed name keeps its extension.
pub fn legal_file(name: &str) -> String {
    let (folder, file) =
        name.rsplit_once('/').map_or((None, name), |(folder, file)| (Some(folder), file));
    let extension = file.rfind('.').map(|dot| &file[dot..]);
    let extension = extension.filter(|text| {
        (2..6).contains(&text.len()) && text[1..].chars().all(|c| c.is_ascii_alphanumeric())
    });
    let file = legal_part(file, extension.unwrap_or_default());
    folder.map(legal_folder).into_iter().chain([file]).collect::<Vec<_>>().join("/")
}

fn legal_part(part: &str, extension: &str) -> String {
    let is_illegal = |c: char| c.is_control() || r#"<>:"\|?*"#.contains(c);
    let lowercase = part.to_lowercase();
    let needs_change = part.is_empty()
        || part.len() > LONGEST_PART
        || part.contains(is_illegal)
        || part.ends_with(['.', ' '])
        || is_windows_device(&lowercase)
        || is_reserved(part);
    if !needs_change {
        return part.to_owned();
    }
    let stem = part[..part.len() - extension.len()].replace(|c| c == '.' || is_illegal(c), "_");
    format!("{}-{}{extension}", &stem[..stem.floor_char_boundary(LONGEST_PART / 2)], digest(part))
}

fn is_windows_device(lowercase: &str) -> bool {
    let stem = lowercase.split('.').next().unwrap_or_default().trim_end();
    matches!(
        stem.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'1'..=b'9']
            | [b'l', b'p', b't', b'1'..=b'9']
    )
}

/// FNV-1a. Unlike the standard hasher, it is the same in every release.
pub fn digest(text: &str) -> String {
    let hash = text
        .bytes()
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{hash:08x}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::report::files::stays_inside;

    #[test]
    fn legal_names_stay_as_they_are() {
        for name in ["Login", "a+b", "shop/café 100%#", "v1.2"] {
            assert_eq!(legal_folder(name), name);
        }
    }

    #[test]
    fn reserved_names_are_changed() {
        for name in ["nul", "COM1.x", "index.md", "a/Report.html", "end.", "..", "a?b"] {
            assert_ne!(legal_folder(name), name);
        }
        assert_eq!(legal_file("a:b.png"), format!("a_b-{}.png", digest("a:b.png")));
    }

    #[test]
    fn no_script_gets_the_folder_of_anothers_attempt() {
        let mut folders = FolderNames::new([]);
        assert_eq!(
            folders.claim("", "a/attempt-1/b", |_| true),
            format!("a/attempt-1-{}/b", digest("attempt-1"))
        );
        assert_eq!(folders.claim("", "a/attempt-login", |_| true), "a/attempt-login");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_name_gives_a_short_legal_path(name in r#"[a./\\:?é😀 \n]{0,80}"#) {
            for path in [legal_folder(&name), legal_file(&name)] {
                prop_assert!(stays_inside(&path));
                prop_assert_eq!(&legal_folder(&path), &path);
            }
        }
    }
}
