//! Flagger, Argo Rollouts and admission webhooks, in `simulate` and in `lint`.

mod admission;
mod argo;
mod argo_spec;
mod canary_checks;
mod deadlocks;
mod flagger;
mod flagger_spec;
mod release_checks;
mod webhook_checks;

use serde_json::Value;

use crate::kube::*;
use crate::kube_lint::fixes::assert_fixes_mend;
use crate::run::{Ran, Scratch};

/// `fields` go into its spec.
fn canary(target: &str, fields: &str) -> String {
    let spec = format!("spec: {{targetRef: {{kind: Deployment, name: {target}}}, {fields}}}");
    object("flagger.app/v1beta1", "Canary", "release", &spec)
}

/// `web`, with the label `app: web`. `fields` go into its pods' spec.
fn rollout(replicas: u32, strategy: &str, fields: &str) -> String {
    let strategy = strategy.replace("blueGreen: {", "blueGreen: {activeService: web, ");
    let own = format!("replicas: {replicas}, strategy: {{{strategy}}}");
    workload("Rollout", "web", &own, "10m", fields).replace("apps/v1", "argoproj.io/v1alpha1")
}

/// A running pod of the ReplicaSet `set`, which the input need not have.
fn member(set: &str, number: usize, labels: &str, node: usize, fields: &str) -> String {
    let owner = format!("ownerReferences: [{{kind: ReplicaSet, name: {set}, controller: true}}]");
    let metadata = format!("{set}-{number}, uid: u, labels: {{{labels}}}, {owner}");
    pod(&metadata, "10m", &format!("nodeName: n{node}, {fields}"))
}

/// The Service `app` and a webhook of that name on creating `resource`. `fields` go into the webhook.
fn webhook(app: &str, resource: &str, fields: &str) -> String {
    let rule = format!(
        "operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: ['{resource}']"
    );
    let hooks = format!(
        "webhooks: [{{name: {app}.example.org, clientConfig: {{service: {{name: {app}}}}}, rules: [{{{rule}}}], {fields}}}]"
    );
    object("v1", "Service", app, &format!("spec: {{selector: {{app: {app}}}}}"))
        + &object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", app, &hooks)
}

/// A field of a webhook, with which it guards only the pods of this app.
fn only(app: &str) -> String {
    format!("objectSelector: {{matchLabels: {{app: {app}}}}}")
}

/// The manifests with a new image.
fn changed(manifests: &str) -> String {
    manifests.replace("image: app", "image: next")
}

fn outcome(ran: &Ran) -> String {
    assert!(ran.status < 2, "{ran:?}");
    last_step(ran)["outcome"].as_str().unwrap().to_owned()
}

fn findings(input: &str, code: &str) -> Vec<Value> {
    let ran = on(input, "lint");
    assert!(ran.status < 2, "{ran:?}");
    let all = ran.json()["findings"].as_array().unwrap().clone();
    all.into_iter().filter(|finding| finding["code"] == code).collect()
}

/// How many fixes `lint` offers; each must fix its finding.
fn fixes_mend(input: &str) -> usize {
    assert_fixes_mend(&Scratch::new(&[("in.yaml", input)]), "lint .")
}
