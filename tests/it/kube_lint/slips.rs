//! The checks of rules that do not say what was meant.

use super::*;

fn codes(input: &str, flags: &str) -> Vec<String> {
    lint(input, &format!("{flags} --allow no-failover")).codes()
}

fn web(fields: &str) -> String {
    deployment("web", "replicas: 2", fields)
}

#[test]
fn a_selector_that_misses_is_not_also_a_want_of_spread() {
    let without = spread("web", HOST, "").replace("labelSelector: {matchLabels: {app: web}},", "");
    let empty = spread("web", HOST, "").replace("{matchLabels: {app: web}}", "{}");
    for fields in [apart("wbe"), without, empty, apart("wbe").replace(HOST, ZONE)] {
        assert_eq!(codes(&web(&fields), "--nodes 3"), ["selector-misses-own-pods"], "{fields}");
    }
    let by_name = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: test}}";
    for (scope, findings) in [
        ("namespaces: [test]", 1),
        (by_name, 1),
        ("namespaceSelector: {matchLabels: {team: a}}", 0),
    ] {
        let elsewhere = apart("web").replace("topologyKey", &format!("{scope}, topologyKey"));
        let input = deployment("web, namespace: shop", "", &elsewhere);
        assert_eq!(codes(&input, ""), vec!["selector-misses-own-pods"; findings], "{scope}");
    }
}

#[test]
fn only_a_written_namespace_can_be_missed() {
    let elsewhere = apart("web").replace("topologyKey", "namespaces: [test], topologyKey");
    assert_eq!(codes(&deployment("web", "", &elsewhere), ""), [""; 0]);
    let written = deployment("web, namespace: default", "", &elsewhere);
    assert_eq!(codes(&written, ""), ["selector-misses-own-pods"]);
}

#[test]
fn a_hard_constraint_that_allows_every_replica_on_one_node_spreads_nothing() {
    let lax = spread("web", HOST, "").replace("maxSkew: 1", "maxSkew: 2");
    assert_eq!(codes(&web(&lax), ""), ["replicas-not-spread"]);
    assert_eq!(codes(&deployment("web", "replicas: 3", &lax), ""), [""; 0]);
    assert_eq!(codes(&web(&lax.replace("DoNotSchedule", "ScheduleAnyway")), ""), [""; 0]);
}

#[test]
fn a_selector_may_aim_at_other_pods() {
    let job = "spec: {template: {metadata: {labels: {app: batch}}}}";
    let tenant = apart("web").replace("topologyKey", "mismatchLabelKeys: [app], topologyKey");
    for input in [
        deployment("web", "", &apart("db")) + &deployment("db", "", ""),
        deployment("web", "", &apart("batch")) + &object("batch/v1", "Job", "batch", job),
        deployment("web", "", &tenant),
    ] {
        assert_eq!(codes(&input, ""), [""; 0], "{input}");
    }
}

#[test]
fn a_rule_spreads_only_if_it_is_about_its_own_pods_and_the_nodes_differ() {
    let by_zone = web(&spread("web", ZONE, "").replace("DoNotSchedule", "ScheduleAnyway"));
    assert_eq!(codes(&by_zone, "--nodes 3 --zones 1"), ["replicas-not-spread"]);
    assert_eq!(codes(&(nodes(3) + &by_zone), ""), ["replicas-not-spread"]);
    assert_eq!(
        codes(&(web(&apart("db")) + &deployment("db", "", "")), ""),
        ["replicas-not-spread"]
    );
    assert_eq!(
        codes(&(deployment("web", "", "") + &autoscaler("web", 1, 2)), ""),
        ["replicas-not-spread"]
    );
    for flags in ["", "--nodes 3", "--nodes 3 --zones 2"] {
        assert_eq!(codes(&by_zone, flags), [""; 0]);
    }
    assert_eq!(codes(&with_host_port(web("")), ""), [""; 0]);
    assert_eq!(
        codes(&(nodes(3) + &workload("Deployment", "web", "replicas: 2", "3", "")), ""),
        [""; 0]
    );
}

#[test]
fn a_misplaced_rule_is_the_one_finding() {
    let too_high = deployment("web", &format!("replicas: 2, {}", apart("web")), "");
    for input in [
        too_high,
        web(&apart("web").replace("affinity:", "afinity:")),
        web(&apart("web").replace("labelSelector", "selector")),
    ] {
        assert_eq!(codes(&input, "--nodes 3"), ["misplaced-field"], "{input}");
    }
}

#[test]
fn a_wrong_topology_key_is_reported_unless_a_node_has_it() {
    let retired = "failure-domain.beta.kubernetes.io/zone";
    for key in [retired, "kubernetes.io/hostName"] {
        let input = deployment("web", "", &apart("web").replace(HOST, key));
        assert_eq!(codes(&input, "--nodes 3"), ["misplaced-field"]);
        let labelled = ["a", "b"].map(|name| node(name, &format!("{key}: {name}"), "")).concat();
        assert_eq!(codes(&(labelled + &input), ""), [""; 0]);
    }
}

#[test]
fn of_two_definitions_the_later_is_judged() {
    let ran = on(&(web("") + &web(&apart("web"))), "lint");
    assert_eq!(brief(&ran), ["warning duplicate-definition web"]);
    let over_a_dump = deployment("web, uid: a", "replicas: 2", "") + &web(&apart("web"));
    assert_eq!(on(&over_a_dump, "lint").codes(), [""; 0]);
}
