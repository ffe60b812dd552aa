//! `single-writer-rollout`: a workload that surges mounts a volume that only one node or pod can hold.

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::PodTemplate;
use crate::kube::analysis::{Aim, Analysis, PodSet, SetId, growth};
use crate::kube::model::{AccessMode, ArgoRollout, Controller, HOSTNAME, Workload};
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
    summary: "A workload that starts a new pod before it stops the old mounts a volume that only one node or pod can hold",
    explanation: "\
        A `ReadWriteOnce` volume is attached to one node at a time. If the new pod lands on another \
        node it waits with a Multi-Attach error, while the old pod waits for it. With \
        `ReadWriteOncePod` that happens on any node.\n\n\
        Use the strategy `Recreate`. That does not help under Flagger, whose target and primary mount \
        the claim together, and a Rollout has no such strategy. Nothing is reported if the pods can \
        only ever be on one node, if the volume is a file system such as NFS, or if the input lacks \
        the claim.",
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
    let (cluster, workload) = (&analysis.settled, set.workload?);
    let spec = &cluster.workload(workload).spec;
    // The primary stands for its Canary.
    let pair = cluster.pair(workload);
    let (overlap, when) = match (&pair, &spec.controller) {
        (Some(pair), _) if pair.target == workload || set.daemon => return None,
        (Some(pair), _) => {
            (pair.release.canary.target.span, "Flagger runs this beside its primary")
        }
        (None, Controller::Rollout(rollout)) if overlaps(spec, rollout, set.pods.value) => {
            (rollout.strategy.span, "during an update")
        }
        (None, Controller::Deployment { strategy, .. }) if surges(spec, set.pods.value) => {
            (strategy.span, "during a rolling update")
        }
        _ => return None,
    };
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
    let name = pair.as_ref().map_or(&set.name, |pair| &pair.release.canary.meta.name);
    let message = format!(
        "{name} starts a new pod before it stops the old, but only one {holder} at a time can hold {}",
        claim.meta.name
    );
    let finding = Finding::new(&DOC, message)
        .subject(name.to_string())
        .label(mount.span, "old and new pod both mount this")
        .label(overlap, when)
        .label(mode.span, format!("one {holder} at a time"))
        .detail(outcome);
    Some(match (pair, spec.argo()) {
        (Some(pair), _) => finding
            .subject(pair.release.canary.target.to_string())
            .detail("Flagger does not copy the claim, so this happens whatever the strategy, even `Recreate`.")
            .help("use a ReadWriteMany volume, or release this workload without Flagger"),
        (None, Some(_)) => finding.help("use a ReadWriteMany volume, or a Deployment with the strategy `Recreate`"),
        (None, None) => finding
            .help("stop the old pod first, and accept a short outage")
            .with_fix(recreate(analysis, set, spec)),
    })
}

/// Whether a rolling update keeps an old pod until a new one runs.
fn surges(workload: &Workload, pods: u32) -> bool {
    let limits = workload.rolling().map(|rolling| rolling.deployment_limits(pods));
    limits.is_some_and(|limits| limits.surge > 0 && limits.unavailable < pods)
}

fn overlaps(workload: &Workload, rollout: &ArgoRollout, pods: u32) -> bool {
    surges(workload, pods)
        || rollout.strategy.experiments().next().is_some()
        || rollout.strategy.splits(pods).iter().any(|split| split.stable > 0 && split.new > 0)
}

fn recreate(analysis: &Analysis, set: &PodSet, workload: &Workload) -> Option<Fix> {
    let PodTemplate { target, .. } = PodTemplate::for_set(&analysis.settled, set)?;
    let rolling = workload.rolling()?;
    let limits = rolling
        .max_surge
        .or(rolling.max_unavailable)
        .map(|_| target.remove("spec.strategy.rollingUpdate"));
    Some(Fix::new(
        Safety::Safe,
        [target.set("spec.strategy.type", "Recreate")].into_iter().chain(limits),
    ))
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
        || growth::nodes_and_possible(cluster)
            .filter(|&node| cycle_state.filter_alone(node).is_ok())
            .take(2)
            .count()
            == 1
}
