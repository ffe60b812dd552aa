//! Sends each service that breaks the requirement to the explanation that fits how it does.

use itertools::Itertools;

use super::cause;
use super::trial::Lost;
use crate::kube::analysis::{Service, lookup};
use crate::kube::state::{Change, Cluster, Place, Removal};
use crate::sim::{Event, Scenario};
use crate::verify::{Cause, Loss, Require, ServiceResult, Trial, Violation};
use crate::words;

pub struct Violator<'a> {
    pub result: &'a ServiceResult<Service>,
    pub id: String,
    pub violation: Violation,
}

pub fn losses(after: &Cluster, scenario: &Scenario, violators: Vec<Violator>) -> Vec<Loss> {
    let drained = match scenario.events.last() {
        Some(Event::Drain(which)) => lookup::nodes(after, which).ok(),
        _ => None,
    };
    let (mut losses, mut blocking, mut short) = (Vec::new(), Vec::new(), Vec::new());
    for Violator { result, id, violation } in violators {
        let lost = match result.id {
            Service::Workload(id) => Lost::Workload(id),
            Service::Pod(id) => Lost::Pod(id),
        };
        match (violation, result.id) {
            (Violation::OutAtFailure, _) => losses.push(out_at_failure(after, result, id)),
            (Violation::OutAtSomeStep, _) => losses.push(out_for_a_while(id, drained.is_some())),
            (Violation::Blocks, _) => blocking.push((lost, id)),
            (Violation::Down | Violation::Short, Service::Pod(_)) => {
                let summary = "a pod of higher priority preempts it, and no controller replaces it";
                losses.push(plain(id, "is gone for good", summary));
            }
            (Violation::Down | Violation::Short | Violation::Unplaced, _) => short.push((lost, id)),
        }
    }
    let blocked = drained.and_then(|nodes| nodes.first().copied());
    let blocked = blocked.map_or(Trial::Rollout(0), |node| Trial::Drain(node.index()));
    let rest = if scenario.events.is_empty() { Trial::Settle } else { Trial::Fail(Vec::new()) };
    let groups = [(blocked, blocking), (rest, short)].into_iter().filter(|it| !it.1.is_empty());
    let explained =
        groups.flat_map(|(trial, lost)| cause::losses(after, &trial, Require::Recovery, lost));
    explained.chain(losses).collect()
}

fn plain(id: String, effect: &str, summary: &str) -> Loss {
    let cause = Cause { summary: summary.to_owned(), places: Vec::new() };
    Loss { id, effect: effect.to_owned(), detail: None, cause, placement: None }
}

fn out_at_failure(after: &Cluster, result: &ServiceResult<Service>, id: String) -> Loss {
    let nodes = after.journal().iter().filter_map(|&(pod, change)| match change {
        Change::Removed(Removal::Lost | Removal::Stranded, Place::On(node)) => {
            (Service::owning(after, pod) == result.id).then_some(node)
        }
        _ => None,
    });
    let nodes = words::list(nodes.sorted().dedup().map(|node| after.node(node).name()));
    Loss {
        detail: Some(format!("They all run on {nodes}.")),
        ..plain(id, "has no pod left", "no hard rule keeps its pods far enough apart")
    }
}

fn out_for_a_while(id: String, is_drain: bool) -> Loss {
    let summary = match is_drain {
        true => "no PodDisruptionBudget keeps its pods from being removed together",
        false => "the rollout removes its pods before others are ready",
    };
    plain(id, "has no pod for a while", summary)
}
