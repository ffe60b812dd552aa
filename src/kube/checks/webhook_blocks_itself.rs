//! `webhook-blocks-itself`: a fail-closed webhook guards the creation of its own pods.

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, KubeLintNote, Notes, Severity};
use crate::kube::analysis::Analysis;
use crate::kube::analysis::webhooks::{self, Hook, Served};
use crate::kube::model::{PodRequest, Truth};
use crate::kube::state::{Cluster, WorkloadId};
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "webhook-blocks-itself",
    severity: Severity::Error,
    summary: "A fail-closed webhook guards the creation of its own pods",
    explanation: "\
        A webhook with `failurePolicy: Fail`, the default, refuses what it guards for as long as \
        none of its pods is ready. If that includes creating those pods, or binding them to a node (`pods/binding`), \
        the loss of the last one is permanent: nothing can replace it until someone edits or deletes \
        the configuration. Two webhooks that guard each other's pods do the same when both are down.\n\n\
        Exempt the webhook's namespace with a `namespaceSelector`. Where the answer depends on \
        `matchConditions`, or on the labels of a namespace that the input lacks, there is a note \
        instead of a finding.",
    bad: example!(
        "--nodes 3",
        deployment!("gate", 2, pod: [required!(podAntiAffinity: "gate")]),
        webhook!()
    ),
    good: example!(
        "--nodes 4",
        deployment!("gate", 2, pod: [required!(podAntiAffinity: "gate")]),
        webhook!(
            "namespaceSelector:",
            "  matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [default]}]"
        )
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, notes: &mut Notes) -> Vec<Finding> {
    let cluster = &analysis.settled;
    let mut all = webhooks::backends(&analysis.objects, cluster);
    // A backend that no workload makes may come back by other means, as a static pod does.
    all.retain(|served| served.pods.is_empty());
    let unsure = all.iter().filter(|served| blocks(cluster, served, served) == Truth::Maybe);
    notes.about(
        KubeLintNote::WebhookMayGuardItself,
        unsure.flat_map(|served| served.names(cluster)),
    );
    let (self_blocking, others): (Vec<_>, Vec<_>) =
        all.iter().partition(|served| blocks(cluster, served, served) == Truth::Yes);
    let pairs = (0..others.len()).cartesian_product(0..others.len());
    let blocking = pairs.filter(|&(a, b)| blocks(cluster, others[a], others[b]) == Truth::Yes);
    let graph = DiGraph::<(), (), usize>::from_edges(blocking);
    let members = |ring: Vec<NodeIndex<usize>>| {
        ring.into_iter().sorted().map(|at| others[at.index()]).collect_vec()
    };
    let rings = tarjan_scc(&graph).into_iter().filter(|ring| ring.len() > 1).map(members);
    let alone = self_blocking.into_iter().map(|served| vec![served]);
    alone.chain(rings).map(|ring| finding(cluster, &ring)).collect()
}

fn guards(cluster: &Cluster, hook: &Hook, id: WorkloadId) -> Truth {
    let pod = &cluster.class(cluster.current_class(id)).admitted_pod;
    hook.hook.guards_new_pod(&pod.namespace, &pod.labels, cluster.objects())
}

/// Whether, with the backends of `down` gone, none of those of `other` can start.
fn blocks(cluster: &Cluster, down: &Served, other: &Served) -> Truth {
    let guarded = |&id| down.hooks.iter().map(|hook| guards(cluster, hook, id)).max();
    other.workloads.iter().filter_map(guarded).min().unwrap_or(Truth::No)
}

/// For the backends of one set of webhooks that block themselves, or of several that block one another.
fn finding(cluster: &Cluster, ring: &[&Served]) -> Finding {
    let workloads = ring.iter().flat_map(|served| served.workloads.iter().copied()).collect_vec();
    let at_fault =
        |hook: &Hook| workloads.iter().any(|&id| guards(cluster, hook, id) == Truth::Yes);
    let hooks =
        ring.iter().flat_map(|served| &served.hooks).copied().filter(at_fault).collect_vec();
    let names = workloads.iter().map(|&id| cluster.workload(id).name()).collect_vec();
    let (webhooks, backends) = (webhooks::named(&hooks), words::list(&names));
    let creates = hooks.iter().any(|it| it.hook.rule_for(PodRequest::Create).is_some());
    let request = if creates { "creation" } else { "binding" };
    let (message, when) = match (ring, &hooks[..]) {
        ([_], [_]) => (
            format!("{webhooks} guards the {request} of its own pods, those of {backends}"),
            "the last of these pods is",
        ),
        ([_], _) => (
            format!("{webhooks} guard the {request} of their own pods, those of {backends}"),
            "the last of these pods is",
        ),
        _ => (
            format!("{webhooks} guard the {request} of one another's pods, those of {backends}"),
            "all of these pods are",
        ),
    };
    let configurations = webhooks::configurations(&hooks);
    let mut finding = Finding::new(&DOC, message)
        .subjects(configurations.iter().chain(&names).map(ToString::to_string))
        .detail(format!(
            "Once {when} gone, the API server refuses every replacement, however much capacity there is, until someone edits or deletes the configuration."
        ));
    for Hook { hook, .. } in hooks.iter().unique_by(|hook| &hook.configuration.meta.name) {
        let rule = hook.rule_for_new_pods().map_or(hook.name.span, |rule| rule.span);
        finding = finding.label(rule, "it is asked about each new pod");
        if let Some(scope) = &hook.namespace_selector {
            finding = finding.label(scope.span, "this does not exempt the backends");
        }
    }
    for served in ring {
        finding = finding.label(served.hooks[0].selector.span, "its Service picks these pods");
    }
    let namespaces = names.iter().map(|name| name.namespace()).unique().collect_vec();
    let exempt = |it: &Hook| webhooks::exempt(it.configuration, it.hook, &namespaces);
    // In a ring, one way out is enough.
    let exempted = hooks
        .iter()
        .filter(|it| ring.len() == 1 || it.configuration.meta.name == *configurations[0]);
    let place = match &configurations[..] {
        [_, _, ..] if ring.len() == 1 => format!(" in each of {}", words::list(&configurations)),
        _ => String::new(),
    };
    let noun = if namespaces.len() == 1 { "namespace" } else { "namespaces" };
    finding
        .help(format!("exempt the {noun} {}{place}", words::list(&namespaces)))
        .with_fix(Fix::new(Safety::Unsafe, exempted.map(exempt)))
}
