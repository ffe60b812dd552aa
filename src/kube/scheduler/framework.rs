//! Runs the plugins for one pod, in the scheduler's order.

use super::cycle_state::{AffinityCounts, CycleState, PodInfo, Sample, Shift};
use super::plugins::{
    self, inter_pod_affinity, node_affinity, node_ports, node_resources, node_volume_limits,
    taints, topology_spread, volumes,
};
use super::{Rejection, Scores, rejection};
use crate::kube::state::{BindingAge, Cluster, NodeId, PodId};

impl<'a> CycleState<'a> {
    pub fn new(cluster: &'a Cluster, subject: PodInfo) -> Self {
        let class = cluster.class(subject.class);
        let affinity = AffinityCounts::new(cluster, subject.class);
        let mut cycle_state = Self { cluster, subject, class, spread: Vec::new(), affinity };
        cycle_state.spread = topology_spread::count(&cycle_state);
        cycle_state
    }

    /// The only nodes that are looked at, if the pod names them.
    pub fn named_nodes(&self) -> Option<&[NodeId]> {
        self.subject.pinned.as_ref().map(std::slice::from_ref).or(self.class.nodes.only.as_deref())
    }

    /// The first filter that shuts the node out.
    pub fn filter(&self, node: NodeId) -> Result<(), Rejection> {
        self.filter_with(node, &Shift::default())
    }

    /// Whether the node would take the pod if these of its pods left.
    pub fn fits_without(&self, node: NodeId, leaving: &[PodId]) -> bool {
        let mut shift = Shift::default();
        leaving.iter().for_each(|&pod| self.shift(&mut shift, pod, node, -1));
        self.filter_with(node, &shift).is_ok()
    }

    /// The pod must fit both with the node's nominees and without them, as they may never come.
    pub(super) fn filter_with(&self, node: NodeId, shift: &Shift) -> Result<(), Rejection> {
        if self.cluster.has_nominees()
            && let Some(with_nominees) = self.with_nominees(node, shift)
        {
            self.run_filters(node, &with_nominees)?;
        }
        self.run_filters(node, shift)
    }

    /// The nominees that hold capacity on the node against this pod.
    pub fn nominees(&self, node: NodeId) -> impl Iterator<Item = PodId> {
        let holds = |&nominee: &PodId| {
            Some(nominee) != self.subject.pod
                && self.cluster.class_of(nominee).priority >= self.class.priority
        };
        self.cluster.nominees_on(node).filter(holds)
    }

    fn with_nominees(&self, node: NodeId, shift: &Shift) -> Option<Shift> {
        let mut shifted = None;
        for nominee in self.nominees(node) {
            self.shift(shifted.get_or_insert_with(|| shift.clone()), nominee, node, 1);
        }
        shifted
    }

    pub(super) fn run_filters(&self, node: NodeId, shift: &Shift) -> Result<(), Rejection> {
        node_affinity::filter_by_name(self, node)?;
        taints::filter(self, node)?;
        node_affinity::filter(self, node)?;
        node_ports::filter(self, node, shift)?;
        node_resources::filter(self, node, shift)?;
        volumes::filter_by_use(self, shift)?;
        node_volume_limits::filter(self, node, shift)?;
        volumes::filter(self, node, BindingAge::Any)?;
        topology_spread::filter(self, node, shift)?;
        inter_pod_affinity::filter(self, node, shift)
    }

    /// The first filter that shuts the node out whatever pods run in the cluster.
    pub fn filter_alone(&self, node: NodeId) -> Result<(), Rejection> {
        node_affinity::filter_by_name(self, node)?;
        taints::filter(self, node)?;
        node_affinity::filter(self, node)?;
        node_resources::filter_empty(self, node)?;
        node_volume_limits::filter_empty(self, node)?;
        volumes::filter(self, node, BindingAge::Earlier)?;
        topology_spread::filter_by_keys(self, node)?;
        inter_pod_affinity::filter_by_keys(self, node)
    }

    /// Counts another pod as coming to the node (`sign` 1) or leaving it (-1).
    pub(super) fn shift(&self, shift: &mut Shift, other: PodId, node: NodeId, sign: i32) {
        let class = self.cluster.class_of(other);
        shift.usage.add(&class.usage, sign);
        shift.port_clashes += sign * i32::from(node_ports::clash(self.class, class));
        shift.claim_users += sign * volumes::shared_claims(self.class, class);
        if self.class.claims.iter().any(|claim| claim.limited_driver.is_some()) {
            shift.moved.push((other, sign));
        }
        topology_spread::shift(self, shift, other, node, sign);
        inter_pod_affinity::shift(self, shift, other, node, sign);
    }

    /// The scores of the nodes that fit.
    pub fn score(&self, fitting: &[Sample]) -> Scores {
        plugins::score(self, fitting)
    }

    /// The scheduler's message, or `None` if a node fits.
    pub fn message(&self) -> Option<String> {
        if let Some(refusal) = &self.class.admitted_pod.admitted.refusal {
            return Some(format!("the API server refuses to create it: {refusal}"));
        }
        if !self.class.spec().scheduling_gates.is_empty() {
            return Some("Scheduling is blocked due to non-empty scheduling gates".to_owned());
        }
        if let Some(webhook) = self.subject.pod.and_then(|pod| self.cluster.refusing_binding(pod)) {
            return Some(format!("the scheduler cannot bind it: {webhook}"));
        }
        let rejections: Option<Vec<_>> =
            self.cluster.node_ids().map(|node| self.filter(node).err()).collect();
        Some(rejection::message(rejections?.into_iter(), self.class.nodes.names_conflict))
    }
}
