//! A StatefulSet's pod whose volume is in one zone comes back to that zone. So however its pods are
//! replaced, the rules that they met among themselves still let each of them in.

use itertools::Itertools;

use super::groups::GroupId;
use super::state::ProofState;
use crate::kube::scheduler::CycleState;
use crate::kube::state::{Constraint, KeyId};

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
