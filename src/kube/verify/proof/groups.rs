//! The cluster as the proof sees it: groups of pods, some at known places and some anywhere.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::demand::{Demand, Units};
use super::suitable::SuitableNodes;
use crate::kube::model::{Amount, PodRequest};
use crate::kube::state::{
    CarriedId, ClassId, Cluster, FailClosedWebhook, KeyId, NodeId, QueryId, WorkloadId,
};
use crate::meta::ObjectName;

pub type GroupId = usize;

/// The pods of one workload, or alike pods that have none.
#[derive(Clone, Default)]
pub struct PodGroup {
    pub workload: Option<WorkloadId>,
    /// Every class that its pods have in any scenario.
    pub classes: Vec<ClassId>,
    /// The classes that they can have once the input has settled.
    pub lasting: Vec<ClassId>,
    /// The classes of the pods that replace lost ones. Empty if nothing replaces them.
    pub replacements: Vec<ClassId>,
    /// For a StatefulSet, each class that the new pod of an ordinal can have.
    pub ordinals: Vec<(u32, ClassId)>,
    /// See [`fixed_keys`].
    pub fixed_keys: Vec<KeyId>,
    /// The pods whose nodes are known, sorted.
    pub anchored: Vec<(NodeId, ClassId)>,
    /// Whether its pods are each made for one node, as a DaemonSet's are.
    pub is_pinned: bool,
    /// Whether the first settling takes some of its pods away.
    pub is_shrinking: bool,
    /// What the first settling places.
    pub settling: NewPods,
    /// How many of its pods may be anywhere once the input has settled.
    pub loose: u32,
    /// How many pods it has then.
    pub size: u32,
    /// At least that of any one pod.
    pub demand: Demand,
}

/// What one event has a group's controller do, if every pod that it makes finds a node.
#[derive(Clone, Default)]
pub struct NewPods {
    /// The classes of the pods to be placed.
    pub classes: Vec<ClassId>,
    /// The most pods that may be anywhere at one time.
    pub pods: u32,
    /// In a rollout, the most by which it has fewer pods than its size.
    pub most_missing: u32,
    /// The nodes that pinned pods are made for, sorted.
    pub sites: Vec<NodeId>,
    /// Whether a pinned pod starts while the one that it replaces still runs.
    pub surges: bool,
}

