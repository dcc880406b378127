//! A script's record while it still holds real values.
//!
//! A secret can become known after it was printed, so nothing is masked until the script ends.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use jiff::Timestamp;

use super::{
    FORMAT_VERSION, Failure, LINE_LIMIT, OUTPUT_LIMIT, Outcome, PageAtFailure, Percentiles,
    Request, ScriptRecord, Section, Status, Step, Visual, millis,
};
use crate::redact::{Clean, Redactor, Secret};
use crate::script::{Diagnostic, Dialect, Script, directive};

const SOURCE_LIMIT: usize = 512 << 10;
pub const MOST_FAILURES: usize = 20;

#[derive(Clone)]
pub struct Draft {
    pub name: String,
    pub file: String,
    pub status: Status,
    pub started_at: Timestamp,
    pub duration: Duration,
    pub reason: Option<String>,
    pub steps: Vec<DraftStep>,
    pub failures: Vec<DraftFailure>,
    pub console: Vec<String>,
    pub requests_left_out: usize,
    pub checks: Option<usize>,
    /// The words of the command that runs this script alone.
    pub rerun: Vec<String>,
    /// And of the one that takes its pictures as baselines.
    pub accept: Vec<String>,
    pub unused_baselines: Vec<String>,
    pub has_coverage: bool,
    pub reused_tab: bool,
    pub page_errors: Vec<String>,
    /// The text of each sourced file. Here, as in steps and failures, the script's own has no name.
    pub sourced: BTreeMap<String, String>,
    /// For each file, the words that spell a secret: a line number, and bytes in that line.
    pub secret_literals: BTreeMap<Option<String>, Vec<(usize, Range<usize>)>>,
    /// What its source spells.
    pub own_secrets: Vec<Secret>,
    /// What else the server's output may hold, since other scripts use that server too.
    pub server_secrets: Redactor,
}

#[derive(Clone, Default)]
pub struct DraftStep {
    pub file: Option<String>,
    pub line: usize,
    pub outcome: Outcome,
    pub duration: Duration,
    pub stdout: String,
    pub stderr: String,
    pub notes: Vec<String>,
    pub pictures: Vec<String>,
    pub files: Vec<String>,
    pub thumbnail: Option<String>,
    pub visual: Option<Visual<String>>,
    pub console: Range<usize>,
    pub requests: Vec<Request<String>>,
    /// The private values that went into this step.
    pub expanded: Vec<Secret>,
}

#[derive(Clone, Default)]
pub struct DraftFailure {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub span: Option<Range<usize>>,
    pub message: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    /// The index of a step.
    pub printed_by: Option<usize>,
    pub server_output: Option<String>,
    pub help: Option<String>,
    pub page: Option<PageAtFailure<String>>,
}

impl From<Diagnostic> for DraftFailure {
    fn from(Diagnostic { line, span, message, help }: Diagnostic) -> DraftFailure {
        DraftFailure {
            line: Some(line),
            span: Some(span),
            message,
            help,
            ..DraftFailure::default()
        }
    }
}

impl Draft {
    pub fn new(name: &str, file: &str) -> Draft {
        Draft {
            name: name.to_owned(),
            file: file.to_owned(),
            status: Status::Passed,
            started_at: Timestamp::now(),
            duration: Duration::ZERO,
            reason: None,
            steps: Vec::new(),
            failures: Vec::new(),
            console: Vec::new(),
            requests_left_out: 0,
            checks: None,
            rerun: Vec::new(),
            accept: Vec::new(),
            unused_baselines: Vec::new(),
            has_coverage: false,
            reused_tab: false,
            page_errors: Vec::new(),
            sourced: BTreeMap::new(),
            secret_literals: BTreeMap::new(),
            own_secrets: Vec::new(),
            server_secrets: Redactor::default(),
        }
    }

    /// Gives a file of the script's folder another name, or none if it is gone.
    pub fn rename_file(&mut self, old: &str, new: Option<&str>) {
        let rename = |file: &mut Option<String>| {
            if file.as_deref() == Some(old) {
                *file = new.map(str::to_owned);
            }
        };
        let pages = self.failures.iter_mut().filter_map(|failure| failure.page.as_mut());
        pages.for_each(|page| rename(&mut page.screenshot));
        for step in &mut self.steps {
            new.into_iter().for_each(|new| step.stdout = step.stdout.replace(old, new));
            for files in [&mut step.pictures, &mut step.files] {
                let renamed = files.drain(..).filter_map(|file| {
                    if file == old { new.map(str::to_owned) } else { Some(file) }
                });
                *files = renamed.collect();
            }
            rename(&mut step.thumbnail);
            if let Some(visual) = &mut step.visual {
                [&mut visual.expected, &mut visual.actual, &mut visual.difference]
                    .into_iter()
                    .for_each(rename);
                visual.is_pending &= visual.actual.is_some();
            }
        }
    }

