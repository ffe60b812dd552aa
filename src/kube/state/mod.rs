//! A cluster in motion: its nodes, pods and workloads, with the indexes that keep each step cheap.
//!
//! Pods change only through [`Cluster::add_pod`] and [`Cluster::update_pod`], nodes through
//! [`Cluster::mark_node`] and workloads through [`Cluster::update_workload`]. Each of those logs its
//! undoing and puts on the [`WorkQueue`] whoever must react.

mod admission;
mod admitted_pod;
mod attach_limits;
mod attachments;
mod bindings;
mod claims;
mod class;
mod control_plane;
mod copies;
mod daemon_nodes;
mod edit;
mod ids;
mod inferred;
mod load;
mod made;
mod matcher;
mod node_rules;
mod nodes;
pub mod owners;
mod pdbs;
mod pod_index;
mod pods;
mod pools;
mod progress;
mod quotas;
mod resolve;
mod resource_scores;
mod scheduler_mode;
mod slots;
mod tables;
mod templates;
mod topology;
mod undo;
mod usage_log;
mod workloads;
mod zones;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub use admission::FailClosedWebhook;
pub use admitted_pod::AdmittedPod;
pub use attach_limits::AttachLimits;
pub use bindings::{BindingAge, VolumeFault, VolumePlace};
pub use claims::{FreeVolume, MountedClaim, Tie, UnboundClaim};
pub use class::{Class, Constraint, NodeRules, Term};
pub use ids::{CarriedId, ClassId, KeyId, NodeId, PdbId, PodId, QueryId, TemplateId, WorkloadId};
pub use nodes::{NodeConditions, NodeState, Usage};
pub use pdbs::PdbState;
pub use pod_index::{Carried, PerNode, PodIndex, Pull};
pub use pods::{Change, Grounds, Membership, Origin, Place, PodState, Removal};
pub use pools::{GrowthLog, MOST_SLOTS, PoolState, SPARE_SLOTS};
pub use progress::{Pair, Phase, Progress, Update};
pub use quotas::QuotaCharge;
pub use resource_scores::ResourceScores;
pub use scheduler_mode::{SchedulerMode, Scheduling};
pub use topology::{Domain, Key, Topology};
pub use usage_log::UsageLog;
pub use workloads::{Revision, WorkloadState};
pub use zones::Zones;

use super::model::{HostPort, NodeTemplate, Objects, Protocol, Service};
use crate::meta::{Labels, ObjectName, Requirement, Text};

/// The time at which a simulation starts: after any `startTime` of the input.
const START: u64 = 1 << 50;

#[derive(Clone, Debug)]
pub struct Cluster {
    objects: Arc<Objects>,
    nodes: Vec<NodeState>,
    pods: Vec<PodState>,
    /// Their order depends on what was tried and rolled back before, so it must not reach an answer.
    classes: Vec<Arc<Class>>,
    workloads: Vec<WorkloadState>,
    pdbs: Vec<PdbState>,
    daemon_sets: Vec<WorkloadId>,
    templates: Arc<[NodeTemplate]>,
    /// The domains that have failed as a whole.
    outages: Vec<Requirement>,
    pub growth_log: GrowthLog,
    pod_index: PodIndex,
    topology: Topology,
    index: Indexes,
    history: undo::History,
    clock: u64,
    bindings: bindings::Bindings,
    webhook_events: admission::WebhookEvents,
    journal: Vec<(PodId, Change)>,
    pub work_queue: WorkQueue,
    pub resource_scores: ResourceScores,
    pub scheduler_mode: SchedulerMode,
}

