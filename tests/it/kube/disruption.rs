//! Dead nodes, evictions, and the controllers that a dump shows only through their pods.

use super::*;

const FOR_EVER: &str = "tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists}]";
const UNREADY: &str = "status: {phase: Running, conditions: [{type: Ready, status: 'False'}]}\n";

/// A pod of a dump, with the label `app` set to its owner's name.
fn owned(name: &str, (kind, owner): (&str, &str), node: &str, fields: &str) -> String {
    let reference = format!("{{kind: {kind}, name: {owner}, controller: true}}");
    let metadata =
        format!("{name}, uid: {name}, labels: {{app: {owner}}}, ownerReferences: [{reference}]");
    pod(&metadata, "10m", &format!("nodeName: {node}, {fields}"))
}

fn pdb(app: &str, fields: &str) -> String {
    let spec = format!("spec: {{selector: {{matchLabels: {{app: {app}}}}}, {fields}}}");
    object("policy/v1", "PodDisruptionBudget", app, &spec)
}

/// Three nodes that a kubelet reported, and a pod of `kube-system`.
fn reported_nodes(provider: &str) -> String {
    let status = format!(
        "spec: {{providerID: '{provider}'}}\nstatus: {{nodeInfo: {{kubeletVersion: v1.34.3}}, "
    );
    nodes(3).replace("status: {", &status)
        + &pod("dns, namespace: kube-system", "10m", "nodeName: n3")
}

fn database() -> String {
    workload("StatefulSet", "db", "", "10m", "") + &owned("db-0", ("StatefulSet", "db"), "n1", "")
}

fn outcome(input: &str, event: &str) -> Value {
    last_step(&simulate(input, &[event]))["outcome"].clone()
}

fn details(ran: &Ran) -> String {
    last_step(ran)["details"].to_string()
}

fn verdict(input: &str, flags: &str) -> Value {
    on(input, &format!("verify {flags}")).json()["verdict"].clone()
}

#[test]
fn a_stateful_pod_stays_down_until_its_node_is_back_or_removed() {
    let own = reported_nodes("k3s://n1") + &database();
    let failed = simulate(&own, &["fail n1"]);
    assert_eq!((counts(&failed, "db"), failed.status), ([1, 0, 0], 1));
    assert_eq!(failed.json()["units"]["pod/default/db-0"]["state"], "terminating");
    assert_eq!(counts(&simulate(&own, &["fail n1", "recover n1"]), "db"), [1, 1, 0]);
    assert_eq!(counts(&simulate(&own, &["fail n1", "delete node/n1"]), "db"), [1, 1, 0]);
    assert_eq!(verdict(&own, "--failures 1"), "fails");
    assert_eq!(verdict(&own, "--failures 1 --dead-nodes removed"), "holds");

    let cloud = reported_nodes("aws:///east/i-1") + &database();
    assert_eq!(verdict(&cloud, "--failures 1"), "holds");
    assert_eq!(verdict(&cloud, "--failures 1 --dead-nodes stay"), "fails");
}

#[test]
fn a_terminating_pod_keeps_its_replacement_out_of_its_zone() {
    let nodes = reported_nodes("")
        .replace("labels: {kubernetes.io/hostname", "labels: {rack: a, kubernetes.io/hostname");
    let by_rack = apart("web").replace("kubernetes.io/hostname", "rack");
    let web = |rule: &str| {
        workload("ReplicaSet", "web", "", "10m", rule)
            + &owned("web-a", ("ReplicaSet", "web"), "n1", rule)
    };
    assert_eq!(
        counts(&simulate(&(nodes.clone() + &web(&by_rack)), &["fail n1"]), "web"),
        [1, 0, 1]
    );
    assert_eq!(counts(&simulate(&(nodes + &web(&apart("web"))), &["fail n1"]), "web"), [1, 1, 0]);
}

#[test]
fn a_pod_that_tolerates_a_dead_node_for_ever_is_not_replaced() {
    let web = |fields| nodes(2) + &owned("web-a", ("ReplicaSet", "web"), "n1", fields);
    let failed = simulate(&web(FOR_EVER), &["fail n1"]);
    assert_eq!(counts(&failed, "web"), [1, 0, 0]);
    assert!(details(&failed).contains("no tolerationSeconds"), "{failed:?}");
    assert_eq!(counts(&simulate(&web(FOR_EVER), &["fail n1", "recover n1"]), "web"), [1, 1, 0]);
    assert_eq!(verdict(&web(FOR_EVER), "--failures 1"), "fails");
    let for_a_while = FOR_EVER.replace("Exists", "Exists, effect: NoExecute, tolerationSeconds: 9");
    assert_eq!(verdict(&web(&for_a_while), "--failures 1"), "holds");
}

#[test]
fn evictions_stop_while_most_of_a_small_zone_is_down() {
    let web = |count| nodes(count) + &owned("web-a", ("ReplicaSet", "web"), "n1", "");
    assert_eq!(counts(&simulate(&web(5), &["fail n1,n2,n3"]), "web"), [1, 0, 0]);
    assert_eq!(counts(&simulate(&web(5), &["fail n1,n2,n3", "recover n3"]), "web"), [1, 1, 0]);
    assert_eq!(verdict(&web(5), "--failures 3"), "fails");
    assert_eq!(verdict(&web(6), "--failures 3"), "holds");
}

