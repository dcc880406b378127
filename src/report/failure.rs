//! failure.md: what is needed to mend one failure, within a fixed size.

use askama::Template;

use super::links::Files;
use super::names::{CONSOLE_LOG, LOG, PAGE_TREE, REQUESTS_LOG, RESULT_JSON};
use super::{markdown, prose, text, traffic};
use crate::record::{PageAtFailure, Request, ScriptRecord};
use crate::redact::Clean;

const LIMIT: usize = 6000;
/// The bytes that one block may take. The first with which the whole fits is used.
const ROOMS: [usize; 10] = [1800, 1400, 1100, 900, 750, 600, 450, 300, 150, 40];
const LONGEST_COMMAND: usize = 700;
const LONGEST_LINK: usize = 400;
const CUT: &str = " cut";

#[derive(Template)]
#[template(path = "failure.md")]
struct Page<'a> {
    record: &'a ScriptRecord,
    files: &'a Files<'a>,
    /// The marker of the first heading.
    heading: &'a str,
    name: String,
    prose: String,
    blocks: Vec<Block>,
    rerun: Option<&'a Clean>,
}

pub struct Block {
    pub title: &'static str,
    pub text: String,
    /// The file that holds the rest, if anything was cut.
    pub rest: Option<&'static str>,
}

pub fn page(record: &ScriptRecord, files: &Files, heading: &str) -> String {
    let mut page = String::new();
    for room in ROOMS {
        let prose = record.sections.iter().rfind(|section| !section.steps.is_empty()).map(|part| {
            Clean::of(&[&part.title, &"\n\n", &part.prose]).part(str::trim).start(room / 3)
        });
        page = Page {
            record,
            files,
            heading,
            name: shortened(&record.name, 200),
            prose: prose.map(|text| prose::quoted_markdown(&text)).unwrap_or_default(),
            blocks: blocks(record, room),
            rerun: record.rerun.as_ref().filter(|command| command.len() <= LONGEST_COMMAND),
        }
        .to_string()
            + "\n";
        if page.len() <= LIMIT {
            break;
        }
    }
    page
}

fn blocks(record: &ScriptRecord, room: usize) -> Vec<Block> {
    let explained = record.failures.iter().map(|each| text::explain(record, each, room / 2));
    let mut blocks =
        vec![Block::new("The failure", &explained.collect::<String>(), 0, 2 * room, RESULT_JSON)];
    let page = record.page_at_failure();
    blocks.extend(page.map(|page| errors(record, page, room)));
    blocks.extend(page.map(|_| requests(record, room)));
    // That there were no errors and no failed requests is evidence too.
    let mut others = vec![steps(record, room)];
    others.extend(page.map(|_| near_target(record, room)));
    let is_error = |line: &&Clean| ["error:", "uncaught:"].iter().any(|it| line.starts_with(it));
    let logged = record.console.iter().filter(|line| !is_error(line));
    let logged: String = logged.flat_map(|line| [line, "\n"]).collect();
    others.push(Block::new(
        "The console's other lines",
        &logged,
        usize::MAX,
        room / 2,
        CONSOLE_LOG,
    ));
    let server = record.failures.first().and_then(|failure| failure.server_output.as_deref());
    let title = "The app server's last lines";
    others.push(Block::new(title, server.unwrap_or_default(), usize::MAX, room, RESULT_JSON));
    blocks.extend(others.into_iter().filter(|block| !block.text.is_empty()));
    blocks
}

fn errors(record: &ScriptRecord, page: &PageAtFailure, room: usize) -> Block {
    const FRAMES: usize = 4;
    let errors = page.errors.iter().rev().map(|each| {
        let (short, whole) =
            [FRAMES, usize::MAX].map(|most| traffic::error(record, each, most)).into();
        let short = if short == whole { short } else { short + "\n    [more frames cut]" };
        shortened(&short, room * 2 / 3) + "\n"
    });
    Block::new("The page's errors, newest first", &errors.collect::<String>(), 0, room, CONSOLE_LOG)
}

fn requests(record: &ScriptRecord, room: usize) -> Block {
    let describe = |request: &Request| {
        let part = |label, text: &Option<Clean>, limit| {
            let words = text.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>();
            (!words.is_empty())
                .then(|| format!("  {label}: {}\n", shortened(&words.join(" "), limit)))
        };
        let parts =
            [part("sent", &request.body, room / 6), part("reply", &request.reply, room / 3)];
        let line = shortened(&traffic::request_line(request), room / 3) + "\n";
        parts.into_iter().flatten().fold(line, |text, part| text + &part)
    };
    let listed: String = record.troubled_requests().into_iter().map(describe).collect();
    Block::new("Failed and pending requests, newest first", &listed, 0, room, REQUESTS_LOG)
}

