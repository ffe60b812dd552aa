//! Topology spread, after `plugins/topologyspreadconstraints`. It is not the Kubernetes algorithm:
//! domains come from all member clusters, usable or not, and a cluster without the label passes.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Cycle;
use crate::fleet::model::{ClusterId, Spread};
use crate::meta::{Located, Text};

/// What breaking a `ScheduleAnyway` constraint costs.
const PENALTY: i32 = 1000;

/// A `DoNotSchedule` constraint, and the skew that a pick would leave.
pub struct Violation<'a> {
    pub constraint: &'a Located<Spread>,
    pub skew: i64,
}

/// How a placement's clusters lie over the domains of each of its constraints.
pub struct Spreads<'a>(Vec<Counter<'a>>);

struct Counter<'a> {
    constraint: &'a Located<Spread>,
    domains: IndexSet<&'a Text, FxBuildHasher>,
    domain_of: Vec<Option<usize>>,
    counts: Vec<i64>,
    smallest: i64,
    largest: i64,
    /// How many domains have the smallest count.
    emptiest: usize,
}

impl<'a> Spreads<'a> {
    pub fn new(cycle: &Cycle<'a>) -> Self {
        Self(
            cycle.placement.spec.policy.spread.iter().map(|one| Counter::new(one, cycle)).collect(),
        )
    }

    pub fn domains_of(&self, cluster: ClusterId) -> Vec<Option<usize>> {
        self.0.iter().map(|counter| counter.domain_of[cluster.index()]).collect()
    }

    /// Counts one more cluster of the placement.
    pub fn count(&mut self, cluster: ClusterId) {
        for counter in &mut self.0 {
            if let Some(domain) = counter.domain_of[cluster.index()] {
                counter.counts[domain] += 1;
                counter.find_extremes();
            }
        }
    }

    pub fn score(&self, cluster: ClusterId) -> Result<i32, Violation<'a>> {
        let mut score = 0_i32;
        for counter in &self.0 {
            let Some(domain) = counter.domain_of[cluster.index()] else { continue };
            let (constraint, change) = (counter.constraint, counter.change_of_skew(domain));
            let skew = counter.largest - counter.smallest + i64::from(change);
            score = match skew > constraint.max_skew {
                true if constraint.hard => return Err(Violation { constraint, skew }),
                true => score.saturating_sub(PENALTY),
                false => score.saturating_sub(change),
            };
        }
        Ok(score)
    }

    /// The domains in which the placement has fewest clusters, by one of its constraints.
    pub fn emptiest_domains(&self, constraint: &Located<Spread>) -> Vec<&'a Text> {
        let counter = self.0.iter().find(|counter| counter.constraint == constraint);
        let emptiest = counter.into_iter().flat_map(|counter| {
            let counted = counter.domains.iter().zip(&counter.counts);
            counted.filter(|&(_, &count)| count == counter.smallest).map(|(&domain, _)| domain)
        });
        emptiest.collect()
    }
}

impl<'a> Counter<'a> {
    fn new(constraint: &'a Located<Spread>, cycle: &Cycle<'a>) -> Self {
        let mut domains = IndexSet::default();
        let mut domain_of = vec![None; cycle.members.fleet.cluster_ids().len()];
        for member in cycle.members.iter() {
            let label = member.spec.meta.labels.get(&constraint.key);
            domain_of[member.id.index()] = label.map(|value| domains.insert_full(value).0);
        }
        let mut counts = vec![0; domains.len()];
        for domain in cycle.placement.held.iter().filter_map(|held| domain_of[held.cluster.index()])
        {
            counts[domain] += 1;
        }
        let mut counter =
            Self { constraint, domains, domain_of, counts, smallest: 0, largest: 0, emptiest: 0 };
        counter.find_extremes();
        counter
    }

    fn find_extremes(&mut self) {
        self.smallest = self.counts.iter().copied().min().unwrap_or(0);
        self.largest = self.counts.iter().copied().max().unwrap_or(0);
        self.emptiest = self.counts.iter().filter(|&&count| count == self.smallest).count();
    }

    /// A lone domain is both smallest and largest, and counts as growing the skew.
    fn change_of_skew(&self, domain: usize) -> i32 {
        match self.counts[domain] {
            count if count == self.largest => 1,
            count if count == self.smallest && self.emptiest == 1 => -1,
            _ => 0,
        }
    }
}
