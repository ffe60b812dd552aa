//! The Proxmox checks, one a file.

mod shared;

mod guest_tied_to_node;
mod ignored_by_proxmox;
mod incomplete_merge;
mod multiple_node_rules;
mod negative_exceeds_node_rules;
mod no_failover;
mod positive_across_node_rules;
mod positive_negative_conflict;
mod priorities_with_affinity;
mod rule_violated;
mod too_few_nodes;
mod too_few_resources;
mod unknown_node;
mod unknown_resource;
mod unsatisfiable;

use std::sync::Arc;

use itertools::Itertools;

use super::cluster::Cluster;
use crate::finding::{Check, CheckDoc, Finding, Notes};

type Run = fn(&Arc<Cluster>, &mut Notes) -> Vec<Finding>;

inventory::collect!(Check<Run>);

fn all() -> impl Iterator<Item = &'static Check<Run>> {
    inventory::iter::<Check<Run>>.into_iter().sorted_by_key(|check| check.doc.code)
}

pub fn docs() -> Vec<&'static CheckDoc> {
    all().map(|check| check.doc).collect()
}

pub fn run(cluster: &Arc<Cluster>, notes: &mut Notes) -> Vec<Finding> {
    all().flat_map(|check| (check.run)(cluster, notes)).collect()
}
