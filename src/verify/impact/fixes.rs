//! Tries a platform's proposals by playing every scenario on the changed input.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::grid::{Column, Example, Grid, VerifiedFix};
use super::plan::{Cost, Plan, TieBreak};
use super::worst::{self, CellId, Counter, Worst};
use crate::sim::Seeded;
use crate::verify::budget::Watcher;
use crate::verify::counterexample::Counterexample;
use crate::verify::kind::ScenarioKind;
use crate::verify::question::Question;
use crate::verify::world::{Proposal, World, starting_state};

/// Each proposal costs a run of every scenario, so only the likeliest are tried.
const MOST_TRIED: usize = 16;

pub struct Fixes<'a, W> {
    pub input: &'a W,
    pub question: &'a Question,
    pub before: &'a Worst,
    /// Those that `before` was found with, the seeded one first.
    pub tie_breaks: &'a [TieBreak],
    pub cost: Cost,
}

impl<W: World> Fixes<'_, W> {
    /// Each fixes a cell that none before it does.
    pub fn for_failing(&self, grid: &Grid, watcher: Watcher) -> Vec<VerifiedFix> {
        let runs = (self.question.budget / self.cost.whole()) as usize;
        // Half of the runs are for the ties that a failing cell needs.
        let proposals = self.proposals(grid, (runs / 2).min(MOST_TRIED));
        let counter = Counter::new("Trying fixes", proposals.len(), watcher);
        let attempt = |proposal| {
            counter.count();
            self.attempt(grid, proposal, runs / proposals.len())
        };
        let mut fixes: Vec<_> = proposals.par_iter().filter_map(attempt).collect();
        fixes.sort_by_key(|fix| Reverse(fix.fixed.len()));
        let mut covered = rustc_hash::FxHashSet::default();
        fixes.retain(|fix| {
            fix.fixed.keys().filter(|&cell| covered.insert(cell.clone())).count() > 0
        });
        fixes
    }

    /// Every cause gets its likeliest proposal before any gets a second.
    fn proposals(&self, grid: &Grid, most: usize) -> Vec<Proposal<W::Change>> {
        let causes = grid.failing().unique_by(|&(_, column, example)| {
            (column == Column::Zone, example.loss.as_ref().map(|loss| &loss.cause))
        });
        let each = causes.take(most).flat_map(|(_, column, example)| {
            let domain = self.question.domain.clone().filter(|_| column == Column::Zone);
            let question = Question { domain, ..self.question.clone() };
            let found = Vec::from_iter(counterexample(column, example));
            self.input.proposals(&question, &found).into_iter().enumerate()
        });
        let ranked = each.sorted_by_key(|&(rank, _)| rank).map(|(_, proposal)| proposal);
        ranked.unique_by(|proposal| proposal.text.clone()).take(most).collect()
    }

    /// `None` if it fixes nothing, or makes another cell fail. A cell counts as fixed only if the
    /// ties that made it fail were tried again. A third of the `runs` are of every scenario, and
    /// the others of just those in which the cells failed.
    fn attempt(
        &self,
        grid: &Grid,
        proposal: &Proposal<W::Change>,
        runs: usize,
    ) -> Option<VerifiedFix> {
        let changed = self.input.changed(&[&proposal.change])?;
        let (settled, _) = starting_state(&changed, self.question, &mut Seeded(self.question.seed));
        let mut plan = Plan::new(&settled, self.question);
        let found_with = grid.failing().map(|(.., example)| &example.tie_break);
        let tie_breaks = self.tie_breaks[..1].iter().chain(found_with).chain(self.tie_breaks);
        let tie_breaks = tie_breaks.unique().take(runs).cloned().collect_vec();
        let (with_all, with_few) = tie_breaks.split_at(tie_breaks.len().min(runs.div_ceil(3)));
        let run =
            |plan: &Plan, ties| worst::with_each(&changed, plan, self.question, ties, &|_| ());
        let after = run(&plan, with_all);
        let hopeful = self.fixed(grid, &after)?;
        plan.keep(hopeful.iter().map(|(_, example)| &example.run.events[..]));
        let after = after.merged(run(&plan, with_few));
        let was_retried = |Example { run, tie_break, .. }: &Example| {
            with_all.contains(tie_break) || with_few.contains(tie_break) && plan.has(&run.events)
        };
        let fixed = self.fixed(grid, &after)?.into_iter().filter(|(_, it)| was_retried(it));
        let fixed: BTreeMap<_, _> =
            fixed.map(|(cell, _)| (cell.clone(), after.grade(&cell))).collect();
        let (change, place) = (proposal.text.clone(), proposal.place);
        (!fixed.is_empty()).then_some(VerifiedFix { change, place, fixed })
    }

    /// The cells that failed and no longer do. `None` if there is none, or another now fails.
    fn fixed<'g>(&self, grid: &'g Grid, after: &Worst) -> Option<Vec<(CellId, &'g Example)>> {
        let is_worse = |cell: &CellId| {
            // A column that the change brings, such as a second zone, has nothing to compare with.
            let is_judged =
                grid.columns.contains_key(&cell.1) && !self.question.ignored.contains(&cell.0);
            is_judged && after.grade(cell).fails() && after.grade(cell) > self.before.grade(cell)
        };
        let failing = grid.failing().map(|(row, column, it)| ((row.id.clone(), column), it));
        let is_fixed = |cell: &CellId| !after.grade(cell).fails() && !after.unknown.contains(cell);
        let fixed = failing.filter(|(cell, _)| is_fixed(cell)).collect_vec();
        (!fixed.is_empty() && !after.cells.keys().any(is_worse)).then_some(fixed)
    }
}

/// The form in which a platform is asked for proposals.
fn counterexample(column: Column, example: &Example) -> Option<Counterexample> {
    Some(Counterexample {
        environment: None,
        kind: if example.run.events.is_empty() { ScenarioKind::Settling } else { column.kind() },
        events: example.run.events.clone(),
        choices: example.run.choices.clone(),
        losses: vec![example.loss.clone()?],
        impacts: vec![example.grade()],
    })
}
