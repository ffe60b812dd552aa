//! `webhook-single-point` and `webhook-blocks-itself`.

use super::*;

const SINGLE: &str = "webhook-single-point";
const ITSELF: &str = "webhook-blocks-itself";

fn served_by(backends: &str) -> String {
    nodes(3) + backends + &deployment("web", "", "") + &webhook("gate", "pods", &only("web"))
}

fn spread(key: &str, skew: u32, when: &str) -> String {
    format!(
        "topologySpreadConstraints: [{{topologyKey: {key}, maxSkew: {skew}, whenUnsatisfiable: {when}, labelSelector: {{matchLabels: {{app: gate}}}}}}]"
    )
}

fn placed(hosts: [usize; 2]) -> String {
    let pod = |(at, node)| member("gate-a1", at, "app: gate", node, "");
    deployment("gate", "replicas: 2", "")
        + &hosts.into_iter().enumerate().map(pod).collect::<String>()
}

#[test]
fn backends_that_one_node_can_hold_are_a_single_point_with_a_fix() {
    let host = "kubernetes.io/hostname";
    let weak = [
        deployment("gate", "", ""),
        deployment("gate", "replicas: 1", &apart("gate")),
        deployment("gate", "replicas: 3", ""),
        deployment("gate", "replicas: 2", &spread(host, 1, "ScheduleAnyway")),
        deployment("gate", "replicas: 2", &spread(host, 2, "DoNotSchedule")),
        deployment("gate", "", &apart("gate")) + &autoscaler("gate", 1),
        workload("StatefulSet", "gate", "replicas: 2", "1", ""),
        placed([2, 2]),
    ];
    for backends in weak {
        let found = findings(&served_by(&backends), SINGLE);
        assert!(
            matches!(&found[..], [one] if one["severity"] == "error" && one["fix"].is_object()),
            "{backends}{found:?}"
        );
        fixes_mend(&served_by(&backends));
    }
}

#[test]
fn backends_that_cannot_share_a_node_or_are_unknown_are_left_alone() {
    let pinned = |name: &str, node| {
        deployment(name, "", &format!("nodeSelector: {{kubernetes.io/hostname: {node}}}"))
            .replace(&format!("app: {name}"), "app: gate")
    };
    let sound = [
        deployment("gate", "replicas: 2", &apart("gate")),
        deployment("gate", "replicas: 2", &spread("kubernetes.io/hostname", 1, "DoNotSchedule")),
        deployment("gate", "replicas: 2", "")
            .replace("image: app", "image: app, ports: [{hostPort: 443}]"),
        workload("Deployment", "gate", "replicas: 2", "3", ""),
        workload("DaemonSet", "gate", "", "1", ""),
        pinned("left", "n1") + &pinned("right", "n2"),
        placed([1, 2]),
        String::new(),
    ];
    for backends in sound {
        assert_eq!(findings(&served_by(&backends), SINGLE), [] as [Value; 0], "{backends}");
    }
}

#[test]
fn a_webhook_for_pods_that_opt_in_is_a_warning_until_one_does() {
    let by_namespace = "namespaceSelector: {matchLabels: {inject: enabled}}";
    let namespace = crate::kube::object("v1", "Namespace", "shop, labels: {inject: enabled}", "");
    let in_shop = deployment("web, namespace: shop", "", "");
    for (scope, others, severity) in [
        (&only("web")[..], String::new(), "warning"),
        (&only("web"), deployment("web", "", ""), "error"),
        (by_namespace, in_shop.clone(), "warning"),
        (by_namespace, in_shop + &namespace, "error"),
    ] {
        let input = deployment("gate", "", "") + &others + &webhook("gate", "pods", scope);
        assert_eq!(findings(&input, SINGLE)[0]["severity"], severity, "{input}");
    }
}

#[test]
fn hooks_behind_the_same_pods_are_one_finding_as_grave_as_the_worst() {
    let second =
        |resource| webhook("more", resource, &only("web")).replace("app: more", "app: gate");
    let input =
        deployment("gate", "", "") + &deployment("web", "", "") + &webhook("gate", "secrets", "");
    for (resource, severity) in [("services", "warning"), ("*", "error")] {
        let found = findings(&(input.clone() + &second(resource)), SINGLE);
        assert!(matches!(&found[..], [one] if one["severity"] == severity), "{found:?}");
    }
    let open = deployment("gate", "", "") + &webhook("gate", "pods", "failurePolicy: Ignore");
    assert_eq!(on(&open, "lint").codes(), [] as [&str; 0]);
}

#[test]
fn webhooks_that_guard_their_own_or_each_others_pods_block_themselves() {
    let backends = ["a", "b"].map(|app| deployment(app, "replicas: 2", &apart(app))).concat();
    let pair =
        |a: &str, b: &str| backends.clone() + &webhook("a", "pods", a) + &webhook("b", "pods", b);
    let cases = [
        (pair(&only("a"), &only("other")), 1),
        (pair(&only("b"), &only("a")), 1),
        (pair("", ""), 2),
        (pair(&only("b"), &only("other")), 0),
    ];
    for (input, expected) in cases {
        assert_eq!(findings(&input, ITSELF).len(), expected, "{input}");
        assert_eq!(fixes_mend(&input), expected, "{input}");
    }
}

#[test]
fn a_namespace_that_the_input_lacks_leaves_it_open() {
    let selector = "namespaceSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}";
    let input = deployment("gate", "", "") + &webhook("gate", "pods", selector);
    assert_eq!(findings(&input, ITSELF).len(), 0);
    assert!(on(&input, "lint").notes().contains("may block its own pods"));
    let with = |labels| {
        input.clone() + &object("v1", "Namespace", &format!("default, labels: {{{labels}}}"), "")
    };
    assert_eq!(
        [findings(&with(""), ITSELF).len(), findings(&with("exempt: x"), ITSELF).len()],
        [1, 0]
    );
}

#[test]
fn only_the_nodes_that_backends_may_use_keep_them_apart() {
    let pinned = "nodeSelector: {kubernetes.io/hostname: n1}";
    let by_host = spread("kubernetes.io/hostname", 1, "DoNotSchedule");
    for backends in [
        workload("DaemonSet", "gate", "", "1", pinned),
        deployment("gate", "replicas: 2", &format!("{pinned}, {by_host}")),
    ] {
        assert_eq!(findings(&served_by(&backends), SINGLE).len(), 1, "{backends}");
    }
}
