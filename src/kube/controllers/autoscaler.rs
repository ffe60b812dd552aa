//! The node autoscalers: the cluster autoscaler and Karpenter. They act once nothing else can, and
//! never remove a node.
//!
//! Like the real ones, this tries all pending pods on nodes that do not exist yet, adds the nodes
//! that it needed, and leaves the binding to the scheduler.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pods::{self, Slot};
use super::status;
use crate::kube::model::{POOL, ZONE};
use crate::kube::scheduler::symmetry::{Queued, Waits};
use crate::kube::scheduler::{CycleState, PodInfo, Queue, ties};
use crate::kube::state::{
    Change, ClassId, Cluster, NodeId, PodId, SPARE_SLOTS, Scheduling, TemplateId,
};
use crate::meta::Labels;
use crate::sim::{Chooser, Seeded};
use crate::source::limits;

/// `--expendable-pods-priority-cutoff`: the cluster autoscaler adds no node for a pod below it.
const EXPENDABLE_BELOW: i32 = -10;

/// Lives while a cluster settles.
#[derive(Default)]
pub struct Autoscaler {
    /// The length of the journal after it last added nodes.
    last_acted: Option<usize>,
}

impl Autoscaler {
    /// True if it added a node.
    pub fn scale_up(&mut self, cluster: &mut Cluster, chooser: &mut dyn Chooser) -> bool {
        let is_binding =
            |it: &(PodId, Change)| matches!(it.1, Change::Bound(..) | Change::AwaitsVolume(_));
        let has_helped = |since| cluster.journal().iter().skip(since).any(is_binding);
        if cluster.pools().iter().all(|pool| pool.room() == 0)
            || cluster.scheduler_mode.scheduling == Scheduling::AlwaysFits
            || !self.last_acted.is_none_or(has_helped)
        {
            return false;
        }
        let waiting = waiting_pods(cluster);
        if waiting.is_empty() {
            return false;
        }
        let planned = cluster.try_out(|cluster| Plan::make(cluster, &waiting, chooser));
        let counts = planned.iter().map(|&(template, _)| template).sorted().dedup_with_count();
        cluster.reserve_for(&counts.map(|(count, id)| (id, count + SPARE_SLOTS)).collect_vec());
        for &(template, pod) in &planned {
            let owner = cluster.pod(pod).workload().map(|id| cluster.workload(id).name().clone());
            let owner = owner.unwrap_or_else(|| cluster.pod_name(pod));
            cluster.growth_log.record(&cluster.template(template).pool.name, owner);
            add_node(cluster, template);
        }
        self.last_acted = Some(cluster.journal().len());
        !planned.is_empty()
    }
}

/// DaemonSets tolerate a node that is not ready yet, so their pods are the first on it.
pub fn add_node(cluster: &mut Cluster, template: TemplateId) -> Option<NodeId> {
    let node = cluster.grow(template)?;
    for id in cluster.daemon_sets().to_vec() {
        if status::should_run(cluster, cluster.class(cluster.current_class(id)), node) {
            pods::create_pod(cluster, id, &cluster.workload(id).current.clone(), Slot::Node(node));
            for pod in cluster.pods_in_slot(id, node.index() as u32).collect_vec() {
                Queue::default().schedule(cluster, pod, &mut Seeded::default());
            }
        }
    }
    Some(node)
}

/// Whether a new node could be what the pending pod waits for.
pub fn may_help(cluster: &Cluster, id: PodId) -> bool {
    let (pod, class) = (cluster.pod(id), cluster.class_of(id));
    !pod.held
        && pod.pinned.is_none()
        && class.nodes.only.is_none()
        && class.spec().scheduling_gates.is_empty()
        && cluster.refusing_binding(id).is_none()
}

/// Largest first within a priority.
fn waiting_pods(cluster: &Cluster) -> Vec<PodId> {
    let rank = |&id: &PodId| {
        let (class, member) = (cluster.class_of(id), cluster.pod(id).member);
        let size = (class.priority, class.usage.requests.cpu, class.usage.requests.memory);
        (Reverse(size), member.map(|it| (it.workload, it.revision, it.slot)))
    };
    let retried =
        cluster.pending_pods().filter(|&id| Some(id) > cluster.scheduler_mode.no_retries_up_to);
    retried.filter(|&id| may_help(cluster, id)).sorted_by_key(rank).collect()
}

/// Which node a pending pod would get.
pub fn node_for(cluster: &mut Cluster, subject: PodInfo) -> Option<NodeId> {
    Plan::new(cluster).options(cluster, subject, false).first().copied()
}

struct Plan {
    has_karpenter: bool,
    /// Each new node, with its template and the pod that it is for.
    added: Vec<(NodeId, TemplateId, PodId)>,
    /// How many of those are known to refuse each class.
    refusing: FxHashMap<ClassId, usize>,
    /// How many nodes each template's pool has in its zone.
    sizes: FxHashMap<TemplateId, usize>,
}

impl Plan {
    fn new(cluster: &mut Cluster) -> Self {
        // A node on trial must not need slots to be made, which would be undone each time.
        let growing = cluster.model_nodes().filter_map(|node| cluster.node(node).template);
        growing.collect_vec().into_iter().for_each(|template| cluster.keep_spare_slot(template));
        let place = |labels: &Labels| (labels.get(POOL).cloned(), labels.get(ZONE).cloned());
        let up = cluster.node_ids().map(|id| cluster.node(id)).filter(|it| !it.conditions.failed);
        let counts = up.counts_by(|node| place(&node.spec.labels));
        let size = |id| counts.get(&place(&cluster.template(id).node.labels)).copied().unwrap_or(0);
        Self {
            has_karpenter: cluster.pools().iter().any(|it| it.spec.karpenter.is_some()),
            added: Vec::new(),
            refusing: FxHashMap::default(),
            sizes: cluster.template_ids().map(|id| (id, size(id))).collect(),
        }
    }

