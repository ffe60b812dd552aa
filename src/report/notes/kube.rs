//! The words for notes about Kubernetes.

use super::Wording;
use crate::finding::{KubeNote, KubeReason};

pub fn note(note: &KubeNote) -> String {
    match note {
        KubeNote::UnknownPriorityClass => {
            "PriorityClasses that are not in the input count as priority 0"
        }
        KubeNote::UnknownRuntimeClass => {
            "RuntimeClasses that are not in the input add no overhead or rules"
        }
        KubeNote::UnknownClaim => {
            "PersistentVolumeClaims that are not in the input are assumed to work on any node"
        }
    }
    .to_owned()
}

pub fn reason(reason: &KubeReason) -> Wording {
    const ACCEPT: &str = "test it on a cluster, and then ignore it in .ha-rules.yaml";
    let (reason, help) = match reason {
        KubeReason::NumericToleration => (
            "A toleration with `Gt` or `Lt` needs Kubernetes 1.35, and is treated as `Exists`",
            ACCEPT,
        ),
        KubeReason::DeviceResource => {
            ("Requests for the devices of a DeviceClass are assumed to be met", ACCEPT)
        }
        KubeReason::StatefulSetMaxUnavailable => (
            "A StatefulSet's `maxUnavailable` is ignored, as Kubernetes 1.34 does by default",
            ACCEPT,
        ),
        KubeReason::UnknownStorageClass => (
            "The StorageClass or its provisioner is unknown, so volumes are assumed to stay in their zone",
            "add the StorageClass, or pass --volumes zone, node or shared",
        ),
        KubeReason::UnknownClaim => (
            "A PersistentVolumeClaim is not in the input, and is assumed to work on any node",
            "add the claim and its StorageClass",
        ),
        KubeReason::QuotaUsedByUnlistedPods => (
            "The dump shows more of a ResourceQuota in use than the pods of the input need",
            "add the pods of its namespace to the dump",
        ),
    };
    Wording { reason: reason.to_owned(), help: help.to_owned() }
}
