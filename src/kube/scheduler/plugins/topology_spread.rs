//! `PodTopologySpread`: hard constraints filter, soft and default ones score.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{MAX, node_affinity};
use crate::kube::scheduler::cycle_state::{Shift, SpreadCounts};
use crate::kube::scheduler::{CycleState, Rejection, Sample};
use crate::kube::state::{Constraint, Domain, Key, NodeId, PodId};

impl SpreadCounts {
    /// The count of a domain once it has `shift` more pods and the subject, and the lowest count before the subject.
    pub fn with_subject(&self, domain: Domain, shift: i32) -> (i32, i32) {
        let here = self.pods.get(&domain).copied().unwrap_or(0);
        let least = match shift {
            _ if self.too_few_domains => 0,
            0 => self.lowest[0],
            _ => self.lowest[usize::from(here == self.lowest[0])].min(here + shift),
        };
        (here + shift + i32::from(self.counts_itself), least)
    }
}

impl CycleState<'_> {
    /// How many domains each hard constraint spreads over.
    pub fn spread_domains(&self) -> impl Iterator<Item = usize> {
        self.spread.iter().map(|counts| counts.domains)
    }

    fn spread_key(&self, constraint: &Constraint) -> &Key {
        self.cluster.topology().key(constraint.term.key)
    }

    fn has_keys(&self, constraints: &[Constraint], node: NodeId) -> bool {
        constraints.iter().all(|constraint| self.spread_key(constraint).domain(node).is_some())
    }

    fn honors(&self, constraint: &Constraint, node: NodeId) -> bool {
        let rules = &self.class.nodes;
        let takes_any =
            rules.selector.is_empty() && rules.affinity.is_none() && self.subject.pinned.is_none();
        (takes_any || !constraint.honors_node_affinity || node_affinity::filter(self, node).is_ok())
            && (!constraint.honors_taints
                || rules.untolerated(&self.cluster.node(node).conditions.taints).is_none())
    }

    /// Whether the node's domain, and its pods, count toward one of the pod's hard constraints.
    pub fn is_eligible(&self, constraint: &Constraint, node: NodeId) -> bool {
        self.has_keys(&self.class.hard_spread, node) && self.honors(constraint, node)
    }

    /// The pods that the constraint counts on eligible nodes, by domain.
    fn sum_by_domain(
        &self,
        constraint: &Constraint,
        eligible: impl Fn(NodeId) -> bool,
    ) -> FxHashMap<Domain, i32> {
        let mut sums = FxHashMap::default();
        for (node, count) in self
            .cluster
            .pod_index()
            .query(constraint.term.query)
            .bound
            .iter()
            .filter(|_| constraint.counts_pods)
        {
            if let Some(domain) =
                self.spread_key(constraint).domain(node).filter(|_| eligible(node))
            {
                *sums.entry(domain).or_default() += count.all - count.terminating;
            }
        }
        sums
    }
}

/// How many values of the key these nodes have. Having none is a value too.
fn distinct_values<'a>(key: &Key, samples: impl Iterator<Item = &'a Sample>) -> usize {
    let (mut unique, mut shared) = (0, FxHashSet::default());
    for sample in samples {
        match key.domain(sample.node) {
            Some(_) if key.unique => unique += sample.stands_for,
            value => drop(shared.insert(value)),
        }
    }
    unique + shared.len()
}

pub fn count(cycle_state: &CycleState) -> Vec<SpreadCounts> {
    let constraints = &cycle_state.class.hard_spread;
    let survey = if constraints.is_empty() { Vec::new() } else { cycle_state.survey() };
    let count = |constraint: &Constraint| {
        let eligible = |node| cycle_state.is_eligible(constraint, node);
        let pods = cycle_state.sum_by_domain(constraint, eligible);
        let domains = distinct_values(
            cycle_state.spread_key(constraint),
            survey.iter().filter(|sample| eligible(sample.node)),
        );
        let empty = std::iter::repeat_n(0, domains.saturating_sub(pods.len()).min(2));
        let lowest =
            pods.values().copied().chain(empty).fold([i32::MAX; 2], |[first, second], count| {
                [first.min(count), second.min(first.max(count))]
            });
        SpreadCounts {
            pods,
            domains,
            lowest,
            too_few_domains: domains < constraint.min_domains as usize,
            counts_itself: cycle_state
                .cluster
                .pod_index()
                .matches(constraint.term.query, cycle_state.subject.class),
        }
    };
    constraints.iter().map(count).collect()
}

