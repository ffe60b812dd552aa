//! What the HA manager does in states and events that the stories do not reach.

mod events;
mod fit;
mod lab;

use serde_json::{Value, json};

use self::lab::{end_of, outcomes, rule};
use crate::run::Scratch;

/// A `manager_status` for nodes a, b and c, of which a is in the given state.
fn status(state_of_a: &str, services: Value) -> String {
    let nodes = json!({"a": state_of_a, "b": "online", "c": "online", "old": "gone"});
    json!({"master_node": "b", "node_status": nodes, "service_status": services}).to_string()
}

fn on(node: &str) -> Value {
    json!({"node": node, "state": "started"})
}

#[test]
fn a_status_caught_in_motion_settles() {
    for (state_of_a, service, end) in [
        ("online", json!({"node": "a", "state": "migrate", "target": "c"}), "started c"),
        ("unknown", json!({"node": "c", "state": "migrate", "target": "a"}), "started c"),
        ("fence", json!({"node": "a", "state": "fence"}), "started b"),
        ("maintenance", on("a"), "started b"),
        ("online", json!({"node": "c", "state": "started", "maintenance_node": "a"}), "started a"),
        ("online", json!({"node": "a", "state": "freeze"}), "started a"),
        ("unknown", json!({"node": "a", "state": "freeze"}), "freeze a"),
        ("online", json!({"node": "a", "state": "error"}), "error a"),
        ("online", json!({"node": "a", "state": "request_stop"}), "stopped a"),
    ] {
        let text = status(state_of_a, json!({"vm:101": service}));
        let ran = Scratch::new(&[("manager_status", &text)]).json("simulate .");
        assert_eq!(end_of(&ran, "vm:101"), end, "{text}");
    }
}

#[test]
fn votes_decide_quorum() {
    let corosync = |votes_of_a: u32, others: &[&str], quorum: &str| {
        let node =
            |name: &str, votes| format!("node {{\nring0_addr: {name}\nquorum_votes: {votes}\n}}\n");
        let others: String = others.iter().map(|name| node(name, 1)).collect();
        format!("nodelist {{\n{}{others}}}\nquorum {{\n{quorum}\n}}\n", node("a", votes_of_a))
    };
    for (text, event, end) in [
        (corosync(1, &["b", "c"], ""), "fail a", "started b"),
        (corosync(1, &["b", "c"], ""), "fail a,b", "down a"),
        (corosync(2, &["b", "c"], ""), "fail a", "down a"),
        (corosync(1, &["b"], "two_node: 1"), "fail a", "started b"),
        (
            corosync(1, &["b", "c"], "device {\nnet {\nalgorithm: lms\n}\n}"),
            "fail a,b",
            "started c",
        ),
        (corosync(1, &["b", "c"], ""), "drain a,b", "started c"),
    ] {
        let status = status("online", json!({"vm:101": on("a")}));
        let scratch = Scratch::new(&[("corosync.conf", &text), ("manager_status", &status)]);
        assert_eq!(
            end_of(&scratch.json(&format!("simulate . --event '{event}'")), "vm:101"),
            end,
            "{text}"
        );
    }
}

#[test]
fn a_change_keeps_what_earlier_events_did() {
    let scratch = Scratch::new(&[
        ("ha/resources.cfg", "vm: 101\n\nvm: 102\n".to_owned()),
        ("ha/manager_status", status("online", json!({"vm:101": on("a"), "vm:102": on("b")}))),
        ("new.cfg", "ct: 100\n".to_owned()),
        ("restated.cfg", "vm: 102\n".to_owned()),
    ]);
    let events = "--event 'stop 102' --event 'drain a' --event 'apply new.cfg' --event 'undrain a'";
    let ran = scratch.json(&format!("simulate ha {events}"));
    let ends = ["ct:100", "vm:101", "vm:102"].map(|id| end_of(&ran, id));
    assert_eq!(ends, ["started c", "started a", "stopped b"]);
    let ran = scratch.json(&format!("simulate ha {events} --event 'apply restated.cfg'"));
    assert_eq!(end_of(&ran, "vm:102"), "started b");
}

