//! What keeps "no placement exists" from being certain. Every command asks here.

use crate::finding::Doubt;
use crate::kube::state::{ClassId, Cluster};
use crate::meta::{Located, Requirement};

/// Why the input cannot tell whether pods of this class have a node.
pub fn doubt(cluster: &Cluster, class: ClassId) -> Option<Doubt> {
    let spec = cluster.class(class).spec();
    if spec.other_scheduler.is_some() || !spec.scheduling_gates.is_empty() {
        return Some(Doubt::NotDefaultScheduler);
    }
    let (pod_index, term) = (cluster.pod_index(), cluster.class(class).affinity.first()?);
    let exists = |&other: &ClassId| other == class || pod_index.members(other).existing > 0;
    (!pod_index.query(term.query).classes.iter().any(exists)).then_some(Doubt::MissingPartner)
}

/// What the class asks of nodes that those from `--nodes` are only assumed to meet.
pub fn assumed_node_rules(
    cluster: &Cluster,
    class: ClassId,
) -> impl Iterator<Item = &Located<Requirement>> {
    let rules = cluster.class(class).spec().node_requirements();
    rules.filter(|rule| !cluster.objects().can_judge(rule))
}

/// Whether the nodes from `--nodes` bring together pods that the labels of real ones may keep apart.
pub fn may_never_meet(cluster: &Cluster, a: ClassId, b: ClassId) -> bool {
    !assumed_node_rules(cluster, a).eq(assumed_node_rules(cluster, b))
}
