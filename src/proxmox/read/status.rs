//! The JSON files in `/etc/pve`: `ha/manager_status`, `.members` and `.vmlist`.

use super::reading::Reading;
use super::values::{flag, text};
use crate::proxmox::declared::{NodeList, ServiceStatus};
use crate::sim::DisarmMode;
use crate::source::{Node, Result};

pub fn read_manager_status(reading: &mut Reading, root: &Node) -> Result<()> {
    for node in root.entries_of("node_status")? {
        let state = node.str()?;
        if state != "gone" {
            let facts = reading.declared.list_node(NodeList::ManagerStatus, node.key());
            facts.down |= matches!(state, "unknown" | "fence");
            facts.maintenance |= state == "maintenance";
        }
    }
    for node in root.entries_of("node_request")? {
        let facts = reading.declared.nodes.entry(node.key().to_owned()).or_default();
        facts.maintenance |= node.optional("maintenance", flag)?.unwrap_or(false);
    }
    for service in root.entries_of("service_status")? {
        // The manager writes a null node for a resource whose guest does not exist.
        let Some(node) = service.optional("node", text)? else { continue };
        let name = |key| service.optional(key, |it| it.str().map(String::from));
        let status = ServiceStatus {
            target: name("target")?,
            maintenance_node: name("maintenance_node")?,
            queued: match service.items_of("cmd")? {
                [verb, target] if verb.as_str() != Some("stop") => Some(text(target)?.text),
                _ => None,
            },
            ..ServiceStatus::new(node, service.require("state")?.str()?)
        };
        reading.declared.services.insert(service.key().to_owned(), status);
    }
    if let Some(disarm) = root.get("disarm") {
        let modes = [("freeze", DisarmMode::Freeze), ("ignore", DisarmMode::Ignore)];
        reading.declared.disarmed = disarm.optional("mode", |mode| mode.one_of(&modes))?;
    }
    Ok(())
}

pub fn read_members(reading: &mut Reading, root: &Node) -> Result<()> {
    for node in root.entries_of("nodelist")? {
        let online = node.optional("online", flag)?.unwrap_or(true);
        reading.declared.list_node(NodeList::Members, node.key()).down |= !online;
    }
    Ok(())
}

pub fn is_guest_list(root: &Node) -> bool {
    let first = root.get("ids").and_then(|ids| ids.entries().ok()?.first());
    first.is_some_and(|guest| guest.get("node").is_some() && resource_type(guest).is_some())
}

pub fn read_guest_list(reading: &mut Reading, root: &Node) -> Result<()> {
    reading.declared.lists_guests = true;
    for guest in root.entries_of("ids")? {
        let Some(kind) = resource_type(guest) else { continue };
        let node = text(guest.require("node")?)?;
        reading.declared.guests.entry(format!("{kind}:{}", guest.key())).or_default().node =
            Some(node);
    }
    Ok(())
}

/// What HA calls a guest of this `type`.
pub fn resource_type(guest: &Node) -> Option<&'static str> {
    match guest.get("type")?.as_str()? {
        "qemu" => Some("vm"),
        "lxc" => Some("ct"),
        _ => None,
    }
}
