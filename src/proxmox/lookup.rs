//! Finds the nodes and resources that a command line names.

use super::cluster::Cluster;
use super::ids::{NodeId, ResourceId};
use crate::sim::{LookupError, NodeSelection};
use crate::source::InputError;

/// A bare VMID does too, since no two guests share one.
pub fn resource(cluster: &Cluster, id: &str) -> Result<ResourceId, LookupError> {
    let forms = [id.to_owned(), format!("vm:{id}"), format!("ct:{id}")];
    let found: Vec<ResourceId> = forms.iter().filter_map(|id| cluster.find_resource(id)).collect();
    match found[..] {
        [resource] => Ok(resource),
        [] => Err(LookupError::unknown("resource", id, cluster.resources.iter().map(|it| &it.id))),
        _ => {
            let message = format!("`{id}` could be either of {}", cluster.resource_names(found));
            Err(InputError::new(message).help("write it in full").into())
        }
    }
}

pub fn node(cluster: &Cluster, name: &str) -> Result<NodeId, LookupError> {
    let unknown = || LookupError::unknown("node", name, cluster.nodes.iter().map(|it| &it.name));
    cluster.find_node(name).ok_or_else(unknown)
}

pub fn nodes(cluster: &Cluster, selection: &NodeSelection) -> Result<Vec<NodeId>, LookupError> {
    let named = cluster.node_ids().map(|node| (node, cluster.node_name(node)));
    selection.resolve("node", named, |node, key| cluster.label(node, key))
}
