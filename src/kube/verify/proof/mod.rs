//! Proves by counting that no tie or order can lose anything.
//!
//! The argument is an induction over the scheduler's attempts. Until one fails nothing is
//! preempted, and the controllers do what they did in the `rehearsal`. So a pod is either where the
//! input has it or may be anywhere (`scene`), and `place` shows that the next attempt succeeds too.

mod crowd;
mod domains;
mod flock;
mod goals;
mod limits;
mod mass;
mod place;
mod refuge;
mod rehearsal;
mod scene;

use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::flock::{FlockId, Flocks, Stir};
use self::goals::Goal;
use self::mass::Mass;
use self::scene::{Plot, Scene};
use crate::kube::controllers;
use crate::kube::model::{Controller, Strategy};
use crate::kube::state::{Cluster, NodeId, WorkloadId};
use crate::meta::ObjectName;
use crate::verify::{Proof, Question, Require, ScenarioKind, Trial};

/// The most steps that one argument about all flocks may take. Past it, the rest are in doubt.
const MOST_STEPS: u64 = 200_000_000;

/// Proves nothing unless it can prove that the input settles whole.
pub struct Counting<'a> {
    question: &'a Question,
    rollouts: &'a [WorkloadId],
    grounds: Option<Grounds>,
    /// The first that is not shown to get its pods as the input settles.
    doubted_workload: Option<ObjectName>,
    steps: u64,
}

struct Grounds {
    flocks: Flocks,
    /// Of the pods that may be anywhere once the input has settled.
    loose: Mass,
    /// By goal and number of nodes that go.
    doubts: Mutex<FxHashMap<(Goal, usize), Arc<Doubts>>>,
}

/// The flocks that are not shown to be safe whichever nodes go.
struct Doubts {
    /// Sorted.
    all: Vec<FlockId>,
    /// Those that may have a pod on any node.
    loose: Vec<FlockId>,
}

impl<'a> Counting<'a> {
    pub fn new(cluster: &Cluster, question: &'a Question, rollouts: &'a [WorkloadId]) -> Self {
        let present = rollouts.iter().copied().filter(|&id| !cluster.workload(id).deleted);
        let mut steps = 200 + cluster.node_slots() as u64;
        let mut doubted_workload = None;
        let grounds = rehearsal::flocks(cluster, &present.collect_vec()).and_then(|flocks| {
            let mut loose = Mass::default();
            flocks.all.iter().for_each(|flock| loose.add(&flock.mass, flock.loose.into()));
            let scene = Scene::new(&flocks, Plot::Settling, &loose);
            let is_placed = |&at: &FlockId| scene.steps.get() < MOST_STEPS && scene.places(at);
            let doubted = (0..flocks.all.len()).find(|at| !is_placed(at));
            let workload = doubted.and_then(|at| flocks.all[at].workload);
            doubted_workload = workload.map(|id| cluster.workload(id).name().clone());
            let pods: u64 = flocks.all.iter().map(|flock| u64::from(flock.size)).sum();
            steps += scene.steps.get() + pods * if rollouts.is_empty() { 8 } else { 32 };
            doubted.is_none().then(|| Grounds { flocks, loose, doubts: Mutex::default() })
        });
        Self { question, rollouts, grounds, doubted_workload, steps }
    }

    fn goal(&self) -> Goal {
        match self.question.require {
            Require::Recovery => Goal::Recovery,
            Require::Uptime => Goal::Uptime,
        }
    }
}

/// The cluster with every class that its pods can come to have, if it can settle whole.
pub fn with_every_class(cluster: &Cluster) -> Option<Cluster> {
    rehearsal::flocks(cluster, &[]).map(|flocks| flocks.cluster)
}

