//! What every controller does with its pods and revisions.

use crate::kube::state::{
    ClassId, Cluster, Membership, NodeId, Origin, Place, PodState, Revision, WorkloadId,
};

pub fn create_pod(cluster: &mut Cluster, workload: WorkloadId, revision: &Revision, slot: Slot) {
    let (ordinal, pinned) = (slot.ordinal(), slot.node());
    let class = cluster.revision_class(workload, revision, ordinal);
    let index = ordinal.or(pinned.map(|node| node.index() as u32)).unwrap_or(0);
    create(cluster, class, Membership { workload, revision: revision.number, slot: index }, slot);
}

/// Every pod that a controller makes is made here.
pub fn create(cluster: &mut Cluster, class: ClassId, member: Membership, slot: Slot) {
    let (workload, ordinal, pinned) = (member.workload, slot.ordinal(), slot.node());
    if !cluster.admits(class) {
        cluster.work_queue.refused.insert((workload, class));
        return;
    }

    let number = ordinal.unwrap_or_else(|| cluster.next_pod_number(workload));
    cluster.add_pod(PodState {
        origin: Origin::Made(number),
        class,
        member: Some(member),
        place: Place::Pending,
        pinned,
        nominated: None,
        ready: false,
        terminating: false,
        node_down: false,
        awaits_volume: false,
        held: false,
        started: 0,
    });
}

/// Forgets the old revisions that have no pods and want none.
pub fn prune_revisions(cluster: &mut Cluster, id: WorkloadId) {
    let idle = |old: &&Revision| {
        cluster.revision_headcount(id, old).total() == 0
            && (old.size == 0 || !cluster.workload(id).is_sized())
    };
    let idle: Vec<_> = cluster.workload(id).old.iter().filter(idle).map(|old| old.number).collect();
    if !idle.is_empty() {
        cluster.update_workload(id, |state| state.old.retain(|old| !idle.contains(&old.number)));
    }
}

/// Which of its workload's pods a new one is.
#[derive(Clone, Copy)]
pub enum Slot {
    Any,
    Ordinal(u32),
    Node(NodeId),
}

impl Slot {
    fn ordinal(self) -> Option<u32> {
        if let Slot::Ordinal(ordinal) = self { Some(ordinal) } else { None }
    }

    fn node(self) -> Option<NodeId> {
        if let Slot::Node(node) = self { Some(node) } else { None }
    }
}
