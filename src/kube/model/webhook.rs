//! Admission webhooks, and which requests each is sent.

use crate::meta::{Located, Metadata, Object, ObjectName, Selector, Text};
use crate::source::Span;

/// The label that every namespace has.
pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

/// A MutatingWebhookConfiguration or ValidatingWebhookConfiguration.
#[derive(Clone, Debug)]
pub struct WebhookConfiguration {
    pub meta: Metadata,
    pub hooks: Vec<Webhook>,
}

impl Object for WebhookConfiguration {}

#[derive(Clone, Debug)]
pub struct Webhook {
    pub name: Located<Text>,
    /// `None` if it is called by URL.
    pub service: Option<Located<ObjectName>>,
    /// `failurePolicy: Fail`. Located at the name when left out.
    pub fails_closed: Located<bool>,
    /// The requests about pods that its rules match, each located at its rule.
    pub pod_requests: Vec<Located<PodRequest>>,
    pub cluster_requests: Vec<Located<ClusterRequest>>,
    /// Every resource that its rules name.
    pub resources: Vec<Text>,
    pub namespace_selector: Option<Located<Selector>>,
    pub object_selector: Option<Located<Selector>>,
    /// Where it has `matchConditions`, which are not evaluated.
    pub conditions: Option<Span>,
}

/// The requests whose refusal changes where pods run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodRequest {
    Create,
    /// The scheduler's request to put a pod on a node.
    Bind,
    Evict,
}

impl PodRequest {
    /// What a new pod needs in order to run.
    pub const TO_START: [Self; 2] = [Self::Create, Self::Bind];
}

/// What kubelets and the control plane must be able to write, for any pod to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterRequest {
    Node,
    Lease,
}

/// An answer that may depend on what the input leaves out. The least of several is their "and".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Truth {
    fn from(known: bool) -> Self {
        if known { Self::Yes } else { Self::No }
    }
}

impl Webhook {
    /// The rule that matches this request, if one does.
    pub fn rule_for(&self, request: PodRequest) -> Option<Span> {
        self.pod_requests.iter().find(|rule| rule.value == request).map(|rule| rule.span)
    }
}
