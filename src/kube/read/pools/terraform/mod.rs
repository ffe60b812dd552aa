//! Reads the node pools of EKS, GKE and AKS in a Terraform plan or state. Those hold secrets, so
//! only these few fields are ever read.

mod gaps;

use itertools::Itertools;

use super::fields::{check_range, label_from, labels, zones};
use crate::finding::{KubeReason, Notes};
use crate::kube::model::{EKS_GROUP, INSTANCE_TYPE, OS, Pool, PoolFormat};
use crate::meta::{Effect, Located, Taint, Text};
use crate::source::terraform::{self, Resource, items};
use crate::source::{Node, Result, Value};

const EKS: &str = "aws_eks_node_group";
const GKE: &str = "google_container_node_pool";
const GKE_CLUSTER: &str = "google_container_cluster";
const AKS: &str = "azurerm_kubernetes_cluster_node_pool";
const AKS_CLUSTER: &str = "azurerm_kubernetes_cluster";

/// The zones that a regional GKE cluster gets, unless it names them.
const GKE_ZONES: u32 = 3;

pub fn has_pools(root: &Node) -> bool {
    let has_pools = |it: &Resource| [EKS, GKE, GKE_CLUSTER, AKS, AKS_CLUSTER].contains(&it.kind);
    terraform::is_plan_or_state(root) && terraform::resources(root).iter().any(has_pools)
}

pub fn pools(root: &Node, notes: &mut Notes) -> Result<Vec<Pool>> {
    let all = terraform::resources(root);
    if let Some((Resource { address, values, .. }, reason)) = gaps::find(&all) {
        notes.not_checked(address, Some(values.span()), reason);
        return Ok(Vec::new());
    }
    let unknown: rustc_hash::FxHashMap<_, _> = terraform::unknown_values(root).collect();
    let cluster = all.iter().find(|it| [GKE_CLUSTER, AKS_CLUSTER].contains(&it.kind));
    let cluster = cluster.map(|it| it.values);
    let (mut pools, mut inline) = (Vec::new(), Vec::new());
    let mut is_whole = true;
    for Resource { kind, address, values } in &all {
        let (read, into) = match *kind {
            EKS => (vec![eks(address, values, &all)?], &mut pools),
            GKE => (vec![gke(named(values, "name", address), values, cluster)?], &mut pools),
            AKS => (vec![aks(named(values, "name", address), values, cluster)?], &mut pools),
            GKE_CLUSTER | AKS_CLUSTER => (pools_of_cluster(address, values)?, &mut inline),
            _ => continue,
        };
        let is_unknown =
            unknown.get(&address[..]).is_some_and(|it| gaps::is_unknown_until_apply(it));
        if is_unknown || read.iter().any(Option::is_none) {
            notes.not_checked(address, Some(values.span()), KubeReason::PoolUnknownUntilApply);
            is_whole = false;
        }
        into.extend(read.into_iter().flatten());
    }
    // A state repeats each pool of its own resource within the cluster's.
    inline.retain(|inner| pools.iter().all(|pool| pool.name != inner.name));
    // Without one of the pools, the others would seem too few.
    Ok(inline.into_iter().chain(pools).filter(|_| is_whole).collect())
}

fn is_true(node: &Node) -> bool {
    matches!(node.value(), Value::Bool(true))
}

fn is_on(values: &Node, key: &str) -> bool {
    values.get(key).is_some_and(is_true)
}

fn text<'n>(values: &'n Node, key: &str) -> Option<&'n str> {
    values.get(key)?.as_str().filter(|text| !text.is_empty())
}

fn number(values: Option<&Node>, key: &str) -> Result<Option<Located<u32>>> {
    values.map_or(Ok(None), |values| Located::optional(values, key, Node::int))
}

/// A name that is not known yet is made of the prefix, or of the address.
fn named(values: &Node, key: &str, address: &str) -> Pool {
    let prefix = format!("{key}_prefix");
    let written = |key| Some((text(values, key)?, values.get(key)?.span()));
    let (name, span) = written(key).or(written(&prefix)).unwrap_or((address, values.span()));
    let words = name.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_'));
    let name = words.filter(|word| !word.is_empty()).join("-");
    Pool::new(Located::new(name.into(), span), PoolFormat::Terraform)
}

