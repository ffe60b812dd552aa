//! Builds a cluster from the objects of the input, and its indexes from its tables.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::made::{Made, MadeKey};
use super::matcher::PodFilter;
use super::{
    AdmittedPod, ClassId, Cluster, Indexes, Membership, NodeId, NodeState, Origin, PdbId, PdbState,
    Place, PodId, PodIndex, PodState, START, Topology, Usage, WorkQueue, WorkloadId, owners,
};
use crate::kube::limits;
use crate::kube::model::{NAMESPACE_NAME, Objects, Pod};
use crate::meta::{Labels, ObjectName};
use crate::source::{self, Result};

impl Cluster {
    /// The cluster as given: nothing has settled, and workloads have only the pods that the input lists.
    pub fn new(objects: Arc<Objects>) -> Result<Self> {
        let (workloads, memberships) = owners::assign(&objects);
        let mut cluster = Self {
            nodes: objects.nodes.iter().cloned().map(NodeState::new).collect(),
            pods: Vec::with_capacity(objects.pods.len()),
            classes: Vec::new(),
            workloads,
            pdbs: Vec::new(),
            daemon_sets: Vec::new(),
            templates: objects.node_templates()?.into(),
            outages: Vec::new(),
            growth_log: Default::default(),
            pod_index: PodIndex::default(),
            topology: Topology::default(),
            index: Indexes::default(),
            history: Default::default(),
            clock: START,
            bindings: Default::default(),
            webhook_events: Default::default(),
            journal: Vec::new(),
            work_queue: WorkQueue::default(),
            resource_scores: Default::default(),
            scheduler_mode: Default::default(),
            objects: objects.clone(),
        };
        cluster.check_size(&objects, 0)?;
        cluster.reindex();
        cluster.reserve_first_slots();
        let mut classes = FxHashMap::default();
        for (pod, member) in objects.pods.iter().zip(memberships).filter(|(pod, _)| !pod.finished) {
            let alike = (Arc::as_ptr(&pod.spec.value), &pod.meta.labels);
            let class = *classes.entry(alike).or_insert_with(|| cluster.input_class(pod, member));
            cluster.add_input_pod(pod, class, member);
        }
        cluster.note_restored_pods();
        cluster.begin_delivery();
        Ok(cluster)
    }

    /// Refuses a cluster that would be past the limits with the objects of `change`, or with `more` pods.
    pub fn check_size(&self, change: &Objects, more: u64) -> Result<()> {
        let nodes = self.node_ids().count()
            + change.nodes.names().filter(|name| self.objects.nodes.get(name).is_none()).count();
        if nodes > source::limits::NODES {
            return Err(source::limits::passed("the number of nodes", source::limits::NODES));
        }
        let kept = self
            .workload_ids()
            .map(|id| self.workload(id))
            .filter(|state| change.workloads.get(state.name()).is_none());
        let changed =
            change.workloads.iter().filter(|spec| !owners::belongs_to_deployment(spec, change));
        let sizes = kept
            .map(|state| (&state.spec, state.replicas))
            .chain(changed.map(|spec| (spec, change.replicas(spec))));
        let (mut wanted, mut daemons) = (0, 0);
        for (earlier, (spec, replicas)) in sizes.enumerate() {
            if earlier == limits::WORKLOADS {
                return Err(source::limits::passed("the number of workloads", limits::WORKLOADS));
            }
            limits::check_effort(spec, replicas, nodes)?;
            match spec.is_daemon_set() {
                true => daemons += nodes as u64,
                false => wanted += u64::from(replicas),
            }
        }
        let rollouts = change
            .rollouts
            .iter()
            .filter(|new| self.objects.workloads.get(&new.meta.name).is_none());
        let more = more
            + rollouts
                .filter_map(|new| new.replicas)
                .map(|count| u64::from(count.value))
                .sum::<u64>();
        let bare = change.pods.iter().filter(|pod| pod.meta.owner.is_none()).count() as u64;
        limits::check_pods(wanted + bare + more, daemons, nodes)
    }

