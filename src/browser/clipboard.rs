//! Passes what one document has copied on to the script's others. page/clipboard.js does the rest.

use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use serde::Deserialize;
use serde_json::{Value, json};

use super::standing::Standing;
use super::wire::{Event, Raw};

/// The headless shell would refuse what a desktop's browser allows without asking.
pub fn allow_copying(context: BrowserContextId) -> Raw {
    let permission = json!({"name": "clipboard-write"});
    Raw::new(
        "Browser.setPermission",
        json!({"permission": permission, "setting": "granted", "browserContextId": context}),
    )
}

/// `None` for a report of the hooks that is about something else.
pub fn hear(standing: &Standing, event: Event) -> Option<()> {
    #[derive(Deserialize)]
    struct Report {
        payload: String,
    }
    let Report { payload } = event.read()?;
    let copied = Value::from(payload.strip_prefix("clipboard ")?);
    standing.set_clipboard(format!(
        "dispatchEvent(new CustomEvent('cdptest-clipboard', {{detail: {copied}}}))"
    ));
    Some(())
}
