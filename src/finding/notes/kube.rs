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
    CustomResourceNotDumped,
    SelectsByRole,
    OtherScheduler,
    SchedulingGates,
    GangScheduling,
    ResourceClaims,
    UnschedulableInDump,
    NoNodes,
    CapacityOutsidePools,
    NodesOutsidePools,
    SeveralClusters,
    NodesOutsideKarpenter,
    PoolUnknownUntilApply,
    PoolSizeUnknown,
    InstanceSizeUnknown,
    /// Nodes may or may not have the label whose values fail together.
    UnknownDomain(String),
    NodeNotListed,
    NodeSizeUnknown,
    /// Nodes that a kubelet reported came without any pod of `kube-system`.
    PartialDump,
    JobNotListed,
    DaemonSetNotListed,
    NamespaceNotListed,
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
    /// A new volume is tied to the value of this label.
    UnknownVolumeDomain(String),
    QuotaUsedByUnlistedPods,
    StorageQuota,
    EphemeralVolume,
}
