//! The checks of rolling updates.

use super::*;

const DEADLOCK: &[&str] = &["error rollout-deadlock web"];
const SURGING: &str = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}";

fn web(own: &str, fields: &str) -> String {
    deployment("web", own, fields)
}

#[test]
fn each_cause_of_a_deadlock_gets_a_fix_that_works() {
    let tainted = node("master", "", "taints: [{key: control-plane, effect: NoSchedule}]");
    for input in [
        nodes(3) + &web("replicas: 3", &apart("web")),
        nodes(3) + &with_host_port(web("replicas: 3", "")),
        nodes(2) + &tainted + &web("replicas: 2", &spread("web", HOST, "")),
        nodes(2) + &workload("Deployment", "web", "replicas: 2", "3", ""),
        nodes(1) + &web("", &apart("web")),
        nodes(4)
            + &web("replicas: 4, strategy: {rollingUpdate: {maxUnavailable: 0}}", &apart("web")),
    ] {
        assert!(findings(&finds(&input, "", DEADLOCK))[0]["fix"].is_object(), "{input}");
    }
}

#[test]
fn a_deadlock_points_at_the_count_the_term_and_the_strategy() {
    let input = include_str!("../../../fixtures/tour/fixed.yaml")
        .replace("maxUnavailable: 1", "maxUnavailable: 10%");
    let ran = finds(&input, "--nodes 3", &["error rollout-deadlock api"]);
    let places = findings(&ran)[0]["locations"].as_array().unwrap().clone();
    let line =
        |place: &Value| input.lines().nth(place["line"].as_u64().unwrap() as usize - 1).unwrap();
    let lines: Vec<_> = places.iter().map(line).collect();
    for (line, word) in lines.iter().zip(["replicas", "topologyKey", "maxUnavailable"]) {
        assert!(line.contains(word) && lines.len() == 3, "{lines:?}");
    }
}

#[test]
fn workloads_that_fill_the_nodes_under_one_term_all_hang() {
    let everyone = apart("x").replace("{matchLabels: {app: x}}", "{}");
    let input: String = (0..30).map(|at| deployment(&format!("a{at}"), "", &everyone)).collect();
    assert_eq!(on(&input, "lint --nodes 30").json()["summary"]["errors"], 30);
}

#[test]
fn updates_that_can_go_on_are_left_alone() {
    let by_revision =
        apart("web").replace("topologyKey", "matchLabelKeys: [pod-template-hash], topologyKey");
    finds(&web("replicas: 3", &by_revision), "--nodes 3", &[]);
    finds(&web("replicas: 4", &apart("web")), "--nodes 4", &[]);
    finds(&web("replicas: 3, paused: true", &apart("web")), "--nodes 3", &[]);
    finds(&workload("StatefulSet", "web", "replicas: 3", "1", &apart("web")), "--nodes 3", &[]);
    finds(&workload("DaemonSet", "web", SURGING, "1", ""), "--nodes 3", &[]);
    finds(&with_host_port(workload("DaemonSet", "web", "", "1", "")), "--nodes 3", &[]);
}

#[test]
fn a_surging_daemon_set_with_a_host_port_hangs_on_any_cluster() {
    for flags in ["", "--nodes 9"] {
        finds(&with_host_port(workload("DaemonSet", "web", SURGING, "1", "")), flags, DEADLOCK);
    }
    finds(&(nodes(2) + &workload("DaemonSet", "web", SURGING, "3", "")), "", DEADLOCK);
}

#[test]
fn both_ends_of_an_autoscaler_are_rolled_out() {
    let at_max = web("", &apart("web")) + &autoscaler("web", 2, 3);
    assert!(
        message(&finds(&at_max, "--nodes 3", &["warning rollout-deadlock web"]))
            .contains("at 3 replicas")
    );
    finds(&(web("", &apart("web")) + &autoscaler("web", 3, 3)), "--nodes 3", DEADLOCK);
}

#[test]
fn a_deadlock_that_another_placement_avoids_is_a_warning() {
    let sized = |name, cpu| workload("Deployment", name, RECREATE, cpu, "");
    let input = nodes(2)
        + &workload("Deployment", "web", "", "2500m", "")
        + &sized("a", "1")
        + &sized("b", "1");
    finds(&input, "", &["warning rollout-deadlock web"]);
}

#[test]
fn a_proposed_change_that_cannot_roll_over_the_dump_is_a_deadlock() {
    let dump = nodes(2) + &dumped(2, "10m", "");
    let ran = on(&(dump + &web("replicas: 2", &apart("web"))), &format!("lint {QUIET}"));
    assert_eq!(brief(&ran), DEADLOCK);
}

#[test]
fn a_volume_for_one_writer_is_one_finding_and_only_with_a_surge() {
    let claim = |mode: &str| {
        object("v1", "PersistentVolumeClaim", "data", &format!("spec: {{accessModes: [{mode}]}}"))
    };
    let mount = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
    for mode in ["ReadWriteOnce", "ReadWriteOncePod"] {
        let paced = web("strategy: {rollingUpdate: {maxSurge: 1}}", mount);
        finds(&(claim(mode) + &paced), "--nodes 3", &["warning single-writer-rollout web"]);
        finds(&(claim(mode) + &web(RECREATE, mount)), "--nodes 3", &[]);
        finds(
            &(claim(mode) + &web("strategy: {rollingUpdate: {maxUnavailable: 1}}", mount)),
            "--nodes 3",
            &[],
        );
    }
    finds(&(claim("ReadWriteMany") + &web("", mount)), "", &[]);
    finds(&web("", mount), "", &[]);
    finds(
        &(claim("ReadWriteOnce") + &web("", &format!("{mount}, nodeSelector: {{{HOST}: a}}"))),
        "",
        &[],
    );
}

#[test]
fn the_seed_that_a_skew_names_shows_it() {
    let (input, flags) = (web("replicas: 6", &spread("web", ZONE, "")), "--nodes 3 --zones 3");
    let ran = finds(&input, flags, &["warning rollout-skews-spread web"]);
    let detail = findings(&ran)[0]["details"][0].as_str().unwrap().to_owned();
    let played =
        on(&input, &format!("simulate {flags} {}", detail.split('`').nth(3).unwrap())).json();
    let on_node = |node| {
        played["units"].as_object().unwrap().values().filter(|unit| unit["node"] == node).count()
    };
    let counts = ["node1", "node2", "node3"].map(on_node);
    assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() > 1, "{counts:?}");
}
