//! `rollout-deadlock`: a rolling update that waits for a new pod which has no node.

use itertools::Itertools;

use super::Run;
use crate::finding::{Check, CheckDoc, Finding, Notes, ObstacleKind, Severity};
use crate::kube::analysis::admission::{self, Refused, When};
use crate::kube::analysis::deadlock::Certainty;
use crate::kube::analysis::edits::{self, RolloutTrials};
use crate::kube::analysis::rollouts::{self, Side, Sides, StuckRollout};
use crate::kube::analysis::{Analysis, SetId, at_size, canaries, while_jobs_run};
use crate::kube::model::{HOSTNAME, REVISION_HASH, ROLLOUT_HASH, Workload};
use crate::kube::simulation::waiting;
use crate::source::Span;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "rollout-deadlock",
    severity: Severity::Error,
    summary: "A rolling update waits for a new pod that has no node until an old one stops",
    explanation: "\
        With up to three replicas, the default `maxUnavailable` of 25% rounds down to 0: no old pod \
        stops until a new one runs. If anti-affinity, a host port, a hard spread constraint or a \
        lack of capacity leaves no node for that extra pod, the update never ends. The first install \
        works, so it shows only at the next release. A DaemonSet with `maxSurge` and a host port \
        hangs on any cluster, and so does an update whose ResourceQuota has nothing to spare.\n\n\
        A Flagger release and an Argo Rollout are simulated from start to end, with the canary, \
        preview or primary pods that they run side by side.\n\n\
        Let an old pod stop first with `maxUnavailable: 1`, or keep a spare node. It is a warning if \
        it happens only at an autoscaler's maximum, or depends on where the scheduler puts the pods, \
        on which pods it preempts, or on which pods go without a node or quota when not all fit.",
    bad: example!("--nodes 3", deployment!("web", 3, pod: [required!(podAntiAffinity: "web")])),
    good: example!(
        "--nodes 3",
        deployment!(
            "web", 3,
            spec: ["strategy: {rollingUpdate: {maxUnavailable: 1}}"],
            pod: [required!(podAntiAffinity: "web")]
        )
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// With sentences on what waits for what.
type Stuck = StuckRollout<Vec<String>>;

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let mut findings =
        analysis.sets.iter().filter_map(|(id, _)| beside_itself(analysis, id)).collect_vec();
    let over_quota = admission::namespaces_over_quota(analysis);
    findings.extend(analysis.refused.iter().filter_map(|refused| {
        let finding = without_quota(analysis, refused)?;
        Some(match over_quota.contains(&analysis.sets[refused.set].name.namespace()) {
            true => finding.severity(Severity::Warning).detail(
                "A quota here is too small for all the pods, so what is left depends on which are created first.",
            ),
            false => finding,
        })
    }));
    findings.extend(analysis.sets.iter().filter_map(|(id, _)| threshold_too_high(analysis, id)));
    let mut trials = RolloutTrials::new(analysis);
    for stuck in rollouts::stuck(analysis, waiting::explain_rollout) {
        if beside_itself(analysis, stuck.set).is_none() && !has_other_cause(analysis, &stuck) {
            findings.push(analysis.on_these_nodes(finding(analysis, stuck, &mut trials)));
        }
    }
    findings
}

/// A volume for one pod, a cluster that is too small anyway, or a rule that Flagger does not rewrite.
fn has_other_cause(analysis: &Analysis, stuck: &Stuck) -> bool {
    match stuck.sides {
        _ if stuck.diagnosis.has(|kind| *kind == ObstacleKind::VolumeInUse) => {
            !analysis.sets[stuck.set].daemon
        }
        None => analysis.fit.out_of_capacity && stuck.diagnosis.lacks_capacity(),
        Some(_) => {
            stuck.certainty == Certainty::DependsOnPlacement && misses_primary(analysis, stuck)
        }
    }
}

