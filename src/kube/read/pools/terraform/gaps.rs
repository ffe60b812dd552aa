//! What keeps the pools of a plan from being read: they would seem too few, or too many.

use itertools::Itertools;

use super::{AKS, AKS_CLUSTER, EKS, GKE, GKE_CLUSTER, is_on, is_true, text};
use crate::finding::KubeReason;
use crate::source::Node;
use crate::source::terraform::{Resource, items};

const EKS_CLUSTER: &str = "aws_eks_cluster";

/// The resource that shows that the pools are not all the nodes of one cluster, if one does.
pub fn find<'r>(all: &'r [Resource<'r, 'r>]) -> Option<(&'r Resource<'r, 'r>, KubeReason)> {
    let outside = all.iter().find_map(|it| Some((it, capacity_outside_pools(it)?)));
    outside.or_else(|| Some((second_cluster(all)?, KubeReason::SeveralClusters)))
}

fn capacity_outside_pools(Resource { kind, values, .. }: &Resource) -> Option<KubeReason> {
    let is_enabled = |block| items(values, block).iter().any(|it| is_on(it, "enabled"));
    let has_other_nodes = match *kind {
        "aws_eks_fargate_profile" => return Some(KubeReason::CapacityOutsidePools),
        EKS_CLUSTER if is_enabled("compute_config") => {
            return Some(KubeReason::CapacityOutsidePools);
        }
        "aws_autoscaling_group" => items(values, "tag").iter().any(|tag| {
            text(tag, "key").is_some_and(|key| key.starts_with("kubernetes.io/cluster/"))
        }),
        GKE_CLUSTER => is_on(values, "enable_autopilot") || is_enabled("cluster_autoscaling"),
        AKS_CLUSTER => {
            let mut profiles = items(values, "node_provisioning_profile").iter();
            profiles.any(|it| text(it, "mode") == Some("Auto"))
                || !items(values, "aci_connector_linux").is_empty()
        }
        _ => false,
    };
    has_other_nodes.then_some(KubeReason::NodesOutsidePools)
}

fn second_cluster<'r>(all: &'r [Resource<'r, 'r>]) -> Option<&'r Resource<'r, 'r>> {
    let is_cluster = |it: &&Resource| [EKS_CLUSTER, GKE_CLUSTER, AKS_CLUSTER].contains(&it.kind);
    // A pool names its cluster, or gives an id that ends with the name.
    let pools = all.iter().filter(|it| [EKS, GKE, AKS].contains(&it.kind)).filter_map(|pool| {
        let keys = ["cluster_name", "cluster", "kubernetes_cluster_id"];
        Some((keys.into_iter().find_map(|key| text(pool.values, key))?.rsplit('/').next(), pool))
    });
    let mut pools = pools.unique_by(|(cluster, _)| *cluster).map(|(_, pool)| pool);
    all.iter().filter(is_cluster).nth(1).or_else(|| pools.nth(1))
}

/// Whether a pool's `after_unknown` has a value that it cannot be judged without. Others are there
/// in every plan, as the cloud fills them in.
pub fn is_unknown_until_apply(unknown: &Node) -> bool {
    let needed = ["scaling_config", "max_count", "labels", "taint", "node_taints"];
    let lacks_max = |it: &Node| is_on(it, "max_node_count") || is_on(it, "total_max_node_count");
    needed.into_iter().filter_map(|key| unknown.get(key)).any(has_true)
        || is_on(unknown, "autoscaling")
        || items(unknown, "autoscaling").iter().any(lacks_max)
}

fn has_true(node: &Node) -> bool {
    is_true(node) || node.items().or(node.entries()).is_ok_and(|all| all.iter().any(has_true))
}
