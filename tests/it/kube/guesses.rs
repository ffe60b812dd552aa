//! An unknown keeps `verify` from `holds` where the answer rests on it, and nowhere else.

use serde_json::json;

use super::pools::{errors, karpenter, one_of, pools, web};
use super::*;

const ZONE: &str = "topology.kubernetes.io/zone";
const ZONED: &str = "{name: a, count: 4, zones: [east, west]}";

/// The verdict, and then what was not checked.
fn verdict(input: &str, flags: &str) -> String {
    let ran = on(input, &format!("verify {flags}"));
    let verdict = ran.json()["verdict"].as_str().unwrap().to_owned();
    [vec![verdict], ran.unchecked()].concat().join(" ")
}

fn ebs(rest: &str) -> String {
    let rest =
        format!("provisioner: ebs.csi.aws.com\nvolumeBindingMode: WaitForFirstConsumer\n{rest}");
    object("storage.k8s.io/v1", "StorageClass", "disk", &rest)
}

fn database() -> String {
    let claim =
        "{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], storageClassName: disk}}";
    workload("StatefulSet", "db", &format!("volumeClaimTemplates: [{claim}]"), "10m", "")
}

#[test]
fn a_zonal_volume_needs_the_zones_of_the_pools() {
    let input = |list| pools(list) + &ebs("") + &database();
    assert_eq!(verdict(&input(ZONED), "--failures 1"), "holds");
    let unzoned = input("{name: a, count: 3}");
    assert_eq!(verdict(&unzoned, "--failures 1"), "unknown statefulset/default/db");
    assert_eq!(verdict(&unzoned, "--failures 1 --require uptime"), "holds");
    let shared = unzoned.replace("ebs.csi", "efs.csi");
    assert_eq!(verdict(&shared, "--failures 1"), "holds");
}

#[test]
fn a_rule_of_a_volume_or_class_on_an_unknown_label_is_a_guess() {
    let term = format!("{{matchExpressions: [{{key: {ZONE}, operator: In, values: [east]}}]}}");
    let volume = |claim| {
        let spec = format!(
            "spec: {{storageClassName: disk, accessModes: [ReadWriteOnce], capacity: {{storage: 1Gi}}, \
             nodeAffinity: {{required: {{nodeSelectorTerms: [{term}]}}}}, {claim}}}"
        );
        ebs("") + &object("v1", "PersistentVolume", "one", &spec)
    };
    let allowed = format!(
        "allowedTopologies: [{{matchLabelExpressions: [{{key: {ZONE}, values: [east]}}]}}]"
    );
    for storage in
        [volume(""), volume("claimRef: {namespace: default, name: data-db-0}"), ebs(&allowed)]
    {
        let input = storage + &database();
        assert_eq!(verdict(&input, "--nodes 3 --failures 1"), "unknown statefulset/default/db");
        assert_eq!(verdict(&(input + &pools(ZONED)), "--failures 1"), "holds");
    }
    let runtime = object(
        "node.k8s.io/v1",
        "RuntimeClass",
        "vm",
        "handler: vm\nscheduling: {nodeSelector: {vm: here}}",
    );
    let input = runtime + &deployment("web", "", "runtimeClassName: vm");
    assert_eq!(verdict(&input, "--nodes 3 --failures 1"), "unknown deployment/default/web");
}

/// Two nodes, of which a DaemonSet that is not listed uses half, and so many pods of 1 CPU.
fn beside_agents(replicas: u32) -> String {
    let owner = "ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]";
    let agent = |node| pod(&format!("agent-{node}, {owner}"), "2", &format!("nodeName: {node}"));
    let web = workload("Deployment", "web", &format!("replicas: {replicas}"), "1", "");
    nodes(2).replace("labels: {", "labels: {pool: a, ") + &agent("n1") + &agent("n2") + &web
}

#[test]
fn the_copy_of_a_node_runs_the_pods_of_a_daemon_set_that_is_not_listed() {
    let sized = on(&beside_agents(7), "size --failures 1");
    assert_eq!((sized.status, sized.json()["needed"].clone()), (0, json!(5)), "{sized:?}");
    let upgraded = simulate(&beside_agents(5), &["upgrade all surge 1"]);
    assert_eq!(counts(&upgraded, "web"), [5, 4, 1]);
}

#[test]
fn a_pool_that_grows_needs_the_daemon_sets() {
    let input = |replicas| beside_agents(replicas) + &pools("{name: a, select: {pool: a}, max: 3}");
    assert_eq!(verdict(&input(4), "--failures 1"), "unknown daemonset/default/agent");
    assert_eq!(verdict(&input(2), "--failures 1"), "holds");
}

#[test]
fn a_pool_of_unknown_zones_is_a_guess_if_zones_fail_and_pods_can_use_it() {
    let input = |rest| pools(&format!("{ZONED}, {{name: b, count: 2, {rest}}}")) + &web(2);
    let by_zone = format!("--failures 1 --domain {ZONE}");
    assert_eq!(verdict(&input(""), &by_zone), "unknown pool/b");
    assert_eq!(verdict(&input(""), "--failures 1"), "holds");
    assert_eq!(verdict(&input("taints: ['gpu=a:NoSchedule']"), &by_zone), "holds");
    assert!(on(&input(""), "impact").notes().contains("never fail with"));
    let unzoned = pools("{name: b, count: 3}") + &web(2);
    assert!(!on(&unzoned, "impact").notes().contains("never fail with"));
}

