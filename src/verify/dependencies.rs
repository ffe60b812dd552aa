//! Services that depend on others: each is out whenever one of those is, through chains and circles.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cause::{Cause, Dependency, DependencyCause};
use super::counterexample::Loss;
use super::requirement::Violation;
use super::result::{Grade, Outage, OutageKind, ScenarioResult, ServiceResult};
use super::world::Judge;

/// By the id of the service that is depended on.
#[derive(Clone, Debug, Default)]
pub struct Dependencies(Arc<BTreeMap<String, Vec<Dependency>>>);

/// Each service that is reached, with the dependency that reaches it first, and whether that is
/// on a service where the search began.
type Reached<'a> = IndexMap<&'a str, (&'a Dependency, bool)>;

impl FromIterator<Dependency> for Dependencies {
    fn from_iter<I: IntoIterator<Item = Dependency>>(all: I) -> Self {
        let mut by_target = BTreeMap::<_, Vec<_>>::new();
        all.into_iter().for_each(|it| by_target.entry(it.on.clone()).or_default().push(it));
        Self(by_target.into())
    }
}

impl Dependencies {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Dependency> {
        self.0.values().flatten()
    }

    /// Marks the services that are out because another is. `untouched` gives the result for one
    /// that the scenario has not touched itself.
    pub fn propagate(
        &self,
        played: &mut ScenarioResult,
        untouched: impl Fn(&str) -> Option<ServiceResult>,
    ) {
        if self.is_empty() {
            return;
        }
        let mut outages = IndexMap::<&str, Outage>::new();
        for kind in OutageKind::ALL {
            for id in self.reached_by(&played.services, kind).into_keys() {
                outages.entry(id).or_default().add(kind);
            }
        }
        let doubted = self.reached(played.not_judged.iter().map(String::as_str));
        played.not_judged.extend(doubted.into_keys().map(str::to_owned));
        let touched: FxHashSet<_> = played.services.iter().map(|it| &it.id[..]).collect();
        let others = outages.keys().filter(|id| !touched.contains(*id));
        let others = others.filter_map(|id| untouched(id)).collect_vec();
        played.services.extend(others);
        for service in played.services.iter_mut().filter(|it| it.wanted > 0) {
            service.inherited = outages.get(&service.id[..]).copied().unwrap_or_default();
        }
    }

    /// The losses among `results`, which [`Self::propagate`] has marked. `own` explains what
    /// happens to a service's own members.
    pub fn explain(
        &self,
        results: &[ServiceResult],
        judge: Judge,
        own: impl Fn(Judge) -> Vec<Loss>,
    ) -> Vec<Loss> {
        let (mut faulty, mut chains) = (FxHashMap::default(), Vec::new());
        let mut reached = OutageKind::ALL.map(|kind| (kind, None));
        for service in results {
            let Some(violation) = judge(service) else { continue };
            let inherited = reached.iter_mut().find(|(kind, _)| {
                violation.outage() == Some(*kind) && service.inherited.has(*kind)
            });
            match inherited.filter(|(kind, _)| !service.own_outage().has(*kind)) {
                Some((kind, reached)) => {
                    let reached = reached.get_or_insert_with(|| self.reached_by(results, *kind));
                    chains.push((service, violation, chain(reached, &service.id)));
                }
                None => drop(faulty.insert(&service.id, violation)),
            }
        }
        let mut losses = own(&|service| faulty.get(&service.id).copied());
        let roots: FxHashMap<_, _> = chains
            .iter()
            .filter_map(|(_, violation, chain)| Some((&chain.first()?.on, *violation)))
            .collect();
        // A single member that restarts needs no explanation.
        let is_explained = |it: &ServiceResult| it.wanted > 1 || it.own_grade() == Grade::Down;
        let of_roots = match roots.is_empty() {
            true => Vec::new(),
            false => own(&|it| roots.get(&it.id).copied().filter(|_| is_explained(it))),
        };
        let causes: FxHashMap<_, _> = of_roots.into_iter().map(|it| (it.id, it.cause)).collect();
        losses.extend(chains.iter().map(|(service, violation, chain)| {
            let is_down = matches!(violation, Violation::Down | Violation::Unplaced);
            let root = chain.first().and_then(|first| causes.get(&first.on)).cloned();
            Loss {
                id: service.id.clone(),
                effect: format!("cannot serve{}", if is_down { "" } else { " for a while" }),
                detail: None,
                cause: Cause::Dependency(
                    DependencyCause { chain: chain.clone(), is_down, root }.into(),
                ),
                placement: None,
            }
        }));
        losses
    }

    fn reached_by(&self, results: &[ServiceResult], kind: OutageKind) -> Reached<'_> {
        self.reached(results.iter().filter(|it| it.own_outage().has(kind)).map(|it| &it.id[..]))
    }

    /// Breadth first, so that each chain is a shortest one.
    fn reached<'r>(&self, roots: impl Iterator<Item = &'r str>) -> Reached<'_> {
        let mut queue: VecDeque<_> =
            roots.filter_map(|root| Some((self.0.get(root)?, true))).collect();
        let mut reached = Reached::new();
        while let Some((dependents, is_on_root)) = queue.pop_front() {
            for dependency in dependents {
                if !reached.contains_key(&dependency.service[..]) {
                    reached.insert(&dependency.service, (dependency, is_on_root));
                    queue.extend(self.0.get(&dependency.service).map(|next| (next, false)));
                }
            }
        }
        reached
    }
}

/// From the nearest service that is out by itself, up to this one.
fn chain(reached: &Reached, id: &str) -> Vec<Dependency> {
    let links = std::iter::successors(reached.get(id), |(link, is_on_root)| {
        reached.get(&link.on[..]).filter(|_| !is_on_root)
    });
    let mut chain = links.map(|&(link, _)| link.clone()).collect_vec();
    chain.reverse();
    chain
}
