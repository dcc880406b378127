//! The scripts that a tab has loaded, and their source maps.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::js_protocol::debugger::GetScriptSourceParams;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde::Deserialize;
use serde_json::json;
use sourcemap::{DecodedMap, SourceMap};
use tokio::sync::OnceCell;

use super::Page;
use super::connection::Session;
use super::wire::Raw;
use crate::coverage::Source;

/// Reading a large map takes seconds in a debug build.
pub const MAP_LIMIT: std::time::Duration = std::time::Duration::from_secs(60);
const LARGEST_MAP: usize = 128 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Parsed {
    pub script_id: String,
    pub url: String,
    pub hash: String,
    pub start_line: u32,
    pub start_column: u32,
    pub script_language: Option<String>,
    #[serde(rename = "sourceMapURL")]
    pub source_map_url: Option<String>,
}

impl Parsed {
    /// The URL that the paths in its source map start from, if it has one.
    pub fn map_base(&self) -> Option<String> {
        let map = self.source_map_url.as_deref().filter(|url| !url.is_empty())?;
        if map.starts_with("data:") {
            return Some(self.url.clone());
        }
        Some(url::Url::parse(&self.url).ok()?.join(map).ok()?.into())
    }
}

#[derive(Clone)]
pub struct Script {
    pub parsed: Arc<Parsed>,
    pub session: Session,
}

/// By URL and start, since the inline scripts of a page share its URL.
#[derive(Default)]
pub struct Scripts(BTreeMap<(String, u32, u32), Script>);

impl Scripts {
    pub fn add(&mut self, script: &Script) {
        let Parsed { url, start_line, start_column, .. } = &*script.parsed;
        if !url.is_empty() {
            self.0.insert((url.clone(), *start_line, *start_column), script.clone());
        }
    }

    /// The script that holds this place of a URL, counted from 0.
    pub fn at(&self, url: &str, line: u32, column: u32) -> Option<Script> {
        let mut before = self.0.range((url.to_owned(), 0, 0)..=(url.to_owned(), line, column));
        before.next_back().map(|(_, script)| script.clone())
    }
}

impl Script {
    /// Asks at once: it may be gone when the page has moved on.
    pub fn source(&self) -> impl Future<Output = Option<String>> + Send + use<> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            script_source: String,
        }
        let ask = GetScriptSourceParams::new(self.parsed.script_id.clone());
        let source = self.session.call::<Reply, _>(ask);
        async { Some(source.await.ok()?.script_source) }
    }
}

pub type PendingSource = Shared<BoxFuture<'static, Option<Arc<Source>>>>;

/// The texts and source maps of a run's scripts, by their hashes. Each is read once.
#[derive(Default)]
pub struct Library {
    sources: Mutex<HashMap<String, PendingSource>>,
    maps: Mutex<HashMap<String, Arc<OnceCell<Arc<SourceMap>>>>>,
}

impl Library {
    pub fn source(&self, script: &Script) -> PendingSource {
        let ask = || script.source().map(|text| Some(Source::new(text?).into())).boxed().shared();
        // An inline script may be another on each visit, and would only fill the memory.
        if (script.parsed.start_line, script.parsed.start_column) != (0, 0) {
            return ask();
        }
        let mut sources = self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        let source = sources.entry(script.parsed.hash.clone()).or_insert_with(ask);
        if let Some(None) = source.peek() {
            *source = ask();
        }
        source.clone()
    }

    /// Without a `page` to fetch it, only one that is inline or has been read before.
    pub async fn map(&self, script: &Parsed, page: Option<&Page>) -> Option<Arc<SourceMap>> {
        let (base, url) = script.map_base().zip(script.source_map_url.as_deref())?;
        let cell = {
            let mut maps = self.maps.lock().unwrap_or_else(PoisonError::into_inner);
            maps.entry(script.hash.clone()).or_default().clone()
        };
        let load = async || {
            let bytes = match url.strip_prefix("data:") {
                Some(inline) => STANDARD.decode(inline.split_once(";base64,")?.1).ok()?,
                None => page?.load(&base).await?,
            };
            tokio::task::spawn_blocking(move || decode(&bytes)).await.ok()?
        };
        cell.get_or_try_init(async || load().await.ok_or(())).await.ok().cloned()
    }
}

fn decode(bytes: &[u8]) -> Option<Arc<SourceMap>> {
    match sourcemap::decode_slice(bytes).ok()? {
        DecodedMap::Regular(map) => Some(map.into()),
        DecodedMap::Index(index) => index.flatten().ok().map(Arc::new),
        DecodedMap::Hermes(_) => None,
    }
}

impl Page {
    /// Has the browser fetch a file with the page's cookies, unseen by the page.
    async fn load(&self, url: &str) -> Option<Vec<u8>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Chunk {
            data: String,
            base64_encoded: Option<bool>,
            eof: bool,
        }
        let options = json!({"disableCache": false, "includeCredentials": true});
        let request = json!({"frameId": self.id, "url": url, "options": options});
        let loaded = self.session.call(Raw::new("Network.loadNetworkResource", request));
        let loaded: serde_json::Value = loaded.await.ok()?;
        let stream = json!({"handle": loaded["resource"]["stream"].as_str()?});
        let mut bytes = Vec::new();
        while bytes.len() <= LARGEST_MAP {
            let chunk: Chunk = self.session.call(Raw::new("IO.read", stream.clone())).await.ok()?;
            match chunk.base64_encoded {
                Some(true) => STANDARD.decode_vec(chunk.data, &mut bytes).ok()?,
                _ => bytes.extend(chunk.data.into_bytes()),
            }
            if chunk.eof {
                break;
            }
        }
        self.session.post(Raw::new("IO.close", stream));
        Some(bytes)
    }
}
