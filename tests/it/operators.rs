//! Custom resources of operators, and what a service needs.

use serde_json::{Value, json};

use crate::run::{Ran, Scratch};

fn resource(version: &str, kind: &str, spec: &str) -> String {
    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: main}}\nspec:\n  {spec}\n")
}

fn postgres(spec: &str) -> String {
    resource("postgresql.cnpg.io/v1", "Cluster", spec)
}

fn stateful_set(name: &str, replicas: u32, container: &str) -> String {
    format!(
        "---\napiVersion: apps/v1\nkind: StatefulSet\nmetadata: {{name: {name}}}\nspec:\n  replicas: {replicas}\n  \
         podManagementPolicy: Parallel\n  selector: {{matchLabels: {{app: {name}}}}}\n  template:\n    \
         metadata: {{labels: {{app: {name}}}}}\n    spec:\n      containers: [{{name: main, {container}}}]\n"
    )
}

fn run(manifests: &str, arguments: &str) -> Ran {
    Scratch::new(&[("app.yaml", manifests)]).json(arguments)
}

fn finding(ran: &Ran, code: &str) -> Value {
    let findings = ran.json()["findings"].as_array().unwrap().clone();
    findings.into_iter().find(|it| it["code"] == code).unwrap_or_else(|| panic!("{code}: {ran:?}"))
}

fn unchecked(ran: &Ran) -> Vec<String> {
    let entries = ran.json()["unchecked"].as_array().unwrap().clone();
    entries.iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_finding_points_at_the_lines_of_the_custom_resource() {
    let spec = "instances: 3\n  affinity:\n    podAntiAffinityType: required";
    let found = finding(&run(&postgres(spec), "lint . --nodes 2"), "too-few-nodes");
    let lines =
        found["locations"].as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap());
    assert_eq!(lines.collect::<Vec<_>>(), [6, 8]);
    assert_eq!(found["fix"], Value::Null, "the term that the operator adds is in no field");
    assert_eq!(
        found["subjects"],
        json!(["cluster/default/main", "cluster.postgresql.cnpg.io/default/main"])
    );
}

#[test]
fn a_fix_uses_the_field_names_of_the_custom_resource() {
    let spec = "vmstorage: {replicaCount: 2, podDisruptionBudget: {minAvailable: 2}}";
    let cluster = resource("operator.victoriametrics.com/v1beta1", "VMCluster", spec);
    let fix = finding(&run(&cluster, "lint ."), "drain-blocked")["fix"].to_string();
    assert!(fix.contains("vmcluster.operator.victoriametrics.com/default/main"), "{fix}");
    assert!(fix.contains("vmstorage") && fix.contains("podDisruptionBudget"), "{fix}");
}

#[test]
fn a_lone_primary_blocks_a_drain_and_a_replica_frees_it() {
    let verdict = |spec| {
        run(&postgres(spec), "verify . --nodes 3 --drains --volumes shared").json()["verdict"]
            .clone()
    };
    assert_eq!([verdict("instances: 1"), verdict("instances: 2")], ["fails", "holds"]);
}

#[test]
fn an_unexpected_shape_is_not_checked() {
    for spec in ["instances: [3]", "affinity: yes-please", "affinity: {tolerations: 4}"] {
        let ran = run(&postgres(spec), "lint . --nodes 3");
        assert_eq!(unchecked(&ran), ["cluster.postgresql.cnpg.io/default/main"], "{spec}");
        assert_eq!((ran.status, ran.json()["checked"]["workloads"].clone()), (0, json!(0)));
    }
}

#[test]
fn what_an_operator_made_in_a_dump_counts_once_and_gets_its_need() {
    let live = |text: String| text.replacen("metadata: {name", "metadata: {uid: a, name", 1);
    let cluster = live(resource("rabbitmq.com/v1beta1", "RabbitmqCluster", "replicas: 3"));
    let set = live(stateful_set("main-server", 3, "image: example.org/broker"));
    let ran = run(&(cluster + &set), "lint . --nodes 3");
    assert_eq!((ran.json()["checked"]["workloads"].clone(), unchecked(&ran)), (json!(1), vec![]));
    assert_eq!(ran.codes(), ["quorum-at-risk"]);
}

#[test]
fn a_manifest_that_changes_only_the_requests_of_a_dumped_resource_is_not_checked() {
    let live = |text: String| text.replacen("metadata: {name", "metadata: {uid: a, name", 1);
    let cluster = |cpu| {
        let spec = format!("resources: {{requests: {{cpu: {cpu}}}}}");
        resource("rabbitmq.com/v1beta1", "RabbitmqCluster", &spec)
    };
    let dump = live(cluster("1")) + &live(stateful_set("main-server", 1, "image: broker"));
    let entries = |cpu| unchecked(&run(&(dump.clone() + &cluster(cpu)), "lint . --nodes 3")).len();
    assert_eq!(["1000m", "64"].map(entries), [0, 1]);
}

