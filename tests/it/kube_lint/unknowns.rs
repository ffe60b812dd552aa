//! What is passing, or missing from the input, makes no error.

use super::*;

/// A pod on `n3` that has the labels of `web`.
fn migration(owner: &str, cpu: &str) -> String {
    let owner = format!("ownerReferences: [{{kind: {owner}, name: migrate, controller: true}}]");
    pod(&format!("migrate, uid: j, labels: {{app: web}}, {owner}"), cpu, "nodeName: n3")
}

#[test]
fn the_pod_of_a_job_is_in_the_way_only_for_a_while() {
    for (owner, severity) in [("Job", "warning"), ("Database", "error")] {
        for (cpu, fields) in [("3", String::new()), ("1", apart("web"))] {
            let input = nodes(3) + &dumped(2, cpu, &fields) + &migration(owner, cpu);
            finds(&input, "", &[&format!("{severity} rollout-deadlock web")]);
        }
        let input =
            nodes(3) + &deployment("web", "replicas: 3", &apart("web")) + &migration(owner, "1");
        finds(&input, "", &[&format!("{severity} too-few-nodes web migrate")]);
    }
}

#[test]
fn the_test_pod_of_a_chart_is_no_replica() {
    let test = pod("test, labels: {app: web}, annotations: {helm.sh/hook: test}", "1", "");
    let set = workload("StatefulSet", "web", "replicas: 3", "1", &apart("web"));
    assert!(finds(&(set + &test), "--nodes 3", &[]).notes().contains("left out: pod/default/test"));
}

#[test]
fn a_partner_that_a_dump_lacks_is_a_note() {
    let web = nodes(3) + &dumped(1, "1", &beside("db"));
    for partner in [String::new(), pod("db, labels: {app: db}", "1", "nodeName: unlisted")] {
        let ran = lint(&(web.clone() + &partner), "");
        assert_eq!(brief(&ran), [""; 0]);
        assert!(ran.notes().contains("pods that are not in the input"));
    }
    finds(&(web + &deployment("db", "replicas: 0", "")), "", &["error rollout-deadlock web"]);
}

#[test]
fn daemon_sets_for_different_nodes_may_not_share_their_room() {
    let for_arch = |arch| {
        workload(
            "DaemonSet",
            arch,
            "",
            "3",
            &format!("nodeSelector: {{kubernetes.io/arch: {arch}}}"),
        )
    };
    let ran = lint(&(for_arch("arm64") + &for_arch("amd64")), "--nodes 3 --node-size cpu=4");
    assert_eq!((ran.status, ran.codes()), (0, vec!["unsatisfiable".to_owned()]));
}

#[test]
fn terms_that_no_one_pod_of_the_input_matches_are_a_warning() {
    let term = format!("{{topologyKey: {HOST}, labelSelector: {{matchLabels: {{tier: cache}}}}}}");
    let web = deployment("web", "", &beside("db").replace('[', &format!("[{term}, ")));
    let cache = pod("cache, labels: {tier: cache}", "1", "");
    finds(
        &(web.clone() + &deployment("db", "", "") + &cache),
        "--nodes 3",
        &["warning unschedulable web"],
    );
    finds(&(web.clone() + &cache), "--nodes 3", &[]);
    finds(&(web + &cache.replace("tier", "app: db, tier")), "--nodes 3", &[]);
}

#[test]
fn a_scaled_object_is_judged_at_both_ends() {
    let budget = "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}";
    let web = workload("Deployment", "web", RECREATE, "1", &apart("web"))
        + &object("policy/v1", "PodDisruptionBudget", "web", budget);
    let within = |bounds| web.clone() + &crate::kube::scaled_object("web", bounds);
    finds(&within("minReplicaCount: 2, maxReplicaCount: 3"), "--nodes 3", &[]);
    finds(&within("maxReplicaCount: 3"), "--nodes 3", &["warning drain-blocked web web"]);
    finds(&within("minReplicaCount: 2"), "--nodes 3", &["warning too-few-nodes web"]);
}
