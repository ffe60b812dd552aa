//! `--render`. Tests that need `helm` and `kustomize` are ignored; `.ci/run` installs both and runs them.

mod argo;
mod charts;
mod fetch;
mod fixes;
mod flux_objects;
#[cfg(unix)]
mod guards;
mod layouts;
mod unreadable;

use crate::run::{Ran, Scratch};

/// Raises `too-few-nodes` with more replicas than nodes. Its `replicas` is on line 5.
fn deployment(name: &str, replicas: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  replicas: {replicas}
  strategy: {{type: Recreate}}
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers: [{{name: main, image: app}}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {{matchLabels: {{app: {name}}}}}
"
    )
}

/// A repository with the chart `chart`, whose Deployment `web` has 2 replicas by default.
fn with_chart(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new(files);
    scratch.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    scratch.write("chart/values.yaml", "app:\n  count: 2\n");
    scratch.write("chart/templates/web.yaml", deployment("web", "{{ .Values.app.count }}"));
    scratch
}

const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}
";

fn flux(name: &str, path: &str, more: &str) -> String {
    format!(
        "---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  sourceRef: {{kind: GitRepository, name: flux-system}}
  path: {path}
{more}
"
    )
}

fn lint(scratch: &Scratch) -> Ran {
    scratch.json("lint . --render --nodes 3")
}

/// Each `too-few-nodes` as `FILE:LINE in ENVIRONMENTS`.
fn crowded(ran: &Ran) -> Vec<String> {
    let json = ran.json();
    let findings =
        json["findings"].as_array().unwrap().iter().filter(|it| it["code"] == "too-few-nodes");
    let described = findings.map(|it| {
        let place = &it["locations"][0];
        format!("{}:{} in {}", place["file"], place["line"], it["environments"]).replace('"', "")
    });
    described.collect()
}
