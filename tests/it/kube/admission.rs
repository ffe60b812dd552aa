//! Quotas, LimitRanges, classes and the fields that the API server rejects.

use super::{counts, deployment, last_step, nodes, object, on, pod, simulate, workload};

fn quota(spec: &str) -> String {
    object("v1", "ResourceQuota", "team", &format!("spec: {{{spec}}}"))
}

fn limits(item: &str) -> String {
    object("v1", "LimitRange", "limits", &format!("spec: {{limits: [{{{item}}}]}}"))
}

/// The message of the one `pod-refused` finding, if there is one.
fn refusal(input: &str) -> Option<String> {
    let json = on(input, "lint").json();
    let findings = json["findings"].as_array().unwrap().iter();
    let mut refused = findings.filter(|finding| finding["code"] == "pod-refused");
    let message = refused.next().map(|finding| finding["message"].as_str().unwrap().to_owned());
    assert!(refused.next().is_none(), "{json}");
    message
}

#[track_caller]
fn assert_refused(input: &str, words: &str) {
    let message = refusal(input).unwrap_or_default();
    assert!(message.contains(words), "`{words}` is not in `{message}`");
}

#[test]
fn a_refused_pod_is_created_once_the_quota_has_capacity() {
    let input = nodes(2)
        + &quota("hard: {pods: 4}")
        + &deployment("web", "replicas: 2", "")
        + &deployment("batch", "replicas: 2", "");
    let full = simulate(&input, &["scale web 4"]);
    assert_eq!((counts(&full, "web"), full.status), ([4, 2, 0], 1));
    assert_eq!(counts(&simulate(&input, &["scale web 4", "scale batch 1"]), "web"), [4, 3, 0]);
}

#[test]
fn a_surge_without_quota_is_a_deadlock_to_every_command() {
    let input = |own| quota("hard: {requests.cpu: 30m}") + &deployment("web", own, "");
    let stuck = nodes(2) + &input("replicas: 3");
    assert_eq!(last_step(&simulate(&stuck, &["rollout web"]))["outcome"], "stuck");
    assert_eq!(on(&stuck, "verify --rollouts").json()["verdict"], "fails");
    let without_nodes = on(&input("replicas: 3"), "lint");
    assert!(
        without_nodes.codes().contains(&"rollout-deadlock".into()) && without_nodes.status == 1
    );
    assert_eq!(refusal(&stuck), None);
    let fixed = nodes(2) + &input("replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 1}}");
    assert_eq!(on(&fixed, "lint").status, 0);
    assert_eq!(on(&fixed, "verify").json()["verdict"], "holds");
}

#[test]
fn a_scope_narrows_a_quota() {
    let web = deployment("web", "replicas: 2", "priorityClassName: high");
    let by_class = |name| {
        format!(
            "scopeSelector: {{matchExpressions: [{{scopeName: PriorityClass, operator: In, values: [{name}]}}]}}"
        )
    };
    for (scope, applies) in [
        ("scopes: [BestEffort]".to_owned(), false),
        ("scopes: [NotBestEffort]".to_owned(), true),
        ("scopes: [Terminating]".to_owned(), false),
        (by_class("high"), true),
        (by_class("low"), false),
    ] {
        let input = quota(&format!("hard: {{pods: 1}}, {scope}")) + &web;
        assert_eq!(refusal(&input).is_some(), applies, "{scope}");
    }
}

#[test]
fn a_limit_range_fills_in_what_a_quota_needs() {
    let input = quota("hard: {limits.memory: 8Gi}") + &deployment("web", "", "");
    assert_refused(&input, "limits limits.memory, and the container");
    assert_eq!(refusal(&(input + &limits("type: Container, max: {memory: 1Gi}"))), None);
}

#[test]
fn default_requests_take_capacity() {
    let input = nodes(1)
        + &limits("type: Container, default: {memory: 6Gi}")
        + &deployment("web", "replicas: 3", "");
    assert_eq!(counts(&simulate(&input, &[]), "web"), [3, 2, 1]);
}

#[test]
fn each_bound_of_a_limit_range_refuses() {
    for (item, words) in [
        ("type: Container, min: {cpu: 1}", "request of 500m, below the minimum of 1"),
        ("type: Container, default: {cpu: 200m}", "above the default limit of 200m"),
        ("type: Container, default: {cpu: 2}, maxLimitRequestRatio: {cpu: 3}", "3 times"),
        ("type: Pod, max: {cpu: 1}", "the pod has no cpu limit"),
    ] {
        assert_refused(&(limits(item) + &workload("Deployment", "web", "", "500m", "")), words);
    }
}