    /// Leaves the cluster with the pods on trial, to be rolled back.
    fn make(
        cluster: &mut Cluster,
        waiting: &[PodId],
        chooser: &mut dyn Chooser,
    ) -> Vec<(TemplateId, PodId)> {
        let (mut plan, mut hopeless) = (Self::new(cluster), FxHashSet::default());
        let nodes = cluster.node_ids().count();
        for &pod in waiting {
            let subject = PodInfo::for_pod(cluster, pod);
            if hopeless.contains(&subject.class) || nodes + plan.added.len() >= limits::NODES {
                continue;
            }
            // Karpenter takes preferences for hard rules, until that leaves the pod without a node.
            let strict =
                plan.has_karpenter.then(|| cluster.hardened_class(subject.class)).flatten();
            let strict = strict
                .and_then(|class| plan.place(cluster, PodInfo { class, ..subject }, true, chooser));
            match strict.or_else(|| plan.place(cluster, subject, false, chooser)) {
                Some(node) => {
                    cluster.update_pod(pod, |pod| pod.nominated = Some(node));
                    Queue::default().schedule(cluster, pod, &mut Seeded::default());
                    // A search must not take this state for one in which the pod really runs.
                    cluster.update_pod(pod, |pod| pod.ready = false);
                }
                None => drop(hopeless.insert(subject.class)),
            }
            cluster.work_queue = Default::default();
        }
        plan.added.into_iter().map(|(_, template, pod)| (template, pod)).collect()
    }

    /// A node that takes the pod, which is added if need be.
    fn place(
        &mut self,
        cluster: &mut Cluster,
        subject: PodInfo,
        only_karpenter: bool,
        chooser: &mut dyn Chooser,
    ) -> Option<NodeId> {
        if let Some(node) = self.existing_node(cluster, subject) {
            return Some(node);
        }
        let (pod, options) = (subject.pod?, self.options(cluster, subject, only_karpenter));
        let queued = Queued::from_iter([(pod, Waits::InBackoff)]);
        let slot = ties::node(cluster, subject, &options, Some(&queued), chooser)?;
        let template = cluster.node(slot).template?;
        let node = add_node(cluster, template)?;
        cluster.keep_spare_slot(template);
        self.added.push((node, template, pod));
        *self.sizes.entry(template).or_default() += 1;
        Some(node)
    }

    fn existing_node(&mut self, cluster: &Cluster, subject: PodInfo) -> Option<NodeId> {
        let cycle_state = cycle_state(cluster, subject, self.has_karpenter);
        let fits = |&node: &NodeId| cycle_state.filter(node).is_ok();
        if self.added.is_empty() {
            None
        } else if cycle_state.class.gains_from_bindings() {
            cluster.node_ids().find(fits)
        } else {
            let refusing = self.refusing.entry(subject.class).or_default();
            *refusing += self.added[*refusing..].iter().take_while(|it| !fits(&it.0)).count();
            self.added.get(*refusing).map(|it| it.0)
        }
    }

    /// The slots among which chance decides. The cluster autoscaler may pick any pool, which then
    /// grows in its smallest zone. Karpenter picks by weight and name, and then any zone.
    fn options(
        &self,
        cluster: &mut Cluster,
        subject: PodInfo,
        only_karpenter: bool,
    ) -> Vec<NodeId> {
        let cycle_state = CycleState::new(cluster, subject);
        let is_open = |&slot: &NodeId| {
            let is_wanted = |is_karpenter: bool| {
                is_karpenter || !only_karpenter && cycle_state.class.priority >= EXPENDABLE_BELOW
            };
            cluster.is_below_max(slot)
                && cluster.pool_of(slot).is_some_and(|it| is_wanted(it.spec.karpenter.is_some()))
                && !cluster.is_in_outage(slot)
                && cycle_state.filter_alone(slot).is_ok()
        };
        let open = cluster.model_nodes().filter(is_open).filter_map(|it| cluster.node(it).template);
        let ranked = open.sorted_by_key(|&id| {
            let pool = &cluster.template(id).pool;
            let weight = pool.karpenter.as_ref().map(|it| it.weight);
            (
                Reverse((weight, pool.name.value.clone())),
                if weight.is_none() { self.sizes[&id] } else { 0 },
            )
        });
        let mut found = Vec::<TemplateId>::new();
        for id in ranked {
            let new = cluster.template(id);
            let is_beaten_by = |old: &TemplateId| {
                let old = cluster.template(*old);
                let is_same_pool = old.pool.name == new.pool.name;
                match old.pool.karpenter.is_some() && new.pool.karpenter.is_some() {
                    true => !is_same_pool || old.node.labels.get(ZONE) == new.node.labels.get(ZONE),
                    false => is_same_pool,
                }
            };
            if !found.iter().any(is_beaten_by) && would_fit(cluster, subject, id) {
                found.push(id);
            }
        }
        found.into_iter().filter_map(|id| cluster.next_slot(id)).collect()
    }
}

fn would_fit(cluster: &mut Cluster, subject: PodInfo, template: TemplateId) -> bool {
    cluster.try_out(|cluster| {
        let is_karpenter = cluster.template(template).pool.karpenter.is_some();
        add_node(cluster, template)
            .is_some_and(|it| cycle_state(cluster, subject, is_karpenter).filter(it).is_ok())
    })
}

fn cycle_state(cluster: &Cluster, subject: PodInfo, as_karpenter: bool) -> CycleState<'_> {
    let mut cycle_state = CycleState::new(cluster, subject);
    if as_karpenter {
        cycle_state.count_karpenter_domains();
    }
    cycle_state
}