/// The number of nodes makes no difference to this one.
fn without_quota(analysis: &Analysis, refused: &Refused) -> Option<Finding> {
    let When::InRollout(name, workload) = &refused.when else { return None };
    let (set, spec) = (&analysis.sets[refused.set], &analysis.settled.workload(*workload).spec);
    let message = format!(
        "{name} cannot roll out at {}, as the old pods leave no quota for a new one",
        set.count(refused.pods.value)
    );
    let subjects = [name, &spec.meta.name].into_iter().unique().map(ToString::to_string);
    let mut finding = at_size(Finding::new(&DOC, message), set, refused.pods).subjects(subjects);
    let strategy = strategy(spec).map(|(span, text)| (span, text.to_owned()));
    for (span, text) in strategy.into_iter().chain(refused.refusal.places()) {
        finding = finding.label(span, text);
    }
    let finding = finding.detail(format!("{}.", refused.refusal));
    Some(
        match edits::for_rollout(&analysis.settled, *workload, refused.pods.value)
            .into_iter()
            .next()
            .filter(|_| refused.one_old_pod_frees_enough(analysis))
        {
            Some(it) => finding.help(format!("{}, or raise the quota", it.action)).with_fix(it.fix),
            None => finding.help("raise the quota, so that it holds old and new pods at once"),
        },
    )
}

fn misses_primary(analysis: &Analysis, stuck: &Stuck) -> bool {
    let pair = analysis.settled.pair(stuck.workload);
    pair.is_some_and(|pair| !canaries::not_rewritten(&analysis.objects, &pair.release).is_empty())
}

/// A DaemonSet whose new pod must start on a node that its old one blocks. No number of nodes helps.
fn beside_itself(analysis: &Analysis, id: SetId) -> Option<Finding> {
    let set = Some(&analysis.sets[id]).filter(|set| {
        set.daemon && (set.pods.value > 0 || !analysis.has_nodes()) && !analysis.is_excluded(id)
    })?;
    let (cluster, workload) = (&analysis.settled, set.workload?);
    // An old pod that is not ready is removed without waiting for the new one.
    let pods = cluster.headcount(workload);
    (pods.running == 0 || pods.ready > 0).then_some(())?;
    let surge = cluster.workload(workload).spec.rolling()?.max_surge.filter(|it| !it.is_zero())?;
    let port =
        set.spec.host_ports.first().map(|port| (port.span, format!("host port {}", port.port)));
    let term = set
        .avoids(id, HOSTNAME)
        .filter(|rule| !rule.term.pods.match_label_keys.iter().any(|key| &**key == REVISION_HASH));
    let (span, cause) = port.or(term.map(|rule| (rule.term.span, "anti-affinity".to_owned())))?;
    let message = format!(
        "{} cannot roll out: a new pod must start beside the old one, which its {cause} forbids",
        set.name
    );
    let candidate = edits::for_rollout(cluster, workload, set.pods.value).into_iter().next();
    let finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .label(surge.span, "the old pod stays until the new one runs")
        .label(span, "but a node takes only one of them")
        .help("stop the old pod first");
    Some(finding.with_fix(candidate.map(|it| it.fix)))
}

/// A `replicaProgressThreshold` above the pods of some step. No number of nodes helps.
fn threshold_too_high(analysis: &Analysis, id: SetId) -> Option<Finding> {
    let set = &analysis.sets[id];
    let rollout = analysis.settled.workload(set.workload?).spec.argo()?;
    let threshold =
        rollout.threshold.filter(|_| set.pods.value > 0 && !analysis.is_excluded(id))?;
    let mut splits = rollout.strategy.splits(set.pods.value).into_iter();
    let split = splits.find(|split| {
        rollout.ready_needed(split.new) > split.new
            && rollout.strategy.experiment_at(*split).is_none()
    })?;
    let message = format!(
        "{} cannot roll out, as a step waits for {} and asks for only {}",
        set.name,
        words::count(rollout.ready_needed(split.new), "ready pod"),
        split.new
    );
    let finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .label(threshold.span, "this applies to every step");
    Some(finding.help("use `type: Percent`, with a value up to 100"))
}

