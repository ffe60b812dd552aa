//! The classes of the pods that workloads make.

use std::sync::Arc;

use super::{AdmittedPod, ClassId, Cluster, Revision, WorkloadId};
use crate::kube::model::{Avoidance, Controller, Refusal, Template};
use crate::meta::{Labels, Text};

/// The labels that a StatefulSet gives each pod of its own.
pub(super) const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";
pub(super) const POD_INDEX: &str = "apps.kubernetes.io/pod-index";

/// A workload, a revision, an ordinal, and the revision that is avoided.
pub(super) type MadeKey = (WorkloadId, u32, Option<u32>, Option<(Text, Avoidance)>);

/// What makes the pods of a workload alike.
#[derive(Clone, Debug)]
pub(super) struct Made {
    template: Arc<Template>,
    hash: Text,
    role_labels: Labels,
    class: ClassId,
}

impl Cluster {
    /// The class of a new pod of the workload's current revision, apart from what its ordinal may add.
    pub fn current_class(&self, id: WorkloadId) -> ClassId {
        self.workloads[id].class
    }

    /// The class of the pod that it would make next, with what its ordinal adds.
    pub fn next_class(&mut self, id: WorkloadId) -> ClassId {
        let state = &self.workloads[id];
        let Controller::StatefulSet(set) = &state.spec.controller else { return state.class };
        let missing = (set.first_ordinal..).find(|&at| self.pods_in_slot(id, at).next().is_none());
        self.revision_class(id, &state.current.clone(), missing)
    }

    pub(super) fn refresh_current_class(&mut self, id: WorkloadId) {
        let revision = self.workloads[id].current.clone();
        self.workloads[id].class = self.revision_class(id, &revision, None);
    }

    /// The class of a new pod of this revision. A StatefulSet's pod has one of its own if its ordinal matters.
    pub fn revision_class(
        &mut self,
        id: WorkloadId,
        revision: &Revision,
        ordinal: Option<u32>,
    ) -> ClassId {
        let ordinal = ordinal.filter(|&ordinal| self.ordinal_matters(id, ordinal));
        let key = (
            id,
            revision.number,
            ordinal,
            revision.avoids.as_ref().map(|(hash, how)| (hash.clone(), how.value)),
        );
        // A rollback frees a revision's number for another template.
        let known = self.index.made.get(&key);
        if let Some(made) = known.filter(|made| {
            Arc::ptr_eq(&made.template, &revision.template)
                && made.hash == revision.hash
                && made.role_labels == revision.role_labels
        }) {
            return made.class;
        }
        let class = self.add_class(self.admitted_pod(id, revision, ordinal));
        self.index.made.insert(
            key,
            Made {
                template: revision.template.clone(),
                hash: revision.hash.clone(),
                role_labels: revision.role_labels.clone(),
                class,
            },
        );
        class
    }

    fn admitted_pod(
        &self,
        id: WorkloadId,
        revision: &Revision,
        ordinal: Option<u32>,
    ) -> AdmittedPod {
        let (workload, template) = (&self.workloads[id], &revision.template);
        let mut labels = template.labels.merged(&revision.role_labels);
        if let Some(key) = workload.revision_label().filter(|_| !revision.hash.is_empty()) {
            labels = labels.with(key, revision.hash.clone());
        }
        let mut claims = template.spec.claims.clone();
        if let Some(ordinal) = ordinal {
            labels = labels
                .with(POD_NAME, workload.pod_name(ordinal).name)
                .with(POD_INDEX, ordinal.to_string());
            let templates = workload.spec.claim_templates().iter();
            claims.extend(templates.map(|it| it.claim(&workload.name().name, ordinal)));
        }
        let namespace = workload.name().namespace();
        let spec = match &revision.avoids {
            Some((hash, how)) => template.spec.with(Arc::new(template.spec.avoiding(hash, *how))),
            None => template.spec.clone(),
        };
        let (spec, mut admitted) = self.objects.admit(&namespace, &labels, &spec);
        let invalid = workload.spec.argo().and_then(|rollout| rollout.invalid.clone());
        admitted.refusal = invalid.map(Refusal::InvalidRollout).or(admitted.refusal);
        AdmittedPod {
            namespace,
            labels,
            spec,
            claims,
            node: template.node.clone(),
            workload: Some(id),
            owner_selector: workload.owner_selector(&revision.hash),
            foreign_owner: false,
            daemon: workload.spec.is_daemon_set(),
            admitted,
        }
    }

    fn ordinal_matters(&mut self, id: WorkloadId, ordinal: u32) -> bool {
        let (spec, objects) = (self.workloads[id].spec.clone(), self.objects.clone());
        let namespace = spec.meta.name.namespace();
        [POD_NAME, POD_INDEX].iter().any(|key| self.index.selected_keys.contains(*key))
            || spec.claim_templates().iter().any(|template| {
                let claim = template.claim(&spec.meta.name.name, ordinal);
                objects.claim(&namespace, &claim).is_some()
                    || objects.bound_volume(&namespace, &claim).is_some()
                    || self.template_matters(&claim, &template.spec)
            })
    }
}
