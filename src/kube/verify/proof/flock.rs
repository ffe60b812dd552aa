//! The cluster as the proof sees it: flocks of pods, some at known places and some anywhere.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::mass::{Mass, Scale};
use crate::kube::model::{Amount, PodRequest};
use crate::kube::state::{
    CarriedId, ClassId, Cluster, FailClosedWebhook, NodeId, QueryId, WorkloadId,
};
use crate::stable_hash;

pub type FlockId = usize;

/// The pods of one workload, or alike pods that have none.
#[derive(Default)]
pub struct Flock {
    pub workload: Option<WorkloadId>,
    /// Every class that its pods have in any scenario.
    pub classes: Vec<ClassId>,
    /// The classes that they can have once the input has settled.
    pub lasting: Vec<ClassId>,
    /// The classes of the pods that replace lost ones. Empty if nothing replaces them.
    pub replacements: Vec<ClassId>,
    /// The pods whose nodes are known, sorted.
    pub anchored: Vec<(NodeId, ClassId)>,
    /// Whether its pods are each made for one node, as a DaemonSet's are.
    pub is_pinned: bool,
    /// Whether the first settling takes some of its pods away.
    pub is_restless: bool,
    /// What the first settling places.
    pub settling: Stir,
    /// How many of its pods may be anywhere once the input has settled.
    pub loose: u32,
    /// How many pods it has then.
    pub size: u32,
    /// At least that of any one pod.
    pub mass: Mass,
}

/// What one event has a flock's controller do, if every pod that it makes finds a node.
#[derive(Clone, Default)]
pub struct Stir {
    /// The classes of the pods to be placed.
    pub classes: Vec<ClassId>,
    /// The most pods that may be anywhere at one time.
    pub pods: u32,
    /// The nodes that pinned pods are made for, sorted.
    pub sites: Vec<NodeId>,
    /// Whether a pinned pod starts while the one that it replaces still runs.
    pub surges: bool,
}

impl Flock {
    pub fn anchored_on(&self, node: NodeId) -> &[(NodeId, ClassId)] {
        let start = self.anchored.partition_point(|&(other, _)| other < node);
        let count = self.anchored[start..].partition_point(|&(other, _)| other == node);
        &self.anchored[start..start + count]
    }

    /// A node for each pod that is on it or made for it.
    pub fn hosts(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.anchored.iter().map(|&(node, _)| node).chain(self.settling.sites.iter().copied())
    }

    pub fn is_replaced(&self) -> bool {
        !self.replacements.is_empty()
    }
}

pub struct Flocks {
    /// As it would settle if every pod found a place, which is then on no node. It has every class.
    pub cluster: Cluster,
    pub all: Vec<Flock>,
    /// What the rollout of each workload stirs up, if it can finish at all.
    pub rollouts: FxHashMap<WorkloadId, Vec<(FlockId, Stir)>>,
    pub scale: Scale,
    /// By node and resource: what the pods that are on it, or made for it, leave.
    pub free: Vec<Vec<Amount>>,
    /// By node: the flock of each such pod.
    pub residents: Vec<Vec<FlockId>>,
    /// Shuffled, so that the first few are a fair sample.
    pub nodes: Vec<NodeId>,
    pub by_class: FxHashMap<ClassId, Vec<FlockId>>,
    /// The flocks with a pod that carries an affinity or anti-affinity term.
    pub by_term: FxHashMap<CarriedId, Vec<FlockId>>,
    /// Those that have a host port, or a volume that only one pod can mount.
    pub exclusive: Vec<FlockId>,
    pub lowest_priority: i32,
    pub has_nominees: bool,
    /// Whether a pod is sure to get one of the best of all the nodes that fit.
    pub heeds_scores: bool,
    /// The webhooks that have backends and guard some pod.
    pub biting_gates: Vec<FailClosedWebhook>,
}

