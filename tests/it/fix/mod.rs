//! `lint --fix`

mod examples;
mod files;
mod judging;
mod output;
mod sections;

use serde_json::Value;

use crate::run::{Ran, Scratch};

/// Raises `drain-blocked` beside [`web`] with two replicas.
const PDB: &str = "---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  minAvailable: 2  # both, please
  selector: {matchLabels: {app: web}}
";

/// Raises `replicas-not-spread` with several replicas. `pod` is more lines of the pod spec.
fn web(replicas: u32, pod: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
      - name: web
        image: web
{pod}"
    )
}

fn fixes(ran: &Ran, list: &str) -> Vec<Value> {
    ran.json()["fixes"][list].as_array().unwrap_or_else(|| panic!("{ran:?}")).clone()
}

pub fn applied(ran: &Ran) -> Vec<String> {
    fixes(ran, "applied").iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect()
}

/// `CODE: REASON`, a line each.
pub fn skipped(ran: &Ran) -> String {
    let line = |it: &Value| format!("{}: {}\n", it["code"], it["reason"]).replace('"', "");
    fixes(ran, "skipped").iter().map(line).collect()
}

/// The file after `lint . --fix FLAGS`. A second run must leave it so.
fn fixed(name: &str, text: &str, flags: &str) -> (String, Ran) {
    let scratch = Scratch::new(&[(name, text)]);
    let command = format!("lint . --fix {flags}");
    let (ran, after) = (scratch.json(&command), scratch.read(name));
    assert_eq!((applied(&scratch.json(&command)), scratch.read(name)), (vec![], after.clone()));
    (after, ran)
}
