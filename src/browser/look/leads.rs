//! Measures the text before a secret on its line. A snapshot has only the box of the whole line.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::browser::wire::Raw;
use crate::browser::{Deadline, Page};
use crate::picture::{Lead, LeadWidths};

impl Page {
    /// Leaves out those that cannot be measured, or are no longer there.
    pub async fn measure_leads(&self, leads: Vec<Lead>, deadline: Deadline) -> LeadWidths {
        let call = async |method: &str, params: Value| {
            let reply = self.session.call::<Value, _>(Raw::new(method, params));
            deadline.limit(reply).await.and_then(Result::ok).unwrap_or_default()
        };
        let world = json!({"frameId": self.id, "worldName": "cdptest-measure"});
        let world = &call("Page.createIsolatedWorld", world).await["executionContextId"];
        let measure = async |lead: Lead| {
            let (node, start) = lead.source;
            let node = json!({"backendNodeId": node, "executionContextId": world.as_i64()?});
            let node = call("DOM.resolveNode", node).await;
            let question = json!({
                "objectId": node["object"]["objectId"].as_str()?,
                "functionDeclaration": include_str!("../page/lead.js"),
                "arguments": [{"value": start}, {"value": lead.text.trim_end()}],
            });
            Some((
                lead,
                call("Runtime.callFunctionOn", question).await["result"]["value"].as_f64()?,
            ))
        };
        join_all(Vec::from_iter(leads.into_iter().map(measure)))
            .await
            .into_iter()
            .flatten()
            .collect()
    }
}
