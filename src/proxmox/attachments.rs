//! Whether a node has a guest's disks and devices, and whether the guest can migrate to it. The
//! manager looks at none of this, and only learns of it when a start or a migration fails.

use super::cluster::Cluster;
use super::declared::{Attachment, AttachmentKind, Storage};
use super::ids::{NodeId, ResourceId};

/// What the input shows of one attachment on one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    There,
    Missing,
    /// A file on local storage, which someone may have copied to that node.
    Unknown,
}

/// The attachments of one guest.
#[derive(Clone, Copy)]
pub struct Attached<'a> {
    cluster: &'a Cluster,
    resource: ResourceId,
    /// The node that holds its local disks.
    disks_on: NodeId,
}

impl<'a> Attached<'a> {
    pub fn new(cluster: &'a Cluster, resource: ResourceId, disks_on: NodeId) -> Self {
        Self { cluster, resource, disks_on }
    }

    pub fn all(self) -> &'a [Attachment] {
        &self.cluster.resources[self.resource].attachments
    }

    /// The first that the node is known to lack.
    pub fn missing_on(self, node: NodeId) -> Option<&'a Attachment> {
        self.all().iter().find(|it| self.presence(it, node) == Presence::Missing)
    }

    pub fn presence(self, attachment: &Attachment, node: NodeId) -> Presence {
        let (declared, name) = (&self.cluster.declared, self.cluster.node_name(node));
        let given = self.cluster.given_node(self.resource).map(|(node, _)| node);
        let is_first_node = given.unwrap_or(self.disks_on) == node;
        let is_there = match (&attachment.kind, self.storage(attachment)) {
            (AttachmentKind::Device | AttachmentKind::HostPath, _) => is_first_node,
            (AttachmentKind::Mapped(mapping), _) => {
                declared.mappings.get(mapping).is_none_or(|it| it.nodes.contains(name))
            }
            (_, None) => true,
            (_, Some(storage)) if !storage.is_on(name) => false,
            (_, Some(storage)) if !storage.local => true,
            (AttachmentKind::Volume { replicated, .. }, Some(storage)) => {
                node == self.disks_on || *replicated && storage.replicable && self.has_replica(node)
            }
            _ if is_first_node => true,
            _ => return Presence::Unknown,
        };
        if is_there { Presence::There } else { Presence::Missing }
    }

    /// The first that makes a migration to `target` fail. HA copies local disks along, so a disk
    /// does that only if the target lacks its storage.
    pub fn blocks_migration(self, target: NodeId, is_running: bool) -> Option<&'a Attachment> {
        let (declared, name) = (&self.cluster.declared, self.cluster.node_name(target));
        self.all().iter().find(|it| match (&it.kind, self.storage(it)) {
            (AttachmentKind::Lock | AttachmentKind::HostPath, _) => true,
            (AttachmentKind::Device, _) => is_running,
            (AttachmentKind::Mapped(mapping), _) => match declared.mappings.get(mapping) {
                Some(known) => !known.nodes.contains(name) || is_running && !known.migrates_live,
                None => false,
            },
            (AttachmentKind::DiscImage { .. }, Some(storage)) if storage.local => true,
            (_, storage) => storage.is_some_and(|storage| !storage.is_on(name)),
        })
    }

    /// The first disk on the cluster's own Ceph.
    pub fn on_ceph(self) -> Option<&'a Attachment> {
        let is_disk = |it: &Attachment| matches!(it.kind, AttachmentKind::Volume { .. });
        self.all().iter().find(|it| is_disk(it) && self.storage(it).is_some_and(|it| it.on_ceph))
    }

    fn storage(self, attachment: &Attachment) -> Option<&'a Storage> {
        self.cluster.declared.storages.get(attachment.storage()?)
    }

    /// A job turns round when the guest moves to its target. If the guest moves to a third node,
    /// its old node is no longer kept up to date.
    fn has_replica(self, node: NodeId) -> bool {
        let Some(ends) = self.cluster.declared.replicas.get(self.cluster.vmid(self.resource))
        else {
            return false;
        };
        let is_end = |node| ends.contains(self.cluster.node_name(node));
        match self.cluster.given_node(self.resource) {
            Some((first, _)) if first == node => is_end(self.disks_on),
            _ => is_end(node),
        }
    }
}
