//! What each PodDisruptionBudget selects.

use itertools::Itertools;

use super::{Analysis, SetId};
use crate::kube::model::Pdb;
use crate::kube::state::{Cluster, PdbId, PodId};
use crate::source::Span;

impl Analysis<'_> {
    /// Each PDB, with the sets of which it selects a pod.
    pub fn pdbs(&self) -> impl Iterator<Item = (PdbId, &Pdb, Vec<SetId>)> {
        let cluster = &self.settled;
        (0..self.objects.pdbs.len()).map(PdbId::at).map(move |id| {
            let classes = cluster.pod_index().query(cluster.pdb(id).query).classes.iter();
            let sets = classes.filter_map(|&class| self.sets.with_class(cluster, class));
            (id, &*cluster.pdb(id).spec, sets.sorted().dedup().collect())
        })
    }

    /// How many pods of the set the PDB selects, if that is only some: one ordinal, or one role.
    pub fn selected_part(&self, pdb: PdbId, set: SetId) -> Option<u32> {
        let (cluster, set) = (&self.settled, &self.sets[set]);
        let selects = |class| cluster.pod_index().matches(cluster.pdb(pdb).query, class);
        let workload = set.workload.filter(|_| !set.daemon && !selects(set.class))?;
        let selected = cluster.pods_of(workload).filter(|&pod| selects(cluster.pod(pod).class));
        let (selected, all) = (selected.count() as u32, cluster.headcount(workload).total());
        (all >= set.pods.value && selected < set.pods.value).then_some(selected)
    }

    /// Whether it selects the pods of a Job, or of another kind that is not simulated.
    pub fn selects_foreign_pods(&self, pdb: &Pdb) -> bool {
        let selects = |labels: &_| pdb.selector.as_ref().is_some_and(|it| it.matches(labels));
        self.objects.foreign_pods.iter().any(|pods| {
            // An operator's pods are listed once for each role, and count already if any role will do.
            let simulated = self.objects.workloads.get(&pods.meta.name);
            pods.meta.name.namespace == pdb.meta.name.namespace
                && selects(&pods.labels)
                && !simulated.is_some_and(|it| selects(&it.template.labels))
        })
    }
}

pub fn selector_span(pdb: &Pdb) -> Span {
    pdb.selector.as_ref().map_or(pdb.meta.span, |selector| selector.span)
}

/// A pending pod that the PDB selects.
pub fn awaited_pod(cluster: &Cluster, id: PdbId) -> Option<PodId> {
    let query = cluster.pdb(id).query;
    cluster.pending_pods().find(|&pod| cluster.pod_index().matches(query, cluster.pod(pod).class))
}
