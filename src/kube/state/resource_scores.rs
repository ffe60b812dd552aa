//! The scheduler's cache of resource scores, which follows the cluster's usage log.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{Cluster, NodeState, Usage};
use crate::kube::model::{Amount, Resources};

/// Past this many bytes of scores, all are forgotten.
const MOST_CACHED: usize = 32 << 20;

/// Each node's resource scores for each size of pod. Losing it changes no answer.
#[derive(Clone, Debug, Default)]
pub struct ResourceScores {
    by_size: FxHashMap<(Resources, (Amount, Amount)), ResourceScore>,
    groups: usize,
}

#[derive(Clone, Debug, Default)]
struct ResourceScore {
    /// By position in the topology's order: 0 if the pod does not fit, or else 1 plus the two scores for resources.
    scores: Vec<u8>,
    /// The groups of the topology whose nodes have scores.
    scored: FixedBitSet,
    /// The state of the usage log in which they are true.
    as_of: usize,
}

impl ResourceScores {
    /// The score of each node for this pod, in the topology's order, true only in the `wanted`
    /// groups. Only changed nodes are scored again.
    pub fn up_to_date(
        &mut self,
        cluster: &Cluster,
        wanted: &FixedBitSet,
        pod: &Usage,
        score: impl Fn(&Usage, &NodeState) -> u8,
    ) -> &mut [u8] {
        let (topology, log) = (cluster.topology(), cluster.usage_log());
        if self.groups != topology.groups().len()
            || self.by_size.len() * topology.order().len() > MOST_CACHED
        {
            *self = Self { groups: topology.groups().len(), ..Self::default() };
        }
        let cached = self.by_size.entry((pod.requests.clone(), pod.scored)).or_default();
        let of = |node| score(pod, cluster.node(node));
        cached.scores.resize(topology.order().len(), 0);
        cached.scored.grow(self.groups);
        let nodes = wanted.intersection(&cached.scored).map(|at| topology.groups()[at].len()).sum();
        match log.since(cached.as_of, nodes) {
            Some(changed) => {
                for node in changed.into_iter().filter(|&it| cached.scored[topology.group_of(it)]) {
                    cached.scores[topology.position(node)] = of(node);
                }
            }
            None => cached.scored.clear(),
        }
        for group in wanted.ones().filter(|&group| !cached.scored.put(group)) {
            let range = topology.groups()[group].clone();
            let pairs = cached.scores[range.clone()].iter_mut().zip(&topology.order()[range]);
            pairs.for_each(|(score, &node)| *score = of(node));
        }
        cached.as_of = log.now();
        &mut cached.scores
    }
}
