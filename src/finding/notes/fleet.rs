//! Notes about KubeFleet.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FleetNote {
    NoStatus,
    NamespacesNotCollected,
    BeingDeleted,
    BindingWithoutPlacement,
    NoFailover,
    JudgedByUptime,
    OnOneCluster,
    NoUpdateInPlace,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FleetReason {
    NoMemberClusters,
    ClusterNotInInput,
    NoProperties,
    NamespaceLabelsUnknown,
    NamespacesHidden,
    NamespacePlacementUnchecked,
    ExternalStrategy,
    ReportDiff,
    OverrideDeletes,
    NewerApi,
    UnknownField(String),
}