#[test]
fn an_unready_pod_is_evicted_by_its_pdbs_policy() {
    let web = |first: &str, second: &str, fields| {
        let pod = |name, node| owned(name, ("ReplicaSet", "web"), node, "");
        nodes(2) + &pod("web-a", "n1") + first + &pod("web-b", "n2") + second + &pdb("web", fields)
    };
    let always = "minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow";
    assert_eq!(outcome(&web(UNREADY, "", "minAvailable: 1"), "drain n1"), "done");
    assert_eq!(outcome(&web("", UNREADY, "minAvailable: 1"), "drain n1"), "blocked");
    assert_eq!(outcome(&web(UNREADY, UNREADY, "minAvailable: 1"), "drain n1"), "blocked");
    assert_eq!(outcome(&web(UNREADY, UNREADY, always), "drain n1"), "done");
    let starting = UNREADY.replace("Running", "Pending");
    assert_eq!(outcome(&web(&starting, UNREADY, "minAvailable: 1"), "drain n1"), "done");
    assert_eq!(verdict(&web("", UNREADY, "minAvailable: 1"), "--drains"), "fails");
}

#[test]
fn a_finished_job_pod_makes_max_unavailable_allow_nothing() {
    let input = |node, limit| {
        let done = owned("once", ("Job", "web"), node, "") + "status: {phase: Succeeded}\n";
        let pod = |name, node| owned(name, ("ReplicaSet", "web"), node, "");
        nodes(2) + &pod("web-a", "n1") + &pod("web-b", "n2") + &done + &pdb("web", limit)
    };
    assert_eq!(outcome(&input("n2", "maxUnavailable: 1"), "drain n1"), "blocked");
    assert_eq!(outcome(&input("n1", "maxUnavailable: 1"), "drain n1"), "done");
    assert_eq!(outcome(&input("n2", "minAvailable: 1"), "drain n1"), "done");
}

#[test]
fn a_replacement_that_returns_to_the_drained_node_blocks_the_drain() {
    let input = nodes(1) + &deployment("web", "", "tolerations: [{operator: Exists}]");
    assert_eq!(outcome(&input, "drain n1"), "blocked");
    assert_eq!(verdict(&input, "--drains"), "fails");
    let text = Scratch::new(&[("in.yaml", &input)]).run("simulate in.yaml --event 'drain n1'");
    assert!(text.stdout.contains("cordoned") && !text.stdout.contains("n1 (drained"), "{text:?}");
}

#[test]
fn a_drain_names_the_empty_dirs_that_it_erases() {
    let input = nodes(1) + &deployment("web", "", "volumes: [{name: cache, emptyDir: {}}]");
    assert!(details(&simulate(&input, &["drain n1"])).contains("pod/default/web-1 (cache)"));
}

#[test]
fn an_event_says_what_was_pending_before_it() {
    let input = nodes(2) + &deployment("web", "", NOWHERE);
    let told = details(&simulate(&input, &["fail n1"]));
    assert!(told.contains("Already pending before this event: pod/default/web-1"), "{told}");
}

#[test]
fn a_job_is_a_workload_only_while_it_has_pods() {
    let spec = format!(
        "spec: {{parallelism: 3, completions: 4, template: {{spec: {}}}}}",
        pod_spec("3", "")
    );
    let job = nodes(2) + &object("batch/v1", "Job", "export", &spec);
    assert_eq!(simulate(&job, &[]).json()["workloads"], serde_json::json!({}));
    let running =
        job + "status: {succeeded: 2}\n" + &owned("export-a", ("Job", "export"), "n1", "");
    assert_eq!(counts(&simulate(&running, &["fail n1"]), "export"), [2, 2, 0]);
}

#[test]
fn an_unknown_controller_restores_each_pod_as_it_was() {
    let tied = "nodeSelector: {kubernetes.io/hostname: n2}";
    let input = nodes(3)
        + &owned("db-a", ("Cluster", "db"), "n1", "")
        + &owned("db-b", ("Cluster", "db"), "n2", tied);
    assert_eq!(counts(&simulate(&input, &["fail n1"]), "db"), [2, 2, 0]);
    assert_eq!(counts(&simulate(&input, &["fail n2"]), "db"), [2, 1, 1]);
    assert_eq!(outcome(&input, "scale db 3"), "refused");
    let found = on(&input, "verify --failures 1").json();
    assert_eq!(found["counterexamples"][0]["events"][0], "fail n2");
    assert_eq!(found["checked"]["workloads"], 1);
}

#[test]
fn a_deployment_that_is_created_paused_has_no_pods() {
    let (paused, resumed) = (deployment("web", "paused: true", ""), deployment("web", "", ""));
    assert_eq!(counts(&simulate(&nodes(1), &[&paused]), "web"), [1, 0, 0]);
    assert_eq!(counts(&simulate(&nodes(1), &[&paused, &resumed]), "web"), [1, 1, 0]);
}

#[test]
fn a_daemon_set_does_not_see_what_its_runtime_class_selects() {
    let scheduling = "handler: h\nscheduling: {nodeSelector: {kubernetes.io/hostname: n1}}";
    let input = nodes(3)
        + &object("node.k8s.io/v1", "RuntimeClass", "kata", scheduling)
        + &workload("DaemonSet", "agent", "", "10m", "runtimeClassName: kata");
    assert_eq!(counts(&simulate(&input, &[]), "agent"), [3, 1, 2]);
}

#[test]
fn a_pod_that_the_real_scheduler_refused_stays_pending() {
    let status = "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: no licence}]}\n";
    let input = nodes(2) + &deployment("web", "", "") + &pod("odd, uid: odd", "1", "") + status;
    let unit = &simulate(&input, &["fail n1"]).json()["units"]["pod/default/odd"];
    assert_eq!((&unit["state"], &unit["reason"]), (&"pending".into(), &"no licence".into()));
    let verified = on(&input, "verify --failures 1").json();
    assert_eq!(verified["verdict"], "unknown");
    assert_eq!(verified["unchecked"][0]["id"], "pod/default/odd");
}
