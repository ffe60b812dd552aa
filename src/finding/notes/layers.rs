//! Notes about Kubernetes Nodes that are Proxmox guests.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LayersNote {
    /// How many of all `nodes` are guests, by each sign.
    Joined {
        nodes: usize,
        by_provider_id: usize,
        by_uuid: usize,
        by_name: usize,
    },
    /// About the Nodes.
    NotGuests,
    /// About the Nodes.
    NoProxmoxInput,
    /// About the Nodes, each with both hosts.
    StaleLabel {
        key: String,
    },
    SizedOnHosts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LayersReason {
    GuestNotListed,
    SeveralGuests,
    SharedGuest,
    SignsDisagree,
    HostUnknown,
    GuestStopped,
    /// `size` cannot know on which hosts the nodes that it adds would run.
    HostsOfNewNodes,
}
