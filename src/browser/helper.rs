//! Calls page/helper.js, which does a step's waiting inside the page, in one round trip.
//!
//! It lives in an isolated world: the page cannot see it, or break it by replacing built-ins.

use std::collections::HashMap;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::accessibility::{self, GetRootAxNodeParams};
use chromiumoxide::cdp::browser_protocol::dom::DescribeNodeParams;
use chromiumoxide::cdp::browser_protocol::page::CreateIsolatedWorldParams;
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId, RemoteObjectId,
};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::connection::Session;
use super::evaluate::Evaluated;
use super::{BrowserError, Deadline, Locator, Page, Result};

const SOURCE: &str = concat!(
    "(() => {",
    include_str!("page/elements.js"),
    include_str!("page/locate.js"),
    include_str!("page/waiting.js"),
    include_str!("page/actionable.js"),
    include_str!("page/actions.js"),
    include_str!("page/snapshot.js"),
    include_str!("page/reads.js"),
    include_str!("page/pictures.js"),
    include_str!("page/helper.js"),
    "return helper; })()"
);

/// The pause before asking again, when a document or frame has gone away under a call.
const RETRY_PAUSE: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub struct Frame {
    pub id: String,
    pub session: Session,
}

#[derive(Clone)]
pub struct Helper {
    object: RemoteObjectId,
    session: String,
    document: u64,
    has_roles: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Value(T),
    /// The locator goes on inside the helper's prepared element, after this many parts.
    Frame(usize),
    Stuck(Stuck),
    Refused(String),
    Ambiguous(String),
    Misuse(String),
}

#[derive(Deserialize)]
struct Stuck {
    reason: String,
    /// The part that found nothing, and the locators that the page does offer.
    wanted: Option<String>,
    offered: Vec<String>,
}

impl<T> Answer<T> {
    fn into_result(self, deadline: Deadline) -> Result<T> {
        match self {
            Answer::Value(value) => Ok(value),
            Answer::Stuck(stuck) => {
                Err(BrowserError::No(format!("timed out after {deadline}: {}", stuck.explain())))
            }
            Answer::Refused(reason) => Err(BrowserError::No(reason)),
            Answer::Ambiguous(reason) => Err(BrowserError::Ambiguous(reason)),
            Answer::Misuse(reason) => Err(BrowserError::Misuse(reason)),
            Answer::Frame(_) => {
                Err(BrowserError::Misuse("this locator cannot lead into a frame".to_owned()))
            }
        }
    }
}

impl Stuck {
    fn explain(self) -> String {
        let wanted = self.wanted.unwrap_or_default();
        // The same name under another role is nearer than a similar name under the same.
        let likeness = |other: &str| {
            let [(kind, name), (other_kind, other_name)] =
                [&wanted, other].map(|text| text.split_once('=').unwrap_or_default());
            strsim::sorensen_dice(&name.to_lowercase(), &other_name.to_lowercase())
                + if kind == other_kind { 0.1 } else { 0.0 }
        };
        let mut ranked: Vec<_> = self.offered.iter().map(|each| (likeness(each), each)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let nearest: Vec<_> = ranked.iter().take(3).map(|(_, each)| format!("`{each}`")).collect();
        if nearest.is_empty() {
            self.reason
        } else {
            format!("{}; the nearest are {}", self.reason, nearest.join(", "))
        }
    }
}

impl Page {
    pub(super) fn main_frame(&self) -> Frame {
        Frame { id: self.id.clone(), session: self.session.clone() }
    }

    /// Lets the page run the tasks that it has queued.
    pub async fn take_turn(&self, deadline: Deadline) -> Result<()> {
        self.ask_unless_leaving::<IgnoredAny>(&self.main_frame(), "turn", deadline).await.map(drop)
    }

    pub(super) async fn draw_frame(&self, deadline: Deadline) -> Result<()> {
        self.ask("frame", json!([]), deadline).await
    }

    /// Asks the main frame, again if its document is replaced meanwhile.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: Value,
        deadline: Deadline,
    ) -> Result<T> {
        let frame = self.main_frame();
        self.until_answered(deadline, || self.ask_once(&frame, method, arguments.clone(), deadline))
            .await
    }

    /// Asks the frame that `locator` leads into. Also returns the frames from the main one to it.
    pub(super) async fn ask_at<T: DeserializeOwned>(
        &self,
        method: &str,
        locator: &Locator,
        arguments: Value,
        deadline: Deadline,
    ) -> Result<(T, Vec<Frame>)> {
        let descend = || async {
            let mut path = vec![self.main_frame()];
            let mut rest = locator.clone();
            loop {
                let frame = &path[path.len() - 1];
                if rest.needs_roles() || arguments[0] == "snapshot" {
                    self.helper(frame).await?;
                    self.enable_roles(frame);
                }
                let all = [json!(rest)]
                    .into_iter()
                    .chain(arguments.as_array().into_iter().flatten().cloned())
                    .collect();
                match self.call_helper(frame, method, all, deadline).await? {
                    Answer::Frame(used) => {
                        rest.parts.drain(..used);
                        path.push(self.prepared_frame(frame).await?);
                    }
                    answer => return Ok((answer.into_result(deadline)?, path)),
                }
            }
        };
        self.until_answered(deadline, descend).await
    }

