//! What `verify` needs of Kubernetes.

mod cause;
mod parts;
mod proof;
mod remedy;
#[cfg(test)]
mod tests;
mod trial;
mod world;

pub use trial::{Lost, Upset, trial};

use self::world::KubeWorld;
use super::assumptions::{self, about};
use super::model::Controller;
use super::state::Cluster;
use crate::finding::Notes;
use crate::sim::LookupError;
use crate::verify::{self, Claim, Question, Require, Watcher};

pub fn run(
    cluster: Cluster,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<Claim, LookupError> {
    let world = KubeWorld::new(cluster, question);
    let claim = verify::verify(&world, question, watcher, notes)?;
    assumptions::of_placement(&world.cluster, notes);
    assumptions::of_settling(&world.cluster, notes);
    note_exemptions(&world.cluster, question, notes);
    Ok(claim)
}

fn note_exemptions(cluster: &Cluster, question: &Question, notes: &mut Notes) {
    let specs = || cluster.workload_ids().map(|id| &cluster.workload(id).spec);
    if question.failures > 0 {
        let daemons = specs().filter(|spec| spec.is_daemon_set()).map(|it| it.meta.name.clone());
        let alone = cluster.pod_ids().filter(|&pod| cluster.pod(pod).member.is_none());
        about(
            notes,
            "DaemonSets, and pods that no controller of the input replaces, never count as lost in a failure",
            daemons.chain(alone.map(|pod| cluster.pod_name(pod))),
        );
    }
    if question.failures > 0 && question.require == Require::Recovery {
        about(
            notes,
            "A StatefulSet's pods on a failed node are taken to be force-deleted, without which a real cluster does not replace them",
            specs()
                .filter(|it| matches!(it.controller, Controller::StatefulSet(_)))
                .map(|it| &it.meta.name),
        );
    }
    if question.rollouts {
        let held = specs().filter(|spec| {
            !spec.rolls_by_itself() && !matches!(spec.controller, Controller::ReplicaSet)
        });
        about(
            notes,
            "A workload that is paused, partitioned or updated OnDelete is not rolled out",
            held.map(|spec| &spec.meta.name),
        );
    }
}
