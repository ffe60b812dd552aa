//! Pods, and the parts of their spec that decide where they run.

use std::sync::Arc;

use super::{Containers, InvalidField, NodeSelector, NodeTerm, Requests, Resources};
use crate::meta::{Labels, Located, Metadata, Object, Requirement, Selector, Text, Toleration};
use crate::source::Span;

/// The label by which a Deployment tells its revisions apart.
pub const TEMPLATE_HASH: &str = "pod-template-hash";
/// The label by which a StatefulSet or DaemonSet does.
pub const REVISION_HASH: &str = "controller-revision-hash";

/// The fields of an affinity that hold its hard and its soft terms.
pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// A pod that the input lists.
#[derive(Clone, Debug)]
pub struct Pod {
    pub meta: Metadata,
    /// Shared with the owner's other pods where equal, so its spans may lie in one of those.
    pub spec: Located<Arc<PodSpec>>,
    pub node: Option<Located<Text>>,
    /// The one node that a DaemonSet made this pod for.
    pub pinned: Option<Text>,
    pub nominated: Option<Located<Text>>,
    /// `Succeeded` or `Failed`: the pod holds nothing.
    pub finished: bool,
    pub ready: bool,
    /// It is bound, and has a `Ready` condition that is not `True`. It stays so.
    pub unready: bool,
    /// Its phase is `Pending`.
    pub starting: bool,
    /// The first container that is waiting, and the kubelet's reason.
    pub waiting: Option<(Text, Text)>,
    /// The scheduler's message, if the dump shows the pod as `Unschedulable`.
    pub unschedulable: Option<Text>,
    /// Whether it is terminating because the scheduler preempted it.
    pub preempted: bool,
    /// `status.startTime`, as a number that sorts like it.
    pub started: Option<u64>,
    pub deletion_cost: i32,
    pub node_holds: Vec<Located<NodeHold>>,
}

/// An annotation by which a pod keeps a node autoscaler away from its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeHold {
    DoNotDisrupt,
    NotSafeToEvict,
}

impl Pod {
    /// Whether it will finish by itself, and so make way.
    pub fn is_of_job(&self) -> bool {
        self.meta.owner.as_ref().is_some_and(|owner| &*owner.kind == "job")
    }
}

impl Object for Pod {
    /// Of what matters here, only a live pod's labels can be changed.
    fn applied_over(self, live: &Self) -> Self {
        let mut pod = live.clone();
        pod.meta.labels = live.meta.labels.merged(&self.meta.labels);
        pod
    }
}

/// The pods that a workload makes.
#[derive(Clone, Debug)]
pub struct Template {
    pub labels: Located<Labels>,
    pub spec: Located<Arc<PodSpec>>,
    /// `spec.nodeName`: the pods go there without asking the scheduler.
    pub node: Option<Located<Text>>,
    /// Stands for all that is written in the template but not modelled, such as `env`.
    pub digest: u64,
    pub node_holds: Vec<Located<NodeHold>>,
}

impl Template {
    /// Whether changing from one to the other leaves the pods alone.
    pub fn same_revision(&self, other: &Self) -> bool {
        self.digest == other.digest && self.spec == other.spec
    }
}

/// A pod spec as written, with the API server's defaults. Equality ignores where it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodSpec {
    pub node_selector: Vec<Located<Requirement>>,
    pub node_affinity: Option<Located<NodeSelector>>,
    pub preferred_nodes: Vec<Weighted<NodeTerm>>,
    pub affinity: PodTerms,
    pub anti_affinity: PodTerms,
    pub spread: Vec<Located<Spread>>,
    pub tolerations: Vec<Located<Toleration>>,
    pub host_network: bool,
    pub host_ports: Vec<Located<HostPort>>,
    pub containers: Containers,
    /// What `containers` add up to.
    pub requests: Requests,
    pub overhead: Option<Located<Resources>>,
    /// The CSI drivers whose node plugin it runs.
    pub csi_plugins: Vec<Text>,
    /// It has `activeDeadlineSeconds`.
    pub has_deadline: bool,
    /// A field that the API server rejects, of those that leave no other trace here.
    pub invalid: Option<Located<InvalidField>>,
    /// It is that of a pod of a dump, with what the API server has added.
    pub from_dump: bool,
    /// Of each container and init container, with `:latest` added where there is no tag.
    pub images: Vec<Text>,
    /// The names of the PersistentVolumeClaims that it mounts.
    pub claims: Vec<Located<Text>>,
    /// The names of its `emptyDir` volumes.
    pub empty_dirs: Vec<Text>,
    pub priority: Option<Located<i32>>,
    pub priority_class: Option<Located<Text>>,
    /// `preemptionPolicy`, if written: false for `Never`.
    pub preempts: Option<Located<bool>>,
    pub runtime_class: Option<Located<Text>>,
    /// A `schedulerName` other than the default.
    pub other_scheduler: Option<Located<Text>>,
    pub resource_claims: Option<Span>,
    /// `workloadRef`, which makes it one of a gang.
    pub gang: Option<Span>,
    pub scheduling_gates: Vec<Located<Text>>,
}