fn steps(record: &ScriptRecord, room: usize) -> Block {
    let mut log = String::new();
    for step in record.steps() {
        log += &format!("{:>4} | {}\n", step.line, step.text.trim());
        let outputs = [&step.stdout, &step.stderr].into_iter().chain(&step.notes);
        for output in outputs.map(|text| text.trim()).filter(|text| !text.is_empty()) {
            log += &format!("       {}\n", shortened(output, room / 8).replace('\n', "\n       "));
        }
    }
    Block::new("The steps up to it", &log, usize::MAX, room, LOG)
}

pub fn near_target(record: &ScriptRecord, room: usize) -> Block {
    let title = "The page near the target";
    let Some(page) = record.page_at_failure() else {
        return Block::new(title, "", 0, 0, PAGE_TREE);
    };
    let nearest: Vec<_> = page.nearest.iter().map(|locator| format!("`{locator}`")).collect();
    let facts = [
        ("title", Some(page.title.to_string())),
        ("target", page.target.as_ref().map(ToString::to_string)),
        ("nearest", Some(nearest.join(", "))),
    ];
    let facts: String = facts
        .into_iter()
        .filter_map(|(label, fact)| Some((label, fact.filter(|fact| !fact.is_empty())?)))
        .map(|(label, fact)| format!("{label}: {}\n", shortened(&fact, room / 3)))
        .collect();
    let focus = page.tree_focus.unwrap_or(0);
    let tree = Block::new(title, &traffic::tree(record).join("\n"), focus, room, PAGE_TREE);
    Block { text: facts + &tree.text, ..tree }
}

impl Block {
    /// Keeps the lines around line `focus` that fit into `room` bytes.
    fn new(
        title: &'static str,
        text: &str,
        focus: usize,
        room: usize,
        file: &'static str,
    ) -> Block {
        let lines: Vec<_> = text.lines().collect();
        let line = |position: usize| shortened(lines[position], room / 2) + "\n";
        let focus = focus.min(lines.len().saturating_sub(1));
        let (mut kept, mut size) = (focus..focus, 0);
        while kept.len() < lines.len() {
            let is_before = kept.end == lines.len()
                || (kept.start > 0 && focus - kept.start < kept.end - focus);
            size += line(if is_before { kept.start - 1 } else { kept.end }).len();
            if size > room && !kept.is_empty() {
                break;
            }
            kept = if is_before { kept.start - 1..kept.end } else { kept.start..kept.end + 1 };
        }
        let mark = |count: usize| (count > 0).then(|| format!("[... {count} lines{CUT}]\n"));
        let text: String = (mark(kept.start).into_iter())
            .chain(kept.clone().map(line))
            .chain(mark(lines.len() - kept.end))
            .collect();
        let is_cut = [format!("{CUT}]"), format!("{CUT} ...]")].iter().any(|it| text.contains(it));
        Block { title, text, rest: is_cut.then_some(file) }
    }
}

fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}[...{CUT}]", &text[..text.floor_char_boundary(limit)])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::record::{Draft, DraftFailure, DraftStep, PageError};
    use crate::redact::Redactor;
    use crate::script::Script;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, ..crate::testing::seeded() })]

        #[test]
        fn it_fits_whatever_the_texts_are(piece in r"(`|<|\n|é|a| ){1,4}", count in 1..700_usize) {
            let text = piece.repeat(count);
            let some = || Some(text.clone());
            let error = PageError { text: text.clone(), code: some(), count, step: 0 };
            let seen = PageAtFailure {
                url: text.clone(),
                title: text.clone(),
                errors: vec![error; 3],
                target: some(),
                nearest: vec![text.clone(); 3],
                tree: vec![text.clone(); 3],
                ..PageAtFailure::default()
            };
            let mut draft = Draft::new(&text, &text);
            (draft.console, draft.rerun) = (vec![text.clone(); 3], vec![text.clone()]);
            draft.steps = vec![DraftStep { line: 2, stdout: text.clone(), ..DraftStep::default() }; 3];
            draft.failures.push(DraftFailure {
                line: Some(2),
                message: text.clone(),
                expected: some(),
                actual: some(),
                server_output: some(),
                page: Some(seen),
                ..DraftFailure::default()
            });
            let line = text.replace('\n', "");
            let script = Script::parse(format!("# {line}\necho {line}\n").as_bytes());
            let page = page(&draft.mask(&script, &Redactor::default()), &Files::At(""), "#");
            prop_assert!(page.len() <= LIMIT, "{} bytes", page.len());
        }
    }
}
