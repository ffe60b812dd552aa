//! Reboots, upgrades, disarming, rebalancing and changes through the API.

use serde_json::json;

use super::lab::{end_of, lab, outcomes, rule, simulate};

const PIN: &str = "node-affinity: pin\n\tnodes a\n\tresources vm:101\n\tstrict 1\n";

#[test]
fn the_shutdown_policy_decides_where_a_guest_ends() {
    for (policy, events, end, status) in [
        ("conditional", &["reboot a"][..], "started a", 0),
        ("conditional", &["shutdown a"], "started b", 0),
        ("freeze", &["shutdown a"], "freeze a", 1),
        ("freeze", &["shutdown a", "recover a"], "started a", 0),
        ("freeze", &["drain a", "shutdown a"], "started b", 0),
        ("failover", &["reboot a"], "started b", 0),
        ("migrate", &["shutdown a"], "started b", 0),
        ("migrate", &["reboot a"], "started a", 0),
        ("migrate", &["drain a", "reboot a"], "started b", 0),
        // Proxmox discards the line, which leaves `conditional`.
        ("Failover", &["reboot a"], "started a", 0),
    ] {
        let scratch = lab(&[(101, "a", 4, "")]);
        scratch.write("datacenter.cfg", format!("ha: shutdown_policy={policy}\n"));
        let ran = simulate(&scratch, events);
        assert_eq!(
            (end_of(&ran, "vm:101").as_str(), ran.status),
            (end, status),
            "{policy} {events:?}"
        );
    }
}

#[test]
fn a_guest_that_cannot_leave_blocks_a_reboot_and_stops_an_upgrade() {
    let scratch = lab(&[(101, "a", 4, ""), (102, "b", 4, "")]);
    scratch.write("rules.cfg", PIN);
    scratch.write("datacenter.cfg", "ha: shutdown_policy=migrate\n");
    for event in ["reboot a", "shutdown a", "upgrade all"] {
        let ran = simulate(&scratch, &[event]);
        assert_eq!((outcomes(&ran), ran.status), (vec!["blocked".to_owned()], 1), "{event}");
        assert_eq!(end_of(&ran, "vm:101"), "started a");
        assert_eq!(ran.json()["steps"][1]["actions"], json!([]), "{event}");
    }
}

#[test]
fn an_unknown_option_voids_its_whole_line() {
    let scratch = lab(&[(101, "a", 4, "")]);
    scratch.write("datacenter.cfg", "crs: ha=static,ha-rebalance-on-strat=1\n");
    assert_eq!(scratch.json("lint .").codes(), ["ignored-by-proxmox"]);
    assert!(scratch.json("why 101 .").json()["nodes"]["b"]["scores"].get("guests").is_some());
}

#[test]
fn nothing_is_recovered_while_disarmed() {
    let scratch = lab(&[(101, "a", 4, "")]);
    for (events, end, status) in [
        (&["disarm freeze"][..], "freeze a", 0),
        (&["disarm freeze", "fail b,c"], "freeze a", 0),
        (&["disarm ignore", "fail a"], "started a", 1),
        (&["disarm ignore", "fail a", "arm"], "started b", 0),
        (&["disarm freeze", "fail a", "arm"], "freeze a", 1),
        (&["disarm freeze", "fail a", "arm", "recover a"], "started a", 0),
    ] {
        let ran = simulate(&scratch, events);
        assert_eq!((end_of(&ran, "vm:101").as_str(), ran.status), (end, status), "{events:?}");
    }
    assert_eq!(outcomes(&simulate(&scratch, &["disarm ignore", "drain a"])), ["done", "refused"]);
}

#[test]
fn a_manual_move_obeys_node_rules() {
    for (rule, failback, outcome) in [
        ("nodes a\n\tstrict 1", 0, "refused"),
        ("nodes a", 1, "refused"),
        ("nodes a", 0, "done"),
        ("nodes b\n\taffinity negative\n\tstrict 1", 0, "refused"),
        ("nodes c\n\taffinity negative\n\tstrict 1", 1, "done"),
    ] {
        let scratch = lab(&[(101, "a", 4, "")]);
        scratch.write("rules.cfg", format!("node-affinity: pin\n\tresources vm:101\n\t{rule}\n"));
        scratch.write("resources.cfg", format!("vm: 101\n\tfailback {failback}\n"));
        assert_eq!(outcomes(&simulate(&scratch, &["migrate 101 b"])), [outcome], "{rule}");
    }
}

