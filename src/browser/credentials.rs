//! Learns the tokens that a page sends or stores, so that they are masked wherever else they show.

use serde::Deserialize;

use super::journal::Journal;
use super::network::Request;
use super::wire::Event;
use crate::redact::{is_credential, is_sensitive, is_token, stored_strings, tokens_in};

/// A longer text is an upload or a cache, and searching it would hold up every tab.
const LONGEST: usize = 256 << 10;

impl Journal {
    pub(super) fn learn_from_request(&mut self, request: &Request) {
        for (name, value) in &request.headers {
            let token = without_scheme(value);
            if is_credential(name, token) {
                self.learn_token(name.to_lowercase(), token);
            }
        }
        let texts = [&request.url].into_iter().chain(&request.post_data);
        for token in texts.filter(|text| text.len() <= LONGEST).flat_map(|text| tokens_in(text)) {
            self.learn_token(String::new(), &token);
        }
    }

    /// For an item of local or session storage that was added or changed.
    pub(super) fn learn_from_storage(&mut self, event: Event) -> Option<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Item {
            key: String,
            new_value: String,
        }
        let Item { key, new_value } =
            Some(event).filter(|it| it.params.len() <= LONGEST)?.read()?;
        for (inner, text) in stored_strings(&key, &new_value) {
            let text = without_scheme(&text);
            let is_its_own = inner == "value" || inner == "id";
            if is_token(text) && (is_sensitive(&inner) || (is_its_own && is_sensitive(&key))) {
                self.learn_token(format!("stored {inner}"), text);
            }
        }
        Some(())
    }
}

/// The last word, which leaves out a scheme such as `Bearer`.
fn without_scheme(value: &str) -> &str {
    value.rsplit(' ').next().unwrap_or_default()
}
