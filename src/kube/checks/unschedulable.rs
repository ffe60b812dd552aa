//! `unschedulable`: no node can take a pod, even in an empty cluster.

use itertools::Itertools;

use super::fix::{self, Patch};
use super::shared::{MOST_LABELS, domain};
use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Label, Notes, Severity};
use crate::kube::pod_sets::{Aim, PodRule, PodSet, SetId};
use crate::kube::possible::{Batch, Encoding};
use crate::kube::scheduler::{CycleState, PodInfo, Rejection};
use crate::kube::state::{NodeId, Usage};
use crate::meta::{Located, Operator, Requirement};
use crate::solve::{Answer, DEFAULT_STEPS};
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "unschedulable",
    severity: Severity::Error,
    summary: "No node can take a pod, even in a cluster that is empty but for the pods it must be beside",
    explanation: "\
        Every node is ruled out by the pod's node selector or affinity, a taint, its size, a bound \
        volume, a missing topology label, or the distance to its required partner. The pod stays \
        pending until a rule or a node changes.\n\n\
        Rules that contradict each other are found without any nodes. Mind that one and the same pod \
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

/// With more partners than this to choose from, `unsatisfiable` has the say.
const MOST_PARTNERS: usize = 8;

const ONE_PARTNER: &str =
    "one pod must match all required affinity terms, so keep one and make the other a preference";

type Rule<'a> = &'a Located<Requirement>;

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let wanted = context
        .sets
        .iter()
        .filter(|(id, set)| set.pods.value > 0 && !context.explained.contains(id));
    let mut found = wanted
        .filter_map(|(id, set)| Some((id, contradictory(set).or_else(|| divided(context, id))?)))
        .collect_vec();
    // Partners come last: one that has no node itself is the cause for those that need it.
    for find in [shut_out, far_from_partners] {
        context.explained.extend(found.iter().map(|&(id, _)| id));
        let unexplained = context.unexplained().into_iter();
        found.extend(
            unexplained.filter_map(|id| Some((id, context.on_these_nodes(find(context, id)?)))),
        );
    }
    context.explained.extend(found.iter().map(|&(id, _)| id));
    found
        .into_iter()
        .map(|(id, finding)| finding.subject(context.sets[id].name.to_string()))
        .collect()
}

/// Two of the requirements that no set of labels meets together.
fn contradiction<'a>(rules: impl Iterator<Item = Rule<'a>>) -> Option<[Rule<'a>; 2]> {
    let rules = rules.take(100).collect_vec();
    let excludes = |a: Rule, b: Rule| {
        a.key == b.key
            && a.operator == Operator::In
            && !a.values.iter().any(|value| b.accepts(Some(value)))
    };
    rules.iter().flat_map(|&a| rules.iter().map(move |&b| [a, b])).find(|[a, b]| excludes(a, b))
}

fn contradictory(set: &PodSet) -> Option<Finding> {
    let selectors = set.required(Aim::Together).flat_map(|rule| &rule.term.pods.selector);
    let of_partner = contradiction(selectors.flat_map(|selector| &selector.requirements));
    let of_node = || {
        let terms = set.spec.node_affinity.as_ref()?.terms.iter();
        let each =
            terms.map(|term| contradiction(set.spec.node_selector.iter().chain(&term.labels)));
        each.collect::<Option<Vec<_>>>()?.pop()
    };
    let (what, help, [a, b]) = match of_partner {
        Some(rules) => ("pod beside it", ONE_PARTNER, rules),
        None => (
            "node",
            "all of `nodeSelector` and one whole node term must hold; for a choice, list the values in one `In`",
            of_node()?,
        ),
    };
    let message = format!(
        "{} can never be scheduled: it needs a {what} with both `{}` and `{}`",
        set.name, a.value, b.value
    );
    Some(
        Finding::new(&DOC, message)
            .label(a.span, "this")
            .label(b.span, "rules out this")
            .help(help),
    )
}

