//! What lies behind a rejection: the line of the manifest, the pod in the way, the arithmetic.

use crate::kube::scheduler::rejection::VolumeRejection;
use itertools::Itertools;

use super::cycle_state::Shift;
use super::explain_volumes;
use super::plugins::node_ports;
use super::{CycleState, Rejection};
use crate::answer::Reason;
use crate::kube::model::Resources;
use crate::kube::state::{Key, NodeId, PodId, QueryId, Term};
use crate::source::Span;
use crate::words;

type Cause = (String, Option<Span>);

impl CycleState<'_> {
    /// The scheduler's reasons for a rejection, each with its cause.
    pub fn explain(&self, node: NodeId, rejection: &Rejection) -> Vec<Reason> {
        let nominees = self.nominees(node).collect_vec();
        let held = !nominees.is_empty()
            && self.run_filters(node, &Shift::default()).err().as_ref() != Some(rejection);
        let cause = |at: usize| match rejection {
            _ if held => {
                let span = nominees
                    .iter()
                    .find_map(|&pod| self.cluster.pod(pod).input()?.nominated.as_ref());
                let names = words::list(nominees.iter().map(|&pod| self.cluster.pod_name(pod)));
                Some((
                    format!("capacity is held for {names}, nominated to this node"),
                    span.map(|name| name.span),
                ))
            }
            Rejection::Resources { lacking, .. } => {
                let name = &lacking[at];
                Some(self.past_limits(node, name).unwrap_or_else(|| self.shortage(node, name)))
            }
            _ => self.node_cause(node, rejection).or_else(|| self.pod_cause(node, rejection)),
        };
        let reason = |(at, text)| {
            let (detail, span) = cause(at).unzip();
            Reason { text, detail, span: span.flatten() }
        };
        rejection.reasons().into_iter().enumerate().map(reason).collect()
    }

    /// The bound pod that stands in the way on this node, where one does.
    pub fn obstacle(&self, node: NodeId, rejection: &Rejection) -> Option<PodId> {
        let (cluster, class) = (self.cluster, self.class);
        let on = |host: NodeId| cluster.node(host).pods.iter().copied();
        match *rejection {
            Rejection::Port(_) => {
                on(node).find(|&pod| node_ports::clash(class, cluster.class_of(pod)))
            }
            Rejection::AntiAffinity(at) => {
                let host = self.affinity.avoided[at].host_around(node)?;
                self.oldest_match(class.anti_affinity[at].query, host)
            }
            Rejection::Repelled => {
                let host =
                    self.affinity.repelling.iter().find_map(|tally| tally.host_around(node))?;
                on(host).find(|&pod| self.repelling_term(pod, node).is_some())
            }
            _ => None,
        }
    }

    /// A node without a size may have thousands of pods, and those that match are often the workload's own.
    fn oldest_match(&self, query: QueryId, host: NodeId) -> Option<PodId> {
        let (cluster, hosted) = (self.cluster, &self.cluster.node(host).pods);
        let matches = |pod: &PodId| cluster.pod_index().matches(query, cluster.pod(*pod).class);
        let is_small = |&id: &_| (cluster.headcount(id).total() as usize) < hosted.len();
        let workload = self.class.admitted_pod.workload.filter(is_small);
        let own = workload.into_iter().flat_map(|id| cluster.pods_of(id));
        let own: Vec<_> =
            own.filter(|&pod| cluster.pod(pod).node() == Some(host)).filter(matches).collect();
        match usize::try_from(cluster.pod_index().query(query).bound.get(host).all) {
            Ok(all) if all == own.len() => own.into_iter().min(),
            _ => hosted.iter().copied().find(matches),
        }
    }

    /// The term by which a bound pod keeps the subject off the node.
    fn repelling_term(&self, pod: PodId, node: NodeId) -> Option<&Term> {
        let host = self.cluster.pod(pod).node()?;
        self.cluster.class_of(pod).anti_affinity.iter().find(|term| {
            let key = self.key(term);
            key.domain(node).is_some()
                && key.domain(node) == key.domain(host)
                && self.cluster.pod_index().matches(term.query, self.subject.class)
        })
    }

    fn key(&self, term: &Term) -> &Key {
        self.cluster.topology().key(term.key)
    }

    /// `on this node`, or `in zone=a`.
    fn whereabouts(&self, node: NodeId, term: &Term) -> String {
        let key = self.key(term);
        match self.cluster.node(node).spec.labels.get(&key.name) {
            Some(value) if !key.is_hostname => format!("in {}={value}", key.name),
            _ => "on this node".to_owned(),
        }
    }

    fn shortage(&self, node: NodeId, name: &str) -> Cause {
        let state = self.cluster.node(node);
        if name == Resources::PODS {
            return (
                format!(
                    "it holds {} of at most {}",
                    words::count(state.usage.pods, "pod"),
                    state.spec.allocatable.pods
                ),
                state.spec.room_span,
            );
        }
        let (wanted, allocatable) =
            (self.class.usage.requests.get(name), state.spec.allocatable.get(name));
        let [wanted, free, allocatable] =
            [wanted, (allocatable - state.usage.requests.get(name)).max(0), allocatable]
                .map(|amount| Resources::format(name, amount));
        let source =
            self.class.spec().requests.sources.iter().find(|source| &*source.value == name);
        (
            format!("needs {wanted}, and {free} of {allocatable} is free"),
            source.map(|source| source.span),
        )
    }

    /// For rejections that depend on the node alone.
    fn node_cause(&self, node: NodeId, rejection: &Rejection) -> Option<Cause> {
        let (state, rules) = (self.cluster.node(node), &self.class.nodes);
        let lacks = |term: &Term| {
            (format!("the node has no label {}", self.key(term).name), Some(term.span))
        };
        Some(match *rejection {
            Rejection::NotNamed => {
                let named = self
                    .named_nodes()?
                    .iter()
                    .map(|&node| self.cluster.node(node).name())
                    .collect_vec();
                let span = self
                    .class
                    .admitted_pod
                    .node
                    .as_ref()
                    .map(|name| name.span)
                    .or(rules.affinity.as_ref().map(|rule| rule.span));
                let which = if named.is_empty() {
                    "no node of the input".to_owned()
                } else {
                    format!("only {}", words::list(named))
                };
                (format!("the pod names {which}"), span)
            }
            Rejection::Cordoned => ("it is cordoned".to_owned(), state.spec.cordon),
            Rejection::Taint if state.conditions.failed => ("it has failed".to_owned(), None),
            Rejection::Taint => {
                let taint = rules.untolerated(&state.conditions.taints)?;
                (
                    format!("no toleration for {taint}"),
                    state
                        .spec
                        .taints
                        .iter()
                        .find(|given| given.value == *taint)
                        .map(|given| given.span),
                )
            }
            Rejection::NodeAffinity => {
                let labels = &state.spec.labels;
                let terms =
                    rules.affinity.iter().flat_map(|affinity| &affinity.terms).collect_vec();
                let of_only_term =
                    terms.iter().filter(|_| terms.len() == 1).flat_map(|term| &term.labels);
                match rules.selector.iter().chain(of_only_term).find(|rule| !rule.matches(labels)) {
                    Some(rule) => {
                        let has = labels
                            .get(&rule.key)
                            .map_or("no such label".to_owned(), |value| format!("`{value}`"));
                        (format!("needs {}, and the node has {has}", rule.value), Some(rule.span))
                    }
                    None => ("no term matches the node".to_owned(), rules.unmet(&state.spec)),
                }
            }
            Rejection::VolumeAffinity(VolumeRejection::Bound(at)) => {
                let (volume, affinity) = &rules.volumes[at];
                (format!("{volume} cannot be reached from it"), Some(affinity.span))
            }
            Rejection::VolumeZone(at) => {
                let (volume, zone) = &rules.volume_zones[at];
                (format!("{volume} needs {}", zone.value), Some(zone.span))
            }
            Rejection::VolumeAffinity(_) => {
                explain_volumes::cause(self.cluster, self.class, node, rejection)?
            }
            Rejection::SpreadLabel(at) => lacks(&self.class.hard_spread[at].term),
            Rejection::Affinity(at)
                if self.key(&self.class.affinity[at]).domain(node).is_none() =>
            {
                lacks(&self.class.affinity[at])
            }
            _ => return None,
        })
    }

    /// For rejections that depend on other pods.
    fn pod_cause(&self, node: NodeId, rejection: &Rejection) -> Option<Cause> {
        let class = self.class;
        let obstacle = self.obstacle(node, rejection);
        let name = obstacle.map(|pod| self.cluster.pod_name(pod));
        Some(match *rejection {
            Rejection::Port(at) => {
                let port = &class.spec().host_ports[at];
                (format!("{} uses port {}", name?, port.port), Some(port.span))
            }
            Rejection::ClaimInUse(at) => (
                format!("another pod mounts {}", class.sole_claims[at].value),
                Some(class.sole_claims[at].span),
            ),
            Rejection::Spread(at) => {
                let constraint = &class.hard_spread[at];
                let (here, least) =
                    self.spread[at].with_subject(self.key(&constraint.term).domain(node)?, 0);
                let place = self.whereabouts(node, &constraint.term);
                let emptiest = match self.spread[at].domains {
                    domains if domains < constraint.min_domains as usize => {
                        format!(
                            "0, as there are fewer domains ({domains}) than minDomains ({})",
                            constraint.min_domains
                        )
                    }
                    _ => format!("{least} in the emptiest domain"),
                };
                (
                    format!(
                        "it would make {here} {place} against {emptiest}; maxSkew is {}",
                        constraint.max_skew
                    ),
                    Some(constraint.term.span),
                )
            }
            Rejection::Affinity(at) => {
                let term = &class.affinity[at];
                (
                    format!("no pod that it needs runs {}", self.whereabouts(node, term)),
                    Some(term.span),
                )
            }
            Rejection::AntiAffinity(at) => {
                let term = &class.anti_affinity[at];
                (format!("{} runs {}", name?, self.whereabouts(node, term)), Some(term.span))
            }
            Rejection::Repelled => {
                let term = self.repelling_term(obstacle?, node)?;
                (
                    format!("{} runs {} and keeps it away", name?, self.whereabouts(node, term)),
                    Some(term.span),
                )
            }
            _ => return None,
        })
    }
}
