//! The scenarios that a question asks about: listing, counting and naming them.

use indexmap::IndexMap;
use itertools::{Either, Itertools};
use rustc_hash::FxHashMap;

use super::{Outline, Question, ScenarioKind, Trial};
use crate::sim::{Event, LookupError, NodeSelection};
use crate::source::InputError;
use crate::words;

/// Nodes that fail together: one node, or all that share a value of the domain label.
struct Domain {
    name: String,
    nodes: Vec<usize>,
}

/// A scenario, as positions in the list of domains, drains or rollouts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    pub kind: ScenarioKind,
    /// Sorted.
    pub subjects: Vec<usize>,
}

impl Case {
    /// Whether both are failures, and all that fails in `other` fails here too, with more.
    pub fn contains(&self, other: &Case) -> bool {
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
        let up = || outline.nodes.iter().enumerate().filter(|(_, site)| site.is_up);
        let mut domains: IndexMap<&String, Vec<usize>> = IndexMap::new();
        for (node, site) in up() {
            let name = question.domain.as_ref().map_or(Some(&site.name), |_| site.domain.as_ref());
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
        let Outline { platform, noun, nodes, .. } = &self.outline;
        let values = nodes.iter().filter_map(|site| site.domain.as_ref()).unique().count();
        let (most, them) = match &self.question.domain {
            None => (nodes.len(), words::count(nodes.len(), noun)),
            Some(label) if values == 0 => {
                let message = format!("no {platform} {noun} has the label `{label}`");
                let help = "name a label that they have; stand-in nodes get \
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
            ScenarioKind::Rollout => (self.outline.rollouts.len(), 1),
            _ => (self.domains.len(), kind.failures()),
        }
    }

    pub fn pool_size(&self, kind: ScenarioKind) -> usize {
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

    pub fn cases(&self, kind: ScenarioKind) -> impl Iterator<Item = Case> + use<> {
        let (from, picked) = self.choice(kind);
        (0..from).combinations(picked).map(move |subjects| Case { kind, subjects })
    }

    pub fn trial(&self, case: &Case) -> Trial {
        match case.kind {
            ScenarioKind::Settling => Trial::Settle,
            ScenarioKind::Rollout => Trial::Rollout(case.subjects[0]),
            ScenarioKind::Drain => Trial::Drain(self.drains[case.subjects[0]]),
            _ => Trial::Fail(self.nodes(case).sorted().collect()),
        }
    }

    /// The nodes that fail or are drained.
    pub fn nodes(&self, case: &Case) -> impl Iterator<Item = usize> {
        case.subjects.iter().flat_map(|&subject| match case.kind {
            ScenarioKind::Drain => Either::Left(Some(self.drains[subject]).into_iter()),
            ScenarioKind::Rollout => Either::Left(None.into_iter()),
            _ => Either::Right(self.domains[subject].nodes.iter().copied()),
        })
    }

    pub fn node_names(&self, case: &Case) -> Vec<String> {
        self.nodes(case).sorted().map(|node| self.outline.nodes[node].name.clone()).collect()
    }

    fn subjects(&self, case: &Case) -> Vec<String> {
        let name = |&subject: &usize| match case.kind {
            ScenarioKind::Drain => self.outline.nodes[self.drains[subject]].name.clone(),
            ScenarioKind::Rollout => self.outline.rollouts[subject].clone(),
            _ => self.domains[subject].name.clone(),
        };
        case.subjects.iter().map(name).collect()
    }

    pub fn event(&self, case: &Case) -> Option<Event> {
        let named = || NodeSelection::Named(self.node_names(case));
        let subject = || self.subjects(case).concat();
        Some(match (case.kind, &self.question.domain) {
            (ScenarioKind::Settling, _) => return None,
            (ScenarioKind::Drain, _) => Event::Drain(named()),
            (ScenarioKind::Rollout, _) => Event::Rollout(subject()),
            (ScenarioKind::Failure, Some(key)) => {
                Event::Fail(NodeSelection::Labelled { key: key.clone(), value: subject() })
            }
            _ => Event::Fail(named()),
        })
    }

    pub fn likeness(&self, case: &Case, nodes: &[usize]) -> Likeness {
        if case.kind == ScenarioKind::Rollout {
            return Likeness(case.kind, case.subjects.clone());
        }
        Likeness(case.kind, self.nodes(case).map(|node| nodes[node]).sorted().collect())
    }

    /// The renaming of nodes that turns one scenario into an alike one, and back.
    pub fn mirror(&self, case: &Case, other: &Case, nodes: &[usize]) -> FxHashMap<String, String> {
        let only_in = |one: &Case, other: &Case| {
            let own = self.nodes(one).filter(|node| !self.nodes(other).contains(node));
            own.sorted_by_key(|&node| nodes[node]).map(|node| self.outline.nodes[node].name.clone())
        };
        let pairs = only_in(case, other).zip(only_in(other, case));
        pairs.flat_map(|(one, other)| [(one.clone(), other.clone()), (other, one)]).collect()
    }
}