/// With effects spelt `NO_SCHEDULE`.
fn taints(parent: &Node) -> Result<Vec<Located<Taint>>> {
    const EFFECTS: [(&str, Effect); 3] = [
        ("NO_SCHEDULE", Effect::NoSchedule),
        ("PREFER_NO_SCHEDULE", Effect::PreferNoSchedule),
        ("NO_EXECUTE", Effect::NoExecute),
    ];
    Located::list(parent, "taint", |taint| {
        let (key, effect) =
            (taint.require("key")?.str()?, taint.require("effect")?.one_of(&EFFECTS)?);
        Ok(Taint {
            value: text(taint, "value").unwrap_or_default().into(),
            ..Taint::new(key, effect)
        })
    })
}

/// `None` if its size is not known until apply.
fn eks(address: &str, values: &Node, all: &[Resource]) -> Result<Option<Pool>> {
    let mut pool = named(values, "node_group_name", address);
    let scaling = items(values, "scaling_config").first();
    (pool.count, pool.max) = (number(scaling, "desired_size")?, number(scaling, "max_size")?);
    check_range(&pool, ("desired_size", "max_size"))?;
    (pool.labels, pool.taints) = (labels(values, "labels")?, taints(values)?);
    if let Some(name) = text(values, "node_group_name") {
        pool.known_by(EKS_GROUP, name.into());
    }
    label_from(&mut pool, INSTANCE_TYPE, items(values, "instance_types").iter().exactly_one().ok());
    label_from(&mut pool, "eks.amazonaws.com/capacityType", values.get("capacity_type"));
    if text(values, "ami_type").is_some_and(|it| it.starts_with("WINDOWS")) {
        pool.labels = pool.labels.with(OS, "windows");
    }
    // Subnets have their ids only once they exist.
    let zone = |id: &Node| {
        let (id, mut subnets) = (id.as_str()?, all.iter().filter(|it| it.kind == "aws_subnet"));
        text(subnets.find(|it| text(it.values, "id") == Some(id))?.values, "availability_zone")
    };
    let zones: Option<Vec<_>> = items(values, "subnet_ids").iter().map(zone).collect();
    let zones = zones.into_iter().flatten().sorted().dedup().map(Text::from).collect_vec();
    pool.zones = values
        .get("subnet_ids")
        .filter(|_| !zones.is_empty())
        .map(|it| Located::new(zones, it.span()));
    Ok((pool.count.is_some() && pool.max.is_some()).then_some(pool))
}

/// `None` also if it may have one zone or three.
fn gke(mut pool: Pool, values: &Node, cluster: Option<&Node>) -> Result<Option<Pool>> {
    let own_then_clusters = || [values].into_iter().chain(cluster);
    let location = own_then_clusters()
        .find(|it| text(it, "location").is_some())
        .and_then(|it| it.get("location"));
    // `europe-west1-b` is a zone, and `europe-west1` a region.
    let home = location.and_then(|it| Some(Located::new(Text::from(it.as_str()?), it.span())));
    let home = home.filter(|location| location.matches('-').count() > 1);
    // A cluster's `node_locations` come on top of its own zone.
    let mut further = cluster.map(|it| zones(it, "node_locations")).transpose()?.flatten();
    if let Some(home) = home {
        let zones = &mut further.get_or_insert_with(|| home.with(Vec::new())).value;
        zones.retain(|zone| *zone != home.value);
        zones.insert(0, home.value);
    }
    let is_cluster = cluster.is_some_and(|cluster| std::ptr::eq(cluster, values));
    pool.zones = zones(values, "node_locations")?.filter(|_| !is_cluster).or(further);
    if pool.zones.is_none() && location.is_none() {
        return Ok(None);
    }
    let zones = pool.zones.as_ref().map_or(GKE_ZONES, |zones| zones.len() as u32);
    let scaling = items(values, "autoscaling").first();
    let in_all_zones = |it: Located<u32>| it.with(it.saturating_mul(zones));
    // The provider writes 0 for the pair of limits that is not in use.
    let limit = |total, each| -> Result<_> {
        let each = number(scaling, each)?.map(in_all_zones);
        Ok(number(scaling, total)?.filter(|it| it.value > 0).or(each))
    };
    pool.max = limit("total_max_node_count", "max_node_count")?;
    if number(scaling, "total_max_node_count")?.is_none_or(|it| it.value == 0) {
        pool.max_per_zone =
            number(scaling, "max_node_count")?.map(|it| it.value).filter(|&it| it > 0);
    }
    let count = number(Some(values), "node_count")?.or(number(Some(values), "initial_node_count")?);
    pool.count = count.map(in_all_zones).or(limit("total_min_node_count", "min_node_count")?);
    pool.count = pool.count.or(pool.max.map(|max| max.with(0)));
    // GKE takes a first size above the maximum, and the autoscaler then brings it down.
    pool.count = pool.count.map(|it| it.with(pool.max.map_or(*it, |max| max.value.min(*it))));
    if let Some(config) = items(values, "node_config").first() {
        (pool.labels, pool.taints) = (labels(config, "labels")?, taints(config)?);
        label_from(&mut pool, INSTANCE_TYPE, config.get("machine_type"));
        if text(config, "image_type").is_some_and(|it| it.to_uppercase().starts_with("WINDOWS")) {
            pool.labels = pool.labels.with(OS, "windows");
        }
    }
    if text(values, "name").is_some() || is_cluster {
        pool.known_by("cloud.google.com/gke-nodepool", pool.name.value.clone());
    }
    Ok(pool.count.is_some().then_some(pool))
}

