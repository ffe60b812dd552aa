//! `volume-driver-missing`: a pod may land where the CSI node plugin of its volume does not run.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::PodTemplate;
use crate::kube::analysis::{Analysis, PodSet};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, NodeId};
use crate::meta::{Located, Text};
use crate::words;

macro_rules! storage {
    () => {
        "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: nfs}\nprovisioner: nfs.csi.k8s.io\n---\n\
         apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteMany], storageClassName: nfs}\n"
    };
}

macro_rules! plugin {
    ($selector:literal) => {
        concat!(
            "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: csi-nfs-node}\nspec:\n",
            "  selector: {matchLabels: {app: csi-nfs-node}}\n  template:\n",
            "    metadata: {labels: {app: csi-nfs-node}}\n    spec:\n",
            "      nodeSelector: {", $selector, "}\n",
            "      containers: [{name: plugin, image: nfs-plugin}]\n",
            "      volumes: [{name: socket, hostPath: {path: /var/lib/kubelet/plugins/nfs.csi.k8s.io}}]\n"
        )
    };
}

static DOC: CheckDoc = CheckDoc {
    code: "volume-driver-missing",
    severity: Severity::Warning,
    summary: "A pod may be scheduled on a node where the CSI node plugin of its volume cannot run",
    explanation: "\
        The scheduler does not check that a node runs the volume's CSI driver. If the plugin's \
        DaemonSet lacks a toleration that the pod has, or selects fewer nodes, a pod on such a node \
        stays in `ContainerCreating`. It may show only when a failure or drain moves the pod.\n\n\
        A node plugin is a DaemonSet with `plugins/DRIVER` in its `--kubelet-registration-path` or \
        in a `hostPath`. Nothing is reported if the input has none for the driver.",
    bad: example!(
        "--nodes 3",
        deployment!("wiki", 1, pod: ["volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"]),
        storage!(),
        plugin!("kubernetes.io/hostname: node1"),
    ),
    good: example!(
        "--nodes 3",
        deployment!("wiki", 1, pod: ["volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"]),
        storage!(),
        plugin!("kubernetes.io/os: linux"),
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// The DaemonSets of one driver, and the nodes that none of them runs on.
struct Plugin<'a> {
    sets: Vec<&'a PodSet>,
    uncovered: Vec<NodeId>,
}

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let cluster = &analysis.settled;
    let sets = || analysis.sets.iter().map(|(_, set)| set);
    let daemons = sets().filter(|set| set.daemon && set.workload.is_some());
    let by_driver = daemons
        .flat_map(|set| set.spec.csi_plugins.iter().map(move |it| (it, set)))
        .into_group_map();
    let plugins: FxHashMap<_, _> = by_driver
        .into_iter()
        .map(|(driver, sets)| {
            let is_uncovered = |&node: &NodeId| {
                !cluster.node(node).is_down() && !sets.iter().any(|set| runs_on(cluster, set, node))
            };
            (driver, Plugin { uncovered: cluster.node_ids().filter(is_uncovered).collect(), sets })
        })
        .filter(|(_, plugin)| !plugin.uncovered.is_empty())
        .collect();
    let users = sets().filter(|set| !plugins.is_empty() && set.pods.value > 0);
    let findings = users.filter_map(|set| {
        drivers(analysis, set)
            .find_map(|driver| finding(cluster, set, &driver, plugins.get(&driver.value)?))
    });
    findings.map(|finding| analysis.on_these_nodes(finding)).collect()
}

fn runs_on(cluster: &Cluster, daemons: &PodSet, node: NodeId) -> bool {
    let (rules, state) = (&cluster.class(daemons.class).nodes, cluster.node(node));
    rules.unmet(&state.spec).is_none() && rules.untolerated(&state.conditions.taints).is_none()
}

/// The CSI driver of each of the set's claims, located where it mounts that.
fn drivers<'a>(
    analysis: &'a Analysis,
    set: &'a PodSet,
) -> impl Iterator<Item = Located<Text>> + 'a {
    let (objects, namespace) = (&analysis.objects, set.name.namespace());
    let owner = set.workload.map(|id| &*analysis.settled.workload(id).spec);
    let templates = owner.into_iter().flat_map(|it| it.claim_templates());
    let claims =
        set.spec.claims.iter().cloned().chain(templates.map(|it| it.claim(&set.name.name, 0)));
    claims.filter_map(move |claim| {
        let driver = match objects.bound_volume(&namespace, &claim) {
            Some(volume) => objects.attachment(volume).0,
            None => objects.storage(objects.claim_spec(&namespace, &claim, owner)?).driver,
        };
        Some(claim.with(driver?))
    })
}

fn finding(
    cluster: &Cluster,
    set: &PodSet,
    driver: &Located<Text>,
    plugin: &Plugin,
) -> Option<Finding> {
    // A StatefulSet's pods each have their own volumes, which may keep them off those nodes.
    let pods = set.workload.into_iter().flat_map(|id| cluster.pods_of(id));
    let mut classes = pods.map(|pod| cluster.pod(pod).class).unique().collect_vec();
    classes.extend(classes.is_empty().then_some(set.class));
    let states = classes
        .into_iter()
        .map(|class| CycleState::new(cluster, PodInfo::new(class)))
        .collect_vec();
    let open = plugin
        .uncovered
        .iter()
        .filter(|&&node| states.iter().any(|it| it.filter_alone(node).is_ok()));
    let open = open.map(|&node| cluster.node(node)).collect_vec();
    let (first, daemons) = (open.first()?, plugin.sets.first()?);
    let message = format!(
        "{} may be scheduled on {}, where the node plugin of {} does not run",
        set.name,
        words::list(open.iter().map(|node| node.name())),
        driver.value
    );
    let finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .subject(daemons.name.to_string())
        .label(driver.span, "this volume needs the plugin")
        .detail("A pod there cannot mount its volume, and stays in ContainerCreating.");
    let rules = &cluster.class(daemons.class).nodes;
    Some(match rules.unmet(&first.spec) {
        Some(rule) => finding
            .label(rule, format!("this keeps the plugin off {}", first.name()))
            .help(format!("let {} select these nodes, or keep the pods off them", daemons.name)),
        None => {
            let taint = rules.untolerated(&first.conditions.taints)?;
            let edit = PodTemplate::for_set(cluster, daemons).map(|it| it.tolerate(taint));
            finding
                .label(daemons.pods.span, format!("this does not tolerate {taint}"))
                .help(format!("add a toleration for {taint} to {}", daemons.name))
                .with_fix(edit.map(|edit| Fix::new(Safety::Unsafe, [edit])))
        }
    })
}
