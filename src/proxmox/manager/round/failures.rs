//! Starts and migrations that fail, because the node lacks something that the guest needs.

use super::Rounds;
use crate::proxmox::declared::Attachment;
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::select::Mode;
use crate::proxmox::manager::service::{Cause, Service, State, Verb};

impl Rounds<'_> {
    /// Takes the node's report on a start. After a failure the manager tries up to `max_relocate`
    /// other nodes, and then gives up.
    pub(super) fn confirm_start(&mut self, resource: ResourceId, node: NodeId) {
        let service = self.services[resource];
        let Some(cause) = self.start_failure(resource, node) else {
            self.failed_nodes.remove(&resource);
            self.set(resource, Service { starting: false, disks_on: Some(node), ..service });
            return self.keep_running(resource, node);
        };
        let mut failed = self.failed_nodes.remove(&resource).unwrap_or_default();
        if failed.last() != Some(&node) {
            self.record(resource, Verb::FailStart, None, cause);
        }
        failed.push(node);
        let may_relocate = failed.len() <= self.cluster.resources[resource].max_relocate as usize;
        // With no node left it tries where it is, which fails in the same way each time.
        let next = may_relocate.then(|| self.selector().select(resource, Mode::Except(&failed)));
        let Some((target, decided)) = next.flatten() else {
            return self.enter(resource, State::Error);
        };
        let cause = self.selector().cause_to_arrive(resource, decided);
        self.record(resource, Verb::Relocate, Some(target), cause);
        self.enter(resource, State::Migrate { target });
        self.failed_nodes.insert(resource, failed);
    }

    fn start_failure(&self, resource: ResourceId, node: NodeId) -> Option<Cause> {
        let attached = self.services[resource].attached(self.cluster, resource)?;
        if attached.on_ceph().is_some() && !self.cluster.has_ceph(|it| self.nodes[it].up) {
            return Some(Cause::NoCeph);
        }
        self.cause(resource, attached.missing_on(node)?)
    }

    /// Whether a migration would work. The manager tries a failed one again for ever, and the guest
    /// stays where it is all the while, so that is recorded once.
    pub(super) fn try_migration(&mut self, resource: ResourceId, target: NodeId) -> bool {
        let service = self.services[resource];
        let attached = service.attached(self.cluster, resource);
        let blocker = attached.and_then(|it| it.blocks_migration(target, service.is_running()));
        let Some(cause) = blocker.and_then(|it| self.cause(resource, it)) else { return true };
        if self.failed_migrations.insert(resource) {
            self.record(resource, Verb::FailMigration, Some(target), cause);
        }
        false
    }

    fn cause(&self, resource: ResourceId, attachment: &Attachment) -> Option<Cause> {
        let mut all = self.cluster.resources[resource].attachments.iter();
        all.position(|it| std::ptr::eq(it, attachment)).map(Cause::Attachment)
    }
}
