//! Nodes, and the rules by which a pod or a volume picks among them.

use super::{Amount, Resources};
use crate::meta::{Labels, Located, Object, Requirement, Taint, Text};
use crate::source::Span;

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const OS: &str = "kubernetes.io/os";

pub const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
pub const NOT_READY: &str = "node.kubernetes.io/not-ready";
pub const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

/// Room for everything: 64 PiB, or some seventy million million cores.
pub const UNLIMITED: Amount = 1 << 56;

#[derive(Clone, Debug)]
pub struct Node {
    pub name: Text,
    /// Where the name is written; `None` for a stand-in node, or one that a pool makes.
    pub span: Option<Span>,
    pub labels: Labels,
    /// Whether it is more than its manifest: from a dump, or a stand-in.
    pub live: bool,
    pub machine: Machine,
    pub identity: MachineIdentity,
    /// Where `spec.unschedulable` is true.
    pub cordon: Option<Span>,
    pub taints: Vec<Located<Taint>>,
    pub allocatable: Allocatable,
    /// Where its size is written.
    pub room_span: Option<Span>,
    /// Each name of each image that it has, with the size.
    pub images: Vec<(Text, Amount)>,
}

impl Node {
    /// A fresh node like this one: with its own name and hostname, and no images yet.
    pub fn copy_named(&self, name: Text) -> Self {
        let labels = self.labels.with(HOSTNAME, name.clone());
        Self { name, labels, images: Vec::new(), ..self.clone() }
    }
}

/// What tells which machine a Node runs on.
#[derive(Clone, Debug, Default)]
pub struct MachineIdentity {
    pub provider_id: Option<Text>,
    pub system_uuid: Option<Text>,
}

/// What the input shows of the machine behind a Node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    /// No kubelet reported it: someone wrote it, or it is a stand-in. It counts as a cloud's.
    Unreported,
    /// A managed cloud's, which removes the Node when the machine dies.
    Cloud,
    Own,
}

/// What a node can hold.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Allocatable {
    pub resources: Resources,
    pub pods: Amount,
    /// The amount of a resource that is not listed: none on a real node, no limit on a stand-in.
    pub unlisted: Amount,
}

impl Allocatable {
    pub fn unlimited() -> Self {
        let mut resources = Resources::default();
        (resources.cpu, resources.memory) = (UNLIMITED, UNLIMITED);
        Self { resources, pods: UNLIMITED, unlisted: UNLIMITED }
    }

    pub fn get(&self, name: &str) -> Amount {
        match name {
            Resources::PODS => self.pods,
            _ => self.resources.listed(name).unwrap_or(self.unlisted),
        }
    }

    pub fn set(&mut self, name: &str, amount: Amount) {
        match name {
            Resources::PODS => self.pods = amount,
            _ => self.resources.set(name, amount),
        }
    }
}

impl Node {
    /// Whether the input shows that it is not ready.
    pub fn is_down(&self) -> bool {
        self.taints.iter().any(|taint| means_down(taint))
    }
}

pub fn means_down(taint: &Taint) -> bool {
    matches!(&*taint.key, UNREACHABLE | NOT_READY)
}

impl Object for Node {
    /// A manifest keeps the node's size, and what it does not mention of a live node.
    fn applied_over(mut self, existing: &Self) -> Self {
        if self.room_span.is_none() {
            (self.allocatable, self.room_span) = (existing.allocatable.clone(), existing.room_span);
            self.images.clone_from(&existing.images);
        }
        if existing.live {
            self.live = true;
            self.machine = existing.machine;
            self.identity.clone_from(&existing.identity);
            self.labels = existing.labels.merged(&self.labels);
            self.cordon = self.cordon.or(existing.cordon);
            if self.taints.is_empty() {
                self.taints.clone_from(&existing.taints);
            }
        }
        self
    }
}

/// One of the `nodeSelectorTerms`: all its requirements must hold, and an empty one matches no node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeTerm {
    pub labels: Vec<Located<Requirement>>,
    /// `matchFields`, which can only be about `metadata.name`.
    pub names: Vec<Located<Requirement>>,
}

impl NodeTerm {
    pub fn matches(&self, node: &Node) -> bool {
        !(self.labels.is_empty() && self.names.is_empty())
            && self.labels.iter().all(|rule| rule.matches(&node.labels))
            && self.names.iter().all(|rule| rule.accepts(Some(&node.name)))
    }
}

/// Terms of which one must match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeSelector {
    pub terms: Vec<Located<NodeTerm>>,
}

impl NodeSelector {
    pub fn matches(&self, node: &Node) -> bool {
        self.terms.iter().any(|term| term.matches(node))
    }
}
