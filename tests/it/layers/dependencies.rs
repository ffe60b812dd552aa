//! `ha-rules/depends-on`

use serde_json::{Value, json};

use super::{deployment, grade, list, node, prose};
use crate::run::Scratch;

fn depending(name: &str, on: &str) -> Value {
    let mut workload = deployment(name, 2);
    workload["metadata"]["annotations"] = json!({"ha-rules/depends-on": on});
    workload["spec"]["template"]["spec"]["topologySpreadConstraints"] = json!([{
        "maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "DoNotSchedule",
        "nodeTaintsPolicy": "Honor", "labelSelector": {"matchLabels": {"app": name}},
    }]);
    workload
}

fn pinned(name: &str) -> Value {
    let mut workload = deployment(name, 1);
    workload["spec"]["template"]["spec"]["nodeSelector"] = json!({"kubernetes.io/hostname": "n1"});
    workload
}

fn cluster(workloads: &[Value]) -> Scratch {
    let nodes = ["n1", "n2", "n3"].map(|name| node(name, "a"));
    Scratch::new(&[("in.json", list(&[&nodes, workloads].concat()))])
}

#[test]
fn a_chain_is_followed_to_its_root_which_comes_first() {
    let cluster = cluster(&[depending("a", "b"), depending("b", "a, z"), pinned("z")]);
    assert_eq!(grade(&cluster.json("impact ."), "deployment/default/a", "node"), "down");
    let text = prose(&cluster.run("impact .").stdout);
    let at = |name| text.find(&format!("deployment/default/{name} is down if")).unwrap();
    assert!(at("z") < at("b") && at("b") < at("a"), "{text}");
    assert!(text.contains("cause: deployment/default/z is down because "), "{text}");
    let links =
        "; deployment/default/b depends on it, and deployment/default/a on deployment/default/b";
    assert!(text.contains(links), "{text}");
    let story = prose(&cluster.run("simulate . --event 'fail n1'").stdout);
    assert!(
        story.contains("depend on is down: deployment/default/b and deployment/default/a"),
        "{story}"
    );
}

#[test]
fn a_single_replica_interrupts_what_depends_on_it() {
    let cluster = cluster(&[depending("api", "db"), deployment("db", 1)]);
    assert_eq!(grade(&cluster.json("impact ."), "deployment/default/api", "node"), "interrupted");
    assert_eq!(
        cluster.json("verify . --failures 1 --require available").json()["verdict"],
        "holds"
    );
    let uptime = cluster.json("verify . --failures 1 --require uptime").json();
    assert_eq!(uptime["counterexamples"][0]["lost"], json!(["deployment/default/api"]));
}

#[test]
fn a_name_is_in_the_namespace_of_the_workload_unless_it_gives_one() {
    let mut db = pinned("db");
    db["metadata"]["namespace"] = json!("data");
    let impact = cluster(&[depending("a", "data/db"), depending("b", "db"), db]).json("impact .");
    assert_eq!(grade(&impact, "deployment/default/a", "node"), "down");
    assert_eq!(grade(&impact, "deployment/default/b", "node"), "ok");
    assert_eq!(impact.unchecked(), ["default/db"]);
}

#[test]
fn a_name_that_fits_two_workloads_is_not_guessed() {
    let mut other = deployment("db", 1);
    other["kind"] = json!("StatefulSet");
    let workloads = [depending("a", "db"), depending("b", "deploy/db"), pinned("db"), other];
    let impact = cluster(&workloads).json("impact .");
    assert_eq!(impact.unchecked(), ["default/db"]);
    assert_eq!(grade(&impact, "deployment/default/b", "node"), "down");
}

#[test]
fn a_custom_resource_stands_for_its_workloads() {
    let postgres = json!({
        "apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster",
        "metadata": {"name": "pg", "annotations": {"ha-rules/depends-on": "vault"}},
        "spec": {"instances": 2, "storage": {"size": "1Gi"}},
    });
    let impact = cluster(&[depending("api", "pg"), postgres, pinned("vault")])
        .json("impact . --volumes shared");
    assert_eq!(grade(&impact, "deployment/default/api", "node"), "down");
}
