//! Which fixes are kept.

use super::{PDB, applied, fixed, skipped, web};
use crate::run::Scratch;

fn apart_from(app: &str) -> String {
    format!(
        "      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: {{matchLabels: {{app: {app}}}}}
"
    )
}

#[test]
fn a_fix_that_brings_a_finding_is_not_kept_and_the_others_are() {
    let other = |at| format!("---\n{}", web(2, "").replace("web", &format!("app{at}")));
    let harmful = web(3, &apart_from("wbe"));
    let text = harmful.clone() + &(0..6).map(other).collect::<String>();
    let (after, ran) = fixed("app.yaml", &text, "--nodes 3");
    assert!(after.starts_with(&format!("{harmful}---")), "{after}");
    assert_eq!(applied(&ran), ["replicas-not-spread"; 6]);
    assert!(skipped(&ran).contains("would bring no-failover on deployment/default/web"), "{ran:?}");
    assert_eq!(applied(&fixed("app.yaml", &harmful, "--nodes 4").1), ["selector-misses-own-pods"]);
}

#[test]
fn a_fix_that_makes_a_grade_worse_is_not_kept() {
    let text = web(3, &apart_from("wbe"));
    let (after, ran) = fixed("app.yaml", &text, "--nodes 3 --allow no-failover,rollout-deadlock");
    assert!(
        after == text && skipped(&ran).contains("deployment/default/web from ok to"),
        "{ran:?}"
    );
}

#[test]
fn a_finding_that_comes_to_light_is_fixed_too() {
    let (after, ran) =
        fixed("app.yaml", &web(2, "      nodeSelecter: {kubernetes.io/os: linux}\n"), "--nodes 3");
    assert_eq!(applied(&ran), ["misplaced-field", "replicas-not-spread"]);
    assert!(ran.codes().is_empty() && after.contains("nodeSelector"));
}

#[test]
fn a_spread_by_hostname_keeps_the_default_spread_by_zone() {
    let (after, ran) = fixed("app.yaml", &web(2, ""), "--nodes 4 --zones 2");
    assert!(ran.codes().is_empty() && after.matches("topologyKey").count() == 2, "{ran:?}");
}

#[test]
fn an_unsafe_fix_needs_its_flag() {
    let text = web(5, &apart_from("web"));
    let (after, ran) = fixed("app.yaml", &text, "--nodes 3");
    assert!(
        after == text && ran.status == 1 && skipped(&ran).contains("--unsafe-fixes"),
        "{ran:?}"
    );
    let (after, ran) = fixed("app.yaml", &text, "--nodes 3 --unsafe-fixes");
    assert!(after.contains("preferredDuring") && ran.status == 0, "{ran:?}");
}

#[test]
fn a_rule_that_may_be_meant_for_other_pods_is_kept() {
    let text = web(2, &apart_from("database"));
    let (after, ran) = fixed("app.yaml", &text, "--nodes 4");
    assert!(after == text && skipped(&ran).contains("--unsafe-fixes"), "{ran:?}");
}

#[test]
fn what_is_allowed_or_in_the_baseline_is_left_alone() {
    let text = web(2, "") + PDB;
    assert_eq!(
        applied(&fixed("app.yaml", &text, "--allow drain-blocked").1),
        ["replicas-not-spread"]
    );
    let scratch = Scratch::new(&[("app.yaml", web(2, ""))]);
    scratch.run("lint app.yaml --write-baseline known.json");
    scratch.write("app.yaml", text);
    assert_eq!(
        applied(&scratch.json("lint app.yaml --baseline known.json --fix")),
        ["drain-blocked"]
    );
}

#[test]
fn a_shared_file_is_judged_in_every_environment() {
    let nodes = |count| {
        let node = |at| {
            format!(
                "---\n{{apiVersion: v1, kind: Node, metadata: {{name: n{at}, labels: {{kubernetes.io/hostname: n{at}}}}}}}\n"
            )
        };
        (0..count).map(node).collect::<String>()
    };
    let files = [
        ("web.yaml", web(3, &apart_from("wbe"))),
        ("dev/nodes.yaml", nodes(2)),
        ("prod/nodes.yaml", nodes(5)),
    ];
    let ran = Scratch::new(&files).json("lint . --env prod --fix");
    assert!(skipped(&ran).contains("would bring too-few-nodes"), "{ran:?}");
}

#[test]
fn fields_that_the_api_server_refuses_and_the_cordon_have_fixes() {
    let spread = "      topologySpreadConstraints:
      - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [a]";
    let port = "        ports:\n        - containerPort: 80\n";
    for (before, after) in [
        (
            "      tolerations:\n      - {key: a, tolerationSeconds: 5}\n",
            "      tolerations:\n      - {key: a}\n",
        ),
        (
            "      tolerations:\n      - key: node.kubernetes.io/unschedulable\n        operator: Exists\n      - {key: a}\n",
            "      tolerations:\n      - {key: a}\n",
        ),
        (
            &format!("{spread}}}\n"),
            &format!("{spread}, labelSelector: {{matchLabels: {{app: web}}}}}}\n"),
        ),
        (
            &format!("{port}          hostPort: 81\n      hostNetwork: true\n"),
            &format!("{port}      hostNetwork: true\n"),
        ),
        (
            "      priority: 7\n      priorityClassName: system-node-critical\n",
            "      priorityClassName: system-node-critical\n",
        ),
    ] {
        let (text, ran) = fixed("app.yaml", &web(1, before), "--unsafe-fixes");
        assert_eq!(text, web(1, after), "{ran:?}");
    }
    let on_delete = |more| {
        web(1, "").replace("Deployment", "StatefulSet")
            + "  updateStrategy:\n    type: OnDelete\n"
            + more
    };
    assert_eq!(
        fixed("app.yaml", &on_delete("    rollingUpdate: {partition: 1}\n"), "").0,
        on_delete("")
    );
}
