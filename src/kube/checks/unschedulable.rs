//! `unschedulable`: no node can take a pod, even in an empty cluster.

use itertools::Itertools;

use super::Run;
use crate::finding::{Check, CheckDoc, Finding, Label, Notes, Severity};
use crate::kube::analysis::edits::PodTemplate;
use crate::kube::analysis::fit::Unschedulable;
use crate::kube::analysis::{Analysis, MOST_LABELS, PodRule, PodSet, SetId, growth, topology};
use crate::kube::scheduler::{CycleState, PodInfo, Rejection};
use crate::kube::state::NodeId;
use crate::meta::{Located, Requirement};
use crate::source::Span;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "unschedulable",
    severity: Severity::Error,
    summary: "No node can take a pod, even in a cluster that is empty but for the pods it must be beside",
    explanation: "\
        Every node is ruled out by the pod's node selector or affinity, a taint, its size, a bound \
        volume, a missing topology label, or the distance to its required partner. The pod stays \
        pending until a rule or a node changes.\n\n\
        Rules that contradict each other are found without any nodes. One and the same pod \
        must match all of a pod's required affinity terms. A partner that the input lacks gets a note.",
    bad: example!(
        "--nodes 3",
        deployment!("web", 1, pod: ["nodeSelector: {kubernetes.io/hostname: node4}"])
    ),
    good: example!(
        "--nodes 3",
        deployment!("web", 1, pod: ["nodeSelector: {kubernetes.io/hostname: node3}"])
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

const ONE_PARTNER: &str =
    "one pod must match all required affinity terms, so keep one and make the other preferred";
const ONE_NODE: &str = "a node must match all of `nodeSelector` and one whole node term; to allow a choice, list the values in one `In`";

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let finding = |(id, why): &(SetId, Unschedulable)| {
        let set = &analysis.sets[*id];
        let on_these_nodes =
            |finding| analysis.on_these_nodes(beside_karpenter(analysis, set, finding));
        let finding = match why {
            Unschedulable::ContradictoryNodeRules(pair) => {
                contradictory(set, "node", pair).help(ONE_NODE)
            }
            Unschedulable::ContradictoryAffinity(pair) => {
                contradictory(set, "pod beside it", pair).help(ONE_PARTNER)
            }
            Unschedulable::NoCommonPartner(terms) => no_common_partner(analysis, set, terms),
            Unschedulable::NoSuitableNode(pod, rejected) => {
                on_these_nodes(no_suitable_node(analysis, set, *pod, rejected))
            }
            Unschedulable::FarFromPartners(rule, partners) => {
                on_these_nodes(far_from_partners(analysis, set, rule, partners))
            }
        };
        finding.subject(set.name.to_string())
    };
    analysis.fit.unschedulable.iter().map(finding).collect()
}

/// A warning, if the pod might be meant for nodes that must exist and that the input lacks.
fn beside_karpenter(analysis: &Analysis, set: &PodSet, finding: Finding) -> Finding {
    if set.spec.needs_karpenter() || !analysis.objects.has_only_karpenter() {
        return finding;
    }
    let why =
        "The input lacks the nodes that Karpenter itself runs on, and one of those may take it.";
    finding.severity(Severity::Warning).detail(why)
}

fn contradictory(set: &PodSet, what: &str, [a, b]: &[Located<Requirement>; 2]) -> Finding {
    let message = format!(
        "{} can never be scheduled: it needs a {what} with both `{}` and `{}`",
        set.name, a.value, b.value
    );
    Finding::new(&DOC, message).label(a.span, "this").label(b.span, "rules out this")
}

/// A warning, since a pod from elsewhere might match all the terms.
fn no_common_partner(analysis: &Analysis, set: &PodSet, terms: &[(Span, SetId)]) -> Finding {
    let message = format!(
        "{} needs one pod beside it that matches all its affinity terms, and the input has none",
        set.name
    );
    let finding = Finding::new(&DOC, message).severity(Severity::Warning).help(ONE_PARTNER);
    terms.iter().fold(finding, |finding, &(span, other)| {
        finding.label(span, format!("this matches {}", analysis.sets[other].name))
    })
}

fn no_suitable_node(
    analysis: &Analysis,
    set: &PodSet,
    pod: PodInfo,
    kinds: &[(Rejection, Vec<NodeId>)],
) -> Finding {
    let cluster = &analysis.settled;
    let cycle_state = CycleState::new(cluster, pod);
    let message = match cycle_state.subject.pinned {
        Some(node) => format!(
            "{} cannot run on {}, even if it were empty",
            set.name,
            cluster.node(node).name()
        ),
        None if &*set.name.kind == "pod" => {
            format!("no node can take {}, even in an empty cluster", set.name)
        }
        None => format!("no node can take a pod of {}, even in an empty cluster", set.name),
    };
    let mut finding =
        Finding::new(&DOC, message).help("change the rule, or add a node that meets it");
    for (rejection, nodes) in kinds.iter().take(MOST_LABELS) {
        let names =
            words::list(nodes.iter().map(|&node| growth::node_title(cluster, node)).unique());
        for reason in cycle_state.explain(nodes[0], rejection) {
            let cause = reason.detail.map(|detail| match growth::node_title(cluster, nodes[0]) {
                first if *first != *names => format!(". On {first}: {detail}"),
                _ => format!(": {detail}"),
            });
            finding =
                finding.detail(format!("{names}: {}{}.", reason.text, cause.unwrap_or_default()));
            finding.labels.extend(
                reason.span.map(|span| Label { span, text: format!("this rules out {names}") }),
            );
        }
    }
    // A taint or cordon lies in the node, and the main place is the pod's.
    let in_node = |(rejection, _): &(Rejection, _)| {
        matches!(rejection, Rejection::Taint | Rejection::Cordoned)
    };
    if finding.labels.is_empty() || kinds.first().is_some_and(in_node) {
        let text = "this stays pending".to_owned();
        finding.labels.insert(0, Label { span: set.pods.span, text });
    }
    let unlabelled = kinds.iter().find_map(|(rejection, _)| match rejection {
        Rejection::SpreadLabel(at) => Some(cycle_state.class.hard_spread[*at].term.span),
        _ => None,
    });
    finding.with_fix(
        unlabelled.and_then(|rule| PodTemplate::for_set(cluster, set)?.make_preferred(rule)),
    )
}

fn far_from_partners(
    analysis: &Analysis,
    set: &PodSet,
    rule: &PodRule,
    partners: &[SetId],
) -> Finding {
    let names = analysis.sets.names(partners.iter().copied()).join(" or ");
    let place = topology(rule.key());
    let message =
        format!("{} must share a {place} with {names}, but no {place} can take both", set.name);
    let mut finding = Finding::new(&DOC, message).label(rule.term.span, "this asks for a partner");
    for set in [set].into_iter().chain(partners.iter().map(|&id| &analysis.sets[id])) {
        let selector = set.spec.node_selector.iter().map(|rule| rule.span);
        for span in selector.chain(set.spec.node_affinity.as_ref().map(|it| it.span)) {
            finding = finding.label(span, format!("this limits the nodes of {}", set.name.name));
        }
    }
    let template = PodTemplate::for_set(&analysis.settled, set);
    finding
        .help("let both use the same nodes, with capacity for both, or make the affinity preferred")
        .with_fix(template.and_then(|it| it.make_preferred(rule.term.span)))
}
