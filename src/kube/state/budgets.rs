//! What a disruption budget allows at present, as the disruption controller works it out.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{BudgetId, ClassId, Cluster, QueryId};
use crate::kube::model::{Budget, BudgetLimit, Portion};

#[derive(Clone, Debug)]
pub struct BudgetState {
    pub spec: Arc<Budget>,
    pub query: QueryId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BudgetStatus {
    pub healthy: u32,
    /// The pods that the selected workloads want. `None` if a DaemonSet is among them and the limit
    /// depends on the number: the controller then allows nothing.
    pub expected: Option<u32>,
    pub needed: u32,
}

impl BudgetStatus {
    pub fn allowed(&self) -> u32 {
        if self.expected.unwrap_or(0) == 0 { 0 } else { self.healthy.saturating_sub(self.needed) }
    }
}

impl Cluster {
    /// The budgets that select pods of this class, in the order of the input.
    pub fn budgets_of(&self, class: ClassId) -> Vec<BudgetId> {
        let queries = self.census.members(class).queries.iter();
        let mut budgets: Vec<_> =
            queries.flat_map(|&query| &self.census.query(query).budgets).copied().collect();
        budgets.sort();
        budgets
    }

    pub fn budget_status(&self, id: BudgetId) -> BudgetStatus {
        let budget = &self.budgets[id];
        let (mut healthy, mut existing, mut foreign) = (0, 0, 0);
        let mut workloads = BTreeSet::new();
        for &class in &self.census.query(budget.query).classes {
            let (members, pod) = (self.census.members(class), &self.classes[class].blueprint);
            healthy += members.healthy.unsigned_abs();
            existing += members.existing.unsigned_abs();
            match pod.workload {
                Some(workload) if members.existing > 0 => drop(workloads.insert(workload)),
                None if pod.foreign_owner => foreign += members.existing.unsigned_abs(),
                _ => {}
            }
        }
        let scale = |workload| {
            Some(self.workload(workload))
                .filter(|state| !state.spec.is_daemon_set())
                .map(|state| state.replicas)
        };
        let expected = match budget.spec.limit.map(|limit| limit.value) {
            None => Some(0),
            Some(BudgetLimit::MinAvailable(Portion::Count(_))) => Some(existing),
            // An owner that the input lacks is taken to want the pods that it has.
            Some(_) => {
                workloads.into_iter().map(scale).sum::<Option<u32>>().map(|wanted| wanted + foreign)
            }
        };
        let needed =
            budget.spec.limit.map_or(0, |limit| limit.needed(expected.unwrap_or(existing)));
        BudgetStatus { healthy, expected, needed }
    }

    /// `disruptionsAllowed`: a dump's own figure until something happens, and then ours.
    pub fn disruptions_allowed(&self, id: BudgetId) -> u32 {
        let reported = self.budgets[id].spec.reported_allowance.filter(|_| self.is_as_given());
        reported.unwrap_or_else(|| self.budget_status(id).allowed())
    }
}
