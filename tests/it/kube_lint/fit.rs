//! The checks of whether pods have a place, now and after a failure.

use super::*;

const TAINTED: &str = "taints: [{key: control-plane, effect: NoSchedule}]";

fn one(name: &str, fields: &str) -> String {
    deployment(name, RECREATE, fields)
}

fn many(name: &str, replicas: u32, fields: &str) -> String {
    deployment(name, &format!("replicas: {replicas}, {RECREATE}"), fields)
}

#[test]
fn a_workload_that_cannot_be_placed_is_reported_once() {
    let input = deployment("web", "replicas: 4", &apart("web")) + &autoscaler("web", 4, 9);
    let ran = lint(&input, "--nodes 3");
    assert_eq!(brief(&ran), ["error too-few-nodes web"]);
    assert!(message(&ran).contains("4 replicas") && message(&ran).contains("only 3 nodes"));
    assert!(ran.stdout.contains("the 3 nodes from `--nodes`"));
}

#[test]
fn only_the_nodes_that_suit_a_pod_count() {
    let cluster = nodes(2) + &node("master", "", TAINTED);
    finds(&(cluster + &many("web", 3, &apart("web"))), "", &["error too-few-nodes web"]);
    let by_zone = many("web", 3, &apart("web").replace(HOST, ZONE));
    assert!(
        message(&finds(&by_zone, "--nodes 6 --zones 2", &["error too-few-nodes web"]))
            .contains("2 zones")
    );
    finds(&by_zone, "--nodes 2", &[]);
    finds(&(nodes(2) + &by_zone), "", &[]);
}

#[test]
fn workloads_that_avoid_each_other_are_counted_together() {
    let pair = many("a", 2, &apart("a")) + &one("b", &apart("a"));
    finds(&pair, "--nodes 2", &["error too-few-nodes b a"]);
    finds(&pair, "--nodes 3", &[]);
    let ports = with_host_port(many("a", 2, "") + &many("b", 2, ""));
    finds(&ports, "--nodes 3", &["error too-few-nodes a b"]);
    finds(&with_host_port(many("a", 3, &apart("a"))), "--nodes 2", &["error too-few-nodes a"]);
}

#[test]
fn stand_in_nodes_do_not_bring_together_what_selectors_may_part() {
    let agent = |arch: &str| {
        with_host_port(workload(
            "DaemonSet",
            arch,
            "",
            "1",
            &format!("nodeSelector: {{arch: {arch}}}"),
        ))
    };
    assert!(
        finds(&(agent("arm") + &agent("amd")), "--nodes 3", &[])
            .notes()
            .contains("different real nodes")
    );
    let both =
        with_host_port(["a", "b"].map(|name| workload("DaemonSet", name, "", "1", "")).concat());
    assert_eq!(lint(&both, "--nodes 3").codes(), ["unsatisfiable"]);
}

#[test]
fn too_few_domains_for_min_domains() {
    let input = many("web", 3, &spread("web", ZONE, "minDomains: 3"));
    finds(&input, "--nodes 4 --zones 2", &["error too-few-nodes web"]);
    finds(&input, "--nodes 4 --zones 3", &[]);
}

#[test]
fn the_fit_at_an_autoscalers_maximum_is_a_warning_and_at_its_minimum_an_error() {
    let web = one("web", &apart("web"));
    finds(&(web.clone() + &autoscaler("web", 1, 5)), "--nodes 3", &["warning too-few-nodes web"]);
    finds(&(web + &autoscaler("web", 1, 3)), "--nodes 3", &[]);
    let written_lower = many("web", 1, &apart("web")) + &autoscaler("web", 4, 5);
    finds(&written_lower, "--nodes 3", &["error too-few-nodes web"]);
    let heavy = workload("Deployment", "web", RECREATE, "3", "") + &autoscaler("web", 1, 5);
    finds(&(nodes(3) + &heavy), "", &["warning unsatisfiable web"]);
}

#[test]
fn conflicts_need_no_nodes_and_hide_their_effects() {
    let chain = one("a", &beside_and_apart("b", "d"))
        + &one("b", &beside("c"))
        + &one("c", &beside("d"))
        + &one("d", "");
    for flags in ["", "--nodes 5"] {
        finds(&chain, flags, &["error positive-negative-conflict a d b c"]);
    }
    finds(&chain.replace(HOST, ZONE), "--nodes 5", &["error positive-negative-conflict a d b c"]);
}

#[test]
fn sharing_a_partner_is_a_conflict_only_if_that_has_one_pod() {
    let users = one("a", &beside_and_apart("db", "b")) + &one("b", &beside("db"));
    finds(&(users.clone() + &one("db", "")), "", &["error positive-negative-conflict a b db"]);
    finds(&(users + &many("db", 2, "")), "", &[]);
    let web = many("web", 2, &beside_and_apart("db", "web"));
    finds(&(web.clone() + &one("db", "")), "", &["error positive-negative-conflict web db"]);
    finds(&(web + &many("db", 2, &apart("db"))), "--nodes 2", &[]);
}