impl PodSpec {
    /// Every affinity and anti-affinity term, required or preferred.
    pub fn pod_terms(&self) -> impl Iterator<Item = &Located<PodTerm>> {
        self.affinity.iter().chain(self.anti_affinity.iter())
    }

    /// What `nodeSelector` and the terms of required node affinity ask of a node's labels.
    pub fn node_requirements(&self) -> impl Iterator<Item = &Located<Requirement>> {
        let terms = self.node_affinity.iter().flat_map(|affinity| &affinity.terms);
        self.node_selector.iter().chain(terms.flat_map(|term| &term.labels))
    }

    /// The same, with what it only prefers.
    pub fn node_wishes(&self) -> impl Iterator<Item = &Located<Requirement>> {
        self.node_requirements()
            .chain(self.preferred_nodes.iter().flat_map(|preferred| &preferred.term.labels))
    }

    /// Whether it requires a label that only Karpenter's nodes have.
    pub fn needs_karpenter(&self) -> bool {
        let asks =
            |rule: &Located<Requirement>| rule.key.starts_with("karpenter.") && !rule.accepts(None);
        let all_ask =
            |it: &Located<NodeSelector>| it.terms.iter().all(|term| term.labels.iter().any(asks));
        self.node_selector.iter().any(asks) || self.node_affinity.as_ref().is_some_and(all_ask)
    }

    /// Of every term and spread constraint.
    pub fn topology_keys(&self) -> impl Iterator<Item = &Located<Text>> {
        let of_terms = self.pod_terms().map(|term| &term.topology_key);
        of_terms.chain(self.spread.iter().map(|spread| &spread.topology_key))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Weighted<T> {
    pub weight: i32,
    pub term: Located<T>,
}

/// A `podAffinity` or `podAntiAffinity`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodTerms {
    pub required: Vec<Located<PodTerm>>,
    pub preferred: Vec<Weighted<PodTerm>>,
}

impl PodTerms {
    pub fn iter(&self) -> impl Iterator<Item = &Located<PodTerm>> {
        self.required.iter().chain(self.preferred.iter().map(|preferred| &preferred.term))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodTerm {
    pub pods: PodSelector,
    pub topology_key: Located<Text>,
    pub namespaces: Vec<Text>,
    pub namespace_selector: Option<Located<Selector>>,
}

/// A `labelSelector`, and the keys that narrow it by the labels of the pod that carries it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodSelector {
    /// `None` matches no pod.
    pub selector: Option<Located<Selector>>,
    pub match_label_keys: Vec<Text>,
    pub mismatch_label_keys: Vec<Text>,
}

impl PodSelector {
    /// The selector as it stands in a pod with these labels.
    pub fn for_pod(&self, own: &Labels) -> Option<Selector> {
        let written = self.selector.as_ref()?;
        let narrowed = |keys: &'_ [Text], rule: fn(Text, Text) -> Requirement| {
            let rules =
                keys.iter().filter_map(|key| Some(rule(key.clone(), own.get(key)?.clone())));
            rules.map(|rule| written.with(rule)).collect::<Vec<_>>()
        };
        let mut selector = written.value.clone();
        selector.requirements.extend(narrowed(&self.match_label_keys, Requirement::equals));
        selector.requirements.extend(narrowed(&self.mismatch_label_keys, Requirement::differs));
        Some(selector)
    }
}

/// One of the `topologySpreadConstraints`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    pub pods: PodSelector,
    pub topology_key: Located<Text>,
    pub max_skew: Located<u32>,
    /// True for `DoNotSchedule`.
    pub hard: Located<bool>,
    pub min_domains: Option<Located<u32>>,
    pub honors_node_affinity: bool,
    pub honors_taints: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    Tcp,
    Udp,
    Sctp,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    pub port: u16,
    pub protocol: Protocol,
    /// `None` is every address.
    pub address: Option<Text>,
}

impl HostPort {
    pub fn clashes_with(&self, other: &Self) -> bool {
        (self.port, self.protocol) == (other.port, other.protocol)
            && (self.address.is_none() || other.address.is_none() || self.address == other.address)
    }
}
