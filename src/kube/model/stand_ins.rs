//! The nodes from `--nodes`, and what they leave unknown.

use super::Machine;
use super::{Allocatable, HOSTNAME, Node, OS, Objects, Resources, ZONE};
use crate::meta::{Labels, ObjectName, Operator, Quantity, Requirement, Text};
use crate::platform::StandIn;

impl Objects {
    pub fn add_stand_ins(&mut self, stand_in: &StandIn) {
        let mut allocatable = Allocatable::unlimited();
        for (name, millis) in &stand_in.size {
            allocatable.set(name, Resources::amount(name, Quantity::from_millis(*millis)));
        }
        let zones = self.stand_in_zones.insert(Default::default());
        for (index, name) in stand_in.names.iter().enumerate() {
            let name = Text::from(name.as_str());
            let mut labels = Labels::default().with(HOSTNAME, name.clone()).with(OS, "linux");
            if let Some(zone) = stand_in.zone(index).map(Text::from) {
                labels = labels.with(ZONE, zone.clone());
                zones.insert(zone);
            }
            let node = Node {
                name,
                span: None,
                labels,
                live: true,
                machine: Machine::Unreported,
                cordon: None,
                taints: Vec::new(),
                allocatable: allocatable.clone(),
                room_span: None,
                identity: Default::default(),
                images: Vec::new(),
            };
            self.nodes.insert(ObjectName::cluster_scoped("node", node.name.clone()), true, node);
        }
    }

    pub fn has_stand_in_nodes(&self) -> bool {
        self.stand_in_zones.is_some()
    }

    /// False for a label that stand-in nodes, or those of a pool, may or may not have.
    pub fn knows_node_label(&self, key: &str) -> bool {
        self.stand_in_zones
            .as_ref()
            .is_none_or(|zones| matches!(key, HOSTNAME | OS) || key == ZONE && !zones.is_empty())
            && !self.pools_leave_unknown(key)
    }

    /// False for a rule on such a label, or one that asks for zones by their real names.
    pub fn can_judge(&self, rule: &Requirement) -> bool {
        let names_other_zones = self.stand_in_zones.as_ref().is_some_and(|zones| {
            &*rule.key == ZONE
                && rule.operator == Operator::In
                && !rule.values.iter().any(|zone| zones.contains(zone))
        });
        self.knows_node_label(&rule.key)
            && !names_other_zones
            && !self.asks_for_unlisted_nodes(rule)
            && !self.may_misname_zone(rule)
    }
}
