//! Notes about Kubernetes.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KubeNote {
    UnknownPriorityClass,
    UnknownRuntimeClass,
    UnknownClaim,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KubeReason {
    NumericToleration,
    DeviceResource,
    StatefulSetMaxUnavailable,
    UnknownStorageClass,
    UnknownClaim,
    QuotaUsedByUnlistedPods,
}
