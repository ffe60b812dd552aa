//! `NodeResourcesFit`, scoring by `LeastAllocated`, and `NodeResourcesBalancedAllocation`.

use super::MAX;
use crate::kube::model::{Allocatable, Amount, Pool, Resources};
use crate::kube::scheduler::cycle_state::Shift;
use crate::kube::scheduler::{CycleState, Rejection, Sample};
use crate::kube::state::{NodeId, NodeState, Usage};

pub fn filter(cycle_state: &CycleState, node: NodeId, shift: &Shift) -> Result<(), Rejection> {
    let state = cycle_state.cluster.node(node);
    if let Some(pool) = cycle_state.cluster.limiting_pool(node) {
        let mut used = pool.used.clone();
        used.add(&shift.usage.requests, 1);
        check_limits(&pool.spec, &used, &cycle_state.class.usage)?;
    }
    if shift.usage.pods == 0 && shift.usage.requests == Resources::default() {
        return check(&cycle_state.class.usage, &state.spec.allocatable, &state.usage);
    }
    let mut used = state.usage.clone();
    used.add(&shift.usage, 1);
    check(&cycle_state.class.usage, &state.spec.allocatable, &used)
}

/// A node that Karpenter makes has no known size, but all of them together cannot pass its limits.
fn check_limits(pool: &Pool, used: &Resources, pod: &Usage) -> Result<(), Rejection> {
    let lacking: Vec<_> = pool.past_limits(used, &pod.requests).map(str::to_owned).collect();
    let too_small = pool.past_limits(&Resources::default(), &pod.requests).next().is_some();
    if lacking.is_empty() { Ok(()) } else { Err(Rejection::Resources { lacking, too_small }) }
}

pub fn filter_empty(cycle_state: &CycleState, node: NodeId) -> Result<(), Rejection> {
    if let Some(pool) = cycle_state.cluster.limiting_pool(node) {
        check_limits(&pool.spec, &Resources::default(), &cycle_state.class.usage)?;
    }
    check(
        &cycle_state.class.usage,
        &cycle_state.cluster.node(node).spec.allocatable,
        &Usage::default(),
    )
}

fn check(pod: &Usage, allocatable: &Allocatable, used: &Usage) -> Result<(), Rejection> {
    if fits(pod, allocatable, used) {
        return Ok(());
    }
    let slots = (used.pods >= allocatable.pods).then_some(Resources::PODS);
    let short = pod
        .requests
        .iter()
        .filter(|&(name, wanted)| wanted > allocatable.get(name) - used.requests.get(name));
    Err(Rejection::Resources {
        lacking: slots.into_iter().chain(short.map(|(name, _)| name)).map(str::to_owned).collect(),
        too_small: pod.requests.iter().any(|(name, wanted)| wanted > allocatable.get(name)),
    })
}

fn fits(pod: &Usage, allocatable: &Allocatable, used: &Usage) -> bool {
    let (wanted, taken) = (&pod.requests, &used.requests);
    used.pods < allocatable.pods
        && (wanted.cpu == 0 || wanted.cpu <= allocatable.resources.cpu - taken.cpu)
        && (wanted.memory == 0 || wanted.memory <= allocatable.resources.memory - taken.memory)
        && wanted.others().all(|(name, amount)| amount <= allocatable.get(name) - taken.get(name))
}

/// All that this file says of a node, in a byte: 0 if the pod does not fit or the node has failed,
/// or else 1 plus both scores.
pub fn combined_score(pod: &Usage, node: &NodeState) -> u8 {
    if node.conditions.failed || !fits(pod, &node.spec.allocatable, &node.usage) {
        return 0;
    }
    (1 + free_room(pod, node) + if is_balanced_on(pod) { balance(pod, node) } else { 0 }) as u8
}

/// The least and the most that both scores can come to while the node's usage is between these two.
pub fn score_range(pod: &Usage, node: &NodeState, [least, most]: &[Usage; 2]) -> [i64; 2] {
    let using = |usage: &Usage| NodeState { usage: usage.clone(), ..node.clone() };
    let (mut one, mut other) = (using(least), using(most));
    let [worst, best] = [&other, &one].map(|node| free_room(pod, node));
    if !is_balanced_on(pod) {
        return [worst, best];
    }
    // Balance is worst with the most of one resource and the least of the other.
    std::mem::swap(&mut one.usage.requests.cpu, &mut other.usage.requests.cpu);
    [worst + balance(pod, &one).min(balance(pod, &other)), best + MAX]
}

pub fn score_free_room(cycle_state: &CycleState, fitting: &[Sample]) -> Option<Vec<i64>> {
    Some(
        fitting
            .iter()
            .map(|sample| {
                free_room(&cycle_state.class.usage, cycle_state.cluster.node(sample.node))
            })
            .collect(),
    )
}

pub fn score_balance(cycle_state: &CycleState, fitting: &[Sample]) -> Option<Vec<i64>> {
    let pod = &cycle_state.class.usage;
    is_balanced_on(pod).then(|| {
        fitting.iter().map(|sample| balance(pod, cycle_state.cluster.node(sample.node))).collect()
    })
}

fn is_balanced_on(pod: &Usage) -> bool {
    pod.requests.cpu > 0 || pod.requests.memory > 0
}

/// A resource that the node has none of is left out of both scores.
fn free_room(pod: &Usage, node: &NodeState) -> i64 {
    let (allocatable, used) = (&node.spec.allocatable.resources, &node.usage.scored);
    let share = |allocatable: Amount, used: Amount| {
        let free = (allocatable - used).max(0) * Amount::from(MAX);
        (allocatable > 0).then(|| match (u64::try_from(free), u64::try_from(allocatable)) {
            // Dividing 128 bits takes several times as long.
            (Ok(free), Ok(allocatable)) => (free / allocatable) as i64,
            _ => (free / allocatable) as i64,
        })
    };
    match (
        share(allocatable.cpu, used.0 + pod.scored.0),
        share(allocatable.memory, used.1 + pod.scored.1),
    ) {
        (Some(cpu), Some(memory)) => (cpu + memory) / 2,
        (cpu, memory) => cpu.or(memory).unwrap_or(0),
    }
}

fn balance(pod: &Usage, node: &NodeState) -> i64 {
    let (allocatable, used) = (&node.spec.allocatable.resources, &node.usage.requests);
    let float = |amount: Amount| i64::try_from(amount).unwrap_or(i64::MAX) as f64;
    let share = |allocatable: Amount, used: Amount| {
        (allocatable > 0).then(|| (float(used) / float(allocatable)).min(1.0))
    };
    match (
        share(allocatable.cpu, used.cpu + pod.requests.cpu),
        share(allocatable.memory, used.memory + pod.requests.memory),
    ) {
        (Some(cpu), Some(memory)) => ((1.0 - ((cpu - memory) / 2.0).abs()) * MAX as f64) as i64,
        _ => MAX,
    }
}
