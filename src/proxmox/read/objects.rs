//! Rules, resources and groups as YAML or JSON objects. `pvesh`, Terraform and our own plan use the
//! API's keys, and differ only in what they call the name.

use super::ha_files::AFFINITIES;
use super::reading::Reading;
use super::values::{self, checked, flag, nodes_in, number, resources_in, text};
use crate::proxmox::declared::{
    HaResource, LegacyGroup, NodeRule, Request, Rule, RuleKind, WrittenIn,
};
use crate::source::{Node, Result};

pub fn is_node_rule(rule: &Node) -> Result<bool> {
    rule.require("type")?.one_of(&[("node-affinity", true), ("resource-affinity", false)])
}

pub fn read_rule(
    reading: &mut Reading,
    object: &Node,
    name_key: &str,
    written_in: WrittenIn,
) -> Result<()> {
    let name = checked(object.require(name_key)?, values::config_id)?;
    let kind = if is_node_rule(object)? {
        let nodes = node_rule(reading, object, "strict")?;
        let negative = object.optional("affinity", |it| it.one_of(&AFFINITIES))? == Some(true);
        RuleKind::Nodes(NodeRule { negative, ..nodes })
    } else if object.require("affinity")?.one_of(&AFFINITIES)? {
        RuleKind::Apart
    } else {
        RuleKind::Together
    };
    let resources = object.require("resources")?;
    let mut rule = Rule::new(name, kind, resources_in(reading.file, resources)?, resources.span());
    rule.written_in = written_in;
    rule.disabled = object.optional("disable", flag)?.unwrap_or(false);
    reading.add_rule(rule, object.optional("comment", text)?)
}

fn node_rule(reading: &Reading, object: &Node, strict_key: &str) -> Result<NodeRule> {
    let list = object.require("nodes")?;
    let nodes = nodes_in(reading.file, list)?;
    if nodes.is_empty() {
        return Err(list.error("`nodes` must name at least one node"));
    }
    Ok(NodeRule::new(nodes, list.span(), object.optional(strict_key, flag)?.unwrap_or(false)))
}

pub fn read_group(reading: &mut Reading, object: &Node, nofailback_key: &str) -> Result<()> {
    let group = LegacyGroup {
        name: text(object.require("group")?)?,
        nodes: node_rule(reading, object, "restricted")?,
        failback: object.optional(nofailback_key, flag)? != Some(true),
        written_in: WrittenIn::Export,
        comment: None,
    };
    reading.add_group(group, object.optional("comment", text)?);
    Ok(())
}

pub fn read_resource(reading: &mut Reading, object: &Node, id_key: &str) -> Result<()> {
    let resource = HaResource {
        request: object
            .optional("state", |it| it.one_of(&Request::WORDS))?
            .unwrap_or(Request::Started),
        failback: object.optional("failback", flag)?.unwrap_or(true),
        max_relocate: object
            .optional("max_relocate", number)?
            .map_or(HaResource::MAX_RELOCATE, |it| it as u32),
        auto_rebalance: object.optional("auto-rebalance", flag)?.unwrap_or(true),
        group: object.optional("group", text)?.filter(|group| !group.text.is_empty()),
        ..HaResource::new(checked(object.require(id_key)?, values::resource_id)?)
    };
    reading.add_resource(resource, object.optional("comment", text)?);
    Ok(())
}
