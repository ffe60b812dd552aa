//! `lint --render --fix`

use super::with_chart;
use crate::fix::{applied, skipped};
use crate::run::Scratch;

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: app}]
";

const PDB: &str = "\
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  minAvailable: 2
  selector: {matchLabels: {app: web}}
";

fn overlays(prod: &str) -> Scratch {
    Scratch::new(&[
        ("base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("base/web.yaml", &format!("\u{feff}{WEB}")),
        ("dev/kustomization.yaml", "resources: [../base]\nnamespace: dev\n"),
        ("prod/kustomization.yaml", &format!("resources: [../base]\nnamePrefix: prod-\n{prod}")),
    ])
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_base_is_fixed_once_for_all_overlays() {
    let scratch = overlays("");
    let ran = scratch.json("lint . --render --nodes 3 --fix");
    assert_eq!((applied(&ran), ran.codes()), (vec!["replicas-not-spread".into()], vec![]));
    let base = scratch.read("base/web.yaml");
    assert!(
        base.starts_with(&format!("\u{feff}{WEB}      topologySpreadConstraints:\n")),
        "{base}"
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_base_outside_the_paths_gets_a_patch_that_works() {
    let scratch = overlays("");
    let ran = scratch.json("lint prod --render --nodes 3 --fix");
    assert!(skipped(&ran).contains("base/web.yaml is outside the paths"), "{ran:?}");
    let patch = ran.json()["fixes"]["skipped"][0]["instead"]["text"].as_str().unwrap().to_owned();
    assert_eq!(overlays(&patch).json("lint prod --render --nodes 3").codes(), [""; 0]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_inline_patch_is_edited() {
    let patch = "\
patches:
- target: {kind: Deployment}
  patch: |-
    - op: add
      path: /spec/template/spec/topologySpreadConstraints
      value:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostnme # by node
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: {matchLabels: {app: web}}
";
    let scratch = overlays(patch);
    let ran = scratch.run("lint prod --render --nodes 3 --fix --dry-run");
    assert!(
        ran.stdout.ends_with("+        topologyKey: kubernetes.io/hostname # by node\n"),
        "{ran:?}"
    );
    scratch.run("lint prod --render --nodes 3 --fix");
    assert!(
        scratch.read("prod/kustomization.yaml").ends_with(&patch.replace("hostnme", "hostname"))
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_chart_is_fixed_in_its_values_and_plain_lines() {
    let scratch = with_chart(&[]);
    let placement = "      {{- with .Values.app.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.app.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml . | nindent 8 }}
      {{- end }}
";
    let (web, pdb) =
        (WEB.to_owned() + placement, PDB.replace("name: web", "name: {{ .Release.Name }}"));
    scratch.write("chart/templates/web.yaml", &web);
    scratch.write("chart/templates/pdb.yaml", &pdb);
    let ran = scratch.json("lint . --render --nodes 3 --fix");
    assert_eq!(
        scratch.read("chart/templates/pdb.yaml"),
        pdb.replace("minAvailable: 2", "maxUnavailable: 1"),
        "{ran:?}"
    );
    let values = ran.json()["fixes"]["skipped"][0]["instead"]["text"].as_str().unwrap().to_owned();
    assert!(values.starts_with("app:\n  topologySpreadConstraints:\n"), "{values}");

    let values = values + "\n  nodeSelector:\n    failure-domain.beta.kubernetes.io/region: east\n";
    scratch.write("chart/values.yaml", &values);
    let ran = scratch.json("lint . --render --nodes 3 --fix");
    assert_eq!(
        scratch.read("chart/values.yaml"),
        values.replace("failure-domain.beta", "topology"),
        "{ran:?}"
    );
    assert_eq!((ran.codes(), scratch.read("chart/templates/web.yaml")), (vec![], web));
}
