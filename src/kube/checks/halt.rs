//! Why a rollout or a release has come to a halt, and how certain that is.

use super::obstacles::Obstacles;
use super::shared::while_jobs_run;
use super::solver::Solver;
use crate::finding::{Finding, Severity};
use crate::kube::possible::Possibility;
use crate::kube::simulation::waiting;
use crate::kube::state::{Cluster, PodId, WorkloadId};

pub struct Halt {
    pub obstacles: Obstacles,
    /// Whether it halts whatever the scheduler leaves to chance.
    pub certain: bool,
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
        Self { obstacles, certain, story: waiting::of_rollout(cluster, id) }
    }

    /// Adds what waits for what, and makes the finding a warning unless the halt is certain.
    pub fn tell(&self, mut finding: Finding) -> Finding {
        finding.details.extend(self.story.iter().cloned());
        if self.obstacles.end_with_jobs {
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

/// Whether every running pod is where the input puts it.
pub fn is_as_dumped(cluster: &Cluster) -> bool {
    cluster
        .pod_ids()
        .map(|pod| cluster.pod(pod))
        .all(|pod| pod.input().is_some() || !pod.is_running())
}