#[test]
fn together_by_zone_and_apart_by_node_is_sound() {
    let input = many("web", 2, &beside_and_apart("web", "web").replacen(HOST, ZONE, 1));
    finds(&input, "--nodes 4 --zones 2", &[]);
}

#[test]
fn each_way_to_have_no_node() {
    for fields in ["nodeSelector: {disk: ssd}", &spread("web", ZONE, ""), "nodeName: gone"] {
        finds(&(nodes(2) + &many("web", 2, fields)), "", &["error unschedulable web"]);
    }
    finds(&(node("master", "", TAINTED) + &one("web", "")), "", &["error unschedulable web"]);
    finds(&(nodes(2) + &pod("big", "5", "")), "", &["error unschedulable big"]);
    finds(
        &(nodes(2) + &workload("DaemonSet", "big", "", "5", "")),
        "",
        &["error unschedulable big"],
    );
    finds(&one("web", "nodeSelector: {disk: ssd}"), "--nodes 2", &[]);
    finds(&(nodes(2) + &many("idle", 0, "nodeSelector: {disk: ssd}")), "", &[]);
}

#[test]
fn one_pod_cannot_be_two_partners() {
    let second =
        format!("}}}}}}, {{topologyKey: {HOST}, labelSelector: {{matchLabels: {{app: b}}}}}}]");
    let input = one("web", &beside("a").replace("}}}]", &second)) + &one("a", "") + &one("b", "");
    assert!(
        message(&finds(&input, "", &["error unschedulable web"]))
            .contains("both `app=a` and `app=b`")
    );
}

#[test]
fn a_partner_may_be_out_of_reach_or_unknown_or_itself_the_cause() {
    let cluster = node("a", "pool: a", "") + &node("b", "pool: b", "");
    let web = one("web", &format!("nodeSelector: {{pool: a}}, {}", beside("db")));
    let with_db = |pool: &str| {
        cluster.clone() + &web + &one("db", &format!("nodeSelector: {{pool: {pool}}}"))
    };
    finds(&with_db("a"), "", &[]);
    finds(&with_db("b"), "", &["error unschedulable web"]);
    finds(&with_db("c"), "", &["error unschedulable db"]);
    assert!(finds(&(cluster.clone() + &web), "", &[]).notes().contains("not in the input"));
}

#[test]
fn a_lack_of_capacity_is_one_finding_for_all() {
    let heavy = |name| workload("Deployment", name, "replicas: 2", "3", "");
    let ran = lint(&(nodes(2) + &heavy("a") + &heavy("b") + &heavy("c")), "");
    assert_eq!(ran.codes(), ["unsatisfiable"]);
    assert!(ran.stdout.contains("request 18 cpu, and all nodes have 8"), "{}", ran.stdout);
}

#[test]
fn a_placement_that_the_scheduler_misses_is_a_note() {
    let placed = pod("a", "2", "nodeName: n1") + &pod("b", "2", "nodeName: n2");
    let input = nodes(2) + &placed + &workload("Deployment", "big", RECREATE, "3", "");
    assert!(finds(&input, "", &[]).notes().contains("a placement exists"));
}

#[test]
fn placeholders_and_circles_of_partners_are_notes() {
    let filler =
        workload("Deployment", "filler", &format!("replicas: 3, {RECREATE}"), "3", "priority: -10");
    assert!(finds(&(nodes(2) + &filler), "", &[]).notes().contains("negative priority"));
    let circle = one("a", &beside("b")) + &one("b", &beside("a"));
    assert!(finds(&circle, "--nodes 2", &[]).notes().contains("none can start first"));
}

#[test]
fn hundreds_of_workloads_under_one_term_are_one_finding() {
    let everyone = apart("x").replace("{matchLabels: {app: x}}", "{}");
    let input: String = (0..300).map(|at| one(&format!("a{at}"), &everyone)).collect();
    assert_eq!(on(&input, "lint --nodes 299").codes(), ["too-few-nodes"]);
}

#[test]
fn a_tainted_node_holds_a_hard_spread_down() {
    let input = nodes(2) + &node("master", "", TAINTED) + &many("web", 3, &spread("web", HOST, ""));
    assert!(
        finds(&input, "", &["error unsatisfiable web"]).stdout.contains("nodeTaintsPolicy: Honor")
    );
}

