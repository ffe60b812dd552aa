//! The filter plugins of KubeFleet's default profile, in its order. The first refusal counts.

use super::property::{self, Abort};
use super::refusal::{Miss, Refusal};
use super::{Cycle, Namespace};
use crate::fleet::cluster::{Cluster, NamespaceReport};
use crate::fleet::hub::Member;
use crate::fleet::policy::Term;

impl<'a> Cycle<'a> {
    /// Every filter but spread, whose verdict changes from pick to pick.
    pub fn filter(&self, member: &'a Member) -> Result<Option<Refusal<'a>>, Abort> {
        let refusal = self.cluster_affinity(&member.spec)?;
        Ok(refusal
            .or_else(|| member.unfit().map(Refusal::Unfit))
            .or_else(|| self.report_without_namespace(member).map(Refusal::Namespace))
            .or_else(|| self.taints(&member.spec))
            .or_else(|| self.slot.holds(member.id).then_some(Refusal::Held)))
    }

    fn cluster_affinity(&self, cluster: &Cluster) -> Result<Option<Refusal<'a>>, Abort> {
        let terms = &self.slot.spec.policy.required;
        for term in terms {
            if first_miss(term, cluster)?.is_none() {
                return Ok(None);
            }
        }
        Ok((!terms.is_empty()).then_some(Refusal::Affinity(terms)))
    }

    /// Whether only its properties keep the cluster out of the affinity, and it has no status to
    /// give them.
    pub fn turns_on_unknown_property(&self, cluster: &Cluster) -> bool {
        let misses_property =
            |term: &Term| matches!(first_miss(term, cluster), Ok(Some(Miss::Property(_))));
        cluster.status.is_none()
            && matches!(self.cluster_affinity(cluster), Ok(Some(_)))
            && self.slot.spec.policy.required.iter().any(|term| misses_property(term))
    }

    /// The cluster's report, if it collects namespaces and is without the placement's.
    pub fn report_without_namespace(&self, member: &'a Member) -> Option<&'a NamespaceReport> {
        let namespace = self.slot.spec.namespace()?;
        let report = member.spec.namespaces()?;
        let is_brought = match self.namespace {
            Namespace::AsListed => false,
            Namespace::BroughtTo(clusters) => clusters.contains(member.id.index()),
            Namespace::Everywhere => true,
        };
        let is_listed = || report.listed.as_ref().is_some_and(|all| all.contains_key(namespace));
        (!is_brought && !is_listed()).then_some(report)
    }

    fn taints(&self, cluster: &'a Cluster) -> Option<Refusal<'a>> {
        let tolerations = &self.slot.spec.policy.tolerations;
        (cluster.taints.iter().flatten())
            .find(|taint| !tolerations.iter().any(|toleration| toleration.tolerates(taint)))
            .map(Refusal::Taint)
    }
}

/// The first condition of the term that the cluster fails. An absent property fails them all.
pub fn first_miss<'t>(term: &'t Term, cluster: &Cluster) -> Result<Option<Miss<'t>>, Abort> {
    let mut labels = term.labels.requirements.iter();
    if let Some(rule) = labels.find(|rule| !rule.matches(&cluster.meta.labels)) {
        return Ok(Some(Miss::Label(rule)));
    }
    for rule in &term.properties {
        let value = property::look_up(cluster, &rule.name, rule.span)?;
        if !value.is_some_and(|value| rule.accepts(value)) {
            return Ok(Some(Miss::Property(rule)));
        }
    }
    Ok(None)
}