    /// The outside text in which a token may stand under its name.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let steps = self.steps.iter().flat_map(|step| {
            let replies = step.requests.iter().filter_map(|request| request.reply.as_ref());
            [&step.stdout, &step.stderr].into_iter().chain(&step.notes).chain(replies)
        });
        let failures = self
            .failures
            .iter()
            .flat_map(|failure| [&failure.message].into_iter().chain(&failure.server_output));
        steps.chain(failures).chain(&self.console).map(String::as_str)
    }

    pub fn mask(self, script: &Script, redactor: &Redactor) -> ScriptRecord {
        let redactor = &redactor.with(&self.own_secrets);
        let list = |file: Option<String>, text| {
            let listing = Listing::new(
                text,
                self.secret_literals.get(&file).map_or(&[], Vec::as_slice),
                redactor,
            );
            (file, listing)
        };
        let sourced = self.sourced.iter().map(|(name, text)| list(Some(name.clone()), text));
        let listings: BTreeMap<_, _> = sourced.chain([list(None, &script.source)]).collect();
        let source = listings[&None].whole.clone();
        let steps: Vec<_> =
            self.steps.iter().map(|step| step.mask(&listings[&step.file], redactor)).collect();
        let failures = self.failures.into_iter().take(MOST_FAILURES).map(|failure| {
            let step = self
                .steps
                .iter()
                .rfind(|step| Some(step.line) == failure.line && step.file == failure.file);
            let printed_by = failure.printed_by.map(|index| steps[index].text.clone());
            let called_from = failure
                .file
                .as_ref()
                .and(step)
                .and(self.steps.iter().rfind(|step| step.file.is_none()))
                .map(|step| step.line);
            let listing = &listings[&failure.file];
            let expanded = redactor.with_expanded(step.iter().flat_map(|step| &step.expanded));
            let server_output = (failure.server_output.as_ref())
                .map(|text| expanded.and(&self.server_secrets).clean(text).cut(OUTPUT_LIMIT));
            Failure { server_output, printed_by, called_from, ..failure.mask(listing, &expanded) }
        });
        let failures = failures.collect();
        let ended = steps.iter().flat_map(|step| &step.requests).filter(|each| !each.pending);
        let ran = steps.iter().filter(|step| step.outcome != Outcome::Skipped);
        let command = |words| redactor.clean_command_for(words, &[&self.name, &self.file]);
        ScriptRecord {
            step_times: Percentiles::of(ran.map(|step| step.duration_ms).collect()),
            request_times: Percentiles::of(ended.map(|request| request.duration_ms).collect()),
            requests_left_out: self.requests_left_out,
            rerun: (!self.rerun.is_empty()).then(|| command(&self.rerun)),
            checks: self.checks,
            reused_tab: self.reused_tab,
            is_detail: script.is_detail(),
            is_main_cdp: script.dialect == Dialect::MainCdp,
            accept: (steps
                .iter()
                .filter_map(|step| step.visual.as_ref())
                .any(|visual| visual.is_pending))
            .then(|| command(&self.accept)),
            unused_baselines: self.unused_baselines,
            repeats: None,
            attempts: Vec::new(),
            format_version: FORMAT_VERSION,
            name: self.name,
            status: self.status,
            file: self.file,
            started_at: self.started_at,
            duration_ms: millis(self.duration),
            reason: self.reason.map(|reason| {
                let expanded = self.steps.last().into_iter().flat_map(|step| &step.expanded);
                redactor.with_expanded(expanded).clean(&reason).cut(LINE_LIMIT)
            }),
            failures,
            sections: sections(script, &source, steps),
            page_errors: mask_lines(&self.page_errors, redactor),
            console: mask_lines(&self.console, redactor),
            has_coverage: self.has_coverage,
            source: source.cut(SOURCE_LIMIT),
        }
    }
}

struct Listing<'a> {
    real: Vec<&'a str>,
    whole: Clean,
    masked: Vec<Clean>,
}

