//! Turns a pod's spec into a class: selectors become queries, label keys become domains.

use std::sync::Arc;

use super::class::{Constraint, Term};
use super::matcher::PodFilter;
use super::pod_index::Pull;
use super::{AdmittedPod, Class, ClassId, Cluster, KeyId, QueryId, Usage};
use crate::kube::model::{AccessMode, HOSTNAME, PodTerm, ZONE};
use crate::meta::{Located, ObjectName, Selector, Text};

/// The constraints that the scheduler gives a pod that has none: key and `maxSkew`.
const DEFAULT_SPREAD: [(&str, u32); 2] = [(HOSTNAME, 3), (ZONE, 5)];

impl Cluster {
    pub fn add_class(&mut self, admitted_pod: AdmittedPod) -> ClassId {
        let spec = admitted_pod.spec.value.clone();
        let mut nodes = self.node_rules(&admitted_pod);
        let claims = self.mounted_claims(&admitted_pod, &mut nodes.singled_out);
        let mut class = Class {
            priority: admitted_pod.admitted.priority,
            usage: usage(&admitted_pod),
            nodes,
            claims,
            quota_charges: self.quota_charges(&admitted_pod),
            sole_claims: self.sole_claims(&admitted_pod),
            affinity: self.joint_affinity(&admitted_pod),
            anti_affinity: spec
                .anti_affinity
                .required
                .iter()
                .filter_map(|term| self.term(term, &admitted_pod))
                .collect(),
            preferred: Vec::new(),
            hard_spread: self.constraints(&admitted_pod, true),
            soft_spread: self.constraints(&admitted_pod, false),
            default_spread: spec.spread.is_empty(),
            repels: Vec::new(),
            admitted_pod,
        };
        if class.default_spread {
            class.soft_spread = self.default_constraints(&class.admitted_pod);
        }
        for (sign, terms) in [(1, &spec.affinity), (-1, &spec.anti_affinity)] {
            for preferred in &terms.preferred {
                let term = self.term(&preferred.term, &class.admitted_pod);
                class.preferred.extend(term.map(|term| (sign * preferred.weight, term)));
            }
        }
        let mut pulls = class.preferred.clone();
        pulls.extend(
            spec.affinity
                .required
                .iter()
                .filter_map(|term| Some((1, self.term(term, &class.admitted_pod)?))),
        );
        let mut carry =
            |term: &Term, pull| self.pod_index.intern_carried(term.query, term.key, pull);
        class.repels = class.anti_affinity.iter().map(|term| carry(term, Pull::Repel)).collect();
        let mut carries = class.repels.clone();
        carries.extend(pulls.iter().map(|(weight, term)| carry(term, Pull::Weight(*weight))));
        self.pod_index.add_class(
            &class.admitted_pod.namespace,
            &class.admitted_pod.labels,
            carries,
        );
        self.classes.push(Arc::new(class));
        ClassId::at(self.classes.len() - 1)
    }

    /// The key's domains, or `None` if stand-in nodes leave the label unknown: a rule that needs it counts as met.
    fn known_key(&mut self, key: &Text) -> Option<KeyId> {
        self.objects.knows_node_label(key).then(|| self.topology.intern_key(key, &self.nodes))
    }

    fn term_filter(&self, term: &PodTerm, pod: &AdmittedPod) -> PodFilter {
        let Some(selector) = term.pods.for_pod(&pod.labels) else { return PodFilter::nothing() };
        let namespaces = match &term.namespace_selector {
            Some(all) if all.requirements.is_empty() => None,
            Some(some) => {
                let selected =
                    self.index.namespaces.iter().filter(|(_, labels)| some.matches(labels));
                Some(selected.map(|(name, _)| name).chain(&term.namespaces).cloned().collect())
            }
            None if term.namespaces.is_empty() => Some(vec![pod.namespace.clone()]),
            None => Some(term.namespaces.clone()),
        };
        PodFilter::new(namespaces, &selector)
    }

