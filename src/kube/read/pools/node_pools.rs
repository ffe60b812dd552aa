//! Reads the NodePools file, and the list under `pools` in the configuration.

use itertools::Itertools;

use super::fields::{check_range, labels, name, zones};
use crate::kube::model::{Allocatable, HOSTNAME, POOL, Pool, PoolFormat, Resources, ZONE};
use crate::meta::{Located, Requirement, Taint, syntax};
use crate::source::{InputError, Node, Result};
use crate::words;

const KEYS: [&str; 8] = ["name", "count", "max", "zones", "size", "labels", "taints", "select"];

pub fn document(root: &Node) -> Result<Vec<Pool>> {
    root.only_keys(&["$schema", "apiVersion", "kind", "metadata", "pools"])?;
    root.require("apiVersion")?.one_of(&[("ha-rules/v1", ())])?;
    list(root.require("pools")?)
}

pub fn list(node: &Node) -> Result<Vec<Pool>> {
    let pools: Vec<_> = node.items()?.iter().map(pool).try_collect()?;
    match pools.iter().duplicates_by(|pool| &pool.name).next() {
        Some(second) => Err(second.named_twice()),
        None => Ok(pools),
    }
}

fn pool(item: &Node) -> Result<Pool> {
    item.only_keys(&KEYS)?;
    let name = name(item.require("name")?)?;
    if !syntax::is_subdomain(&name) || !syntax::is_label_value(&name) {
        let message = format!("no pool can be named `{}`", words::excerpt(&name));
        let help =
            "its nodes are named after it, so use up to 63 lower-case letters, digits and dashes";
        return Err(InputError::at(name.span, message).help(help));
    }
    let mut pool = Pool::new(name, PoolFormat::NodePools);
    pool.count = Located::optional(item, "count", Node::int)?;
    pool.max = Located::optional(item, "max", Node::int)?;
    check_range(&pool, ("count", "max"))?;
    pool.zones = zones(item, "zones")?;
    pool.size = Located::optional(item, "size", size)?;
    pool.taints = Located::list(item, "taints", Taint::read_any)?;
    let own = item.entries_of("labels")?.iter().find(|it| matches!(it.key(), HOSTNAME | POOL));
    if let Some(entry) = own {
        return Err(entry.error(format!("each node of a pool gets its own `{}`", entry.key())));
    }
    let selected = labels(item, "select")?;
    pool.select = selected.iter().map(|(k, v)| Requirement::equals(k.clone(), v.clone())).collect();
    pool.labels = selected.without(HOSTNAME).merged(&labels(item, "labels")?);
    if let (Some(zones), Some(_)) = (&pool.zones, pool.labels.get(ZONE)) {
        return Err(InputError::at(zones.span, format!("the pool has both `zones` and `{ZONE}`")));
    }
    if pool.count.is_none() && pool.select.is_empty() {
        let help = "say how many nodes it has, or `select` nodes that the input lists";
        return Err(item.error(format!("the pool `{}` lacks `count`", pool.name.value)).help(help));
    }
    Ok(pool)
}

/// A resource that is not listed has no limit.
fn size(node: &Node) -> Result<Allocatable> {
    const STANDARD: [&str; 4] =
        [Resources::CPU, Resources::MEMORY, Resources::PODS, "ephemeral-storage"];
    let mut size = Allocatable::unlimited();
    for entry in node.entries()? {
        let name = entry.key();
        if !(STANDARD.contains(&name) || name.contains('/') || name.starts_with("hugepages-")) {
            let message = format!("there is no resource `{}`", words::excerpt(name));
            return Err(
                InputError::at(entry.key_span(), message).help(words::suggest(name, STANDARD))
            );
        }
        size.set(name, crate::kube::read::containers::amount(entry)?);
    }
    Ok(size)
}
