//! Cookies and local storage: what keeps a user logged in.

use std::collections::{BTreeMap, BTreeSet};

use chromiumoxide::cdp::browser_protocol::storage::GetCookiesParams;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::visit::context_id;
use super::wire::Raw;
use super::{BrowserError, Deadline, Page, Result, Visit};

#[derive(Clone, Serialize, Deserialize)]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// Domain, path, expiry and the rest, as the protocol has them.
    #[serde(flatten)]
    attributes: Map<String, Value>,
}

#[derive(Deserialize)]
struct Cookies {
    cookies: Vec<Cookie>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedState {
    pub cookies: Vec<Cookie>,
    /// Keys and values, by origin.
    pub local_storage: BTreeMap<String, BTreeMap<String, String>>,
}

impl Cookie {
    /// A cookie for `url`, unless a domain is given.
    pub fn new(
        name: &str,
        value: &str,
        url: &str,
        domain: Option<&str>,
        path: Option<&str>,
    ) -> Cookie {
        let place = domain.map_or(("url", url), |domain| ("domain", domain));
        let attributes = [place, ("path", path.unwrap_or("/"))]
            .map(|(key, value)| (key.to_owned(), value.into()));
        Cookie {
            name: name.to_owned(),
            value: value.to_owned(),
            attributes: attributes.into_iter().collect(),
        }
    }

    /// Whether a request to `host` may carry it.
    pub fn is_for(&self, host: &str) -> bool {
        let domain = self.attributes.get("domain").and_then(Value::as_str).unwrap_or_default();
        host == domain.trim_start_matches('.')
            || (domain.starts_with('.') && host.ends_with(domain))
    }
}

impl Page {
    /// All of this user's cookies.
    pub async fn cookies(&self, deadline: Deadline) -> Result<Vec<Cookie>> {
        let asked =
            self.browser().call(GetCookiesParams { browser_context_id: context_id(&self.context) });
        self.answer(deadline, asked).await.map(|Cookies { cookies }| cookies)
    }

    pub async fn set_cookies(&self, cookies: &[Cookie], deadline: Deadline) -> Result<()> {
        let mut set = Raw::new("Storage.setCookies", json!({"cookies": cookies}));
        context_id(&self.context).iter().for_each(|id| set.params["browserContextId"] = json!(id));
        self.answer(deadline, self.browser().send(set)).await.map(drop).map_err(|error| match error
        {
            BrowserError::Protocol { message, .. } => {
                BrowserError::Misuse(format!("the browser does not take the cookie: {message}"))
            }
            other => other,
        })
    }

    pub async fn remove_cookies(&self, mut cookies: Vec<Cookie>, deadline: Deadline) -> Result<()> {
        cookies
            .iter_mut()
            .for_each(|cookie| drop(cookie.attributes.insert("expires".to_owned(), 1.into())));
        self.set_cookies(&cookies, deadline).await
    }
}

impl Visit {
    /// The name and value of each cookie that any user has or had. Their tabs need not be alive.
    pub async fn all_cookies(&self, deadline: Deadline) -> BTreeSet<(String, String)> {
        let mut all = self.shared.journal.borrow().cookies.clone();
        for (browser, context) in self.contexts() {
            if let Some(Ok(Cookies { cookies })) =
                deadline.limit(browser.call(GetCookiesParams { browser_context_id: context })).await
            {
                all.extend(cookies.into_iter().map(|cookie| (cookie.name, cookie.value)));
            }
        }
        all
    }

    /// The current user's cookies, and the local storage of each origin that its tabs have shown.
    pub async fn save_state(&mut self, deadline: Deadline) -> Result<SavedState> {
        let page = self.page().await?;
        if !page.is_closed() {
            page.settle(deadline).await?;
        }
        let tabs = self.shared.tabs.borrow().clone();
        let own_tabs = tabs.iter().filter(|tab| tab.context == page.context);
        let origins: BTreeSet<String> =
            own_tabs.flat_map(|tab| tab.activity.borrow().frames.origins.clone()).collect();
        let unchanged = origins.into_iter().map(|origin| (origin, BTreeMap::new())).collect();
        let mut local_storage = self.exchange_storage(&unchanged, deadline).await?;
        local_storage.retain(|_, items| !items.is_empty());
        Ok(SavedState { cookies: page.cookies(deadline).await?, local_storage })
    }

    pub async fn load_state(&mut self, state: &SavedState, deadline: Deadline) -> Result<()> {
        self.page().await?.set_cookies(&state.cookies, deadline).await?;
        self.exchange_storage(&state.local_storage, deadline).await.map(drop)
    }

    /// Writes items to each origin's storage, and reads all that it then holds. Storage is reached
    /// only from a page of its origin, so a spare tab shows an empty one, without asking the server.
    async fn exchange_storage(
        &mut self,
        items: &BTreeMap<String, BTreeMap<String, String>>,
        deadline: Deadline,
    ) -> Result<BTreeMap<String, BTreeMap<String, String>>> {
        let mut stored = BTreeMap::new();
        if items.is_empty() {
            return Ok(stored);
        }
        let spare = self.spare_tab().await?;
        self.shared.mocks.serve_blank_pages(&spare.session);
        for (origin, items) in items {
            spare.navigate(origin, deadline).await?;
            stored.insert(origin.clone(), spare.ask("storage", json!([items]), deadline).await?);
        }
        spare.close(deadline).await;
        Ok(stored)
    }
}
