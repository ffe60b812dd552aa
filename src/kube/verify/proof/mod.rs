//! Proves by counting that no tie or order can lose anything.
//!
//! The argument is an induction over the scheduler's attempts. Until one fails nothing is
//! preempted (but by a DaemonSet as the input settles), and the controllers do what they did in the `dry_run`. So a pod is either where the
//! input has it or may be anywhere (`state`), and `fit` shows that the next attempt succeeds too.

mod better_node;
mod demand;
mod domains;
mod dry_run;
mod features;
mod few_nodes;
mod fit;
mod goals;
mod groups;
mod limits;
mod ordinals;
mod quotas;
mod rivals;
mod state;
mod suitable;
mod upgrade;
mod volumes;

use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::demand::Demand;
use self::goals::Goal;
use self::groups::{GroupId, NewPods, PodGroups};
use self::state::{Disruption, ProofState};
use crate::kube::analysis::{control_plane, lookup};
use crate::kube::controllers::{self, node_lifecycle};
use crate::kube::model::{Controller, Strategy};
use crate::kube::state::{Cluster, NodeId, WorkloadId};
use crate::meta::ObjectName;
use crate::sim::{Event, LookupError, Scenario};
use crate::verify::{Proof, Question, Require, ScenarioKind};

/// The most steps that one argument about all groups may take. Past it, the rest are in doubt.
const MOST_STEPS: u64 = 200_000_000;

/// Proves nothing unless it can prove that the input leaves no pod pending.
pub struct Counting<'a> {
    question: &'a Question,
    premises: Option<Premises>,
    /// The first that is not shown to get its pods as the input settles.
    doubted_workload: Option<ObjectName>,
    steps: u64,
}

struct Premises {
    groups: PodGroups,
    /// Some pod may stay on a failed node. The argument assumes that all leave.
    keeps_pods: bool,
    /// Of the pods that may be anywhere once the input has settled.
    loose: Demand,
    /// By goal and number of nodes that go.
    doubts: Mutex<FxHashMap<(Goal, usize), Arc<Doubts>>>,
}

/// The groups that are not shown to be safe whichever nodes go.
struct Doubts {
    /// Sorted.
    all: Vec<GroupId>,
    /// Those that may have a pod on any node.
    loose: Vec<GroupId>,
}

impl<'a> Counting<'a> {
    pub fn new(cluster: &Cluster, question: &'a Question) -> Self {
        let mut steps = 200 + cluster.node_slots() as u64;
        let mut doubted_workload = None;
        let groups = dry_run::pod_groups(cluster, question.rollouts);
        let groups = groups.filter(|it| {
            features::can_be_counted(cluster, &it.cluster)
                && quotas::admit_replacements(it)
                && !(question.require == Require::Uptime
                    && features::depends_on_single_pod(&it.cluster))
        });
        let premises = groups.and_then(|mut groups| {
            let mut loose = Demand::default();
            groups.all.iter().for_each(|group| loose.add(&group.demand, group.loose.into()));
            let mut doubted = first_doubted(&groups, &loose, &mut steps);
            // Allowing for preemption weakens other arguments, so it is done only where needed.
            if doubted.is_some_and(|at| groups.all[at].is_pinned) {
                groups.daemons_preempt = true;
                doubted = first_doubted(&groups, &loose, &mut steps);
            }
            let workload = doubted.and_then(|at| groups.all[at].workload);
            doubted_workload = workload.map(|id| cluster.workload(id).name().clone());
            let pods: u64 = groups.all.iter().map(|group| u64::from(group.size)).sum();
            steps += pods * if question.rollouts { 32 } else { 8 };
            let keeps_pods = node_lifecycle::may_keep_pods(&groups.cluster);
            doubted.is_none().then(|| Premises {
                groups,
                keeps_pods,
                loose,
                doubts: Mutex::default(),
            })
        });
        Self { question, premises, doubted_workload, steps }
    }

    fn goal(&self) -> Goal {
        match self.question.require {
            Require::Recovery => Goal::Recovery,
            Require::Available => Goal::Available,
            Require::Uptime => Goal::Uptime,
        }
    }

