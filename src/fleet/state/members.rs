//! The member clusters as they stand, through failures, changes and deletions.

use std::sync::Arc;

use crate::fleet::model::{Cluster, ClusterId, Fleet, Ineligible, Seconds};
use crate::meta::{Effect, Located, Object, Taint, Text};

#[derive(Clone)]
pub struct Member {
    pub id: ClusterId,
    pub spec: Arc<Cluster>,
    /// What is wrong by its status, or after a `fail` event.
    pub health_problem: Option<Located<Ineligible>>,
}

/// The taint that `kubectl fleet draincluster` adds.
pub fn cordon_taint() -> Taint {
    Taint { value: "cordon-value".into(), ..Taint::new("cordon-key", Effect::NoSchedule) }
}

impl Member {
    pub fn is_cordoned(&self) -> bool {
        self.spec.taints.iter().flatten().any(|taint| taint.value == cordon_taint())
    }

    /// Why the cluster is not eligible.
    pub fn ineligible(&self) -> Option<Located<Ineligible>> {
        let meta = &self.spec.meta;
        meta.terminating
            .then(|| Located::new(Ineligible::Leaving, meta.span))
            .or(self.health_problem)
    }
}

#[derive(Clone)]
pub struct Members<'f> {
    pub fleet: &'f Fleet,
    by_id: Vec<Option<Member>>,
}

impl<'f> Members<'f> {
    pub fn none_yet(fleet: &'f Fleet) -> Self {
        Self { fleet, by_id: vec![None; fleet.cluster_ids().len()] }
    }

    /// In order of name.
    pub fn iter(&self) -> impl Iterator<Item = &Member> + Clone {
        self.by_id.iter().flatten()
    }

    pub fn get(&self, id: ClusterId) -> Option<&Member> {
        self.by_id[id.index()].as_ref()
    }

    pub fn named(&self, name: &str) -> Option<&Member> {
        self.get(self.fleet.cluster_id(name)?)
    }

    /// Whether a placement may go on holding the cluster. Its health has no say in that.
    pub fn remains(&self, id: ClusterId) -> bool {
        self.get(id).is_some_and(|member| !member.spec.meta.terminating)
    }

    /// Creates or updates a cluster. Its health changes only if `cluster` has a status.
    pub fn put(&mut self, cluster: &Arc<Cluster>, now: Option<Seconds>) {
        let Some(id) = self.fleet.cluster_id(cluster.name()) else { return };
        let mut member =
            Member { id, spec: cluster.clone(), health_problem: cluster.health_problem(now) };
        if let Some(existing) = self.get(id) {
            member.spec = Arc::new(Cluster::clone(cluster).applied_over(&existing.spec));
            if cluster.status.is_none() {
                member.health_problem = existing.health_problem;
            }
        }
        self.by_id[id.index()] = Some(member);
    }

    pub fn is_up(&self, id: ClusterId) -> bool {
        self.get(id).is_some_and(|member| member.ineligible().is_none())
    }

    pub fn set_cordoned(&mut self, id: ClusterId, cordoned: bool) {
        let Some(member) = &mut self.by_id[id.index()] else { return };
        let cluster = Arc::make_mut(&mut member.spec);
        let cordon = Located::new(cordon_taint(), cluster.meta.span);
        let taints = cluster.taints.get_or_insert_default();
        taints.retain(|taint| *taint != cordon);
        taints.extend(cordoned.then_some(cordon));
    }

    pub fn remove(&mut self, id: ClusterId) {
        self.by_id[id.index()] = None;
    }

    pub fn set_healthy(&mut self, id: ClusterId, healthy: bool) {
        if let Some(member) = &mut self.by_id[id.index()] {
            member.health_problem =
                (!healthy).then(|| Located::new(Ineligible::Unhealthy, member.spec.meta.span));
        }
    }

    /// Removes the namespaces that a placement made, and now takes away, from the cluster's list.
    pub fn withdraw_namespaces(&mut self, id: ClusterId, is_selected: impl Fn(&Text) -> bool) {
        let Some(member) = &mut self.by_id[id.index()] else { return };
        let goes = |name: &Text, is_placed: bool| is_placed && is_selected(name);
        let listed = member.spec.namespaces().and_then(|report| report.listed.as_ref());
        if listed.is_some_and(|listed| listed.iter().any(|(name, &placed)| goes(name, placed)))
            && let Some(status) = &mut Arc::make_mut(&mut member.spec).status
            && let Some(report) = &mut Arc::make_mut(status).namespaces
            && let Some(listed) = &mut report.listed
        {
            listed.retain(|name, placed| !goes(name, *placed));
        }
    }
}
