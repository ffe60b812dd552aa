//! Why a rollout or a release has come to a halt, and how certain that is.

use itertools::Itertools;

use super::obstacles::Obstacles;
use super::shared::while_jobs_run;
use super::solver::Solver;
use crate::finding::{Finding, Severity};
use crate::kube::possible::Possibility;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::simulation::waiting;
use crate::kube::state::{Cluster, PodId, WorkloadId};

pub struct Halt {
    pub obstacles: Obstacles,
    /// Whether it halts whatever the scheduler leaves to chance.
    pub certain: bool,
    ends_with_jobs: bool,
    story: Vec<String>,
}

impl Halt {
    /// The rollout of `id` waits for `pod`. The solver is asked unless it is `certain` already.
    pub fn of(
        cluster: &Cluster,
        id: WorkloadId,
        pod: PodId,
        solver: &mut Solver,
        certain: impl FnOnce(&Obstacles) -> bool,
    ) -> Self {
        let obstacles = Obstacles::of(cluster, pod);
        let certain =
            certain(&obstacles) || matches!(solver.ask(cluster, pod), Possibility::Impossible(..));
        let ends_with_jobs = fits_after_jobs(cluster, pod);
        Self { obstacles, certain, ends_with_jobs, story: waiting::of_rollout(cluster, id) }
    }

    /// Adds what waits for what, and makes the finding a warning unless the halt is certain.
    pub fn tell(&self, mut finding: Finding) -> Finding {
        finding.details.extend(self.story.iter().cloned());
        if self.ends_with_jobs {
            while_jobs_run(finding)
        } else if self.certain {
            finding
        } else {
            finding.severity(Severity::Warning).detail(
                "This is with the pods where `simulate` puts them. Placed otherwise, they might leave room.",
            )
        }
    }
}

/// Whether some node would take the pod, but for pods of Jobs. Only the input can have those.
fn fits_after_jobs(cluster: &Cluster, pod: PodId) -> bool {
    if cluster.objects().pods.is_empty() {
        return false;
    }
    let cycle_state = CycleState::new(cluster, PodInfo::of(cluster, pod));
    cluster.node_ids().any(|node| {
        let hosted = cluster.node(node).pods.iter().copied();
        let jobs = hosted.filter(|&other| cluster.pod(other).is_of_job()).collect_vec();
        !jobs.is_empty() && cycle_state.fits_without(node, &jobs)
    })
}

/// Whether every running pod is where the input puts it.
pub fn is_as_dumped(cluster: &Cluster) -> bool {
    cluster
        .pod_ids()
        .map(|pod| cluster.pod(pod))
        .all(|pod| pod.input().is_some() || !pod.is_running())
}
