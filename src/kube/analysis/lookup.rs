//! Finds what the words of an event name.

use std::sync::Arc;

use itertools::Itertools;

use crate::kube::controllers;
use crate::kube::model::Pool;
use crate::kube::state::{Cluster, NodeId, WorkloadId};
use crate::meta::ObjectName;
use crate::sim::{LookupError, NodeSelection};
use crate::source::InputError;

pub fn nodes(cluster: &Cluster, which: &NodeSelection) -> Result<Vec<NodeId>, LookupError> {
    // Scenarios name nodes and workloads in full, and must not cost a look at every other.
    if let NodeSelection::Named(names) = which
        && let Some(found) =
            names.iter().map(|name| existing_node(cluster, name)).collect::<Option<Vec<_>>>()
    {
        return Ok(found.into_iter().sorted().dedup().collect());
    }
    let nodes = cluster.node_ids().map(|id| (id, &**cluster.node(id).name()));
    which.resolve("node", nodes, |id, key| {
        cluster.node(id).spec.labels.get(key).map(|value| &**value)
    })
}

pub fn existing_node(cluster: &Cluster, name: &str) -> Option<NodeId> {
    cluster.node_named(name).filter(|&node| cluster.node(node).exists())
}

/// `None` for a short form.
fn full_name(typed: &str) -> Option<ObjectName> {
    let (kind, namespace, name) = typed.splitn(3, '/').collect_tuple()?;
    Some(ObjectName::namespaced(kind, namespace, name))
}

pub fn workload_in_full(cluster: &Cluster, id: &str) -> Option<WorkloadId> {
    cluster.workload_named(&full_name(id)?)
}

pub fn workload(cluster: &Cluster, typed: &str) -> Result<WorkloadId, LookupError> {
    if let Some(id) = workload_in_full(cluster, typed) {
        return Ok(id);
    }
    let workloads = cluster.workload_ids().map(|id| (cluster.workload(id).name().clone(), id));
    ObjectName::resolve(typed, "workload", workloads)
}

/// `None` if a workload may be meant. A workload goes before a pool of the same name.
pub fn pool(cluster: &Cluster, typed: &str) -> Result<Option<Arc<Pool>>, LookupError> {
    let pools = cluster.objects().pools.iter().map(|pool| (pool.id(), pool.clone()));
    match typed.strip_prefix("nodepool/").or(typed.strip_prefix("pool/")) {
        Some(name) => ObjectName::resolve(&format!("pool/{name}"), "pool", pools).map(Some),
        None => {
            let pool = cluster.objects().pools.get(&Pool::id_of(typed));
            Ok(pool.filter(|_| workload(cluster, typed).is_err()).cloned())
        }
    }
}

/// A workload, or for a Canary its target.
pub fn releasable(cluster: &Cluster, typed: &str) -> Result<WorkloadId, LookupError> {
    let known = full_name(typed).and_then(|name| match cluster.objects().canaries.get(&name) {
        Some(canary) => {
            cluster.workload_named(&canary.target).filter(|&it| cluster.pair(it).is_some())
        }
        None => cluster.workload_named(&name),
    });
    if let Some(id) = known {
        return Ok(controllers::release_lead(cluster, id));
    }
    let canaries = cluster.objects().canaries.iter();
    let canaries = canaries.map(|canary| (canary.meta.name.clone(), &canary.target));
    match (workload(cluster, typed), ObjectName::resolve(typed, "Canary", canaries)) {
        (Err(LookupError::Unknown(_)), Ok(target)) => {
            let pair = cluster.workload_named(target).and_then(|id| cluster.pair(id));
            let message = format!(
                "Flagger has nothing to release: the input lacks {}, or its `matchLabels` lack a selector label",
                target.value
            );
            Ok(pair.ok_or_else(|| InputError::at(target.span, message))?.target)
        }
        (workload, _) => workload.map(|id| controllers::release_lead(cluster, id)),
    }
}

/// Any object that exists, whether the input gives it or only implies it.
pub fn object(cluster: &Cluster, typed: &str) -> Result<ObjectName, LookupError> {
    let given =
        cluster.objects().names().into_iter().filter(|name| !matches!(&*name.kind, "pod" | "node"));
    let nodes = cluster.node_ids().map(|id| cluster.node(id).name().clone());
    let given = nodes.map(|name| ObjectName::cluster_scoped("node", name)).chain(given.cloned());
    let workloads = cluster.workload_ids().map(|id| cluster.workload(id).name().clone());
    let namespaces =
        cluster.namespaces().map(|name| ObjectName::cluster_scoped("namespace", name.clone()));
    let pods = cluster.pod_ids().map(|pod| cluster.pod_name(pod));
    let names = given.chain(workloads).chain(namespaces).unique().chain(pods);
    ObjectName::resolve(typed, "object", names.map(|name| (name.clone(), name)))
}
