//! The roles of Elasticsearch's node sets, which decide its quorum and its budget.

use crate::source::{Node, Result, Span, Tree, Value};

const LABELLED_ROLES: [&str; 10] = [
    "master",
    "data",
    "data_cold",
    "data_content",
    "data_frozen",
    "data_hot",
    "data_warm",
    "ingest",
    "ml",
    "transform",
];

/// Elasticsearch takes `node.roles` as one key or as two.
fn setting<'a>(set: &'a Node<'a>, name: &str) -> Option<&'a Node<'a>> {
    let config = set.get("config")?;
    config.get(&format!("node.{name}")).or_else(|| config.at(&["node", name]))
}

fn has_role(set: &Node, role: &str) -> Result<bool> {
    let Some(roles) = setting(set, "roles") else {
        // Before `node.roles` each role had a switch, which is on by default.
        let is_off =
            |it: &Node| matches!(it.value(), Value::Bool(false)) || it.as_str() == Some("false");
        return Ok(!setting(set, role).is_some_and(is_off));
    };
    let is_role = |name: &str| name == role || role == "data" && name.starts_with("data_");
    Ok(roles.items()?.iter().filter_map(Node::as_str).any(is_role))
}

pub fn compute(cluster: &mut Tree) -> Result<()> {
    if let Some(span) = lone_role(cluster.require("spec")?.items_of("nodeSets")?)? {
        cluster.set(&["computed", "loneRole"], Tree::new(Value::Bool(true), span));
    }
    for set in cluster.at_mut(&["spec", "nodeSets"]).map_or(&mut [][..], Tree::members_mut) {
        let span = set.require("name")?.span();
        for role in LABELLED_ROLES {
            let label = format!("elasticsearch.k8s.elastic.co/node-{role}");
            set.set(
                &["computed", "labels", &label],
                Tree::text(has_role(set, role)?.to_string(), span),
            );
        }
        let volumes =
            set.at(&["podTemplate", "spec", "volumes"]).map_or(Ok(&[][..]), Node::items)?;
        let is_data =
            |it: &Node| it.get("name").and_then(Node::as_str) == Some("elasticsearch-data");
        let facts =
            [("master", has_role(set, "master")?), ("ownDataVolume", volumes.iter().any(is_data))];
        for (key, value) in facts {
            set.set(&["computed", key], Tree::new(Value::Bool(value), span));
        }
    }
    Ok(())
}

/// The `count` of the only master, data or ingest node of a cluster of several nodes. ECK's budget
/// then lets no pod go.
fn lone_role(sets: &[Node]) -> Result<Option<Span>> {
    let count = |set: &Node| Ok(set.optional("count", Node::int::<u32>)?.map_or(0, u64::from));
    if sets.iter().map(count).sum::<Result<u64>>()? < 2 {
        return Ok(None);
    }
    for role in ["master", "data", "ingest"] {
        let mut holders = Vec::new();
        for set in sets {
            holders.extend((count(set)? > 0 && has_role(set, role)?).then_some(set));
        }
        if let [only] = holders[..]
            && count(only)? == 1
        {
            return Ok(only.get("count").map(Node::span));
        }
    }
    Ok(None)
}
