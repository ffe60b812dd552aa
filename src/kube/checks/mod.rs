//! The Kubernetes checks, one a file.

mod context;
#[macro_use]
mod examples;
#[macro_use]
mod backends;
mod fix;
mod separation;

mod canary_affinity_not_rewritten;
mod replicas_not_spread;
mod webhook_blocks_itself;
mod webhook_single_point;

use itertools::Itertools;

use self::context::Context;
use super::state::Cluster;
use crate::finding::{Check, CheckDoc, Finding, Notes};

/// A check that plays events on [`Context::settled`] rolls them back before it returns.
type Run = fn(&mut Context, &mut Notes) -> Vec<Finding>;

inventory::collect!(Check<Run>);

fn all() -> impl Iterator<Item = &'static Check<Run>> {
    inventory::iter::<Check<Run>>.into_iter().sorted_by_key(|check| check.doc.code)
}

pub fn docs() -> Vec<&'static CheckDoc> {
    all().map(|check| check.doc).collect()
}

pub fn run(given: Cluster, notes: &mut Notes) -> Vec<Finding> {
    let mut context = Context::new(given);
    all().flat_map(|check| (check.run)(&mut context, notes)).collect()
}