impl Flocks {
    /// Without rollouts, nominees or scores.
    pub fn index(cluster: Cluster, mut all: Vec<Flock>) -> Self {
        for flock in &mut all {
            let Flock { classes, lasting, replacements, settling, anchored, .. } = flock;
            [classes, lasting, replacements, &mut settling.classes].into_iter().for_each(tidy);
            tidy(&mut settling.sites);
            anchored.sort_unstable();
        }
        let classes = || all.iter().flat_map(|flock| flock.classes.iter().copied());
        let scale = Scale::new(&cluster, classes());
        let lowest_priority =
            classes().map(|class| cluster.class(class).priority).min().unwrap_or(0);
        let guards = |gate, class| {
            [PodRequest::Create, PodRequest::Evict]
                .into_iter()
                .any(|it| cluster.guards(gate, it, class))
        };
        let biting = cluster.gates().iter().filter(|&gate| {
            !cluster.pod_index().query(gate.backends).classes.is_empty()
                && classes().any(|class| guards(gate, class))
        });
        let biting_gates = biting.cloned().collect();
        let slots = (0..cluster.node_slots()).map(NodeId::at);
        let mut free = slots.map(|node| scale.room(&cluster, node)).collect_vec();
        let mut residents = vec![Vec::new(); free.len()];
        let (mut by_class, mut by_term) = (FxHashMap::default(), FxHashMap::default());
        let mut exclusive = Vec::new();
        for (at, flock) in all.iter_mut().enumerate() {
            flock.mass = scale.mass(&cluster, &flock.classes);
            let bound =
                flock.anchored.iter().map(|&(node, class)| (node, scale.needs(&cluster, class)));
            let awaited =
                flock.settling.sites.iter().map(|&node| (node, flock.mass.totals().collect()));
            for (node, needs) in bound.chain(awaited) {
                free[node.index()].iter_mut().zip(needs).for_each(|(free, need)| *free -= need);
                residents[node.index()].push(at);
            }
            for &id in &flock.classes {
                let class = cluster.class(id);
                by_class.entry(id).or_insert_with(Vec::new).push(at);
                let carries = cluster.pod_index().members(id).carries.iter();
                carries.for_each(|&it| by_term.entry(it).or_insert_with(Vec::new).push(at));
                let is_exclusive =
                    !class.spec().host_ports.is_empty() || !class.sole_claims.is_empty();
                exclusive.extend(is_exclusive.then_some(at));
            }
        }
        exclusive.dedup();
        let nodes = cluster.node_ids();
        let nodes =
            nodes.sorted_by_cached_key(|it| stable_hash::hash((it.index() as u64).to_le_bytes()));
        let nodes = nodes.collect();
        Self {
            cluster,
            all,
            rollouts: FxHashMap::default(),
            has_nominees: false,
            heeds_scores: false,
            biting_gates,
            scale,
            free,
            residents,
            nodes,
            by_class,
            by_term,
            exclusive,
            lowest_priority,
        }
    }

    /// The flocks of which the query may match a pod, sorted.
    pub fn matched(&self, query: QueryId) -> Vec<FlockId> {
        let classes = self.cluster.pod_index().query(query).classes.iter();
        let mut found: Vec<_> =
            classes.filter_map(|class| self.by_class.get(class)).flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn matches_all(&self, query: QueryId, classes: &[ClassId]) -> bool {
        classes.iter().all(|&class| self.cluster.pod_index().matches(query, class))
    }

    /// Whether a pod of these classes that finds no node might take another's.
    pub fn may_preempt(&self, classes: &[ClassId]) -> bool {
        classes.iter().map(|&class| self.cluster.class(class)).any(|class| {
            class.admitted_pod.admitted.preempts && class.priority > self.lowest_priority
        })
    }

    pub fn have_affinity(&self, classes: &[ClassId]) -> bool {
        classes.iter().any(|&class| !self.cluster.class(class).affinity.is_empty())
    }
}

pub fn tidy<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
    items.shrink_to_fit();
}
