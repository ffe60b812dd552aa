//! `why`: one pod against every node, judged on the input as given.

use itertools::Itertools;

use super::possible::{self, Possibility, Rule};
use super::scheduler::{Attempt, Preempt, Sample, Subject};
use super::state::{Cluster, Place, PodId, WorkloadId};
use crate::answer::{Judgement, Preemption, Why};
use crate::finding::Notes;
use crate::meta::ObjectName;
use crate::sim::{LookupError, Seeded};
use crate::{solve, words};

/// The most moves that an answer spells out.
const MOST_MOVES: usize = 3;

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
            cluster.start(&mut Seeded(0));
            let asked = find(&cluster, typed).map_err(|_| LookupError::Unknown(unknown))?;
            notes.add("The input does not list this pod, so it is judged once the input has settled, as in `simulate`.");
            asked
        }
        found => found?,
    };
    Ok(match asked {
        Asked::Pod(pod) => of_pod(cluster, pod),
        Asked::Workload(id) => of_workload(cluster, id),
    })
}

fn of_pod(mut cluster: Cluster, pod: PodId) -> Why {
    let name = cluster.pod_name(pod);
    let state = cluster.pod(pod);
    let host = state
        .node()
        .map(|node| cluster.node(node).name())
        .or(state.input().and_then(|given| given.node.as_deref()));
    let opening = match (host, state.nominated) {
        (Some(host), _) => {
            format!("{name} runs on {host}. It is judged as if it had yet to be placed.")
        }
        (None, Some(node)) => {
            format!("{name} is pending, and nominated to {}.", cluster.node(node).name())
        }
        (None, None) => format!("{name} is pending."),
    };
    cluster.update_pod(pod, |pod| pod.place = Place::Pending);
    judge(&cluster, Subject::of(&cluster, pod), &name, opening)
}

fn of_workload(mut cluster: Cluster, id: WorkloadId) -> Why {
    let name = cluster.workload(id).name().clone();
    let pending =
        |cluster: &Cluster| cluster.pods_of(id).find(|&pod| !cluster.pod(pod).is_running());
    let (heads, desired) = (cluster.headcount(id), cluster.desired(id));
    let standing = format!(
        "{name} wants {}, and the input shows {} running",
        words::count(desired, "pod"),
        heads.running
    );
    if let Some(pod) = pending(&cluster) {
        return judge(
            &cluster,
            Subject::of(&cluster, pod),
            &name,
            format!("{standing}. This is about its pending {}.", cluster.pod_name(pod)),
        );
    }
    let mut why = judge(
        &cluster,
        Subject::new(cluster.current_class(id)),
        &name,
        format!("{standing}. This is about its next pod."),
    );
    if why.message.is_none() && heads.running < desired {
        cluster.start(&mut Seeded(0));
        if let Some(pod) = pending(&cluster) {
            let (running, left_out) =
                (cluster.headcount(id).running, cluster.pod_name(pod).to_string());
            let command = format!("ha-rules why {} PATH...", words::shell_word(&left_out));
            why.summary.push(format!("Once the input settles, only {running} of its pods can run, and {left_out} stays pending: see `{command}`."));
            why.summary.push(possibility(&cluster, Subject::of(&cluster, pod)));
        }
    }
    why
}

