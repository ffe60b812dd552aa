//! `placement-unsatisfied`: the hub refuses a placement, or it ends short of clusters.

use super::{Run, demand, scheduled};
use crate::finding::{Check, CheckDoc, Example, Finding, Severity};
use crate::fleet::hub::{Hub, Slot};
use crate::fleet::policy::PlacementType;
use crate::fleet::scheduler::{Abort, Cycle, Refusal, Spreads};
use crate::fleet::shortfall::{self, Refused};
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
and an update that changes the type or takes a toleration away. It accepts a placement that it cannot \
fill, which then runs on fewer clusters than asked and says so only in its status. A property that is \
no quantity, on any cluster that the policy compares, stops the placement's scheduling altogether.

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
        findings.extend(placement.faults.iter().map(|fault| refused(&placement.meta.name, fault)));
    }
    for (name, refusal) in &hub.refused_changes {
        let manifest = hub.fleet().input.placements.get(name);
        if manifest.is_some_and(|manifest| manifest.faults.is_empty()) {
            let on_hub = hub.slots[name].spec.policy.kind.span;
            findings.push(refused(name, refusal).label(on_hub, "the policy that the hub has"));
        }
    }
    findings
        .extend(hub.slots.values().filter_map(|slot| Some(aborted(slot, slot.abort.as_ref()?))));
    for slot in scheduled(hub).filter(|slot| slot.lacking() > 0) {
        if slot.kind() == PlacementType::Fixed {
            findings.push(names_unmet(hub, slot));
        } else if shortfall::picks_with_namespace_everywhere(hub, slot).len() < slot.lacking() {
            findings.push(too_few_pass(hub, slot));
        }
    }
    findings
}

fn refused(name: &ObjectName, fault: &InputError) -> Finding {
    let finding = Finding::new(&DOC, format!("the hub would refuse {name}: {}", fault.message))
        .subject(name.to_string())
        .help(fault.help.as_deref().unwrap_or("correct the policy on this line"));
    fault.span.into_iter().fold(finding, |finding, span| finding.label(span, "refused"))
}

fn aborted(slot: &Slot, abort: &Abort) -> Finding {
    let name = &slot.spec.meta.name;
    let finding = Finding::new(&DOC, format!("{name} cannot be scheduled: {}", abort.message()))
        .subject(name.to_string())
        .label(abort.property.span, "the scheduler reads this property")
        .detail(
            "The whole cycle fails, not one cluster, so the placement gains no cluster at all.",
        );
    match &abort.reading {
        Some((_, value)) => finding
            .label(value.span, "and cannot compare this")
            .help("select by a label instead, since only quantities can be compared"),
        None => finding.help("a resource with a hyphen in its name cannot be used: choose another"),
    }
}

fn short(hub: &Hub, slot: &Slot) -> Finding {
    let name = &slot.spec.meta.name;
    Finding::new(&DOC, format!("{name} {}", shortfall::lack(hub, slot))).subject(name.to_string())
}

fn names_unmet(hub: &Hub, slot: &Slot) -> Finding {
    let mut finding =
        short(hub, slot).help("take the name out of `clusterNames`, or have the cluster join");
    for (name, member) in shortfall::unmet_names(hub, slot) {
        finding = match member.and_then(|member| member.unfit()) {
            Some(unfit) => {
                finding.label(name.span, "is not eligible").label(unfit.span, unfit.message())
            }
            None => finding.label(name.span, "no MemberCluster has this name"),
        };
    }
    let unknown =
        shortfall::unmet_names(hub, slot).into_iter().find(|(_, member)| member.is_none());
    let unheld = hub.members.iter().filter(|one| !slot.holds(one.id)).map(|one| one.spec.name());
    match unknown.and_then(|(name, _)| words::closest(name, unheld)) {
        Some(meant) => finding.help(format!("did you mean `{meant}`?")),
        None => finding,
    }
}

fn too_few_pass(hub: &Hub, slot: &Slot) -> Finding {
    let cycle = hub.cycle(slot);
    let refusals = shortfall::refusals(&cycle);
    let (span, asks) = demand(slot);
    let mut finding = short(hub, slot).label(span, asks);
    let mut remedies = Vec::new();
    for Refused { first, refusal, .. } in &refusals {
        let reason = refusal.reason(&first.spec);
        let text = reason.detail.unwrap_or(reason.text);
        if let Some(span) = reason.span {
            finding = finding.label(span, format!("{}: {text}", first.spec.name()));
        }
        finding.details.extend(spread_detail(&cycle, refusal));
        remedies.extend(remedy(refusal));
    }
    if remedies.is_empty() {
        remedies.push("add a cluster");
    }
    let in_doubt = hub.members.iter().filter(|one| cycle.turns_on_unknown_property(&one.spec));
    let in_doubt = hub.cluster_list(in_doubt.map(|member| member.id));
    if !in_doubt.is_empty() {
        return finding
            .severity(Severity::Warning)
            .detail(format!("This may not hold: the input gives no properties for {in_doubt}."))
            .help("add the output of `kubectl get memberclusters -o yaml` from the hub");
    }
    finding.help(match slot.held.len() {
        0 => remedies.join(", or "),
        held => format!("{}, or lower `numberOfClusters` to {held}", remedies.join(", ")),
    })
}

fn spread_detail(cycle: &Cycle, refusal: &Refusal) -> Option<String> {
    let Refusal::Spread(violation) = refusal else { return None };
    let emptiest = words::list(Spreads::new(cycle).emptiest_domains(violation.constraint));
    Some(format!(
        "Skew counts from the emptiest `{}` ({emptiest}), even if no cluster there can be picked.",
        violation.constraint.key
    ))
}

fn remedy(refusal: &Refusal) -> Option<&'static str> {
    match refusal {
        Refusal::Affinity(_) => Some("widen the affinity"),
        Refusal::Unfit(_) => Some("bring the ineligible clusters back"),
        Refusal::Taint(_) => Some("tolerate the taint"),
        Refusal::Spread(_) => Some("set `whenUnsatisfiable: ScheduleAnyway`"),
        Refusal::Namespace(_) | Refusal::Held => None,
    }
}