#[test]
fn no_zone_of_a_gke_pool_grows_past_its_own_maximum() {
    let run = |scaling: Value| {
        let values = json!({"name": "a", "node_count": 1, "node_locations": ["r-1-a", "r-1-b", "r-1-c"], "autoscaling": [scaling]});
        let plan = super::pool_formats::plan(&[("google_container_node_pool", values)]);
        let scratch = Scratch::new(&[("plan.json", plan), ("app.yaml", web(3))]);
        scratch.run(&format!("verify . --failures 1 --domain {ZONE}"))
    };
    let full = run(json!({"max_node_count": 1}));
    assert!(full.status == 1 && full.stdout.contains("pool/a to 2 in each zone"), "{full:?}");
    assert_eq!(run(json!({"max_node_count": 2})).status, 0);
    assert_eq!(run(json!({"total_max_node_count": 3})).status, 0);
}

#[test]
fn a_namespace_selector_needs_the_namespaces_of_the_pods_that_it_may_select() {
    let input = |app, selector: &str| {
        let term = format!("namespaceSelector: {{matchLabels: {{{selector}}}}}, topologyKey");
        let web = deployment("web", "", &apart(app).replace("topologyKey", &term));
        nodes(2) + &deployment("db, namespace: data", "", "") + &web
    };
    let ask = |input: String| verdict(&input, "--failures 1");
    let namespace =
        |team| object("v1", "Namespace", &format!("data, labels: {{team: {team}}}"), "");
    assert_eq!(ask(input("db", "team: a")), "unknown deployment/default/web");
    assert_eq!(ask(input("db", "team: a") + &namespace("a")), "fails");
    assert_eq!(ask(input("db", "team: a") + &namespace("b")), "holds");
    assert_eq!(ask(input("other", "team: a")), "holds");
    assert_eq!(ask(input("db", "kubernetes.io/metadata.name: other")), "holds");
}

#[test]
fn a_need_above_the_replicas_fails_at_the_start() {
    let input = |need| {
        let metadata = format!("web, annotations: {{ha-rules/needs: '{need}'}}");
        nodes(3) + &deployment(&metadata, "replicas: 2", "")
    };
    let flags = "--require available --failures 1";
    assert_eq!([2, 3].map(|need| verdict(&input(need), flags)), ["holds", "fails"]);
    for command in ["verify", "impact"] {
        let ran = on(&input(3), command);
        assert!(ran.stdout.contains("it needs 3 pods, and has fewer replicas"), "{ran:?}");
    }
}

#[test]
fn the_instance_types_of_a_node_pool_may_be_too_small() {
    let small = karpenter("a", "", &one_of("node.kubernetes.io/instance-type", "t3.small"));
    let own = nodes(2).replace("labels: {", "labels: {karpenter.sh/nodepool: a, ");
    let ask = |cluster: String, cpu| {
        verdict(&(cluster + &workload("Deployment", "web", "replicas: 2", cpu, "")), "--failures 1")
    };
    assert_eq!(ask(nodes(2) + &small, "3"), "unknown pool/a");
    assert_eq!(ask(nodes(2) + &small, "1"), "holds");
    assert_eq!(ask(own.clone() + &small, "3"), "holds");
    assert_eq!(ask(own + &small, "500"), "unknown pool/a");
    assert_eq!(ask(nodes(2) + &karpenter("a", "", ""), "3"), "holds");
}

#[test]
fn karpenter_runs_on_nodes_that_may_take_what_its_pools_do_not() {
    let gpu = karpenter("gpu", "", "taints: [{key: gpu, effect: NoSchedule}]")
        + &deployment("trainer", "", "tolerations: [{key: gpu, operator: Exists}]");
    let input = gpu.clone() + &web(1);
    assert_eq!(on(&input, "lint").codes(), ["unschedulable"]);
    assert!(errors(&input).is_empty());
    assert_eq!(verdict(&input, "--failures 1"), "unknown deployment/default/web");
    let meant_for_it = deployment("web", "", "nodeSelector: {karpenter.sh/nodepool: gpu}");
    assert_eq!(errors(&(gpu.clone() + &meant_for_it)), ["unschedulable"]);
    assert_eq!(verdict(&(gpu + &meant_for_it), "--failures 1"), "fails");
}

fn broker(metadata: &str, replicas: u32) -> String {
    object(
        "rabbitmq.com/v1beta1",
        "RabbitmqCluster",
        metadata,
        &format!("spec: {{replicas: {replicas}}}"),
    )
}

#[test]
fn a_custom_resource_over_dumped_pods_needs_its_dumped_version() {
    let id = "rabbitmqcluster.rabbitmq.com/default/main";
    let running =
        nodes(3) + &workload("StatefulSet", "main-server, uid: a", "replicas: 3", "10m", "");
    assert_eq!(on(&(running.clone() + &broker("main", 5)), "lint").unchecked(), [id]);
    let dump = running + &broker("main, uid: b", 3);
    assert!(on(&(dump.clone() + &broker("main", 3)), "lint").unchecked().is_empty());
    assert!(simulate(&dump, &[&broker("main", 3)]).unchecked().is_empty());
    assert_eq!(simulate(&dump, &[&broker("main", 5)]).unchecked(), [id]);
}

#[test]
fn a_custom_resource_without_a_name_does_not_vanish() {
    for metadata in ["{name: ''}", "{}", "{name: main, labels: [a]}"] {
        let nameless = broker("main", 3).replace("{name: main}", metadata);
        let ran =
            Scratch::new(&[("in.yaml", nameless.clone() + &web(1))]).run("verify . --nodes 3");
        assert!(ran.status == 2 && ran.stderr.contains("in.yaml:4"), "{ran:?}");
        let unmapped = nameless.replace("rabbitmq.com", "example.org") + &web(1);
        assert_eq!(verdict(&unmapped, "--nodes 3"), "unknown rabbitmqcluster.example.org");
    }
    let generated = broker("main-", 3).replace("{name:", "{generateName:") + &web(1);
    assert_eq!(on(&generated, "verify --nodes 3").unchecked().len(), 1);
}
