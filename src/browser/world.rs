//! Installs the helper in each document's isolated world: the page cannot see it there, or break
//! it by replacing built-ins.

use std::collections::HashMap;
use std::sync::{LazyLock, MutexGuard, PoisonError};

use chromiumoxide::cdp::browser_protocol::accessibility::{self, GetRootAxNodeParams};
use chromiumoxide::cdp::browser_protocol::page::CreateIsolatedWorldParams;
use chromiumoxide::cdp::js_protocol::runtime::{
    EvaluateParams, ExecutionContextId, RemoteObjectId,
};
use chromiumoxide::types::MethodId;
use chromiumoxide::{Command, Method};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::evaluate::Evaluated;
use super::helper::Frame;
use super::{BrowserError, Page, Result};

const SOURCE: &str = concat!(
    "(() => {\n",
    include_str!("page/elements.js"),
    include_str!("page/roles.js"),
    include_str!("page/locate.js"),
    include_str!("page/waiting.js"),
    include_str!("page/settling.js"),
    include_str!("page/clipping.js"),
    include_str!("page/visibility.js"),
    include_str!("page/editors.js"),
    include_str!("page/actionable.js"),
    include_str!("page/passwords.js"),
    include_str!("page/actions.js"),
    include_str!("page/snapshot.js"),
    include_str!("page/outline.js"),
    include_str!("page/reads.js"),
    include_str!("page/pictures.js"),
    include_str!("page/steady.js"),
    include_str!("page/vicinity.js"),
    include_str!("page/helper.js"),
    "return helper; })()"
);

/// Chrome reads this code for each document. Whole lines of comment and indentation are a third of it.
pub fn without_comments(code: &str) -> String {
    let is_comment = |line: &str| {
        let is_block =
            line.starts_with("/**") && line.find("*/").is_none_or(|end| end + 2 == line.len());
        line.starts_with('*') || line.starts_with("//") || is_block
    };
    code.lines()
        .map(str::trim)
        .filter(|line| !is_comment(line))
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// Evaluates the helper. Its source is put into JSON only once, which is slow in a debug build.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Install {
    context_id: ExecutionContextId,
    expression: &'static RawValue,
}

impl Install {
    fn new(context_id: ExecutionContextId) -> Install {
        static AS_JSON: LazyLock<Box<RawValue>> = LazyLock::new(|| {
            to_raw_value(&without_comments(SOURCE)).expect("any text can be JSON")
        });
        Install { context_id, expression: &AS_JSON }
    }
}

impl Method for Install {
    fn identifier(&self) -> MethodId {
        EvaluateParams::IDENTIFIER.into()
    }
}

impl Command for Install {
    type Response = serde_json::Value;
}

#[derive(Clone)]
pub struct Helper {
    object: RemoteObjectId,
    session: String,
    document: u64,
    has_roles: bool,
}

impl Page {
    /// Has Chrome keep the frame's accessibility tree. It would build one for each question.
    pub(super) fn enable_roles(&self, frame: &Frame) {
        let had_roles = self
            .helpers()
            .get_mut(&frame.id)
            .is_some_and(|helper| std::mem::replace(&mut helper.has_roles, true));
        if !had_roles {
            frame.session.post(accessibility::EnableParams {});
            frame.session.post(GetRootAxNodeParams { frame_id: Some(frame.id.clone().into()) });
        }
    }

    pub(super) fn has_helper(&self, frame: &Frame) -> bool {
        self.current_helper(frame).is_some()
    }

    fn document_of(&self, frame: &Frame) -> u64 {
        self.activity.borrow().frames.get(&frame.id).map_or(0, |navigation| navigation.document)
    }

    fn current_helper(&self, frame: &Frame) -> Option<RemoteObjectId> {
        let document = self.document_of(frame);
        let known = self.helpers().get(&frame.id).cloned();
        known
            .filter(|helper| helper.document == document && helper.session == frame.session.id())
            .map(|helper| helper.object)
    }

    pub(super) async fn helper(&self, frame: &Frame) -> Result<RemoteObjectId> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct World {
            execution_context_id: ExecutionContextId,
        }
        if let Some(object) = self.current_helper(frame) {
            return Ok(object);
        }
        let document = self.document_of(frame);
        let world = CreateIsolatedWorldParams {
            world_name: Some("cdptest".to_owned()),
            ..CreateIsolatedWorldParams::new(frame.id.clone())
        };
        let World { execution_context_id } = frame.session.call(world).await?;
        let installed = frame
            .session
            .call::<Evaluated, _>(Install::new(execution_context_id))
            .await?
            .into_result()
            .ok()
            .and_then(|helper| helper.object_id);
        let object = installed
            .ok_or_else(|| BrowserError::PageBroken("the page runs no scripts".to_owned()))?;
        let helper = Helper {
            object: object.clone(),
            session: frame.session.id().to_owned(),
            document,
            has_roles: false,
        };
        self.helpers().insert(frame.id.clone(), helper);
        Ok(object)
    }

    pub(super) fn forget_helper(&self, frame: &Frame) {
        self.helpers().remove(&frame.id);
    }

    fn helpers(&self) -> MutexGuard<'_, HashMap<String, Helper>> {
        self.helpers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    /// A later function would silently replace an earlier one of its name, and `tsc` allows that.
    #[test]
    fn no_two_files_name_a_function_alike() {
        let function = regex::Regex::new(r"(?m)^(?:async )?function (\w+)").unwrap();
        let mut seen = std::collections::HashSet::new();
        for found in function.captures_iter(super::SOURCE) {
            assert!(seen.insert(found[1].to_owned()), "{} is declared twice", &found[1]);
        }
    }
}
