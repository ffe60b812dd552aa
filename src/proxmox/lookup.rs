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

/// What `fail` and `recover` name.
pub struct Voters {
    pub nodes: Vec<NodeId>,
    pub qdevice: bool,
}

pub fn voters(cluster: &Cluster, selection: &NodeSelection) -> Result<Voters, LookupError> {
    const QDEVICE: &str = "qdevice";
    let others = match selection {
        NodeSelection::Named(names)
            if names.iter().any(|it| it == QDEVICE) && cluster.find_node(QDEVICE).is_none() =>
        {
            names.iter().filter(|&it| it != QDEVICE).cloned().collect()
        }
        _ => return Ok(Voters { nodes: nodes(cluster, selection)?, qdevice: false }),
    };
    if cluster.qdevice_votes() == 0 {
        let error = InputError::new("the input shows no QDevice");
        return Err(LookupError::Unknown(error.help("add a corosync.conf that has one")));
    }
    Ok(Voters { nodes: nodes(cluster, &NodeSelection::Named(others))?, qdevice: true })
}

/// `delete` takes a rule too, so a mistyped name may be that of either.
pub fn resource_to_delete(cluster: &Cluster, id: &str) -> Result<ResourceId, LookupError> {
    resource(cluster, id).map_err(|error| match error {
        LookupError::Unknown(_) => {
            let known =
                cluster.resources.iter().map(|it| &it.id).chain(cluster.declared.rules.keys());
            LookupError::unknown("resource or rule", id, known)
        }
        error => error,
    })
}