#[test]
fn what_ha_does_not_manage_is_refused_and_what_does_not_exist_is_an_error() {
    let scratch = Scratch::new(&[
        ("resources.cfg", "vm: 101\n\tstate ignored\n".to_owned()),
        ("rules.cfg", rule("apart", "negative", "vm:101,vm:102")),
    ]);
    let events = "--event 'migrate 101 node2' --event 'start 102' --event 'start 101'";
    let ran = scratch.json(&format!("simulate . --nodes 3 {events}"));
    assert_eq!(outcomes(&ran), ["refused", "refused", "done"]);
    assert_eq!(end_of(&ran, "vm:101"), "started node1");
    for (event, hint) in
        [("fail nod1", "`node1`"), ("stop vm:1011", "`vm:101`"), ("rollout 101", "no `rollout`")]
    {
        let ran = scratch.run(&format!("simulate . --nodes 3 --event '{event}'"));
        assert!(ran.status == 2 && ran.stderr.contains(hint), "{ran:?}");
    }
}

#[test]
fn an_assumed_start_meets_the_rules_where_a_greedy_one_would_not() {
    // In order of their ids, vm:1 and vm:2 would take different nodes and leave vm:3 none.
    let rules = rule("one", "negative", "vm:1,vm:3") + &rule("two", "negative", "vm:2,vm:3");
    let ran = Scratch::new(&[("rules.cfg", rules)]).json("simulate . --nodes 2");
    assert_eq!(ran.status, 0);
    assert_eq!(end_of(&ran, "vm:1"), end_of(&ran, "vm:2"));
}

#[test]
fn a_failure_that_the_manager_mishandles_is_reported_only_for_known_places() {
    let rules = rule("one", "negative", "vm:1,vm:2") + &rule("two", "negative", "vm:1,vm:3");
    let status = status("online", json!({"vm:1": on("a"), "vm:2": on("b"), "vm:3": on("c")}));
    let scratch = Scratch::new(&[("rules.cfg", rules), ("manager_status", status)]);
    assert!(scratch.run("lint .").stdout.contains("losing a leaves vm:1 with nowhere to go"));
    assert_eq!(scratch.json("lint rules.cfg --nodes a,b,c").codes(), [""; 0]);
}

#[test]
fn a_violation_that_failback_holds_in_place_is_said_to_stay() {
    let scratch = Scratch::new(&[
        ("rules.cfg", rule("pair", "positive", "vm:1,vm:2")),
        ("resources.cfg", "vm: 1\n\tfailback 0\n\nvm: 2\n\tfailback 0\n".to_owned()),
        ("manager_status", status("online", json!({"vm:1": on("a"), "vm:2": on("b")}))),
    ]);
    assert!(scratch.run("lint .").stdout.contains("The manager will not fix this"));
}

#[test]
fn a_conflict_that_proxmox_misses_says_what_it_keeps() {
    let chain = [("one", "vm:1,vm:4"), ("two", "vm:2,vm:3"), ("bridge", "vm:3,vm:4")];
    let rules: String = chain.iter().map(|(name, pair)| rule(name, "positive", pair)).collect();
    let scratch = Scratch::new(&[("rules.cfg", rules + &rule("apart", "negative", "vm:1,vm:2"))]);
    let words =
        scratch.run("lint . --nodes 3").stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("so it keeps apart, one, bridge and two"), "{words}");
    assert!(scratch.json("rules . --nodes 3").notes().contains("may act differently"));
}

#[test]
fn a_scheduler_that_lacks_its_input_gets_a_note() {
    let scratch = Scratch::new(&[
        ("resources.cfg", "vm: 101\n"),
        ("datacenter.cfg", "crs: ha=dynamic,ha-auto-rebalance=1\n"),
    ]);
    let notes = scratch.json("simulate . --nodes 3").notes();
    assert!(notes.contains("basic scheduler was used instead"));
    let notes = scratch.json("simulate . --nodes 3 --node-size cpu=8,memory=32Gi").notes();
    assert!(
        notes.contains("static scheduler was used") && notes.contains("size for the guest: vm:101")
    );
}

#[test]
fn a_long_chain_is_merged_and_moves_as_one() {
    let link = |n: u32| rule(&format!("link{n}"), "positive", &format!("vm:{n},vm:{}", n + 1));
    let rules: String = (10_000..12_000).map(link).collect();
    let scratch =
        Scratch::new(&[("rules.cfg", rules + &rule("apart", "negative", "vm:1,vm:10000"))]);
    assert_eq!(
        scratch.json("rules . --nodes 3").json()["rules"].as_array().unwrap().len(),
        2 + 2000
    );
    let ran = scratch.json("simulate . --nodes 3 --event 'fail node2'");
    let ends = ["vm:1", "vm:10000", "vm:12000"].map(|id| end_of(&ran, id));
    assert_eq!(ends, ["started node1", "started node3", "started node3"]);
}

