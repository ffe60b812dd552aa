//! What every check gets: the cluster as given and once it has settled, and what is already explained.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::Finding;
use crate::kube::controllers::{self, events};
use crate::kube::model::Objects;
use crate::kube::pod_sets::{PodSet, PodSets, SetId};
use crate::kube::state::{Cluster, PodId, WorkloadId};
use crate::meta::{Located, Requirement};
use crate::sim::Seeded;
use crate::words;

/// Up to this many pods, counting autoscalers at their maximum, every failure and rollout is played.
pub const PLAYED_IN_FULL: u64 = 3000;

/// The ids of nodes, workloads, budgets and the input's pods mean the same in both clusters.
pub struct Context {
    pub objects: Arc<Objects>,
    /// Workloads have only the pods that the input lists.
    pub given: Cluster,
    /// As `simulate` leaves it, and then with autoscalers at their minimum or above. Without nodes,
    /// every new pod is pending.
    pub settled: Cluster,
    pub sets: PodSets,
    /// The sets that cannot be placed for a cause that is told already, so that it is told once.
    pub explained: FxHashSet<SetId>,
    /// The same, at their autoscaler's maximum.
    pub explained_at_max: FxHashSet<SetId>,
    /// Whether the nodes are too small for the pods as it is, which is then told already.
    pub out_of_room: bool,
    pub is_large: bool,
    /// In the settled cluster, if it has nodes.
    pending: FxHashMap<SetId, Vec<PodId>>,
}

impl Context {
    pub fn new(given: Cluster) -> Self {
        let (objects, mut settled) = (given.objects().clone(), given.clone());
        events::start(&mut settled, &mut Seeded::default());
        raise_to_minimum(&mut settled);
        let sets = PodSets::new(&mut settled);
        let waiting = settled.pending_pods().filter(|_| !objects.nodes.is_empty());
        let mut pending = FxHashMap::<_, Vec<_>>::default();
        for pod in waiting {
            if let Some(set) = sets.of_class(&settled, settled.pod(pod).class) {
                pending.entry(set).or_default().push(pod);
            }
        }
        let most = sets.iter().map(|(_, set)| u64::from(set.grows_to().unwrap_or(set.pods).value));
        // Notes say that these are not the default scheduler's to place.
        let elsewhere = sets.iter().filter(|(_, set)| {
            set.spec.other_scheduler.is_some() || !set.spec.scheduling_gates.is_empty()
        });
        let (explained, explained_at_max) = (elsewhere.map(|(id, _)| id).collect(), <_>::default());
        let is_large = most.sum::<u64>() > PLAYED_IN_FULL;
        Self {
            objects,
            given,
            settled,
            sets,
            explained,
            explained_at_max,
            out_of_room: false,
            is_large,
            pending,
        }
    }

    pub fn has_nodes(&self) -> bool {
        !self.objects.nodes.is_empty()
    }

    /// The set's pods that the scheduler has found no node for.
    pub fn pending(&self, set: SetId) -> &[PodId] {
        self.pending.get(&set).map_or(&[], Vec::as_slice)
    }

    /// The sets with pods left pending for no cause told yet.
    pub fn unexplained(&self) -> Vec<SetId> {
        self.pending.keys().copied().filter(|set| !self.explained.contains(set)).sorted().collect()
    }

    /// The workloads whose pods all run on the nodes of the input.
    pub fn running(&self) -> impl Iterator<Item = (SetId, &PodSet, WorkloadId)> {
        let placed = self.sets.iter().filter(|&(id, set)| {
            self.has_nodes()
                && set.pods.value > 0
                && self.pending(id).is_empty()
                && !self.explained.contains(&id)
        });
        placed.filter_map(|(id, set)| Some((id, set, set.workload?)))
    }

    /// Whether the workload is in the middle of a rollout, with more pods than it will have in the end.
    pub fn is_surging(&self, id: SetId) -> bool {
        let set = &self.sets[id];
        self.is_releasing(id)
            || set.workload.is_some_and(|id| self.settled.headcount(id).total() > set.pods.value)
    }

    /// Whether it is the target or the primary of a Canary that has both running at once.
    pub fn is_releasing(&self, set: SetId) -> bool {
        let pair = self.sets[set].workload.and_then(|id| self.settled.pair(id));
        pair.is_some_and(|pair| !controllers::is_rolled_out(&self.settled, pair.target))
    }

    /// Whether made-up nodes bring together sets that the labels of real ones may keep apart.
    pub fn may_never_meet(&self, a: SetId, b: SetId) -> bool {
        !self.open_rules(a).eq(self.open_rules(b))
    }

    /// What the set asks of nodes that made-up ones are only taken to meet.
    pub fn open_rules(&self, set: SetId) -> impl Iterator<Item = &Located<Requirement>> {
        self.sets[set].spec.node_requirements().filter(|rule| !self.objects.can_judge(rule))
    }

    /// Says so, if the finding rests on made-up nodes.
    pub fn on_these_nodes(&self, finding: Finding) -> Finding {
        if !self.objects.has_stand_in_nodes() {
            return finding;
        }
        let nodes = words::count(self.objects.nodes.len(), "made-up node");
        finding.detail(format!("This rests on the {nodes} of `--nodes`."))
    }
}

/// An autoscaler leaves alone a workload that has no replicas at all.
pub fn raise_to_minimum(cluster: &mut Cluster) {
    let objects = cluster.objects().clone();
    for scaler in objects.autoscalers.iter() {
        let Some(id) = cluster.workload_named(&scaler.target) else { continue };
        if (1..scaler.min.value).contains(&cluster.workload(id).replicas)
            && cluster.check_size(&Objects::default(), scaler.min.value.into()).is_ok()
        {
            events::scale(cluster, id, scaler.min.value, &mut Seeded::default());
        }
    }
}

/// Looks at the cluster with the workload scaled to `replicas`, and puts it back.
pub(super) fn scaled<R>(
    cluster: &mut Cluster,
    id: WorkloadId,
    replicas: u32,
    look: impl FnOnce(&mut Cluster) -> R,
) -> R {
    let before = cluster.checkpoint();
    events::scale(cluster, id, replicas, &mut Seeded::default());
    let seen = look(cluster);
    cluster.rollback(&before);
    seen
}
