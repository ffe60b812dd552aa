//! The Proxmox checks, one a file.

mod shared;

mod avoids_every_node;
mod guest_tied_to_node;
mod ignored_by_proxmox;
mod incomplete_merge;
mod multiple_node_rules;
mod negative_exceeds_node_rules;
mod no_failover;
mod positive_across_node_rules;
mod positive_negative_conflict;
mod priorities_on_avoided_nodes;
mod priorities_with_affinity;
mod quorum_at_risk;
mod rule_violated;
mod too_few_nodes;
mod too_few_resources;
mod unknown_node;
mod unknown_resource;
mod unsatisfiable;

use std::sync::Arc;

use super::cluster::Cluster;
use crate::finding::{Check, CheckDoc, Finding, Notes};

type Run = fn(&Arc<Cluster>, &mut Notes) -> Vec<Finding>;

inventory::collect!(Check<Run>);

pub fn docs() -> Vec<&'static CheckDoc> {
    Check::<Run>::docs()
}

pub fn run(cluster: &Arc<Cluster>, notes: &mut Notes) -> Vec<Finding> {
    Check::<Run>::in_turn().flat_map(|check| (check.run)(cluster, notes)).collect()
}