/// Each required term matches pods of the input, but none matches them all. One from elsewhere might.
fn divided(context: &Context, id: SetId) -> Option<Finding> {
    let (sets, terms) = (&context.sets, context.sets[id].required(Aim::Together));
    let matched =
        |rule: &PodRule| rule.selected.iter().copied().find(|&it| sets[it].pods.value > 0);
    let each = terms.map(|rule| Some((rule, matched(rule)?))).collect::<Option<Vec<_>>>()?;
    if each.len() < 2 || sets.partners(id).next().is_some() {
        return None;
    }
    let message = format!(
        "{} needs one pod beside it that matches all its affinity terms, and the input has none",
        sets[id].name
    );
    let finding = Finding::new(&DOC, message).severity(Severity::Warning).help(ONE_PARTNER);
    Some(each.into_iter().fold(finding, |finding, (rule, other)| {
        finding.label(rule.term.span, format!("this matches {}", sets[other].name))
    }))
}

fn shut_out(context: &Context, id: SetId) -> Option<Finding> {
    let (cluster, set) = (&context.settled, &context.sets[id]);
    let subjects = context.pending(id).iter().map(|&pod| PodInfo::of(cluster, pod));
    let (cycle_state, barred) =
        subjects.unique_by(|it| (it.class, it.pinned)).find_map(|subject| {
            let cycle_state = CycleState::new(cluster, subject);
            let nodes =
                subject.pinned.map_or_else(|| cluster.node_ids().collect(), |node| vec![node]);
            let barred =
                nodes.into_iter().map(|node| Some((node, cycle_state.filter_alone(node).err()?)));
            let barred = barred.collect::<Option<Vec<_>>>()?;
            Some((cycle_state, barred))
        })?;
    let mut kinds: Vec<(&Rejection, Vec<NodeId>)> = Vec::new();
    for (node, rejection) in &barred {
        match kinds.iter_mut().find(|(known, _)| *known == rejection) {
            Some((_, nodes)) => nodes.push(*node),
            None => kinds.push((rejection, vec![*node])),
        }
    }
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
        let names = words::list(nodes.iter().map(|&node| cluster.node(node).name()));
        for reason in cycle_state.explain(nodes[0], rejection) {
            let cause = reason.detail.map(|detail| match nodes[..] {
                [first, _, ..] => format!(". On {}: {detail}", cluster.node(first).name()),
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
    let in_node = |(rejection, _): &(&Rejection, _)| {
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
    let rule = set.required(Aim::Spread).find(|rule| Some(rule.term.span) == unlabelled);
    Some(finding.offer(rule.and_then(|rule| fix::loosened(context, id, rule))))
}

/// No node for it lies in a domain that one of its partners can reach.
fn far_from_partners(context: &Context, id: SetId) -> Option<Finding> {
    let (cluster, sets) = (&context.settled, &context.sets);
    let partners = sets.partners(id).take(MOST_PARTNERS + 1).collect_vec();
    let is_plain = |&other: &SetId| {
        other != id
            && !context.explained.contains(&other)
            && sets[other].required(Aim::Together).next().is_none()
    };
    if partners.is_empty() || partners.len() > MOST_PARTNERS || !partners.iter().all(is_plain) {
        return None;
    }
    let pod = cluster.pod(*context.pending(id).first()?);
    let empty = vec![Usage::default(); cluster.node_slots()];
    for &other in &partners {
        // A pod that no controller would make again stays where it is.
        let hosts = cluster.pod_index().members(sets[other].class).bound.nodes();
        let tied_to = hosts.exactly_one().ok().filter(|_| sets[other].workload.is_none());
        let own = Batch { class: pod.class, pods: 1, tied_to: pod.pinned };
        let batches = [own, Batch { class: sets[other].class, pods: 1, tied_to }];
        if Encoding::new(cluster, &batches, &empty).problem.solve(DEFAULT_STEPS) != Answer::No {
            return None;
        }
    }
    let rule = sets[id].required(Aim::Together).next()?;
    let (names, place) = (sets.names(partners.iter().copied()).join(" or "), domain(rule.key()));
    let message = format!(
        "{} must share a {place} with {names}, but no {place} can take both",
        sets[id].name
    );
    let mut finding = Finding::new(&DOC, message).label(rule.term.span, "this asks for a partner");
    for set in [id].into_iter().chain(partners).map(|id| &sets[id]) {
        let selector = set.spec.node_selector.iter().map(|rule| rule.span);
        for span in selector.chain(set.spec.node_affinity.as_ref().map(|it| it.span)) {
            finding = finding.label(span, format!("this limits the nodes of {}", set.name.name));
        }
    }
    let help = "let them use the same nodes, with room for both, or make the affinity a preference";
    Some(finding.help(help).offer(fix::loosened(context, id, rule)))
}
