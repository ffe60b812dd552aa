//! A workload as it stands: the replicas that it wants, and its revisions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Undo;
use super::daemon_nodes::DaemonNodes;
use super::{ClassId, Cluster, NodeId, PodId, PodState, Progress, WorkloadId};
use crate::kube::model::{
    Avoidance, Controller, ExperimentTemplate, REVISION_HASH, ROLLOUT_HASH, TEMPLATE_HASH,
    Template, Workload,
};
use crate::meta::{Labels, Located, ObjectName, Requirement, Text};

/// One version of a workload's template; for a Deployment, one ReplicaSet.
#[derive(Clone, Debug)]
pub struct Revision {
    pub number: u32,
    /// The value of the label that tells revisions apart; empty if its pods have none.
    pub hash: Text,
    pub template: Arc<Template>,
    /// How many pods its ReplicaSet wants. StatefulSets and DaemonSets do not use it.
    pub size: u32,
    /// The hash of the revision that a Rollout's strategy keeps these pods away from.
    pub avoids: Option<(Text, Located<Avoidance>)>,
    /// What a Rollout adds to the template's labels for the role that these pods now have.
    pub role_labels: Labels,
    /// It is no revision of its Rollout, but a copy that an experiment runs for one step.
    pub is_experiment: bool,
}

impl Revision {
    pub(super) fn new(number: u32, hash: Text, template: Arc<Template>) -> Self {
        let role_labels = Labels::default();
        Self { number, hash, template, size: 0, avoids: None, role_labels, is_experiment: false }
    }
}

#[derive(Clone, Debug)]
pub struct WorkloadState {
    pub spec: Arc<Workload>,
    /// Not used by DaemonSets.
    pub replicas: u32,
    /// The replicas for which the revisions were last sized; another number now means it was scaled.
    pub sized_for: u32,
    /// Older revisions that still matter, oldest first.
    pub old: Vec<Revision>,
    pub current: Revision,
    /// The input has only its pods, from which it was worked out.
    pub inferred: bool,
    /// For a controller of an unknown kind: the slot and class of each pod that it restores.
    pub restores: Arc<[(u32, ClassId)]>,
    pub deleted: bool,
    pub progress: Progress,
    /// It makes no pods for now: it waits for its turn, was created paused, or is a DaemonSet that Flagger scaled to zero.
    pub dormant: bool,
    /// That of `current`, once the workload is part of a cluster.
    pub(super) class: ClassId,
    /// How many revisions and pods it has numbered.
    pub(super) revisions_made: u32,
    pub(super) pods_made: u32,
    /// What its pods' names start with.
    pub(super) stem: Text,
}

impl WorkloadState {
    pub(super) fn new(spec: Arc<Workload>, replicas: u32) -> Self {
        let stem = spec.meta.name.name.clone();
        let current = Revision::new(0, format!("{stem}-0").into(), spec.template.clone());
        let (inferred, deleted) = (false, false);
        let old = Vec::new();
        Self {
            spec,
            replicas,
            sized_for: replicas,
            old,
            current,
            inferred,
            deleted,
            progress: Progress::Plain,
            dormant: false,
            restores: Arc::default(),
            class: ClassId::at(0),
            revisions_made: 1,
            pods_made: 0,
            stem,
        }
    }

    pub fn name(&self) -> &ObjectName {
        &self.spec.meta.name
    }

    /// Whether its pods come from one ReplicaSet for each revision, so that their sizes count.
    pub fn is_sized(&self) -> bool {
        matches!(self.spec.controller, Controller::Deployment { .. } | Controller::Rollout(_))
    }

    /// Oldest first, ending with the current one.
    pub fn revisions(&self) -> impl DoubleEndedIterator<Item = &Revision> {
        self.old.iter().chain([&self.current])
    }

    pub fn revisions_mut(&mut self) -> impl Iterator<Item = &mut Revision> {
        self.old.iter_mut().chain([&mut self.current])
    }

    pub fn pod_name(&self, number: u32) -> ObjectName {
        ObjectName::namespaced("pod", self.name().namespace(), format!("{}-{number}", self.stem))
    }

    /// Starts a revision with this template, as `kubectl rollout restart` does with the present one.
    pub fn start_revision(&mut self, template: Arc<Template>) {
        let number = self.revisions_made;
        self.revisions_made += 1;
        let revision = Revision::new(number, format!("{}-{number}", self.stem).into(), template);
        self.old.push(std::mem::replace(&mut self.current, revision));
    }

    /// Adds the ReplicaSet of one template of an experiment, as a copy of `original`.
    pub fn start_experiment(&mut self, original: &Revision, template: &ExperimentTemplate) {
        let number = self.revisions_made;
        self.revisions_made += 1;
        self.old.push(Revision {
            number,
            hash: format!("{}-{}-{number}", self.stem, template.name).into(),
            size: template.replicas,
            role_labels: original.role_labels.merged(&template.labels),
            is_experiment: true,
            ..original.clone()
        });
    }

    /// Takes on a new spec. A changed template starts a revision, or goes back to an old one that is equal.
    pub fn adopt_spec(&mut self, spec: Arc<Workload>) {
        if !spec.template.same_revision(&self.spec.template) {
            match self
                .old
                .iter()
                .rposition(|old| !old.is_experiment && old.template.same_revision(&spec.template))
            {
                Some(at) => {
                    let earlier = self.old.remove(at);
                    self.old.push(std::mem::replace(&mut self.current, earlier));
                }
                None => self.start_revision(spec.template.clone()),
            }
        }
        self.current.template = spec.template.clone();
        self.replicas = spec.replicas.map_or(self.replicas, |written| written.value);
        self.spec = spec;
    }

    /// As Flagger does it.
    pub fn scale_to_zero(&mut self) {
        (self.replicas, self.dormant) = (0, self.spec.is_daemon_set());
    }

