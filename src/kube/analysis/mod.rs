//! What `lint`, `verify` and `why` all ask about a cluster, answered in one place.

pub mod admission;
pub mod canaries;
mod caveats;
pub mod control_plane;
pub mod deadlock;
mod diagnosis;
pub mod drains;
pub mod edits;
mod event;
pub mod failures;
pub mod feasibility;
pub mod fit;
pub mod growth;
pub mod lookup;
pub mod misplaced;
mod node_counts;
pub mod pdbs;
mod play;
pub mod pod_sets;
pub mod quorums;
pub mod refusals;
pub mod releases;
pub mod rollouts;
pub mod scenario;
pub mod selectors;
pub mod separation;
pub mod skew;
pub mod start;
pub mod webhooks;

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub use caveats::{MOST_LABELS, at_size, while_jobs_run};
pub use diagnosis::{diagnose, topology};
pub use event::{Applied, Changes, apply, stuck_among};
pub use play::{
    Service, need, play, play_with, results, service_members, service_need, services, unplaced,
    untouched,
};
pub use pod_sets::{Aim, PodRule, PodSet, PodSets, SetId};

use self::fit::Fit;
use super::controllers;
use super::model::Objects;
use super::state::{Cluster, PodId, WorkloadId};
use crate::meta::Located;
use crate::progress::Task;
use crate::source::Sources;

/// Up to this many pods every scenario is simulated, and up to this many replicas an autoscaler's maximum.
pub const SIMULATED_IN_FULL: u32 = 3000;
/// The maximums of all the autoscalers that are simulated, smallest first.
const ALL_MAXIMUMS: u32 = 10_000;

/// What every check reads. The ids of nodes, workloads, PDBs and the input's pods mean the same in
/// each of its clusters.
pub struct Analysis<'a> {
    pub sources: &'a Sources,
    pub objects: Arc<Objects>,
    /// Workloads have only the pods that the input lists.
    pub given: Cluster,
    /// After [`start::settle`]. Without nodes, every new pod is pending.
    pub settled: Cluster,
    pub sets: PodSets,
    /// Why the pods that cannot be scheduled cannot.
    pub fit: Fit,
    /// The sets whose pods the API server refuses.
    pub refused: Vec<admission::Refused>,
    pub is_large: bool,
    /// The sets that are simulated at their autoscaler's maximum too.
    grown: FxHashSet<SetId>,
    /// In the settled cluster, if it has nodes.
    pending: FxHashMap<SetId, Vec<PodId>>,
    /// A copy of `settled` for [`Self::what_if`], made on first use.
    scratch: OnceCell<RefCell<Cluster>>,
}

impl<'a> Analysis<'a> {
    pub fn new(given: Cluster, sources: &'a Sources) -> Self {
        let _task = Task::new("Placing pods");
        let (objects, mut settled) = (given.objects().clone(), given.clone());
        start::settle(&mut settled);
        let sets = PodSets::new(&mut settled);
        let mut pending = FxHashMap::<_, Vec<_>>::default();
        for pod in settled.pending_pods().filter(|_| objects.has_nodes()) {
            if let Some(set) = sets.with_pod(&settled, pod) {
                pending.entry(set).or_default().push(pod);
            }
        }
        let pods = sets.iter().map(|(_, set)| set.pods.value).fold(0, u32::saturating_add);
        let is_large = pods > SIMULATED_IN_FULL;
        let maximums = sets.iter().filter_map(|(id, set)| Some((set.grows_to()?.value, id)));
        let affordable = maximums.sorted().scan(0_u32, |total, (max, id)| {
            *total = total.saturating_add(max);
            (!is_large && max <= SIMULATED_IN_FULL && *total <= ALL_MAXIMUMS).then_some(id)
        });
        let grown = affordable.collect();
        let (fit, scratch) = (Fit::default(), OnceCell::new());
        let start = Self {
            sources,
            objects,
            given,
            settled,
            sets,
            fit,
            refused: Vec::new(),
            is_large,
            grown,
            pending,
            scratch,
        };
        let start = Self { refused: admission::refused(&start), ..start };
        Self { fit: Fit::find(&start), ..start }
    }

    pub fn has_nodes(&self) -> bool {
        self.objects.has_nodes()
    }

    /// The set's pods that the scheduler has found no node for.
    pub fn pending(&self, set: SetId) -> &[PodId] {
        self.pending.get(&set).map_or(&[], Vec::as_slice)
    }

    /// The maximum of the set's autoscaler, unless that is too large to simulate.
    pub fn simulated_max(&self, set: SetId) -> Option<Located<u32>> {
        self.sets[set].grows_to().filter(|_| self.grown.contains(&set))
    }

    /// Whether the set has a problem of fit, or its fit cannot be judged. Its rollout, failover and
    /// spread then tell nothing new.
    pub fn is_excluded(&self, set: SetId) -> bool {
        self.fit.covers(set)
    }

    /// The workloads whose pods all run on the nodes of the input.
    pub fn running(&self) -> impl Iterator<Item = (SetId, &PodSet, WorkloadId)> {
        let placed = self.sets.iter().filter(|&(id, set)| {
            self.has_nodes()
                && set.pods.value > 0
                && self.pending(id).is_empty()
                && !self.is_excluded(id)
        });
        placed.filter_map(|(id, set)| Some((id, set, set.workload?)))
    }

    /// Whether it is the target or the primary of a Canary that has both running at once.
    pub fn is_releasing(&self, set: SetId) -> bool {
        let pair = self.sets[set].workload.and_then(|id| self.settled.pair(id));
        pair.is_some_and(|pair| !controllers::is_rolled_out(&self.settled, pair.target))
    }

    /// Gives `look` a copy of the settled cluster, and undoes what it does. Calls do not nest.
    pub fn what_if<R>(&self, look: impl FnOnce(&mut Cluster) -> R) -> R {
        let cluster = &mut *self.scratch.get_or_init(|| self.settled.clone().into()).borrow_mut();
        let before = cluster.checkpoint();
        let seen = look(cluster);
        cluster.rollback(&before);
        seen
    }
}
