//! `why`: one pod against every node, judged on the input as given.

mod outlook;
mod recorded;

use itertools::Itertools;

use super::scheduler::{CycleState, PodInfo, Preempt, Sample};
use super::simulation::pools;
use super::state::{Cluster, Place, PodId, Removal, WorkloadId};
use crate::answer::{Judgement, Preemption, Why};
use crate::finding::{KubeLintNote, Notes};
use crate::kube::analysis::start;
use crate::kube::controllers;
use crate::meta::ObjectName;
use crate::sim::{LookupError, Seeded};
use crate::words;

#[derive(Clone, Copy)]
enum Asked {
    Pod(PodId),
    Workload(WorkloadId),
}

fn find(cluster: &Cluster, typed: &str) -> Result<Asked, LookupError> {
    let workloads =
        cluster.workload_ids().map(|id| (cluster.workload(id).name().clone(), Asked::Workload(id)));
    let pods = cluster.pod_ids().map(|id| (cluster.pod_name(id), Asked::Pod(id)));
    ObjectName::resolve(typed, "pod or workload", workloads.chain(pods))
}

pub fn answer(mut cluster: Cluster, typed: &str, notes: &mut Notes) -> Result<Why, LookupError> {
    let asked = match find(&cluster, typed) {
        Err(LookupError::Unknown(unknown)) => {
            if let Some(pod) = cluster
                .objects()
                .pods
                .iter()
                .find(|pod| pod.finished && pod.meta.name.answers_to(typed))
            {
                let message = format!(
                    "{} has finished, so the scheduler has nothing to say about it",
                    pod.meta.name
                );
                return Err(crate::source::InputError::at(pod.meta.span, message).into());
            }
            // It may be a pod that `simulate` has named.
            start::settle(&mut cluster);
            let asked = find(&cluster, typed).map_err(|_| LookupError::Unknown(unknown))?;
            notes.add(KubeLintNote::PodNotInInput);
            asked
        }
        found => found?,
    };
    Ok(match asked {
        Asked::Pod(pod) => explain_pod(cluster, pod),
        Asked::Workload(id) => explain_workload(cluster, id),
    })
}

fn explain_pod(mut cluster: Cluster, pod: PodId) -> Why {
    let name = cluster.pod_name(pod);
    let state = cluster.pod(pod);
    let host = state
        .node()
        .map(|node| cluster.node(node).name())
        .or(state.input().and_then(|given| given.node.as_deref()));
    let recorded = state.input().and_then(recorded::sentence);
    let verb = if recorded.is_some() { "is bound to" } else { "runs on" };
    let opening = match (host, state.nominated) {
        (Some(host), _) => {
            format!("{name} {verb} {host}. It is checked as if it were not scheduled yet.")
        }
        (None, Some(node)) => {
            format!("{name} is pending, and nominated to {}.", cluster.node(node).name())
        }
        (None, None) => format!("{name} is pending."),
    };
    cluster.update_pod(pod, |pod| pod.place = Place::Pending);
    let subject = PodInfo::for_pod(&cluster, pod);
    let (mut why, has_no_node) = judge_with_pools(&mut cluster, subject, &name, opening);
    why.summary.splice(1..1, recorded);
    if has_no_node {
        why.summary.push(outlook::for_pod(&mut cluster, pod, why.preemption.is_some()));
    }
    why
}

fn explain_workload(mut cluster: Cluster, id: WorkloadId) -> Why {
    let name = cluster.workload(id).name().clone();
    let (running, desired) = (cluster.headcount(id).running, controllers::desired(&cluster, id));
    let shown = if running == 0 { "none".to_owned() } else { running.to_string() };
    let standing =
        format!("It wants {}, and the input shows {shown} running", words::count(desired, "pod"));
    if let Some(pod) = cluster.first_pending(id) {
        let mut why = Why { id: name.to_string(), ..explain_pod(cluster, pod) };
        why.summary.insert(0, format!("{standing}."));
        return why;
    }
    let waiting = cluster.pods_of(id).filter_map(|pod| cluster.pod(pod).input()).find_map(|pod| {
        Some(format!(
            "The dump shows a problem with {}. {}",
            pod.meta.name,
            recorded::sentence(pod)?
        ))
    });
    let is_daemon_set = cluster.workload(id).spec.is_daemon_set();
    let opening = match is_daemon_set {
        true => {
            cluster
                .pods_of(id)
                .collect_vec()
                .into_iter()
                .for_each(|pod| cluster.remove_pod(pod, Removal::Deleted));
            format!("{standing}. Each node is checked as if it had none of them yet.")
        }
        false if running >= desired => {
            format!("{standing}. This is about one more, as a rollout or scaling up would add.")
        }
        false => format!("{standing}. This is about the next."),
    };
    let subject = PodInfo::new(cluster.next_class(id));
    let (mut why, has_no_node) = judge_with_pools(&mut cluster, subject, &name, opening);
    why.summary.splice(1..1, waiting);
    if is_daemon_set {
        why.best =
            why.nodes.iter().filter(|node| node.fits).map(|node| node.node.clone()).collect();
    }
    if running < desired && (has_no_node || !why.best.is_empty()) {
        why.summary.extend(outlook::for_workload(&mut cluster, id, has_no_node));
    } else if has_no_node {
        why.summary.push(outlook::possibility(&cluster, subject));
    }
    why
}