pub fn filter_by_keys(cycle_state: &CycleState, node: NodeId) -> Result<(), Rejection> {
    let lacking = cycle_state
        .class
        .hard_spread
        .iter()
        .position(|constraint| cycle_state.spread_key(constraint).domain(node).is_none());
    lacking.map_or(Ok(()), |at| Err(Rejection::SpreadLabel(at)))
}

pub fn filter(cycle_state: &CycleState, node: NodeId, shift: &Shift) -> Result<(), Rejection> {
    rejections(cycle_state, node, shift).next().map_or(Ok(()), Err)
}

/// One for each hard constraint that the node does not meet.
pub fn rejections(
    cycle_state: &CycleState,
    node: NodeId,
    shift: &Shift,
) -> impl Iterator<Item = Rejection> {
    let constraints = cycle_state.class.hard_spread.iter().zip(&cycle_state.spread).enumerate();
    constraints.filter_map(move |(at, (constraint, counts))| {
        let Some(domain) = cycle_state.spread_key(constraint).domain(node) else {
            return Some(Rejection::SpreadLabel(at));
        };
        let (here, least) = counts.with_subject(domain, shift.spread.get(at).copied().unwrap_or(0));
        let skew = i64::from(here) - i64::from(least);
        (skew > i64::from(constraint.max_skew)).then_some(Rejection::Spread(at))
    })
}

/// Unlike the first count, the scheduler's update takes in terminating pods, and all pods for an empty selector.
pub fn shift(cycle_state: &CycleState, shift: &mut Shift, other: PodId, node: NodeId, sign: i32) {
    let constraints = &cycle_state.class.hard_spread;
    shift.spread.resize(constraints.len(), 0);
    for (constraint, shifted) in constraints.iter().zip(&mut shift.spread) {
        let counted = cycle_state
            .cluster
            .pod_index()
            .matches(constraint.term.query, cycle_state.cluster.pod(other).class);
        *shifted += sign * i32::from(counted && cycle_state.is_eligible(constraint, node));
    }
}

pub fn score(cycle_state: &CycleState, fitting: &[Sample]) -> Option<Vec<i64>> {
    let constraints = &cycle_state.class.soft_spread;
    if constraints.is_empty() {
        return None;
    }
    let takes_part =
        |node| cycle_state.class.default_spread || cycle_state.has_keys(constraints, node);
    let scored = || fitting.iter().filter(|sample| takes_part(sample.node));
    let mut crowding = vec![0.0; fitting.len()];
    for constraint in constraints {
        let key = cycle_state.spread_key(constraint);
        let (size, sums) = match key.is_hostname {
            true => (scored().map(|sample| sample.stands_for).sum(), FxHashMap::default()),
            false => (
                distinct_values(key, scored()),
                cycle_state.sum_by_domain(constraint, |node| {
                    takes_part(node) && cycle_state.honors(constraint, node)
                }),
            ),
        };
        let (weight, hosts) = (
            ((size + 2) as f64).ln(),
            &cycle_state.cluster.pod_index().query(constraint.term.query).bound,
        );
        for (sample, crowding) in fitting.iter().zip(&mut crowding) {
            let Some(domain) = key.domain(sample.node) else { continue };
            let pods = match key.is_hostname && constraint.counts_pods {
                true => Some(hosts.get(sample.node)).map(|own| own.all - own.terminating),
                false => sums.get(&domain).copied(),
            };
            *crowding += f64::from(pods.unwrap_or(0)) * weight + f64::from(constraint.max_skew - 1);
        }
    }
    let raw = fitting
        .iter()
        .zip(crowding)
        .map(|(sample, crowding)| takes_part(sample.node).then(|| crowding.round() as i64))
        .collect_vec();
    let (least, most) = raw.iter().flatten().copied().minmax().into_option().unwrap_or_default();
    let scaled = |raw: i64| if most == 0 { MAX } else { MAX * (most + least - raw) / most };
    Some(raw.into_iter().map(|raw| raw.map_or(0, scaled)).collect())
}
