//! Reads a MemberCluster.

use std::sync::Arc;

use chrono::DateTime;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{LONGEST_NAME, MEMBER_CLUSTER};
use crate::fleet::model::{
    Agent, Cluster, Condition, NamespaceReport, PropertyValue, RESOURCE_AMOUNTS, RESOURCE_PREFIX,
    Seconds, Status,
};
use crate::meta::{Effect, Interner, Located, Metadata, Quantity, Taint, Text, syntax};
use crate::source::{InputError, Node, Result};

/// The hub puts this label on every member cluster.
const NAME_LABEL: &str = "kubernetes-fleet.io/member-name";

pub fn read(root: &Node, texts: &mut Interner) -> Result<Cluster> {
    let mut meta = Metadata::read(root, MEMBER_CLUSTER, false, texts)?;
    if meta.name.name.len() > LONGEST_NAME {
        let message = format!("a member cluster's name has at most {LONGEST_NAME} characters");
        return Err(InputError::at(meta.span, message));
    }
    if !meta.live {
        meta.labels = meta.labels.with(NAME_LABEL, meta.name.name.clone());
    }
    let taints = match root.field("spec")? {
        Some(spec) if spec.field("taints")?.is_some() => {
            Some(Located::list(spec, "taints", |taint| read_taint(taint, texts))?)
        }
        _ => None,
    };
    if let Some(twice) = taints.iter().flatten().duplicates().next() {
        return Err(InputError::at(twice.span, "the hub refuses a taint that is given twice"));
    }
    let is_v1 = root.require("apiVersion")?.str()?.ends_with("/v1");
    let status = root.optional("status", |status| read_status(status, is_v1, texts))?;
    Ok(Cluster { meta, taints, status: status.map(Arc::new) })
}

fn read_taint(node: &Node, texts: &mut Interner) -> Result<Taint> {
    let taint = Taint::read(node, texts)?;
    if taint.effect != Effect::NoSchedule {
        let effect = node.require("effect")?;
        return Err(effect.error("a member cluster's taint can only have the effect `NoSchedule`"));
    }
    if !syntax::is_label_key(&taint.key) || !syntax::is_label_value(&taint.value) {
        let help = "use up to 63 letters and digits, with `-`, `_` or `.` between them";
        return Err(node.error("the hub refuses this taint's key or value").help(help));
    }
    Ok(taint)
}

fn read_status(status: &Node, is_v1: bool, texts: &mut Interner) -> Result<Status> {
    let agent = find_by_type(status, "agentStatus", "MemberAgent")?;
    let collection = read_condition(status, "NamespaceCollectionSucceeded")?;
    Ok(Status {
        span: status.span(),
        agent: agent.map(|agent| Located::read(agent, read_agent)).transpose()?,
        namespaces: collection
            .map(|one| read_namespaces(status, &one, is_v1, texts))
            .transpose()?,
        properties: read_properties(status, texts)?,
    })
}

/// The first item of the list under `key` that has this `type`.
fn find_by_type<'n, 'a>(
    parent: &'n Node<'a>,
    key: &str,
    wanted: &str,
) -> Result<Option<&'n Node<'a>>> {
    for item in parent.items_of(key)? {
        if item.optional("type", Node::str)? == Some(wanted) {
            return Ok(Some(item));
        }
    }
    Ok(None)
}

fn read_agent(agent: &Node) -> Result<Agent> {
    Ok(Agent {
        heartbeat: Located::optional(agent, "lastReceivedHeartbeat", read_time)?,
        joined: read_condition(agent, "Joined")?,
        healthy: read_condition(agent, "Healthy")?,
    })
}

fn read_condition(parent: &Node, name: &str) -> Result<Option<Located<Condition>>> {
    let Some(condition) = find_by_type(parent, "conditions", name)? else { return Ok(None) };
    let status = condition.require("status")?;
    let is_true = status.one_of(&[("True", true), ("False", false), ("Unknown", false)])?;
    let since = condition.optional("lastTransitionTime", read_time)?;
    Ok(Some(Located::new(Condition { is_true, since }, status.span())))
}

fn read_time(node: &Node) -> Result<Seconds> {
    let time = node.as_str().and_then(|text| DateTime::parse_from_rfc3339(text).ok());
    time.map(|time| time.timestamp())
        .ok_or_else(|| node.expected("a time such as 2026-01-31T12:00:00Z"))
}

fn read_namespaces(
    status: &Node,
    collection: &Located<Condition>,
    is_v1: bool,
    texts: &mut Interner,
) -> Result<NamespaceReport> {
    let list = status.field("namespaces")?;
    let mut entry = |entry: &Node| {
        let is_placed = entry.as_str().is_some_and(|work| !work.is_empty());
        (texts.text(entry.key()), is_placed)
    };
    Ok(NamespaceReport {
        span: list.map_or(collection.span, Node::span),
        listed: list
            .map(Node::entries)
            .transpose()?
            .map(|all| all.iter().map(&mut entry).collect()),
        hidden: is_v1 && list.is_none(),
        complete: collection.is_true,
    })
}

fn read_properties(
    status: &Node,
    texts: &mut Interner,
) -> Result<FxHashMap<Text, Located<PropertyValue>>> {
    let mut properties = FxHashMap::default();
    for property in status.entries_of("properties")? {
        let value = property.require("value")?;
        let text = value.text_or_number()?;
        // The scheduler looks for these in `resourceUsage` alone.
        if !property.key().starts_with(RESOURCE_PREFIX) {
            let reading =
                PropertyValue { quantity: Quantity::parse(&text), text: texts.text(&text) };
            properties.insert(texts.text(property.key()), Located::new(reading, value.span()));
        }
    }
    let Some(usage) = status.field("resourceUsage")? else { return Ok(properties) };
    for (amount, key) in RESOURCE_AMOUNTS {
        for resource in usage.entries_of(key)? {
            let name = texts.text(&format!("{RESOURCE_PREFIX}{amount}-{}", resource.key()));
            let quantity = Some(Quantity::read(resource)?);
            let reading = PropertyValue { quantity, text: texts.text(&resource.text_or_number()?) };
            properties.insert(name, Located::new(reading, resource.span()));
        }
    }
    Ok(properties)
}