impl Proof for Counting<'_> {
    fn covers_all(&self, kind: ScenarioKind) -> bool {
        let Some(grounds) = &self.grounds else { return false };
        match kind {
            ScenarioKind::Settling => true,
            ScenarioKind::Rollout => self.rollouts.iter().all(|&id| grounds.rolls_out(id, &mut 0)),
            ScenarioKind::Drain => grounds.holds_anywhere(Goal::Eviction, 1),
            _ => {
                self.question.domain.is_none()
                    && grounds.holds_anywhere(self.goal(), kind.failures())
            }
        }
    }

    fn covers(&self, trial: &Trial, steps: &mut u64) -> bool {
        let Some(grounds) = &self.grounds else { return false };
        match trial {
            Trial::Settle => true,
            Trial::Rollout(at) => grounds.rolls_out(self.rollouts[*at], steps),
            Trial::Drain(node) => {
                grounds.holds(Goal::Eviction, Plot::Drain(&NodeId::at(*node)), 1, steps)
            }
            Trial::Fail(nodes) => {
                let nodes = nodes.iter().copied().map(NodeId::at).collect_vec();
                // Domains come in many sizes, and an argument for each would cost more than it saves.
                let size = if self.question.domain.is_none() { nodes.len() } else { 0 };
                grounds.holds(self.goal(), Plot::Failure(&nodes), size, steps)
            }
        }
    }

    fn doubt(&self) -> Option<String> {
        self.doubted_workload.as_ref().map(|name| {
            format!(
                "Counting, which cannot use scores, does not rule out that other pods take every \
                 node of {name}. A dump with the running pods leaves far less to chance."
            )
        })
    }

    fn steps(&self) -> u64 {
        self.steps
    }
}

impl Grounds {
    fn scene<'a>(&'a self, plot: Plot<'a>) -> Scene<'a> {
        Scene::new(&self.flocks, plot, &self.loose)
    }

    /// With no nodes, every flock is in doubt.
    fn doubts(&self, goal: Goal, nodes: usize) -> Arc<Doubts> {
        let mut known = self.doubts.lock().unwrap_or_else(PoisonError::into_inner);
        let doubts = known.entry((goal, nodes)).or_insert_with(|| {
            let scene = self.scene(Plot::Anywhere(nodes as u32));
            let is_safe = |at| nodes > 0 && scene.steps.get() < MOST_STEPS && scene.meets(goal, at);
            let all = (0..self.flocks.all.len()).filter(|&at| !is_safe(at)).collect_vec();
            let loose = all.iter().copied().filter(|&at| self.flocks.all[at].loose > 0).collect();
            Arc::new(Doubts { all, loose })
        });
        doubts.clone()
    }

    fn holds_anywhere(&self, goal: Goal, nodes: usize) -> bool {
        self.doubts(goal, nodes).all.is_empty()
            && (goal == Goal::Uptime || self.scene(Plot::Anywhere(nodes as u32)).webhooks_answer())
    }

    fn holds(&self, goal: Goal, plot: Plot, nodes: usize, steps: &mut u64) -> bool {
        let (scene, doubts) = (self.scene(plot), self.doubts(goal, nodes));
        let residents = scene.outage().iter().flat_map(|it| &self.flocks.residents[it.index()]);
        scene.spend(residents.clone().count());
        let struck = residents.filter(|at| doubts.all.binary_search(at).is_ok());
        let holds = (goal == Goal::Uptime || scene.webhooks_answer())
            && struck
                .chain(&doubts.loose)
                .unique()
                .all(|&at| scene.steps.get() < MOST_STEPS && scene.meets(goal, at));
        *steps += scene.steps.get();
        holds
    }

    fn rolls_out(&self, id: WorkloadId, steps: &mut u64) -> bool {
        if self.flocks.cluster.workload(id).deleted {
            return true;
        }
        let Some(stirs) = self.flocks.rollouts.get(&id) else { return false };
        let at_rest = self.at_rest(id, stirs);
        let scene = self.scene(Plot::Rollout(at_rest.as_ref().map_or(stirs, |only| only)));
        let holds = stirs.iter().all(|&(at, _)| scene.places(at));
        *steps += scene.steps.get();
        holds
    }

    /// A rolling Deployment is stuck only once it has taken away all the old pods that it may.
    /// Attempts that fail before then do no harm, unless they preempt or a webhook runs out of pods.
    fn at_rest(&self, id: WorkloadId, stirs: &[(FlockId, Stir)]) -> Option<[(FlockId, Stir); 1]> {
        let (flocks, state) = (&self.flocks, self.flocks.cluster.workload(id));
        let ([(at, stir)], Controller::Deployment { strategy, .. }) =
            (stirs, &state.spec.controller)
        else {
            return None;
        };
        let Strategy::Rolling(rolling) = &strategy.value else { return None };
        let is_backend =
            flocks.biting_gates.iter().any(|it| flocks.matched(it.backends).contains(at));
        let is_harmless = controllers::rolls_plainly(&flocks.cluster, id)
            && !flocks.may_preempt(&stir.classes)
            && !is_backend;
        let pods =
            state.replicas + u32::from(rolling.deployment_limits(state.replicas).unavailable == 0);
        is_harmless.then(|| [(*at, Stir { pods: pods.min(stir.pods), ..stir.clone() })])
    }
}
