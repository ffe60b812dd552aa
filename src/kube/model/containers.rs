//! The requests and limits of a pod's containers, and what they add up to.

use super::resources::{Amount, Resources};
use crate::meta::{Located, Text};

/// What `NodeResourcesFit` scores a container as if it requests no CPU, or no memory.
const SCORED_CPU: Amount = 100;
const SCORED_MEMORY: Amount = 200 << 20;

/// A mapping from resource names to quantities, in which a 0 differs from a missing entry.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ResourceList(Vec<(Text, Located<Amount>)>);

impl ResourceList {
    pub fn get(&self, name: &str) -> Option<Located<Amount>> {
        self.position(name).ok().map(|at| self.0[at].1)
    }

    pub fn set(&mut self, name: &Text, amount: Located<Amount>) {
        match self.position(name) {
            Ok(at) => self.0[at].1 = amount,
            Err(at) => {
                self.0.reserve_exact(1);
                self.0.insert(at, (name.clone(), amount));
            }
        }
    }

    /// Adds the entries of `defaults` that are missing here.
    pub fn fill_in(&mut self, defaults: &Self) {
        for (name, amount) in defaults.iter() {
            if self.get(name).is_none() {
                self.set(name, amount);
            }
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(name, _)| keep(name));
    }

    /// Sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&Text, Located<Amount>)> {
        self.0.iter().map(|(name, amount)| (name, *amount))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| (**other).cmp(name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Request,
    Limit,
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Request { "request" } else { "limit" })
    }
}

/// The field `resources` of a container or a pod.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ResourceRequirements {
    pub requests: ResourceList,
    pub limits: ResourceList,
}

impl ResourceRequirements {
    pub fn side(&self, side: Side) -> &ResourceList {
        if side == Side::Request { &self.requests } else { &self.limits }
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.limits.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Container {
    pub name: Located<Text>,
    /// False for an init container that is no sidecar.
    pub keeps_running: bool,
    /// A limit without a request has already become the request.
    pub resources: ResourceRequirements,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Containers {
    /// Init containers first, in order.
    pub list: Vec<Container>,
    /// The `resources` of the pod as a whole.
    pub pod_level: ResourceRequirements,
}

/// What the containers ask for together, before overhead.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Requests {
    pub total: Resources,
    /// CPU and memory as `NodeResourcesFit` scores them: a container without a request counts as small.
    pub scored: (Amount, Amount),
    /// For each resource, where its largest request is written.
    pub sources: Vec<Located<Text>>,
}

impl Containers {
    /// The most that the containers have at any one time, if one without an entry has `missing`.
    fn peak(&self, side: Side, name: &str, missing: Amount) -> Amount {
        let (mut running, mut while_starting) = (0, 0);
        for container in &self.list {
            let own = container.resources.side(side).get(name).map_or(missing, |it| it.value);
            if container.keeps_running {
                running += own;
            } else {
                while_starting = while_starting.max(running + own);
            }
        }
        running.max(while_starting)
    }

    /// What the containers add up to, located at the largest entry. `None` if none has an entry.
    pub fn sum(&self, side: Side, name: &str) -> Option<Located<Amount>> {
        let entries = self.list.iter().filter_map(|it| it.resources.side(side).get(name));
        Some(entries.min_by_key(|entry| -entry.value)?.with(self.peak(side, name, 0)))
    }

    /// The pod's own entry, or else the sum of its containers'.
    pub fn total(&self, side: Side, name: &str) -> Option<Located<Amount>> {
        self.pod_level.side(side).get(name).or_else(|| self.sum(side, name))
    }

    /// The `resources` of each container, and then of the pod.
    pub fn requirements(&self) -> impl Iterator<Item = &ResourceRequirements> {
        self.list.iter().map(|container| &container.resources).chain([&self.pod_level])
    }

    pub fn requests(&self) -> Requests {
        let mut names: Vec<_> =
            self.requirements().flat_map(|it| it.requests.iter()).map(|(name, _)| name).collect();
        names.sort();
        names.dedup();
        let scored = |name, missing| match self.pod_level.requests.get(name) {
            Some(own) => own.value,
            None => self.peak(Side::Request, name, missing),
        };
        let mut requests = Requests {
            total: Resources::default(),
            scored: (scored(Resources::CPU, SCORED_CPU), scored(Resources::MEMORY, SCORED_MEMORY)),
            sources: Vec::with_capacity(names.len()),
        };
        for name in names {
            if let Some(total) = self.total(Side::Request, name) {
                requests.total.set(name, total.value);
                requests.sources.push(total.with(name.clone()));
            }
        }
        requests
    }

    /// Whether nothing has a request or limit for CPU or memory.
    pub fn is_best_effort(&self) -> bool {
        let lists = self.requirements().flat_map(|it| [&it.requests, &it.limits]);
        lists
            .flat_map(ResourceList::iter)
            .all(|(name, amount)| amount.value == 0 || !Resources::is_compute(name))
    }
}