#[test]
fn rebalancing_evens_out_the_load_but_leaves_exempt_guests() {
    let scratch = lab(&[(101, "a", 16, ""), (102, "a", 16, ""), (103, "a", 16, "")]);
    scratch.write("datacenter.cfg", "crs: ha=static,ha-auto-rebalance=1\n");
    let ends = || {
        let ran = simulate(&scratch, &[]);
        ["vm:101", "vm:102", "vm:103"].map(|id| end_of(&ran, id))
    };
    assert_eq!(ends(), ["started b", "started c", "started a"]);
    scratch.write("resources.cfg", "vm: 101\n\tauto-rebalance 0\n\nvm: 102\n\nvm: 103\n");
    assert_eq!(ends(), ["started a", "started b", "started c"]);
    scratch.write(
        "datacenter.cfg",
        "crs: ha=static,ha-auto-rebalance=1,ha-auto-rebalance-threshold=100\n",
    );
    assert_eq!(ends(), ["started a"; 3]);
}

#[test]
fn the_dynamic_scheduler_goes_by_measured_use() {
    let scratch = lab(&[(101, "a", 4, "")]);
    let node = |(node, gib): (_, u64)| json!({"type": "node", "node": node, "status": "online", "maxcpu": 16, "maxmem": 64_u64 << 30, "cpu": 0.1, "mem": gib << 30});
    scratch.write("nodes.json", json!([("a", 8), ("b", 40), ("c", 8)].map(node)).to_string());
    for (scheduler, end) in [("static", "started b"), ("dynamic", "started c")] {
        scratch.write("datacenter.cfg", format!("crs: ha={scheduler}\n"));
        assert_eq!(end_of(&simulate(&scratch, &["fail a"]), "vm:101"), end);
    }
}

#[test]
fn the_api_takes_one_rule_at_a_time() {
    let scratch = lab(&[(101, "a", 4, ""), (102, "a", 4, "")]);
    scratch.write("rules.cfg", rule("pair", "positive", "vm:101,vm:102"));
    let (apart, off) = (
        rule("apart", "negative", "vm:101,vm:102"),
        rule("pair", "positive", "vm:101,vm:102\n\tdisable 1"),
    );
    let apply = |text: String| {
        scratch.write("change.txt", text);
        let files = "rules.cfg resources.cfg manager_status nodes.json";
        outcomes(&scratch.json(&format!("simulate {files} --event 'apply change.txt'")))
    };
    assert_eq!(apply(format!("{apart}{off}")), ["refused"]);
    assert_eq!(apply(format!("{off}{apart}")), ["done"]);
}

#[test]
fn deleting_a_rule_frees_its_resources() {
    let scratch = lab(&[(101, "a", 4, "")]);
    scratch.write("rules.cfg", PIN);
    assert_eq!(end_of(&simulate(&scratch, &["fail a", "delete pin"]), "vm:101"), "started b");
    assert!(simulate(&scratch, &["delete pim"]).stderr.contains("did you mean `pin`?"));
}

#[test]
fn a_group_that_does_not_exist_drops_the_real_rule() {
    let scratch = lab(&[(101, "a", 4, "")]);
    scratch.write("rules.cfg", PIN);
    scratch.write("resources.cfg", "vm: 101\n\tgroup old\n");
    assert_eq!(scratch.json("rules .").json()["dropped"], json!({}));
    assert!(scratch.run("lint .").stdout.contains("it drops pin"));
    scratch.write("groups.cfg", "");
    assert_eq!(scratch.json("rules .").json()["dropped"]["pin"], json!(["multiple-node-rules"]));
}

#[test]
fn the_commands_that_move_guests_back_come_in_an_order_that_works() {
    let scratch = lab(&[(101, "a", 4, ""), (102, "b", 4, "")]);
    scratch.write("rules.cfg", rule("apart", "negative", "vm:101,vm:102"));
    let ran = simulate(&scratch, &["migrate 102 c", "migrate 101 b"]);
    let moved = ran.json()["moved"].as_array().unwrap().clone();
    let commands: Vec<_> = moved.iter().map(|it| it["command"].as_str().unwrap()).collect();
    assert_eq!(commands, ["ha-manager migrate vm:101 a", "ha-manager migrate vm:102 b"]);
    let swapped = simulate(&scratch, &["migrate 102 c", "migrate 101 b", "migrate 102 a"]);
    assert_eq!(swapped.json()["moved"][0]["command"], json!(null));
}
