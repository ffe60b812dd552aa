//! Node pools and their autoscalers.

use super::*;

const ZONE: &str = "topology.kubernetes.io/zone";

pub fn pools(list: &str) -> String {
    format!("---\napiVersion: ha-rules/v1\nkind: NodePools\npools: [{list}]\n")
}

/// `own` and `node` go into its spec and that of its nodes.
pub fn karpenter(name: &str, own: &str, node: &str) -> String {
    object(
        "karpenter.sh/v1",
        "NodePool",
        name,
        &format!("spec: {{template: {{spec: {{{node}}}}}, {own}}}"),
    )
}

pub fn one_of(key: &str, values: &str) -> String {
    format!("requirements: [{{key: {key}, operator: In, values: [{values}]}}]")
}

pub fn web(replicas: u32) -> String {
    deployment("web", &format!("replicas: {replicas}"), &apart("web"))
}

fn zone_spread(more: &str) -> String {
    format!(
        "topologySpreadConstraints: [{{topologyKey: {ZONE}, maxSkew: 1, \
         labelSelector: {{matchLabels: {{app: web}}}}, {more}}}]"
    )
}

/// The nodes that run pods in the end, sorted.
pub fn hosts(ran: &Ran) -> Vec<String> {
    let json = ran.json();
    let units = json["units"].as_object().unwrap_or_else(|| panic!("{ran:?}")).values();
    let mut hosts: Vec<_> = units.filter_map(|it| it["node"].as_str()).map(str::to_owned).collect();
    hosts.sort();
    hosts.dedup();
    hosts
}