    fn drain_goal(&self) -> Goal {
        Goal::Drain { with_uptime: self.question.require == Require::Uptime }
    }

    fn rolls_out(&self, premises: &Premises, id: WorkloadId, steps: &mut u64) -> bool {
        premises.rolls_out(id, self.question.require == Require::Uptime, steps)
    }
}

/// The first group that is not shown to get its pods as the input settles.
fn first_doubted(groups: &PodGroups, loose: &Demand, steps: &mut u64) -> Option<GroupId> {
    let state = ProofState::new(groups, Disruption::Settling, loose);
    let is_placed = |&at: &GroupId| state.steps.get() < MOST_STEPS && state.places(at);
    let doubted = (0..groups.all.len()).find(|at| !is_placed(at));
    *steps += state.steps.get();
    doubted
}

/// The cluster with every class that its pods can come to have, if it can settle with every pod running.
pub fn with_every_class(cluster: &Cluster) -> Option<Cluster> {
    dry_run::pod_groups(cluster, false)
        .map(|groups| groups.cluster)
        .filter(features::dry_run_shows_all)
}

impl Proof for Counting<'_> {
    fn covers_all(&self, kind: ScenarioKind) -> bool {
        let Some(premises) = &self.premises else { return false };
        match kind {
            ScenarioKind::Settling => true,
            ScenarioKind::Rollout => controllers::rollout_subjects(&premises.groups.cluster)
                .into_iter()
                .all(|(_, id)| self.rolls_out(premises, id, &mut 0)),
            ScenarioKind::Drain => premises.holds_anywhere(self.drain_goal(), 1),
            ScenarioKind::Upgrade => premises.upgrades(self.drain_goal(), self.question.surge),
            _ => {
                self.question.domain.is_none()
                    && control_plane::survives_any(&premises.groups.cluster, kind.failures())
                    && (self.goal() == Goal::Uptime || premises.evicts_from_any(kind.failures()))
                    && premises.holds_anywhere(self.goal(), kind.failures())
            }
        }
    }

    fn covers(&self, scenario: &Scenario, steps: &mut u64) -> bool {
        let Some(premises) = &self.premises else { return false };
        let cluster = &premises.groups.cluster;
        match &scenario.events[..] {
            [] => true,
            [Event::Rollout(name)] => match lookup::releasable(cluster, name) {
                Ok(id) => self.rolls_out(premises, id, steps),
                // This is a part of a cluster, and the workload is in another part.
                Err(error) => matches!(error, LookupError::Unknown(_)),
            },
            [Event::Drain(which)] => match lookup::nodes(cluster, which).as_deref() {
                Ok([node]) => premises.holds(self.drain_goal(), Disruption::Drain(node), 1, steps),
                _ => false,
            },
            [Event::Fail(which)] => lookup::nodes(cluster, which).is_ok_and(|nodes| {
                // Domains come in many sizes, and an argument for each would cost more than it saves.
                let size = if self.question.domain.is_none() { nodes.len() } else { 0 };
                control_plane::survives(cluster, &nodes)
                    && (self.goal() == Goal::Uptime || premises.evicts_from(&nodes))
                    && premises.holds(self.goal(), Disruption::Failure(&nodes), size, steps)
            }),
            _ => false,
        }
    }

    fn suspects(&self, _: ScenarioKind) -> Vec<Vec<String>> {
        let cluster = self
            .premises
            .as_ref()
            .map(|it| &it.groups.cluster)
            .filter(|it| !it.objects().control_plane.is_empty());
        cluster.map_or(Vec::new(), control_plane::smallest_failures)
    }

    fn obstacle(&self) -> Option<String> {
        self.doubted_workload.as_ref().map(ToString::to_string)
    }

    fn steps(&self) -> u64 {
        self.steps
    }
}

impl Premises {
    fn state<'a>(&'a self, disruption: Disruption<'a>) -> ProofState<'a> {
        ProofState::new(&self.groups, disruption, &self.loose)
    }

