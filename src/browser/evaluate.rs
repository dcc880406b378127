//! Runs a script's JavaScript in the page, and puts the page's values into words.

use std::fmt;

use chromiumoxide::cdp::js_protocol::runtime::{
    CallFunctionOnParams, EvaluateParams, RemoteObjectId,
};
use futures_util::future::OptionFuture;
use serde::Deserialize;
use serde_json::Value;

use super::awaited::Cause;
use super::complaints::{CallFrame, StackTrace};
use super::connection::Session;
use super::journal::HeldRejections;
use super::{BrowserError, Deadline, Page, Result};

/// Any state of a page may make an expression true, and none of it is announced.
const POLL_INTERVAL: std::time::Duration = std::time::Duration::from_millis(16);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    result: RemoteObject,
    exception_details: Option<ExceptionDetails>,
}

impl Evaluated {
    pub fn into_result(self) -> Result<RemoteObject> {
        self.exception_details.map_or(Ok(self.result), |thrown| {
            Err(BrowserError::No(format!("the page threw {thrown}")))
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteObject {
    r#type: String,
    subtype: Option<String>,
    pub value: Option<Value>,
    pub object_id: Option<RemoteObjectId>,
    description: Option<String>,
    preview: Option<Preview>,
}

#[derive(Deserialize)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    r#type: String,
    value: Option<String>,
}

impl Property {
    fn shown(&self) -> String {
        // Chrome cuts long values in the middle, which could leave half a secret.
        let value = self.value.as_deref().filter(|value| !value.contains('…')).unwrap_or("…");
        if self.r#type == "string" { Value::from(value).to_string() } else { value.to_owned() }
    }
}

impl RemoteObject {
    /// What a console shows. Of an object that is its first few properties, as JSON so that
    /// sensitive ones are recognised.
    pub fn preview(&self) -> String {
        match (&self.value, &self.preview) {
            (Some(Value::String(text)), _) => text.clone(),
            (_, Some(preview)) if self.is_data() => {
                let is_array = self.subtype.is_some();
                let property = |each: &Property| {
                    if is_array {
                        each.shown()
                    } else {
                        format!("{}:{}", Value::from(each.name.as_str()), each.shown())
                    }
                };
                let properties = preview
                    .properties
                    .iter()
                    .map(property)
                    .chain(preview.overflow.then(|| "…".to_owned()));
                let listed = properties.collect::<Vec<_>>().join(",");
                if is_array { format!("[{listed}]") } else { format!("{{{listed}}}") }
            }
            (value, _) => (self.description.clone())
                .or(value.as_ref().map(Value::to_string))
                .unwrap_or_else(|| self.subtype.as_ref().unwrap_or(&self.r#type).clone()),
        }
    }

    /// Whether it is a plain object or an array.
    pub fn is_data(&self) -> bool {
        self.r#type == "object" && matches!(self.subtype.as_deref(), None | Some("array"))
    }

    /// An object's whole JSON, asked for at once; otherwise, or if that fails, its preview.
    pub fn in_full(&self, session: &Session) -> impl Future<Output = String> + use<> {
        let preview = self.preview();
        let asked = self.object_id.clone().filter(|_| self.is_data()).map(|object| {
            let stringify =
                CallFunctionOnParams::new("function () { return JSON.stringify(this) }");
            session.call::<Evaluated, _>(CallFunctionOnParams {
                object_id: Some(object),
                silent: Some(true),
                ..stringify
            })
        });
        async move {
            let json =
                OptionFuture::from(asked).await.and_then(|reply| reply.ok()?.into_result().ok());
            json.map_or(preview, |json| json.preview())
        }
    }

    /// A line with a string as it is, or another primitive as JSON.
    fn printed(&self) -> String {
        match self.preview().as_str() {
            "undefined" | "NaN" | "Infinity" | "-Infinity" if self.r#type != "string" => {
                "null\n".to_owned()
            }
            text => format!("{text}\n"),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExceptionDetails {
    text: String,
    exception: Option<RemoteObject>,
    stack_trace: Option<StackTrace>,
    #[serde(flatten)]
    place: CallFrame,
}

impl ExceptionDetails {
    /// Code that does not compile has a place, but no stack.
    pub fn frames(&self) -> &[CallFrame] {
        self.stack_trace
            .as_ref()
            .map_or(std::slice::from_ref(&self.place), |stack| &stack.call_frames)
    }

    pub fn is_rejection(&self) -> bool {
        self.text.starts_with("Uncaught (in promise)")
    }

    /// Whether the code did not compile. Other syntax errors have a stack, or are about JSON.
    fn is_syntax_error(&self) -> bool {
        let text = self.to_string();
        text.starts_with("SyntaxError") && !text.contains("\n    at ") && !text.contains("JSON")
    }
}

impl fmt::Display for ExceptionDetails {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let bare = || {
            self.text.trim_start_matches("Uncaught ").trim_start_matches("(in promise) ").to_owned()
        };
        formatter.write_str(&self.exception.as_ref().map_or_else(bare, RemoteObject::preview))
    }
}

impl Page {
    /// Evaluates once, awaits the result, and follows a navigation that this starts. Returns what
    /// to print.
    pub async fn evaluate(&self, code: &str, deadline: Deadline) -> Result<String> {
        self.wait_for_frame(&self.id, deadline).await?;
        self.begin(Cause::Eval);
        let printed = match deadline.limit(self.evaluate_and_print(code)).await {
            Some(Err(error)) if error.is_context_lost() => Err(BrowserError::PageBroken(
                "the page navigated away before the result was there".to_owned(),
            )),
            Some(printed) => printed,
            None => {
                self.check_responsive().await?;
                Err(BrowserError::No(format!(
                    "timed out after {deadline}: the result is still pending"
                )))
            }
        }?;
        self.follow_action(deadline).await?;
        Ok(printed)
    }

    /// Evaluates once, and returns the result as JSON.
    pub async fn value_of(&self, code: &str, deadline: Deadline) -> Result<Value> {
        self.wait_for_frame(&self.id, deadline).await?;
        let evaluate = EvaluateParams {
            await_promise: Some(true),
            return_by_value: Some(true),
            user_gesture: Some(true),
            ..EvaluateParams::new(code)
        };
        match self.answer(deadline, self.session.call::<Evaluated, _>(evaluate)).await {
            // It has navigated, or its value cannot be put into JSON.
            Err(BrowserError::Protocol { .. }) => Ok(Value::Null),
            reply => Ok(reply?.into_result()?.value.unwrap_or_default()),
        }
    }

    /// Evaluates an expression until it is truthy. An exception counts as not yet.
    pub async fn wait_for(&self, expression: &str, deadline: Deadline) -> Result<()> {
        let test = format!("(async () => !!(await ({expression}\n)))()");
        let mut last = "its result is still pending".to_owned();
        loop {
            let evaluate =
                EvaluateParams { await_promise: Some(true), ..EvaluateParams::new(&test) };
            let Some(reply) = deadline.limit(self.session.call::<Evaluated, _>(evaluate)).await
            else {
                self.check_responsive().await?;
                break;
            };
            match reply {
                Ok(Evaluated { exception_details: Some(thrown), .. })
                    if thrown.is_syntax_error() =>
                {
                    return Err(BrowserError::Misuse(format!(
                        "`{expression}` is not an expression: {thrown}"
                    )));
                }
                Ok(Evaluated { exception_details: Some(thrown), .. }) => {
                    last = format!("it throws {thrown}")
                }
                Ok(Evaluated { result, .. }) if result.value == Some(Value::Bool(true)) => {
                    return Ok(());
                }
                Ok(_) => last = "it is false".to_owned(),
                Err(error) if error.is_context_lost() => {}
                Err(error) => return Err(error),
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Err(BrowserError::No(format!(
            "timed out after {deadline} waiting for `{expression}`: {last}"
        )))
    }

    async fn evaluate_and_print(&self, code: &str) -> Result<String> {
        // A promise that the code results in is awaited by a second call, and may reject before it.
        let held = HeldRejections::new(&self.shared.journal);
        // As in the DevTools console, `await` works at the top level and `let` may be repeated.
        let evaluate = EvaluateParams {
            repl_mode: Some(true),
            await_promise: Some(true),
            user_gesture: Some(true),
            ..EvaluateParams::new(code)
        };
        let result = match self.session.call::<Evaluated, _>(evaluate).await {
            // Chrome drops the reply if a navigation or close that the code starts overtakes it.
            Err(error)
                if (error.is_context_lost() || matches!(error, BrowserError::TabClosed))
                    && !code.contains("await") =>
            {
                return Ok(String::new());
            }
            Ok(Evaluated { exception_details: Some(thrown), .. }) if thrown.is_syntax_error() => {
                return Err(BrowserError::Misuse(format!(
                    "the JavaScript does not parse: {thrown}"
                )));
            }
            reply => reply?.into_result()?,
        };
        let Some(object) = result.object_id.clone().filter(|_| result.r#type != "symbol") else {
            return Ok(result.printed());
        };
        let print = CallFunctionOnParams {
            object_id: Some(object),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(include_str!("page/print.js"))
        };
        match self.session.call::<Evaluated, _>(print).await {
            // The code has run to its end, and only the printing came too late.
            Err(error)
                if error.is_context_lost() && result.subtype.as_deref() != Some("promise") =>
            {
                Ok(result.preview() + "\n")
            }
            printed => {
                let printed = printed?;
                printed.exception_details.iter().for_each(|thrown| held.forget(thrown));
                Ok(printed.into_result()?.printed())
            }
        }
    }
}
