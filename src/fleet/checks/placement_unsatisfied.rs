//! `placement-unsatisfied`: the hub refuses a placement, or it ends short of clusters.

use super::{Run, demand, scheduled, target};
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Example, Finding, Severity};
use crate::fleet::hub::{Blocker, Hub};
use crate::fleet::model::PlacementType;
use crate::fleet::shortfall::{self, explain_rejections};
use crate::fleet::state::{CycleError, HubPlacement};
use crate::meta::ObjectName;
use crate::source::InputError;
use crate::words;

const CLUSTERS: (&str, &str) = (
    "clusters.yaml",
    "\
apiVersion: cluster.kubernetes-fleet.io/v1
kind: MemberCluster
metadata: {name: east}
---
apiVersion: cluster.kubernetes-fleet.io/v1
kind: MemberCluster
metadata: {name: west}
spec:
  taints: [{key: gpu, effect: NoSchedule}]
",
);

static DOC: CheckDoc = CheckDoc {
    code: "placement-unsatisfied",
    severity: Severity::Error,
    summary: "A KubeFleet placement is invalid, or short of clusters for a reason other than its \
              namespace",
    explanation: "\
The hub refuses a policy whose fields do not suit its type, such as `numberOfClusters` under PickAll, \
a ClusterResourcePlacement that selects a namespaced kind, a disruption budget that does not suit its \
placement, and an update that changes the type or takes a toleration away. It accepts a placement that it cannot \
fill, which then runs on fewer clusters than asked and says so only in its status. A property that is \
not a quantity, on any cluster that the policy compares, stops the placement's scheduling altogether.

The finding names the clusters that each filter refuses, and `ha-rules why` shows them one by one. \
It is only a warning if the policy selects by properties and a MemberCluster has no status to give \
them.",
    bad: Example {
        flags: "",
        files: &[
            CLUSTERS,
            (
                "placement.yaml",
                "\
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata: {name: shop}
spec:
  resourceSelectors: [{group: \"\", version: v1, kind: Namespace, name: shop}]
  policy:
    placementType: PickN
    numberOfClusters: 2
",
            ),
        ],
    },
    good: Example {
        flags: "",
        files: &[
            CLUSTERS,
            (
                "placement.yaml",
                "\
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata: {name: shop}
spec:
  resourceSelectors: [{group: \"\", version: v1, kind: Namespace, name: shop}]
  policy:
    placementType: PickN
    numberOfClusters: 2
    tolerations: [{key: gpu, operator: Exists}]
",
            ),
        ],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(hub: &Hub) -> Vec<Finding> {
    let mut findings = Vec::new();
    for placement in hub.fleet().input.placements.iter() {
        findings.extend(placement.errors.iter().map(|error| refused(&placement.meta.name, error)));
    }
    for budget in hub.fleet().input.disruption_budgets.iter() {
        findings
            .extend(hub.disruption_budget_errors(budget).map(|it| refused(&budget.meta.name, &it)));
    }
    for eviction in hub.fleet().input.evictions.iter() {
        let kind = hub.placements.get(&eviction.placement).map(HubPlacement::kind);
        if kind == Some(PlacementType::PickFixed) {
            let error = InputError::at(eviction.placement.span, Blocker::PickFixed.to_string());
            let help = "take the cluster out of the placement's `clusterNames` instead";
            findings.push(refused(&eviction.meta.name, &error.help(help)));
        }
    }
    for (name, refusal) in &hub.refused_changes {
        let manifest = hub.fleet().input.placements.get(name);
        if manifest.is_some_and(|manifest| manifest.errors.is_empty()) {
            let on_hub = hub.placements[name].spec.policy.kind.span;
            findings.push(refused(name, refusal).label(on_hub, "the policy that the hub has"));
        }
    }
    findings.extend(
        hub.placements
            .values()
            .filter_map(|placement| Some(cycle_failed(placement, placement.cycle_error.as_ref()?))),
    );
    for placement in scheduled(hub).filter(|placement| placement.missing() > 0) {
        if placement.kind() == PlacementType::PickFixed {
            findings.push(names_unmet(hub, placement));
        } else if shortfall::picks_with_namespace_everywhere(hub, placement).len()
            < placement.missing()
        {
            findings.push(too_few_pass(hub, placement));
        }
    }
    findings
}

fn refused(name: &ObjectName, error: &InputError) -> Finding {
    let finding = Finding::new(&DOC, format!("the hub would refuse {name}: {}", error.message))
        .subject(name.to_string())
        .help(error.help.as_deref().unwrap_or("correct this line"));
    error.span.into_iter().fold(finding, |finding, span| finding.label(span, "refused"))
}

fn cycle_failed(placement: &HubPlacement, cycle_error: &CycleError) -> Finding {
    let name = &placement.spec.meta.name;
    let finding =
        Finding::new(&DOC, format!("{name} cannot be scheduled: {}", cycle_error.message()))
            .subject(name.to_string())
            .label(cycle_error.property.span, "the scheduler reads this property")
            .detail(
                "The whole cycle fails, not one cluster, so the placement gains no cluster at all.",
            );
    match &cycle_error.value {
        Some((_, value)) => finding
            .label(value.span, "and cannot compare this")
            .help("select by a label instead, since only quantities can be compared"),
        None => finding.help("a resource with a hyphen in its name cannot be used: choose another"),
    }
}

fn short(hub: &Hub, placement: &HubPlacement) -> Finding {
    let name = &placement.spec.meta.name;
    Finding::new(&DOC, format!("{name} {}", shortfall::describe(hub, placement)))
        .subject(name.to_string())
}

fn names_unmet(hub: &Hub, placement: &HubPlacement) -> Finding {
    let mut finding =
        short(hub, placement).help("take the name out of `clusterNames`, or have the cluster join");
    for (name, member) in shortfall::unmet_names(hub, placement) {
        finding = match member.and_then(|member| member.ineligible()) {
            Some(ineligible) => finding
                .label(name.span, "is not eligible")
                .label(ineligible.span, ineligible.message()),
            None => finding.label(name.span, "no MemberCluster has this name"),
        };
    }
    let unknown =
        shortfall::unmet_names(hub, placement).into_iter().find(|(_, member)| member.is_none());
    let unheld =
        hub.members.iter().filter(|one| !placement.holds(one.id)).map(|one| one.spec.name());
    match unknown.and_then(|(name, _)| words::closest(name, unheld)) {
        Some(meant) => finding.help(format!("did you mean `{meant}`?")),
        None => finding,
    }
}

fn too_few_pass(hub: &Hub, placement: &HubPlacement) -> Finding {
    let cycle = hub.cycle(placement);
    let (span, asks) = demand(placement);
    let (finding, remedies) = explain_rejections(short(hub, placement).label(span, asks), &cycle);
    let in_doubt = hub.members.iter().filter(|one| cycle.depends_on_unknown_property(&one.spec));
    let in_doubt = hub.cluster_list(in_doubt.map(|member| member.id));
    if !in_doubt.is_empty() {
        return finding
            .severity(Severity::Warning)
            .detail(format!("This may not hold: the input gives no properties for {in_doubt}."))
            .help("add the output of `kubectl get memberclusters.v1beta1.cluster.kubernetes-fleet.io -o yaml` from the hub");
    }
    match placement.held.len() {
        0 => finding.help(remedies.join(", or ")),
        held => {
            let fewer = target(&placement.spec.meta).set("spec.policy.numberOfClusters", held);
            finding
                .help(format!("{}, or lower `numberOfClusters` to {held}", remedies.join(", ")))
                .with_fix(Fix::new(Safety::Unsafe, [fewer]))
        }
    }
}
