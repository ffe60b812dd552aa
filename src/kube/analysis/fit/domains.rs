//! Finds the pods that need more nodes or zones than there are, by counting.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Fit;
use super::cliques::{Clique, Cliques, Exclusion};
use super::problem::{Member, TooFewDomains};
use crate::kube::analysis::{Aim, Analysis, SetId, growth};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::meta::Located;

/// Each set alone and then with others, as it is and then at its autoscaler's maximum.
pub fn find(analysis: &Analysis, fit: &mut Fit) {
    let cliques = Cliques::new(analysis);
    for (together, at_max) in [(false, false), (true, false), (false, true), (true, true)] {
        let (mut found, mut tried) = (FxHashSet::default(), FxHashSet::default());
        for (id, set) in analysis.sets.iter() {
            let Some(pods) = (if at_max { set.grows_to() } else { Some(set.pods) }) else {
                continue;
            };
            if fit.covers(id) || at_max && fit.covers_at_max(id) {
                continue;
            }
            let waits = |other| at_max || !analysis.pending(other).is_empty();
            for exclusion in cliques.exclusions(id) {
                let worth_a_count = waits(id) || together && cliques.about(exclusion).any(waits);
                if found.contains(&id) || tried.contains(&(id, exclusion.key())) || !worth_a_count {
                    continue;
                }
                let alone = cliques.alone(id, exclusion, pods);
                let clique = if together { cliques.grown(alone, fit) } else { alone };
                if let Some(domains) = clique.shortage(analysis) {
                    fit.too_few_domains.push(apart(analysis, &clique, domains));
                    found.extend(clique.sets());
                } else if !at_max && clique.members.len() > 2 {
                    let others = clique.sets().filter(|&other| other != id);
                    tried.extend(others.map(|other| (other, exclusion.key())));
                }
            }
            if !together
                && waits(id)
                && !found.contains(&id)
                && let Some(problem) = below_min_domains(analysis, id, pods)
            {
                fit.too_few_domains.push(problem);
                found.insert(id);
            }
        }
        if at_max { fit.covered_at_max.extend(found) } else { fit.covered.extend(found) }
    }
}

fn apart(analysis: &Analysis, clique: &Clique, domains: usize) -> TooFewDomains {
    let member = |&(set, pods): &(SetId, Located<u32>)| {
        let rule = clique.sets().find_map(|other| clique.exclusion.between(analysis, set, other));
        Member { set, pods, rule }
    };
    let (rule, port) = match clique.exclusion {
        Exclusion::Term(rule) => (Some(rule.clone()), None),
        Exclusion::Port(port) => (None, Some(port.port)),
    };
    TooFewDomains::Apart {
        rule,
        port,
        members: clique.members.iter().map(member).collect(),
        domains,
    }
}

fn below_min_domains(analysis: &Analysis, id: SetId, pods: Located<u32>) -> Option<TooFewDomains> {
    let (cluster, set) = (&analysis.settled, &analysis.sets[id]);
    let constraints = cluster.class(set.class).hard_spread.iter();
    constraints.filter(|it| it.min_domains > 1 && it.counts_pods && !set.daemon).find_map(
        |spread| {
            let is_it = |span| span == spread.term.span;
            let rule =
                set.required(Aim::Spread).find(|it| is_it(it.term.span) && it.selects(id))?;
            let (min_domains, max_skew) = (spread.min_domains, spread.max_skew);
            let cycle_state = CycleState::new(cluster, PodInfo::new(set.class));
            let key = cluster.topology().key(spread.term.key);
            let eligible = growth::nodes_and_possible(cluster);
            let eligible = eligible.filter(|&node| cycle_state.is_eligible(spread, node));
            if key.is_hostname && eligible.clone().any(|node| !cluster.node(node).exists()) {
                return None;
            }
            let domains =
                eligible.map(|it| key.domain(it)).unique().take(min_domains as usize).count();
            let too_few = domains < min_domains as usize
                && domains as u64 * u64::from(max_skew) < pods.value.into();
            let rule = too_few.then(|| rule.clone())?;
            Some(TooFewDomains::BelowMinDomains {
                set: id,
                pods,
                rule,
                min_domains,
                max_skew,
                domains,
            })
        },
    )
}
