//! A node as it stands: its conditions, and the pods on it.

use std::sync::Arc;

use super::Undo;
use super::{Cluster, Indexes, NodeId, PodId, TemplateId};
use crate::kube::model::{Amount, Machine, Node, Resources, means_down};
use crate::meta::{Taint, Text};
use crate::platform::DeadNodes;

/// What events do to a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeConditions {
    pub taints: Vec<Taint>,
    pub cordoned: bool,
    /// Lost: it runs nothing, whatever a pod tolerates.
    pub failed: bool,
    /// It does not exist: no longer, or if it is `dormant`, not yet.
    pub deleted: bool,
    pub dormant: bool,
    /// A drain or a taint has evicted its finished Job pods.
    pub finished_pods_gone: bool,
}

impl NodeConditions {
    pub(super) fn as_given(node: &Node) -> Self {
        let taints = node.taints.iter().map(|taint| taint.value.clone()).collect();
        Self {
            taints,
            cordoned: node.cordon.is_some(),
            failed: false,
            deleted: false,
            dormant: false,
            finished_pods_gone: false,
        }
    }
}

/// What some pods take up together.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub requests: Resources,
    /// CPU and memory as `NodeResourcesFit` scores them.
    pub scored: (Amount, Amount),
    pub pods: Amount,
}

impl Usage {
    pub fn get(&self, name: &str) -> Amount {
        if name == Resources::PODS { self.pods } else { self.requests.get(name) }
    }

    pub fn add(&mut self, other: &Self, sign: i32) {
        self.requests.add(&other.requests, sign);
        self.scored.0 += other.scored.0 * Amount::from(sign);
        self.scored.1 += other.scored.1 * Amount::from(sign);
        self.pods += other.pods * Amount::from(sign);
    }
}

#[derive(Clone, Debug)]
pub struct NodeState {
    pub spec: Arc<Node>,
    pub conditions: NodeConditions,
    pub usage: Usage,
    /// Sorted.
    pub pods: Vec<PodId>,
    /// `Some` for a node that its pool adds after the start.
    pub template: Option<TemplateId>,
}

impl NodeState {
    pub(super) fn new(spec: Arc<Node>) -> Self {
        Self {
            conditions: NodeConditions::as_given(&spec),
            spec,
            usage: Usage::default(),
            pods: Vec::new(),
            template: None,
        }
    }

    pub(super) fn dormant(spec: Node, template: Option<TemplateId>) -> Self {
        let mut slot = Self { template, ..Self::new(spec.into()) };
        (slot.conditions.deleted, slot.conditions.dormant) = (true, true);
        slot
    }

    pub fn name(&self) -> &Text {
        &self.spec.name
    }

    /// Whether an event has failed it, or the input shows that it is not ready.
    pub fn is_down(&self) -> bool {
        self.conditions.taints.iter().any(means_down)
    }

    pub fn is_given_down(&self) -> bool {
        self.spec.is_down()
    }

    pub fn exists(&self) -> bool {
        !self.conditions.deleted
    }
}

impl Cluster {
    /// Those that have failed, or that the input shows as not ready.
    pub fn down_nodes(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.index.down.iter().copied()
    }

    /// Whether the Node stays in the cluster when its machine dies, because nothing removes it.
    pub fn dead_node_stays(&self, node: NodeId) -> bool {
        let by_machine = self.nodes[node].spec.machine == Machine::Own
            && self.pool_of(node).is_none_or(|pool| pool.spec.max.is_none());
        self.objects.dead_nodes.map_or(by_machine, |told| told == DeadNodes::Stay)
    }

    /// Whether it would be removed only because nothing shows what its machine is.
    pub fn is_assumed_removed(&self, node: NodeId) -> bool {
        self.nodes[node].spec.machine == Machine::Unreported && self.objects.dead_nodes.is_none()
    }

    /// Changes a node's conditions, and tells the scheduler and the DaemonSets.
    pub fn mark_node(&mut self, node: NodeId, change: impl FnOnce(&mut NodeConditions)) {
        let mut conditions = self.nodes[node].conditions.clone();
        change(&mut conditions);
        let old = self.set_conditions(node, conditions);
        self.history.record(|| Undo::NodeConditions(node, old));
        self.work_queue.freed = true;
        self.work_queue.daemon_nodes.extend(self.daemon_sets.iter().map(|&set| (set, node)));
    }

    pub(super) fn set_conditions(
        &mut self,
        node: NodeId,
        conditions: NodeConditions,
    ) -> NodeConditions {
        self.count_in_pool(node, -1);
        let old = std::mem::replace(&mut self.nodes[node].conditions, conditions);
        self.count_in_pool(node, 1);
        if old.deleted != self.nodes[node].conditions.deleted {
            Arc::make_mut(&mut self.index.zones).recount(node, &self.nodes[node]);
        }
        self.index.index_conditions(node, &self.nodes[node]);
        if old.failed != self.nodes[node].conditions.failed {
            self.index.usage_log.push(node, self.nodes.len());
        }
        old
    }
}

impl Indexes {
    pub(super) fn index_conditions(&mut self, id: NodeId, node: &NodeState) {
        if node.exists() && node.is_down() {
            self.down.insert(id);
        } else {
            self.down.remove(&id);
        }
        if node.conditions == NodeConditions::as_given(&node.spec) {
            self.changed_nodes.remove(&id);
        } else {
            self.changed_nodes
                .insert(id, self.kinds_of_conditions.insert_full(node.conditions.clone()).0);
        }
    }
}