/// Who has yet to react to what changed. A settled cluster's is empty, but for `refused`.
#[derive(Clone, Debug, Default)]
pub struct WorkQueue {
    pub workloads: BTreeSet<WorkloadId>,
    /// DaemonSets that need look at just one node.
    pub daemon_nodes: BTreeSet<(WorkloadId, NodeId)>,
    /// Pending pods that are worth a try, by priority and then by age.
    pub untried: BTreeSet<(Reverse<i32>, PodId)>,
    /// Those that Flagger or Argo must look at, once the rest is done.
    pub releases: BTreeSet<WorkloadId>,
    /// Those whose pods of a class admission refused. They try again once it would let them in.
    pub refused: BTreeSet<(WorkloadId, ClassId)>,
    /// Something happened that may make room for any pending pod.
    pub freed: bool,
    /// A pod was bound, which may help those with affinity or spread constraints.
    pub bound: bool,
}

/// An entry of the undo log.
#[derive(Clone, Debug)]
enum Undo {
    AddedPod,
    Pod(PodId, PodState),
    NodeConditions(NodeId, NodeConditions),
    Workload(WorkloadId, Box<WorkloadState>),
    PodsMade(WorkloadId, u32),
    BoundClaim(ObjectName),
    Outages(Vec<Requirement>),
    /// Before objects were added or deleted, which changes too much to take back piece by piece.
    Everything(Box<Cluster>),
}

/// All of these follow from the tables.
#[derive(Clone, Debug, Default)]
struct Indexes {
    node_ids: FxHashMap<Text, NodeId>,
    workload_ids: FxHashMap<ObjectName, WorkloadId>,
    namespaces: BTreeMap<Text, Labels>,
    services: Vec<Arc<Service>>,
    webhooks: Vec<FailClosedWebhook>,
    service_matcher: Arc<matcher::Matcher>,
    /// The keys that any selector of pods uses.
    selected_keys: FxHashSet<Text>,
    made: FxHashMap<made::MadeKey, made::Made>,
    owned_pods: Vec<workloads::OwnedPods>,
    pending: BTreeSet<PodId>,
    nominees: BTreeSet<(NodeId, PodId)>,
    /// Each with the position of its conditions in `kinds_of_conditions`.
    changed_nodes: BTreeMap<NodeId, usize>,
    kinds_of_conditions: IndexSet<NodeConditions, FxBuildHasher>,
    down: BTreeSet<NodeId>,
    zones: Arc<Zones>,
    pools: pools::PoolIndex,
    /// The nodes with a finished Job pod that a PDB selects.
    finished_job_hosts: FxHashSet<NodeId>,
    ports: FxHashMap<(u16, Protocol), PerNode>,
    claim_users: FxHashMap<ObjectName, i32>,
    attachments: attachments::Attachments,
    attach_limits: Vec<AttachLimits>,
    /// By class.
    volume_pools: FxHashMap<Text, Arc<claims::VolumePool>>,
    quota_use: quotas::QuotaUse,
    /// How many bound pods have each priority.
    priorities: BTreeMap<i32, i32>,
    usage_log: UsageLog,
}

impl Cluster {
    pub fn objects(&self) -> &Arc<Objects> {
        &self.objects
    }

    pub fn pod_index(&self) -> &PodIndex {
        &self.pod_index
    }

    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    pub fn node(&self, id: NodeId) -> &NodeState {
        &self.nodes[id]
    }

    /// The nodes that exist: neither deleted nor dormant.
    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + Clone {
        (0..self.nodes.len()).map(NodeId::at).filter(|&id| self.nodes[id].exists())
    }

    /// One more than the highest node index.
    pub fn node_slots(&self) -> usize {
        self.nodes.len()
    }

    pub fn node_named(&self, name: &str) -> Option<NodeId> {
        self.index.node_ids.get(name).copied()
    }

    /// The nodes that events have left other than the input gives them.
    /// Each comes with a number that nodes with equal conditions share.
    pub fn changed_nodes_by_kind(&self) -> impl Iterator<Item = (NodeId, usize)> {
        self.index.changed_nodes.iter().map(|(&node, &kind)| (node, kind))
    }

    pub fn pod(&self, id: PodId) -> &PodState {
        &self.pods[id]
    }

