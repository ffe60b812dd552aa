//! What the three checks of disruption budgets share.

use std::sync::Arc;

use itertools::Itertools;

use super::Context;
use crate::kube::model::Pdb;
use crate::kube::pod_sets::SetId;
use crate::kube::state::PdbId;
use crate::source::Span;

/// Each budget, with the sets whose pods it selects.
pub fn selections(context: &Context) -> impl Iterator<Item = (&Arc<Pdb>, Vec<SetId>)> {
    let cluster = &context.settled;
    (0..context.objects.pdbs.len()).map(|at| cluster.pdb(PdbId::at(at))).map(|pdb| {
        let classes = cluster.pod_index().query(pdb.query).classes.iter();
        let sets = classes.filter_map(|&class| context.sets.of_class(cluster, class));
        (&pdb.spec, sets.sorted().dedup().collect())
    })
}

/// Whether it selects the pods of a Job, or of another kind that is not simulated.
pub fn selects_foreign_pods(context: &Context, pdb: &Pdb) -> bool {
    context.objects.foreign_pods.iter().any(|pods| {
        pods.meta.name.namespace == pdb.meta.name.namespace
            && pdb.selector.as_ref().is_some_and(|selector| selector.matches(&pods.labels))
    })
}

pub fn selector_span(pdb: &Pdb) -> Span {
    pdb.selector.as_ref().map_or(pdb.meta.span, |selector| selector.span)
}
