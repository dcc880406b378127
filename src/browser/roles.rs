//! Tells the helper each element's role, in a browser whose elements do not know their own.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::helper::Frame;
use super::wire::Raw;
use super::{Deadline, Page, Result};

#[derive(Deserialize)]
struct Tree {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    #[serde(rename = "backendDOMNodeId")]
    element: Option<i64>,
    #[serde(default)]
    role: Value,
    #[serde(default)]
    name: Value,
}

impl Page {
    /// Readies the frame for a call that needs roles.
    pub(super) async fn prepare_roles(&self, frame: &Frame, deadline: Deadline) -> Result<()> {
        let helper = self.helper(frame).await?;
        self.enable_roles(frame);
        if !self.shared.is_remote {
            return Ok(());
        }
        let list = json!({
            "objectId": helper,
            "functionDeclaration": "function () { return this.listForRoles() }",
            "serializationOptions": {"serialization": "deep", "maxDepth": 1},
        });
        let listed: Value = frame.session.call(Raw::new("Runtime.callFunctionOn", list)).await?;
        let elements = listed["result"]["deepSerializedValue"]["value"].as_array();
        let Some(elements) = elements.filter(|all| !all.is_empty()) else { return Ok(()) };
        let ask = Raw::new("Accessibility.getFullAXTree", json!({"frameId": frame.id}));
        let Tree { nodes } = frame.session.call(ask).await?;
        // The others are Chrome's internal ones, which have no ARIA name.
        let standard = nodes.iter().filter(|node| node.role["type"] == "role");
        let by_element: HashMap<_, _> = standard.map(|node| (node.element, node)).collect();
        let roles = elements.iter().map(|element| {
            let node = by_element.get(&element["value"]["backendNodeId"].as_i64())?;
            Some([&node.role, &node.name].map(|it| it["value"].as_str().unwrap_or_default()))
        });
        self.ask_once(frame, "tellRoles", json!([Vec::from_iter(roles)]), deadline).await
    }
}
