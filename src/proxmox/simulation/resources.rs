//! The commands for one resource: `migrate`, `start` and `stop`.

use super::{Attempt, ProxmoxSimulation};
use crate::proxmox::declared::Request;
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::{Refusal, State};

impl ProxmoxSimulation<'_> {
    pub(super) fn request(&mut self, resource: ResourceId, request: Request) -> Attempt {
        self.require_ha_resource(resource)?;
        self.require_no_error(resource)?;
        self.manager.request(resource, request);
        Ok(self.settle_after(None))
    }

    pub(super) fn migrate(&mut self, resource: ResourceId, target: NodeId) -> Attempt {
        self.require_ha_resource(resource)?;
        self.require_no_error(resource)?;
        self.require_active()?;
        let cluster = self.manager.cluster().clone();
        let (name, node) = (cluster.titled(resource), cluster.node_name(target));
        let rule_name = |rule| cluster.rules.enabled.name(rule);
        self.manager.migrate(resource, target).map_err(|refusal| match refusal {
            Refusal::NotManaged => format!("HA ignores {name}"),
            Refusal::NotOnline if self.manager.node(target).up => {
                format!("{node} is in maintenance")
            }
            Refusal::NotOnline => format!("{node} is down"),
            Refusal::NotAllowed(rule) => {
                format!("{} does not allow {name} on {node}", rule_name(rule))
            }
            Refusal::NotPreferred(rule) => format!(
                "{} ranks other nodes above {node}, and {name} has failback on",
                rule_name(rule)
            ),
            Refusal::NegativePartner { rule, partner } => {
                let (rule, partner) = (rule_name(rule), cluster.titled(partner));
                format!("{rule} keeps {name} from {partner}, which is on {node}")
            }
        })?;
        let mut step = self.settle_after(Some(resource));
        if self.manager.service(resource).node != Some(target) {
            step.details
                .push(format!("Proxmox accepts the command, but {name} does not end on {node}."));
        }
        Ok(step)
    }

    pub(super) fn require_ha_resource(&self, resource: ResourceId) -> Result<(), String> {
        if self.manager.service(resource).request.is_none() {
            return Err(format!(
                "{} is not an HA resource",
                self.manager.cluster().titled(resource)
            ));
        }
        self.require_quorum()
    }

    fn require_no_error(&self, resource: ResourceId) -> Result<(), String> {
        if self.manager.service(resource).state != State::Error {
            return Ok(());
        }
        let name = self.manager.cluster().titled(resource);
        Err(format!("{name} is in the error state, and must be disabled first"))
    }
}
