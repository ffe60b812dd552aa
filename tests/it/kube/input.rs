//! What is refused, and what stand-in nodes are.

use super::*;

fn refusal(input: &str) -> String {
    let ran = Scratch::new(&[("in.yaml", input)]).run("simulate in.yaml --nodes 3");
    assert_eq!(ran.status, 2, "{input}");
    ran.stderr
}

#[test]
fn what_the_api_server_would_refuse_names_file_line_and_cause() {
    let apart = deployment("web", "", &required("podAntiAffinity", "web"));
    let with = |own| deployment("web", own, "");
    let cases = [
        (apart.replace("10m", "lots"), 5, "`cpu` is not a quantity"),
        (apart.replace("topologyKey: kubernetes.io/hostname, ", ""), 5, "lacks `topologyKey`"),
        (deployment("web", "", "tolerations: [{key: a, operator: Is}]"), 5, "cannot be `Is`"),
        (with("replicas: -1"), 5, "must not be negative"),
        (with("replicas: 2000000000"), 5, "past the limit of 150000"),
        (
            with("strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}"),
            5,
            "takes no `rollingUpdate`",
        ),
        (with("").replace("{matchLabels: {app: web}}", "{}"), 5, "must not be empty"),
        (with("").replace("Deployment", "Deploymnet"), 3, "did you mean `Deployment`?"),
        (with("").replace("Deployment", "DEPLOYMENT"), 3, "did you mean `Deployment`?"),
        (with("").replace("Deployment", "Thing"), 3, "there is no kind `Thing`"),
        (with("").replace("apps/v1", "v1"), 2, "write `apiVersion: apps/v1`"),
        (with("").replace("apps/v1", "app/v1"), 2, "write `apiVersion: apps/v1`"),
        (pod("web", "1", "").replace("Pod", "pod"), 3, "did you mean `Pod`?"),
    ];
    for (input, line, cause) in cases {
        let said = refusal(&input);
        assert!(said.contains(cause) && said.contains(&format!("in.yaml:{line}:")), "{said}");
    }
}

#[test]
fn an_empty_word_is_the_default() {
    let port = "image: app, ports: [{containerPort: 80, hostPort: 80, protocol: ''}]";
    let web =
        deployment("web", "replicas: 2, strategy: {type: ''}", "").replace("image: app", port);
    let own = "replicas: 2, podManagementPolicy: '', updateStrategy: {type: ''}";
    let ran = simulate(&(nodes(1) + &web + &workload("StatefulSet", "db", own, "5", "")), &[]);
    assert_eq!((counts(&ran, "web"), counts(&ran, "db")), ([2, 1, 1], [2, 0, 1]));
}

#[test]
fn a_scaled_object_is_an_autoscaler() {
    for (bounds, pods) in [("minReplicaCount: 3", 3), ("minReplicaCount: 0", 1), ("", 1)] {
        let input = nodes(1) + &deployment("web", "", "") + &scaled_object("web", bounds);
        assert_eq!(counts(&simulate(&input, &[]), "web"), [pods, pods, 0]);
    }
}

#[test]
fn a_pod_past_the_last_ordinal_is_not_the_stateful_sets() {
    let owner = "ownerReferences: [{kind: StatefulSet, name: db, controller: true}]";
    let stray = nodes(1) + &pod(&format!("db-4294967295, {owner}"), "1", "nodeName: n1");
    assert_eq!(simulate(&stray, &[]).status, 0);
    let set = workload("StatefulSet", "db", "", "1", "");
    assert_eq!(counts(&simulate(&(stray + &set), &[]), "db"), [1, 1, 0]);
}

#[test]
fn stand_in_zones_may_have_any_real_name() {
    let placed = |zone: &str| {
        let web = deployment(
            "web",
            "",
            &format!("nodeSelector: {{topology.kubernetes.io/zone: {zone}}}"),
        );
        on(&web, "simulate --nodes 3 --zones 3")
    };
    let real = placed("eu-west-1a");
    assert_eq!(counts(&real, "web"), [1, 1, 0]);
    assert!(real.notes().contains("`topology.kubernetes.io/zone` is assumed to be met"));
    assert_eq!(placed("zone3").json()["units"]["pod/default/web-1"]["node"], "node3");
}

#[test]
fn real_kinds_that_are_not_modelled_are_passed_over() {
    let kinds = [
        ("v1", "Secret"),
        ("v1", "ServiceAccount"),
        ("v1", "PodTemplate"),
        ("v1", "Endpoints"),
        ("apps/v1", "ControllerRevision"),
        ("policy/v1beta1", "PodSecurityPolicy"),
        ("serving.knative.dev/v1", "Service"),
        ("longhorn.io/v1beta2", "Node"),
    ];
    let others = kinds.map(|(api, kind)| object(api, kind, "x", "")).concat();
    assert_eq!(
        counts(&simulate(&(others + &nodes(1) + &deployment("web", "", "")), &[]), "web"),
        [1, 1, 0]
    );
}

#[test]
fn the_limits_hold_for_the_whole_cluster_and_for_events() {
    let many: String =
        (0..7).map(|at| deployment(&format!("a{at}"), "replicas: 150000", "")).collect();
    assert!(refusal(&many).contains("a cluster of 1050000 pods"));
    let ran = simulate(&(nodes(1) + &deployment("web", "", "")), &["scale web 150001"]);
    assert_eq!(ran.status, 2);
}

#[test]
fn a_workload_that_would_take_minutes_is_refused() {
    let set = |replicas| workload("StatefulSet", "db", replicas, "1", "");
    assert!(refusal(&set("replicas: 10001")).contains("times 10001 steps of an update"));
    assert_eq!(counts(&on(&set("replicas: 10000"), "simulate --nodes 1"), "db")[1], 10_000);
    assert_eq!(simulate(&(nodes(1) + &set("")), &["scale db 10001"]).status, 2);
    let wide = Scratch::new(&[("in.yaml", deployment("web", "replicas: 150000", ""))]);
    assert!(wide.run("simulate in.yaml --nodes 5001").stderr.contains("times 5001 nodes"));
}

#[test]
fn stand_ins_have_the_size_and_zones_that_are_asked_for() {
    let big = workload("Deployment", "web", "replicas: 9", "1500m", "");
    assert_eq!(counts(&on(&big, "simulate --nodes 3"), "web"), [9, 9, 0]);
    assert_eq!(counts(&on(&big, "simulate --nodes 3 --node-size cpu=4"), "web"), [9, 6, 3]);

    let by_zone = required("podAntiAffinity", "web")
        .replace("kubernetes.io/hostname", "topology.kubernetes.io/zone");
    let apart = deployment("web", "replicas: 3", &by_zone);
    assert_eq!(counts(&on(&apart, "simulate --nodes 4 --zones 2"), "web"), [3, 2, 1]);
    let unzoned = on(&apart, "simulate --nodes 2");
    assert_eq!(counts(&unzoned, "web"), [3, 3, 0]);
    assert!(unzoned.notes().contains("`topology.kubernetes.io/zone` is assumed to be met"));
}

#[test]
fn many_pods_on_many_nodes_are_refused_by_name() {
    let input: String =
        (0..11).map(|at| deployment(&format!("w{at}"), "replicas: 10000", "")).collect();
    let ran = on(&input, "simulate --nodes 10000");
    assert!(ran.stderr.contains("110000 pods times 10000 nodes is past the limit"), "{ran:?}");
}