fn judge(cluster: &Cluster, subject: Subject, name: &ObjectName, opening: String) -> Why {
    let attempt = Attempt::new(cluster, subject);
    let mut why = Why {
        id: name.to_string(),
        summary: vec![opening],
        nodes: Vec::new(),
        best: Vec::new(),
        message: attempt.message(),
        preemption: None,
    };
    let (mut fitting, mut rows) = (Vec::new(), Vec::new());
    for node in cluster.node_ids() {
        let reasons = attempt
            .filter(node)
            .err()
            .map(|rejection| attempt.explain(node, &rejection))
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
    let scores = attempt.score(&fitting);
    for (at, &row) in rows.iter().enumerate() {
        why.nodes[row].scores =
            scores.by_plugin.iter().map(|(plugin, scores)| (*plugin, scores[at] as f64)).collect();
        why.nodes[row].total = Some(scores.totals[at] as f64);
    }
    let nominated = subject
        .pod
        .and_then(|pod| cluster.pod(pod).nominated)
        .filter(|&node| attempt.filter(node).is_ok());
    if !attempt.class.spec().scheduling_gates.is_empty() {
        let gates =
            words::list(attempt.class.spec().scheduling_gates.iter().map(|gate| &gate.value));
        why.summary.push(format!(
            "The scheduler does not look at it until its scheduling gates are lifted: {gates}."
        ));
    } else if let Some(node) = nominated {
        why.best = vec![cluster.node(node).name().to_string()];
        why.summary
            .push("It fits on its nominated node, and takes that whatever the scores.".to_owned());
    } else if fitting.is_empty() {
        add_preemption(&attempt, &mut why);
    } else {
        why.best = scores.best().map(|at| why.nodes[rows[at]].node.clone()).collect();
    }
    why
}

/// For a pod that no node fits: what the scheduler does next, and whether anything could be done.
fn add_preemption(attempt: &Attempt, why: &mut Why) {
    let cluster = attempt.cluster;
    let nominated = attempt
        .subject
        .pod
        .and_then(|pod| cluster.pod(pod).nominated)
        .map(|node| cluster.node(node).name());
    match (attempt.preempt(&mut Seeded(0)), attempt.awaited_victim(), nominated) {
        (Preempt::On { node, victims }, ..) => {
            let victims =
                victims.into_iter().map(|pod| cluster.pod_name(pod).to_string()).collect();
            why.preemption =
                Some(Preemption { node: cluster.node(node).name().to_string(), victims });
        }
        (Preempt::NotTried, Some(victim), _) => {
            return why.summary.push(format!(
                "It has preempted {}, and waits for that pod to go.",
                cluster.pod_name(victim)
            ));
        }
        (Preempt::NotTried, None, Some(node)) => why.summary.push(format!(
            "It never preempts, so it keeps holding room on {node} that it cannot use."
        )),
        (Preempt::Useless, _, Some(node)) => why.summary.push(format!(
            "Preempting would not help, so the scheduler clears its nomination to {node}."
        )),
        _ => {}
    }
    if cluster.node_ids().next().is_none() {
        why.summary.push(
            "The input lists no nodes: add a dump of them, or stand-ins with `--nodes 3`."
                .to_owned(),
        );
    } else {
        why.summary.push(possibility(cluster, attempt.subject));
    }
}

fn possibility(cluster: &Cluster, subject: Subject) -> String {
    match possible::of(cluster, subject, solve::DEFAULT_STEPS) {
        Possibility::NoNode => {
            "No placement exists: no node could take it, even if nothing else ran.".to_owned()
        }
        Possibility::Impossible(rules) => {
            let causes = rules
                .iter()
                .filter(|rule| !matches!(rule, Rule::Nodes(_)))
                .map(cause)
                .unique()
                .collect_vec();
            let blame = if causes.is_empty() {
                String::new()
            } else {
                format!(", for {}", words::list(causes))
            };
            format!(
                "No placement exists: however the running pods were arranged, it could not join them{blame}."
            )
        }
        Possibility::Missed { node, moves } => {
            let node = cluster.node(node).name();
            let each = moves.iter().map(|&(pod, to)| {
                format!("{} on {}", cluster.pod_name(pod), cluster.node(to).name())
            });
            match moves.len() {
                0 => format!(
                    "A placement exists: it could run on {node}, once the pods that are leaving or nominated are out of the way."
                ),
                1..=MOST_MOVES => format!(
                    "A placement exists, but the greedy scheduler missed it: this pod on {node}, with {}.",
                    words::list(each)
                ),
                many => format!(
                    "A placement exists, but the greedy scheduler missed it: this pod on {node}, with {many} others placed elsewhere."
                ),
            }
        }
        Possibility::Unknown => {
            "The search for a placement ran out, so one may or may not exist.".to_owned()
        }
    }
}

fn cause(rule: &Rule) -> String {
    match rule {
        Rule::Nodes(_) => "the choice of nodes".to_owned(),
        Rule::Affinity(..) => "required affinity".to_owned(),
        Rule::AntiAffinity(..) => "required anti-affinity".to_owned(),
        Rule::Spread(..) => "a spread constraint".to_owned(),
        Rule::Port(..) => "a host port".to_owned(),
        Rule::SoleClaim(..) => "a ReadWriteOncePod claim".to_owned(),
        Rule::Room(resource) => format!("want of room ({resource})"),
    }
}
