//! A StatefulSet's pod whose volume is in one zone comes back to that zone. So however its pods are
//! replaced, the rules that they met among themselves still let each of them in.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::groups::{GroupId, PodGroup};
use super::state::ProofState;
use super::suitable::SuitableNodes;
use crate::kube::scheduler::CycleState;
use crate::kube::state::{Cluster, Constraint, KeyId};

/// The keys of the group's own rules for which each ordinal can only be in the domain that it is in.
pub fn fixed_keys(cluster: &Cluster, suitable: &SuitableNodes, group: &PodGroup) -> Vec<KeyId> {
    let is_plain = |id| cluster.workload(id).restores.is_empty() && !group.is_shrinking;
    let Some(id) = group.workload.filter(|&id| !group.ordinals.is_empty() && is_plain(id)) else {
        return Vec::new();
    };
    let pods = cluster.pods_of(id).map(|pod| cluster.pod(pod));
    let hosts: FxHashMap<_, _> =
        pods.filter_map(|it| Some((it.member?.slot, it.node()?))).collect();
    let terms =
        group.classes.iter().map(|&class| cluster.class(class)).flat_map(|class| {
            class.hard_spread.iter().map(|it| &it.term).chain(&class.anti_affinity)
        });
    let is_fixed = |&key: &KeyId| {
        let key = cluster.topology().key(key);
        group.ordinals.iter().all(|&(ordinal, class)| {
            let home = hosts.get(&ordinal).and_then(|&node| key.domain(node));
            home.is_some() && suitable.nodes(class).all(|node| key.domain(node) == home)
        })
    };
    let is_whole = hosts.len() == group.size as usize && hosts.len() == group.anchored.len();
    terms.map(|term| term.key).unique().filter(|key| is_whole && is_fixed(key)).collect()
}

impl ProofState<'_> {
    /// How many pods the group has in each domain of the key, if none can change its domain.
    fn fixed_counts(&self, at: GroupId, key: KeyId) -> Option<Vec<usize>> {
        let group = Some(self.group(at)).filter(|it| it.fixed_keys.contains(&key))?;
        let key = self.groups.cluster.topology().key(key);
        self.spend(group.anchored.len() / 8);
        let domains = group.anchored.iter().map(|&(node, _)| key.domain(node));
        Some(domains.sorted().dedup_with_count().map(|(pods, _)| pods).collect())
    }

    /// Whether no two of its pods are ever in one domain of the key.
    pub fn stays_apart(&self, at: GroupId, key: KeyId) -> bool {
        self.fixed_counts(at, key).is_some_and(|counts| counts.iter().all(|&pods| pods == 1))
    }

    /// Whether a hard spread constraint, by its position, is sure to let the pod back in. It is if
    /// the pods met it, and all that are missing at one time are of one domain.
    pub fn stays_spread(&self, at: GroupId, pod: &CycleState, position: usize) -> bool {
        let (group, constraint) = (self.group(at), &pod.class.hard_spread[position]);
        let Constraint { term, max_skew, min_domains, counts_pods, .. } = *constraint;
        let Some(counts) = self.fixed_counts(at, term.key) else { return false };
        let has_empty_domain = pod.spread_domains().nth(position) != Some(counts.len());
        let fewest = counts.iter().copied().min().filter(|_| !has_empty_domain).unwrap_or(0);
        let classes = if self.is_rolled(at) { &group.classes } else { &group.lasting };
        counts.iter().all(|pods| pods - fewest <= max_skew as usize)
            && counts_pods
            && min_domains <= 1
            && self.groups.matched(term.query) == [at]
            && self.groups.matches_all(term.query, classes)
            && group.anchored.iter().all(|&(node, _)| pod.is_eligible(constraint, node))
            && self.new_pods(at).is_none_or(|it| it.most_missing <= 1)
            && self.domains_struck(term.key).is_some_and(|domains| domains <= 1)
    }
}
