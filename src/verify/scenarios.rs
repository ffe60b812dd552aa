//! The scenarios that a question asks about: listing, counting and naming them.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::{Either, Itertools};
use rustc_hash::FxHashMap;

use super::kind::ScenarioKind;
use super::question::Question;
use super::world::{NodeOutline, Outline, World};
use crate::answer::PlatformKind;
use crate::sim::{Chooser, Event, LookupError, NodeSelection, Scenario};
use crate::source::InputError;
use crate::words;

/// Nodes that fail together: one node, or all that share a value of the domain label.
struct Domain {
    name: String,
    nodes: Vec<usize>,
}

/// Which scenario of a question is meant, by positions in the list of domains, drains or rollouts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScenarioId {
    pub kind: ScenarioKind,
    /// Sorted, but for an upgrade, which has its nodes in their order.
    pub subjects: Vec<usize>,
}

impl ScenarioId {
    /// Whether both are failures, and all that fails in `other` fails here too, with more.
    pub fn contains(&self, other: &ScenarioId) -> bool {
        (1..self.kind.failures()).contains(&other.kind.failures())
            && other.subjects.iter().all(|subject| self.subjects.contains(subject))
    }
}

/// Equal for scenarios that renaming alike nodes might turn into one another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Likeness(ScenarioKind, Vec<usize>);

impl Likeness {
    /// Whether renaming might turn this into a failure that contains the smaller one.
    pub fn contains(&self, smaller: &Likeness) -> bool {
        let mut own = self.1.iter();
        (1..self.0.failures()).contains(&smaller.0.failures())
            && smaller.1.iter().all(|node| own.any(|it| it == node))
    }
}

pub struct Scenarios<'a> {
    pub outline: Outline,
    pub question: &'a Question,
    domains: Vec<Domain>,
    drains: Vec<usize>,
}

impl<'a> Scenarios<'a> {
    pub fn new(outline: Outline, question: &'a Question) -> Self {
        let up = || outline.nodes.iter().enumerate().filter(|(_, outlined)| outlined.is_up);
        let mut domains: IndexMap<&String, Vec<usize>> = IndexMap::new();
        for (node, outlined) in up() {
            let name =
                question.domain.as_ref().map_or(Some(&outlined.name), |_| outlined.domain.as_ref());
            if let Some(name) = name {
                domains.entry(name).or_default().push(node);
            }
        }
        let domains = domains.into_iter().map(|(name, nodes)| Domain { name: name.clone(), nodes });
        let drains = up().map(|(node, _)| node).filter(|_| outline.has_drains).collect();
        Self { domains: domains.collect(), drains, outline, question }
    }

    /// Refuses a question that does not fit the cluster.
    pub fn check(&self) -> Result<(), LookupError> {
        let Outline { platform, nodes, .. } = &self.outline;
        let noun = platform.node_noun();
        let values = nodes.iter().filter_map(|outlined| outlined.domain.as_ref()).unique().count();
        let (most, them) = match &self.question.domain {
            None => (nodes.len(), words::count(nodes.len(), noun)),
            Some(label) if values == 0 => {
                let message = format!("no {platform} {noun} has the label `{label}`");
                let help = "name a label that they have; the nodes from --nodes get \
                            topology.kubernetes.io/zone from --zones";
                return Err(LookupError::Unknown(InputError::new(message).help(help)));
            }
            Some(label) => (values, format!("{} of `{label}`", words::count(values, "value"))),
        };
        let failures = self.question.failures;
        if failures > most {
            let message = format!("--failures is {failures}, but {platform} has only {them}");
            return Err(InputError::new(message).help(format!("pass at most {most}")).into());
        }
        Ok(())
    }

    /// The kinds that have any scenario, smallest first.
    pub fn kinds(&self) -> Vec<ScenarioKind> {
        let failures = 1..=self.question.failures.min(self.domains.len());
        let others = [
            (ScenarioKind::Settling, true),
            (ScenarioKind::Drain, self.question.drains),
            (ScenarioKind::Rollout, self.question.rollouts),
        ];
        let others = others.into_iter().filter(|&(kind, asked)| asked && self.count(kind) > 0);
        failures.map(ScenarioKind::failing).chain(others.map(|(kind, _)| kind)).sorted().collect()
    }

    /// How many things a scenario of this kind picks from, and how many it picks.
    fn choice(&self, kind: ScenarioKind) -> (usize, usize) {
        match kind {
            ScenarioKind::Settling => (0, 0),
            ScenarioKind::Drain => (self.drains.len(), 1),
            ScenarioKind::Upgrade => (self.drains.len(), self.drains.len()),
            ScenarioKind::Rollout => (self.outline.rollouts.len(), 1),
            _ => (self.domains.len(), kind.failures()),
        }
    }

    /// How many nodes, domains or workloads a scenario of this kind picks from.
    pub fn candidates(&self, kind: ScenarioKind) -> usize {
        self.choice(kind).0
    }

