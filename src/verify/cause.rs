//! The rule or shortage behind a loss, as plain data. `report::cause` has the words.

use crate::finding::Diagnosis;
use crate::source::Span;

/// It names no failed node, so that alike losses share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Kube(KubeCause),
    Dependency(Box<DependencyCause>),
    /// Why Nodes stay down with their guests, as a clause, and what follows on Kubernetes.
    GuestsDown {
        why: String,
        then: Box<Cause>,
    },
    /// In the words of a platform that has no type for it: a clause, and the lines behind it.
    Worded {
        summary: String,
        places: Vec<(Span, String)>,
    },
}

/// One service cannot serve without another. Both go by their ids.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dependency {
    pub service: String,
    pub on: String,
    pub span: Span,
}

impl Dependency {
    pub const KEY: &str = "ha-rules/depends-on";
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DependencyCause {
    /// The first is on the service that is out by itself, and the last is of the one explained.
    pub chain: Vec<Dependency>,
    /// False if they are only interrupted.
    pub is_down: bool,
    /// Why the first is out. `None` for a single member that restarts.
    pub root: Option<Cause>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KubeCause {
    /// A pod is pending. `old_pods_stay` is the strategy, if a rollout waits for it.
    NoNode {
        diagnosis: Diagnosis,
        old_pods_stay: Option<Span>,
    },
    /// The PDB allows no more evictions until a pending pod runs.
    PdbWaits(PdbRef, Diagnosis),
    PdbAllowsNoEviction(PdbRef),
    SeveralPdbs(Vec<PdbRef>),
    /// A fail-closed webhook has no backend left.
    WebhookDown {
        name: String,
        span: Span,
    },
    /// All pods of a workload were on the nodes that failed.
    NotSpread,
    /// A drain evicts all its pods at once.
    NoPdb,
    OldPodsStopFirst,
    /// A pod of no controller was preempted.
    Preempted,
    /// The controller creates no more pods, for the reason that `simulate` gives.
    NoMorePods(Option<String>),
    /// It needs this many pods, and has fewer replicas.
    NeedAboveReplicas {
        needed: u32,
        span: Option<Span>,
    },
    StaysOnNode,
    /// Nothing replaces its pods.
    ControlPlaneDown,
    /// Of the control plane itself.
    EtcdLost,
    ApiServersLost,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PdbRef {
    pub id: String,
    pub name_span: Span,
    /// As it is written: `maxUnavailable: 1`.
    pub limit: Option<(Span, String)>,
}

impl Cause {
    /// Whether it would be the same on any number of nodes.
    pub fn ignores_nodes(&self) -> bool {
        use KubeCause::{NeedAboveReplicas, OldPodsStopFirst, PdbAllowsNoEviction, SeveralPdbs};
        matches!(
            self,
            Self::Kube(
                PdbAllowsNoEviction(_)
                    | SeveralPdbs(_)
                    | OldPodsStopFirst
                    | NeedAboveReplicas { .. }
            )
        )
    }

    pub fn spans_mut(&mut self) -> Vec<&mut Span> {
        let cause = match self {
            Self::Kube(cause) => cause,
            Self::GuestsDown { then, .. } => return then.spans_mut(),
            Self::Dependency(cause) => {
                let root = cause.root.iter_mut().flat_map(Cause::spans_mut);
                return root.chain(cause.chain.iter_mut().map(|it| &mut it.span)).collect();
            }
            Self::Worded { places, .. } => {
                return places.iter_mut().map(|(span, _)| span).collect();
            }
        };
        match cause {
            KubeCause::NoNode { diagnosis, old_pods_stay } => {
                diagnosis.spans_mut().into_iter().chain(old_pods_stay).collect()
            }
            KubeCause::PdbWaits(pdb, why) => {
                why.spans_mut().into_iter().chain(pdb.spans_mut()).collect()
            }
            KubeCause::PdbAllowsNoEviction(pdb) => pdb.spans_mut().collect(),
            KubeCause::SeveralPdbs(pdbs) => pdbs.iter_mut().flat_map(PdbRef::spans_mut).collect(),
            KubeCause::WebhookDown { span, .. } => vec![span],
            KubeCause::NeedAboveReplicas { span, .. } => span.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}

impl PdbRef {
    fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        [&mut self.name_span].into_iter().chain(self.limit.as_mut().map(|(span, _)| span))
    }
}
