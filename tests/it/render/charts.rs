//! Charts get the values, name and namespace that Helm and Kustomize would give them.

use super::{RELEASE, crowded, deployment, lint, with_chart};
use crate::run::Scratch;

#[test]
#[ignore = "needs helm"]
fn every_document_of_a_values_file_counts() {
    let scratch = with_chart(&[("chart/values-big.yaml", "other: 1\n---\napp:\n  count: 4\n")]);
    assert_eq!(crowded(&lint(&scratch)), ["chart/values-big.yaml:4 in [big]"]);
}

fn in_base(entry: &str) -> Scratch {
    let base = format!("helmGlobals: {{chartHome: ..}}\nhelmCharts: [{{name: chart, {entry}}}]");
    with_chart(&[
        ("base/kustomization.yaml", &base),
        ("overlays/prod/kustomization.yaml", "namespace: shop\nresources: [../../base]"),
        ("base/four.yaml", "app: {count: 4}"),
    ])
}

#[test]
#[ignore = "needs helm and kustomize"]
fn inline_values_merge_as_in_kustomize() {
    for (entry, expected) in [
        ("valuesMerge: merge, valuesInline: {app: {count: 4}}", 0),
        ("valuesMerge: replace, valuesFile: four.yaml", 1),
    ] {
        let ran = lint(&in_base(entry));
        assert_eq!((crowded(&ran).len(), ran.unchecked().len()), (expected, 0), "{entry}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn the_release_of_a_base_has_its_name_and_the_namespace_of_the_overlay() {
    let scratch = in_base("nameTemplate: a, kubeVersion: 1.30.0");
    let seen = "print .Release.Name .Release.Namespace .Capabilities.KubeVersion.Minor";
    let replicas = format!(r#"{{{{ if eq ({seen}) "ashop30" }}}}4{{{{ else }}}}2{{{{ end }}}}"#);
    scratch.write("chart/templates/web.yaml", deployment("web", &replicas));
    assert_eq!(crowded(&lint(&scratch)).len(), 1);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_chart_that_was_pulled_at_another_version_is_not_used() {
    let unchecked = |version| {
        let entry = format!("repo: 'https://charts.invalid', version: {version}");
        lint(&in_base(&entry)).unchecked().len()
    };
    assert_eq!([unchecked("1.0.0"), unchecked("2.0.0")], [0, 1]);
}

#[test]
fn a_values_file_inside_an_archive_is_not_taken_as_missing() {
    let release = RELEASE.replace("GitRepository", "HelmRepository").replace(
        "chart: chart,",
        "chart: web, valuesFiles: [big.yaml], ignoreMissingValuesFiles: true,",
    );
    let scratch = Scratch::new(&[("repo/web.yaml", &release[..]), ("pulled/web-1.0.0.tgz", "")]);
    let ran = scratch.json("lint repo --render --nodes 3 --charts pulled");
    assert!(ran.json()["unchecked"][0]["reason"].to_string().contains("archive"), "{ran:?}");
}
