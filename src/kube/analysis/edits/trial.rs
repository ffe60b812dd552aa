//! Tries edits by patching each object's text and reading it again, so that what was tried is
//! what `--fix` writes.

use std::sync::Arc;

use super::candidates::{Candidate, for_rollout};
use crate::edit::{self, Edit, Fix};
use crate::kube::analysis::{Analysis, start};
use crate::kube::controllers::{self, events};
use crate::kube::model::{Objects, Workload};
use crate::kube::operators::{Expansion, OperatedObjects};
use crate::kube::read;
use crate::kube::state::{Cluster, WorkloadId};
use crate::meta::TypeMeta;
use crate::platform::ReadContext;
use crate::sim::Seeded;
use crate::source::{Node, Sources};

/// The pods and nodes of all the clusters that one `lint` builds anew to try a fix.
const MOST_REBUILT: usize = 500_000;

/// Only the objects that the edits change. `None` if one cannot be patched, or is then invalid.
fn read_again(sources: &Sources, objects: &Objects, edits: &[Edit]) -> Option<Objects> {
    let edits = &OperatedObjects::new(objects).translate_edits(edits)?;
    let (mut change, mut is_valid) = (Objects::default(), true);
    let (context, read_context) = (&mut read::Context::default(), &mut ReadContext::default());
    let read = |_: &_, root: &Node| {
        is_valid &= TypeMeta::read(root).is_some_and(|kind| {
            read::object(root, kind, &mut change, context, read_context).is_ok()
        });
    };
    edit::read_edited(sources, edits, read).ok()?;
    Expansion::new(&change, objects).ok()?.add_to(&mut change);
    let is_read =
        change.operator_gaps.names().all(|name| objects.operator_gaps.get(name).is_some());
    (is_valid && is_read).then_some(change)
}

/// Whether the fix can be made, and leaves objects that can be read.
pub fn is_valid(sources: &Sources, objects: &Objects, fix: &Fix) -> bool {
    read_again(sources, objects, &fix.edits).is_some()
}

/// The input with the edits made.
pub fn edited(sources: &Sources, objects: &Objects, edits: &[Edit]) -> Option<Objects> {
    let (change, mut edited) = (read_again(sources, objects, edits)?, objects.clone());
    let names = change.names();
    let is_outdated = |name: &_| {
        objects.is_made_primary(name)
            && objects.release_of(name).is_some_and(|it| names.contains(&&it.canary.target.value))
    };
    edited.retain(|name| !is_outdated(name));
    edited.apply(&change);
    edited.derive_workloads(|name| names.contains(&name));
    Some(edited)
}

/// Finds fixes for stuck rollouts, within one allowance.
pub struct RolloutTrials<'a> {
    analysis: &'a Analysis<'a>,
    rebuilt: usize,
}

impl<'a> RolloutTrials<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        Self { analysis, rebuilt: 0 }
    }

    /// The first candidate with which the rollout finishes at this many `pods`.
    pub fn find(&mut self, id: WorkloadId, pods: u32) -> Option<Candidate> {
        let cluster = &self.analysis.settled;
        for_rollout(cluster, id, pods).into_iter().find(|candidate| {
            let finishes =
                match controllers::rolls_plainly(cluster, id) || is_lone_rollout(cluster, id) {
                    true => self.finishes_in_place(id, pods, &candidate.fix.edits),
                    false => self.finishes_anew(id, pods, &candidate.fix.edits),
                };
            finishes == Some(true)
        })
    }

    /// A new strategy or a looser rule moves no pod, so the settled cluster can stay.
    fn finishes_in_place(&self, id: WorkloadId, pods: u32, edits: &[Edit]) -> Option<bool> {
        let mut change = read_again(self.analysis.sources, &self.analysis.objects, edits)?;
        change.derive_workloads(|_| true);
        let edited = change.workloads.iter().next()?;
        Some(self.analysis.what_if(|cluster| {
            start::scale(cluster, id, pods);
            let controller = edited.controller.clone();
            let spec =
                Arc::new(Workload { controller, ..Workload::clone(&cluster.workload(id).spec) });
            cluster.update_workload(id, |state| state.spec = spec);
            if edited.argo().is_some() {
                correct_template(cluster, id, edited);
            }
            controllers::settle(cluster, &mut Seeded::default());
            events::rollout(cluster, id, &mut Seeded::default())
        }))
    }

    fn finishes_anew(&mut self, id: WorkloadId, pods: u32, edits: &[Edit]) -> Option<bool> {
        let Analysis { sources, objects, settled, .. } = self.analysis;
        (self.rebuilt < MOST_REBUILT).then_some(())?;
        self.rebuilt += settled.node_slots() + settled.pod_ids().count();
        let cluster = &mut Cluster::new(Arc::new(edited(sources, objects, edits)?)).ok()?;
        start::settle(cluster);
        let id = cluster.workload_named(settled.workload(id).name())?;
        start::scale(cluster, cluster.pair(id).map_or(id, |pair| pair.primary), pods);
        Some(events::rollout(cluster, id, &mut Seeded::default()))
    }
}

/// Whether it is an Argo Rollout at rest, which one object describes whole.
fn is_lone_rollout(cluster: &Cluster, id: WorkloadId) -> bool {
    let state = cluster.workload(id);
    state
        .spec
        .argo()
        .is_some_and(|rollout| rollout.referenced().is_none() && rollout.live.is_none())
        && state.old.is_empty()
}

/// As if the input had had this template all along. The pods of a dump keep their own rules.
fn correct_template(cluster: &mut Cluster, id: WorkloadId, edited: &Arc<Workload>) {
    cluster.update_workload(id, |state| {
        (state.spec, state.current.template) = (edited.clone(), edited.template.clone());
    });
    let made = cluster.pods_of(id).filter(|&pod| cluster.pod(pod).input().is_none());
    let (made, class) = (made.collect::<Vec<_>>(), cluster.current_class(id));
    made.into_iter().for_each(|pod| cluster.update_pod(pod, |pod| pod.class = class));
}
