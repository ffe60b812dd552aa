//! Finds the pods that required affinity puts together and required anti-affinity keeps apart.

use itertools::Itertools;

use super::Fit;
use super::problem::{AffinityLink, Conflict};
use crate::kube::analysis::pod_sets::Link;
use crate::kube::analysis::{Aim, Analysis, PodRule, SetId, growth};
use crate::kube::model::HOSTNAME;

/// How many of the sets that one term matches are looked at.
const MOST_AVOIDED: usize = 256;

pub fn find(analysis: &Analysis, fit: &mut Fit) {
    for (id, set) in analysis.sets.iter().filter(|(_, set)| set.pods.value > 0) {
        for rule in set.required(Aim::Apart) {
            let others = rule.selected.iter().copied().take(MOST_AVOIDED);
            for other in others.filter(|&other| analysis.sets[other].pods.value > 0) {
                let Some(links) = together(analysis, id, other, rule.key()) else { continue };
                let members = links.iter().flat_map(|link| [link.from, link.to]).collect_vec();
                let only_at_max = id == other && set.pods.value == 1;
                if links.iter().all(|link| fit.covers(link.from))
                    || !only_at_max && all_run(analysis, &members, rule)
                {
                    continue;
                }
                if only_at_max {
                    fit.covered_at_max.insert(id);
                } else {
                    fit.covered.extend(members);
                }
                let link =
                    |it: &Link| AffinityLink { from: it.from, to: it.to, span: it.rule.term.span };
                let together = links.iter().map(link).collect();
                fit.conflicts.push(Conflict { a: id, b: other, apart: rule.clone(), together });
            }
        }
    }
}

/// Pods of a dump that run against the rules are `rule-violated`'s to report.
fn all_run(analysis: &Analysis, members: &[SetId], rule: &PodRule) -> bool {
    analysis.has_nodes()
        && analysis.objects.knows_node_label(rule.key())
        && members.iter().all(|&set| analysis.pending(set).is_empty())
}

/// The affinity that puts a pod of `a` in the same domain of `key` as another pod, of `b`.
fn together<'a>(analysis: &'a Analysis, a: SetId, b: SetId, key: &str) -> Option<Vec<Link<'a>>> {
    let sets = &analysis.sets;
    let on_every_node = || {
        let mut nodes =
            growth::nodes_and_possible(&analysis.settled).map(|it| analysis.settled.node(it));
        analysis.has_nodes() && nodes.all(|it| it.spec.labels.get(key).is_some())
    };
    let binds = |other: &str| other == key || other == HOSTNAME && on_every_node();
    let (from_a, from_b) = (sets.chain(a, binds), sets.chain(b, binds));
    let up_to = |chain: &[Link<'a>], end| {
        Some(chain[..=chain.iter().position(|link| link.to == end)?].to_vec())
    };
    if a == b {
        let several = sets[a].grows_to().unwrap_or(sets[a].pods).value > 1;
        let (_, links) =
            sets.gathering(a, &from_a).filter(|(_, links)| several && !links.is_empty())?;
        return Some(from_a[..links.len()].to_vec());
    }
    up_to(&from_a, b).or_else(|| up_to(&from_b, a)).or_else(|| {
        let ((one, first), (other, second)) =
            (sets.gathering(a, &from_a)?, sets.gathering(b, &from_b)?);
        let links = from_a[..first.len()].iter().chain(&from_b[..second.len()]).copied();
        (one == other).then(|| links.unique_by(|link| link.from).collect())
    })
}
