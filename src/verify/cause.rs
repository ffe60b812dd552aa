//! The rule or shortage behind a loss, as plain data. `report::cause` has the words.

use crate::finding::Diagnosis;
use crate::source::Span;

/// It names no failed node, so that alike losses share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Kube(KubeCause),
    /// In the words of a platform that has no type for it: a clause, and the lines behind it.
    Worded {
        summary: String,
        places: Vec<(Span, String)>,
    },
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
    StaysOnNode,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PdbRef {
    pub id: String,
    pub name_span: Span,
    /// As it is written: `maxUnavailable: 1`.
    pub limit: Option<(Span, String)>,
}

impl Cause {
    pub fn spans_mut(&mut self) -> Vec<&mut Span> {
        let cause = match self {
            Self::Kube(cause) => cause,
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
            _ => Vec::new(),
        }
    }
}

impl PdbRef {
    fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        [&mut self.name_span].into_iter().chain(self.limit.as_mut().map(|(span, _)| span))
    }
}
