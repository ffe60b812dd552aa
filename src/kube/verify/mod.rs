//! What `verify` needs of Kubernetes.

mod cause;
mod parts;
mod proof;
mod remedy;
mod replicas;
#[cfg(test)]
mod tests;
mod world;

use itertools::Itertools;

pub use self::remedy::Change as KubeChange;
pub use self::replicas::Replicas;
pub use self::world::KubeWorld;
use super::analysis::{Changes, Service};
use super::assumptions;
use super::model::Controller;
use super::state::Cluster;
use crate::finding::{Notes, VerifyNote};
use crate::sim::LookupError;
use crate::source::Sources;
use crate::verify::{self, PlatformResult, Question, Watcher};

pub fn run(
    cluster: Cluster,
    sources: &Sources,
    changes: &Changes,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<PlatformResult, LookupError> {
    let world = KubeWorld { cluster, sources, changes };
    assumptions::for_verify(&world.cluster, question, notes);
    note_exemptions(&world.cluster, question, notes);
    let result = verify::verify(&world, question, watcher, notes);
    assumptions::after_verify(&world.cluster, question, notes);
    assumptions::after_growth(world.cluster.objects(), &world.cluster.growth_log, notes);
    result
}

impl KubeWorld<'_> {
    /// Notes what the results on this cluster take for granted, and lets `grade` work them out.
    pub fn graded<T>(
        &self,
        question: &Question,
        notes: &mut Notes,
        grade: impl FnOnce(&Self, &mut Notes) -> T,
    ) -> T {
        assumptions::for_verify(&self.cluster, question, notes);
        // What goes with its node is listed in the answer itself.
        note_exemptions(&self.cluster, &Question { failures: 0, ..question.clone() }, notes);
        let grid = grade(self, notes);
        // With fewer than two domains, `impact` lets none fail.
        let domain = question.domain.clone().filter(|label| {
            let nodes = self.cluster.node_ids().chain(self.cluster.model_nodes());
            !nodes.filter_map(|id| self.cluster.node(id).spec.labels.get(label)).all_equal()
        });
        assumptions::after_verify(&self.cluster, &Question { domain, ..question.clone() }, notes);
        assumptions::after_growth(self.cluster.objects(), &self.cluster.growth_log, notes);
        grid
    }
}

fn note_exemptions(cluster: &Cluster, question: &Question, notes: &mut Notes) {
    let specs = || cluster.workload_ids().map(|id| &cluster.workload(id).spec);
    if question.failures > 0 {
        let daemons = specs().filter(|spec| spec.is_daemon_set()).map(|it| it.meta.name.clone());
        let alone =
            cluster.pod_ids().filter(|&pod| Service::owning(cluster, pod) == Service::Pod(pod));
        let names = daemons.chain(alone.map(|pod| cluster.pod_name(pod)));
        notes.about(VerifyNote::GoesWithItsNode, names);
    }
    if question.rollouts {
        let held = specs().filter(|spec| {
            !spec.rolls_by_itself() && !matches!(spec.controller, Controller::ReplicaSet)
        });
        notes.about(VerifyNote::NotRolledOut, held.map(|spec| &spec.meta.name));
    }
}
