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

impl Known {
    fn new(api_version: &'static str, kind: &'static str) -> Self {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        Self { api_version, group, kind }
    }
}

pub fn known() -> impl Iterator<Item = Known> {
    KINDS
        .iter()
        .flat_map(|&(version, kinds)| kinds.iter().map(move |kind| Known::new(version, kind)))
}

pub fn is_near(typed: &str, meant: &str) -> bool {
    let tolerance = if meant.len() > 5 { 2 } else { 1 };
    typed.len().abs_diff(meant.len()) <= 3 * tolerance
        && strsim::osa_distance(&typed.to_lowercase(), &meant.to_lowercase()) <= tolerance
}

/// `policy.k8s.io` for `policy`, or `flagger.io` for `flagger.app`; not `apps.kruise.io` for `apps`.
pub fn is_near_group(typed: &str, meant: &str) -> bool {
    let stem = |group: &str| {
        let without_ending =
            group.strip_suffix(".k8s.io").or(group.rsplit_once('.').map(|it| it.0));
        without_ending.unwrap_or(group).to_owned()
    };
    is_near(&stem(typed), &stem(meant))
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

const DEPLOYERS: [(&str, &str, Deployer); 4] = [
    ("kustomize.toolkit.fluxcd.io/v1", "Kustomization", Deployer::Kustomization),
    ("helm.toolkit.fluxcd.io/v2", "HelmRelease", Deployer::HelmRelease),
    ("argoproj.io/v1alpha1", "Application", Deployer::Application),
    ("argoproj.io/v1alpha1", "ApplicationSet", Deployer::ApplicationSet),
];

pub fn deployers() -> impl Iterator<Item = Known> {
    DEPLOYERS.iter().map(|&(api_version, kind, _)| Known::new(api_version, kind))
}

pub fn deployer(group: &str, kind: &str) -> Option<Deployer> {
    deployers().position(|it| it.kind == kind && it.group == group).map(|at| DEPLOYERS[at].2)
}

/// The deployer that this is nearly, but not exactly.
pub fn misspelt_deployer(group: &str, kind: &str) -> Option<Known> {
    let is_wrong_group = || is_built_in(group) || group.ends_with(".toolkit.fluxcd.io");
    let near = deployers().filter(|it| {
        is_near(kind, it.kind) && is_near_group(group, it.group)
            || kind == it.kind && is_wrong_group()
    });
    near.min_by_key(|it| it.kind.len().abs_diff(kind.len()))
        .filter(|_| deployer(group, kind).is_none())
}

/// Whether objects of this kind say which nodes there are, and are never deployed.
pub fn describes_nodes(kind: &str) -> bool {
    matches!(kind, "Node" | "NodePools" | "ClusterConfig")
}
