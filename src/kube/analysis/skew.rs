//! How unevenly pods lie under a hard spread constraint.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::kube::scheduler::CycleState;
use crate::kube::state::{Constraint, Domain, NodeId};

pub struct Skew {
    /// The fullest domain that holds a pod which carries the constraint: a node of it, and its count.
    pub fullest: (NodeId, i32),
    pub least: i32,
}

impl Skew {
    /// `None` if the pods on `hosts`, which carry the constraint, are within `maxSkew`.
    pub fn beyond(
        cycle_state: &CycleState,
        spread: &Constraint,
        hosts: impl Iterator<Item = NodeId>,
    ) -> Option<Self> {
        let cluster = cycle_state.cluster;
        let key = cluster.topology().key(spread.term.key);
        let domain = |node| key.domain(node).filter(|_| cycle_state.is_eligible(spread, node));
        let mut counts = BTreeMap::<Domain, i32>::new();
        for (node, count) in
            cluster.pod_index().query(spread.term.query).bound.iter().filter(|_| spread.counts_pods)
        {
            if let Some(domain) = domain(node) {
                *counts.entry(domain).or_default() += count.all - count.terminating;
            }
        }
        let of = |domain: Domain| counts.get(&domain).copied().unwrap_or(0);
        let fullest = hosts
            .sorted()
            .filter_map(|node| Some((node, of(domain(node)?))))
            .min_by_key(|(_, pods)| -pods)?;
        let allowed = i32::try_from(spread.max_skew).ok().filter(|&allowed| fullest.1 > allowed)?;
        let least = cycle_state.survey().iter().try_fold(i32::MAX, |least, sample| {
            match domain(sample.node) {
                // A sample of a key like the hostname stands for other domains, which may be empty.
                Some(_) if key.unique => None,
                domain => Some(domain.map_or(least, |domain| least.min(of(domain)))),
            }
        });
        let least = least.or_else(|| cluster.node_ids().filter_map(domain).map(of).min())?;
        (fullest.1 - least > allowed).then_some(Self { fullest, least })
    }
}
