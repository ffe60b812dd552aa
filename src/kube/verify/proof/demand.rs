//! How much capacity the pods that may be anywhere take up, and how much of that it takes to fill a node.

use itertools::Itertools;

use crate::kube::model::{Amount, Resources, UNLIMITED};
use crate::kube::state::{ClassId, Cluster, NodeId};

/// Two measures of some pods: their number, and the sum of each one's largest share of a resource.
/// Both are whole numbers. What pods ask for is rounded up, and what fills a node is rounded down.
pub type Weight = [Amount; 2];

/// The share that stands for all of a resource.
const WHOLE: Amount = 1 << 40;
/// More than any pods weigh.
const ENDLESS: Amount = 1 << 120;

/// By either measure.
pub fn outweighs(one: Weight, other: Weight) -> bool {
    one.into_iter().zip(other).any(|(one, other)| one > other)
}

/// The resources that count. Amounts are listed in this order, with pods first, and then the
/// volumes of each driver with an attach limit.
#[derive(Default)]
pub struct Units {
    names: Vec<String>,
    /// What the nodes that have a limit have together.
    totals: Vec<Amount>,
}

impl Units {
    pub fn new(cluster: &Cluster, classes: impl Iterator<Item = ClassId>) -> Self {
        let requested = classes.flat_map(|class| cluster.class(class).usage.requests.iter());
        let names = [Resources::PODS].into_iter().chain(requested.map(|(name, _)| name));
        let mut units = Self { names: names.unique().map_into().collect(), totals: Vec::new() };
        let mut totals = vec![1; units.names.len() + cluster.attach_limits().len()];
        for node in cluster.node_ids() {
            let allocatable = units.allocatable(cluster, node).into_iter();
            totals.iter_mut().zip(allocatable).for_each(|(total, allocatable)| {
                *total += if allocatable < UNLIMITED { allocatable.max(0) } else { 0 }
            });
        }
        units.totals = totals;
        units
    }

    pub fn allocatable(&self, cluster: &Cluster, node: NodeId) -> Vec<Amount> {
        let allocatable = &cluster.node(node).spec.allocatable;
        let volumes = cluster
            .attach_limits()
            .iter()
            .map(|it| it.limits[node.index()].map_or(UNLIMITED, |limit| limit.value.into()));
        [allocatable.pods]
            .into_iter()
            .chain(self.names[1..].iter().map(|name| allocatable.get(name)))
            .chain(volumes)
            .collect()
    }

    pub fn needs(&self, cluster: &Cluster, class: ClassId) -> Vec<Amount> {
        let requests = &cluster.class(class).usage.requests;
        let claims = cluster.class(class).claims.iter();
        let volumes = (0..cluster.attach_limits().len()).map(|driver| {
            claims.clone().filter(|it| it.limited_driver == Some(driver)).count() as Amount
        });
        [1].into_iter()
            .chain(self.names[1..].iter().map(|name| requests.get(name)))
            .chain(volumes)
            .collect()
    }

    /// That of one pod, which may be of any of these classes.
    pub fn demand(&self, cluster: &Cluster, classes: &[ClassId]) -> Demand {
        let mut demand = Demand::default();
        for &class in classes {
            let needs = self.needs(cluster, class);
            let shares = needs
                .iter()
                .zip(&self.totals)
                .map(|(&need, total)| (need.min(UNLIMITED) * WHOLE + total - 1) / total);
            let share = shares.max().unwrap_or(0);
            let bounds =
                needs.into_iter().map(|it| DemandBound { total: it, largest: it, grain: it });
            demand.raise_to(&Demand { bounds: bounds.collect(), share });
        }
        demand
    }

    /// The most that pods from `demand` ask for, if together they have at most this weight.
    pub fn most_asked(&self, demand: &Demand, [pods, share]: Weight) -> Vec<Amount> {
        let most = self.totals.iter().enumerate().map(|(at, total)| {
            let bound = demand.bounds.get(at).copied().unwrap_or_default();
            let by_number = bound.largest.saturating_mul(pods);
            bound.total.min(by_number).min(share.saturating_mul(*total) / WHOLE).max(0)
        });
        most.collect()
    }

    pub fn amount(&self, amounts: &[Amount], name: &str) -> Amount {
        self.names.iter().position(|it| it == name).map_or(0, |at| amounts[at])
    }

    /// The least weight of pods from `demand` that shuts a pod out of a node: infinite if all of
    /// them cannot, and `None` if it does not fit anyway.
    pub fn cost_to_fill(
        &self,
        free: &[Amount],
        needs: &[Amount],
        demand: &Demand,
    ) -> Option<Weight> {
        let mut cost = [ENDLESS; 2];
        for (at, (&free, &need)) in free.iter().zip(needs).enumerate().filter(|(_, it)| *it.1 > 0) {
            let gap = free - need + 1;
            if gap <= 0 {
                return None;
            }
            if let Some(bound) = demand.bounds.get(at).filter(|bound| bound.total >= gap) {
                let pods = (gap - 1) / bound.largest + 1;
                let taken = ((gap - 1) / bound.grain + 1) * bound.grain;
                cost = [
                    cost[0].min(pods),
                    cost[1].min(taken.min(UNLIMITED) * WHOLE / self.totals[at]),
                ];
            }
        }
        Some(cost)
    }
}

/// What some pods ask for of one resource.
#[derive(Clone, Copy, Default)]
struct DemandBound {
    total: Amount,
    largest: Amount,
    /// Every request is a multiple of it.
    grain: Amount,
}

/// Upper bounds on some pods.
#[derive(Clone, Default)]
pub struct Demand {
    /// In the order of the [`Units`], or empty.
    bounds: Vec<DemandBound>,
    share: Amount,
}

impl Demand {
    pub fn weight(&self) -> Weight {
        [self.bounds.first().map_or(0, |pods| pods.total), self.share.max(0)]
    }

    pub fn totals(&self) -> impl Iterator<Item = Amount> {
        self.bounds.iter().map(|bound| bound.total)
    }

    /// A negative number of times takes away what was added.
    pub fn add(&mut self, other: &Self, times: i64) {
        if times != 0 {
            self.merge(other, |own, theirs| own + theirs * Amount::from(times));
            self.share += other.share * Amount::from(times);
        }
    }

    pub fn raise_to(&mut self, other: &Self) {
        self.merge(other, Amount::max);
        self.share = self.share.max(other.share);
    }

    fn merge(&mut self, other: &Self, total: impl Fn(Amount, Amount) -> Amount) {
        self.bounds.resize(self.bounds.len().max(other.bounds.len()), DemandBound::default());
        for (own, theirs) in self.bounds.iter_mut().zip(&other.bounds) {
            *own = DemandBound {
                total: total(own.total, theirs.total),
                largest: own.largest.max(theirs.largest),
                grain: common_divisor(own.grain, theirs.grain),
            };
        }
    }
}

fn common_divisor(one: Amount, other: Amount) -> Amount {
    match (u64::try_from(one), u64::try_from(other)) {
        _ if other == 0 => one,
        // Dividing 128 bits takes several times as long.
        (Ok(low), Ok(other_low)) => common_divisor(other, (low % other_low).into()),
        _ => common_divisor(other, one % other),
    }
}
