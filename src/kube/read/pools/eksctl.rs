//! Reads the node groups of eksctl's ClusterConfig.

use itertools::Itertools;

use super::fields::{check_range, label_from, labels, name, zones};
use crate::finding::{KubeReason, Notes};
use crate::kube::model::{EKS_GROUP, INSTANCE_TYPE, OS, Pool, PoolFormat, REGION};
use crate::meta::{Located, Taint};
use crate::source::{Node, Result, Value};

const DEFAULT_CAPACITY: u32 = 2;

pub fn pools(root: &Node, notes: &mut Notes) -> Result<Vec<Pool>> {
    let auto_mode =
        root.at(&["autoModeConfig", "enabled"]).filter(|it| it.bool().is_ok_and(|on| on));
    if let Some(other) = auto_mode.or(root.items_of("fargateProfiles")?.first()) {
        let name = root.at(&["metadata", "name"]).and_then(Node::as_str).unwrap_or_default();
        let id = format!("clusterconfig/{name}");
        notes.not_checked(id, Some(other.span()), KubeReason::CapacityOutsidePools);
        return Ok(Vec::new());
    }
    let groups = root.items_of("managedNodeGroups")?.iter().chain(root.items_of("nodeGroups")?);
    groups.map(|group| pool(root, group)).collect()
}

fn pool(root: &Node, group: &Node) -> Result<Pool> {
    let mut pool = Pool::new(name(group.require("name")?)?, PoolFormat::Eksctl);
    let number = |key| Located::optional(group, key, Node::int::<u32>);
    let (min, max) = (number("minSize")?, number("maxSize")?);
    let usual = max.map_or(DEFAULT_CAPACITY, |max| max.value.min(DEFAULT_CAPACITY));
    pool.count = number("desiredCapacity")?.or(min).or(Some(pool.name.with(usual)));
    let is_managed = group.key() == "managedNodeGroups";
    // EKS takes no maximum of 0.
    pool.max = max.or(pool.count.map(|count| count.with(count.value.max(is_managed.into()))));
    check_range(&pool, ("desiredCapacity", "maxSize"))?;
    // Subnets of its own, and the one subnet that EFA gets, may lie in any of the cluster's zones.
    let has_all_subnets = group.items_of("subnets")?.is_empty()
        && group.optional("efaEnabled", Node::bool)? != Some(true);
    pool.zones = match zones(group, "availabilityZones")?.or(zones(group, "localZones")?) {
        None if has_all_subnets => zones(root, "availabilityZones")?,
        own => own,
    };
    pool.labels = labels(group, "labels")?;
    pool.known_by("alpha.eksctl.io/nodegroup-name", pool.name.value.clone());
    if is_managed {
        pool.labels = pool.labels.with(EKS_GROUP, pool.name.value.clone());
    }
    let only_type = group.items_of("instanceTypes")?.iter().exactly_one().ok();
    let instance_type = group.get("instanceType").filter(|it| it.as_str() != Some("mixed"));
    label_from(&mut pool, INSTANCE_TYPE, instance_type.or(only_type));
    label_from(&mut pool, REGION, root.at(&["metadata", "region"]));
    if group.optional("amiFamily", Node::str)?.is_some_and(|family| family.starts_with("Windows")) {
        pool.labels = pool.labels.with(OS, "windows");
    }
    pool.taints = match group.get("taints").map(Node::value) {
        Some(Value::Map(entries)) => entries.iter().map(taint_entry).try_collect()?,
        _ => Located::list(group, "taints", Taint::read_any)?,
    };
    Ok(pool)
}

/// The older form: `gpu: "true:NoSchedule"`.
fn taint_entry(entry: &Node) -> Result<Located<Taint>> {
    let text = entry.str()?;
    let colon = if text.contains(':') { "" } else { ":" };
    let taint = Taint::parse(&format!("{}={colon}{text}", entry.key()));
    let taint =
        taint.ok_or_else(|| entry.expected("a value and an effect, as `true:NoSchedule`"))?;
    Ok(Located::new(taint, entry.span()))
}