    /// It stops at the largest `u64`.
    pub fn count(&self, kind: ScenarioKind) -> u64 {
        let (from, picked) = self.choice(kind);
        let Some(left) = from.checked_sub(picked) else { return 0 };
        let ways = (0..picked.min(left)).try_fold(1, |ways: u64, done| {
            u64::try_from(u128::from(ways) * (from - done) as u128 / (done + 1) as u128).ok()
        });
        ways.unwrap_or(u64::MAX)
    }

    pub fn ids(&self, kind: ScenarioKind) -> impl Iterator<Item = ScenarioId> + use<> {
        let (from, picked) = self.choice(kind);
        (0..from).combinations(picked).map(move |subjects| ScenarioId { kind, subjects })
    }

    /// Whether the id, which may be that of another input's scenario, is among [`Self::ids`].
    pub fn lists(&self, id: &ScenarioId) -> bool {
        id.kind != ScenarioKind::Upgrade
            && id.subjects.iter().all(|&subject| subject < self.candidates(id.kind))
    }

    /// The scenarios of this kind in which each of these sets of nodes fails.
    pub fn failing(&self, kind: ScenarioKind, sets: &[Vec<String>]) -> BTreeSet<ScenarioId> {
        let domains = self.domains.iter().enumerate().filter(|_| !sets.is_empty());
        let domain_of: FxHashMap<_, _> = domains
            .flat_map(|(at, domain)| {
                domain.nodes.iter().map(move |&node| (&self.outline.nodes[node].name, at))
            })
            .collect();
        let ids = sets.iter().map(|names| {
            let subjects = names.iter().filter_map(|name| domain_of.get(name).copied());
            ScenarioId { kind, subjects: subjects.sorted().dedup().collect() }
        });
        ids.filter(|id| id.subjects.len() == kind.failures()).collect()
    }

    pub fn scenario(&self, id: &ScenarioId) -> Scenario {
        let nodes = || NodeSelection::Named(self.node_names(id));
        Scenario::from_iter(match id.kind {
            ScenarioKind::Settling => None,
            ScenarioKind::Failure | ScenarioKind::Failures(_) => {
                // Only a label tells an autoscaler that the domain is gone, and not just its nodes.
                let labelled = self.by_label(id).filter(|_| self.outline.has_autoscaler);
                Some(Event::Fail(labelled.unwrap_or_else(nodes)))
            }
            ScenarioKind::Drain => Some(Event::Drain(nodes())),
            ScenarioKind::Upgrade => {
                let steps = id.subjects.chunks(self.upgraded_at_a_time());
                return steps.map(|nodes| self.upgrade_event(nodes)).collect();
            }
            ScenarioKind::Rollout => {
                Some(Event::Rollout(self.outline.rollouts[id.subjects[0]].clone()))
            }
        })
    }

    /// The scenario that these events are, if they name what this cluster has.
    pub fn find(&self, kind: ScenarioKind, events: &[Event]) -> Option<ScenarioId> {
        let drain =
            |name: &String| self.drains.iter().position(|&it| self.outline.nodes[it].name == *name);
        let subjects = events.iter().map(|event| match event {
            Event::Fail(NodeSelection::Named(names)) => {
                self.failing(kind, std::slice::from_ref(names)).pop_first().map(|id| id.subjects)
            }
            Event::Fail(NodeSelection::Labelled { value, .. }) => {
                Some(vec![self.domains.iter().position(|it| it.name == *value)?])
            }
            Event::Drain(NodeSelection::Named(names))
            | Event::Upgrade { nodes: NodeSelection::Named(names), .. } => {
                names.iter().map(drain).collect()
            }
            Event::Rollout(id) => Some(vec![self.outline.rollouts.iter().position(|it| it == id)?]),
            _ => None,
        });
        let subjects = subjects.collect::<Option<Vec<_>>>()?.concat();
        let mut steps = subjects.chunks(self.upgraded_at_a_time());
        let is_valid = kind != ScenarioKind::Upgrade || steps.all(|it| self.is_whole_step(it));
        is_valid.then_some(ScenarioId { kind, subjects })
    }

    /// Whether another run has settled with the same nodes, as it may not if an autoscaler adds some.
    pub fn has_nodes_of(&self, other: &Outline) -> bool {
        let is_up = |node: &&NodeOutline| node.is_up;
        let [own, other] = [&self.outline, other].map(|it| it.nodes.iter().filter(is_up));
        own.map(|node| &node.name).eq(other.map(|node| &node.name))
    }

    /// Only Kubernetes adds nodes for an upgrade.
    pub fn surge(&self) -> u32 {
        if self.outline.platform == PlatformKind::Kubernetes { self.question.surge } else { 0 }
    }

