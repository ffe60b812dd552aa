//! Works out what a pod asks of a node, with what its controller, its classes and its volumes add.

use std::collections::BTreeSet;

use super::class::NodeRules;
use super::{AdmittedPod, Cluster, NodeId};
use crate::kube::model::{
    NOT_READY, NodeSelector, NodeTerm, OS, UNREACHABLE, UNSCHEDULABLE, Weighted,
};
use crate::meta::{Effect, Located, Operator, Requirement, Text, Toleration};

/// What the DaemonSet controller lets its pods tolerate.
const DAEMON_TOLERATIONS: [(&str, Effect); 6] = [
    (NOT_READY, Effect::NoExecute),
    (UNREACHABLE, Effect::NoExecute),
    ("node.kubernetes.io/disk-pressure", Effect::NoSchedule),
    ("node.kubernetes.io/memory-pressure", Effect::NoSchedule),
    ("node.kubernetes.io/pid-pressure", Effect::NoSchedule),
    (UNSCHEDULABLE, Effect::NoSchedule),
];
const NETWORK_UNAVAILABLE: &str = "node.kubernetes.io/network-unavailable";

impl Cluster {
    pub(super) fn node_rules(&mut self, pod: &AdmittedPod) -> NodeRules {
        let objects = self.objects.clone();
        let runtime = objects.runtime_class(&pod.spec);
        let mut rules = NodeRules { tolerations: tolerations(pod), ..NodeRules::default() };
        rules.tolerations.extend(runtime.iter().flat_map(|class| class.tolerations.clone()));
        let selector = pod
            .spec
            .node_selector
            .iter()
            .chain(runtime.iter().flat_map(|class| &class.node_selector));
        rules.selector =
            selector.filter(|rule| self.consider(rule, &mut rules.singled_out)).cloned().collect();
        rules.affinity = pod
            .spec
            .node_affinity
            .as_ref()
            .map(|affinity| self.node_selector(affinity, &mut rules.singled_out));
        for preferred in &pod.spec.preferred_nodes {
            let term = self.node_term(&preferred.term, &mut rules.singled_out);
            rules.preferred.push(Weighted { weight: preferred.weight, term });
        }
        for volume in
            pod.claims.iter().filter_map(|claim| objects.bound_volume(&pod.namespace, claim))
        {
            let affinity = volume
                .node_affinity
                .as_ref()
                .map(|affinity| self.node_selector(affinity, &mut rules.singled_out));
            rules.volumes.extend(affinity.map(|affinity| (volume.meta.name.clone(), affinity)));
            let zones =
                volume.zones.iter().filter(|zone| self.consider(zone, &mut rules.singled_out));
            rules.volume_zones.extend(zones.map(|zone| (volume.meta.name.clone(), zone.clone())));
        }
        let named = pod.node.as_ref().map(|node| BTreeSet::from([&node.value]));
        // A DaemonSet's pod is pinned to its node instead.
        if let Some(names) =
            named.or_else(|| named_nodes(pod.spec.node_affinity.as_ref().filter(|_| !pod.daemon)?))
        {
            let mut only: Vec<_> = names.iter().filter_map(|name| self.node_named(name)).collect();
            only.sort();
            (rules.only, rules.names_conflict) = (Some(only), names.is_empty());
        }
        rules
    }

    pub(super) fn node_selector(
        &mut self,
        written: &Located<NodeSelector>,
        singled_out: &mut Vec<NodeId>,
    ) -> Located<NodeSelector> {
        written.with(NodeSelector {
            terms: written.terms.iter().map(|term| self.node_term(term, singled_out)).collect(),
        })
    }

    /// The term, with each requirement on an unknown label swapped for one that every stand-in node meets.
    fn node_term(
        &mut self,
        written: &Located<NodeTerm>,
        singled_out: &mut Vec<NodeId>,
    ) -> Located<NodeTerm> {
        let mut term = written.clone();
        for rule in &mut term.value.labels {
            if !self.consider(rule, singled_out) {
                rule.value = Requirement::equals(OS.into(), "linux".into());
            }
        }
        singled_out.extend(
            term.names
                .iter()
                .flat_map(|rule| &rule.values)
                .filter_map(|name| self.node_named(name)),
        );
        term
    }

    /// Has the node groups respect this requirement. False if stand-in nodes leave it open.
    fn consider(&mut self, rule: &Requirement, singled_out: &mut Vec<NodeId>) -> bool {
        if !self.objects.can_judge(rule) {
            return false;
        }
        let key = self.topology.intern_key(&rule.key, &self.nodes);
        let key = self.topology.key(key);
        match rule.operator {
            _ if !key.unique => {}
            Operator::Gt | Operator::Lt => {
                singled_out.extend(self.node_ids().filter(|&node| key.domain(node).is_some()))
            }
            _ => singled_out.extend(
                rule.values
                    .iter()
                    .filter_map(|value| key.domain_named(value))
                    .map(|domain| domain.0),
            ),
        }
        true
    }
}

/// The pod's own tolerations, and those that its controller and the API server add.
fn tolerations(pod: &AdmittedPod) -> Vec<Located<Toleration>> {
    let mut all = Vec::new();
    if pod.daemon {
        let network = pod.spec.host_network.then_some((NETWORK_UNAVAILABLE, Effect::NoSchedule));
        let added = DAEMON_TOLERATIONS.into_iter().chain(network);
        all.extend(added.map(|(key, effect)| pod.spec.with(Toleration::exists(Some(key), effect))));
    }
    all.extend(pod.spec.tolerations.iter().cloned());
    if let Some(node) = &pod.node {
        // It never meets the scheduler, and the kubelet heeds only `NoExecute`.
        all.push(node.with(Toleration::exists(None, Effect::NoSchedule)));
    }
    for key in [NOT_READY, UNREACHABLE] {
        let covers = |written: &Located<Toleration>| {
            written.key.as_deref().is_none_or(|written| written == key)
                && written.effect.is_none_or(|effect| effect == Effect::NoExecute)
        };
        if !all.iter().any(covers) {
            all.push(pod.spec.with(Toleration {
                temporary: true,
                ..Toleration::exists(Some(key), Effect::NoExecute)
            }));
        }
    }
    all.shrink_to_fit();
    all
}

/// The names that the terms allow, if each of them lists some.
fn named_nodes(affinity: &NodeSelector) -> Option<BTreeSet<&Text>> {
    let mut allowed = BTreeSet::new();
    for term in &affinity.terms {
        let lists = term.names.iter().filter(|rule| rule.operator == Operator::In);
        let lists = lists.map(|rule| rule.values.iter().collect::<BTreeSet<_>>());
        allowed.extend(lists.reduce(|a, b| &a & &b)?);
    }
    (!affinity.terms.is_empty()).then_some(allowed)
}
