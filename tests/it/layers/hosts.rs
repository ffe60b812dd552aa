//! What events on the hosts do to pods.

use serde_json::{Value, json};

use super::{
    Guest, deployment, finding, grade, guest, list, node, prose, proxmox, running, static_pod,
};
use crate::run::Scratch;

const WEB: &str = "deployment/default/web";

/// `n1`... are guests on these hosts, of three, and each has its host as its zone if `is_labelled`.
fn cluster(hosts: &[&str], is_under_ha: bool, is_labelled: bool, objects: &[Value]) -> Scratch {
    let guests = hosts.iter().enumerate();
    let guests: Vec<_> = guests
        .map(|(at, host)| guest(201 + at, &format!("n{}", at + 1), host, is_under_ha))
        .collect();
    let nodes: Vec<_> =
        guests.iter().map(|it| node(&it.name, if is_labelled { &it.host } else { "a" })).collect();
    let scratch = proxmox(3, &guests);
    scratch.write("kube.json", list(&[&nodes, objects].concat()));
    scratch
}

fn web_on_pve1(is_under_ha: bool) -> Scratch {
    cluster(&["pve1", "pve1", "pve2"], is_under_ha, false, &running("web", &["n1", "n2"]))
}

fn pod_actions(scratch: &Scratch, event: &str) -> Vec<String> {
    let run = scratch.json(&format!("simulate . --event '{event}'")).json();
    let actions = run["steps"][1]["actions"].as_array().unwrap().iter();
    let of_pods = actions.filter(|it| it["id"].as_str().unwrap().starts_with("pod/"));
    of_pods.map(|it| it["action"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn pods_come_back_with_a_guest_that_ha_restarts_and_leave_any_other() {
    assert_eq!(pod_actions(&web_on_pve1(true), "fail pve1"), ["restart", "restart"]);
    assert_eq!(pod_actions(&web_on_pve1(false), "fail pve1"), ["lose", "lose", "bind", "bind"]);
    assert_eq!(pod_actions(&web_on_pve1(false), "stop vm:201"), [""; 0]);
    assert_eq!(pod_actions(&web_on_pve1(true), "stop vm:201"), ["lose", "bind"]);
}

#[test]
fn a_live_migration_disturbs_nothing_but_a_reboot_does() {
    for event in ["drain pve1", "upgrade pve1", "migrate vm:201 pve3"] {
        assert_eq!(pod_actions(&web_on_pve1(true), event), [""; 0], "{event}");
    }
    assert_eq!(pod_actions(&web_on_pve1(true), "reboot pve1"), ["lose", "lose", "bind", "bind"]);
    assert_eq!(pod_actions(&web_on_pve1(false), "upgrade pve1"), ["lose", "lose", "bind", "bind"]);
}

#[test]
fn verify_covers_the_hosts() {
    let verify = |scratch: &Scratch, flags: &str| scratch.json(&format!("verify . {flags}")).json();
    let scratch = web_on_pve1(true);
    assert_eq!(verify(&scratch, "--failures 1")["verdict"], "holds");
    let uptime = verify(&scratch, "--failures 1 --require uptime");
    assert_eq!(uptime["counterexamples"][0]["events"], json!(["fail pve1"]));
    assert_eq!(uptime["counterexamples"][0]["lost"], json!([WEB]));
    let upgrade = verify(&web_on_pve1(false), "--upgrade --require uptime").to_string();
    assert!(upgrade.contains(r#"["upgrade pve1"]"#), "{upgrade}");
    let upgrade = verify(&web_on_pve1(false), "--upgrade");
    let mut examples = upgrade["counterexamples"].as_array().unwrap().iter();
    // Guests outside HA that do not start at boot stay down.
    assert!(examples.any(|it| it["lost"] == json!([WEB])), "{upgrade}");
}

#[test]
fn scenarios_start_from_what_an_event_on_the_hosts_leaves() {
    let verify = web_on_pve1(false).json("verify . --event 'fail pve1' --failures 1").json();
    let examples = verify["counterexamples"].as_array().unwrap();
    assert!(examples.iter().any(|it| it["events"] == json!(["fail pve1", "fail n3"])), "{verify}");
}

#[test]
fn the_control_plane_goes_with_a_host_that_has_most_of_etcd() {
    let etcd = ["n1", "n2", "n3"].map(|node| static_pod("etcd", node));
    for (is_under_ha, expected) in [(true, "interrupted"), (false, "down")] {
        let scratch = cluster(&["pve1", "pve1", "pve2"], is_under_ha, false, &etcd);
        assert_eq!(grade(&scratch.json("impact ."), "control-plane", "host"), expected);
        assert_eq!(
            finding(&scratch.json("lint ."), "replicas-share-a-host")["subjects"],
            json!(["control-plane"])
        );
    }
}

#[test]
fn a_workload_can_depend_on_a_guest() {
    let mut web = running("web", &["n1", "n2"]);
    web[2]["metadata"]["annotations"] = json!({"ha-rules/depends-on": "vm:203"});
    let scratch = cluster(&["pve1", "pve2", "pve3"], false, false, &web);
    assert_eq!(grade(&scratch.json("impact ."), WEB, "host"), "down");
    assert!(prose(&scratch.run("impact .").stdout).contains("cause: vm:203 is down because"));
    let verify = scratch.json("verify . --failures 1 --require available").json();
    assert_eq!(verify["counterexamples"][0]["events"], json!(["fail pve3"]));
}

#[test]
fn the_fix_is_a_spread_where_nodes_are_labelled_with_their_hosts() {
    let fix =
        |scratch: Scratch| finding(&scratch.json("lint ."), "replicas-share-a-host").to_string();
    assert!(fix(web_on_pve1(true)).contains("--affinity negative --resources vm:201,vm:202"));
    assert!(fix(web_on_pve1(false)).contains("ha-manager add vm:201"));
    let mut web = running("web", &["n1", "n2"]);
    web.iter_mut()
        .for_each(|object| object["metadata"]["uid"] = object["metadata"]["name"].clone());
    let labelled = fix(cluster(&["pve1", "pve1", "pve2"], true, true, &web));
    assert!(labelled.contains("topologyKey: topology.kubernetes.io/zone"), "{labelled}");
}

#[test]
fn a_label_that_names_the_wrong_host_is_pointed_out() {
    let scratch = web_on_pve1(true);
    let nodes = [node("n1", "pve1"), node("n2", "pve3"), node("n3", "pve2")];
    scratch.write("kube.json", list(&[&nodes[..], &running("web", &["n1", "n2"])].concat()));
    let lint = scratch.json("lint .");
    assert!(lint.notes().contains("no longer runs: n2 (labelled pve3, runs on pve1)."), "{lint:?}");
    assert!(finding(&lint, "replicas-share-a-host").to_string().contains("ha-manager rules add"));
}

#[test]
fn a_label_is_stale_if_its_host_has_left_the_cluster() {
    let scratch = web_on_pve1(true);
    let nodes = [node("n1", "pve1"), node("n2", "pve9"), node("n3", "pve2")];
    scratch.write("kube.json", list(&nodes));
    assert!(scratch.json("lint .").notes().contains("n2 (labelled pve9, runs on pve1)."));
}

/// Four Nodes, with `web` held to `n1` and `n2`, which are the guests of `pve1`.
fn held_to_pve1(is_under_ha: bool, options: &str) -> Scratch {
    let guests = [1, 1, 2, 3].into_iter().zip(1..).map(|(host, nth)| Guest {
        options: options.to_owned(),
        ..guest(200 + nth, &format!("n{nth}"), &format!("pve{host}"), is_under_ha)
    });
    let guests: Vec<_> = guests.collect();
    let mut web = deployment("web", 2);
    web["spec"]["template"]["spec"]["nodeSelector"] = json!({"topology.kubernetes.io/zone": "a"});
    let objects = [node("n1", "a"), node("n2", "a"), node("n3", "b"), node("n4", "b"), web];
    let scratch = proxmox(3, &guests);
    scratch.write("kube.json", list(&objects));
    scratch
}

#[test]
fn an_upgrade_is_judged_while_the_host_is_off() {
    let verify = held_to_pve1(false, "onboot: 1").json("verify . --upgrade").json();
    let example = &verify["counterexamples"][0];
    assert_eq!(example["events"], json!(["upgrade pve1"]), "{verify}");
    assert_eq!(
        (&example["lost"], &example["losses"][0]["impact"]),
        (&json!([WEB]), &json!("down"))
    );
}

#[test]
fn a_drain_is_judged_for_guests_that_proxmox_judges_only_as_a_service() {
    let scratch = held_to_pve1(true, "memory: 40000");
    scratch.write(".ha-rules.yaml", "services: [{name: kube, members: [201, 202, 203, 204]}]");
    let verify = scratch.json("verify . --drains").json();
    let example = &verify["counterexamples"][0];
    assert_eq!((&example["events"], &example["lost"]), (&json!(["drain pve1"]), &json!([WEB])));
}

#[test]
fn a_ready_node_whose_guest_is_in_the_error_state_is_not_checked() {
    let scratch = web_on_pve1(true);
    let status = json!({"service_status": {"vm:201": {"node": "pve1", "state": "error"}}});
    scratch.write("pve/ha/manager_status", status.to_string());
    assert_eq!(scratch.json("impact .").unchecked(), ["node/n1"]);
}

#[test]
fn size_keeps_a_node_on_a_second_host() {
    let scratch = cluster(&["pve1", "pve1", "pve2", "pve2"], false, false, &[deployment("web", 2)]);
    assert_eq!(scratch.json("size kube.json --failures 1").json()["needed"], 2);
    let ran = scratch.json("size . --failures 1");
    let size = ran.json();
    assert_eq!((ran.status, &size["needed"], &size["proved"]), (0, &json!(3), &json!(true)));
    assert_eq!(size["binds"]["counterexample"]["events"], json!(["fail pve1"]));
}

#[test]
fn size_proves_nothing_of_the_hosts_of_new_nodes() {
    let scratch = cluster(&["pve1", "pve1"], false, false, &[deployment("web", 2)]);
    let ran = scratch.json("size . --failures 1");
    assert_eq!((ran.status, ran.unchecked()), (3, vec!["nodes".to_owned()]));
    assert!(scratch.run("size . --failures 1").stdout.starts_with("Kubernetes: 3 nodes may do"));
    scratch
        .write(".ha-rules.yaml", "pools: [{name: all, select: {topology.kubernetes.io/zone: a}}]");
    assert_eq!(scratch.json("size . --pool all --failures 1").unchecked(), ["pool/all"]);
}

#[test]
fn no_remedy_keeps_so_many_guests_apart_that_a_host_cannot_be_drained() {
    let verify = held_to_pve1(false, "onboot: 1").json("verify . --upgrade").json();
    let remedies = verify["claims"][2]["remedies"].as_array().unwrap();
    assert_eq!(remedies.len(), 1, "{remedies:?}");
    assert!(remedies[0]["change"].as_str().unwrap().ends_with("--resources vm:201,vm:202`"));
}

#[test]
fn diff_shows_what_moving_a_guest_does_if_its_host_fails() {
    let on = |hosts| cluster(hosts, false, false, &running("web", &["n1", "n2"]));
    let (apart, together) = (on(&["pve1", "pve2", "pve3"]), on(&["pve1", "pve1", "pve3"]));
    for (before, after, list, grades, status) in [
        (&apart, &together, "worse", ["ok", "interrupted"], 1),
        (&together, &apart, "better", ["interrupted", "ok"], 0),
    ] {
        let ran = after.json(&format!("diff '{}' .", before.path().display()));
        let json = ran.json();
        let changes = json[list].as_array().unwrap().iter().filter(|it| it["id"] == WEB);
        let changes: Vec<_> =
            changes.map(|it| json!([it["when"], it["before"], it["after"]])).collect();
        assert_eq!(
            (changes, ran.status),
            (vec![json!(["host", grades[0], grades[1]])], status),
            "{ran:?}"
        );
    }
}
