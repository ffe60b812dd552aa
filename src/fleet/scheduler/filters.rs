//! The filter plugins of KubeFleet's default profile, in its order. The first refusal counts.

use super::affinity::{Miss, first_miss};
use super::rejection::Rejection;
use super::{Cycle, Namespace};
use crate::fleet::model::{Cluster, NamespaceReport, Term};
use crate::fleet::state::{CycleError, Member};

impl<'a> Cycle<'a> {
    /// Every filter but spread, whose verdict changes from pick to pick.
    pub fn filter(&self, member: &'a Member) -> Result<Option<Rejection<'a>>, CycleError> {
        let refusal = self.cluster_affinity(&member.spec)?;
        Ok(refusal
            .or_else(|| member.ineligible().map(Rejection::Ineligible))
            .or_else(|| self.report_without_namespace(member).map(Rejection::Namespace))
            .or_else(|| self.taints(&member.spec))
            .or_else(|| self.placement.holds(member.id).then_some(Rejection::Held)))
    }

    fn cluster_affinity(&self, cluster: &Cluster) -> Result<Option<Rejection<'a>>, CycleError> {
        let terms = &self.placement.spec.policy.required;
        for term in terms {
            if first_miss(term, cluster)?.is_none() {
                return Ok(None);
            }
        }
        Ok((!terms.is_empty()).then_some(Rejection::Affinity(terms)))
    }

    /// Whether only its properties keep the cluster out of the affinity, and it has no status to
    /// give them.
    pub fn depends_on_unknown_property(&self, cluster: &Cluster) -> bool {
        let misses_property =
            |term: &Term| matches!(first_miss(term, cluster), Ok(Some(Miss::Property(_))));
        cluster.status.is_none()
            && matches!(self.cluster_affinity(cluster), Ok(Some(_)))
            && self.placement.spec.policy.required.iter().any(|term| misses_property(term))
    }

    /// The cluster's report, if it collects namespaces and is without the placement's.
    pub fn report_without_namespace(&self, member: &'a Member) -> Option<&'a NamespaceReport> {
        let namespace = self.placement.spec.namespace()?;
        let report = member.spec.namespaces()?;
        let is_brought = match self.namespace {
            Namespace::AsListed => false,
            Namespace::BroughtTo(clusters) => clusters.contains(member.id.index()),
            Namespace::Everywhere => true,
        };
        let is_listed = || report.listed.as_ref().is_some_and(|all| all.contains_key(namespace));
        (!is_brought && !is_listed()).then_some(report)
    }

    fn taints(&self, cluster: &'a Cluster) -> Option<Rejection<'a>> {
        let tolerations = &self.placement.spec.policy.tolerations;
        (cluster.taints.iter().flatten())
            .find(|taint| !tolerations.iter().any(|toleration| toleration.tolerates(taint)))
            .map(Rejection::Taint)
    }
}
