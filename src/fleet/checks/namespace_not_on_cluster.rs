//! `namespace-not-on-cluster`: a ResourcePlacement's clusters lack the namespace that it lives in.

use itertools::Itertools;

use super::{Run, demand, scheduled};
use crate::finding::{Check, CheckDoc, Example, Finding, Severity};
use crate::fleet::hub::{Hub, Member, Slot};
use crate::fleet::policy::{MOST_CLUSTER_NAMES, PlacementType};
use crate::fleet::shortfall;
use crate::meta::ObjectName;
use crate::words;

/// How many clusters get a label of their own.
const MOST_LABELLED: usize = 3;

const CLUSTER: (&str, &str) = (
    "cluster.yaml",
    "\
apiVersion: cluster.kubernetes-fleet.io/v1
kind: MemberCluster
metadata: {name: east}
status:
  conditions: [{type: NamespaceCollectionSucceeded, status: \"True\"}]
  namespaces: {default: \"\"}
  agentStatus:
  - type: MemberAgent
    conditions: [{type: Joined, status: \"True\"}, {type: Healthy, status: \"True\"}]
",
);

const PLACEMENT: (&str, &str) = (
    "placement.yaml",
    "\
apiVersion: placement.kubernetes-fleet.io/v1
kind: ResourcePlacement
metadata: {name: settings, namespace: shop}
spec:
  resourceSelectors: [{group: \"\", version: v1, kind: ConfigMap, name: settings}]
  policy: {placementType: PickN, numberOfClusters: 1}
",
);

const NAMESPACE: (&str, &str) = (
    "namespace.yaml",
    "\
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata: {name: shop-namespace}
spec:
  resourceSelectors:
  - {group: \"\", version: v1, kind: Namespace, name: shop, selectionScope: NamespaceOnly}
",
);

static DOC: CheckDoc = CheckDoc {
    code: "namespace-not-on-cluster",
    severity: Severity::Error,
    summary: "A ResourcePlacement cannot get its clusters for want of its namespace, or names one \
              known to lack it",
    explanation: "\
A ResourcePlacement places what is inside a namespace, never the namespace itself. PickN and PickAll \
pass over each cluster that reports its namespaces and lacks this one, so the placement ends short, \
or with no cluster at all. PickFixed runs no filter: it is scheduled, and then fails to apply.

Bring the namespace there with a ClusterResourcePlacement; the finding offers one. A PickAll \
placement that gets some of the clusters is the intended use, and no finding. It is only a warning \
if a ClusterResourcePlacement may select the namespace by labels that the input does not show.",
    bad: Example { flags: "", files: &[CLUSTER, PLACEMENT] },
    good: Example { flags: "", files: &[CLUSTER, PLACEMENT, NAMESPACE] },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(hub: &Hub) -> Vec<Finding> {
    scheduled(hub).filter_map(|slot| check(hub, slot)).collect()
}

fn check(hub: &Hub, slot: &Slot) -> Option<Finding> {
    let namespace = slot.spec.namespace()?;
    let lacking = clusters_in_want(hub, slot);
    if lacking.is_empty() {
        return None;
    }
    let names = hub.cluster_list(lacking.iter().map(|member| member.id));
    let mut finding =
        open(slot, &lacking, &format!("the namespace `{namespace}` is not on {names}"));
    let reports = lacking.iter().filter_map(|one| Some((one.spec.name(), one.spec.namespaces()?)));
    for (cluster, report) in reports.clone().take(MOST_LABELLED) {
        let lists =
            if report.listed.is_some() { "does not list it" } else { "lists no namespaces" };
        finding = finding.label(report.span, format!("{cluster} {lists}"));
    }
    let capped = words::list(reports.filter(|(_, one)| !one.complete).map(|(cluster, _)| cluster));
    if !capped.is_empty() {
        finding = finding.detail(format!(
            "The list of {capped} is incomplete (an agent reports at most 200 namespaces), so the \
             namespace may be there, but the scheduler goes by the list."
        ));
    }
    let carriage = hub.carriage(slot)?;
    let mut help = format!("bring the namespace to {names} with a ClusterResourcePlacement");
    if let Some(carrier) = &carriage.carrier {
        finding = finding.label(carrier.span, "this placement does not take it there");
        help = format!("widen {} to {names}, or add a placement for the namespace", **carrier);
    }
    if let Some(carrier) = &carriage.possible_carrier {
        finding = finding.severity(Severity::Warning).detail(format!(
            "{} may bring it, by labels that the input does not show: add the Namespace object.",
            **carrier
        ));
    }
    Some(finding.help(help).fix(None, carrier_manifests(hub, slot, &lacking)))
}

/// The clusters on which the missing namespace costs the placement something.
fn clusters_in_want<'a>(hub: &'a Hub, slot: &'a Slot) -> Vec<&'a Member> {
    let clusters = match slot.kind() {
        PlacementType::Fixed => slot.clusters(),
        PlacementType::All if !slot.held.is_empty() => Vec::new(),
        PlacementType::All | PlacementType::Best => {
            shortfall::picks_with_namespace_everywhere(hub, slot)
        }
    };
    let cycle = hub.cycle(slot);
    let is_in_want = |member: &&'a Member| {
        // No filter acts on the list for PickFixed, so only a full list is evidence.
        cycle.report_without_namespace(member).is_some_and(|report| {
            slot.kind() != PlacementType::Fixed || report.complete && report.listed.is_some()
        })
    };
    clusters.into_iter().filter_map(|id| hub.members.get(id)).filter(is_in_want).collect()
}

fn open(slot: &Slot, lacking: &[&Member], cause: &str) -> Finding {
    let name = &slot.spec.meta.name;
    let effect = match slot.kind() {
        PlacementType::All => "gets no cluster".to_owned(),
        PlacementType::Best => {
            format!("gets {} of {}", slot.held.len(), words::count(slot.wanted(), "cluster"))
        }
        PlacementType::Fixed => "will fail to apply".to_owned(),
    };
    let finding = Finding::new(&DOC, format!("{name} {effect}: {cause}")).subject(name.to_string());
    if slot.kind() != PlacementType::Fixed {
        let (span, asks) = demand(slot);
        return finding.label(span, asks);
    }
    (slot.spec.policy.cluster_names.iter())
        .filter(|named| lacking.iter().any(|member| *member.spec.name() == named.value))
        .take(MOST_LABELLED)
        .fold(finding, |finding, named| finding.label(named.span, "is sent here"))
        .detail("PickFixed runs no namespace filter, so the hub reports it as scheduled.")
}

/// Placements that take the bare namespace to just these clusters, so none overlaps an existing one.
fn carrier_manifests(hub: &Hub, slot: &Slot, clusters: &[&Member]) -> String {
    let placement = &slot.spec.meta.name;
    let namespace = placement.namespace();
    let stem: String = format!("{namespace}-for-{}", placement.name).chars().take(56).collect();
    let stem = stem.trim_end_matches(['-', '.']);
    let is_free = |name: &String| {
        !hub.slots.contains_key(&ObjectName::cluster_scoped("clusterresourceplacement", &**name))
    };
    let names = std::iter::once(stem.to_owned()).chain((2..).map(|n| format!("{stem}-{n}")));
    let manifest = |(clusters, name): (&[&Member], String)| {
        let clusters = clusters.iter().map(|member| quoted(member.spec.name())).join(", ");
        format!(
            "\
apiVersion: placement.kubernetes-fleet.io/v1beta1
kind: ClusterResourcePlacement
metadata:
  name: {}
spec:
  resourceSelectors:
  - group: \"\"
    version: v1
    kind: Namespace
    name: {}
    selectionScope: NamespaceOnly
  policy:
    placementType: PickFixed
    clusterNames: [{clusters}]
",
            quoted(&name),
            quoted(&namespace),
        )
    };
    clusters.chunks(MOST_CLUSTER_NAMES).zip(names.filter(is_free)).map(manifest).join("---\n")
}

/// A name such as `no` or `123` is text only in quotes.
fn quoted(name: &str) -> String {
    serde_json::Value::from(name).to_string()
}