    pub(super) fn input_class(&mut self, pod: &Pod, member: Option<Membership>) -> ClassId {
        let workload = member.map(|member| member.workload);
        let owner = pod.meta.owner.as_ref();
        let owner_selector =
            match (owner.and_then(|owner| self.objects.workloads.get(owner)), workload) {
                (Some(owner), _) if !owner.is_daemon_set() => {
                    owner.selector.requirements.iter().map(|rule| rule.value.clone()).collect()
                }
                (_, Some(id)) => self.workloads[id].owner_selector(
                    &owners::hash_label(&pod.meta.labels).cloned().unwrap_or_default(),
                ),
                _ => Vec::new(),
            };
        let namespace = pod.meta.name.namespace();
        // Only a controller gives a pod an owner, so such a pod exists already.
        let (spec, admitted) = match pod.meta.live || owner.is_some() {
            true => self.objects.already_admitted(&pod.spec),
            false => self.objects.admit(&namespace, &pod.meta.labels, &pod.spec),
        };
        self.add_class(AdmittedPod {
            namespace,
            labels: pod.meta.labels.clone(),
            spec,
            claims: pod.spec.claims.clone(),
            node: None,
            workload,
            owner_selector,
            foreign_owner: owner.is_some() && workload.is_none(),
            daemon: owner.is_some_and(|owner| &*owner.kind == "daemonset"),
            admitted,
        })
    }

    pub(super) fn add_input_pod(
        &mut self,
        pod: &Arc<Pod>,
        class: ClassId,
        mut member: Option<Membership>,
    ) {
        let class = if pod.meta.live || pod.meta.owner.is_some() {
            class
        } else {
            self.within_quota(class)
        };
        let place = match pod.node.as_ref().map(|name| self.node_named(name)) {
            _ if self.classes[class].admitted_pod.admitted.refusal.is_some() => Place::Pending,
            Some(Some(node)) if self.nodes[node].exists() => Place::On(node),
            Some(_) => Place::Elsewhere,
            None => Place::Pending,
        };
        let mut pinned = pod.pinned.as_ref().and_then(|name| self.node_named(name));
        if place == Place::Pending && pod.pinned.is_some() && pinned.is_none() {
            // It waits for a node that the input does not show.
            return;
        }
        if let Some(daemon) =
            member.filter(|member| self.workloads[member.workload].spec.is_daemon_set())
        {
            pinned = if let Place::On(node) = place { Some(node) } else { pinned };
            member = pinned.map(|node| Membership { slot: node.index() as u32, ..daemon });
        }
        if let Place::On(node) = place
            && !self.classes[class].claims.is_empty()
        {
            self.bind_given_claims(&self.classes[class].clone(), node);
        }
        let nominated = pod.nominated.as_ref().filter(|_| place == Place::Pending);
        self.add_pod(PodState {
            origin: Origin::Input(pod.clone()),
            class,
            member,
            place,
            pinned,
            nominated: nominated.and_then(|name| self.node_named(name)),
            ready: pod.ready,
            terminating: pod.meta.terminating,
            node_down: false,
            awaits_volume: false,
            held: self.classes[class].admitted_pod.admitted.refusal.is_some(),
            started: pod.started.unwrap_or(self.clock),
        });
    }

    /// Works out everything again from the tables and the objects, and has everybody look at the result.
    pub(super) fn reindex(&mut self) {
        self.reindex_keeping(FxHashMap::default());
    }