    /// Whether every pod leaves these nodes when they fail.
    fn evicts_from(&self, nodes: &[NodeId]) -> bool {
        let cluster = &self.groups.cluster;
        let down = cluster.down_nodes().chain(nodes.iter().copied()).unique().collect_vec();
        let stopped = cluster.zones().stopped_evictions(&down);
        !self.keeps_pods && !nodes.iter().any(|&node| stopped.covers(node))
    }

    /// The same, whichever this many nodes are.
    fn evicts_from_any(&self, nodes: usize) -> bool {
        let cluster = &self.groups.cluster;
        !self.keeps_pods && !cluster.zones().may_stop_evictions(nodes + cluster.down_nodes().len())
    }

    /// With no nodes, every group is in doubt.
    fn doubts(&self, goal: Goal, nodes: usize) -> Arc<Doubts> {
        let mut known = self.doubts.lock().unwrap_or_else(PoisonError::into_inner);
        let doubts = known.entry((goal, nodes)).or_insert_with(|| {
            let state = self.state(Disruption::Anywhere(nodes as u32));
            let is_safe = |at| nodes > 0 && state.steps.get() < MOST_STEPS && state.meets(goal, at);
            let all = (0..self.groups.all.len()).filter(|&at| !is_safe(at)).collect_vec();
            let loose = all.iter().copied().filter(|&at| self.groups.all[at].loose > 0).collect();
            Arc::new(Doubts { all, loose })
        });
        doubts.clone()
    }

    fn holds_anywhere(&self, goal: Goal, nodes: usize) -> bool {
        self.doubts(goal, nodes).all.is_empty()
            && (goal == Goal::Uptime
                || self.state(Disruption::Anywhere(nodes as u32)).webhooks_answer())
    }

    fn holds(&self, goal: Goal, disruption: Disruption, nodes: usize, steps: &mut u64) -> bool {
        let (state, doubts) = (self.state(disruption), self.doubts(goal, nodes));
        let residents = state.outage().iter().flat_map(|it| &self.groups.residents[it.index()]);
        state.spend(residents.clone().count());
        let struck = residents.filter(|at| doubts.all.binary_search(at).is_ok());
        let holds = (goal == Goal::Uptime || state.webhooks_answer())
            && struck
                .chain(&doubts.loose)
                .unique()
                .all(|&at| state.steps.get() < MOST_STEPS && state.meets(goal, at));
        *steps += state.steps.get();
        holds
    }

    fn rolls_out(&self, id: WorkloadId, with_uptime: bool, steps: &mut u64) -> bool {
        let Some(changed) = self.groups.rollouts.get(&id) else { return false };
        let at_rest = self.at_rest(id, changed);
        let state = self.state(Disruption::Rollout(at_rest.as_ref().map_or(changed, |only| only)));
        let holds = changed.iter().all(|&(at, _)| {
            !state.has_unready_pod(at)
                && !state.may_wait_for_eviction(at)
                && state.places(at)
                && (!with_uptime || state.serves_while_rolled(at))
        });
        *steps += state.steps.get();
        holds
    }

    /// A rolling Deployment is stuck only once it has taken away all the old pods that it may.
    /// Attempts that fail before then do no harm, unless they preempt or a webhook runs out of pods.
    fn at_rest(
        &self,
        id: WorkloadId,
        changed: &[(GroupId, NewPods)],
    ) -> Option<[(GroupId, NewPods); 1]> {
        let (groups, state) = (&self.groups, self.groups.cluster.workload(id));
        let ([(at, new_pods)], Controller::Deployment { strategy, .. }) =
            (changed, &state.spec.controller)
        else {
            return None;
        };
        let Strategy::Rolling(rolling) = &strategy.value else { return None };
        let is_backend =
            groups.active_webhooks.iter().any(|it| groups.matched(it.backends).contains(at));
        let is_harmless = controllers::rolls_plainly(&groups.cluster, id)
            && !groups.may_preempt(&new_pods.classes)
            && !is_backend;
        let pods =
            state.replicas + u32::from(rolling.deployment_limits(state.replicas).unavailable == 0);
        is_harmless.then(|| [(*at, NewPods { pods: pods.min(new_pods.pods), ..new_pods.clone() })])
    }
}
