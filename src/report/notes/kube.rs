//! The words for notes about Kubernetes.

use super::Wording;
use crate::finding::{KubeNote, KubeReason};

pub fn note(note: &KubeNote) -> String {
    let text = match note {
        KubeNote::NoNodesToSimulate => {
            "The Kubernetes objects are not simulated: the input lists no nodes. Add a dump of the nodes, or use `--nodes 3`"
        }
        KubeNote::EtcdNotListed => {
            "The dump has no static etcd pods, so `control-plane` stands for the API servers alone"
        }
        KubeNote::NoNodeSizes => {
            "No node has `status.allocatable`, so CPU and memory are not checked"
        }
        KubeNote::AllNodesScored { sampling_from } => {
            return format!(
                "From {sampling_from} nodes up, the real scheduler scores only some of the nodes that fit, so it may pick another. Here all are scored"
            );
        }
        KubeNote::PreferredLabelsUnknown => {
            "Preferred rules on these labels are ignored, because the nodes from `--nodes` or of a pool may or may not have them"
        }
        KubeNote::HookPods => {
            "Pods that run only as a hook, such as the test of a chart, are left out"
        }
        KubeNote::JobsTakeNoRoom => "These Jobs have no pods in the input, so they use no capacity",
        KubeNote::KnownByPods => {
            "The input has only the pods of these controllers. Each is assumed to replace a pod that it loses"
        }
        KubeNote::UnreadyPods => {
            "These pods are not ready. They are assumed to stay unready, and their replacements to become ready"
        }
        KubeNote::AutoscalerSetsReplicas => {
            "`replicas` is outside the autoscaler's range, so the autoscaler's minimum or maximum is used for"
        }
        KubeNote::AutoscalerLoad => {
            "An autoscaler keeps `replicas` within its range. Scaling by load is not simulated for"
        }
        KubeNote::DeadNodeRemoved => {
            "A failed node is assumed to be removed, as on a managed cloud. On your own hardware (`--dead-nodes stay`), pods of these workloads stay down until the node is back"
        }
        KubeNote::PoolGrows(pool) => {
            return format!(
                "This assumes that the autoscaler adds nodes to {pool}, which takes minutes and needs quota and stock at the cloud. They are for"
            );
        }
        KubeNote::NewNodeSizeUnknown => {
            "Karpenter is assumed to find an instance type that is large enough, within the `limits` of"
        }
        KubeNote::ZonesTakenFromNodes => {
            "These pools list no zones, so they are assumed to grow in the zones that have nodes"
        }
        KubeNote::KindClusterUnused => {
            "The input lists nodes, so the nodes of kind's Cluster are left out"
        }
        KubeNote::GoneForGood => "No controller in the input replaces these pods",
        KubeNote::ForcedDrain => {
            "The drain is assumed to run with `--force`. Without it, kubectl refuses to evict a pod that has no controller"
        }
        KubeNote::ImmutableFieldChanged(field) => {
            return format!(
                "The API server would refuse these manifests, because their {field} differs from the dump's. They are simulated anyway"
            );
        }
        KubeNote::SoftRulesNotListed => {
            "Preferred terms and spread constraints keep nothing strictly together or apart, so they are not listed"
        }
        KubeNote::AffinityWithoutGroup => {
            "Required affinity that matches several workloads of the input, or none, is not listed as a group"
        }

        KubeNote::UnknownPriorityClass => {
            "PriorityClasses that are not in the input count as priority 0"
        }
        KubeNote::UnknownRuntimeClass => {
            "RuntimeClasses that are not in the input add no overhead or rules"
        }
        KubeNote::StorageQuotaIgnored => {
            "Quotas on storage are not modelled. A StatefulSet that scales up may be refused its claims by"
        }
        KubeNote::UnknownClaim => {
            "PersistentVolumeClaims that are not in the input are assumed to work on any node"
        }
    };
    text.to_owned()
}

