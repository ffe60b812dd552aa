//! `single-writer-rollout`: a surging Deployment mounts a volume that only one node or pod can hold.

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::PodTemplate;
use crate::kube::analysis::{Aim, Analysis, SetId};
use crate::kube::model::{AccessMode, Controller, HOSTNAME, Strategy};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::meta::Operator;

macro_rules! claim {
    () => {
        "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOnce]}\n"
    };
}

static DOC: CheckDoc = CheckDoc {
    code: "single-writer-rollout",
    severity: Severity::Warning,
    summary: "A Deployment that starts a new pod before it stops the old mounts a volume that only one node or pod can hold",
    explanation: "\
        A `ReadWriteOnce` volume is attached to one node at a time. If the new pod lands on another \
        node it waits with a Multi-Attach error, while the old pod waits for it. With \
        `ReadWriteOncePod` that happens on any node.\n\n\
        Use the strategy `Recreate`. Nothing is reported if the pods can only ever be on one node, \
        if the volume is a file system such as NFS, or if the input lacks the claim.",
    bad: example!(
        "",
        deployment!("wiki", 1, pod: ["volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"]),
        claim!(),
    ),
    good: example!(
        "",
        deployment!(
            "wiki", 1,
            spec: ["strategy: {type: Recreate}"],
            pod: ["volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"]
        ),
        claim!(),
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let sets =
        analysis.sets.iter().filter(|(id, set)| set.pods.value > 0 && !analysis.is_excluded(*id));
    sets.filter_map(|(id, _)| finding(analysis, id)).collect()
}

fn finding(analysis: &Analysis, id: SetId) -> Option<Finding> {
    let set = &analysis.sets[id];
    let Controller::Deployment { strategy, .. } =
        &analysis.settled.workload(set.workload?).spec.controller
    else {
        return None;
    };
    let Strategy::Rolling(rolling) = &strategy.value else { return None };
    let limits = rolling.deployment_limits(set.pods.value);
    if limits.surge == 0 || limits.unavailable == set.pods.value {
        return None;
    }
    let (mount, claim, mode) = set.spec.claims.iter().find_map(|mount| {
        let claim = analysis.objects.claim(&set.name.namespace(), mount)?;
        let mut mounted = analysis.settled.class(set.class).claims.iter();
        let is_disk = mounted.any(|it| it.one_node && it.name.value == claim.meta.name);
        let mode = claim.spec.access_modes.first().filter(|mode| {
            mode.value == AccessMode::OnePod || is_disk && !stays_on_one_node(analysis, id)
        })?;
        Some((mount, claim, mode))
    })?;
    let (holder, outcome) = match mode.value {
        AccessMode::OnePod => ("pod", "The new pod stays pending, and the rollout never ends."),
        _ => (
            "node",
            "If the new pod lands on another node, it cannot attach the volume, and the rollout hangs.",
        ),
    };
    let message = format!(
        "{} starts a new pod before it stops the old, but only one {holder} at a time can hold {}",
        set.name, claim.meta.name
    );
    let fix = PodTemplate::for_set(&analysis.settled, set).map(|PodTemplate { target, .. }| {
        let has_limits = rolling.max_surge.or(rolling.max_unavailable).is_some();
        let limits = has_limits.then(|| target.remove("spec.strategy.rollingUpdate"));
        Fix::new(
            Safety::Safe,
            [target.set("spec.strategy.type", "Recreate")].into_iter().chain(limits),
        )
    });
    let finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .label(mount.span, "old and new pod both mount this")
        .label(strategy.span, "during a rolling update")
        .label(mode.span, format!("one {holder} at a time"))
        .detail(outcome)
        .help("stop the old pod first, and accept a short outage")
        .with_fix(fix);
    Some(finding)
}

fn stays_on_one_node(analysis: &Analysis, id: SetId) -> bool {
    let (cluster, set) = (&analysis.settled, &analysis.sets[id]);
    let cycle_state = CycleState::new(cluster, PodInfo::new(set.class));
    let rules = &cycle_state.class.nodes;
    let only_terms =
        rules.affinities().filter(|it| it.terms.len() == 1).flat_map(|it| &it.terms[0].labels);
    let mut requirements = rules.selector.iter().chain(only_terms);
    let partner_is_one =
        analysis.sets.partners(id).all(|other| other == id || analysis.sets[other].pods.value == 1);
    cycle_state.class.admitted_pod.node.is_some()
        || requirements.any(|rule| {
            &*rule.key == HOSTNAME && rule.operator == Operator::In && rule.values.len() == 1
        })
        || partner_is_one && set.required(Aim::Together).any(|rule| rule.key() == HOSTNAME)
        || cluster.node_ids().filter(|&node| cycle_state.filter_alone(node).is_ok()).take(2).count()
            == 1
}
