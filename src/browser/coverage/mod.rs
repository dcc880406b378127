//! Collects which JavaScript ran and which CSS rules were used.

mod counts;

use std::collections::{BTreeMap, HashMap};

use chromiumoxide::cdp::browser_protocol::css::{
    self, StartRuleUsageTrackingParams, TakeCoverageDeltaParams,
};
use chromiumoxide::cdp::browser_protocol::dom;
use chromiumoxide::cdp::js_protocol::debugger::{self, SetSkipAllPausesParams};
use chromiumoxide::cdp::js_protocol::profiler::{
    self, StartPreciseCoverageParams, TakePreciseCoverageParams,
};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde::Deserialize;

pub use counts::{Block, ScriptCounts};
use counts::{Function, Lines};

use super::connection::Session;
use super::scripts::{Parsed, Script};
use super::{BrowserError, Deadline, Page, Result, Visit};

/// A script or sheet, the same however often it is loaded: its URL, and where it starts there.
type Place = (String, (u32, u32));

#[derive(Default)]
pub struct Collected {
    /// Keyed by place and content hash.
    pub scripts: BTreeMap<(Place, String), ScriptCounts>,
    pub sheets: BTreeMap<Place, SheetUsage>,
}

#[derive(Default)]
pub struct SheetUsage {
    pub length: usize,
    /// From the start of each used rule to its end.
    pub used: BTreeMap<usize, usize>,
}

type PendingLines = Shared<BoxFuture<'static, Option<std::sync::Arc<Lines>>>>;

/// The scripts and sheets that the page has loaded, by Chrome's ids.
#[derive(Default)]
pub struct Sources {
    scripts: HashMap<String, (Place, String)>,
    lines: HashMap<String, PendingLines>,
    sheets: HashMap<String, (Place, usize)>,
}

#[derive(Deserialize)]
pub struct SheetAdded {
    header: SheetHeader,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SheetHeader {
    style_sheet_id: String,
    #[serde(rename = "sourceURL")]
    source_url: String,
    start_line: f64,
    start_column: f64,
    length: f64,
}

impl Sources {
    pub(super) fn add_script(&mut self, script: &Script) {
        let Parsed { script_id, url, hash, start_line, start_column, .. } = &*script.parsed;
        // Ids start again in each new process, so an old meaning must not stay.
        self.scripts.remove(script_id);
        if is_reported(url) && script.parsed.script_language.as_deref() != Some("WebAssembly") {
            self.lines.entry(hash.clone()).or_insert_with(|| {
                script.source().map(|source| Some(Lines::of(&source?).into())).boxed().shared()
            });
            let place = (url.clone(), (*start_line, *start_column));
            self.scripts.insert(script_id.clone(), (place, hash.clone()));
        }
    }

    pub(super) fn add_sheet(&mut self, SheetAdded { header: sheet }: SheetAdded) {
        if is_reported(&sheet.source_url) {
            let place = (sheet.source_url, (sheet.start_line as u32, sheet.start_column as u32));
            self.sheets.insert(sheet.style_sheet_id, (place, sheet.length as usize));
        }
    }
}

fn is_reported(url: &str) -> bool {
    !url.is_empty() && !url.starts_with("data:") && !url.starts_with("chrome-error:")
}

#[derive(Deserialize)]
struct ScriptsTaken {
    result: Vec<ScriptTaken>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScriptTaken {
    script_id: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct RulesTaken {
    coverage: Vec<RuleTaken>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RuleTaken {
    style_sheet_id: String,
    start_offset: f64,
    end_offset: f64,
    used: bool,
}

/// Has a new tab count what runs in it.
pub(super) fn start(session: &Session) {
    session.post(profiler::EnableParams {});
    session.post(StartPreciseCoverageParams {
        call_count: Some(true),
        detailed: Some(true),
        allow_triggered_updates: None,
    });
    session.post(debugger::EnableParams::default());
    session.post(SetSkipAllPausesParams::new(true));
    session.post(dom::EnableParams::default());
    session.post(css::EnableParams {});
    session.post(StartRuleUsageTrackingParams {});
}

impl Visit {
    /// Adds what has run in a tab since the last call. Counts not taken before a navigation may be lost.
    pub async fn gather_coverage(&mut self, page: &Page, deadline: Deadline) -> Result<()> {
        if !self.shared.coverage || page.document() == 0 || page.is_closed() {
            return Ok(());
        }
        match page.add_coverage(&mut self.collected, deadline).await {
            Err(BrowserError::Protocol { .. } | BrowserError::TabClosed) => Ok(()),
            outcome => outcome,
        }
    }

    pub async fn gather_all_coverage(&mut self, deadline: Deadline) -> Result<()> {
        let tabs = self.shared.tabs.borrow().clone();
        for page in tabs {
            self.gather_coverage(&page, deadline).await?;
        }
        Ok(())
    }

    pub fn coverage(&self) -> &Collected {
        &self.collected
    }
}

impl Page {
    async fn add_coverage(&self, collected: &mut Collected, deadline: Deadline) -> Result<()> {
        let scripts = self.session.call::<ScriptsTaken, _>(TakePreciseCoverageParams {});
        let rules = self.session.call::<RulesTaken, _>(TakeCoverageDeltaParams {});
        let (scripts, rules) =
            self.answer(deadline, futures_util::future::try_join(scripts, rules)).await?;

        let mut sourced = Vec::new();
        for taken in scripts.result {
            let known = {
                let sources = &self.activity.borrow().sources;
                sources
                    .scripts
                    .get(&taken.script_id)
                    .map(|key| (key.clone(), sources.lines[&key.1].clone()))
            };
            if let Some((key, lines)) = known {
                sourced.push((
                    key,
                    deadline.with_grace().limit(lines).await.flatten().unwrap_or_default(),
                    taken.functions,
                ));
            }
        }
        for (key, lines, functions) in sourced {
            collected.scripts.entry(key).or_insert_with(|| ScriptCounts::new(lines)).add(functions);
        }
        let sheets = &self.activity.borrow().sources.sheets;
        for (place, length) in sheets.values() {
            collected.sheets.entry(place.clone()).or_default().length = *length;
        }
        for rule in rules.coverage.iter().filter(|rule| rule.used) {
            if let Some(usage) = sheets
                .get(&rule.style_sheet_id)
                .and_then(|(place, _)| collected.sheets.get_mut(place))
            {
                usage.used.insert(rule.start_offset as usize, rule.end_offset as usize);
            }
        }
        Ok(())
    }
}