#[test]
fn a_blocked_drain_fails_the_run_only_while_it_lasts() {
    let rule = "node-affinity: pin\n\tresources vm:101\n\tnodes node1\n\tstrict 1\n";
    let scratch = Scratch::new(&[("rules.cfg", rule)]);
    for (then, status) in [("undrain node2", 1), ("undrain node1", 0), ("stop 101", 0)] {
        let command = format!("simulate . --nodes 3 --event 'drain node1' --event '{then}'");
        assert_eq!(scratch.run(&command).status, status, "{then}");
    }
}

#[test]
fn a_node_that_goes_down_in_maintenance_keeps_what_is_stopped_unless_it_is_fenced() {
    let stopped = json!({"node": "a", "state": "stopped"});
    let status = status("online", json!({"vm:101": stopped, "vm:102": on("a")}));
    let pin = "node-affinity: pin\n\tnodes a\n\tresources vm:102\n\tstrict 1\n";
    for (rules, events, end) in [
        ("", "--event 'fail a'", "stopped b"),
        ("", "--event 'drain a' --event 'fail a'", "stopped a"),
        ("", "--event 'drain a' --event 'fail a' --event 'start 101'", "started c"),
        (pin, "--event 'drain a' --event 'fail a'", "stopped b"),
    ] {
        let scratch = Scratch::new(&[("manager_status", &*status), ("rules.cfg", rules)]);
        assert_eq!(
            end_of(&scratch.json(&format!("simulate . {events}")), "vm:101"),
            end,
            "{events}"
        );
    }
}

#[test]
fn a_node_that_is_down_cannot_enter_maintenance() {
    let scratch = Scratch::new(&[("manager_status", status("unknown", json!({})))]);
    let ran = scratch.json("simulate . --event 'drain a' --event 'undrain a' --event 'drain b'");
    assert_eq!(outcomes(&ran), ["refused", "done", "done"]);
}

#[test]
fn an_applied_rule_must_name_what_exists() {
    let pin = |node| format!("node-affinity: pin\n\tnodes {node}\n\tresources vm:101\n");
    let simulate = |change: String| {
        Scratch::new(&[("resources.cfg", "vm: 101\n".to_owned()), ("change.cfg", change)])
            .json("simulate resources.cfg --nodes 3 --event 'apply change.cfg'")
    };
    assert_eq!(outcomes(&simulate(pin("node2"))), ["done"]);
    assert_eq!(outcomes(&simulate(pin("node4"))), ["refused"]);
    assert_eq!(outcomes(&simulate(rule("apart", "negative", "vm:101,vm:102"))), ["refused"]);
    assert_eq!(simulate("crs: ha=static\n".to_owned()).status, 2);
}

#[test]
fn a_restated_resource_keeps_its_size() {
    let node = |name| json!({"name": name, "cpus": 8, "memory": "8GiB"});
    let guest = |id, node, mib| json!({"id": id, "node": node, "memory": mib});
    let guests =
        [guest("vm:101", "a", 4096), guest("vm:102", "b", 2048), guest("vm:103", "c", 1024)];
    let nodes = ["a", "b", "c"].map(node);
    let plan = json!({
        "apiVersion": "ha-rules/v1", "scheduler": "static", "nodes": nodes, "resources": guests,
    });
    let change = json!({"apiVersion": "ha-rules/v1", "resources": [{"id": "vm:101"}]});
    let ran = Scratch::new(&[("plan.json", plan.to_string()), ("change.json", change.to_string())])
        .json("simulate plan.json --event 'apply change.json' --event 'fail c'");
    assert_eq!(end_of(&ran, "vm:103"), "started b");
}

#[test]
fn no_failover_says_which_nodes_are_out_of_use_already() {
    let scratch = Scratch::new(&[
        ("manager_status", status("maintenance", json!({"vm:101": on("b"), "vm:102": on("c")}))),
        ("rules.cfg", rule("apart", "negative", "vm:101,vm:102")),
    ]);
    assert!(scratch.run("lint .").stdout.contains("in maintenance already: a."));
}

#[test]
fn why_promises_no_move_in_the_error_state() {
    let status = status("maintenance", json!({"vm:101": {"node": "a", "state": "error"}}));
    let ran = Scratch::new(&[("manager_status", status)]).run("why 101 .");
    assert!(ran.stdout.contains("Nothing moves it"), "{ran:?}");
}
