//! `rollout-skews-spread`: old pods count toward a spread constraint, and a rollout ends skewed.

use itertools::Itertools;

use super::fix::{self, Patch};
use super::shared::domain;
use super::skew::Skew;
use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::controllers::{self, events};
use crate::kube::model::{Controller, TEMPLATE_HASH};
use crate::kube::pod_sets::{Aim, PodRule, SetId};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, WorkloadId};
use crate::kube::verify::Upset;
use crate::kube::verify::trial;
use crate::sim::Seeded;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "rollout-skews-spread",
    severity: Severity::Warning,
    summary: "Old pods count toward a hard spread constraint, and a simulated rollout ends skewed",
    explanation: "\
        The scheduler spreads old and new pods together. Once the old ones are gone, the new ones may \
        be lopsided, and nothing moves them. Whether it happens depends on how ties fall, so a few \
        rollouts are played, and the finding names a seed with which `simulate` shows it.\n\n\
        `matchLabelKeys: [pod-template-hash]` has each revision spread on its own.",
    bad: example!(
        "--nodes 6 --zones 3",
        deployment!("web", 6, pod: [spread!("web", "topology.kubernetes.io/zone", "DoNotSchedule")])
    ),
    good: example!(
        "--nodes 6 --zones 3",
        deployment!(
            "web", 6,
            pod: [spread!("web", "topology.kubernetes.io/zone", "DoNotSchedule", "matchLabelKeys: [pod-template-hash]")]
        )
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// How many ways for the ties to fall are tried.
const SEEDS: u64 = 8;

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let is_plain = |id| {
        let cluster = &context.settled;
        matches!(cluster.workload(id).spec.controller, Controller::Deployment { paused: None, .. })
            && controllers::rolls_plainly(cluster, id)
    };
    let exposed = context.running().filter(|&(id, set, workload)| {
        !context.is_large
            && is_plain(workload)
            && counting_old(context, id).next().is_some()
            && set.pods.value > 1
    });
    let mut open = exposed.map(|(id, _, workload)| (id, workload)).collect_vec();
    let mut findings = Vec::new();
    for seed in 0..SEEDS {
        if open.is_empty() {
            break;
        }
        // Settled afresh with each seed, so that `simulate --seed` goes the same way.
        let mut cluster = context.given.clone();
        events::start(&mut cluster, &mut Seeded(seed));
        open.retain(|&(id, workload)| {
            let even = counting_old(context, id)
                .filter(|rule| skew(&cluster, workload, rule).is_none())
                .collect_vec();
            let skewed =
                trial(&mut cluster, Upset::Rollout(workload), &mut Seeded(seed), |after, lost| {
                    even.into_iter()
                        .filter(|_| lost.is_empty())
                        .find_map(|rule| Some((rule, skew(after, workload, rule)?)))
                });
            skewed
                .map(|(rule, skew)| findings.push(finding(context, id, rule, &skew, seed)))
                .is_none()
        });
    }
    findings
}

fn counting_old(context: &Context, id: SetId) -> impl Iterator<Item = &PodRule> {
    context.sets[id].required(Aim::Spread).filter(move |rule| {
        rule.selects(id)
            && context.objects.knows_node_label(rule.key())
            && !rule.term.pods.match_label_keys.iter().any(|key| &**key == TEMPLATE_HASH)
    })
}

fn skew(cluster: &Cluster, workload: WorkloadId, rule: &PodRule) -> Option<Skew> {
    let cycle_state = CycleState::new(cluster, PodInfo::new(cluster.current_class(workload)));
    let spread = cycle_state.class.hard_spread.iter().find(|it| it.term.span == rule.term.span)?;
    Skew::beyond(
        &cycle_state,
        spread,
        cluster.pods_of(workload).filter_map(|pod| cluster.pod(pod).node()),
    )
}

fn finding(context: &Context, id: SetId, rule: &PodRule, skew: &Skew, seed: u64) -> Finding {
    let (set, place) = (&context.sets[id], domain(rule.key()));
    let message = format!(
        "a rollout of {} can end with {} in one {place} and {} in another, which is beyond its maxSkew",
        set.name,
        words::count(skew.fullest.1, "pod"),
        skew.least
    );
    let keys = rule
        .term
        .pods
        .match_label_keys
        .iter()
        .map(|key| words::yaml_string(key))
        .chain([TEMPLATE_HASH.to_owned()])
        .join(", ");
    let event = words::shell_word(&format!("rollout {}", set.name));
    let finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .label(rule.selector_span(), "this counts old pods too")
        .detail(format!("`ha-rules simulate` shows it with `--event {event} --seed {seed}`."))
        .help("spread each revision on its own")
        .offer(fix::of_rule(context, id, rule, &format!("matchLabelKeys: [{keys}]")));
    context.on_these_nodes(finding)
}
