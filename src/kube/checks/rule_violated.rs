//! `rule-violated`: pods of the input run where their own hard rules would not let them be placed.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Run;
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::skew::Skew;
use crate::kube::analysis::{Analysis, topology};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{ClassId, Cluster, Domain, KeyId, NodeId, PodId, QueryId, Term};
use crate::source::Span;
use crate::words;

macro_rules! apart {
    () => {
        "affinity:\n    podAntiAffinity:\n      requiredDuringSchedulingIgnoredDuringExecution:\n        - topologyKey: kubernetes.io/hostname\n          labelSelector: {matchLabels: {app: db}}"
    };
}

static DOC: CheckDoc = CheckDoc {
    code: "rule-violated",
    severity: Severity::Warning,
    summary: "Pods run where their required affinity, anti-affinity or hard spread would not place them now",
    explanation: "\
        Kubernetes applies these rules only when it schedules a pod. After labels change, a partner \
        moves or a workload shrinks, running pods stay where they are, and the protection that the \
        rule promises is gone.\n\n\
        Delete a pod, so that its controller makes a new one, but first ask `ha-rules why` whether \
        that one has a node to go to.",
    bad: example!(
        "--nodes 2",
        pod!("db-0", "db", 1, ["nodeName: node1"]),
        pod!("db-1", "db", 1, ["nodeName: node1", apart!()])
    ),
    good: example!(
        "--nodes 2",
        pod!("db-0", "db", 1, ["nodeName: node1"]),
        pod!("db-1", "db", 1, ["nodeName: node2", apart!()])
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

struct Breach {
    pod: PodId,
    /// The pod that it must keep away from.
    other: Option<PodId>,
    rule: Span,
    /// What the pod does, as the rest of a sentence.
    what: String,
}

type Placed = [(PodId, NodeId)];

/// For each query and key, the pods in each domain that are not on their way out.
struct Tallies<'a> {
    cluster: &'a Cluster,
    known: FxHashMap<(QueryId, KeyId), BTreeMap<Domain, Vec<PodId>>>,
}

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let cluster = &analysis.given;
    let mut by_class = IndexMap::<ClassId, Vec<_>, FxBuildHasher>::default();
    for id in cluster.pod_ids().filter(|&id| !cluster.pod(id).terminating) {
        let pod = cluster.pod(id);
        by_class.entry(pod.class).or_default().extend(pod.node().map(|node| (id, node)));
    }
    let (mut tallies, mut reported, mut findings) =
        (Tallies { cluster, known: <_>::default() }, FxHashSet::default(), Vec::new());
    for (&class, placed) in &by_class {
        let breaches = [
            off_its_nodes(cluster, class, placed),
            tallies.broken_term(class, placed, &by_class),
            skewed(cluster, class, placed),
        ];
        for (kind, breach) in
            breaches.into_iter().enumerate().flat_map(|(kind, it)| Some((kind, it?)))
        {
            let pods = [breach.pod].into_iter().chain(breach.other);
            let sets = pods.filter_map(|pod| analysis.sets.with_pod(cluster, pod)).collect_vec();
            if reported.insert((kind, sets.iter().copied().sorted().collect_vec())) {
                findings.push(finding(cluster, &breach).subjects(analysis.sets.names(sets)));
            }
        }
    }
    findings
}

fn off_its_nodes(cluster: &Cluster, class: ClassId, placed: &Placed) -> Option<Breach> {
    let rules = &cluster.class(class).nodes;
    // A DaemonSet's pods share one spec, whose affinity names the node of just one of them.
    placed.iter().filter(|(pod, _)| !cluster.pod(*pod).is_daemon(cluster)).find_map(
        |&(pod, node)| {
            let rule = rules.unmet(&cluster.node(node).spec)?;
            let what = format!(
                "runs on {}, which its node selector or affinity rules out",
                cluster.node(node).name()
            );
            Some(Breach { pod, other: None, rule, what })
        },
    )
}

impl Tallies<'_> {
    fn broken_term(
        &mut self,
        id: ClassId,
        placed: &Placed,
        all: &IndexMap<ClassId, Vec<(PodId, NodeId)>, FxBuildHasher>,
    ) -> Option<Breach> {
        let (cluster, class) = (self.cluster, self.cluster.class(id));
        let terms = class
            .anti_affinity
            .iter()
            .map(|term| (term, true))
            .chain(class.affinity.iter().map(|term| (term, false)));
        for (term, apart) in terms {
            let key = cluster.topology().key(term.key);
            let tally = self.known.entry((term.query, term.key)).or_insert_with(|| {
                let classes = cluster.pod_index().query(term.query).classes.iter();
                let pods = classes.filter_map(|class| all.get(class)).flatten();
                pods.filter_map(|&(pod, node)| Some((key.domain(node)?, pod)))
                    .into_group_map()
                    .into_iter()
                    .collect()
            });
            for &(pod, node) in placed {
                let beside = key.domain(node).and_then(|domain| tally.get(&domain));
                let other = beside.into_iter().flatten().copied().find(|&other| other != pod);
                let what = match other {
                    Some(other) if apart => format!(
                        "shares {} with {}, against its required anti-affinity",
                        place(cluster, term, node),
                        cluster.pod_name(other)
                    ),
                    // With no partner anywhere, the input may just lack it.
                    None if !apart && beside.is_none() && !tally.is_empty() => {
                        format!(
                            "runs in {} without the partner that its required affinity asks for",
                            place(cluster, term, node)
                        )
                    }
                    _ => continue,
                };
                return Some(Breach { pod, other, rule: term.span, what });
            }
        }
        None
    }
}

fn skewed(cluster: &Cluster, class: ClassId, placed: &Placed) -> Option<Breach> {
    cluster.class(class).hard_spread.iter().find_map(|spread| {
        let cycle_state = CycleState::new(cluster, PodInfo::new(class));
        let Skew { fullest: (node, most), least } =
            Skew::beyond(&cycle_state, spread, placed.iter().map(|&(_, node)| node))?;
        let &(pod, _) = placed.iter().find(|(_, host)| *host == node)?;
        let what = format!(
            "is one of {} in {}, against {least} elsewhere, though its maxSkew is {}",
            words::count(most, "pod"),
            place(cluster, &spread.term, node),
            spread.max_skew
        );
        Some(Breach { pod, other: None, rule: spread.term.span, what })
    })
}

/// `node n1`, or `zone a`.
fn place(cluster: &Cluster, term: &Term, node: NodeId) -> String {
    let (key, node) = (&cluster.topology().key(term.key).name, &cluster.node(node).spec);
    format!("{} {}", topology(key), node.labels.get(key).unwrap_or(&node.name))
}

fn finding(cluster: &Cluster, breach: &Breach) -> Finding {
    let name = cluster.pod_name(breach.pod);
    let mut finding = Finding::new(&DOC, format!("{name} {}", breach.what))
        .label(breach.rule, "this is applied only when a pod is scheduled")
        .help(format!(
            "delete {name} so that it is scheduled again, if `ha-rules why` finds it a node"
        ));
    for given in
        [breach.pod].into_iter().chain(breach.other).filter_map(|pod| cluster.pod(pod).input())
    {
        let text = format!("{} runs here", given.meta.name.name);
        finding =
            finding.label(given.node.as_ref().map_or(given.meta.span, |node| node.span), text);
    }
    finding
}