fn finding(analysis: &Analysis, stuck: Stuck, trials: &mut RolloutTrials) -> Finding {
    let (set, name, pods) = (&analysis.sets[stuck.set], &stuck.name, stuck.pods);
    let spec = &analysis.settled.workload(stuck.workload).spec;
    let message = match &stuck.sides {
        None => format!(
            "{name} cannot roll out at {}, as the old pods wait for a new one to run",
            set.count(pods.value)
        ),
        Some(sides) => format!("{name} cannot roll out, as {}", arithmetic(sides)),
    };
    let subjects = [name, &spec.meta.name].into_iter().unique().map(ToString::to_string);
    let mut finding = at_size(Finding::new(&DOC, message), set, pods).subjects(subjects);
    let replaces_own_pods = stuck.sides.as_ref().is_none_or(|sides| sides.old_running > 0);
    if let Some((span, text)) = strategy(spec).filter(|_| replaces_own_pods) {
        finding = finding.label(span, text);
    }
    if let Some(pair) = analysis.settled.pair(stuck.workload) {
        finding =
            finding.label(pair.release.canary.target.span, "Flagger runs this beside its primary");
    }
    if let Some(span) = spec.ineffective_hash_key() {
        finding = finding.label(span, "`pod-template-hash` does nothing here").detail(format!(
            "A Rollout's pods have `{ROLLOUT_HASH}` instead, so this rule counts old and new pods together."
        ));
    }
    finding.details.extend(stuck.seen.iter().cloned());
    finding = match stuck.certainty {
        Certainty::Certain => finding,
        Certainty::UntilJobsFinish => while_jobs_run(finding),
        Certainty::DependsOnPlacement => finding.severity(Severity::Warning).detail(
            "This is with the pods where `simulate` puts them. On other nodes, they might leave enough capacity.",
        ),
    };
    let more = match stuck.sides {
        None => format!("keep a spare {}", stuck.diagnosis.scarce_topology()),
        Some(_) => "add capacity for old and new pods at once".to_owned(),
    };
    let candidate = trials.find(stuck.workload, pods.value);
    let help = match &candidate {
        Some(it) if pods.value == 1 && stuck.sides.is_none() => {
            format!("{more}, or {} and accept a short outage", it.action)
        }
        Some(it) => format!("{}, or {more}", it.action),
        None if misses_primary(analysis, &stuck) => {
            "fix the rule that `canary-affinity-not-rewritten` points at".to_owned()
        }
        None => more,
    };
    finding.help(help).with_fix(candidate.map(|it| it.fix)).because(stuck.diagnosis)
}

fn strategy(workload: &Workload) -> Option<(Span, &'static str)> {
    Some(match workload.rolling() {
        Some(rolling) => match rolling.max_unavailable {
            Some(written) => (written.span, "too few old pods may stop"),
            None => (rolling.span, "with the default maxUnavailable"),
        },
        None => (workload.argo()?.strategy.span, "old pods stay until the new ones run"),
    })
}

fn arithmetic(sides: &Sides) -> String {
    let (new, other) = match sides.awaited {
        Side::Canary => ("canary pod", "primary pod"),
        Side::Primary => ("new primary pod", "canary pod"),
        Side::Rollout => ("new pod", ""),
        Side::Experiment => ("experiment pod", ""),
    };
    let staying = [(sides.old_running, "old one"), (sides.other_running, other)].into_iter();
    let staying =
        staying.filter(|&(pods, _)| pods > 0).map(|(pods, noun)| words::count(pods, noun));
    let fitting = match sides.new_running {
        0 => "none fits".to_owned(),
        1 => "only 1 fits".to_owned(),
        pods => format!("only {pods} fit"),
    };
    let wanted = words::count(sides.new_wanted, new);
    format!("it must run {wanted} beside {}, and {fitting}", words::list(staying))
}
