//! Holds `lint` and `verify --ties seeded` together, and each fix to its promise.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::RandomCluster;
use crate::edit;
use crate::finding::{Finding, Notes, ObstacleKind};
use crate::kube::{PLATFORM, checks};
use crate::platform::{Options, StandIn};
use crate::verify::tests::{read, seeds};
use crate::verify::{Cause, KubeCause, Loss, Question, ScenarioKind, Ties};

const CHECKS: [(&str, ScenarioKind); 3] = [
    ("no-failover", ScenarioKind::Failure),
    ("drain-blocked", ScenarioKind::Drain),
    ("rollout-deadlock", ScenarioKind::Rollout),
];

fn subjects<'a>(findings: &'a [Finding], code: &str) -> BTreeSet<&'a str> {
    let found = findings.iter().filter(|finding| finding.code == code);
    found.flat_map(|finding| &finding.subjects).map(String::as_str).collect()
}

/// Whether `lint` leaves the loss to a more specific finding, or to one about another workload.
fn is_left_to_another(loss: &Loss, findings: &[Finding]) -> bool {
    let has = |code| !subjects(findings, code).is_empty();
    match &loss.cause {
        Cause::Kube(KubeCause::NoNode { diagnosis, .. }) => {
            diagnosis.has(|kind| matches!(kind, ObstacleKind::Affinity(_))) && has("no-failover")
                || diagnosis.has(|kind| *kind == ObstacleKind::VolumeInUse)
                    && has("single-writer-rollout")
                || loss.id.starts_with("canary/") && has("canary-affinity-not-rewritten")
        }
        Cause::Kube(KubeCause::SeveralPdbs(_)) => has("budgets-overlap"),
        Cause::Kube(KubeCause::PdbWaits(..) | KubeCause::PdbAllowsNoEviction(_)) => false,
        // No pod is without a node: a webhook is down, or a pod returns to a cordoned node.
        _ => true,
    }
}

#[test]
fn lint_finds_what_verify_finds_with_seeded_ties() {
    let (mut matched, mut differences) = ([0; 3], Vec::new());
    for seed in seeds(400) {
        // Shown if `verify` itself panics.
        println!("seed {seed}");
        let text = RandomCluster::new(seed, 2 + seed as usize % 2).text();
        let (platform, sources) =
            read(&PLATFORM, &[("in.yaml", text.clone())], &Options::default());
        let findings = platform.lint(&sources, &mut Notes::default()).unwrap();
        let question = Question { ties: Ties::Seeded, ..Question::default() };
        let result = platform.verify(&sources, &question, &|_| (), &mut Notes::default());
        let examples = result.ok().flatten().expect(&text).counterexamples;
        if examples.iter().any(|example| example.kind == ScenarioKind::Settling) {
            continue;
        }
        for (at, (code, kind)) in CHECKS.into_iter().enumerate() {
            let losses = examples.iter().filter(|it| it.kind == kind).flat_map(|it| {
                // A rollout that finishes is no deadlock, though it may cost another workload a pod.
                let rolled = it.events.last().and_then(|event| event.id());
                it.losses.iter().filter(move |loss| rolled.is_none_or(|id| id == loss.id))
            });
            let (losses, named) = (losses.collect_vec(), subjects(&findings, code));
            for finding in findings.iter().filter(|finding| finding.code == code) {
                let is_lost = losses.iter().any(|loss| finding.subjects.contains(&loss.id));
                if !is_lost {
                    differences
                        .push(format!("seed {seed}: only lint says {}\n{text}", finding.message));
                }
                matched[at] += 1;
            }
            for loss in losses {
                // A drain that finishes is not blocked, though a pod may be left without a node.
                let finishes = kind == ScenarioKind::Drain
                    && matches!(loss.cause, Cause::Kube(KubeCause::NoNode { .. }));
                if !(finishes || named.contains(&*loss.id) || is_left_to_another(loss, &findings)) {
                    differences.push(format!("seed {seed}: no {code} for {loss:?}\n{text}"));
                }
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(matched.iter().all(|&count| count > 5), "{matched:?}");
}

/// Writes each fix into the text, and sees its finding go. Gives how many there were.
fn assert_fixes_work(text: &str, options: &Options) -> usize {
    let lint = |text: &str| {
        let (platform, sources) = read(&PLATFORM, &[("in.yaml", text.to_owned())], options);
        (platform.lint(&sources, &mut Notes::default()).expect(text), sources)
    };
    let (before, sources) = lint(text);
    let fixable = before.iter().filter_map(|finding| Some((finding, finding.fix.as_ref()?)));
    for (finding, fix) in fixable.clone() {
        let file = sources.file(fix.edits[0].target.span.file);
        let fixed = edit::replaced(file.text(), &edit::replacements(file, &fix.edits).expect(text));
        let is_alike = |it: &&Finding| (it.code, &it.subjects) == (finding.code, &finding.subjects);
        let count = |findings: &[Finding]| findings.iter().filter(is_alike).count();
        assert!(count(&lint(&fixed).0) < count(&before), "{} stays in\n{fixed}", finding.code);
    }
    fixable.count()
}

#[test]
fn each_fix_of_an_example_works_as_an_edit() {
    let fixes = checks::docs().into_iter().map(|doc| {
        let nodes = doc.bad.flags.split(' ').skip_while(|word| *word != "--nodes").nth(1);
        let stand_in = nodes.map(|nodes| {
            let names = (1..=nodes.parse().unwrap()).map(|at: u32| format!("node{at}")).collect();
            StandIn { names, zones: Some(3), ..StandIn::default() }
        });
        assert_fixes_work(doc.bad.files[0].1, &Options { stand_in, ..Options::default() })
    });
    assert!(fixes.sum::<usize>() > 12);
}

#[test]
fn a_misplaced_field_is_renamed_or_moved_unless_its_place_is_taken() {
    let term = "affinity:\n        podAntiAffinity:\n          requiredDuringSchedulingIgnoredDuringExecution:\n            -";
    for (in_spec, in_pod, fixes) in [
        ("", "nodeSelecter: {disk: ssd}".to_owned(), 1),
        ("maxUnavailable: 1", String::new(), 1),
        ("", "nodeSelector: {kubernetes.io/zone: a}".to_owned(), 1),
        ("", format!("{term} {{topologyKey: kubernetes.io/host, labelSelector: {{}}}}"), 1),
        ("", format!("{term} {{topologyKey: a, matchLabels: {{app: web}}}}"), 1),
        ("", format!("{term} {{topologyKey: a, labelSelector: {{namespaces: [b]}}}}"), 1),
        ("nodeSelector: {disk: ssd}", "nodeSelector: {disk: hdd}".to_owned(), 0),
    ] {
        let text = format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\nspec:\n  {in_spec}\n  \
             selector: {{matchLabels: {{app: web}}}}\n  template:\n    metadata: {{labels: {{app: web}}}}\n    \
             spec:\n      containers: [{{name: web, image: web}}]\n      {in_pod}\n"
        );
        assert_eq!(assert_fixes_work(&text, &Options::default()), fixes, "{text}");
    }
}