    /// The pods that a term of this class is about, whether or not the nodes have its key.
    pub fn query_for(&mut self, term: &PodTerm, class: ClassId) -> QueryId {
        self.pod_index.intern_query(self.term_filter(term, &self.classes[class].admitted_pod))
    }

    fn term(&mut self, term: &Located<PodTerm>, pod: &AdmittedPod) -> Option<Term> {
        let key = self.known_key(&term.topology_key)?;
        Some(Term {
            query: self.pod_index.intern_query(self.term_filter(term, pod)),
            key,
            span: term.span,
        })
    }

    fn joint_affinity(&mut self, pod: &AdmittedPod) -> Vec<Term> {
        let terms = &pod.spec.affinity.required;
        let Some(all) = terms.iter().map(|term| self.term_filter(term, pod)).reduce(PodFilter::and)
        else {
            return Vec::new();
        };
        let query = self.pod_index.intern_query(all);
        terms
            .iter()
            .filter_map(|term| {
                Some(Term { query, key: self.known_key(&term.topology_key)?, span: term.span })
            })
            .collect()
    }

    fn constraints(&mut self, pod: &AdmittedPod, hard: bool) -> Vec<Constraint> {
        let written = pod.spec.spread.iter().filter(|spread| spread.hard.value == hard);
        written
            .filter_map(|spread| {
                let key = self.known_key(&spread.topology_key)?;
                let selector = spread.pods.for_pod(&pod.labels);
                let filter = selector.as_ref().map_or_else(PodFilter::nothing, |selector| {
                    PodFilter::in_namespace(&pod.namespace, selector)
                });
                Some(Constraint {
                    term: Term {
                        query: self.pod_index.intern_query(filter),
                        key,
                        span: spread.span,
                    },
                    counts_pods: selector.is_some_and(|selector| !selector.requirements.is_empty()),
                    max_skew: spread.max_skew.value,
                    min_domains: spread.min_domains.map_or(1, |domains| domains.value),
                    honors_node_affinity: spread.honors_node_affinity,
                    honors_taints: spread.honors_taints,
                })
            })
            .collect()
    }

    fn default_constraints(&mut self, pod: &AdmittedPod) -> Vec<Constraint> {
        let services = self.services_selecting(&pod.namespace, &pod.labels);
        let mut requirements: Vec<_> = services
            .flat_map(|service| &service.selector)
            .flat_map(|selector| selector.requirements.clone())
            .collect();
        requirements.extend(pod.owner_selector.iter().map(|rule| pod.spec.with(rule.clone())));
        if requirements.is_empty() {
            return Vec::new();
        }
        let query = self
            .pod_index
            .intern_query(PodFilter::in_namespace(&pod.namespace, &Selector::new(requirements)));
        let constraint = |(key, max_skew): (&str, u32)| Constraint {
            term: Term {
                query,
                key: self.topology.intern_key(&key.into(), &self.nodes),
                span: pod.spec.span,
            },
            counts_pods: true,
            max_skew,
            min_domains: 1,
            honors_node_affinity: true,
            honors_taints: false,
        };
        DEFAULT_SPREAD.map(constraint).into()
    }

    fn sole_claims(&self, pod: &AdmittedPod) -> Vec<Located<ObjectName>> {
        let sole = |mounted: &Located<Text>| {
            let claim = self.objects.claim(&pod.namespace, mounted)?;
            let sole = claim.spec.access_modes.iter().any(|mode| mode.value == AccessMode::OnePod);
            sole.then(|| mounted.with(claim.meta.name.clone()))
        };
        pod.claims.iter().filter_map(sole).collect()
    }
}

fn usage(pod: &AdmittedPod) -> Usage {
    let (requests, overhead) = (&pod.spec.requests, &pod.admitted.overhead);
    let mut total = requests.total.clone();
    total.add(overhead, 1);
    Usage {
        requests: total,
        scored: (requests.scored.0 + overhead.cpu, requests.scored.1 + overhead.memory),
        pods: 1,
    }
}
