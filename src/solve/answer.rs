//! Solves a problem part by part.

use super::budget::Budget;
use super::model::Model;
use super::problem::{Part, Problem};
use super::search::{self, Failure};

/// Whether any placement meets every constraint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// For each unit, the node of each replica.
    Yes(Vec<Vec<usize>>),
    No,
    /// The steps ran out first.
    Unknown,
}

impl Problem {
    /// Looks for a placement. Counting arguments and one greedy pass are free, whatever the size;
    /// after a dead end, each node that the search looks at costs one of the `steps`.
    pub fn solve(&self, steps: u64) -> Answer {
        let mut budget = Budget::new(steps);
        let mut placement = vec![Vec::new(); self.units.len()];
        let mut is_decided = true;
        for part in self.parts() {
            match self.solve_part(&part, &|_| true, &mut budget) {
                Ok(placed) => placed.into_iter().for_each(|(unit, nodes)| placement[unit] = nodes),
                Err(Failure::Impossible) => return Answer::No,
                Err(Failure::OutOfSteps) => is_decided = false,
            }
        }
        if is_decided { Answer::Yes(placement) } else { Answer::Unknown }
    }

    /// Places one part under the rules that are `in_force`, giving each unit with its nodes.
    pub(super) fn solve_part(
        &self,
        part: &Part,
        in_force: &dyn Fn(usize) -> bool,
        budget: &mut Budget,
    ) -> Result<Vec<(usize, Vec<usize>)>, Failure> {
        let mut model = Model::new(self, part, in_force);
        search::run(&mut model, budget)?;
        Ok(model.into_placement(self))
    }
}