#[test]
fn failover_needs_a_spare_node_and_spare_room() {
    let web = many("web", 3, &apart("web"));
    assert_eq!(brief(&lint(&web, "--nodes 3")), ["warning no-failover web"]);
    assert_eq!(brief(&lint(&web, "--nodes 4")), [""; 0]);
    let heavy = |name| workload("Deployment", name, RECREATE, "3", "");
    let daemon = workload("DaemonSet", "agent", "", "100m", "");
    let ran = lint(&(nodes(2) + &heavy("a") + &heavy("b") + &daemon), "");
    assert_eq!(ran.codes(), ["no-failover"]);
    assert_eq!(findings(&ran)[0]["subjects"].as_array().unwrap().len(), 2);
}

#[test]
fn a_pod_that_follows_a_stranded_partner_is_not_a_second_finding() {
    let input = one("db", &format!("nodeSelector: {{{HOST}: node1}}")) + &one("web", &beside("db"));
    assert_eq!(brief(&lint(&input, "--nodes 3")), ["warning no-failover db"]);
}

#[test]
fn a_large_cluster_says_what_it_leaves_out_and_still_finds_the_tight_workload() {
    let input =
        deployment("bulk", "replicas: 3001", "") + &deployment("web", "replicas: 3", &apart("web"));
    let ran = on(&input, "lint --nodes 3 --allow replicas-not-spread");
    assert_eq!(brief(&ran), ["error rollout-deadlock web", "warning no-failover web"]);
    assert!(ran.notes().contains("more than 3000 pods"));
}

#[test]
fn without_nodes_a_note_says_how_many_it_takes() {
    let web = deployment("web", "replicas: 3", &apart("web"));
    let db = many("db", 2, &apart("db").replace(HOST, ZONE));
    let notes = finds(&(web + &db), "", &[]).notes();
    assert!(notes.contains("3 nodes to run, 4 for a rolling update, and 4 to survive"), "{notes}");
    assert!(notes.contains("2 zones to run, 2 for a rolling update, and 3 to survive"), "{notes}");
    let notes = finds(&many("web", 400, &apart("web")), "", &[]).notes();
    assert!(notes.contains("at least 400 nodes in 1 zone"), "{notes}");
}

#[test]
fn running_pods_are_held_to_their_rules() {
    let at = |name: &str, node: &str, fields: &str| {
        let app = name.trim_end_matches(char::is_numeric);
        pod(
            &format!("{name}, labels: {{app: {app}}}"),
            "1m",
            &format!("nodeName: {node}, {fields}"),
        )
    };
    let violated = |pods: String| lint(&(nodes(3) + &pods), "").codes();
    let (db, web) = (apart("db"), spread("web", HOST, ""));
    assert_eq!(violated(at("db1", "n1", &db) + &at("db2", "n1", &db)), ["rule-violated"]);
    assert_eq!(violated(at("db1", "n1", &db) + &at("db2", "n2", &db)), [""; 0]);
    assert_eq!(violated(at("db1", "n1", "nodeSelector: {disk: ssd}")), ["rule-violated"]);
    assert_eq!(violated(at("db1", "n1", "") + &at("web1", "n2", &beside("db"))), ["rule-violated"]);
    assert_eq!(violated(at("web1", "n2", &beside("db"))), [""; 0]);
    assert_eq!(violated(at("web1", "n1", &web) + &at("web2", "n1", "")), ["rule-violated"]);
    assert_eq!(violated(at("web1", "n1", &web) + &at("web2", "n2", "")), [""; 0]);
    let leaving = at("db2", "n1", &db).replace("name: db2", "name: db2, deletionTimestamp: now");
    assert_eq!(violated(at("db1", "n1", &db) + &leaving), [""; 0]);
}

#[test]
fn a_nomination_is_stale_only_if_nothing_will_free_its_room() {
    let nominee = pod("report", "3", "priority: 10") + "status: {nominatedNodeName: n1}\n";
    let with = |metadata, fields| nodes(1) + &nominee + &pod(metadata, "2", fields);
    let small = pod("small", "1500m", "");
    let ran = finds(
        &(with("top", "nodeName: n1, priority: 99") + &small),
        "",
        &["warning stale-nomination report"],
    );
    assert!(ran.stdout.contains("n1 could take pod/default/small"));
    finds(&with("low", "nodeName: n1, priority: 1"), "", &[]);
    finds(&with("top, deletionTimestamp: now", "nodeName: n1, priority: 99"), "", &[]);
}

#[test]
fn a_nomination_that_a_spread_constraint_forbids_is_stale() {
    let nominee = pod("b, labels: {app: web}", "1", &spread("web", HOST, ""))
        + "status: {nominatedNodeName: n1}\n";
    let with_other_on = |host| {
        nodes(2) + &pod("a, labels: {app: web}", "1", &format!("nodeName: {host}")) + &nominee
    };
    finds(&with_other_on("n1"), "", &["warning stale-nomination b"]);
    finds(&with_other_on("n2"), "", &[]);
}
