//! Learns the tokens that a page sends or stores, so that they are masked wherever else they show.

use serde::Deserialize;

use super::journal::Journal;
use super::network::Request;
use super::wire::Event;
use crate::redact::is_sensitive;

impl Journal {
    pub(super) fn learn_from_request(&mut self, request: &Request) {
        for (name, value) in request.headers.iter().filter(|(name, _)| is_sensitive(name)) {
            // The last word, which leaves out a scheme such as `Bearer`.
            self.learn_token(name.to_lowercase(), value.rsplit(' ').next().unwrap_or_default());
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
        let Item { key, new_value } = event.read()?;
        is_sensitive(&key).then(|| self.learn_token(format!("stored {key}"), &new_value))
    }
}
