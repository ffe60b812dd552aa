//! Our own format, `apiVersion: ha-rules/v1`: a cluster that does not exist yet, in one file.
//! `ha-rules schema plan` describes it for editors.

use super::objects;
use super::reading::Reading;
use super::values::{self, checked, number};
use crate::proxmox::declared::{
    HaResource, NodeList, Request, Scheduler, ShutdownPolicy, Size, Voting, WrittenIn,
};
use crate::source::{Node, Result, Value};

const PLAN_KEYS: [&str; 8] = [
    "apiVersion",
    "scheduler",
    "rebalanceOnStart",
    "shutdownPolicy",
    "qdeviceVotes",
    "nodes",
    "resources",
    "rules",
];
const NODE_KEYS: [&str; 5] = ["name", "cpus", "memory", "votes", "zone"];
const RESOURCE_KEYS: [&str; 8] =
    ["id", "name", "node", "state", "failback", "cpus", "memory", "comment"];
const NODE_RULE_KEYS: [&str; 8] =
    ["id", "type", "resources", "affinity", "nodes", "strict", "disable", "comment"];
const RESOURCE_RULE_KEYS: [&str; 6] = ["id", "type", "resources", "affinity", "disable", "comment"];

pub fn read(reading: &mut Reading, root: &Node) -> Result<()> {
    root.require("apiVersion")?.one_of(&[("ha-rules/v1", ())])?;
    root.only_keys(&PLAN_KEYS)?;
    let scheduling = &mut reading.declared.scheduling;
    if let Some(scheduler) = root.optional("scheduler", |it| it.one_of(&Scheduler::WORDS))? {
        scheduling.scheduler = scheduler;
    }
    if let Some(rebalance) = root.optional("rebalanceOnStart", Node::bool)? {
        scheduling.rebalance_on_start = rebalance;
    }
    if let Some(policy) = root.optional("shutdownPolicy", |it| it.one_of(&ShutdownPolicy::WORDS))? {
        reading.declared.shutdown_policy = policy;
    }
    reading.declared.has_datacenter = true;
    reading.declared.plan = Some(root.require("apiVersion")?.span());
    let device_votes = root.optional("qdeviceVotes", Node::int)?;
    if device_votes.is_some() || root.get("nodes").is_some() {
        let voting: &mut Voting = reading.declared.voting.get_or_insert_default();
        voting.device_votes = device_votes.unwrap_or(voting.device_votes);
    }
    root.items_of("nodes")?.iter().try_for_each(|node| read_node(reading, node))?;
    reading.declared.lists_resources |= root.get("resources").is_some();
    root.items_of("resources")?.iter().try_for_each(|resource| read_resource(reading, resource))?;
    root.items_of("rules")?.iter().try_for_each(|rule| read_rule(reading, rule))
}

fn is_mapping(node: &Node) -> bool {
    matches!(node.value(), Value::Map(_))
}

fn read_node(reading: &mut Reading, node: &Node) -> Result<()> {
    let name = if is_mapping(node) {
        node.only_keys(&NODE_KEYS)?;
        node.require("name")?
    } else {
        node
    };
    let name = checked(name, values::node_name)?;
    // A rule may well be named after a node.
    reading.define(&format!("node/{}", name.text), &name, None);
    let facts = reading.declared.list_node(NodeList::Plan, &name.text);
    facts.span = Some(name.span);
    if is_mapping(node) {
        facts.votes = node.optional("votes", Node::int)?;
        facts.zone = node.optional("zone", values::text)?.map(|zone| zone.text);
        if node.get("cpus").or(node.get("memory")).is_some() {
            facts.size =
                Some(Size::new(number(node.require("cpus")?)?, bytes(node.require("memory")?)?));
        }
    }
    Ok(())
}

fn read_resource(reading: &mut Reading, resource: &Node) -> Result<()> {
    if !is_mapping(resource) {
        reading.add_resource(HaResource::new(checked(resource, values::resource_id)?), None);
        return Ok(());
    }
    resource.only_keys(&RESOURCE_KEYS)?;
    objects::read_resource(reading, resource, "id")?;
    let id = resource.require("id")?.str()?;
    let request = reading.declared.resources.get(id).map(|it| it.request);
    let guest = reading.declared.guests.entry(id.to_owned()).or_default();
    if let Some(node) = resource.optional("node", |it| checked(it, values::node_name))? {
        guest.node = Some(node);
        guest.running = Some(matches!(request, Some(Request::Started | Request::Ignored)));
    }
    guest.name = resource.optional("name", values::text)?.map(|it| it.text).or(guest.name.take());
    let (cores, memory) = (resource.optional("cpus", number)?, resource.optional("memory", bytes)?);
    if cores.is_some() || memory.is_some() {
        guest.size =
            Some(Size::new(cores.unwrap_or(1.0), memory.unwrap_or(Size::DEFAULT_GUEST.bytes)));
    }
    Ok(())
}

fn read_rule(reading: &mut Reading, rule: &Node) -> Result<()> {
    // A misspelt `type` should be reported as that, not as a missing one.
    rule.only_keys(&NODE_RULE_KEYS)?;
    rule.only_keys(if objects::is_node_rule(rule)? {
        &NODE_RULE_KEYS
    } else {
        &RESOURCE_RULE_KEYS
    })?;
    let resources = rule.require("resources")?;
    if resources.items().is_ok_and(<[Node]>::is_empty) {
        return Err(resources.error("`resources` must name at least one resource"));
    }
    objects::read_rule(reading, rule, "id", WrittenIn::Plan)
}

/// A bare number is MiB, as everywhere in Proxmox.
fn bytes(node: &Node) -> Result<f64> {
    let text = node.text_or_number()?;
    let (amount, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let mebibytes = match unit {
        "" | "Mi" | "MiB" => Some(1.0),
        "Gi" | "GiB" => Some(1024.0),
        "Ti" | "TiB" => Some(1024.0 * 1024.0),
        _ => None,
    };
    let amount = amount.trim_end().parse().ok().filter(|&amount: &f64| amount > 0.0);
    let bytes = amount.zip(mebibytes).map(|(amount, mebibytes)| amount * mebibytes * Size::MIB);
    bytes.ok_or_else(|| node.expected("an amount such as 512MiB or 64GiB"))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn the_schema_has_the_keys_and_words_that_the_reader_takes() {
        let schema: serde_json::Value =
            serde_json::from_str(&crate::report::schema::plan()).unwrap();
        let objects: [(&str, &[&str]); 5] = [
            ("", &PLAN_KEYS),
            ("/definitions/Node", &NODE_KEYS),
            ("/definitions/Resource", &RESOURCE_KEYS),
            ("/definitions/Rule/oneOf/0", &NODE_RULE_KEYS),
            ("/definitions/Rule/oneOf/1", &RESOURCE_RULE_KEYS),
        ];
        for (pointer, keys) in objects {
            let object = schema.pointer(pointer).unwrap();
            let described = object["properties"].as_object().unwrap().keys().sorted().collect_vec();
            assert_eq!(described, keys.iter().sorted().collect_vec(), "{pointer}");
            assert_eq!(object["additionalProperties"], false, "{pointer}");
        }
        let words = |pointer| schema.pointer(pointer).unwrap().as_array().unwrap().clone();
        assert_eq!(words("/definitions/Scheduler/enum"), Scheduler::WORDS.map(|it| it.0));
        assert_eq!(words("/definitions/ShutdownPolicy/enum"), ShutdownPolicy::WORDS.map(|it| it.0));
        assert_eq!(words("/definitions/State/enum"), Request::WORDS.map(|it| it.0));
    }
}
