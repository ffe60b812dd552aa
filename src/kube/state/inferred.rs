//! Workloads that a dump shows only through their pods.

use std::sync::Arc;

use itertools::Itertools;

use super::templates::{own_claims, template_of};
use super::{Cluster, PodId};
use crate::kube::model::{
    ClaimTemplate, Controller, Objects, Pod, REVISION_HASH, StatefulSet, Template, Workload,
};
use crate::meta::{Located, Metadata, ObjectName, Requirement, Selector};

/// The workload that wants just these pods, or for a Job as many as the Job says.
pub fn workload(name: &ObjectName, pods: &[&Pod], objects: &Objects) -> Option<Arc<Workload>> {
    let first = *pods.first()?;
    let staying = pods.iter().filter(|pod| !pod.meta.terminating).count() as u32;
    let (job, set) = (objects.jobs.get(name), stateful_set(name, pods));
    let is_restored = job.is_none() && set.is_none() && &*name.kind != "replicaset";
    let template = if is_restored { common_template(first, pods) } else { template_of(first) };
    let meta = job.map_or(&first.meta, |job| &job.meta);
    let replicas =
        job.map_or(if set.is_some() { pods.len() as u32 } else { staying }, |it| it.wanted);
    let labels = template.labels.without(REVISION_HASH);
    let rules = labels.iter().map(|(key, value)| Requirement::equals(key.clone(), value.clone()));
    let rules = rules.map(|rule| Located::new(rule, meta.span)).collect();
    Some(Arc::new(Workload {
        meta: Metadata { name: name.clone(), owner: None, terminating: false, ..meta.clone() },
        replicas: Some(Located::new(replicas, meta.span)),
        selector: Located::new(Selector::new(rules), meta.span),
        template: Arc::new(template),
        controller: set.map_or(Controller::ReplicaSet, Controller::StatefulSet),
        revision: None,
        update_revision: is_restored.then(|| name.name.clone()),
        live: None,
    }))
}

/// Whether its pods may all differ, so that each is restored as it was and not made from the template.
pub fn is_restored(workload: &Workload) -> bool {
    matches!(workload.controller, Controller::ReplicaSet)
        && !workload.is_job()
        && &*workload.meta.name.kind != "replicaset"
}

/// `None` with pods missing or an update under way, as there is no telling then what it wants.
fn stateful_set(name: &ObjectName, pods: &[&Pod]) -> Option<StatefulSet> {
    if &*name.kind != "statefulset"
        || !pods.iter().map(|pod| pod.meta.labels.get(REVISION_HASH)).all_equal()
    {
        return None;
    }
    let ordinals: Vec<_> = pods.iter().map(|pod| ordinal(pod, name)).collect::<Option<_>>()?;
    let (&first_ordinal, &last) = ordinals.iter().minmax().into_option()?;
    let claim_templates = own_claims(pods.first()?).map(ClaimTemplate::read_write_once).collect();
    (last - first_ordinal < pods.len() as u32).then(|| StatefulSet {
        first_ordinal,
        claim_templates,
        ..StatefulSet::default()
    })
}

/// The controller reads it into 32 signed bits, and disowns a pod whose number is larger.
pub fn ordinal(pod: &Pod, set: &ObjectName) -> Option<u32> {
    let digits = pod.meta.name.name.strip_prefix(&*set.name)?.strip_prefix('-')?;
    digits.parse::<i32>().ok()?.try_into().ok()
}

/// Only what holds for all the pods, so that no check blames one for the rules of another.
fn common_template(first: &Pod, pods: &[&Pod]) -> Template {
    let mut template = template_of(first);
    let spec = Arc::make_mut(&mut template.spec.value);
    macro_rules! keep_if_shared {
        ($($field:ident)*) => {$(
            if pods.iter().any(|pod| pod.spec.$field != spec.$field) {
                spec.$field = Default::default();
            }
        )*};
    }
    keep_if_shared!(node_selector node_affinity affinity anti_affinity spread host_ports requests claims);
    for (key, value) in first.meta.labels.iter() {
        if pods.iter().any(|pod| pod.meta.labels.get(key) != Some(value)) {
            template.labels.value = template.labels.without(key);
        }
    }
    template
}

impl Cluster {
    /// To be called once the pods of the input are added.
    pub(super) fn note_restored_pods(&mut self) {
        for id in self.workload_ids().collect_vec() {
            if is_restored(&self.workloads[id].spec) {
                let wanted = |pod: PodId| {
                    let pod = self.pod(pod);
                    Some((pod.member.filter(|_| !pod.terminating)?.slot, pod.class))
                };
                let restores = self.pods_of(id).filter_map(wanted).collect();
                self.workloads[id].restores = restores;
            }
        }
    }
}
