//! What the three checks of disruption budgets share.

use std::sync::Arc;

use itertools::Itertools;

use super::Context;
use crate::kube::model::Budget;
use crate::kube::pod_sets::SetId;
use crate::kube::state::BudgetId;
use crate::source::Span;

/// Each budget, with the sets whose pods it selects.
pub fn selections(context: &Context) -> impl Iterator<Item = (&Arc<Budget>, Vec<SetId>)> {
    let cluster = &context.settled;
    (0..context.objects.budgets.len()).map(|at| cluster.budget(BudgetId::at(at))).map(|budget| {
        let classes = cluster.census().query(budget.query).classes.iter();
        let sets = classes.filter_map(|&class| context.sets.of_class(cluster, class));
        (&budget.spec, sets.sorted().dedup().collect())
    })
}

/// Whether it selects the pods of a Job, or of another kind that is not simulated.
pub fn selects_foreign_pods(context: &Context, budget: &Budget) -> bool {
    context.objects.foreign_pods.iter().any(|pods| {
        pods.meta.name.namespace == budget.meta.name.namespace
            && budget.selector.as_ref().is_some_and(|selector| selector.matches(&pods.labels))
    })
}

pub fn selector_span(budget: &Budget) -> Span {
    budget.selector.as_ref().map_or(budget.meta.span, |selector| selector.span)
}