#[test]
fn a_machine_takes_no_instance_type_from_another_namespace() {
    let size = resource(
        "instancetype.kubevirt.io/v1beta1",
        "VirtualMachineInstancetype",
        "cpu: {guest: 1}",
    );
    let spec = "runStrategy: Always\n  instancetype: {kind: VirtualMachineInstancetype, name: main}\n  \
                template: {spec: {domain: {}}}";
    let machine = resource("kubevirt.io/v1", "VirtualMachine", spec);
    let is_unchecked = |namespace| {
        let size = size.replace("{name: main}", &format!("{{name: main, namespace: {namespace}}}"));
        let ran = run(&(size + &machine), "lint . --nodes 1");
        unchecked(&ran).iter().any(|id| id.starts_with("virtualmachine.kubevirt.io/"))
    };
    assert_eq!(["default", "other"].map(is_unchecked), [false, true]);
}

#[test]
fn a_machine_that_migrates_is_not_interrupted_and_needs_a_second_node() {
    let spec = "runStrategy: Always\n  template:\n    spec:\n      evictionStrategy: LiveMigrate\n      \
                networks: [{name: a, pod: {}}]\n      domain:\n        memory: {guest: 4Gi}\n        \
                devices: {interfaces: [{name: a, masquerade: {}}]}";
    let outcome = |spec: &str, nodes| {
        let machine = resource("kubevirt.io/v1", "VirtualMachine", spec);
        run(&machine, &format!("verify . --drains --nodes {nodes}")).json()["verdict"].clone()
    };
    let bridged = spec.replace("masquerade", "bridge");
    assert_eq!(
        [outcome(spec, 2), outcome(spec, 1), outcome(&bridged, 2)],
        ["holds", "fails", "fails"]
    );
}

#[test]
fn a_mapping_of_ones_own_is_used_and_a_bad_one_is_refused_on_its_line() {
    let mapping = "operators:\n- kind: Ledger.example.org\n  workloads:\n  - at: spec\n    name: '{/metadata.name}'\n    \
                   replicas: {from: size}\n    selector: {app: ledger}\n    needs: majority\n";
    let ledger = resource("example.org/v1", "Ledger", "size: 3");
    let lint = |config: &str| {
        Scratch::new(&[(".ha-rules.yaml", config), ("app.yaml", &ledger)]).json("lint . --nodes 3")
    };
    assert_eq!(lint(mapping).codes(), ["quorum-at-risk"]);
    let bad = lint(&mapping.replace("from:", "from: a, form:"));
    assert_eq!((bad.status, bad.json()["errors"][0]["location"]["line"].clone()), (2, json!(6)));
}

#[test]
fn a_quorum_system_takes_both_its_image_and_a_sign() {
    let cases = [
        ("image: quay.io/coreos/etcd:v3, args: [--initial-cluster=a]", true),
        ("image: etcd, env: [{name: ETCD_INITIAL_CLUSTER_STATE, value: new}]", false),
        ("image: etcd-backup, args: [--initial-cluster=a]", false),
        ("image: 'zookeeper@sha256:0', ports: [{containerPort: 3888}]", true),
        ("image: kafka, env: [{name: KAFKA_CFG_PROCESS_ROLES, value: 'broker,controller'}]", true),
        ("image: kafka, env: [{name: KAFKA_CFG_PROCESS_ROLES, value: broker}]", false),
        ("image: mongo, args: [--replSet, rs0]", true),
    ];
    for (container, is_quorum) in cases {
        let codes = run(&stateful_set("db", 3, container), "lint . --nodes 3").codes();
        assert_eq!(
            codes,
            [if is_quorum { "quorum-at-risk" } else { "replicas-not-spread" }],
            "{container}"
        );
    }
}

#[test]
fn the_sets_of_one_replica_set_vote_together() {
    let container = "image: mongo, args: [--replSet, rs0]";
    let sets = stateful_set("data", 2, container) + &stateful_set("arbiter", 1, container);
    let found = finding(&run(&sets, "lint . --nodes 3"), "quorum-at-risk");
    assert!(found["message"].as_str().unwrap().contains("3 of the 3 members"), "{found}");
    // Alone, the two data members would lose their majority in every rollout.
    let verdict = |sets: &str| {
        run(sets, "verify . --nodes 3 --rollouts --require uptime").json()["verdict"].clone()
    };
    assert_eq!([verdict(&sets), verdict(&stateful_set("data", 2, container))], ["holds", "fails"]);
}

#[test]
fn a_bad_need_is_refused_on_its_line() {
    let annotated =
        |text: String| text.replacen("{name", "{annotations: {ha-rules/needs: most}, name", 1);
    for manifest in [stateful_set("db", 3, "image: db"), postgres("instances: 3")] {
        let ran = run(&annotated(manifest), "lint app.yaml");
        assert_eq!(
            (ran.status, ran.json()["errors"][0]["location"]["line"].clone()),
            (2, json!(4))
        );
    }
}