    /// The pods that exist, oldest first.
    pub fn pod_ids(&self) -> impl Iterator<Item = PodId> {
        (0..self.pods.len()).map(PodId::at).filter(|&id| self.pods[id].place != Place::Gone)
    }

    pub fn pending_pods(&self) -> impl ExactSizeIterator<Item = PodId> {
        self.index.pending.iter().copied()
    }

    /// Each pending pod that is nominated, after its node.
    pub fn nominees(&self) -> impl Iterator<Item = (NodeId, PodId)> {
        self.index.nominees.iter().copied()
    }

    pub fn has_nominees(&self) -> bool {
        !self.index.nominees.is_empty()
    }

    pub fn nominees_on(&self, node: NodeId) -> impl Iterator<Item = PodId> {
        let from = self.index.nominees.range((node, PodId::at(0))..);
        from.take_while(move |(other, _)| *other == node).map(|&(_, pod)| pod)
    }

    pub fn class_ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.len()).map(ClassId::at)
    }

    pub fn class(&self, id: ClassId) -> &Arc<Class> {
        &self.classes[id]
    }

    pub fn class_of(&self, pod: PodId) -> &Class {
        &self.classes[self.pods[pod].class]
    }

    pub fn workload(&self, id: WorkloadId) -> &WorkloadState {
        &self.workloads[id]
    }

    /// The workloads that were not deleted.
    pub fn workload_ids(&self) -> impl Iterator<Item = WorkloadId> {
        (0..self.workloads.len()).map(WorkloadId::at).filter(|&id| !self.workloads[id].deleted)
    }

    pub fn daemon_sets(&self) -> &[WorkloadId] {
        &self.daemon_sets
    }

    pub fn workload_named(&self, name: &ObjectName) -> Option<WorkloadId> {
        self.index.workload_ids.get(name).copied().filter(|&id| !self.workloads[id].deleted)
    }

    /// Those that are declared, and those that a pod or workload is in.
    pub fn namespaces(&self) -> impl Iterator<Item = &Text> {
        self.index.namespaces.keys()
    }

    pub fn pdb(&self, id: PdbId) -> &PdbState {
        &self.pdbs[id]
    }

    pub fn services_selecting(
        &self,
        namespace: &Text,
        labels: &Labels,
    ) -> impl Iterator<Item = &Arc<Service>> {
        let matching = self.index.service_matcher.filters_matching(namespace, labels);
        matching.into_iter().map(|at| &self.index.services[at])
    }

    /// Where bound pods use this port and protocol, on any address.
    pub fn port_users(&self, port: &HostPort) -> Option<&PerNode> {
        self.index.ports.get(&(port.port, port.protocol))
    }

    /// How many bound pods mount a `ReadWriteOncePod` claim.
    pub fn claim_users(&self, claim: &ObjectName) -> i32 {
        self.index.claim_users.get(claim).copied().unwrap_or(0)
    }

    pub fn lowest_bound_priority(&self) -> Option<i32> {
        self.index.priorities.keys().next().copied()
    }

    pub fn usage_log(&self) -> &UsageLog {
        &self.index.usage_log
    }

    /// What happened to pods since the latest event began, in order.
    pub fn journal(&self) -> &[(PodId, Change)] {
        &self.journal
    }

    /// For an event that consists of several.
    pub fn replace_journal(&mut self, journal: Vec<(PodId, Change)>) {
        self.journal = journal;
    }

    /// Whether the pod was bound in the latest event, or in an upgrade's latest drain.
    pub fn is_newly_bound(&self, pod: PodId) -> bool {
        self.pods[pod].is_bound() && self.pods[pod].started == self.clock
    }

    pub fn forget_journal(&mut self) {
        self.journal = Vec::new();
    }

    /// Whether nothing has settled or happened yet.
    pub fn is_as_given(&self) -> bool {
        self.clock == START
    }

    pub fn begin_event(&mut self) {
        self.clock += 1;
        self.journal.clear();
    }
}
