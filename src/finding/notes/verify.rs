//! Notes about scenarios and proofs.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VerifyNote {
    /// About nodes.
    AlreadyDown,
    /// About the nodes that lack the label of `--domain`.
    InNoDomain {
        label: String,
    },
    /// About the nodes that lack the label of `impact`'s column `zone`.
    InNoZone {
        label: String,
    },
    /// About DaemonSets, and pods of no controller.
    GoesWithItsNode,
    /// About workloads that do not replace their pods by themselves.
    NotRolledOut,
    UptimeIgnoresQuorum,
    /// `--surge` was given for Proxmox.
    UpgradedInPlace,
    /// The input has this platform beside the one whose nodes `size` counts.
    NotSized {
        platform: &'static str,
    },
    /// An event of `--event` that was refused, blocked or stuck.
    EventNotDone {
        event: String,
        outcome: &'static str,
    },
    /// The question does not fit this platform, but fits another of the input.
    PlatformLeftOut {
        platform: &'static str,
        error: String,
    },
}
