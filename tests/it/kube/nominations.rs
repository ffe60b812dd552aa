//! Nominations are kept, replaced and cleared as the real scheduler was seen to do.

use super::*;

const POLITE: &str = "priority: 100, preemptionPolicy: Never";

/// A pending pod of 3 CPUs that holds room on n1.
fn ghost(fields: &str) -> String {
    pod("ghost", "3", fields) + "status: {nominatedNodeName: n1}\n"
}

fn web(cpu: &str) -> String {
    workload("Deployment", "web", "", cpu, "")
}

fn unit(ran: &Ran) -> Value {
    ran.json()["units"]["pod/default/ghost"].clone()
}

#[test]
fn a_stale_one_is_cleared_and_the_pod_that_it_held_back_is_placed() {
    let ran = simulate(&(nodes(1) + &ghost(&format!("priority: 100, {NOWHERE}")) + &web("2")), &[]);
    assert_eq!((counts(&ran, "web"), &unit(&ran)["nominated"]), ([1, 1, 0], &Value::Null));
    let actions = last_step(&ran)["actions"].clone();
    assert_eq!([&actions[0]["action"], &actions[1]["action"]], ["unnominate", "bind"]);
}

#[test]
fn a_pod_that_never_preempts_holds_its_room_against_all_but_its_betters() {
    let input = nodes(1) + &ghost(&format!("{POLITE}, {NOWHERE}")) + &web("2");
    let ran = simulate(&input, &[&workload("Deployment", "top", "", "1500m", "priority: 1000")]);
    assert_eq!((counts(&ran, "web"), counts(&ran, "top")), ([1, 0, 1], [1, 1, 0]));
    assert_eq!(unit(&ran)["nominated"], "n1");
    assert_eq!(counts(&simulate(&input, &["delete ghost"]), "web"), [1, 1, 0]);
}

#[test]
fn a_higher_pod_that_preempts_on_the_node_clears_it() {
    let input = nodes(1) + &pod("low", "2", "nodeName: n1") + &ghost(POLITE) + &web("500m");
    assert_eq!(counts(&simulate(&input, &[]), "web"), [1, 0, 1]);
    let ran = simulate(&input, &[&workload("Deployment", "top", "", "3", "priority: 1000")]);
    assert_eq!((counts(&ran, "web"), &unit(&ran)["nominated"]), ([1, 1, 0], &Value::Null));
}

#[test]
fn it_is_replaced_where_another_node_can_be_freed() {
    let hosts = pod("top", "3", "nodeName: n1, priority: 1000") + &pod("low", "3", "nodeName: n2");
    let ran = simulate(&(nodes(2) + &hosts + &ghost("priority: 100")), &[]);
    assert_eq!(unit(&ran)["node"], "n2");
    assert!(ran.notes().contains("replaces these pods: pod/default/low."), "{ran:?}");
}
