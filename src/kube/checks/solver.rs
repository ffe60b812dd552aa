//! Asks the solver about pods that the scheduler leaves pending, within one allowance for a check.

use crate::kube::model::{Amount, Resources};
use crate::kube::possible::{self, Possibility, Rule};
use crate::kube::scheduler::{Attempt, Rejection, Subject};
use crate::kube::state::{Cluster, PodId};

const STEPS: u64 = 50_000;
/// The sizes of all of a check's puzzles together: a hundred small ones, or a few large.
const ALLOWANCE: usize = 10_000_000;
const LEAST_SIZE: usize = ALLOWANCE / 100;

#[derive(Default)]
pub struct Solver {
    spent: usize,
}

impl Solver {
    pub fn ask(&mut self, cluster: &Cluster, pod: PodId) -> Possibility {
        let subject = Subject::of(cluster, pod);
        let attempt = Attempt::new(cluster, subject);
        if let Some(resource) = used_up(&attempt) {
            return Possibility::Impossible(vec![Rule::Room(resource.to_owned())], Vec::new());
        }
        if self.spent == ALLOWANCE {
            return Possibility::Unknown;
        }
        match self.spent.saturating_add(size(&attempt)) {
            spent @ ..=ALLOWANCE => self.spent = spent,
            _ => return Possibility::Unknown,
        }
        possible::of(cluster, subject, STEPS)
    }
}

/// A resource of which all nodes together have less left than the pod needs.
fn used_up<'a>(attempt: &Attempt<'a>) -> Option<&'a str> {
    let (cluster, usage) = (attempt.cluster, &attempt.class.usage);
    let mut needs = usage.requests.iter().chain([(Resources::PODS, usage.pods)]);
    let left = |name| -> Amount {
        let nodes = cluster.node_ids().map(|node| cluster.node(node));
        let free = nodes.map(|node| node.spec.room.get(name) - node.usage.get(name));
        free.map(|free| free.max(0)).sum()
    };
    needs.find(|&(name, need)| left(name) < need).map(|(name, _)| name)
}

/// Roughly what stating the puzzle costs. Want of room draws every workload into it.
fn size(attempt: &Attempt) -> usize {
    let (cluster, class) = (attempt.cluster, attempt.class);
    let terms = class.affinity.iter().chain(&class.anti_affinity);
    let matched = terms.flat_map(|term| &cluster.census().query(term.query).classes);
    let related =
        1 + matched.filter(|&&other| cluster.census().members(other).existing > 0).count();
    let lacks_room = |node| matches!(attempt.filter(node), Err(Rejection::Resources { .. }));
    let batches =
        if cluster.node_ids().any(lacks_room) { cluster.workload_ids().count() } else { related };
    let pods: usize = cluster.node_ids().map(|node| cluster.node(node).pods.len()).sum();
    (pods + batches * cluster.node_slots() + related.saturating_pow(3).min(ALLOWANCE))
        .max(LEAST_SIZE)
}
