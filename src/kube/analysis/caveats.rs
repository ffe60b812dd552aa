//! What a finding must say when it is less than certain.

use itertools::Itertools;

use super::{Analysis, PodSet, SIMULATED_IN_FULL, growth, node_counts};
use crate::finding::{Finding, KubeLintNote, Notes, Severity};
use crate::kube::model::{HOSTNAME, Pool, ZONE};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::PoolState;
use crate::meta::Located;
use crate::words;

/// Beyond this many labels a finding gets no clearer.
pub const MOST_LABELS: usize = 20;

impl Analysis<'_> {
    /// Says what the checks leave out, for want of nodes or because of the cluster's size.
    pub fn note_limits(&self, notes: &mut Notes) {
        if !self.has_nodes() {
            return node_counts::note(self, notes);
        }
        if self.is_large {
            notes.add(KubeLintNote::LargeCluster { most_pods: SIMULATED_IN_FULL });
        }
        let left_out =
            self.running().filter(|&(id, set, _)| set.grows_to() != self.simulated_max(id));
        notes.about(KubeLintNote::MaximumNotSimulated, left_out.map(|(_, set, _)| &set.name));
    }

    /// For a finding that there are too few domains of the key for the set.
    pub fn within_pools(&self, mut finding: Finding, set: &PodSet, key: &str) -> Finding {
        let cluster = &self.settled;
        if key != HOSTNAME && growth::may_add_domains(cluster, key) {
            let why = "A pool does not list all the values that it offers, so it may add another.";
            return finding.severity(Severity::Warning).detail(why);
        }
        if cluster.pools().is_empty() {
            return finding;
        }
        let cycle_state = CycleState::new(cluster, PodInfo::new(set.class));
        let usable =
            growth::nodes_and_possible(cluster).filter(|&it| cycle_state.filter_alone(it).is_ok());
        let pools = usable.filter_map(|node| cluster.pool_of(node)).unique_by(|it| &it.spec.name);
        for PoolState { spec: pool, .. } in pools.take(MOST_LABELS) {
            let size = pool.max.or(pool.count).filter(|size| size.value != Pool::NO_MAX);
            let nodes = |size: Located<u32>| words::count(size.value, "node");
            let bound = match key {
                ZONE => pool.zones.as_ref().map(|it| (it.span, "only these zones".to_owned())),
                HOSTNAME => size.map(|size| (size.span, format!("at most {}", nodes(size)))),
                _ => None,
            };
            let limits = pool.limits().map(|it| (it.span, "only this much".to_owned()));
            if let Some((span, text)) = bound.or(limits.filter(|_| key == HOSTNAME)) {
                finding = finding.label(span, format!("{} has {text}", pool.id()));
            }
        }
        finding
    }

    /// Says so, if the finding depends on the nodes from `--nodes`.
    pub fn on_these_nodes(&self, finding: Finding) -> Finding {
        if !self.objects.has_stand_in_nodes() {
            return finding;
        }
        let nodes = words::count(self.objects.nodes.len(), "node");
        finding.detail(format!("This assumes the {nodes} from `--nodes`."))
    }
}

/// Labels the number of pods that a finding is about. One that only an autoscaler reaches is a warning.
pub fn at_size(finding: Finding, set: &PodSet, pods: Located<u32>) -> Finding {
    let count = set.count(pods.value);
    match set.autoscaler.as_ref().filter(|_| pods != set.pods) {
        Some(scaler) => finding
            .severity(Severity::Warning)
            .label(pods.span, format!("up to {count}"))
            .detail(format!("This happens at the maximum of {}.", scaler.meta.name)),
        None => finding.label(pods.span, count),
    }
}

/// For a problem that pods of Jobs have a part in.
pub fn while_jobs_run(finding: Finding) -> Finding {
    finding.severity(Severity::Warning).detail("Pods of Jobs are in the way, and will finish.")
}
