//! `node-never-replaced`: a pod or a NodePool's budget keeps an autoscaler from ever removing a node.

use super::Run;
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::{Analysis, PodSet, growth};
use crate::kube::model::{KARPENTER_POOL, NodeHold, Pool};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, NodeId};
use crate::meta::Located;

static DOC: CheckDoc = CheckDoc {
    code: "node-never-replaced",
    severity: Severity::Warning,
    summary: "A pod or a NodePool's budget keeps an autoscaler from ever replacing or removing a node",
    explanation: "\
        Karpenter leaves alone a node that runs a pod with `karpenter.sh/do-not-disrupt: \"true\"`, and \
        the cluster autoscaler one with `cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"`. \
        That suits a Job. The pods of other workloads never finish, so their nodes are never scaled \
        down, and under Karpenter they keep their old image. A NodePool whose budget allows no nodes \
        at any time does the same to all its nodes.\n\n\
        Protect the workload with a PodDisruptionBudget instead, or give the NodePool a \
        `terminationGracePeriod`. Pods are checked only if they can run in a pool of that autoscaler. \
        A PodDisruptionBudget that never lets a pod go is `drain-blocked`.",
    bad: example!(
        "",
        karpenter_pool!("disruption: {budgets: [{nodes: \"0\"}]}"),
        deployment!("web", 1),
    ),
    good: example!(
        "",
        karpenter_pool!("disruption: {budgets: [{nodes: \"1\"}]}"),
        deployment!("web", 1),
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let lasting = analysis.sets.iter().filter(|(_, set)| set.pods.value > 0 && !set.job);
    let holds = lasting.flat_map(|(_, set)| holds(analysis, set).iter().map(move |it| (set, it)));
    let by_pods = holds.filter_map(|(set, hold)| by_pods(&analysis.settled, set, hold));
    by_pods.chain(analysis.objects.pools.iter().filter_map(|pool| by_budget(pool))).collect()
}

/// A pod of no workload may be meant to finish.
fn holds<'a>(analysis: &'a Analysis, set: &PodSet) -> &'a [Located<NodeHold>] {
    set.workload.map_or(&[], |id| &analysis.settled.workload(id).spec.template.node_holds)
}

fn by_pods(cluster: &Cluster, set: &PodSet, hold: &Located<NodeHold>) -> Option<Finding> {
    let is_held = |&node: &NodeId| {
        let pool = cluster.pool_of(node).map(|pool| &pool.spec);
        let karpenter = pool.and_then(|pool| pool.karpenter.as_ref());
        match hold.value {
            NodeHold::DoNotDisrupt => {
                cluster.node(node).spec.labels.get(KARPENTER_POOL).is_some()
                    && !karpenter.is_some_and(|it| it.forces_drains)
            }
            // The cluster autoscaler does not wait for a DaemonSet's pod.
            NodeHold::NotSafeToEvict => {
                pool.is_some_and(|pool| pool.can_grow()) && karpenter.is_none() && !set.daemon
            }
        }
    };
    let cycle_state = CycleState::new(cluster, PodInfo::new(set.class));
    growth::nodes_and_possible(cluster)
        .filter(is_held)
        .find(|&it| cycle_state.filter_alone(it).is_ok())?;
    let (what, help) = match hold.value {
        NodeHold::DoNotDisrupt => (
            "Karpenter from ever replacing",
            "use a PodDisruptionBudget instead, or give the NodePool a `terminationGracePeriod`",
        ),
        NodeHold::NotSafeToEvict => {
            ("the cluster autoscaler from ever removing", "use a PodDisruptionBudget instead")
        }
    };
    let message = format!("{} keeps {what} the nodes that it runs on", set.name);
    let finding = Finding::new(&DOC, message).subject(set.name.to_string());
    Some(finding.label(hold.span, "its pods never finish, so this never ends").help(help))
}

fn by_budget(pool: &Pool) -> Option<Finding> {
    let budget = pool.karpenter.as_ref()?.zero_budget?;
    let message = format!("Karpenter never replaces a node of {} that has drifted", pool.id());
    let finding = Finding::new(&DOC, message).subject(pool.id().to_string());
    Some(
        finding
            .label(budget, "no node may go, at any time")
            .help("allow one node, or give this budget a `schedule` and a `duration`"),
    )
}