    /// How many nodes each step of an upgrade takes. The last takes those that are left.
    pub fn upgraded_at_a_time(&self) -> usize {
        (self.surge() as usize).min(self.drains.len()).max(1)
    }

    pub fn is_whole_step(&self, drains: &[usize]) -> bool {
        drains.len() == self.upgraded_at_a_time()
    }

    /// The order that `upgrade all` takes, by positions in the list of drains.
    pub fn upgrade_by_name(&self) -> Vec<usize> {
        (0..self.drains.len())
            .sorted_by_key(|&at| &self.outline.nodes[self.drains[at]].name)
            .collect()
    }

    pub fn upgrade_event(&self, drains: &[usize]) -> Event {
        Event::Upgrade {
            nodes: NodeSelection::Named(self.drained_names(drains)),
            surge: self.surge(),
        }
    }

    /// Sorted.
    pub fn drained_names(&self, drains: &[usize]) -> Vec<String> {
        drains.iter().map(|&at| self.outline.nodes[self.drains[at]].name.clone()).sorted().collect()
    }

    /// Plays the scenario, and gives the ids of what breaks the requirement, and the steps.
    pub fn lost<W: World>(
        &self,
        world: &mut W,
        id: &ScenarioId,
        chooser: &mut dyn Chooser,
    ) -> (Vec<String>, u64) {
        // Only a part of a cluster can lack what a scenario names, and then nothing happens to it.
        let result = world.play(&self.scenario(id), chooser).unwrap_or_default();
        let steps = result.steps;
        (self.question.lost(id.kind, result), steps)
    }

    /// The nodes that fail or are drained.
    pub fn nodes(&self, id: &ScenarioId) -> impl Iterator<Item = usize> {
        id.subjects.iter().flat_map(|&subject| match id.kind {
            ScenarioKind::Drain | ScenarioKind::Upgrade => {
                Either::Left(Some(self.drains[subject]).into_iter())
            }
            ScenarioKind::Rollout => Either::Left(None.into_iter()),
            _ => Either::Right(self.domains[subject].nodes.iter().copied()),
        })
    }

    pub fn node_names(&self, id: &ScenarioId) -> Vec<String> {
        self.nodes(id).sorted().map(|node| self.outline.nodes[node].name.clone()).collect()
    }

    /// The scenario's events as a user would write them: one domain goes by its label.
    pub fn short_events(&self, id: &ScenarioId) -> Vec<Event> {
        let labelled = (id.kind == ScenarioKind::Failure).then(|| self.by_label(id)).flatten();
        labelled.map_or_else(|| self.scenario(id).events, |nodes| vec![Event::Fail(nodes)])
    }

    /// The domains of a failure, if the question has a label for them.
    fn by_label(&self, id: &ScenarioId) -> Option<NodeSelection> {
        let key = self.question.domain.clone()?;
        let value = id.subjects.iter().map(|&at| &self.domains[at].name).join(",");
        Some(NodeSelection::Labelled { key, value })
    }

    /// The scenarios of this kind about a node or domain that `other` does not have.
    pub fn beyond(
        &self,
        other: &Self,
        kind: ScenarioKind,
    ) -> impl Iterator<Item = ScenarioId> + use<> {
        let names = |of: &Self| match kind {
            ScenarioKind::Settling | ScenarioKind::Rollout => Vec::new(),
            _ if kind.failures() > 0 => of.domains.iter().map(|it| it.name.clone()).collect(),
            _ => of.drains.iter().map(|&node| of.outline.nodes[node].name.clone()).collect(),
        };
        let known: BTreeSet<_> = names(other).into_iter().collect();
        let new: BTreeSet<_> = names(self).iter().positions(|name| !known.contains(name)).collect();
        let ids = (!new.is_empty()).then(|| self.ids(kind)).into_iter().flatten();
        ids.filter(move |id| id.subjects.iter().any(|subject| new.contains(subject)))
    }

    pub fn likeness(&self, id: &ScenarioId, nodes: &[usize]) -> Likeness {
        if id.kind == ScenarioKind::Rollout {
            return Likeness(id.kind, id.subjects.clone());
        }
        Likeness(id.kind, self.nodes(id).map(|node| nodes[node]).sorted().collect())
    }

    /// The renaming of nodes that turns one scenario into an alike one, and back.
    pub fn mirror(
        &self,
        id: &ScenarioId,
        other: &ScenarioId,
        nodes: &[usize],
    ) -> FxHashMap<String, String> {
        let only_in = |one: &ScenarioId, other: &ScenarioId| {
            let own = self.nodes(one).filter(|node| !self.nodes(other).contains(node));
            own.sorted_by_key(|&node| nodes[node]).map(|node| self.outline.nodes[node].name.clone())
        };
        let pairs = only_in(id, other).zip(only_in(other, id));
        pairs.flat_map(|(one, other)| [(one.clone(), other.clone()), (other, one)]).collect()
    }
}
