//! `namespace-not-on-cluster`: a ResourcePlacement's clusters lack the namespace that it lives in.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Run, demand, scheduled, target};
use crate::edit::{Fix, Safety, Value};
use crate::finding::{Check, CheckDoc, Example, Finding, Severity};
use crate::fleet::hub::Hub;
use crate::fleet::model::{MOST_CLUSTER_NAMES, PlacementType};
use crate::fleet::shortfall;
use crate::fleet::state::{HubPlacement, Member};
use crate::meta::{ObjectName, Text};
use crate::source::Span;
use crate::words;

/// How many placements, and how many clusters, get a label of their own.
const MOST_LABELLED: usize = 3;

const CLUSTER: (&str, &str) = (
    "cluster.yaml",
    "\
apiVersion: cluster.kubernetes-fleet.io/v1beta1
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
    summary: "A ResourcePlacement cannot get its clusters because they lack its namespace, or names one \
              known to lack it",
    explanation: "\
A ResourcePlacement places what is inside a namespace, never the namespace itself. PickN and PickAll \
skip each cluster that reports its namespaces and lacks this one, so the placement ends short, \
or with no cluster at all. PickFixed runs no filter: it is scheduled, and then fails to apply.

Bring the namespace there with a ClusterResourcePlacement; the finding offers one. A PickAll \
placement that gets some of the clusters is the intended use, and no finding. It is only a warning \
if a ClusterResourcePlacement may select the namespace by labels that the input does not show.",
    bad: Example { flags: "", files: &[CLUSTER, PLACEMENT] },
    good: Example { flags: "", files: &[CLUSTER, PLACEMENT, NAMESPACE] },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// A placement, and the clusters on which the missing namespace costs it something.
type Affected<'a> = (&'a HubPlacement, Vec<&'a Member>);

/// One finding a namespace, since one placement of it fixes them all and two would collide.
fn run(hub: &Hub) -> Vec<Finding> {
    let mut by_namespace: BTreeMap<&Text, Vec<Affected>> = BTreeMap::new();
    for placement in scheduled(hub) {
        let Some(namespace) = placement.spec.namespace() else { continue };
        let missing = clusters_without_namespace(hub, placement);
        if !missing.is_empty() {
            by_namespace.entry(namespace).or_default().push((placement, missing));
        }
    }
    by_namespace.iter().map(|(namespace, affected)| report(hub, namespace, affected)).collect()
}

fn report(hub: &Hub, namespace: &Text, affected: &[Affected]) -> Finding {
    let missing = affected.iter().flat_map(|(_, clusters)| clusters.iter().copied());
    let missing =
        missing.unique_by(|member| member.id).sorted_by_key(|member| member.id).collect_vec();
    let names = hub.cluster_list(missing.iter().map(|member| member.id));
    let effects = words::list(affected.iter().map(|(placement, _)| effect(placement)));
    let message = format!("the namespace `{namespace}` is not on {names}, so {effects}");
    let beside = target(&affected[0].0.spec.meta);
    let added = namespace_placements(hub, namespace, &missing).into_iter();
    let mut finding = Finding::new(&DOC, message)
        .subjects(affected.iter().map(|(placement, _)| placement.spec.meta.name.to_string()))
        .help(format!("bring the namespace to {names} with a ClusterResourcePlacement"))
        .with_fix(Fix::new(Safety::Safe, added.map(|object| beside.add_object(object))));
    for one in affected.iter().take(MOST_LABELLED) {
        let (span, text) = ask(one);
        finding = finding.label(span, text);
    }
    if affected.iter().any(|(placement, _)| placement.kind() == PlacementType::PickFixed) {
        finding = finding
            .detail("PickFixed runs no namespace filter, so the hub reports it as scheduled.");
    }
    finding = cite_reports(finding, &missing);
    let Some(propagation) = hub.propagations.get(namespace) else { return finding };
    if let Some(placed_by) = &propagation.placed_by {
        finding = finding
            .label(placed_by.span, format!("the namespace is placed, but not on {names}"))
            .help(format!(
                "extend {} to {names}, or add a placement for the namespace",
                **placed_by
            ));
    }
    if let Some(placed_by) = &propagation.maybe_placed_by {
        finding = finding.severity(Severity::Warning).detail(format!(
            "{} may bring it, by labels that the input does not show: add the Namespace object.",
            **placed_by
        ));
    }
    finding
}

fn cite_reports(mut finding: Finding, missing: &[&Member]) -> Finding {
    let reports = missing.iter().filter_map(|one| Some((one.spec.name(), one.spec.namespaces()?)));
    for (cluster, report) in reports.clone().take(MOST_LABELLED) {
        let lists =
            if report.listed.is_some() { "does not list it" } else { "lists no namespaces" };
        finding = finding.label(report.span, format!("{cluster} {lists}"));
    }
    match words::list(reports.filter(|(_, report)| !report.complete).map(|(cluster, _)| cluster)) {
        capped if capped.is_empty() => finding,
        capped => finding.detail(format!(
            "The list of {capped} is incomplete (an agent reports at most 200 namespaces), so the \
             namespace may be there, but the scheduler goes by the list."
        )),
    }
}

fn clusters_without_namespace<'a>(hub: &'a Hub, placement: &'a HubPlacement) -> Vec<&'a Member> {
    let clusters = match placement.kind() {
        PlacementType::PickFixed => placement.clusters(),
        PlacementType::PickAll if !placement.held.is_empty() => Vec::new(),
        PlacementType::PickAll | PlacementType::PickN => {
            shortfall::picks_with_namespace_everywhere(hub, placement)
        }
    };
    let cycle = hub.cycle(placement);
    let lacks_namespace = |member: &&'a Member| {
        // No filter acts on the list for PickFixed, so only a full list is evidence.
        cycle.report_without_namespace(member).is_some_and(|report| {
            placement.kind() != PlacementType::PickFixed
                || report.complete && report.listed.is_some()
        })
    };
    clusters.into_iter().filter_map(|id| hub.members.get(id)).filter(lacks_namespace).collect()
}