#[test]
fn only_a_dump_shows_that_a_class_is_missing() {
    let web = deployment("web", "", "priorityClassName: gold");
    let class = |metadata| object("scheduling.k8s.io/v1", "PriorityClass", metadata, "value: 5");
    assert_eq!(refusal(&(class("silver") + &web)), None);
    assert_refused(&(class("silver, uid: u") + &web), "no PriorityClass named `gold`");
    let never = deployment("web", "", "priorityClassName: gold, preemptionPolicy: Never");
    assert_refused(&(class("gold") + &never), "`preemptionPolicy` differs");
}

#[test]
fn invalid_fields_are_refused_and_variables_are_not() {
    let term = |term| {
        format!(
            "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{term}}}]}}}}"
        )
    };
    for (fields, words) in [
        (
            "tolerations: [{operator: Exists, tolerationSeconds: 5}]".to_owned(),
            "`effect: NoExecute`",
        ),
        ("nodeSelector: {pool: a b}".to_owned(), "`a b` is not a valid label value"),
        ("nodeName: n1, schedulingGates: [{name: g}]".to_owned(), "`schedulingGates`"),
        ("resources: {requests: {cpu: 1m}}".to_owned(), "less cpu than its containers"),
        (term("topologyKey: k, matchLabelKeys: [app]"), "need a `labelSelector`"),
        (
            term("topologyKey: k, matchLabelKeys: [app], labelSelector: {matchLabels: {app: web}}"),
            "`app` is in both",
        ),
        (term("topologyKey: \"zone\\u200b\", labelSelector: {}"), "zone\\u{200b}"),
    ] {
        assert_refused(&deployment("web", "", &fields), words);
    }
    assert_eq!(refusal(&deployment("web", "", "nodeSelector: {pool: '${POOL}'}")), None);
}

#[test]
fn pods_of_a_dump_were_admitted_and_manifests_and_jobs_were_not() {
    let bound = limits("type: Container, min: {cpu: 1}");
    assert_eq!(refusal(&(bound.clone() + &pod("old, uid: u", "10m", ""))), None);
    assert_refused(&(bound.clone() + &pod("new", "10m", "")), "pod/default/new cannot be created");
    let template = format!("spec: {{template: {{spec: {}}}}}", super::pod_spec("10m", ""));
    assert_refused(&(bound + &object("batch/v1", "Job", "once", &template)), "job/default/once");
}

#[test]
fn a_replacement_that_is_refused_fails_verify() {
    let running = |name| {
        let owner = "uid: u, labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]";
        pod(&format!("{name}, {owner}"), "10m", "nodeName: n1")
    };
    let dump = nodes(3) + &workload("ReplicaSet", "web, uid: u", "", "10m", "") + &running("web-a");
    assert_eq!(on(&dump, "verify --failures 1").json()["verdict"], "holds");
    for later in [limits("type: Container, min: {cpu: 1}"), quota("hard: {pods: 0}")] {
        assert_eq!(on(&(dump.clone() + &later), "verify --failures 1").json()["verdict"], "fails");
    }
}

#[test]
fn what_the_api_server_accepts_is_read() {
    let preferred = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}";
    let input = nodes(1)
        + &object("policy/v1", "PodDisruptionBudget", "empty", "")
        + &deployment("web", "", preferred);
    assert_eq!(counts(&simulate(&input, &[]), "web"), [1, 1, 0]);
}

#[test]
fn newer_fields_are_not_checked() {
    let devices =
        "initContainers: [{resources: {limits: {deviceclass.resource.kubernetes.io/gpu: 1}}}]";
    for fields in ["tolerations: [{key: sla, operator: Gt, value: '9'}]", devices] {
        let ran = on(&(nodes(2) + &deployment("web", "", fields)), "lint");
        assert_eq!(
            (ran.status, &ran.json()["unchecked"][0]["id"]),
            (0, &"deployment/default/web".into())
        );
    }
}

#[test]
fn a_pod_that_is_being_resized_holds_the_larger_request() {
    let spec = "spec: {nodeName: n1, containers: [{name: c, resources: {requests: {cpu: 1}}}]}";
    let status = "status: {containerStatuses: [{name: c, resources: {requests: {cpu: 3}}}]}";
    let input = nodes(1)
        + &object("v1", "Pod", "big", &format!("{spec}\n{status}"))
        + &workload("Deployment", "web", "", "2", "");
    assert_eq!(counts(&simulate(&input, &[]), "web"), [1, 0, 1]);
}
