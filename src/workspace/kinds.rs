//! The kinds of Kubernetes object that some platform reads.

/// By `apiVersion`.
const KINDS: &[(&str, &[&str])] = &[
    ("v1", &["Pod", "Node", "Namespace", "Service", "PersistentVolume", "PersistentVolumeClaim"]),
    ("v1", &["LimitRange", "ResourceQuota"]),
    ("apps/v1", &["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"]),
    ("batch/v1", &["Job", "CronJob"]),
    ("policy/v1", &["PodDisruptionBudget"]),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("scheduling.k8s.io/v1", &["PriorityClass"]),
    ("node.k8s.io/v1", &["RuntimeClass"]),
    ("storage.k8s.io/v1", &["StorageClass", "CSINode", "CSIDriver"]),
    ("resource.k8s.io/v1", &["DeviceClass"]),
    (
        "admissionregistration.k8s.io/v1",
        &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
    ),
    ("keda.sh/v1alpha1", &["ScaledObject"]),
    ("karpenter.sh/v1", &["NodePool"]),
    ("flagger.app/v1beta1", &["Canary"]),
    ("argoproj.io/v1alpha1", &["Rollout"]),
    ("cluster.kubernetes-fleet.io/v1", &["MemberCluster"]),
    ("placement.kubernetes-fleet.io/v1", &["ClusterResourcePlacement", "ResourcePlacement"]),
    ("placement.kubernetes-fleet.io/v1", &["ClusterResourceBinding", "ResourceBinding"]),
];

#[derive(Clone, Copy)]
pub struct Known {
    pub api_version: &'static str,
    pub group: &'static str,
    pub kind: &'static str,
}

pub fn known() -> impl Iterator<Item = Known> {
    KINDS.iter().flat_map(|&(api_version, kinds)| {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        kinds.iter().map(move |&kind| Known { api_version, group, kind })
    })
}

/// The group of a custom kind always has a dot.
pub fn is_built_in(group: &str) -> bool {
    !group.contains('.') || group.ends_with(".k8s.io") && known().any(|it| it.group == group)
}

/// Readers tell a cluster-scoped custom kind such as `ClusterIssuer` by its lack of a namespace.
/// They know which other kinds have none.
pub fn takes_namespace(kind: &str) -> bool {
    kind.strip_prefix("Cluster").is_none_or(str::is_empty)
}

/// The kinds that stand for other objects, and that `--render` follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deployer {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

pub fn deployer(group: &str, kind: &str) -> Option<Deployer> {
    match (group, kind) {
        ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Deployer::Kustomization),
        ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Deployer::HelmRelease),
        ("argoproj.io", "Application") => Some(Deployer::Application),
        ("argoproj.io", "ApplicationSet") => Some(Deployer::ApplicationSet),
        _ => None,
    }
}

/// Whether objects of this kind say which nodes there are, and are never deployed.
pub fn describes_nodes(kind: &str) -> bool {
    matches!(kind, "Node" | "NodePools" | "ClusterConfig")
}
