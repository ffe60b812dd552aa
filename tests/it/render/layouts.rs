//! What is rendered, into which environments, and which line a finding points at.

use serde_json::json;

use super::{RELEASE, crowded, deployment, flux, lint, with_chart};
use crate::run::Scratch;

fn overlays(prod: &str) -> Scratch {
    Scratch::new(&[
        ("base/web.yaml", &deployment("web", "2")[..]),
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("overlays/prod/kustomization.yaml", &format!("resources: [../../base]\n{prod}")),
        ("overlays/test/kustomization.yaml", "resources: [../../base]"),
    ])
}

#[test]
#[ignore = "needs kustomize"]
fn a_finding_points_at_the_last_patch_that_set_the_value() {
    let inline = "patches:\n- target: {name: web}\n  patch: |\n    - op: replace\n      path: /spec/replicas\n      value: 4";
    let replicas = format!("{inline}\nreplicas:\n- name: web\n  count: 4");
    for (prod, line) in [(inline, 7), (&replicas, 10)] {
        let expected = format!("overlays/prod/kustomization.yaml:{line} in [prod]");
        assert_eq!(crowded(&lint(&overlays(prod))), [expected]);
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_finding_of_several_environments_is_reported_once() {
    let scratch = overlays("");
    scratch.write("base/web.yaml", deployment("web", "4"));
    let found = crowded(&lint(&scratch));
    assert!(
        matches!(&found[..], [it] if it.starts_with("base/web.yaml:") && it.ends_with("[prod,test]"))
    );
}

#[test]
#[ignore = "needs kustomize"]
fn the_cause_of_a_finding_points_at_the_repository_too() {
    let scratch = overlays("");
    scratch.write("base/web.yaml", deployment("web", "3"));
    let ran = lint(&scratch);
    assert_eq!(ran.codes(), ["no-failover"]);
    assert!(!ran.stdout.contains("<rendered"), "{ran:?}");
}

#[test]
#[ignore = "needs kustomize"]
fn environments_get_their_nodes_from_the_configuration_or_from_plain_files() {
    let scratch = overlays("");
    scratch.write(
        ".ha-rules.yaml",
        "render: true\nnodes: 3\nenvironments: {test: {nodes: 1}, old: {}}",
    );
    let ran = scratch.json("lint .");
    assert!(matches!(&crowded(&ran)[..], [it] if it.ends_with("[test]")), "{ran:?}");
    assert!(ran.notes().contains("that this input lacks: old."));
    assert!(crowded(&scratch.json("lint . --nodes 3")).is_empty());
    scratch.write(
        "node.yaml",
        "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a}}}",
    );
    let ran = scratch.json("lint .");
    assert!(matches!(&crowded(&ran)[..], [it] if it.ends_with("[prod,test]")), "{ran:?}");
    assert_eq!(ran.json()["environments"], json!(["prod", "test"]));
}

#[test]
#[ignore = "needs helm"]
fn a_helm_value_is_traced_and_a_computed_one_gets_no_line() {
    let scratch = with_chart(&[("chart/values-big.yaml", "other: 4\napp:\n  count: 4\n")]);
    assert_eq!(crowded(&lint(&scratch)), ["chart/values-big.yaml:3 in [big]"]);
    scratch.write("chart/templates/web.yaml", deployment("web", "{{ add .Values.app.count 1 }}"));
    let json = lint(&scratch).json();
    let places = json["findings"][0]["locations"].as_array().unwrap();
    assert!(places.iter().all(|it| it["file"] == "chart/templates/web.yaml"), "{json}");
    assert!(places.iter().any(|it| it["line"].is_null()), "{json}");
    let sarif = scratch.run("lint . --render --nodes 3 --format sarif").stdout;
    assert_eq!(sarif.matches("physicalLocation").count(), sarif.matches("startLine").count());
    for command in
        ["lint", "verify", "rules", "why web", "lint --format sarif", "verify --format html"]
    {
        let ran = scratch.run(&format!("{command} . --render --nodes 3"));
        assert!(ran.status < 2 && !ran.stdout.contains("rendered big"), "{command}: {ran:?}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn flux_values_variables_and_post_renderers_are_traced() {
    let variables = "  postBuild:\n    substitute:\n      COUNT: '4'";
    let post = "  postRenderers:\n  - kustomize:\n      patches:\n      - target: {name: web}\n        patch: |\n          - {op: replace, path: /spec/replicas, value: 4}";
    for (more, place) in [
        ("  values:\n    app: {count: 4}", "apps/web.yaml:7"),
        ("  values:\n    app:\n      count: ${COUNT}", "clusters/prod/apps.yaml:10"),
        (post, "apps/web.yaml:11"),
    ] {
        let scratch = with_chart(&[
            ("clusters/prod/apps.yaml", &flux("apps", "./apps", variables)),
            ("apps/web.yaml", &format!("{RELEASE}{more}\n")),
        ]);
        assert_eq!(crowded(&lint(&scratch)), [format!("{place} in [prod]")], "{more}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_unknown_variable_only_stops_what_it_could_move() {
    let variables = "  postBuild: {substituteFrom: [{kind: Secret, name: elsewhere}]}";
    let unchecked = |values: &str| {
        let release = format!("{RELEASE}  values:\n    app:\n      {values}\n");
        let apps = flux("apps", "./apps", variables);
        lint(&with_chart(&[("clusters/prod/apps.yaml", &apps), ("apps/web.yaml", &release)]))
            .unchecked()
    };
    assert!(unchecked("host: shop.${DOMAIN}").is_empty());
    assert_eq!(unchecked("count: ${COUNT:=4}"), ["helmrelease/shop/web"]);
}

#[test]
#[ignore = "needs helm"]
fn a_release_among_plain_files_is_judged_with_them() {
    let scratch = with_chart(&[("web.yaml", RELEASE), ("db.yaml", &deployment("db", "1"))]);
    let json = lint(&scratch).json();
    assert_eq!(
        (&json["environments"], &json["checked"]["workloads"]),
        (&json!(["files"]), &json!(2))
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_chart_of_a_kustomization_is_rendered() {
    let listed = "helmGlobals: {chartHome: ..}\nhelmCharts:\n- name: chart\n  valuesInline:\n    app: {count: 4}\n";
    let scratch = with_chart(&[("shop/kustomization.yaml", listed)]);
    assert_eq!(crowded(&lint(&scratch)), ["shop/kustomization.yaml:5 in [shop]"]);
}

/// Argo CD's directories need no program.
#[test]
fn an_application_set_makes_an_environment_for_each_destination() {
    let set = "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps}
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - list: {elements: [{cluster: east}, {cluster: west}]}
          - git: {repoURL: x, directories: [{path: 'apps/{{ .cluster }}/*'}]}
    - clusters: {}
  template:
    metadata: {name: '{{ .path.basename }}'}
    spec:
      destination: {name: '{{ .cluster }}', namespace: shop}
      source: {repoURL: x, path: '{{ .path.path }}'}
";
    let scratch = Scratch::new(&[
        ("set.yaml", set),
        ("apps/east/web/web.yaml", &deployment("web", "2")),
        ("apps/west/web/web.yaml", &deployment("web", "4")),
    ]);
    let ran = lint(&scratch);
    assert!(
        matches!(&crowded(&ran)[..], [it] if it.starts_with("apps/west/") && it.ends_with("[west]")),
        "{ran:?}"
    );
    assert_eq!(ran.unchecked(), ["applicationset/default/apps"]);
    let simulate = |flags| scratch.run(&format!("simulate . --render --nodes 3 {flags}")).status;
    assert_eq!([simulate(""), simulate("--env east"), simulate("--env west")], [2, 0, 1]);
}
