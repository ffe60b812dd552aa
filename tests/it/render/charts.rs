//! Charts get the values, name and namespace that Helm and Kustomize would give them.

use itertools::Itertools;

use super::{RELEASE, crowded, deployment, lint, with_chart};
use crate::run::{Ran, Scratch};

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

/// Too many replicas unless the chart sees just the versions that a cluster serves.
fn asks_for_versions(scratch: &Scratch) {
    let has = |version| format!(r#"(include "has" (dict "root" $ "version" "{version}"))"#);
    let seen = ["policy/v1beta1", "policy/v1", "networking.k8s.io/v1"].map(has).join(" ");
    let replicas = format!(r#"{{{{ eq (print {seen}) "falsetruetrue" | ternary 2 4 }}}}"#);
    let helper = r#"{{ define "has" }}{{.root.Capabilities.APIVersions.Has .version}}{{ end }}"#;
    scratch.write("chart/templates/_helpers.tpl", helper);
    scratch.write("chart/templates/web.yaml", deployment("web", &replicas));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn only_a_chart_that_helm_template_deploys_sees_removed_api_versions() {
    let (alone, by_flux) = (with_chart(&[]), with_chart(&[("web.yaml", RELEASE)]));
    for (scratch, expected) in [(alone, 0), (by_flux, 0), (in_base("releaseName: a"), 1)] {
        asks_for_versions(&scratch);
        let ran = lint(&scratch);
        assert_eq!((crowded(&ran).len(), ran.unchecked().len()), (expected, 0), "{ran:?}");
    }
}

#[test]
#[ignore = "needs helm"]
fn an_archive_that_writes_a_removed_api_version_is_not_checked() {
    let pdb = r#"{{ if .Capabilities.APIVersions.Has "policy/v1beta1" }}
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}
{{ end }}"#;
    let release = RELEASE.replace("GitRepository", "HelmRepository").replace(": chart,", ": web,");
    let scratch = with_chart(&[("repo/web.yaml", &release), ("chart/templates/pdb.yaml", pdb)]);
    assert!(
        !scratch.json("lint chart --render --nodes 3").codes().contains(&"drain-blocked".into())
    );
    let mut package = std::process::Command::new("helm");
    package.args(["package", "chart", "-d", "pulled"]).current_dir(scratch.path());
    assert!(package.output().unwrap().status.success());
    let ran = scratch.json("lint repo --render --nodes 3 --charts pulled");
    assert!(ran.json()["unchecked"][0]["reason"].to_string().contains("removed API"), "{ran:?}");
}

#[test]
#[ignore = "needs helm"]
fn a_number_that_is_set_is_an_integer_and_one_of_a_values_file_is_not() {
    let argo = |helm: &str| {
        let source = format!("{{repoURL: 'https://git.invalid/ours', path: chart, helm: {helm}}}");
        let head = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}";
        format!("{head}\nspec: {{source: {source}}}")
    };
    let flux = |kind: &str, data: &str, path: &str| {
        let from = format!("[{{kind: {kind}, name: v, valuesKey: k, targetPath: '{path}'}}]");
        let object =
            format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: v}}\n{data}: {{k: '7'}}");
        format!("{RELEASE}  valuesFrom: {from}\n---\n{object}")
    };
    for (deployer, value, expected) in [
        (argo("{parameters: [{name: 'a[1].b\\.c', value: '7'}]}"), r#"index .Values.a 1 "b.c""#, 1),
        (argo("{valuesObject: {a: 7}}"), ".Values.a", 0),
        (flux("ConfigMap", "data", "a"), ".Values.a", 1),
        (flux("Secret", "stringData", "app.count"), ".Values.app.count", 1),
        // It stays off the command line.
        (flux("Secret", "stringData", "pin"), ".Values.pin", 0),
    ] {
        let scratch = with_chart(&[("web.yaml", &deployer)]);
        let replicas = format!(r#"{{{{ kindIs "int64" ({value}) | ternary 4 2 }}}}"#);
        scratch.write("chart/templates/web.yaml", deployment("web", &replicas));
        let ran = lint(&scratch);
        assert_eq!((crowded(&ran).len(), ran.unchecked().len()), (expected, 0), "{deployer}");
    }
}

/// A chart in a base, with a Deployment that takes the release's namespace and one that has its own.
fn with_two_namespaces() -> Scratch {
    let scratch = in_base("releaseName: a");
    for (name, namespace) in [("web", "{{ .Release.Namespace }}"), ("db", "own")] {
        let metadata = format!("{{name: {name}, namespace: {namespace} }}");
        let text = deployment(name, "1").replace(&format!("{{name: {name}}}"), &metadata);
        scratch.write(&format!("chart/templates/{name}.yaml"), text);
    }
    scratch
}

fn graded(ran: &Ran) -> Vec<String> {
    ran.json()["impact"].as_object().unwrap().keys().cloned().sorted().collect()
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_chart_keeps_its_own_namespace_from_kustomize_5_8_on() {
    let impact = |scratch: &Scratch| graded(&scratch.json("impact . --render --nodes 3"));
    let scratch = with_two_namespaces();
    assert_eq!(impact(&scratch), ["deployment/own/db", "deployment/shop/web"]);

    scratch.write("chart/templates/db.yaml", "");
    scratch.write("other/kustomization.yaml", "namespace: other\nresources: [../base]");
    scratch.write("kustomization.yaml", "resources: [overlays/prod, other]");
    assert_eq!(impact(&scratch), ["deployment/other/web", "deployment/shop/web"]);
}
