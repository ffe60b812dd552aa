//! `rollout-skews-spread`: old pods count toward a spread constraint, and a rollout ends skewed.

use itertools::Itertools;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::PodTemplate;
use crate::kube::analysis::skew::Skew;
use crate::kube::analysis::{Aim, Analysis, PodRule, SetId, rollouts, topology};
use crate::kube::controllers::{self, events};
use crate::kube::model::{Controller, TEMPLATE_HASH};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, WorkloadId};
use crate::sim::Seeded;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "rollout-skews-spread",
    severity: Severity::Warning,
    summary: "Old pods count toward a hard spread constraint, and a simulated rollout ends skewed",
    explanation: "\
        The scheduler spreads old and new pods together. Once the old ones are gone, the new ones \
        may be uneven, and nothing moves them. Whether it happens depends on which of several equal \
        nodes the scheduler picks, so a few rollouts are simulated, and the finding names a seed \
        with which `simulate` shows it.\n\n\
        With `matchLabelKeys: [pod-template-hash]`, each revision is spread on its own.",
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

/// How many seeds are tried.
const SEEDS: u64 = 8;

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let is_plain = |id| {
        let cluster = &analysis.settled;
        matches!(cluster.workload(id).spec.controller, Controller::Deployment { paused: None, .. })
            && controllers::rolls_plainly(cluster, id)
    };
    let exposed = analysis.running().filter(|&(id, set, workload)| {
        !analysis.is_large
            && is_plain(workload)
            && counting_old(analysis, id).next().is_some()
            && set.pods.value > 1
    });
    let mut open = exposed.map(|(id, _, workload)| (id, workload)).collect_vec();
    let mut findings = Vec::new();
    let mut unmoved = None;
    for seed in 0..SEEDS {
        if open.is_empty() {
            break;
        }
        // Settled afresh with each seed, so that `simulate --seed` goes the same way.
        let (mut cluster, is_unmoved) = unmoved.take().unwrap_or_else(|| {
            let mut cluster = analysis.given.clone();
            events::start(&mut cluster, &mut Seeded(seed));
            let is_unmoved = cluster.journal().is_empty() && cluster.pending_pods().len() == 0;
            (cluster, is_unmoved)
        });
        open.retain(|&(id, workload)| {
            let even = counting_old(analysis, id)
                .filter(|rule| skew(&cluster, workload, rule).is_none())
                .collect_vec();
            let skewed = rollouts::roll_out(&mut cluster, workload, seed, |after, is_stuck| {
                let mut even = even.into_iter().filter(|_| !is_stuck);
                even.find_map(|rule| Some((rule, skew(after, workload, rule)?)))
            });
            skewed
                .map(|(rule, skew)| findings.push(finding(analysis, id, rule, &skew, seed)))
                .is_none()
        });
        // A dump in which nothing has to move is the same with every seed.
        unmoved = is_unmoved.then_some((cluster, true));
    }
    findings
}

fn counting_old<'a>(analysis: &'a Analysis, id: SetId) -> impl Iterator<Item = &'a PodRule> {
    analysis.sets[id].required(Aim::Spread).filter(move |rule| {
        rule.selects(id)
            && analysis.objects.knows_node_label(rule.key())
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

fn finding(analysis: &Analysis, id: SetId, rule: &PodRule, skew: &Skew, seed: u64) -> Finding {
    let (set, place) = (&analysis.sets[id], topology(rule.key()));
    let message = format!(
        "a rollout of {} can end with {} in one {place} and {} in another, which is beyond its maxSkew",
        set.name,
        words::count(skew.fullest.1, "pod"),
        skew.least
    );
    let keys = &rule.term.pods.match_label_keys;
    let template = PodTemplate::for_set(&analysis.settled, set);
    let edit = template.and_then(|it| it.match_label_key(rule.term.span, keys, TEMPLATE_HASH));
    let event = words::shell_word(&format!("rollout {}", set.name));
    let finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .label(rule.selector_span(), "this counts old pods too")
        .detail(format!("`ha-rules simulate` shows it with `--event {event} --seed {seed}`."))
        .help("spread each revision on its own")
        .with_fix(edit.map(|edit| Fix::new(Safety::Safe, [edit])));
    analysis.on_these_nodes(finding)
}
