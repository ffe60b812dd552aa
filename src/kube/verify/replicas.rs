//! Where the pods of each service run, for what knows the machines under the Nodes.

use itertools::Itertools;

use super::remedy::{self, Change};
use super::world::KubeWorld;
use crate::kube::analysis::edits::{self, Candidate};
use crate::kube::analysis::{self, lookup};
use crate::kube::controllers;
use crate::kube::model::{CONTROL_PLANE, Component};
use crate::kube::operators::OperatedObjects;
use crate::kube::state::{NodeId, WorkloadId};
use crate::meta::Text;
use crate::sim::NodeSelection;
use crate::source::Span;
use crate::verify::{Dependency, Proposal, ServiceResult};

/// The pods of one service that serve.
pub struct Replicas {
    /// Its workloads. At least one.
    pub ids: Vec<String>,
    pub span: Span,
    /// What they are called, in the singular.
    pub noun: &'static str,
    pub needed: usize,
    /// The node of each, if the input lists it.
    pub nodes: Vec<Option<Text>>,
    /// Some were placed by the simulation, and not by the input.
    pub is_simulated: bool,
}

impl KubeWorld<'_> {
    /// For each service but the DaemonSets, and for each component of the control plane.
    pub fn replicas(&self) -> Vec<Replicas> {
        let cluster = &self.cluster;
        let ids = cluster.workload_ids().filter(|&id| !cluster.workload(id).spec.is_daemon_set());
        let services = ids.map(|id| analysis::service_members(cluster, id)).unique();
        let components = Component::ALL.into_iter().filter_map(|component| {
            let members = cluster.control_plane(component);
            Some(Replicas {
                ids: vec![CONTROL_PLANE.to_owned()],
                span: members.clone().next()?.0.span,
                noun: if component == Component::Etcd { "etcd member" } else { "API server" },
                needed: component.need().members(members.count() as u32) as usize,
                nodes: cluster.serving(component).map(|node| self.node_name(node)).collect(),
                is_simulated: false,
            })
        });
        services.filter_map(|members| self.replicas_of(&members)).chain(components).collect()
    }

    fn replicas_of(&self, members: &[WorkloadId]) -> Option<Replicas> {
        let (cluster, first) = (&self.cluster, &self.cluster.workload(*members.first()?).spec);
        let pods = members.iter().flat_map(|&id| cluster.pods_of(id)).map(|pod| cluster.pod(pod));
        let pods = pods.filter(|pod| pod.is_ready()).collect_vec();
        let is_simulated = pods.iter().any(|pod| pod.input().is_none_or(|it| it.node.is_none()));
        let is_unknown = is_simulated && cluster.objects().has_hidden_rules(&first.meta.name);
        let ids = members.iter().map(|&id| cluster.workload(id).name().to_string()).collect_vec();
        Some(Replicas {
            span: first.replicas.map_or(first.meta.span, |replicas| replicas.span),
            noun: "pod",
            needed: self.untouched(&ids[0]).filter(|_| !is_unknown)?.needed() as usize,
            nodes: pods.iter().map(|pod| self.node_name(pod.node())).collect(),
            is_simulated,
            ids,
        })
    }

    fn node_name(&self, node: Option<NodeId>) -> Option<Text> {
        node.map(|node| self.cluster.node(node).name().clone())
    }

    pub fn untouched(&self, id: &str) -> Option<ServiceResult> {
        analysis::untouched(&self.cluster, id)
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.cluster.objects().dependencies.iter()
    }

    pub fn runs_control_plane(&self, node: &Text) -> bool {
        self.cluster.objects().control_plane.iter().any(|member| member.node == *node)
    }

    pub fn has_nodes(&self, nodes: &NodeSelection) -> bool {
        lookup::nodes(&self.cluster, nodes).is_ok()
    }

    /// A hard spread constraint on this label, for the workload with this id.
    pub fn spread_over(&self, id: &str, key: &str) -> Option<Proposal<Change>> {
        let cluster = &self.cluster;
        let lead = controllers::release_lead(cluster, lookup::workload_in_full(cluster, id)?);
        let candidate = edits::spread_over(cluster, lead, key)?;
        let fix = OperatedObjects::new(cluster.objects()).translate(candidate.fix)?;
        Some(remedy::edit(Candidate { fix, ..candidate }))
    }
}
