//! What becomes of a pod that no node takes: it has no place, or the greedy scheduler missed one.

use itertools::Itertools;

use crate::finding::{Doubt, resource_name};
use crate::kube::analysis::feasibility::{self, Feasibility, RuleKind};
use crate::kube::analysis::start;
use crate::kube::controllers;
use crate::kube::scheduler::PodInfo;
use crate::kube::state::{Cluster, Place, PodId, WorkloadId};
use crate::{solve, words};

/// The most moves that an answer spells out.
const MOST_MOVES: usize = 3;

/// What the pod waits for may be about to come or go, so the input settles first.
pub fn for_pod(cluster: &mut Cluster, pod: PodId, preempts: bool) -> String {
    if preempts {
        return match feasibility::check(
            cluster,
            PodInfo::for_pod(cluster, pod),
            solve::DEFAULT_STEPS,
        ) {
            Feasibility::Impossible(_) => {
                "No placement exists that keeps all the running pods.".to_owned()
            }
            other => in_words(cluster, other),
        };
    }
    let as_given = cluster.checkpoint();
    start::settle(cluster);
    match cluster.pod(pod).place {
        Place::On(node) => {
            let node = cluster.node(node).name();
            return format!(
                "A placement exists: once the other pods are scheduled, it goes to {node}."
            );
        }
        Place::Pending => {}
        Place::Elsewhere | Place::Gone => cluster.rollback(&as_given),
    }
    possibility(cluster, PodInfo::for_pod(cluster, pod))
}

/// For a workload that has yet to make some of its pods.
pub fn for_workload(cluster: &mut Cluster, id: WorkloadId, has_no_node: bool) -> Vec<String> {
    start::settle(cluster);
    let (running, desired) = (cluster.headcount(id).running, controllers::desired(cluster, id));
    let Some(pod) = cluster.first_pending(id) else {
        let placed = "A placement exists: once the other pods are scheduled, all its pods run.";
        return Vec::from_iter((has_no_node && running >= desired).then(|| placed.to_owned()));
    };
    let verdict = possibility(cluster, PodInfo::for_pod(cluster, pod));
    if has_no_node && running == 0 {
        return vec![verdict];
    }
    let name = cluster.pod_name(pod).to_string();
    let command = format!("ha-rules why {} PATH...", words::shell_word(&name));
    vec![
        format!(
            "Once the other pods are scheduled, it has {running} of {desired} running and the next stays pending: see `{command}`."
        ),
        verdict,
    ]
}

pub fn possibility(cluster: &Cluster, subject: PodInfo) -> String {
    in_words(cluster, feasibility::check(cluster, subject, solve::DEFAULT_STEPS))
}

fn in_words(cluster: &Cluster, possibility: Feasibility) -> String {
    match possibility {
        Feasibility::NoNode => {
            "No placement exists: no node could take it, even if nothing else ran.".to_owned()
        }
        Feasibility::Impossible(core) => {
            // Which nodes suit each pod is taken for granted.
            let rules = core.rules.iter().filter(|(_, kind)| *kind != RuleKind::NodeSelector);
            let rules = rules.map(|(_, kind)| kind.name().to_owned()).unique();
            let lacking =
                core.resources.iter().map(|it| format!("a lack of {}", resource_name(it)));
            let causes = words::list(rules.chain(lacking));
            let because = if causes.is_empty() { causes } else { format!(", because of {causes}") };
            format!(
                "No placement exists: however the running pods are arranged, no node can take it{because}."
            )
        }
        Feasibility::Missed { node, moves } => {
            let node = cluster.node(node).name();
            let each = moves.iter().map(|&(pod, to)| {
                format!("{} on {}", cluster.pod_name(pod), cluster.node(to).name())
            });
            let others = match moves.len() {
                0 => {
                    return format!(
                        "A placement exists: it could run on {node}, if no other pod reserved capacity there."
                    );
                }
                1..=MOST_MOVES => words::list(each),
                _ => "the running pods scheduled again".to_owned(),
            };
            format!(
                "A placement exists, but the scheduler missed it: this pod on {node}, with {others}."
            )
        }
        Feasibility::NotJudged(doubt) => {
            let why = match doubt {
                Doubt::MissingPartner => {
                    "the pods that its required affinity asks for are not in the input"
                }
                Doubt::DifferentNodeLabels => {
                    "the pods in its way select other labels, and may be on other real nodes"
                }
                Doubt::DependsOnAutoscaler => "that depends on which nodes the autoscaler adds",
                _ => "the default scheduler does not place it",
            };
            format!("The input cannot tell whether a placement exists: {why}.")
        }
        Feasibility::Unknown => {
            "The search for a placement reached its limit, so one may or may not exist.".to_owned()
        }
    }
}
