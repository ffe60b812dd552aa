//! How good each online node is for one more resource: the basic scheduler's count, and the TOPSIS
//! of the static and dynamic schedulers (proxmox-resource-scheduling 0.3.0).

use super::usage::{Usage, size_on};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::Scheduler;
use crate::proxmox::ids::{NodeId, ResourceId};

/// Scores that are closer than this count as tied.
pub const TIE: f64 = 1e-9;

/// Of mean CPU, highest CPU, mean memory and highest memory.
const WEIGHTS: [f64; 4] = [1.0 / 18.0, 2.0 / 18.0, 5.0 / 18.0, 10.0 / 18.0];

/// Rows that differ by less than this differ only by rounding.
const ROUNDING: f64 = 1e-14;

/// A score for each node, meaningful for the online ones. Higher is better.
pub fn scores(cluster: &Cluster, usage: &Usage, resource: ResourceId) -> Vec<f64> {
    if usage.scheduler == Scheduler::Basic {
        return usage.loads.iter().map(|load| -f64::from(load.guests)).collect();
    }
    let online: Vec<NodeId> = usage.online.ones().map(NodeId::new).collect();
    let mut scores = vec![0.0; cluster.nodes.len()];
    for (&node, score) in online.iter().zip(closeness(rows(cluster, usage, &online, resource))) {
        scores[node] = score;
    }
    scores
}

/// For each online node, how loaded the whole cluster would be with the resource there.
fn rows(
    cluster: &Cluster,
    usage: &Usage,
    online: &[NodeId],
    resource: ResourceId,
) -> Vec<[f64; 4]> {
    let (mut cpu, mut memory) = (Vec::new(), Vec::new());
    for &node in online {
        let (load, has) = (usage.loads[node], cluster.nodes[node].size);
        let is_dynamic = usage.scheduler == Scheduler::Dynamic;
        let used = if is_dynamic { load.measured + load.starting } else { load.size };
        let added = size_on(cluster, resource, node);
        let share = |used: f64, added: f64, has: f64| (used / has, (used + added) / has);
        cpu.push(share(used.millicores, added.millicores, has.millicores));
        memory.push(share(used.bytes, added.bytes, has.bytes));
    }
    let both = mean_and_highest(&cpu).zip(mean_and_highest(&memory));
    both.map(|(cpu, memory)| [cpu.0, cpu.1, memory.0, memory.1].map(|value| 1.0 + value)).collect()
}

/// Given each node's share without and with the resource, the root mean square and the highest
/// share over all nodes when that one node takes it.
fn mean_and_highest(shares: &[(f64, f64)]) -> impl Iterator<Item = (f64, f64)> {
    let squares: f64 = shares.iter().map(|(without, _)| without * without).sum();
    let highest = shares.iter().map(|(without, _)| *without).fold(0.0, f64::max);
    shares.iter().map(move |&(without, with)| {
        let squares = squares + (with * with - without * without);
        ((squares / shares.len() as f64).sqrt(), highest.max(with))
    })
}

/// Each row's closeness to the best value of every column, from 0 to 1.
pub fn closeness(mut rows: Vec<[f64; 4]>) -> Vec<f64> {
    let (mut best, mut worst) = ([f64::MAX; 4], [0.0_f64; 4]);
    for (column, weight) in WEIGHTS.into_iter().enumerate() {
        let norm = rows.iter().map(|row| row[column] * row[column]).sum::<f64>().sqrt();
        for row in &mut rows {
            row[column] *= weight / norm;
            best[column] = best[column].min(row[column]);
            worst[column] = worst[column].max(row[column]);
        }
    }
    let distance = |row: &[f64; 4], to: &[f64; 4]| {
        row.iter().zip(to).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
    };
    let score = |row| {
        let (to_best, to_worst) = (distance(row, &best), distance(row, &worst));
        if to_best + to_worst < ROUNDING { 0.0 } else { to_worst / (to_worst + to_best) }
    };
    rows.iter().map(score).collect()
}