    /// The same, where the classes that workloads have `made` are still right.
    pub(super) fn reindex_keeping(&mut self, made: FxHashMap<MadeKey, Made>) {
        (self.pod_index, self.index, self.resource_scores) = Default::default();
        self.index.made = made;
        self.index_pools();
        self.topology = Topology::new(&self.nodes);
        self.index.zones = Arc::new(super::Zones::new(&self.nodes));
        for (at, node) in self.nodes.iter_mut().enumerate() {
            (node.usage, node.pods) = (Usage::default(), Vec::new());
            self.index.node_ids.insert(node.name().clone(), NodeId::at(at));
            self.index.index_conditions(NodeId::at(at), node);
        }
        let names = self
            .workloads
            .iter()
            .enumerate()
            .map(|(at, state)| (state.name().clone(), WorkloadId::at(at)));
        self.index.workload_ids = names.collect();
        self.index.owned_pods.resize_with(self.workloads.len(), Default::default);
        let workloads = self.workload_ids().collect_vec();
        self.daemon_sets = workloads
            .iter()
            .copied()
            .filter(|&id| self.workloads[id].spec.is_daemon_set())
            .collect();
        self.index_namespaces();
        self.index_selectors();
        self.index_webhooks();
        self.index_attach_limits();
        self.index_free_volumes();
        for class in std::mem::take(&mut self.classes) {
            self.add_class(class.admitted_pod.clone());
        }
        (0..self.pods.len()).for_each(|at| self.index_pod(PodId::at(at), 1));
        for &id in &workloads {
            self.refresh_current_class(id);
        }
        self.work_queue.workloads.extend(workloads);
        self.work_queue.untried =
            self.pending_pods().map(|pod| (Reverse(self.class_of(pod).priority), pod)).collect();
    }

    fn index_namespaces(&mut self) {
        let objects = &self.objects;
        let declared = objects.namespaces.names().map(|name| &name.name);
        let used = objects
            .pods
            .names()
            .chain(objects.workloads.names())
            .filter_map(|name| name.namespace.as_ref());
        for name in declared.chain(used) {
            self.index.namespaces.entry(name.clone()).or_insert_with(|| {
                let declared =
                    objects.namespaces.get(&ObjectName::cluster_scoped("namespace", name.clone()));
                declared
                    .map_or_else(Labels::default, |namespace| namespace.meta.labels.clone())
                    .with(NAMESPACE_NAME, name.clone())
            });
        }
    }

    fn index_selectors(&mut self) {
        let objects = self.objects.clone();
        self.pdbs.clear();
        for spec in objects.pdbs.iter() {
            let filter =
                |selector: &_| PodFilter::in_namespace(&spec.meta.name.namespace(), selector);
            let query = self
                .pod_index
                .intern_query(spec.selector.as_deref().map_or_else(PodFilter::nothing, filter));
            self.pod_index.add_pdb(query, PdbId::at(self.pdbs.len()));
            self.pdbs.push(PdbState { spec: spec.clone(), query, finished_job_pods: Vec::new() });
        }
        self.index_finished_job_pods();
        for service in objects.services.iter() {
            let Some(selector) = &service.selector else { continue };
            Arc::make_mut(&mut self.index.service_matcher)
                .add_filter(PodFilter::in_namespace(&service.meta.name.namespace(), selector));
            self.index.services.push(service.clone());
        }
        let specs = objects
            .workloads
            .iter()
            .map(|workload| &workload.template.spec)
            .chain(objects.pods.iter().map(|pod| &pod.spec));
        let rules = specs
            .flat_map(|spec| {
                spec.pod_terms()
                    .map(|term| &term.pods)
                    .chain(spec.spread.iter().map(|spread| &spread.pods))
            })
            .collect_vec();
        let selectors = (rules.iter().map(|rule| &rule.selector))
            .chain(objects.pdbs.iter().map(|pdb| &pdb.selector))
            .chain(objects.services.iter().map(|service| &service.selector));
        let keys =
            selectors.flatten().flat_map(|selector| &selector.requirements).map(|rule| &rule.key);
        let own_keys = rules
            .iter()
            .flat_map(|rule| rule.match_label_keys.iter().chain(&rule.mismatch_label_keys));
        self.index.selected_keys = keys.chain(own_keys).cloned().collect();
    }
}