/// A pod that a new node would take needs no search for a placement.
fn judge_with_pools(
    cluster: &mut Cluster,
    subject: PodInfo,
    name: &ObjectName,
    opening: String,
) -> (Why, bool) {
    let (mut why, has_no_node) = judge(cluster, subject, name, opening);
    if !has_no_node || why.preemption.is_some() || cluster.class(subject.class).admitted_pod.daemon
    {
        return (why, has_no_node);
    }
    let growth = pools::growth(cluster, subject);
    let stays_pending = growth.is_none();
    why.summary.extend(growth.map_or_else(|| pools::refusals(cluster, subject), |it| vec![it]));
    (why, stays_pending)
}

/// Also whether every node refuses the pod, with nothing more to be said of that yet.
fn judge(cluster: &Cluster, subject: PodInfo, name: &ObjectName, opening: String) -> (Why, bool) {
    let cycle_state = CycleState::new(cluster, subject);
    let mut why = Why {
        id: name.to_string(),
        summary: vec![opening],
        nodes: Vec::new(),
        best: Vec::new(),
        message: cycle_state.message(),
        preemption: None,
    };
    let (mut fitting, mut rows) = (Vec::new(), Vec::new());
    for node in cluster.node_ids() {
        let reasons = cycle_state
            .filter(node)
            .err()
            .map(|rejection| cycle_state.explain(node, &rejection))
            .unwrap_or_default();
        if reasons.is_empty() {
            fitting.push(Sample::alone(node));
            rows.push(why.nodes.len());
        }
        why.nodes.push(Judgement {
            node: cluster.node(node).name().to_string(),
            fits: reasons.is_empty(),
            reasons,
            scores: Vec::new(),
            total: None,
        });
    }
    let scores = cycle_state.score(&fitting);
    for (at, &row) in rows.iter().enumerate() {
        why.nodes[row].scores =
            scores.by_plugin.iter().map(|(plugin, scores)| (*plugin, scores[at] as f64)).collect();
        why.nodes[row].total = Some(scores.totals[at] as f64);
    }
    let nominated = subject
        .pod
        .and_then(|pod| cluster.pod(pod).nominated)
        .filter(|&node| cycle_state.filter(node).is_ok());
    if !cycle_state.class.spec().scheduling_gates.is_empty() {
        let gates =
            words::list(cycle_state.class.spec().scheduling_gates.iter().map(|gate| &gate.value));
        why.summary.push(format!(
            "The scheduler does not look at it until its scheduling gates are lifted: {gates}."
        ));
    } else if let Some(node) = nominated {
        why.best = vec![cluster.node(node).name().to_string()];
        why.summary
            .push("It fits on its nominated node, and takes that whatever the scores.".to_owned());
    } else if fitting.is_empty() {
        let has_no_node = add_preemption(&cycle_state, &mut why);
        return (why, has_no_node);
    } else {
        why.best = scores.best().map(|at| why.nodes[rows[at]].node.clone()).collect();
    }
    (why, false)
}

/// For a pod that no node fits: what the scheduler does next. False if that is all there is to say.
fn add_preemption(cycle_state: &CycleState, why: &mut Why) -> bool {
    let cluster = cycle_state.cluster;
    let nominated = cycle_state
        .subject
        .pod
        .and_then(|pod| cluster.pod(pod).nominated)
        .map(|node| cluster.node(node).name());
    match (cycle_state.preempt(&mut Seeded(0)), cycle_state.awaited_victim(), nominated) {
        (Preempt::On { node, victims }, ..) => {
            let victims =
                victims.into_iter().map(|pod| cluster.pod_name(pod).to_string()).collect();
            why.preemption =
                Some(Preemption { node: cluster.node(node).name().to_string(), victims });
        }
        (Preempt::NotTried, Some(victim), _) => {
            let victim = cluster.pod_name(victim);
            why.summary.push(format!("It has preempted {victim}, and waits for that pod to go."));
            return false;
        }
        (Preempt::NotTried, None, Some(node)) => why.summary.push(format!(
            "It never preempts, so it keeps reserving capacity on {node} that it cannot use."
        )),
        (Preempt::Useless, _, Some(node)) => why.summary.push(format!(
            "Preempting would not help, so the scheduler clears its nomination to {node}."
        )),
        _ => {}
    }
    if !cluster.objects().has_nodes() {
        why.summary
            .push("The input lists no nodes: add a dump of them, or use `--nodes 3`.".to_owned());
        return false;
    }
    true
}
