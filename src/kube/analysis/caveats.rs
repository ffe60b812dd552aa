//! What a finding must say when it is less than certain.

use super::{Analysis, PodSet, SIMULATED_IN_FULL, node_counts};
use crate::finding::{Finding, KubeLintNote, Notes, Severity};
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