impl<'a> Listing<'a> {
    fn new(text: &'a str, literals: &[(usize, Range<usize>)], redactor: &Redactor) -> Listing<'a> {
        let whole = redactor.clean_source(text, literals);
        Listing { real: text.lines().collect(), masked: whole.lines_trimmed(str::trim_end), whole }
    }

    fn line(&self, number: usize) -> Clean {
        number
            .checked_sub(1)
            .and_then(|index| self.masked.get(index))
            .cloned()
            .unwrap_or_default()
            .cut(LINE_LIMIT)
    }
}

impl DraftStep {
    fn mask(&self, listing: &Listing, redactor: &Redactor) -> Step {
        let requests = self.requests.iter().map(|request| request.mask(redactor)).collect();
        let redactor = redactor.with_expanded(&self.expanded);
        Step {
            files: self.files.clone(),
            thumbnail: self.thumbnail.clone(),
            visual: self.visual.clone().map(|visual| visual.mask(&redactor)),
            console: self.console.clone(),
            requests,
            file: self.file.clone(),
            line: self.line,
            text: listing.line(self.line),
            outcome: self.outcome,
            duration_ms: millis(self.duration),
            stdout: redactor.clean(&self.stdout).cut(OUTPUT_LIMIT),
            stderr: redactor.clean(&self.stderr).cut(OUTPUT_LIMIT),
            notes: mask_lines(&self.notes, &redactor),
            pictures: self.pictures.clone(),
        }
    }
}

impl DraftFailure {
    fn mask(self, listing: &Listing, redactor: &Redactor) -> Failure {
        let mask = |text: String| redactor.clean(&text).cut(OUTPUT_LIMIT);
        let text = self.line.map(|line| listing.line(line)).unwrap_or_default();
        let real = self
            .line
            .and_then(|line| listing.real.get(line.checked_sub(1)?))
            .copied()
            .unwrap_or_default();
        let chars_before =
            |offset: usize| real.get(..offset).map_or(0, |before| before.chars().count());
        Failure {
            file: self.file,
            called_from: None,
            server_output: None,
            line: self.line,
            column: self.span.as_ref().map(|span| chars_before(span.start) + 1),
            // Where masking has moved the place, the whole line is marked.
            caret: self.span.filter(|_| !text.is_empty()).map(|span| match real.get(..span.end) {
                Some(start) if text.starts_with(start.trim_end()) => {
                    chars_before(span.start)..chars_before(span.end)
                }
                _ => 0..text.chars().count(),
            }),
            text,
            message: redactor.clean(&self.message).cut(LINE_LIMIT),
            expected: self.expected.map(mask),
            actual: self.actual.map(mask),
            printed_by: None,
            help: self.help.map(mask),
            page: self.page.map(|page| page.mask(redactor)),
        }
    }
}

/// Sorts the steps under the comments above them, and leaves out comments that were not reached.
fn sections(script: &Script, source: &Clean, steps: Vec<Step>) -> Vec<Section> {
    let comment_lines = source.lines_trimmed(|line| {
        let text = line.strip_prefix('#').unwrap_or(line);
        if text.starts_with("!/") || directive(line).is_some() {
            ""
        } else {
            text.strip_prefix(' ').unwrap_or(text).trim_end()
        }
    });
    let mut sections = vec![Section::default()];
    sections.extend(script.comments.iter().map(|comment| {
        let lines =
            comment_lines.get(comment.first_line - 1..comment.last_line).unwrap_or_default();
        let lines = &lines[lines.iter().take_while(|line| line.is_empty()).count()..];
        let mut parts = lines.splitn(2, |line| line.is_empty()).map(Clean::join_lines);
        Section {
            title: parts.next().unwrap_or_default().cut(LINE_LIMIT),
            prose: parts.next().unwrap_or_default().cut(OUTPUT_LIMIT),
            ..Section::default()
        }
    }));
    let mut last_reached = 1;
    for step in steps {
        // Sourced lines stay with the line that led to them.
        if step.file.is_none() {
            last_reached =
                script.comments.partition_point(|comment| comment.first_line < step.line);
        }
        let index = last_reached;
        sections[index].duration_ms += step.duration_ms;
        sections[index].steps.push(step);
    }
    sections.truncate(last_reached + 1);
    sections.retain(|section| !section.title.is_empty() || !section.steps.is_empty());
    sections
}

fn mask_lines(lines: &[String], redactor: &Redactor) -> Vec<Clean> {
    lines.iter().map(|line| redactor.clean(line).cut(LINE_LIMIT)).collect()
}