    /// The label that its controller adds to tell revisions apart.
    pub fn revision_label(&self) -> Option<&'static str> {
        match self.spec.controller {
            Controller::Deployment { .. } => Some(TEMPLATE_HASH),
            Controller::Rollout(_) => Some(ROLLOUT_HASH),
            Controller::StatefulSet(_) | Controller::DaemonSet { .. } => Some(REVISION_HASH),
            Controller::ReplicaSet => None,
        }
    }

    /// The selector of the ReplicaSet or StatefulSet that directly controls the pods of a revision.
    pub(super) fn owner_selector(&self, hash: &Text) -> Vec<Requirement> {
        let written = self.spec.selector.requirements.iter().map(|rule| rule.value.clone());
        let key = self.revision_label().filter(|_| self.is_sized() && !hash.is_empty());
        let revision = key.map(|key| Requirement::equals(key.into(), hash.clone()));
        let has_default_spread = matches!(
            &*self.name().kind,
            "deployment" | "rollout" | "replicaset" | "replicationcontroller" | "statefulset"
        );
        if has_default_spread { written.chain(revision).collect() } else { Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Headcount {
    pub running: u32,
    /// Of those that run.
    pub ready: u32,
    pub pending: u32,
    /// Bound, but not running, as on a dead node.
    pub stopped: u32,
}

impl Headcount {
    pub fn total(self) -> u32 {
        self.running + self.pending + self.stopped
    }
}

/// A workload's pods.
#[derive(Clone, Debug, Default)]
pub(super) struct OwnedPods {
    /// Each with its slot.
    pub pods: BTreeSet<(u32, PodId)>,
    by_revision: BTreeMap<u32, Headcount>,
    /// Empty but for a DaemonSet.
    daemon_nodes: DaemonNodes,
}

impl OwnedPods {
    /// To be called when a DaemonSet's pod has been entered or taken out. `all` are the cluster's pods.
    pub fn note_daemon_node(&mut self, slot: u32, all: &[PodState]) {
        let pods = in_slot(&self.pods, slot).map(|pod| &all[pod.index()]);
        self.daemon_nodes.set(NodeId::at(slot as usize), pods);
    }

    pub fn count(&mut self, revision: u32, pod: &PodState, sign: i32) {
        let heads = self.by_revision.entry(revision).or_default();
        heads.ready = heads.ready.saturating_add_signed(sign * i32::from(pod.is_ready()));
        let count = match (pod.is_running(), pod.is_bound()) {
            (true, _) => &mut heads.running,
            (_, true) => &mut heads.stopped,
            _ => &mut heads.pending,
        };
        *count = count.saturating_add_signed(sign);
    }
}

fn in_slot(pods: &BTreeSet<(u32, PodId)>, slot: u32) -> impl Iterator<Item = PodId> {
    pods.range((slot, PodId::at(0))..=(slot, PodId::at(u32::MAX as usize))).map(|&(_, pod)| pod)
}

impl Cluster {
    /// Changes a workload, and has its controller look at it.
    pub fn update_workload(&mut self, id: WorkloadId, change: impl FnOnce(&mut WorkloadState)) {
        self.history.record(|| Undo::Workload(id, Box::new(self.workloads[id].clone())));
        change(&mut self.workloads[id]);
        self.work_queue.workloads.insert(id);
        self.refresh_current_class(id);
    }

    /// The number that ends the name of the workload's next pod. Names of the input are passed over.
    pub fn next_pod_number(&mut self, id: WorkloadId) -> u32 {
        let state = &mut self.workloads[id];
        self.history.record(|| Undo::PodsMade(id, state.pods_made));
        loop {
            state.pods_made += 1;
            if self.objects.pods.is_empty()
                || self.objects.pods.get(&state.pod_name(state.pods_made)).is_none()
            {
                return state.pods_made;
            }
        }
    }

    /// The workload's pods that exist, by slot and then by age.
    pub fn pods_of(&self, id: WorkloadId) -> impl DoubleEndedIterator<Item = PodId> {
        self.index.owned_pods[id.index()].pods.iter().map(|&(_, pod)| pod)
    }

    /// One of the current revision, if any of those is pending.
    pub fn first_pending(&self, id: WorkloadId) -> Option<PodId> {
        self.pods_of(id)
            .filter(|&pod| !self.pods[pod].is_bound())
            .min_by_key(|&pod| self.is_outdated(pod))
    }

    /// Whether its workload has a later revision than the one that the pod was made from.
    pub fn is_outdated(&self, pod: PodId) -> bool {
        self.pods[pod]
            .member
            .is_some_and(|member| member.revision != self.workloads[member.workload].current.number)
    }

    pub fn pods_in_slot(&self, id: WorkloadId, slot: u32) -> impl Iterator<Item = PodId> {
        in_slot(&self.index.owned_pods[id.index()].pods, slot)
    }

    pub fn daemon_nodes(&self, id: WorkloadId) -> &DaemonNodes {
        &self.index.owned_pods[id.index()].daemon_nodes
    }

    /// The workload's pods of every revision.
    pub fn headcount(&self, id: WorkloadId) -> Headcount {
        let revisions = self.index.owned_pods[id.index()].by_revision.values();
        revisions.fold(Headcount::default(), |sum, heads| Headcount {
            running: sum.running + heads.running,
            pending: sum.pending + heads.pending,
            ready: sum.ready + heads.ready,
            stopped: sum.stopped + heads.stopped,
        })
    }

    pub fn revision_headcount(&self, id: WorkloadId, revision: &Revision) -> Headcount {
        self.index.owned_pods[id.index()]
            .by_revision
            .get(&revision.number)
            .copied()
            .unwrap_or_default()
    }
}
