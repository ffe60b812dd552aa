//! Asks the solver about pods that the scheduler leaves pending, within one allowance.

use super::pools::check;
use super::search::Feasibility;
use super::unsat_core::UnsatCore;
use crate::kube::analysis::growth;
use crate::kube::model::Resources;
use crate::kube::scheduler::{CycleState, PodInfo, Rejection};
use crate::kube::state::{Cluster, PodId};

const STEPS: u64 = 50_000;
/// The sizes of all of the problems together: a hundred small ones, or a few large.
const ALLOWANCE: usize = 10_000_000;
const LEAST_SIZE: usize = ALLOWANCE / 100;

#[derive(Default)]
pub struct Solver {
    spent: usize,
}

impl Solver {
    pub fn ask(&mut self, cluster: &Cluster, pod: PodId) -> Feasibility {
        let subject = PodInfo::for_pod(cluster, pod);
        let cycle_state = CycleState::new(cluster, subject);
        if let Some(resource) = used_up(&cycle_state) {
            let resources = vec![resource.to_owned()];
            return Feasibility::Impossible(UnsatCore { resources, ..UnsatCore::default() });
        }
        if self.spent == ALLOWANCE {
            return Feasibility::Unknown;
        }
        match self.spent.saturating_add(size(&cycle_state)) {
            spent @ ..=ALLOWANCE => self.spent = spent,
            _ => return Feasibility::Unknown,
        }
        check(cluster, subject, STEPS)
    }
}

/// A resource of which all nodes together, and all that can be added, have less left than the pod needs.
fn used_up<'a>(cycle_state: &CycleState<'a>) -> Option<&'a str> {
    let (cluster, usage) = (cycle_state.cluster, &cycle_state.class.usage);
    let mut needs = usage.requests.iter().chain([(Resources::PODS, usage.pods)]);
    needs.find(|&(name, need)| growth::free_capacity(cluster, name) < need).map(|(name, _)| name)
}

/// Roughly what stating the problem costs. A lack of capacity draws every workload into it.
fn size(cycle_state: &CycleState) -> usize {
    let (cluster, class) = (cycle_state.cluster, cycle_state.class);
    let terms = class.affinity.iter().chain(&class.anti_affinity);
    let matched = terms.flat_map(|term| &cluster.pod_index().query(term.query).classes);
    let related =
        1 + matched.filter(|&&other| cluster.pod_index().members(other).existing > 0).count();
    let lacks_capacity =
        |node| matches!(cycle_state.filter(node), Err(Rejection::Resources { .. }));
    let batches = if cluster.node_ids().any(lacks_capacity) {
        cluster.workload_ids().count()
    } else {
        related
    };
    let pods: usize = cluster.node_ids().map(|node| cluster.node(node).pods.len()).sum();
    (pods + batches * cluster.node_slots() + related.saturating_pow(3).min(ALLOWANCE))
        .max(LEAST_SIZE)
}
