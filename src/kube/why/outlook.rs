//! What becomes of a pod that no node takes: it has no place, or the greedy scheduler missed one.

use itertools::Itertools;

use crate::kube::controllers::{self, events};
use crate::kube::possible::{self, Possibility, Rule};
use crate::kube::scheduler::PodInfo;
use crate::kube::state::{Cluster, Place, PodId, WorkloadId};
use crate::sim::Seeded;
use crate::{solve, words};

/// The most moves that an answer spells out.
const MOST_MOVES: usize = 3;

/// What the pod waits for may be about to come or go, so the input settles first.
pub fn of_pod(cluster: &mut Cluster, pod: PodId, preempts: bool) -> String {
    if preempts {
        return match possible::of(cluster, PodInfo::of(cluster, pod), solve::DEFAULT_STEPS) {
            Possibility::Impossible(_, _) => {
                "No placement exists that keeps all the running pods.".to_owned()
            }
            other => in_words(cluster, other),
        };
    }
    let as_given = cluster.checkpoint();
    events::start(cluster, &mut Seeded(0));
    match cluster.pod(pod).place {
        Place::On(node) => {
            let node = cluster.node(node).name();
            return format!(
                "A placement exists: once the rest of the input settles, it goes to {node}."
            );
        }
        Place::Pending => {}
        Place::Elsewhere | Place::Gone => cluster.rollback(&as_given),
    }
    possibility(cluster, PodInfo::of(cluster, pod))
}

/// For a workload that has yet to make some of its pods.
pub fn of_workload(cluster: &mut Cluster, id: WorkloadId, shut_out: bool) -> Vec<String> {
    events::start(cluster, &mut Seeded(0));
    let (running, desired) = (cluster.headcount(id).running, controllers::desired(cluster, id));
    let Some(pod) = cluster.first_pending(id) else {
        let placed = "A placement exists: once the rest of the input settles, all its pods run.";
        return Vec::from_iter((shut_out && running >= desired).then(|| placed.to_owned()));
    };
    let verdict = possibility(cluster, PodInfo::of(cluster, pod));
    if shut_out && running == 0 {
        return vec![verdict];
    }
    let name = cluster.pod_name(pod).to_string();
    let command = format!("ha-rules why {} PATH...", words::shell_word(&name));
    vec![
        format!(
            "Once the input settles, it has {running} of {desired} running and the next stays pending: see `{command}`."
        ),
        verdict,
    ]
}

pub fn possibility(cluster: &Cluster, subject: PodInfo) -> String {
    in_words(cluster, possible::of(cluster, subject, solve::DEFAULT_STEPS))
}

fn in_words(cluster: &Cluster, possibility: Possibility) -> String {
    match possibility {
        Possibility::NoNode => {
            "No placement exists: no node could take it, even if nothing else ran.".to_owned()
        }
        Possibility::Impossible(rules, _) => {
            let causes = words::list(rules.iter().filter_map(cause).unique());
            let blame = if causes.is_empty() { causes } else { format!(" by {causes}") };
            format!(
                "No placement exists: however the running pods are arranged, it is shut out{blame}."
            )
        }
        Possibility::Missed { node, moves } => {
            let node = cluster.node(node).name();
            let each = moves.iter().map(|&(pod, to)| {
                format!("{} on {}", cluster.pod_name(pod), cluster.node(to).name())
            });
            let others = match moves.len() {
                0 => {
                    return format!(
                        "A placement exists: it could run on {node}, if no other pod held room there."
                    );
                }
                1..=MOST_MOVES => words::list(each),
                _ => "the running pods arranged afresh".to_owned(),
            };
            format!(
                "A placement exists, but the greedy scheduler missed it: this pod on {node}, with {others}."
            )
        }
        Possibility::Unknown => {
            "The search for a placement ran out, so one may or may not exist.".to_owned()
        }
    }
}

/// Which nodes suit each pod is taken for granted.
fn cause(rule: &Rule) -> Option<String> {
    Some(match rule {
        Rule::Nodes(_) => return None,
        Rule::Affinity(..) => "required affinity".to_owned(),
        Rule::AntiAffinity(..) => "required anti-affinity".to_owned(),
        Rule::Spread(..) => "a spread constraint".to_owned(),
        Rule::Port(..) => "a host port".to_owned(),
        Rule::SoleClaim(..) => "a ReadWriteOncePod claim".to_owned(),
        Rule::Resource(resource) => format!("a lack of room ({resource})"),
    })
}
