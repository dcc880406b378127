//! Calls page/helper.js, which does a step's waiting inside the page, in one round trip.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom::DescribeNodeParams;
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, RemoteObjectId,
};
use futures_util::future::join_all;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::activity::Activity;
use super::answer::Answer;
use super::connection::Session;
use super::evaluate::Evaluated;
use super::{BrowserError, Deadline, Locator, Page, Result};

/// The pause before asking again, when a document or frame has gone away under a call.
const RETRY_PAUSE: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub struct Frame {
    pub id: String,
    pub session: Session,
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
        self.ask_before(method, arguments, deadline, deadline).await
    }

    /// Asks the main frame something that it is to give up on at `limit`, ahead of the deadline.
    pub(super) async fn ask_before<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: Value,
        limit: Deadline,
        deadline: Deadline,
    ) -> Result<T> {
        let frame = self.main_frame();
        self.until_answered(deadline, || self.ask_once(&frame, method, arguments.clone(), limit))
            .await
    }

    /// The answers of the frames inside the main one, as far as they give any.
    pub(super) async fn ask_inner_frames<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: &Value,
        deadline: Deadline,
    ) -> Vec<T> {
        let frames: Vec<_> = {
            let activity = self.activity.borrow();
            let frame = |id: &String| {
                let session = activity.frame_sessions.get(id).unwrap_or(&self.session).clone();
                Frame { id: id.clone(), session }
            };
            activity.frames.settled_others().map(frame).collect()
        };
        let answers = frames.iter().map(|frame| {
            deadline.with_grace().limit(self.ask_once(frame, method, arguments.clone(), deadline))
        });
        join_all(answers.collect::<Vec<_>>()).await.into_iter().flatten().flatten().collect()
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
                if rest.needs_roles() {
                    self.prepare_roles(frame, deadline).await?;
                }
                let all = [json!(rest)]
                    .into_iter()
                    .chain(arguments.as_array().into_iter().flatten().cloned())
                    .collect();
                match self.call_helper(frame, method, all, deadline).await? {
                    Answer::Frame(used) => {
                        rest.parts.drain(..used);
                        let inner = self.prepared_frame(frame).await?;
                        if self.activity.borrow().frames.is_awaiting(&inner.id) {
                            self.wait_for_reply(&inner.id, deadline).await?;
                            // Its new document may live in another process.
                            (path, rest) = (vec![self.main_frame()], locator.clone());
                        } else {
                            path.push(inner);
                        }
                    }
                    Answer::Stale => {}
                    answer => {
                        self.remember(|activity| activity.last_frames = path[1..].to_vec());
                        return Ok((answer.into_result(deadline)?, path));
                    }
                }
            }
        };
        let answer = self.until_answered(deadline, descend).await;
        if !locator.parts.is_empty() {
            let last = Some((self.document(), locator.clone()));
            self.remember(|activity| activity.last_locator = last);
        }
        answer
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
        let is_leaving = |activity: &Activity| self.holds_back(activity, &frame.session);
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
            .inspect_err(|_| self.forget_helper(frame))?;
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
}
