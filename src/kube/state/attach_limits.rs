//! How many volumes of each CSI driver a node can have, and how many it has.

use super::{Class, Cluster, NodeId};
use crate::meta::{Located, Text};

/// Both lists are by node.
#[derive(Clone, Debug)]
pub struct AttachLimits {
    pub driver: Text,
    pub limits: Vec<Option<Located<u32>>>,
    /// A volume that several pods of a node share counts for each.
    pub mounts: Vec<u32>,
}

impl AttachLimits {
    /// True only if the node can certainly take this many more.
    pub fn has_capacity(&self, node: NodeId, more: usize) -> bool {
        let at = node.index();
        self.limits[at].is_none_or(|limit| self.mounts[at] as usize + more <= limit.value as usize)
    }
}

pub(super) fn count_mounts(all: &mut [AttachLimits], class: &Class, node: NodeId, sign: i32) {
    for driver in class.claims.iter().filter_map(|claim| claim.limited_driver) {
        let mounts = &mut all[driver].mounts[node.index()];
        *mounts = mounts.saturating_add_signed(sign);
    }
}

impl Cluster {
    pub fn attach_limits(&self) -> &[AttachLimits] {
        &self.index.attach_limits
    }

    pub(super) fn limited_driver(&self, driver: Option<Text>) -> Option<usize> {
        self.attach_limits().iter().position(|it| Some(&it.driver) == driver.as_ref())
    }

    pub(super) fn index_attach_limits(&mut self) {
        for csi_node in self.objects.clone().csi_nodes.iter() {
            let Some(node) = self.node_named(&csi_node.meta.name.name) else { continue };
            for (driver, limit) in &csi_node.limits {
                let at = self.limited_driver(Some(driver.clone())).unwrap_or_else(|| {
                    let (limits, mounts) =
                        (vec![None; self.nodes.len()], vec![0; self.nodes.len()]);
                    self.index.attach_limits.push(AttachLimits {
                        driver: driver.clone(),
                        limits,
                        mounts,
                    });
                    self.index.attach_limits.len() - 1
                });
                self.index.attach_limits[at].limits[node.index()] = Some(*limit);
            }
        }
    }
}
