//! `positive-negative-conflict`: pods that must be both together and apart.

use itertools::Itertools;

use super::fix::{self, Patch};
use super::shared::{at_size, domain};
use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::model::HOSTNAME;
use crate::kube::pod_sets::{Aim, Link, PodRule, SetId};

static DOC: CheckDoc = CheckDoc {
    code: "positive-negative-conflict",
    severity: Severity::Error,
    summary: "Required affinity puts pods together, directly or through a chain, that required anti-affinity keeps apart",
    explanation: "\
        No cluster can meet both rules, so some of the pods stay pending however many nodes there \
        are. It also happens within one workload: replicas that must be apart cannot all sit beside \
        a partner that has one pod.\n\n\
        Drop one of the rules, or make it a preference. A chain is followed only while each term \
        matches one workload of the input.",
    bad: example!(
        "",
        deployment!("web", 1, pod: [required!(podAffinity: "cache", podAntiAffinity: "db")]),
        deployment!("cache", 1, pod: [required!(podAffinity: "db")]),
        deployment!("db", 1),
    ),
    good: example!(
        "",
        deployment!("web", 1, pod: [required!(podAffinity: "cache")]),
        deployment!("cache", 1, pod: [required!(podAffinity: "db")]),
        deployment!("db", 1),
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// How many of the sets that one term matches are looked at.
const MOST_AVOIDED: usize = 256;

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let mut findings = Vec::new();
    let (mut explained, mut at_max) = (context.explained.clone(), Vec::new());
    for (id, set) in context.sets.iter().filter(|(_, set)| set.pods.value > 0) {
        for rule in set.required(Aim::Apart) {
            let others = rule.selected.iter().copied().take(MOST_AVOIDED);
            for other in others.filter(|&other| context.sets[other].pods.value > 0) {
                let Some(links) = together(context, id, other, rule.key()) else { continue };
                let members = links.iter().flat_map(|link| [link.from, link.to]).collect_vec();
                let only_at_max = id == other && set.pods.value == 1;
                if links.iter().all(|link| explained.contains(&link.from))
                    || !only_at_max && all_run(context, &members, rule)
                {
                    continue;
                }
                if only_at_max {
                    at_max.push(id)
                } else {
                    explained.extend(members)
                }
                findings.push(finding(context, id, other, rule, &links));
            }
        }
    }
    context.explained = explained;
    context.explained_at_max.extend(at_max);
    findings
}

/// Pods of a dump that run against the rules are `rule-violated`'s to tell.
fn all_run(context: &Context, members: &[SetId], rule: &PodRule) -> bool {
    context.has_nodes()
        && context.objects.knows_node_label(rule.key())
        && members.iter().all(|&set| context.pending(set).is_empty())
}

/// The affinity that puts a pod of `a` in the same domain of `key` as another pod, of `b`.
fn together<'a>(context: &'a Context, a: SetId, b: SetId, key: &str) -> Option<Vec<Link<'a>>> {
    let sets = &context.sets;
    let on_every_node = || {
        context.has_nodes() && context.objects.nodes.iter().all(|it| it.labels.get(key).is_some())
    };
    let binds = |other: &str| other == key || other == HOSTNAME && on_every_node();
    let (of_a, of_b) = (sets.chain(a, binds), sets.chain(b, binds));
    let up_to = |chain: &[Link<'a>], end| {
        Some(chain[..=chain.iter().position(|link| link.to == end)?].to_vec())
    };
    if a == b {
        let several = sets[a].grows_to().unwrap_or(sets[a].pods).value > 1;
        let (_, links) =
            sets.gathering(a, &of_a).filter(|(_, links)| several && !links.is_empty())?;
        return Some(of_a[..links.len()].to_vec());
    }
    up_to(&of_a, b).or_else(|| up_to(&of_b, a)).or_else(|| {
        let ((one, first), (other, second)) =
            (sets.gathering(a, &of_a)?, sets.gathering(b, &of_b)?);
        let links = of_a[..first.len()].iter().chain(&of_b[..second.len()]).copied();
        (one == other).then(|| links.unique_by(|link| link.from).collect())
    })
}

fn finding(context: &Context, a: SetId, b: SetId, apart: &PodRule, links: &[Link]) -> Finding {
    let (sets, place) = (&context.sets, domain(apart.key()));
    let who = match a == b {
        true => format!("the pods of {}", sets[a].name),
        false => format!("{} and {}", sets[a].name, sets[b].name),
    };
    let message = format!("{who} must share a {place}, and must not");
    let mut finding = Finding::new(&DOC, message)
        .subjects(sets.names([a, b].into_iter().chain(links.iter().map(|link| link.to))))
        .label(apart.term.span, "this keeps them apart")
        .help("drop one of these rules, or make it a preference");
    for link in links {
        let (from, to) = (&sets[link.from].name.name, &sets[link.to].name.name);
        let text = if link.from == link.to { "its own kind" } else { &**to };
        finding = finding.label(link.rule.term.span, format!("this keeps {from} beside {text}"));
    }
    let end = links.last().map(|link| &sets[link.to]).filter(|end| end.pods.value == 1);
    if let Some(end) = end.filter(|end| ![a, b].iter().any(|&id| sets[id].name == end.name)) {
        finding = finding.detail(format!("All must join the one pod of {}.", end.name));
    } else if links.len() > 1 {
        let steps =
            links.iter().map(|it| format!("{} needs {}", sets[it.from].name, sets[it.to].name));
        finding = finding.detail(format!("It follows from a chain: {}.", steps.format(", and ")));
    }
    if a == b {
        let size = sets[a].grows_to().filter(|_| sets[a].pods.value == 1).unwrap_or(sets[a].pods);
        finding = at_size(finding, &sets[a], size);
    }
    let one_sided = a == b || sets[b].avoids(a, apart.key()).is_none();
    finding.offer(fix::loosened(context, a, apart).filter(|_| one_sided))
}