impl PodGroup {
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

pub struct PodGroups {
    /// As it would settle if every pod found a place, which is then on no node. It has every class.
    pub cluster: Cluster,
    pub all: Vec<PodGroup>,
    /// What the rollout of each workload changes, if it can finish at all.
    pub rollouts: FxHashMap<WorkloadId, Vec<(GroupId, NewPods)>>,
    pub units: Units,
    /// By node and resource: what the pods that are on it, or made for it, leave.
    pub free: Vec<Vec<Amount>>,
    /// By node: the group of each such pod.
    pub residents: Vec<Vec<GroupId>>,
    pub nodes: Vec<NodeId>,
    pub suitable: SuitableNodes,
    /// Those with pods that may be anywhere once the input has settled.
    pub loose: Vec<GroupId>,
    pub by_class: FxHashMap<ClassId, Vec<GroupId>>,
    /// The groups with a pod that carries an affinity or anti-affinity term.
    pub by_term: FxHashMap<CarriedId, Vec<GroupId>>,
    /// Those that have a host port, or a volume that only one pod can mount.
    pub exclusive: Vec<GroupId>,
    /// The claims that several pods mount.
    pub shared_claims: FxHashSet<ObjectName>,
    pub lowest_priority: i32,
    /// Whether the argument lets DaemonSets preempt as the input settles.
    pub daemons_preempt: bool,
    /// Whether a pod is sure to get one of the best of all the nodes that fit.
    pub uses_scores: bool,
    /// The webhooks that have backends and guard some pod.
    pub active_webhooks: Vec<FailClosedWebhook>,
}

impl PodGroups {
    /// Without rollouts or scores.
    pub fn index(cluster: Cluster, mut all: Vec<PodGroup>) -> Self {
        for group in &mut all {
            let PodGroup { classes, lasting, replacements, settling, anchored, .. } = group;
            [classes, lasting, replacements, &mut settling.classes].into_iter().for_each(tidy);
            tidy(&mut settling.sites);
            anchored.sort_unstable();
        }
        let classes = || all.iter().flat_map(|group| group.classes.iter().copied());
        let units = Units::new(&cluster, classes());
        let lowest_priority =
            classes().map(|class| cluster.class(class).priority).min().unwrap_or(0);
        let guards = |webhook, class| {
            [PodRequest::Create, PodRequest::Bind, PodRequest::Evict]
                .into_iter()
                .any(|it| cluster.guards(webhook, it, class))
        };
        let active = cluster.webhooks().iter().filter(|&webhook| {
            !cluster.pod_index().query(webhook.backends).classes.is_empty()
                && classes().any(|class| guards(webhook, class))
        });
        let active_webhooks = active.cloned().collect();
        let slots = (0..cluster.node_slots()).map(NodeId::at);
        let mut free = slots.map(|node| units.allocatable(&cluster, node)).collect_vec();
        let mut residents = vec![Vec::new(); free.len()];
        let (mut by_class, mut by_term) = (FxHashMap::default(), FxHashMap::default());
        let mut exclusive = Vec::new();
        for (at, group) in all.iter_mut().enumerate() {
            group.demand = units.demand(&cluster, &group.classes);
            let bound =
                group.anchored.iter().map(|&(node, class)| (node, units.needs(&cluster, class)));
            let awaited =
                group.settling.sites.iter().map(|&node| (node, group.demand.totals().collect()));
            for (node, needs) in bound.chain(awaited) {
                free[node.index()].iter_mut().zip(needs).for_each(|(free, need)| *free -= need);
                residents[node.index()].push(at);
            }
            for &id in &group.classes {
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
        let mounted = cluster.pod_ids().flat_map(|pod| &cluster.class_of(pod).claims);
        let shared_claims = mounted.map(|claim| &claim.name.value).duplicates().cloned().collect();
        let suitable = SuitableNodes::new(&cluster, &units, by_class.keys().copied());
        for group in &mut all {
            group.fixed_keys = fixed_keys(&cluster, &suitable, group);
        }
        Self {
            nodes: cluster.node_ids().collect(),
            suitable,
            loose: all.iter().positions(|group| group.loose > 0).collect(),
            cluster,
            all,
            rollouts: FxHashMap::default(),
            daemons_preempt: false,
            uses_scores: false,
            active_webhooks,
            units,
            free,
            residents,
            by_class,
            by_term,
            exclusive,
            lowest_priority,
            shared_claims,
        }
    }

    /// The groups of which the query may match a pod, sorted.
    pub fn matched(&self, query: QueryId) -> Vec<GroupId> {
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

/// The keys of the group's own rules for which each ordinal can only be in the domain that it is in.
fn fixed_keys(cluster: &Cluster, suitable: &SuitableNodes, group: &PodGroup) -> Vec<KeyId> {
    let is_plain = |id| cluster.workload(id).restores.is_empty() && !group.is_shrinking;
    let Some(id) = group.workload.filter(|&id| !group.ordinals.is_empty() && is_plain(id)) else {
        return Vec::new();
    };
    let pods = cluster.pods_of(id).map(|pod| cluster.pod(pod));
    let hosts: FxHashMap<_, _> =
        pods.filter_map(|it| Some((it.member?.slot, it.node()?))).collect();
    let terms =
        group.classes.iter().map(|&class| cluster.class(class)).flat_map(|class| {
            class.hard_spread.iter().map(|it| &it.term).chain(&class.anti_affinity)
        });
    let is_fixed = |&key: &KeyId| {
        let key = cluster.topology().key(key);
        group.ordinals.iter().all(|&(ordinal, class)| {
            let home = hosts.get(&ordinal).and_then(|&node| key.domain(node));
            home.is_some() && suitable.nodes(class).all(|node| key.domain(node) == home)
        })
    };
    let is_whole = hosts.len() == group.size as usize && hosts.len() == group.anchored.len();
    terms.map(|term| term.key).unique().filter(|key| is_whole && is_fixed(key)).collect()
}

pub fn tidy<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
    items.shrink_to_fit();
}
