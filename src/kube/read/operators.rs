//! Tells whether some controller may make pods for an object of a kind that is not read.

use crate::meta::{TypeMeta, syntax};
use crate::source::Node;

/// API groups, with their subgroups, whose objects make no pods. What GitOps tools and templates
/// install is reported where they are rendered.
const GROUPS_WITHOUT_PODS: [&str; 22] = [
    "aws.upbound.io",
    "cert-manager.io",
    "cilium.io",
    "cluster.x-k8s.io",
    "external-secrets.io",
    "fluxcd.io",
    "gatekeeper.sh",
    "k8s.aws",
    "k8s.io",
    "karpenter.sh",
    "konghq.com",
    "kyverno.io",
    "linkerd.io",
    "longhorn.io",
    "metallb.io",
    "networking.istio.io",
    "projectcalico.org",
    "security.istio.io",
    "services.k8s.aws",
    "template.openshift.io",
    "traefik.containo.us",
    "traefik.io",
];

/// A kind that ends like this configures something that runs already.
const CONFIGURATION: [&str; 41] = [
    "Authentication",
    "Binding",
    "Bucket",
    "Certificate",
    "Class",
    "Config",
    "Configuration",
    "Constraints",
    "Dashboard",
    "Datasource",
    "Definition",
    "Endpoint",
    "Entry",
    "Filter",
    "Folder",
    "Grant",
    "Group",
    "ImageStream",
    "Ingress",
    "Issuer",
    "Middleware",
    "Monitor",
    "Permission",
    "Policy",
    "Probe",
    "Profile",
    "Project",
    "Provider",
    "Proxy",
    "Repository",
    "Role",
    "Route",
    "Rule",
    "Rules",
    "Scrape",
    "Secret",
    "Setting",
    "Snapshot",
    "Template",
    "Topic",
    "User",
];

/// Fields of a `spec` that ask for pods, whatever the kind is called.
const POD_FIELDS: [&str; 4] = ["replicas", "instances", "image", "podTemplate"];

/// A kind that is not known to make none may make pods.
pub fn may_make_pods(root: &Node, of: TypeMeta) -> bool {
    if !of.group.contains('.') {
        return of.kind == "ReplicationController";
    }
    let is_in = |group: &&str| syntax::is_in_domain(of.group, group);
    let is_argo_cd = of.group == "argoproj.io" && of.kind.starts_with("App");
    !is_argo_cd
        && !GROUPS_WITHOUT_PODS.iter().any(is_in)
        && (root.at(&["spec", "template", "spec", "containers"]).is_some()
            || POD_FIELDS.iter().any(|field| root.at(&["spec", field]).is_some())
            || !CONFIGURATION.iter().any(|ending| of.kind.ends_with(ending)))
}