pub fn reason(reason: &KubeReason) -> Wording {
    const BY_HAND: &str = "try it on a test cluster, and accept it here with `--allow unchecked`";
    const ALL_NODES: &str = "add a dump of the nodes: `kubectl get nodes -o yaml`";
    const ALL_PODS: &str = "add the pods of all namespaces: `kubectl get pods -A -o yaml`";
    const NO_PLAN: &str = "describe the cluster's nodes in a NodePools file, and exclude the plan";
    let (reason, help) = match reason {
        KubeReason::UnknownDependency => (
            "`ha-rules/depends-on` names these, and the input has no such workload",
            "add them to the input, or correct the name; one in another namespace is NAMESPACE/NAME",
        ),
        KubeReason::AmbiguousDependency => (
            "`ha-rules/depends-on` names these, and several workloads have that name",
            "write KIND/NAME, as in `statefulset/db`",
        ),
        KubeReason::MayMakePods => (
            "An operator may create pods for these objects, and the input has none of them",
            "add a dump of their pods: `kubectl get deploy,rs,sts,ds,pods,pdb -A -o yaml`",
        ),
        KubeReason::UnexpectedShape => (
            "These custom resources lack a field that their operator needs, or have one of an unexpected type",
            "compare them with the operator's reference, or add a mapping under `operators` in .ha-rules.yaml",
        ),
        KubeReason::Operator { reason, help } => (&reason[..], &help[..]),
        KubeReason::CustomResourceChanged => (
            "The manifests change these custom resources, and their pods were judged as the dump has them",
            "run it on the manifests with a dump of the nodes alone",
        ),
        KubeReason::CustomResourceNotDumped => (
            "The dump has the pods of these custom resources but not the resources, so what the manifests change is unknown",
            "add the custom resources to the dump, or run it with a dump of the nodes alone",
        ),
        KubeReason::SelectsByRole => (
            "These PodDisruptionBudgets select pods by a role that an operator moves from pod to pod",
            BY_HAND,
        ),
        KubeReason::OtherScheduler => (
            "These pods have another `schedulerName`, and only the default scheduler is modelled",
            BY_HAND,
        ),
        KubeReason::SchedulingGates => (
            "These pods have scheduling gates, so they stay pending here",
            "give them without `schedulingGates`",
        ),
        KubeReason::GangScheduling => {
            ("Gang scheduling is not modelled, so these pods are scheduled one by one", BY_HAND)
        }
        KubeReason::ResourceClaims => (
            "Dynamic resource allocation is not modelled, so `resourceClaims` are assumed to be met",
            BY_HAND,
        ),
        KubeReason::UnschedulableInDump => (
            "The dump shows a pod as Unschedulable, but nothing in the input explains it",
            "read the scheduler's message with `ha-rules why`, and add the objects that it names",
        ),
        KubeReason::NoNodes => {
            ("The input lists no Kubernetes nodes", "add a dump of the nodes, or use `--nodes 3`")
        }
        KubeReason::CapacityOutsidePools => (
            "These clusters also run pods on Fargate or in Auto Mode, so their node groups are not read",
            "describe the nodes in a NodePools file, and exclude this one",
        ),
        KubeReason::NodesOutsidePools => (
            "These give the cluster nodes outside its pools, so no pool of the plan is read",
            NO_PLAN,
        ),
        KubeReason::SeveralClusters => {
            ("The plan has several clusters, so no pool of it is read", NO_PLAN)
        }
        KubeReason::NodesOutsideKarpenter => (
            "These tolerate the taints of no NodePool, and the input lacks the nodes that Karpenter itself runs on",
            "add the other pools or a dump of the nodes, or use `--nodes 3`",
        ),
        KubeReason::PoolUnknownUntilApply => (
            "The size or the taints of these node pools are not known until apply, so no pool of the plan is read",
            "give the state after applying: `terraform show -json`",
        ),
        KubeReason::PoolSizeUnknown => (
            "Other nodes have a size, but those of these pools are assumed to have unlimited capacity",
            "add a dump with one of their nodes, or describe them in a NodePools file with a `size`",
        ),
        KubeReason::InstanceSizeUnknown => (
            "These NodePools allow only some instance types, and nothing shows that one is large enough for the pods",
            "add a dump with one of their nodes that is large enough",
        ),
        KubeReason::UnknownDomain(label) => {
            let reason = format!(
                "These have no known value of `{label}`, so they never fail with the nodes that have one"
            );
            return Wording { reason, help: add_label(label) };
        }
        KubeReason::UnknownVolumeDomain(label) => {
            let reason = format!(
                "Volumes are tied to a value of `{label}`, which a pool does not list, so they are assumed to work on any node"
            );
            return Wording { reason, help: add_label(label) };
        }
        KubeReason::NodeNotListed => (
            "Pods run on nodes that the input does not list, so no failure or drain reaches them",
            ALL_NODES,
        ),
        KubeReason::NodeSizeUnknown => {
            ("Nodes without `status.allocatable` are assumed to have unlimited capacity", ALL_NODES)
        }
        KubeReason::PartialDump => (
            "The nodes may have less free capacity than it seems, because the dump has no pods of",
            ALL_PODS,
        ),
        KubeReason::JobNotListed => (
            "The input has pods of these Jobs but not the Jobs, so the pods are not replaced",
            "add the Jobs: `kubectl get jobs -A -o yaml`",
        ),
        KubeReason::DaemonSetNotListed => (
            "The input has pods of these DaemonSets but not the DaemonSets, so the new nodes of a pool lack those pods",
            "add the DaemonSets: `kubectl get daemonsets -A -o yaml`",
        ),
        KubeReason::NamespaceNotListed => (
            "A required term has a `namespaceSelector`, and Namespaces that are not in the input are assumed to have no labels",
            "add the Namespaces: `kubectl get namespaces -o yaml`",
        ),
        KubeReason::PartnerNotListed => (
            "Required pod affinity matches no pod of the input",
            "add the workload that it selects",
        ),
        KubeReason::UnknownLabel(label) => {
            let zones =
                if label == "topology.kubernetes.io/zone" { ", or use `--zones 3`" } else { "" };
            return Wording {
                reason: format!(
                    "A required rule on the label `{label}` is assumed to be met, because the nodes from `--nodes` or of a pool may or may not have it"
                ),
                help: format!("add a dump of the nodes{zones}; with pools, list the label in each"),
            };
        }

        KubeReason::UnknownHostname => (
            "These pods or their volumes ask for a node by name, and the nodes from `--nodes` or of a pool are only numbered",
            "add a dump of the nodes, or give their real names: `--nodes NAME,NAME`",
        ),
        KubeReason::NumericToleration => (
            "A toleration with `Gt` or `Lt` needs Kubernetes 1.35, and is treated as `Exists`",
            BY_HAND,
        ),
        KubeReason::DeviceResource => {
            ("Requests for the devices of a DeviceClass are assumed to be met", BY_HAND)
        }
        KubeReason::StatefulSetMaxUnavailable => (
            "A StatefulSet's `maxUnavailable` is ignored, as Kubernetes 1.34 does by default",
            BY_HAND,
        ),
        KubeReason::UnknownStorageClass => (
            "The StorageClass or its provisioner is unknown, so volumes are assumed to stay in their zone",
            "add the StorageClass, or pass --volumes zone, node or shared",
        ),
        KubeReason::UnknownClaim => (
            "A PersistentVolumeClaim is not in the input, and is assumed to work on any node",
            "add the claim and its StorageClass",
        ),
        KubeReason::StorageQuota => (
            "Quotas on storage are not modelled, so new PersistentVolumeClaims are assumed to fit",
            BY_HAND,
        ),
        KubeReason::EphemeralVolume => (
            "Generic ephemeral volumes are not modelled, so they are assumed to work on any node",
            BY_HAND,
        ),
        KubeReason::QuotaUsedByUnlistedPods => (
            "The dump shows more of a ResourceQuota in use than the pods of the input need",
            "add the pods of its namespace to the dump",
        ),
    };
    Wording { reason: reason.to_owned(), help: help.to_owned() }
}

fn add_label(label: &str) -> String {
    let what = if label == "topology.kubernetes.io/zone" { "the zones" } else { "the label" };
    format!("list {what} of each pool, or add a dump of the nodes")
}
