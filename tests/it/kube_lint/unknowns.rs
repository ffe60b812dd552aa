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

/// The `rollout-deadlock` findings that are errors, in the form of [`brief`].
fn certain_deadlocks(input: &str, flags: &str) -> Vec<String> {
    let mut all = brief(&on(input, &format!("lint {flags}")));
    all.retain(|it| it.starts_with("error rollout-deadlock"));
    all
}

fn sized(name: &str, replicas: u32, cpu: &str, fields: &str) -> String {
    workload("Deployment", name, &format!("replicas: {replicas}"), cpu, fields)
}

#[test]
fn a_deadlock_that_depends_on_which_pods_run_is_no_error() {
    let quota = object("v1", "ResourceQuota", "team", "spec: {hard: {requests.cpu: 4}}");
    let [web, big, small] =
        [("web", "1"), ("big", "3"), ("small", "2")].map(|(name, cpu)| sized(name, 1, cpu, ""));
    for limit in [nodes(1), quota] {
        // Beside `small` there is 1 CPU for a new pod of `web`, and beside `big` none.
        for others in [big.clone() + &small, small.clone() + &big] {
            let input = limit.clone() + &web + &others;
            assert!(!certain_deadlocks(&input, "").concat().contains("web"), "{input}");
        }
        assert!(certain_deadlocks(&(limit + &web + &big), "").concat().contains("web"));
    }
}

#[test]
fn a_deadlock_that_preemption_might_end_is_no_error() {
    let class = object("scheduling.k8s.io/v1", "PriorityClass", "high", "value: 10");
    let urgent = |name, replicas, cpu| sized(name, replicas, cpu, "priorityClassName: high");
    let web = nodes(2) + &class + &urgent("web", 2, "2");
    // Each node gets one pod of each. With both of `batch` on one, a new pod of `web` preempts them.
    let input = web + &urgent("api", 2, "1") + &sized("batch", 2, "1", "");
    let is_error = |input: &str| certain_deadlocks(input, "").concat().contains("web");
    assert!(!is_error(&input));
    assert!(is_error(&input.replace("value: 10", "value: 10\npreemptionPolicy: Never")));
    assert!(is_error(&(nodes(2) + &class + &urgent("web", 2, "3") + &sized("batch", 2, "1", ""))));
}

#[test]
fn a_daemon_set_that_may_run_elsewhere_makes_no_deadlock_certain() {
    for (fields, errors) in [("", 1), ("nodeSelector: {gpu: a100}", 0)] {
        let input = sized("web", 1, "2", "") + &workload("DaemonSet", "driver", "", "1", fields);
        assert_eq!(certain_deadlocks(&input, "--nodes 1 --node-size cpu=4").len(), errors);
    }
}

#[test]
fn a_real_hostname_is_not_checked_on_numbered_nodes() {
    let term = |list, key| {
        format!(
            "{{nodeSelectorTerms: [{{{list}: [{{key: {key}, operator: In, values: [db1]}}]}}]}}"
        )
    };
    let affinity = |term| {
        format!(
            "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {term}}}}}"
        )
    };
    let volume = |more: &str| {
        let term = term("matchExpressions", HOST);
        let spec = format!("spec: {{storageClassName: local, nodeAffinity: {{required: {term}}}}}");
        object("v1", "PersistentVolume", "disk", &spec)
            + &object(
                "storage.k8s.io/v1",
                "StorageClass",
                "local",
                "provisioner: kubernetes.io/no-provisioner",
            )
            + &object(
                "v1",
                "PersistentVolumeClaim",
                "data",
                &format!("spec: {{storageClassName: local, {more}}}"),
            )
    };
    let mount = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]".to_owned();
    let pool = "---\n{apiVersion: ha-rules/v1, kind: NodePools, pools: [{name: main, count: 3}]}\n";
    for (fields, more) in [
        (format!("nodeSelector: {{{HOST}: db1}}"), String::new()),
        ("nodeName: db1".to_owned(), String::new()),
        (affinity(term("matchExpressions", HOST)), String::new()),
        (affinity(term("matchFields", "metadata.name")), String::new()),
        (mount.clone(), volume("volumeName: disk")),
        (mount, volume("")),
    ] {
        let input = deployment("db", RECREATE, &fields) + &more + &deployment("web", "", "");
        for (input, flags) in [(input.clone(), "--nodes 3"), (input.clone() + pool, "")] {
            let ran = finds(&input, flags, &[]);
            assert_eq!(ran.json()["unchecked"][0]["id"], "deployment/default/db", "{input}");
            assert_eq!(on(&input, &format!("verify {flags}")).status, 3, "{input}");
        }
        finds(&input, "--nodes db2,db3", &["error unschedulable db"]);
        assert_eq!(finds(&input, "--nodes db1,db2", &[]).json()["checked"]["workloads"], 2);
    }
}
