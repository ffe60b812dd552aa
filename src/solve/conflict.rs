//! Shrinks an impossible problem to the few rules that are to blame.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::budget::Budget;
use super::problem::{Part, Problem};
use super::search::Failure;

/// Rules under which some units cannot be placed. Both lists ascend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Empty only if no node is usable at all.
    pub rules: Vec<usize>,
    /// The units that those rules tie to one another, or the one that they leave without a node.
    pub units: Vec<usize>,
    /// Whether it was shown that these units can be placed without any one of the rules.
    pub minimal: bool,
}

/// Units that cannot be placed under these rules.
struct Core {
    part: Part,
    rules: FxHashSet<usize>,
}

impl Problem {
    /// One conflict for each independent part of the problem that is shown to be impossible.
    /// Each part has `steps` of its own, for its search and for shrinking its conflict.
    pub fn conflicts(&self, steps: u64) -> Vec<Conflict> {
        let conflict_in = |part: Part| {
            let mut budget = Budget::new(steps);
            let failure = self.solve_part(&part, &|_| true, &mut budget).err();
            (failure == Some(Failure::Impossible))
                .then(|| self.shrink(self.core(part, &|_| true), &mut budget))
        };
        self.parts().into_iter().filter_map(conflict_in).collect()
    }

    fn core(&self, part: Part, in_force: &dyn Fn(usize) -> bool) -> Core {
        let lists = part.units.iter().flat_map(|&unit| &self.units[unit].node_lists);
        let rules = (lists.map(|&list| self.node_lists[list].rule))
            .chain(part.relations.iter().map(|&relation| self.relations[relation].rule))
            .filter(|&rule| in_force(rule))
            .collect();
        Core { part, rules }
    }

    /// Drops rules in ever smaller batches for as long as what is left stays impossible, so a few
    /// culprits among thousands take few trials.
    fn shrink(&self, mut core: Core, budget: &mut Budget) -> Conflict {
        let mut minimal = true;
        let mut batches = VecDeque::from([core.rules.iter().copied().sorted().collect_vec()]);
        while let Some(mut batch) = batches.pop_front() {
            batch.retain(|rule| core.rules.contains(rule));
            if batch.is_empty() {
                continue;
            }
            if budget.is_spent() {
                minimal = false;
                break;
            }
            match self.without(&core, &batch, budget) {
                Trial::Impossible(smaller) => core = smaller,
                _ if batch.len() > 1 => {
                    let later = batch.split_off(batch.len() / 2);
                    batches.extend([batch, later]);
                }
                Trial::Unknown => minimal = false,
                Trial::Possible => {}
            }
        }
        Conflict {
            rules: core.rules.into_iter().sorted().collect(),
            units: core.part.units,
            minimal,
        }
    }

    fn without(&self, core: &Core, dropped: &[usize], budget: &mut Budget) -> Trial {
        let in_force = |rule| core.rules.contains(&rule) && dropped.binary_search(&rule).is_err();
        let relations = core.part.relations.iter().map(|&relation| &self.relations[relation]);
        let size = relations.map(|relation| relation.members.len()).sum::<usize>();
        let mut trial = Trial::Possible;
        budget.spend(size);
        for part in self.split(&core.part, &in_force) {
            let replicas = part.units.iter().map(|&unit| self.units[unit].replicas);
            budget.spend(replicas.sum::<usize>() + self.usable.len());
            match budget.with_share(|share| self.solve_part(&part, &in_force, share)) {
                Ok(_) => {}
                Err(Failure::Impossible) => return Trial::Impossible(self.core(part, &in_force)),
                Err(Failure::OutOfSteps) => trial = Trial::Unknown,
            }
            if budget.is_spent() {
                return Trial::Unknown;
            }
        }
        trial
    }
}

/// What is left of a conflict without some of its rules.
enum Trial {
    Impossible(Core),
    Possible,
    Unknown,
}