/// The codes of the errors that `lint` finds.
pub fn errors(input: &str) -> Vec<String> {
    let json = on(input, "lint").json();
    let errors = json["findings"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    errors.map(|it| it["code"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_pool_grows_up_to_its_maximum_and_says_so() {
    let ran = simulate(&(pools("{name: a, count: 1, max: 12}") + &web(14)), &[]);
    assert_eq!(counts(&ran, "web"), [14, 12, 2]);
    assert!(ran.notes().contains("adds nodes to pool/a"), "{ran:?}");
    let enough = simulate(&(pools("{name: a, count: 3, max: 1000000}") + &web(3)), &[]);
    assert_eq!((hosts(&enough).len(), enough.notes()), (3, String::new()));
}

#[test]
fn a_new_node_has_its_daemon_sets_first() {
    let input = |cpu| {
        pools("{name: a, count: 0, max: 9, size: {cpu: 4}}")
            + &workload("DaemonSet", "agent", "", "1", "")
            + &workload("Deployment", "web", "replicas: 4", cpu, "")
    };
    assert_eq!(counts(&simulate(&input("2"), &[]), "agent"), [4, 4, 0]);
    let too_large = simulate(&input("4"), &[]);
    assert_eq!((counts(&too_large, "web"), hosts(&too_large).len()), ([4, 0, 4], 0));
}

#[test]
fn an_expendable_pod_gets_no_node() {
    let input = pools("{name: a, count: 0, max: 9}") + &deployment("web", "", "priority: -11");
    assert_eq!(counts(&simulate(&input, &[]), "web"), [1, 0, 1]);
}

#[test]
fn a_failed_node_is_replaced_in_its_zone_unless_the_zone_failed() {
    let input = pools("{name: a, count: 2, max: 2, zones: [x, w]}")
        + &deployment("web", "", &format!("nodeSelector: {{{ZONE}: x}}"));
    assert_eq!(hosts(&simulate(&input, &["fail a-1"])), ["a-3"]);
    let outage = format!("fail {ZONE}=x");
    assert_eq!(counts(&simulate(&input, &[&outage]), "web"), [1, 0, 1]);
    assert_eq!(hosts(&simulate(&input, &[&outage, "recover a-1", "fail a-1"])), ["a-3"]);
    let verdict = |flags: &str| on(&input, &format!("verify --failures 1 {flags}")).status;
    let by_zone = format!("--domain {ZONE}");
    assert_eq!([verdict(""), verdict(&by_zone), verdict("--dead-nodes stay")], [0, 1, 1]);
}

#[test]
fn an_autoscaler_excuses_no_loss_of_uptime() {
    let input = pools("{name: a, count: 1, max: 9}") + &deployment("web", "replicas: 2", "");
    let verdict = |require| on(&input, &format!("verify --failures 1 --require {require}")).status;
    assert_eq!(["recovery", "uptime"].map(verdict), [0, 1]);
}

#[test]
fn a_pool_is_scaled_applied_and_deleted() {
    let input = pools("{name: a, count: 2, zones: [x, w]}") + &web(4);
    assert_eq!(hosts(&simulate(&input, &["scale pool/a 3"])), ["a-1", "a-2", "a-3"]);
    assert_eq!(hosts(&simulate(&input, &["scale a 3", "scale a 2"])), ["a-1", "a-2"]);
    assert_eq!(hosts(&simulate(&input, &["scale a 3", "delete node/a-3"])), ["a-1", "a-2"]);
    assert_eq!(counts(&simulate(&input, &["delete pool/a"]), "web"), [4, 0, 4]);
    let autoscaled = pools("{name: a, count: 2, max: 4, zones: [x, w]}");
    assert_eq!(counts(&simulate(&input, &[&autoscaled]), "web"), [4, 4, 0]);
    assert_eq!(last_step(&simulate(&(autoscaled + &web(1)), &["scale a 5"]))["outcome"], "refused");
    for event in ["scale pool/b 1", "scale pool/a 20000"] {
        assert_eq!(simulate(&input, &[event]).status, 2, "{event}");
    }
}

#[test]
fn listed_nodes_join_their_pool_and_new_ones_are_like_them() {
    let listed = nodes(1).replace("labels: {", "labels: {team: shop, ");
    let input = listed
        + &pools("{name: a, select: {team: shop}, max: 9}")
        + &workload("Deployment", "web", "replicas: 3", "3", "nodeSelector: {ha-rules/pool: a}");
    assert_eq!(hosts(&simulate(&input, &[])), ["a-1", "a-2", "n1"]);
}

#[test]
fn a_label_under_kubernetes_io_is_unknown_and_any_other_is_absent() {
    let input = |key| {
        pools("{name: a, count: 2}")
            + &deployment("web", "", &format!("nodeSelector: {{{key}: x}}"))
    };
    assert_eq!(errors(&input("team")), ["unschedulable"]);
    assert!(errors(&input("kubernetes.io/arch")).is_empty());
    assert_eq!(on(&input("kubernetes.io/arch"), "verify").unchecked(), ["deployment/default/web"]);
}

#[test]
fn only_what_no_new_node_could_mend_is_an_error() {
    let sized =
        |max| pools(&format!("{{name: a, count: 1, max: {max}, zones: [x, w], size: {{cpu: 4}}}}"));
    let large = workload("Deployment", "web", "replicas: 3, strategy: {type: Recreate}", "4", "");
    assert_eq!(errors(&(sized(2) + &large)), ["unsatisfiable"]);
    assert!(errors(&(sized(3) + &large)).is_empty());
    assert_eq!(errors(&(sized(2) + &web(3))), ["too-few-nodes"]);
    // The one node that may be added could be in either zone.
    let pinned = |name, zone| deployment(name, "", &format!("nodeSelector: {{{ZONE}: {zone}}}"));
    let one = pools("{name: a, count: 0, max: 1, zones: [x, w]}");
    assert!(
        !errors(&(one + &pinned("p", "x") + &pinned("q", "w"))).contains(&"unschedulable".into())
    );
}

#[test]
fn karpenter_counts_zones_that_have_no_node_yet() {
    let spread = deployment("web", "replicas: 3", &zone_spread("whenUnsatisfiable: DoNotSchedule"));
    let input = karpenter("a", "", &one_of(ZONE, "x, w, z")) + &spread;
    assert_eq!(hosts(&simulate(&input, &[])), ["a-1", "a-2", "a-3"]);
    let tainted = one_of(ZONE, "z") + ", taints: [{key: gpu, effect: NoSchedule}]";
    let rules = format!("{}, {}", apart("web"), zone_spread("whenUnsatisfiable: DoNotSchedule"));
    let input = karpenter("a", "", &one_of(ZONE, "x, w"))
        + &karpenter("b", "", &tainted)
        + &deployment("web", "replicas: 4", &rules);
    assert_eq!(errors(&input), ["unsatisfiable"]);
    assert!(
        on(&input, "verify --rollouts --ties seeded").stdout.contains("add the zone z to pool/a")
    );
}

#[test]
fn karpenter_buys_nodes_for_a_preference() {
    let soft = deployment("web", "replicas: 4", &zone_spread("whenUnsatisfiable: ScheduleAnyway"));
    assert_eq!(
        hosts(&simulate(&(karpenter("a", "", &one_of(ZONE, "x, w")) + &soft), &[])).len(),
        2
    );
}

#[test]
fn karpenter_goes_by_weight_then_by_the_last_name() {
    let input = |weight| karpenter("a", weight, "") + &karpenter("b", "", "") + &web(1);
    assert_eq!(hosts(&simulate(&input(""), &[])), ["b-1"]);
    assert_eq!(hosts(&simulate(&input("weight: 1"), &[])), ["a-1"]);
}

#[test]
fn karpenter_offers_what_its_requirements_leave_open() {
    let is_refused = |node: &str, selector: &str| {
        let web = deployment("web", "", &format!("nodeSelector: {{{selector}}}"));
        on(&(karpenter("a", "", node) + &web), "lint").codes().contains(&"unschedulable".into())
    };
    let arm = "kubernetes.io/arch: arm64";
    assert!(!is_refused("", arm));
    assert!(!is_refused(&one_of("kubernetes.io/arch", "amd64, arm64"), arm));
    assert!(is_refused(&one_of("kubernetes.io/arch", "amd64"), arm));
    assert!(!is_refused("requirements: [{key: team, operator: Exists}]", "team: shop"));
    assert!(!is_refused("startupTaints: [{key: cni, effect: NoSchedule}]", ""));
    assert!(!is_refused("", "eks.amazonaws.com/nodegroup: system"));
}

#[test]
fn karpenter_stays_within_its_limits() {
    let input = |limits| {
        karpenter("a", &format!("limits: {{{limits}}}"), "")
            + &workload("Deployment", "web", "replicas: 3", "2", &apart("web"))
    };
    assert_eq!(counts(&simulate(&input("cpu: 5"), &[]), "web"), [3, 2, 1]);
    assert_eq!(errors(&input("cpu: 5")), ["unsatisfiable"]);
    assert_eq!(on(&input("cpu: 1"), "lint").codes(), ["unschedulable"]);
    assert_eq!(errors(&input("nodes: 2")), ["too-few-nodes"]);
}

#[test]
fn remedies_raise_the_maximum_or_add_a_zone() {
    let remedies = |input: String, flags: &str| on(&input, &format!("verify {flags}")).stdout;
    let full = remedies(pools("{name: a, count: 2, max: 3}") + &web(5), "--rollouts");
    assert!(full.contains("raise the maximum of pool/a to"), "{full}");
    let one_zone = pools("{name: a, count: 2, max: 4, zones: [x]}") + &web(2);
    let lost = remedies(one_zone, &format!("--failures 1 --domain {ZONE}"));
    assert!(lost.contains("add a zone to pool/a"), "{lost}");
}

#[test]
fn a_pod_that_keeps_its_node_for_ever_is_pointed_out() {
    let fires = |pool: &str, annotation: &str| {
        let annotated = format!("template: {{metadata: {{annotations: {{{annotation}}}, ");
        let input = pool.to_owned() + &web(1).replace("template: {metadata: {", &annotated);
        on(&input, "lint").codes().contains(&"node-never-replaced".to_owned())
    };
    let keep = "karpenter.sh/do-not-disrupt: 'true'";
    let unsafe_to_evict = "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'";
    assert!(fires(&karpenter("a", "", ""), keep));
    assert!(!fires(&karpenter("a", "", "terminationGracePeriod: 1h"), keep));
    assert!(!fires(&karpenter("a", "", ""), "karpenter.sh/do-not-disrupt: 30m"));
    assert!(fires(&pools("{name: a, count: 2, max: 3}"), unsafe_to_evict));
    assert!(!fires(&pools("{name: a, count: 2}"), unsafe_to_evict));
}
