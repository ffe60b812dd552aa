//! What the manager keeps for each node and resource, and the record of what it does.

use crate::proxmox::attachments::Attached;
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::Request;
use crate::proxmox::ids::{NodeId, ResourceId, RuleId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeState {
    pub up: bool,
    pub maintenance: bool,
    /// It is down, and the manager has fenced it for the sake of a resource there.
    pub fenced: bool,
    pub ends_maintenance_at_boot: bool,
}

impl NodeState {
    /// Whether the manager may put a resource there.
    pub fn is_online(self) -> bool {
        self.up && !self.maintenance
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// Ignored, or no HA resource. While it runs it still counts as load.
    Unmanaged {
        running: bool,
    },
    RequestStart,
    /// On its way to the node where it will start.
    RequestStartBalance {
        target: NodeId,
    },
    Started,
    Migrate {
        target: NodeId,
    },
    RequestStop,
    Stopped,
    Fence,
    Recovery,
    Freeze,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Service {
    pub state: State,
    /// `None` for a guest that is no HA resource.
    pub request: Option<Request>,
    /// `None` if the input does not say and no node could be assumed.
    pub node: Option<NodeId>,
    /// The node that it left for maintenance and returns to.
    pub maintenance_node: Option<NodeId>,
    /// The target of a migrate command that it has yet to act on.
    pub queued: Option<NodeId>,
    /// Started, but its node has yet to report whether the start worked.
    pub starting: bool,
    pub runs_while_disarmed: bool,
    /// The node that holds its local disks.
    pub disks_on: Option<NodeId>,
    /// The node that it runs on in the input. On any other it needs free memory.
    pub first_node: Option<NodeId>,
}

impl Service {
    /// As the input shows it. One that the manager has yet to take in starts where its guest is.
    pub fn given(cluster: &Cluster, resource: ResourceId) -> Self {
        let (id, declared) = (cluster.resource_name(resource), &cluster.declared);
        let node = cluster.given_node(resource).map(|(node, _)| node);
        let own = &cluster.resources[resource];
        let running = declared
            .guests
            .get(id)
            .and_then(|guest| guest.running)
            .unwrap_or(own.is_in_service && !own.is_managed());
        let state = State::Unmanaged { running: running && node.is_some() };
        let mut service = Self {
            state,
            request: None,
            node,
            maintenance_node: None,
            queued: None,
            starting: false,
            runs_while_disarmed: false,
            disks_on: node,
            first_node: None,
        };
        if let Some(status) = declared.services.get(id).filter(|_| node.is_some()) {
            let find = |name: &Option<String>| cluster.find_node(name.as_deref()?);
            service.maintenance_node = find(&status.maintenance_node);
            service.queued = find(&status.queued);
            service.state = match (status.state.as_str(), find(&status.target)) {
                ("migrate" | "relocate", Some(target)) => State::Migrate { target },
                ("request_start_balance", Some(target)) => State::RequestStartBalance { target },
                ("request_start" | "request_start_balance", _) => State::RequestStart,
                ("request_stop", _) => State::RequestStop,
                ("stopped" | "disabled", _) => State::Stopped,
                ("fence" | "recovery", _) => State::Recovery,
                ("freeze", _) => State::Freeze,
                ("error", _) => State::Error,
                _ => State::Started,
            };
        }
        service.set_request(cluster.resources[resource].request);
        service.first_node = node.filter(|_| service.should_run() || service.is_running());
        service
    }

    /// Changes what is asked for, which may take it into the manager's care or out of it.
    pub fn set_request(&mut self, request: Option<Request>) {
        self.request = request;
        let running = self.is_running();
        if matches!(request, None | Some(Request::Ignored)) {
            self.state = State::Unmanaged { running };
            self.maintenance_node = None;
        } else if !self.is_managed() {
            self.state = match (self.node, self.should_run(), running) {
                (Some(_), _, true) => State::Started,
                (Some(_), true, false) => State::RequestStart,
                (Some(_), false, false) => State::RequestStop,
                (None, ..) => State::Stopped,
            };
        }
    }

    /// The same under another numbering of the nodes, if it has a node that is still there.
    pub fn renumbered(&self, renumber: impl Fn(NodeId) -> Option<NodeId>) -> Option<Self> {
        let state = match self.state {
            State::Migrate { target } | State::RequestStartBalance { target } => {
                State::Migrate { target: renumber(target)? }
            }
            state => state,
        };
        let (node, maintenance_node) =
            (renumber(self.node?)?, self.maintenance_node.and_then(&renumber));
        let [disks_on, first_node] = [self.disks_on, self.first_node].map(|it| renumber(it?));
        let node = Some(node);
        Some(Self { state, node, maintenance_node, queued: None, disks_on, first_node, ..*self })
    }

    /// `None` while it has no node.
    pub fn attached<'a>(&self, cluster: &'a Cluster, id: ResourceId) -> Option<Attached<'a>> {
        Some(Attached::new(cluster, id, self.disks_on?))
    }

    pub fn freeze(&mut self) {
        let is_at_rest = matches!(
            self.state,
            State::Started | State::Stopped | State::RequestStart | State::RequestStop
        );
        if is_at_rest && self.node.is_some() {
            self.state = State::Freeze;
        }
    }

    /// Whether it is being recovered or moved, which disarming waits for.
    pub fn is_in_transit(&self) -> bool {
        self.node.is_some()
            && matches!(self.state, State::Fence | State::Recovery | State::Migrate { .. })
    }

    pub fn is_running(&self) -> bool {
        matches!(
            self.state,
            State::Started | State::Migrate { .. } | State::Unmanaged { running: true }
        )
    }

    pub fn is_managed(&self) -> bool {
        !matches!(self.state, State::Unmanaged { .. })
    }

    pub fn should_run(&self) -> bool {
        self.request == Some(Request::Started)
    }

    /// The node and the target that it occupies, online or not.
    pub fn occupied(&self) -> [Option<NodeId>; 2] {
        match self.state {
            State::Unmanaged { running: false } | State::RequestStart | State::Stopped => [None; 2],
            State::RequestStartBalance { target } => [None, Some(target)],
            State::Migrate { target } => [self.node, Some(target)],
            _ => [self.node, None],
        }
    }
}

/// One decision of the manager.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Move {
    pub resource: ResourceId,
    pub verb: Verb,
    pub from: Option<NodeId>,
    pub to: Option<NodeId>,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// Put on an assumed first node.
    Place,
    Start,
    Stop,
    Migrate,
    Recover,
    /// Moved to another node after a failed start.
    Relocate,
    FailStart,
    FailMigration,
}

/// Why a resource leaves its node, or why it gets its new one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Requested,
    Maintenance,
    BackFromMaintenance,
    NodeRule(RuleId),
    Apart {
        rule: RuleId,
        partner: ResourceId,
    },
    Together,
    Rebalance,
    /// Its attachment at this position is missing, or keeps it from migrating.
    Attachment(usize),
    NoCeph,
    /// Part of a placement that the solver found, where the input gives none.
    Solved,
    /// The best score among this many candidates.
    Score {
        candidates: usize,
    },
}