fn effect(placement: &HubPlacement) -> String {
    let name = &placement.spec.meta.name;
    match placement.kind() {
        PlacementType::PickAll => format!("{name} gets no cluster"),
        PlacementType::PickN => format!("{name} {}", shortfall::share(placement)),
        PlacementType::PickFixed => format!("{name} will fail to apply"),
    }
}

/// The line on which the placement asks for what it cannot have.
fn ask((placement, missing): &Affected) -> (Span, String) {
    let mut names = placement.spec.policy.cluster_names.iter();
    match names.find(|name| missing.iter().any(|member| *member.spec.name() == name.value)) {
        Some(name) => (name.span, format!("{} is sent here", placement.spec.meta.name.name)),
        None => demand(placement),
    }
}

/// Placements that take the bare namespace to just these clusters, so none overlaps an existing one.
fn namespace_placements(hub: &Hub, namespace: &str, clusters: &[&Member]) -> Vec<Value> {
    // This leaves space for a number, within the 63 characters that a name may have.
    let stem = format!("{}-namespace", namespace.chars().take(48).collect::<String>());
    let is_free = |name: &String| {
        !hub.placements
            .contains_key(&ObjectName::cluster_scoped("clusterresourceplacement", &**name))
    };
    let names = std::iter::once(stem.clone()).chain((2..).map(|n| format!("{stem}-{n}")));
    let object = |(clusters, name): (&[&Member], String)| {
        let selector = [
            ("group", ""),
            ("version", "v1"),
            ("kind", "Namespace"),
            ("name", namespace),
            ("selectionScope", "NamespaceOnly"),
        ];
        let selector = Value::map(selector.map(|(key, text)| (key, text.into())));
        let names = Value::list(clusters.iter().map(|member| &**member.spec.name()));
        let policy = Value::map([("placementType", "PickFixed".into()), ("clusterNames", names)]);
        Value::map([
            ("apiVersion", "placement.kubernetes-fleet.io/v1beta1".into()),
            ("kind", "ClusterResourcePlacement".into()),
            ("metadata", Value::map([("name", name.into())])),
            (
                "spec",
                Value::map([("resourceSelectors", Value::list([selector])), ("policy", policy)]),
            ),
        ])
    };
    clusters.chunks(MOST_CLUSTER_NAMES).zip(names.filter(is_free)).map(object).collect()
}
