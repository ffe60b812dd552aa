//! Notes about Proxmox.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ProxmoxNote {
    ChecksNeedNodes,
    DroppingNeedsNodes,
    NodesFlagUnused,
    /// About the nodes.
    NodesFromFlag,
    /// About the nodes that the input puts guests on.
    GuestsOnUnknownNodes,
    NoResourceList,
    /// About the resources.
    RulesNameUnmanaged,
    OneVoteEach,
    /// About the nodes whose failure costs quorum, if there is no QDevice.
    QuorumWithoutCorosync,
    EveryStartCovered,
    NoSizes,
    /// About the services.
    ServicesWithoutProxmox,
    NoGuestConfigs,
    Disarmed,
    DiscardedLines,
    DiscardedLinesNotWritten,
    /// About the rules.
    DroppedRules,
    /// About the groups.
    GroupsMigrated,
    /// About the resources.
    MigrationTurnsFailbackOff,
    /// About the groups.
    UnusedGroups,
    AppliedFileMisread,
    ApplyLeavesNodes,
    /// About the resources.
    SearchRanOut,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ProxmoxReason {
    NoNodes,
    NoRules,
    UnknownUntilApply,
    UnknownGroup,
    IncompleteMerge,
    QuorumOption,
    UnknownPlace,
    UnknownIfRunning,
    MemberAssumedRunning,
    UnknownDependency,
    DependencyInService,
    SchedulerNeedsSizes,
    SchedulerNeedsUse,
    UnknownNodeSize,
    UnknownGuestSize,
    NoGuestConfig,
    UnknownStorage,
    UnknownMapping,
    UnknownMonitors,
    LocalFile,
}
