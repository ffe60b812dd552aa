//! Notes about Kubernetes.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KubeNote {
    NoNodesToSimulate,
    NoNodeSizes,
    AllNodesScored {
        sampling_from: usize,
    },
    PreferredLabelsUnknown,
    HookPods,
    JobsTakeNoRoom,
    KnownByPods,
    UnreadyPods,
    AutoscalerSetsReplicas,
    AutoscalerLoad,
    DeadNodeRemoved,
    /// The answer for some workloads rests on this pool getting a node.
    PoolGrows(String),
    NewNodeSizeUnknown,
    ZonesTakenFromNodes,
    KindClusterUnused,
    GoneForGood,
    EtcdNotListed,
    ForcedDrain,
    /// A manifest changes this field of an object in the dump.
    ImmutableFieldChanged(&'static str),
    SoftRulesNotListed,
    AffinityWithoutGroup,
    UnknownPriorityClass,
    UnknownRuntimeClass,
    StorageQuotaIgnored,
    UnknownClaim,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KubeReason {
    MayMakePods,
    UnexpectedShape,
    /// In the words of an operator's mapping.
    Operator {
        reason: String,
        help: String,
    },
    CustomResourceChanged,
    SelectsByRole,
    OtherScheduler,
    SchedulingGates,
    GangScheduling,
    ResourceClaims,
    UnschedulableInDump,
    NoNodes,
    CapacityOutsidePools,
    PoolUnknownUntilApply,
    PoolSizeUnknown,
    NodeNotListed,
    NodeSizeUnknown,
    /// Nodes that a kubelet reported came without any pod of `kube-system`.
    PartialDump,
    JobNotListed,
    PartnerNotListed,
    UnknownDependency,
    AmbiguousDependency,
    UnknownLabel(String),
    UnknownHostname,
    NumericToleration,
    DeviceResource,
    StatefulSetMaxUnavailable,
    UnknownStorageClass,
    UnknownClaim,
    QuotaUsedByUnlistedPods,
    StorageQuota,
    EphemeralVolume,
}