    async fn until_answered<T, F: Future<Output = Result<T>>>(
        &self,
        deadline: Deadline,
        ask: impl Fn() -> F,
    ) -> Result<T> {
        let asking = async {
            loop {
                match ask().await {
                    Err(error) if self.is_gone(&error) => tokio::time::sleep(RETRY_PAUSE).await,
                    answer => return answer,
                }
            }
        };
        self.answer(deadline, asking).await
    }

    /// Whether the error says that a document or a frame has gone, while the tab lives on.
    pub(super) fn is_gone(&self, error: &BrowserError) -> bool {
        error.is_context_lost() || (matches!(error, BrowserError::TabClosed) && !self.is_closed())
    }

    /// Asks this document only. `None` if it is gone, or on its way out.
    pub(super) async fn ask_unless_leaving<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        deadline: Deadline,
    ) -> Result<Option<T>> {
        // Only the calls to a session's own frame are held back while it navigates.
        let is_leaving = |activity: &super::activity::Activity| {
            let roots = activity
                .frame_sessions
                .iter()
                .filter(|(_, session)| session.id() == frame.session.id())
                .map(|(id, _)| id);
            roots
                .chain([&self.id])
                .any(|id| activity.frames.get(id).is_some_and(|root| root.awaited.is_some()))
        };
        let asking = async {
            tokio::select! {
                biased;
                answer = self.ask_once(frame, method, json!([]), deadline) => match answer {
                    Err(error) if self.is_gone(&error) => Ok(None),
                    answer => answer.map(Some),
                },
                leaving = self.until(is_leaving) => leaving.map(|()| None),
            }
        };
        self.answer(deadline, asking).await
    }

    pub(super) async fn ask_once<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        arguments: Value,
        deadline: Deadline,
    ) -> Result<T> {
        self.call_helper(frame, method, arguments, deadline).await?.into_result(deadline)
    }

    async fn call_helper<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        method: &str,
        arguments: Value,
        deadline: Deadline,
    ) -> Result<Answer<T>> {
        let helper = self.helper(frame).await?;
        let arguments =
            [json!(method), json!(deadline.remaining().as_micros().div_ceil(1000)), arguments];
        let call = CallFunctionOnParams {
            object_id: Some(helper),
            arguments: Some(
                arguments
                    .map(|value| CallArgument { value: Some(value), ..CallArgument::default() })
                    .into(),
            ),
            await_promise: Some(true),
            return_by_value: Some(true),
            ..CallFunctionOnParams::new("function (...all) { return this.run(...all) }")
        };
        let reply = frame
            .session
            .call::<Evaluated, _>(call)
            .await
            .inspect_err(|_| drop(self.helpers().remove(&frame.id)))?;
        let unexpected =
            |message: String| BrowserError::Protocol { method: method.to_owned(), message };
        let value = reply
            .into_result()
            .map_err(|error| unexpected(error.to_string()))?
            .value
            .unwrap_or_default();
        serde_json::from_value(value).map_err(|error| unexpected(error.to_string()))
    }

    /// The element that the frame's helper last found for us.
    pub(super) async fn prepared_element(&self, frame: &Frame) -> Result<Option<RemoteObjectId>> {
        let call = CallFunctionOnParams {
            object_id: Some(self.helper(frame).await?),
            ..CallFunctionOnParams::new("function () { return this.prepared }")
        };
        Ok(frame.session.call::<Evaluated, _>(call).await?.into_result()?.object_id)
    }

    async fn prepared_frame(&self, parent: &Frame) -> Result<Frame> {
        #[derive(Deserialize)]
        struct Described {
            node: Node,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Node {
            frame_id: Option<String>,
        }
        let describe = DescribeNodeParams {
            object_id: self.prepared_element(parent).await?,
            ..DescribeNodeParams::default()
        };
        let Described { node } = parent.session.call(describe).await?;
        // An element that has just been removed has no frame, which the next call finds out.
        let id = node.frame_id.unwrap_or_default();
        let session =
            self.activity.borrow().frame_sessions.get(&id).unwrap_or(&parent.session).clone();
        Ok(Frame { id, session })
    }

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

    async fn helper(&self, frame: &Frame) -> Result<RemoteObjectId> {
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
        let install = EvaluateParams {
            context_id: Some(execution_context_id),
            ..EvaluateParams::new(SOURCE)
        };
        let installed = frame
            .session
            .call::<Evaluated, _>(install)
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

    fn helpers(&self) -> MutexGuard<'_, HashMap<String, Helper>> {
        self.helpers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
