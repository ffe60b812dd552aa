//! The resources of a Terraform or OpenTofu plan or state, as `show -json` prints it or as the
//! state file holds it.

use super::{Node, Value};

pub struct Resource<'n, 'a> {
    /// Such as `aws_eks_node_group`.
    pub kind: &'n str,
    pub address: String,
    pub values: &'n Node<'a>,
}

pub fn is_plan_or_state(root: &Node) -> bool {
    root.get("terraform_version").or(root.get("format_version")).is_some()
}

/// By address, which values of each resource are not known until apply.
pub fn unknown_values<'n, 'a>(root: &'n Node<'a>) -> impl Iterator<Item = (&'n str, &'n Node<'a>)> {
    items(root, "resource_changes").iter().filter_map(|change| {
        Some((change.get("address")?.as_str()?, change.at(&["change", "after_unknown"])?))
    })
}

/// Data sources, which share their types' names, are left out.
pub fn resources<'n, 'a>(root: &'n Node<'a>) -> Vec<Resource<'n, 'a>> {
    let kind = |resource: &'n Node<'a>| {
        resource.get("mode")?.as_str().filter(|&mode| mode == "managed")?;
        resource.get("type")?.as_str()
    };
    let mut found = Vec::new();
    let values = root.get("planned_values").or(root.get("values"));
    let mut modules: Vec<&Node> = values.and_then(|it| it.get("root_module")).into_iter().collect();
    while let Some(module) = modules.pop() {
        modules.extend(items(module, "child_modules").iter().rev());
        found.extend(items(module, "resources").iter().filter_map(|resource| {
            let address = resource.get("address")?.as_str()?.to_owned();
            Some(Resource { kind: kind(resource)?, address, values: resource.get("values")? })
        }));
    }
    for resource in items(root, "resources") {
        found.extend(items(resource, "instances").iter().filter_map(|instance| {
            let (kind, values) = (kind(resource)?, instance.get("attributes")?);
            Some(Resource { kind, address: stored_address(resource, instance), values })
        }));
    }
    found
}

/// Nothing for what is no list.
pub fn items<'n, 'a>(node: &'n Node<'a>, key: &str) -> &'n [Node<'a>] {
    node.items_of(key).unwrap_or_default()
}

/// A state file keeps an address in parts.
fn stored_address(resource: &Node, instance: &Node) -> String {
    let parts = ["module", "type", "name"].map(|key| resource.get(key).and_then(Node::as_str));
    let address = parts.into_iter().flatten().collect::<Vec<_>>().join(".");
    match instance.get("index_key").map(Node::value) {
        Some(Value::Int(index)) => format!("{address}[{index}]"),
        Some(Value::Text(key)) => format!("{address}[{key:?}]"),
        _ => address,
    }
}
