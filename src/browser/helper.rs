//! Calls helper.js, which does a step's waiting inside the page, in one round trip.
//!
//! It lives in an isolated world: the page cannot see it, or break it by replacing built-ins.

use std::sync::{MutexGuard, PoisonError};

use chromiumoxide::cdp::browser_protocol::page::CreateIsolatedWorldParams;
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId, RemoteObjectId,
};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::evaluate::Evaluated;
use super::{BrowserError, Deadline, Page, Result};

const SOURCE: &str = concat!(
    "(() => {",
    include_str!("page/elements.js"),
    include_str!("page/actionable.js"),
    include_str!("page/helper.js"),
    "return helper; })()"
);

#[derive(Clone)]
pub struct Helper {
    object: RemoteObjectId,
    document: u64,
}

/// What a read looks at.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    Text,
    Html,
    Value,
    Count,
    Title,
    Url,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Value(T),
    Stuck(String),
    Refused(String),
    Misuse(String),
}

impl Page {
    /// Reads once the element is there. With `await_change`, it first waits for a reading other
    /// than the last, and returns the same one at the deadline.
    pub async fn read(
        &self,
        reading: Reading,
        selector: &str,
        await_change: bool,
        deadline: Deadline,
    ) -> Result<String> {
        self.ask("read", json!([reading, selector, await_change]), deadline).await
    }

    pub async fn wait_visible(
        &self,
        selector: &str,
        visible: bool,
        deadline: Deadline,
    ) -> Result<()> {
        self.ask("visibility", json!([selector, visible]), deadline).await
    }

    /// Lets the page run the tasks that it has queued.
    pub(super) async fn take_turn(&self, deadline: Deadline) -> Result<()> {
        self.ask_unless_leaving::<IgnoredAny>("turn", deadline).await.map(drop)
    }

    pub(super) async fn draw_frame(&self, deadline: Deadline) -> Result<()> {
        self.ask("frame", json!([]), deadline).await
    }

    /// Asks again if the document is replaced meanwhile, so the method must be safe to repeat.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: Value,
        deadline: Deadline,
    ) -> Result<T> {
        let asking = async {
            loop {
                match self.ask_once(method, &arguments, deadline).await {
                    Err(error) if error.is_context_lost() => {}
                    answer => return answer,
                }
            }
        };
        self.answer(deadline, asking).await
    }

    /// Asks this document only. `None` if it is gone, or on its way out.
    pub(super) async fn ask_unless_leaving<T: DeserializeOwned>(
        &self,
        method: &str,
        deadline: Deadline,
    ) -> Result<Option<T>> {
        let arguments = json!([]);
        let asking = async {
            tokio::select! {
                biased;
                answer = self.ask_once(method, &arguments, deadline) => match answer {
                    Err(error) if error.is_context_lost() => Ok(None),
                    answer => answer.map(Some),
                },
                leaving = self.until(|activity| activity.navigation.awaited.is_some()) => leaving.map(|()| None),
            }
        };
        self.answer(deadline, asking).await
    }

    async fn ask_once<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: &Value,
        deadline: Deadline,
    ) -> Result<T> {
        let helper = self.helper().await?;
        let arguments = [
            json!(method),
            json!(deadline.remaining().as_micros().div_ceil(1000)),
            arguments.clone(),
        ];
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
        let reply = self
            .session
            .call::<Evaluated, _>(call)
            .await
            .inspect_err(|_| *self.known_helper() = None)?;
        let unexpected =
            |message: String| BrowserError::Protocol { method: method.to_owned(), message };
        let value = reply
            .into_result()
            .map_err(|error| unexpected(error.to_string()))?
            .value
            .unwrap_or_default();
        match serde_json::from_value(value).map_err(|error| unexpected(error.to_string()))? {
            Answer::Value(value) => Ok(value),
            Answer::Stuck(reason) => {
                Err(BrowserError::No(format!("timed out after {deadline}: {reason}")))
            }
            Answer::Refused(reason) => Err(BrowserError::No(reason)),
            Answer::Misuse(reason) => Err(BrowserError::Misuse(reason)),
        }
    }

    /// The element that the last action was prepared for.
    pub(super) async fn prepared_element(&self) -> Result<Option<RemoteObjectId>> {
        let call = CallFunctionOnParams {
            object_id: Some(self.helper().await?),
            ..CallFunctionOnParams::new("function () { return this.prepared }")
        };
        Ok(self.session.call::<Evaluated, _>(call).await?.into_result()?.object_id)
    }

    pub(super) fn has_helper(&self) -> bool {
        self.current_helper().is_some()
    }

    fn current_helper(&self) -> Option<RemoteObjectId> {
        let document = self.document();
        self.known_helper()
            .clone()
            .filter(|helper| helper.document == document)
            .map(|helper| helper.object)
    }

    async fn helper(&self) -> Result<RemoteObjectId> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct World {
            execution_context_id: ExecutionContextId,
        }
        if let Some(object) = self.current_helper() {
            return Ok(object);
        }
        let document = self.document();
        let frame_id = self.activity.borrow().navigation.frame_id.clone();
        let world = CreateIsolatedWorldParams {
            world_name: Some("cdptest".to_owned()),
            ..CreateIsolatedWorldParams::new(frame_id)
        };
        let World { execution_context_id } = self.session.call(world).await?;
        let install = EvaluateParams {
            context_id: Some(execution_context_id),
            ..EvaluateParams::new(SOURCE)
        };
        let installed = self
            .session
            .call::<Evaluated, _>(install)
            .await?
            .into_result()
            .ok()
            .and_then(|helper| helper.object_id);
        let object = installed
            .ok_or_else(|| BrowserError::PageBroken("the page runs no scripts".to_owned()))?;
        *self.known_helper() = Some(Helper { object: object.clone(), document });
        Ok(object)
    }

    fn known_helper(&self) -> MutexGuard<'_, Option<Helper>> {
        self.helper.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