fn aks(mut pool: Pool, values: &Node, cluster: Option<&Node>) -> Result<Option<Pool>> {
    let number = |key| number(Some(values), key);
    if is_on(values, "auto_scaling_enabled") || is_on(values, "enable_auto_scaling") {
        pool.max = number("max_count")?;
    }
    pool.count = number("node_count")?.or(number("min_count")?).or(pool.max.map(|it| it.with(0)));
    check_range(&pool, ("node_count", "max_count"))?;
    pool.zones = zones(values, "zones")?;
    // A node's label has the region before the number: `westeurope-1`.
    if let Some((zones, region)) =
        pool.zones.as_mut().zip(cluster.and_then(|it| text(it, "location")))
    {
        let region = region.to_lowercase().replace(' ', "");
        zones.value.iter_mut().for_each(|zone| *zone = format!("{region}-{zone}").into());
    }
    pool.labels = labels(values, "node_labels")?.with("agentpool", pool.name.value.clone());
    pool.known_by("kubernetes.azure.com/agentpool", pool.name.value.clone());
    label_from(&mut pool, INSTANCE_TYPE, values.get("vm_size"));
    if text(values, "os_type") == Some("Windows") {
        pool.labels = pool.labels.with(OS, "windows");
    }
    pool.taints = Located::list(values, "node_taints", Taint::read_any)?;
    let critical = values.get("only_critical_addons_enabled").filter(|it| is_true(it));
    let spot = values.get("priority").filter(|it| it.as_str() == Some("Spot"));
    let implied = [
        (critical, "CriticalAddonsOnly=true:NoSchedule"),
        (spot, "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"),
    ];
    let implied =
        implied.map(|(field, taint)| Some(Located::new(Taint::parse(taint)?, field?.span())));
    pool.taints.extend(implied.into_iter().flatten());
    Ok(pool.count.is_some().then_some(pool))
}

/// Those that the resource of a GKE or AKS cluster describes itself.
fn pools_of_cluster(address: &str, cluster: &Node) -> Result<Vec<Option<Pool>>> {
    let pool = |values| named(values, "name", address);
    let mut pools = Vec::new();
    for values in items(cluster, "default_node_pool") {
        pools.push(aks(pool(values), values, Some(cluster))?);
    }
    if is_on(cluster, "remove_default_node_pool") {
        return Ok(pools);
    }
    for values in items(cluster, "node_pool") {
        pools.push(gke(pool(values), values, Some(cluster))?);
    }
    if let Some(count) = cluster.get("initial_node_count").filter(|_| pools.is_empty()) {
        let default =
            Pool::new(Located::new("default-pool".into(), count.span()), PoolFormat::Terraform);
        pools.push(gke(default, cluster, Some(cluster))?);
    }
    Ok(pools)
}
