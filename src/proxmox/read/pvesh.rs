//! What `pvesh get ... --output-format json` prints for rules, HA resources, groups and
//! `/cluster/resources`.

use super::ha_files::{RESOURCE_TYPES, RULE_TYPES};
use super::objects;
use super::reading::{ReadDocument, Reading};
use super::status::resource_type;
use super::values::{number, text};
use crate::proxmox::declared::{NodeList, Size, WrittenIn};
use crate::source::{Node, Result};

/// A call for one object prints it without a list around it.
fn objects_in<'n, 'a>(root: &'n Node<'a>) -> &'n [Node<'a>] {
    root.items().unwrap_or(std::slice::from_ref(root))
}

fn type_of<'n>(object: &'n Node) -> &'n str {
    object.get("type").and_then(Node::as_str).unwrap_or_default()
}

pub fn recognise(root: &Node) -> Option<ReadDocument> {
    let first = objects_in(root).first()?;
    let has = |key| first.get(key).is_some();
    let is_node_or_guest = |object: &Node| {
        let is_guest = resource_type(object).is_some() && object.get("vmid").is_some();
        let has = |key| object.get(key).is_some();
        (is_guest || type_of(object) == "node") && has("node") && (has("status") || has("maxcpu"))
    };
    if has("rule") && RULE_TYPES.contains(&type_of(first)) {
        Some(read_rules)
    } else if has("sid") && RESOURCE_TYPES.contains(&type_of(first)) {
        Some(read_ha_resources)
    } else if has("group") && has("nodes") && type_of(first) == "group" {
        Some(read_groups)
    } else {
        objects_in(root).iter().any(is_node_or_guest).then_some(read_cluster_resources)
    }
}

fn read_rules(reading: &mut Reading, root: &Node) -> Result<()> {
    objects_in(root)
        .iter()
        .try_for_each(|rule| objects::read_rule(reading, rule, "rule", WrittenIn::Export))
}

fn read_ha_resources(reading: &mut Reading, root: &Node) -> Result<()> {
    reading.declared.lists_resources |= root.items().is_ok();
    objects_in(root)
        .iter()
        .try_for_each(|resource| objects::read_resource(reading, resource, "sid"))
}

fn read_groups(reading: &mut Reading, root: &Node) -> Result<()> {
    reading.declared.lists_groups |= root.items().is_ok();
    objects_in(root).iter().try_for_each(|group| objects::read_group(reading, group, "nofailback"))
}

fn read_cluster_resources(reading: &mut Reading, root: &Node) -> Result<()> {
    for object in objects_in(root) {
        let status = object.get("status").and_then(Node::as_str);
        if type_of(object) == "node" {
            let facts = reading
                .declared
                .list_node(NodeList::ClusterResources, object.require("node")?.str()?);
            facts.size = size(object)?.or(facts.size);
            facts.measured = measured(object)?;
            facts.down |= status == Some("offline");
        } else if let Some(kind) = resource_type(object) {
            reading.declared.lists_guests |= root.items().is_ok();
            let vmid = object.require("vmid")?.text_or_number()?;
            let id = format!("{kind}:{vmid}");
            reading.declared.pools.extend(
                object
                    .optional("pool", Node::text_or_number)?
                    .map(|pool| (vmid.to_string(), pool.into_owned())),
            );
            let guest = reading.declared.guests.entry(id).or_default();
            guest.node = Some(text(object.require("node")?)?);
            guest.running = status.map(|status| status == "running");
            guest.is_template |=
                object.get("template").is_some_and(|it| it.int::<u8>().ok() == Some(1));
            guest.add_tags(object.get("tags").and_then(Node::as_str).unwrap_or_default());
            guest.name = object.optional("name", text)?.map(|it| it.text).or(guest.name.take());
            guest.measured = measured(object)?.filter(|_| guest.running == Some(true));
            // Its configuration is what the scheduler reads, and it tells "no CPU limit" apart.
            guest.size = guest.size.or(size(object)?);
        }
    }
    Ok(())
}

fn size(object: &Node) -> Result<Option<Size>> {
    let both = object.optional("maxcpu", number)?.zip(object.optional("maxmem", number)?);
    Ok(both.map(|(cores, bytes)| Size::new(cores, bytes)))
}

/// `cpu` is a share of `maxcpu`.
fn measured(object: &Node) -> Result<Option<Size>> {
    let both = object.optional("cpu", number)?.zip(object.optional("mem", number)?);
    let cores = object.optional("maxcpu", number)?.unwrap_or(0.0);
    Ok(both.map(|(share, bytes)| Size::new(share * cores, bytes)))
}
