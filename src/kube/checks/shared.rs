//! Wording that several checks share.

use crate::finding::{Finding, Severity};
use crate::kube::model::{HOSTNAME, ZONE};
use crate::kube::pod_sets::PodSet;
use crate::meta::Located;
use crate::words;

/// Beyond this many labels a finding gets no clearer.
pub const MOST_LABELS: usize = 20;

/// What one value of a topology key is called.
pub fn domain(key: &str) -> String {
    match key {
        HOSTNAME => "node".to_owned(),
        ZONE => "zone".to_owned(),
        _ => format!("`{key}` domain"),
    }
}

/// `3 replicas`, or `3 pods` where there is no such field.
pub fn headcount(set: &PodSet, pods: u32) -> String {
    words::count(pods, if set.workload.is_some() && !set.daemon { "replica" } else { "pod" })
}

/// Labels the number of pods that a finding is about. One that only an autoscaler reaches is a warning.
pub fn at_size(finding: Finding, set: &PodSet, pods: Located<u32>) -> Finding {
    let count = headcount(set, pods.value);
    match set.autoscaler.as_ref().filter(|_| pods != set.pods) {
        Some(scaler) => finding
            .severity(Severity::Warning)
            .label(pods.span, format!("up to {count}"))
            .detail(format!("This holds at the maximum of {}.", scaler.meta.name)),
        None => finding.label(pods.span, count),
    }
}

/// For a fault that pods of Jobs have a part in.
pub fn while_jobs_run(finding: Finding) -> Finding {
    finding.severity(Severity::Warning).detail("Pods of Jobs are in the way, and will finish.")
}
