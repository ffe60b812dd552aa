//! The running sums of one relation, domain by domain, as replicas are placed and taken back.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::problem::{Kind, Weights};
use super::topology::{Domains, Topology};

pub struct Counter<'p> {
    pub kind: &'p Kind,
    pub over: Topology,
    pub domains: &'p Domains,
    /// The items that take part, with what one replica of each adds.
    pub members: Vec<(usize, Weights)>,
    /// How much of the other side is still to be placed.
    pub other_left: u128,
    /// For a spread: what the emptiest domain can come to hold, at most.
    pub most_in_emptiest: u128,
    /// Only domains that hold something have an entry.
    sums: FxHashMap<usize, Weights>,
    /// How many domains hold some of the own side and none of the other.
    without_partner: u128,
    /// For a spread: how many domains stand at each count, and how many of those that bind a replica.
    levels: BTreeMap<u128, u128>,
    bound_levels: BTreeMap<u128, u128>,
}

impl<'p> Counter<'p> {
    pub fn new(kind: &'p Kind, over: Topology, domains: &'p Domains) -> Self {
        let mut counter = Self {
            kind,
            over,
            domains,
            members: Vec::new(),
            other_left: 0,
            most_in_emptiest: u128::MAX,
            sums: FxHashMap::default(),
            without_partner: 0,
            levels: BTreeMap::new(),
            bound_levels: BTreeMap::new(),
        };
        if let Kind::Spread { already, min_domains, .. } = kind {
            counter.levels.insert(0, domains.count() as u128);
            for domain in already.iter().filter_map(|&node| domains.containing(node)) {
                let sum = counter.sum(domain);
                counter.set_sum(domain, Weights { other: sum.other + 1, ..sum });
            }
            if domains.count() < *min_domains {
                counter.most_in_emptiest = 0;
            }
        }
        counter
    }

    pub fn sum(&self, domain: usize) -> Weights {
        self.sums.get(&domain).copied().unwrap_or_default()
    }

    pub fn add(&mut self, node: usize, weights: Weights) {
        self.other_left -= weights.other;
        if let Some(domain) = self.domains.containing(node) {
            let Weights { own, other } = self.sum(domain);
            self.set_sum(domain, Weights { own: own + weights.own, other: other + weights.other });
        }
    }

    pub fn remove(&mut self, node: usize, weights: Weights) {
        self.other_left += weights.other;
        if let Some(domain) = self.domains.containing(node) {
            let Weights { own, other } = self.sum(domain);
            self.set_sum(domain, Weights { own: own - weights.own, other: other - weights.other });
        }
    }

    fn set_sum(&mut self, domain: usize, new: Weights) {
        let old = if new == Weights::default() {
            self.sums.remove(&domain)
        } else {
            self.sums.insert(domain, new)
        };
        let old = old.unwrap_or_default();
        let is_lonely = |sum: Weights| u128::from(sum.own > 0 && sum.other == 0);
        self.without_partner = self.without_partner + is_lonely(new) - is_lonely(old);
        if matches!(self.kind, Kind::Spread { .. }) {
            let bound = |sum: Weights| (sum.own > 0).then_some(sum.other);
            shift(&mut self.levels, Some(old.other), Some(new.other));
            shift(&mut self.bound_levels, bound(old), bound(new));
        }
    }

    /// The most replicas of this weight that the node's domain can still take.
    pub fn headroom(&self, node: usize, weights: Weights) -> u128 {
        let all_or_none = |fits: bool| if fits { u128::MAX } else { 0 };
        let Some(domain) = self.domains.containing(node) else {
            let needs_key = !matches!(self.kind, Kind::Apart | Kind::ApartFrom);
            return all_or_none(!needs_key || weights.own == 0);
        };
        let sum = self.sum(domain);
        let within = |limit: u128, used: u128, each: u128| match limit.checked_sub(used) {
            Some(free) => free.checked_div(each).unwrap_or(u128::MAX),
            None => 0,
        };
        let (has_own, has_other) = (sum.own + weights.own > 0, sum.other + weights.other > 0);
        match self.kind {
            Kind::Together => all_or_none(self.sums.is_empty() || sum.own > 0),
            Kind::Apart => within(1, sum.own, weights.own),
            Kind::ApartFrom => all_or_none(!(has_own && has_other)),
            Kind::Near => all_or_none(has_other || sum.own > 0 || self.spare_partners() > 0),
            Kind::Spread { max_skew, .. } if has_own => {
                let ceiling = self.most_in_emptiest.saturating_add(u128::from(*max_skew));
                within(ceiling, sum.other, weights.other)
            }
            Kind::Spread { .. } => u128::MAX,
            Kind::Capacity { capacity } => within(
                capacity.get(node).map_or(0, |&capacity| capacity.into()),
                sum.own,
                weights.own,
            ),
        }
    }

    /// Partners still to be placed that no domain is waiting for.
    pub fn spare_partners(&self) -> u128 {
        self.other_left.saturating_sub(self.without_partner)
    }

    /// Whether what is still to be placed is enough to make up what the domains lack.
    pub fn can_be_completed(&self) -> bool {
        match self.kind {
            Kind::Near => self.without_partner <= self.other_left,
            Kind::Spread { max_skew, .. } => {
                let highest = self.bound_levels.keys().next_back().copied().unwrap_or(0);
                let floor = highest.saturating_sub(u128::from(*max_skew));
                let lacking = self.levels.range(..floor).map(|(level, n)| (floor - level) * n);
                lacking.sum::<u128>() <= self.other_left
            }
            Kind::Together | Kind::Apart | Kind::ApartFrom | Kind::Capacity { .. } => true,
        }
    }
}

/// Moves one domain between the levels of a histogram.
fn shift(levels: &mut BTreeMap<u128, u128>, from: Option<u128>, to: Option<u128>) {
    if let Some(to) = to {
        *levels.entry(to).or_default() += 1;
    }
    if let Some(from) = from {
        match levels.get_mut(&from) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(levels.remove(&from)),
        }
    }
}
