//! Collects which JavaScript ran and which CSS rules were used.
//!
//! V8 counts for a whole process, and forgets when a document goes or a second session starts to
//! count. So each document stops before it goes, and only one session counts in each process.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::{join, join_all, maybe_done};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::connection::Session;
use super::scripts::{Library, MAP_LIMIT, PendingSource, Script};
use super::wire::Raw;
use super::{Deadline, Page, Visit};
use crate::coverage::{Collected, Counts, Function, Map, Ran, is_library};

/// Pauses in any other script are ignored, a page's own `debugger` among them.
const OUR_SCRIPT: &str = "cdptest-coverage";
/// A session that is navigating does not answer.
const ANSWER_LIMIT: Duration = Duration::from_secs(2);

/// A script or sheet, the same however often it is loaded: its URL, and where it starts there.
type Place = (String, (u32, u32));

#[derive(Default)]
pub struct Collector(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    /// All tabs and cross-site frames, and whether each counts for its process.
    sessions: Vec<(Session, bool)>,
    /// By id and URL. Ids start again in each new process, so a later meaning replaces an earlier.
    scripts: HashMap<(String, String), Script>,
    sources: HashMap<String, PendingSource>,
    /// By place and hash.
    counts: BTreeMap<(Place, String), (Script, Counts)>,
    sheet_places: HashMap<String, Place>,
    collected: Collected,
    takes: JoinSet<()>,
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

#[derive(Deserialize)]
struct ScriptsTaken {
    result: Vec<ScriptTaken>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScriptTaken {
    script_id: String,
    url: String,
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

fn bare(method: &str) -> Raw {
    Raw::new(method, json!({}))
}

/// Sends at once. Awaiting is optional.
fn start_counting(session: &Session) -> impl Future<Output: Send> + Send + use<> {
    session.post(bare("Profiler.enable"));
    let precise = json!({"callCount": true, "detailed": true});
    session.send(Raw::new("Profiler.startPreciseCoverage", precise))
}

/// From now on, the session's documents neither count nor stop before they go.
pub fn stop(session: &Session) {
    for method in ["Debugger.disable", "Profiler.disable", "CSS.disable", "DOM.disable"] {
        session.post(bare(method));
    }
}

fn is_reported(url: &str) -> bool {
    !(url.is_empty()
        || url == OUR_SCRIPT
        || url.starts_with("data:")
        || url.starts_with("chrome-error:"))
}

impl Collector {
    /// A popup or frame may share a process with another session. Each of its documents stops at
    /// its start, to find that out.
    pub(super) fn start(&self, session: &Session, may_share: bool) {
        if !may_share {
            drop(start_counting(session));
        }
        let others = json!({"patterns": [format!("^(?!{OUR_SCRIPT}$)")], "skipAnonymous": true});
        // A popup's first, empty document is made while it is still paused, and must not pause again.
        let first = if may_share {
            "if (!frameElement && document.URL !== 'about:blank') debugger;"
        } else {
            ""
        };
        let source =
            format!("{first}{}//# sourceURL={OUR_SCRIPT}", include_str!("page/leaving.js"));
        let hook = json!({"source": source, "worldName": "cdptest"});
        session.post(bare("Debugger.enable"));
        session.post(Raw::new("Debugger.setBlackboxPatterns", others));
        session.post(Raw::new("Page.addScriptToEvaluateOnNewDocument", hook));
        for method in ["DOM.enable", "CSS.enable", "CSS.startRuleUsageTracking"] {
            session.post(bare(method));
        }
        self.lock().sessions.push((session.clone(), !may_share));
    }

    pub(super) fn add_script(&self, script: &Script, library: &Library) {
        let parsed = &script.parsed;
        if is_reported(&parsed.url) && parsed.script_language.as_deref() != Some("WebAssembly") {
            let mut inner = self.lock();
            inner.sources.entry(parsed.hash.clone()).or_insert_with(|| library.source(script));
            inner.scripts.insert((parsed.script_id.clone(), parsed.url.clone()), script.clone());
        }
    }

    pub(super) fn add_sheet(&self, SheetAdded { header: sheet }: SheetAdded) {
        if is_reported(&sheet.source_url) {
            let place = (sheet.source_url, (sheet.start_line as u32, sheet.start_column as u32));
            let mut inner = self.lock();
            inner.collected.sheets.entry(place.clone()).or_default().length = sheet.length as usize;
            inner.sheet_places.insert(sheet.style_sheet_id, place);
        }
    }

    /// Takes the counts of a session that has stopped, and lets it go on. `answers` says that
    /// its navigation has not begun, so Chrome does not yet hold back its calls.
    pub(super) fn hear_pause(self: &Arc<Self>, session: &Session, answers: bool) {
        let (collector, session) = (self.clone(), session.clone());
        tokio::spawn(async move {
            let counter = collector.counter_for(&session).await;
            let taken = join(collector.take_scripts(&counter), collector.take_rules(&session));
            let mut taken = Box::pin(maybe_done(taken));
            // `Debugger.resume` may overtake other calls, as may the calls of two sessions.
            if answers || counter.id() != session.id() {
                Deadline::after(ANSWER_LIMIT).limit(&mut taken).await;
            }
            session.post(bare("Debugger.resume"));
            // This is answered after the rest of the code that started the navigation, unless a
            // page in another process has taken over by then.
            let rest = collector.take_scripts(&counter);
            collector.lock().takes.spawn(async move {
                join(taken, rest).await;
            });
        });
    }

    /// The session that counts in this one's process. If there is none, it starts to.
    async fn counter_for(&self, session: &Session) -> Session {
        let counters = self.live_sessions(true);
        if counters.iter().any(|counter| counter.id() == session.id()) {
            return session.clone();
        }
        let limit = Deadline::after(ANSWER_LIMIT);
        let process =
            |session: &Session| limit.limit(session.call::<Value, _>(bare("Runtime.getIsolateId")));
        let (own, theirs) =
            join(process(session), join_all(counters.iter().map(process).collect::<Vec<_>>()))
                .await;
        let own = own.and_then(Result::ok);
        let shared =
            theirs.into_iter().position(|id| own.is_some() && id.and_then(Result::ok) == own);
        if let Some(position) = shared {
            return counters[position].clone();
        }
        let started = start_counting(session);
        for (each, counts) in &mut self.lock().sessions {
            *counts |= each.id() == session.id();
        }
        // The document must not go on before that.
        limit.limit(started).await;
        session.clone()
    }

    fn live_sessions(&self, must_count: bool) -> Vec<Session> {
        let sessions = self.lock().sessions.clone().into_iter();
        let wanted =
            sessions.filter(|(_, counts)| *counts || !must_count).map(|(session, _)| session);
        wanted.filter(|session| session.cause_of_end().is_none()).collect()
    }

    /// Asks at once, and adds the counts when it is awaited.
    fn take_scripts(self: &Arc<Self>, session: &Session) -> impl Future<Output = ()> + use<> {
        let (collector, reply) = (self.clone(), session.call(bare("Profiler.takePreciseCoverage")));
        async move {
            let Ok(ScriptsTaken { result }) = reply.await else { return };
            let Inner { scripts, counts, .. } = &mut *collector.lock();
            for ScriptTaken { script_id, url, functions } in result {
                let Some(script) = scripts.get(&(script_id, url)) else { continue };
                let parsed = &script.parsed;
                let key = (
                    (parsed.url.clone(), (parsed.start_line, parsed.start_column)),
                    parsed.hash.clone(),
                );
                counts
                    .entry(key)
                    .or_insert_with(|| (script.clone(), Counts::default()))
                    .1
                    .add(functions);
            }
        }
    }

    fn take_rules(self: &Arc<Self>, session: &Session) -> impl Future<Output = ()> + use<> {
        let (collector, reply) = (self.clone(), session.call(bare("CSS.takeCoverageDelta")));
        async move {
            let Ok(RulesTaken { coverage }) = reply.await else { return };
            let Inner { sheet_places, collected, .. } = &mut *collector.lock();
            for rule in coverage.iter().filter(|rule| rule.used) {
                let usage = sheet_places
                    .get(&rule.style_sheet_id)
                    .and_then(|it| collected.sheets.get_mut(it));
                usage.into_iter().for_each(|usage| {
                    _ = usage.used.insert(rule.start_offset as usize, rule.end_offset as usize)
                });
            }
        }
    }

    /// Returns whether every session has answered.
    pub(super) async fn take_all(self: &Arc<Self>, deadline: Deadline) -> bool {
        let scripts =
            Vec::from_iter(self.live_sessions(true).iter().map(|it| self.take_scripts(it)));
        let rules = Vec::from_iter(self.live_sessions(false).iter().map(|it| self.take_rules(it)));
        let all = async {
            join(join_all(scripts), join_all(rules)).await;
            let earlier = std::mem::take(&mut self.lock().takes);
            earlier.join_all().await
        };
        deadline.limit(all).await.is_some()
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Visit {
    /// All that has been counted, and whether that is whole. With no `deadline`, the pages are not
    /// asked for more.
    pub async fn coverage(&self, deadline: Option<Deadline>) -> (Collected, bool) {
        let Some(collector) = &self.shared.coverage else { return (Collected::default(), true) };
        let is_whole = match deadline {
            Some(deadline) => collector.take_all(deadline).await,
            None => true,
        };
        let Inner { counts, sources, mut collected, .. } = std::mem::take(&mut *collector.lock());
        let tabs = self.shared.tabs.borrow().clone();
        let origins = tabs.iter().flat_map(|tab| tab.activity.borrow().frames.origins.clone());
        let hosts: BTreeSet<_> = origins.filter_map(|origin| host(&origin)).collect();
        let page =
            tabs.iter().find(|tab| !tab.is_closed()).filter(|_| deadline.is_some() && is_whole);
        let answers = deadline.map_or(Deadline::after(Duration::ZERO), Deadline::with_grace);
        let maps = Deadline::after(if page.is_some() { MAP_LIMIT } else { Duration::ZERO });
        for (((url, start), hash), (script, counts)) in counts {
            let mut source = answers.limit(sources[&hash].clone()).await.flatten();
            if source.is_none() {
                // Another script had asked for it, and ended too soon.
                source = answers.limit(self.shared.library.source(&script)).await.flatten();
            }
            let is_own = !is_library(&url) && host(&url).is_none_or(|host| hosts.contains(&host));
            let map = if is_own { self.map_of(&script, page, maps).await } else { None };
            collected.scripts.push(Ran {
                url,
                start,
                hash,
                source: source.unwrap_or_default(),
                counts,
                is_own,
                map,
            });
        }
        (collected, is_whole)
    }

    async fn map_of(
        &self,
        script: &Script,
        page: Option<&Page>,
        deadline: Deadline,
    ) -> Option<Map> {
        let url = script.parsed.map_base()?;
        Some(Map {
            url,
            content: deadline.limit(self.shared.library.map(&script.parsed, page)).await.flatten(),
        })
    }
}

/// `None` for what is on no host. All names of this machine are one host.
fn host(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok().filter(|url| url.scheme().starts_with("http"))?;
    let host = url.host_str()?;
    Some(if matches!(host, "127.0.0.1" | "[::1]") { "localhost" } else { host }.to_owned())
}
