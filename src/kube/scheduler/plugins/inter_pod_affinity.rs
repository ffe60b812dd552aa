//! `InterPodAffinity`: the pod's own terms, and those of bound pods that are about it.

use itertools::Itertools;

use super::MAX;
use crate::kube::scheduler::cycle_state::{AffinityCounts, Shift};
use crate::kube::scheduler::tally::Tally;
use crate::kube::scheduler::{CycleState, Rejection, Sample};
use crate::kube::state::{Carried, ClassId, Cluster, NodeId, PodId, Pull, Term};

impl<'a> AffinityCounts<'a> {
    pub fn new(cluster: &'a Cluster, id: ClassId) -> Self {
        let (class, pod_index) = (cluster.class(id), cluster.pod_index());
        let partners = class.affinity.iter().map(|term| matched(cluster, term)).collect_vec();
        let own_partner =
            class.affinity.first().is_some_and(|term| pod_index.matches(term.query, id));
        Self {
            partners_anywhere: own_partner.then(|| partners.iter().flat_map(Tally::counts).sum()),
            partners,
            avoided: class.anti_affinity.iter().map(|term| matched(cluster, term)).collect(),
            repelling: pod_index
                .aimed_at(id)
                .filter(|term| term.pull == Pull::Repel)
                .map(|term| carriers(cluster, term))
                .collect(),
        }
    }

    /// The required affinity terms that have no partner around the node.
    pub fn unmet(&self, node: NodeId, shift: &Shift) -> impl Iterator<Item = usize> {
        let terms = self.partners.len() as i32;
        let is_first = self.partners_anywhere.is_some_and(|all| all + shift.partners * terms == 0);
        let is_alone = move |tally: &Tally| tally.around(node).unwrap_or(0) + shift.partners <= 0;
        self.partners.iter().positions(move |tally| !is_first && is_alone(tally))
    }
}

fn matched<'a>(cluster: &'a Cluster, term: &Term) -> Tally<'a> {
    Tally::new(&cluster.pod_index().query(term.query).bound, cluster.topology().key(term.key))
}

fn carriers<'a>(cluster: &'a Cluster, term: &'a Carried) -> Tally<'a> {
    Tally::new(&term.bound, cluster.topology().key(term.key))
}

pub fn filter_by_keys(cycle_state: &CycleState, node: NodeId) -> Result<(), Rejection> {
    let lacking =
        cycle_state.affinity.partners.iter().position(|tally| tally.key.domain(node).is_none());
    lacking.map_or(Ok(()), |at| Err(Rejection::Affinity(at)))
}

pub fn filter(cycle_state: &CycleState, node: NodeId, shift: &Shift) -> Result<(), Rejection> {
    filter_by_keys(cycle_state, node)?;
    let counts = &cycle_state.affinity;
    let around = |tally: &Tally| tally.around(node).unwrap_or(0);
    if let Some(at) = counts.unmet(node, shift).next() {
        return Err(Rejection::Affinity(at));
    }
    if counts.avoided.iter().map(around).sum::<i32>() + shift.avoided > 0 {
        return Err(Rejection::AntiAffinity(
            counts.avoided.iter().position(|tally| around(tally) > 0).unwrap_or(0),
        ));
    }
    if counts.repelling.iter().map(around).sum::<i32>() + shift.repelling > 0 {
        Err(Rejection::Repelled)
    } else {
        Ok(())
    }
}

pub fn shift(cycle_state: &CycleState, shift: &mut Shift, other: PodId, node: NodeId, sign: i32) {
    let cluster = cycle_state.cluster;
    let (own, theirs) = (cycle_state.subject.class, cluster.pod(other).class);
    let applying = |terms: &[Term], to: ClassId| {
        let applies = |term: &&Term| {
            cluster.pod_index().matches(term.query, to)
                && cluster.topology().key(term.key).domain(node).is_some()
        };
        terms.iter().filter(applies).count() as i32
    };
    shift.partners += sign * applying(&cycle_state.class.affinity, theirs).min(1);
    shift.avoided += sign * applying(&cycle_state.class.anti_affinity, theirs);
    shift.repelling += sign * applying(&cluster.class(theirs).anti_affinity, own);
}

pub fn score(cycle_state: &CycleState, fitting: &[Sample]) -> Option<Vec<i64>> {
    let cluster = cycle_state.cluster;
    let own =
        cycle_state.class.preferred.iter().map(|(weight, term)| (*weight, matched(cluster, term)));
    let aimed =
        cluster.pod_index().aimed_at(cycle_state.subject.class).filter_map(|term| {
            match term.pull {
                Pull::Weight(weight) => Some((weight, carriers(cluster, term))),
                Pull::Repel => None,
            }
        });
    let pulls = own.chain(aimed).filter(|(_, tally)| tally.counts().next().is_some()).collect_vec();
    if pulls.is_empty() {
        return None;
    }
    let sum = |sample: &Sample| {
        pulls
            .iter()
            .map(|(weight, tally)| {
                i64::from(*weight) * i64::from(tally.around(sample.node).unwrap_or(0))
            })
            .sum()
    };
    let raw: Vec<i64> = fitting.iter().map(sum).collect();
    let (least, most) = raw.iter().copied().minmax().into_option()?;
    let scaled = |sum: i64| {
        if most > least {
            (MAX as f64 * ((sum - least) as f64 / (most - least) as f64)) as i64
        } else {
            0
        }
    };
    Some(raw.into_iter().map(scaled).collect())
}
