//! How often `verify` ends `unknown` on generated Kubernetes clusters.

use std::path::Path;

use crate::inputs::kube;
use crate::measure::{THIS_BUILD, run_once};

const NODES: [usize; 3] = [10, 50, 500];
const CLUSTERS: u64 = 10;
const UNKNOWN: i32 = 3;

/// The name of the row, the flags, the pods for each node, and whether those already run.
const ROWS: [(&str, &str, usize, bool); 4] = [
    ("A dump, 60% full", "", 32, true),
    ("Manifests, 20% full", "", 11, false),
    ("Manifests, 60% full", "", 32, false),
    ("Manifests, 60% full, `--ties seeded`", "--ties seeded", 32, false),
];

pub fn print_shares(folder: &Path) {
    let heads = NODES.map(|nodes| format!("{nodes} nodes")).join(" | ");
    println!("\n| `verify` ends `unknown` | {heads} |\n| --- |{}", " --: |".repeat(NODES.len()));
    for (name, flags, pods, is_running) in ROWS {
        let shares = NODES.map(|nodes| {
            let undecided = (0..CLUSTERS).filter(|&seed| {
                let input = kube::sampled(nodes, nodes * pods, is_running, seed).make(folder);
                run_once(THIS_BUILD, &format!("verify {{}} {flags}"), &input).status == UNKNOWN
            });
            format!("{} of {CLUSTERS}", undecided.count())
        });
        println!("| {name} | {} |", shares.join(" | "));
    }
}
