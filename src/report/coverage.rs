//! Draws a run's coverage: lcov.info, a list of files, and each one's annotated source.

use std::fmt::Write;
use std::path::Path;

use askama::Template;

use super::files::{self, ReportError};
use super::html::{Assets, SCRIPT, STYLE};
use super::ledger::Ledger;
use super::names::{COVERAGE_FOLDER, COVERAGE_HTML, COVERAGE_MD, LCOV, digest, legal_file};
use super::{ScriptFolder, links, text};
use crate::record::coverage::{CoveredFile, Total};

const MOST_ROWS: usize = 2000;
const LONGEST_LINE: usize = 400;

#[derive(Template)]
#[template(path = "coverage.html")]
struct List<'a> {
    total: &'a Total,
    files: &'a [&'a CoveredFile],
    assets: Assets<'a>,
}

#[derive(Template)]
#[template(path = "coverage.md")]
struct MarkdownList<'a> {
    total: &'a Total,
    files: &'a [&'a CoveredFile],
}

#[derive(Template)]
#[template(path = "covered-file.html")]
struct FilePage<'a> {
    file: &'a CoveredFile,
    source: &'a str,
    assets: Assets<'a>,
}

/// With no `total`, removes what was drawn before.
pub fn draw(root: &Path, total: Option<&Total>, no_html: bool) -> Result<(), ReportError> {
    let folder = ScriptFolder::new(root, COVERAGE_FOLDER, no_html);
    let mut written = vec![folder.discard()];
    let mut pages = [(LCOV, None), (COVERAGE_MD, None), (COVERAGE_HTML, None)];
    if let Some(total) = total {
        let (mut lcov, files) = (String::new(), total.worst_first());
        for file in &files {
            let copy = copy_of(file);
            // A reader of lcov.info wants each file on disk.
            if file.on_disk.is_none() {
                written.push(folder.write(&copy, text_of(file)));
            }
            let copy = folder.path().join(copy).to_string_lossy().into_owned();
            add_record(&mut lcov, file.on_disk.as_deref().unwrap_or(&copy), file);
            if let Some(source) = file.source.as_deref().filter(|_| !no_html) {
                let page = FilePage { file, source, assets: Assets::At("../") };
                written.push(folder.write(&page_of(file), page.to_string()));
            }
        }
        let files = &files[..files.len().min(MOST_ROWS)];
        pages[0].1 = Some(lcov);
        pages[1].1 = Some(MarkdownList { total, files }.to_string() + "\n");
        pages[2].1 = (!no_html).then(|| List { total, files, assets: Assets::At("") }.to_string());
    }
    written.extend(pages.map(|(name, content)| Ledger::of_run(root).put(name, content)));
    files::all(written)
}

fn add_record(lcov: &mut String, path: &str, file: &CoveredFile) {
    let _ = writeln!(lcov, "TN:\nSF:{path}");
    file.lines.iter().for_each(|(line, hits)| _ = writeln!(lcov, "DA:{line},{hits}"));
    let share = file.share();
    let _ = writeln!(lcov, "LF:{}\nLH:{}\nend_of_record", share.lines, share.covered);
}

fn id(file: &CoveredFile) -> String {
    digest(&format!("{}{}", file.path, file.digest))
}

fn page_of(file: &CoveredFile) -> String {
    format!("{}.html", id(file))
}

fn link(file: &CoveredFile) -> String {
    links::folder(COVERAGE_FOLDER) + &page_of(file)
}

fn copy_of(file: &CoveredFile) -> String {
    let name = legal_file(&format!("{}/{}", id(file), file.path));
    // A browser would run it.
    let is_markup = mime_guess::from_path(&name).first_raw().is_none_or(|kind| kind.contains("ml"));
    if is_markup { name + ".txt" } else { name }
}

/// Blank lines stand in for a text that is not kept.
fn text_of(file: &CoveredFile) -> String {
    let blank = || "\n".repeat(file.lines.last_key_value().map_or(0, |(line, _)| *line));
    file.source.as_deref().map_or_else(blank, str::to_owned)
}

fn shortened(line: &str) -> &str {
    &line[..line.floor_char_boundary(LONGEST_LINE)]
}
