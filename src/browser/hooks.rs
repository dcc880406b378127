//! Puts page/hooks.js into the page's own world, where it sees what the protocol does not tell.

use std::sync::LazyLock;

use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use chromiumoxide::cdp::js_protocol::runtime::{AddBindingParams, RemoveBindingParams};

use super::connection::Session;
use super::world::without_comments;

/// The name under which the hooks report.
pub const BINDING: &str = "cdptestHooks";
const SOURCE: &str = concat!(
    include_str!("page/listeners.js"),
    include_str!("page/veil.js"),
    include_str!("page/timers.js"),
    include_str!("page/clipboard.js"),
    include_str!("page/hooks.js")
);

pub fn add(session: &Session, has_own_clipboard: bool) {
    static CODE: LazyLock<String> = LazyLock::new(|| without_comments(SOURCE));
    session.post(AddBindingParams::new(BINDING));
    session.post(AddScriptToEvaluateOnNewDocumentParams::new(format!(
        "(() => {{{} hook({BINDING:?}, {has_own_clipboard}) }})()",
        *CODE
    )));
}

/// Later documents find no binding, and so set nothing up.
pub fn remove(session: &Session) {
    session.post(RemoveBindingParams::new(BINDING));
}
