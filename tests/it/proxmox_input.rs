//! Proxmox's files as people really have them: hand-edited, copied, saved another way or broken.

use serde_json::{Value, json};

use crate::run::Scratch;

const APART: &str = "resource-affinity: apart\n\taffinity negative\n\tresources vm:101,vm:102\n";
const PIN: &str = "node-affinity: pin\n\tnodes node1,node2\n\tresources vm:103\n\tstrict 1\n";

fn rules_of(content: impl AsRef<[u8]>) -> Value {
    Scratch::new(&[("rules.cfg", content)]).json("rules . --nodes 3").json()["rules"].clone()
}

/// The line of each `ignored-by-proxmox` finding.
fn misread_lines(content: impl AsRef<[u8]>) -> Vec<u64> {
    let report = Scratch::new(&[("rules.cfg", content)]).json("lint . --nodes 3").json();
    let findings = report["findings"].as_array().unwrap().iter();
    let misread = findings.filter(|finding| finding["code"] == "ignored-by-proxmox");
    misread.map(|finding| finding["locations"][0]["line"].as_u64().unwrap()).collect()
}

/// What each rule keeps, without where it is written.
fn meaning(rules: &Value) -> Vec<Value> {
    let keys = ["id", "type", "affinity", "resources", "nodes", "strict"];
    rules.as_array().unwrap().iter().map(|rule| keys.map(|key| rule[key].clone()).into()).collect()
}

#[test]
fn faults_of_layout_are_read_as_meant_and_reported_where_proxmox_loses_something() {
    let clean = format!("{APART}\n{PIN}");
    let utf16 = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
    let cases: [(Vec<u8>, &[u64]); 11] = [
        (clean.replace('\n', "\r\n").into(), &[5]),
        (format!("\u{feff}{clean}").into(), &[1]),
        (format!("\u{feff}# rules\n{clean}").into(), &[]),
        (utf16.collect(), &[1]),
        (format!("{APART}{PIN}").into(), &[4]),
        (format!("{APART} \n{PIN}").into(), &[5]),
        (format!("{APART}# next\n{PIN}").into(), &[5]),
        (format!("{APART}\n  {PIN}").into(), &[5]),
        (clean.replace("\tstrict", "strict").into(), &[8]),
        (clean.replace("\tstrict", "\n\tstrict").into(), &[9]),
        (
            format!("\n\n{APART} \n\n# next\n{}", PIN.replace("node-affinity: ", "Node-Affinity:"))
                .into(),
            &[],
        ),
    ];
    for (content, lines) in cases {
        let shown = String::from_utf8_lossy(&content).into_owned();
        assert_eq!(meaning(&rules_of(&content)), meaning(&rules_of(&clean)), "{shown:?}");
        assert_eq!(misread_lines(&content), lines, "{shown:?}");
    }
    assert_eq!(misread_lines(PIN.replace('\n', "\r\n")), [0; 0], "one section loses nothing");
}

#[test]
fn values_are_read_as_proxmox_reads_them() {
    for (line, strict, lines) in [
        ("strict", true, &[][..]),
        ("strict 0", false, &[]),
        ("strict yes", false, &[4]),
        ("strict 1 # licence", false, &[4]),
        ("strict 1\n\tstrict 0", true, &[5]),
        ("strict true\n\tstrict 1", true, &[4]),
    ] {
        let text = PIN.replace("strict 1", line);
        assert_eq!(rules_of(&text)[0]["strict"], strict, "{line}");
        assert_eq!(misread_lines(&text), lines, "{line}");
    }
    let lists =
        PIN.replace("node1,node2", "node1:5; node2 node1:2").replace("vm:103", "vm:103 vm:103,");
    assert_eq!(rules_of(&lists)[0]["nodes"], json!({"node1": 2, "node2": 0}));
    assert_eq!(rules_of(&lists)[0]["resources"], json!(["vm:103"]));
}

#[test]
fn a_void_or_disabled_section_gives_no_rule_and_one_finding() {
    for (text, line) in [
        (format!("{PIN}\tdisable 0\n"), 5),
        (PIN.replace("vm:103", "103"), 3),
        (PIN.replace("node2", "node2:high"), 2),
        (PIN.replace("\tnodes", "\tnodes:"), 2),
        (PIN.replace("\tnodes node1,node2\n", ""), 1),
        (PIN.replace("pin", "p"), 1),
        (PIN.replace("node-affinity", "node-afinity"), 1),
    ] {
        assert_eq!(rules_of(&text), json!([]), "{text}");
        assert_eq!(misread_lines(&text), [line], "{text}");
    }
}

#[test]
fn every_format_gives_the_same_rules() {
    let pvesh = r#"[{"rule": "apart", "type": "resource-affinity", "affinity": "negative", "resources": "vm:102,vm:101"},
        {"rule": "pin", "type": "node-affinity", "nodes": "node1,node2", "resources": "vm:103", "strict": 1},
        {"rule": "off", "type": "node-affinity", "nodes": "node1", "resources": "vm:103", "disable": 1}]"#;
    let plan = "apiVersion: ha-rules/v1\nrules:\n\
        - {id: apart, type: resource-affinity, affinity: negative, resources: [vm:101, vm:102]}\n\
        - {id: pin, type: node-affinity, nodes: [node1, node2], resources: [vm:103], strict: true}\n";
    let state = r#"{"version": 4, "terraform_version": "1.9.0", "resources": [
        {"mode": "managed", "type": "proxmox_harule", "name": "all", "instances": [
          {"index_key": 0, "attributes": {"rule": "apart", "type": "resource-affinity", "affinity": "negative", "resources": ["vm:101", "vm:102"], "nodes": null}},
          {"index_key": 1, "attributes": {"rule": "pin", "type": "node-affinity", "affinity": null, "resources": ["vm:103"], "nodes": {"node1": null, "node2": 0}, "strict": true}}]},
        {"mode": "data", "type": "proxmox_hagroup", "name": "read", "instances": [{"attributes": {}}]}]}"#;
    let expected = meaning(&rules_of(format!("{APART}\n{PIN}")));
    for text in [pvesh, &format!("{{\"data\": {pvesh}}}"), plan, state] {
        let ran = Scratch::new(&[("input", text)]).json("rules input --nodes 3");
        assert_eq!(meaning(&ran.json()["rules"]), expected, "{text}");
    }
}

#[test]
fn a_comment_survives_being_written() {
    let plan = "apiVersion: ha-rules/v1\nrules:\n- {id: pin, type: node-affinity, nodes: [node1], \
        resources: [vm:101], strict: true, comment: \"ha-rules/ignore no-failover: 100% sure\\n\\tdisable 1\"}\n";
    let scratch = Scratch::new(&[("plan.yaml", plan)]);
    scratch.write("rules.cfg", scratch.run("rules plan.yaml --format cfg").stdout);
    assert_eq!(scratch.json("rules rules.cfg").json()["rules"][0]["id"], "pin");
    assert_eq!(scratch.json("lint rules.cfg --nodes 3").codes(), [""; 0]);
}

#[test]
fn bad_input_is_refused_with_its_line_and_cause() {
    let plan = |rest: &str| format!("apiVersion: ha-rules/v1\n{rest}\n");
    for (text, line, cause) in [
        (plan("rule: []"), 2, "did you mean `rules`?"),
        (plan("rules:\n- id: ab\n  tpye: node-affinity"), 4, "did you mean `type`?"),
        (plan("resources: [101]"), 2, "write `vm:101` or `ct:101`"),
        (plan("resources:\n- {id: vm:101, state: stoped}"), 3, "did you mean `stopped`?"),
        (plan("nodes:\n- {name: a, cpus: 4, memory: lots}"), 3, "an amount such as"),
        (plan("nodes:\n- {name: a, cpus: 4}"), 3, "lacks `memory`"),
        ("apiVersion: ha-rules/v2\nnodes: [a]\n".to_owned(), 1, "ha-rules/v1"),
        ("nodelist {\n  node {\n    name: a\n".to_owned(), 2, "never closed"),
        ("nodelist {\n  node {\n    quorum_votes: x\n  }\n}\n".to_owned(), 3, "not a whole number"),
        ("{\"service_status\": {\n\"vm:101\": {\"node\": \"a\"}}}".to_owned(), 2, "lacks `state`"),
    ] {
        let ran = Scratch::new(&[("input", &text)]).run("lint .");
        assert_eq!(ran.status, 2, "{text}");
        assert!(
            ran.stderr.contains(cause) && ran.stderr.contains(&format!("input:{line}")),
            "{ran:?}"
        );
    }
}

#[test]
fn the_number_of_nodes_has_a_limit() {
    let scratch = Scratch::new(&[("rules.cfg", APART)]);
    assert_eq!(scratch.run("rules . --nodes 1000").status, 0);
    assert!(scratch.run("rules . --nodes 1001").stderr.contains("past the limit of 1000"));
}

#[test]
fn other_tools_files_are_not_taken_for_proxmox() {
    let scratch = Scratch::new(&[
        ("vars.yaml", "vm: 101\n"),
        ("values.yaml", "node-affinity:\n  resources: {}\nnodename: a\nversion: 1\n"),
        ("notes.txt", &format!("Add this to rules.cfg:\n\n{APART}")),
        ("404.conf", "server {\n  return 404;\n}\n"),
        ("setup.cfg", "[metadata]\nname: x\n"),
    ]);
    assert_eq!(scratch.run("lint . --nodes 3").status, 2);
}

#[test]
fn an_empty_cluster_is_read() {
    let scratch =
        Scratch::new(&[("rules.cfg", ""), ("resources.cfg", "\n"), ("manager_status", "{}")]);
    assert_eq!(
        scratch.json("simulate . --nodes 3 --event 'fail node1'").json()["units"],
        json!({})
    );
}

#[test]
fn a_guest_is_found_once_through_links_and_copies_and_priv_stays_shut() {
    let guest = "hostpci0: 0000:01:00\n";
    let scratch = Scratch::new(&[
        ("ha/resources.cfg", "vm:101\n"),
        ("nodes/node2/qemu-server/101.conf", guest),
        ("qemu-server/101.conf", guest),
        ("priv/rules.cfg", "resource-affinity: secret\n\taffinity positive\n\tresources vm:1\n"),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("nodes/node2", scratch.path().join("local")).unwrap();
    let ran = scratch.json("lint . --nodes 3");
    assert_eq!(ran.codes(), ["guest-tied-to-node"]);
    let place = &ran.json()["findings"][0]["locations"][0];
    assert_eq!(
        place["file"].as_str().unwrap().replace('\\', "/"),
        "nodes/node2/qemu-server/101.conf"
    );
    assert_eq!(scratch.json("simulate . --nodes 3").json()["units"]["vm:101"]["node"], "node2");
}

#[test]
fn only_what_another_allowed_node_lacks_ties_a_guest() {
    let storage = "lvm: san\n\tshared 1\n\tcontent images\n\nnfs: near\n\tnodes node1,node2\n\nzfspool: tank\n\tpool tank\n";
    let replication = "local: 103-0\n\ttarget node2\n";
    for (line, rules, is_tied) in [
        ("scsi0: san:disk", "", false),
        ("scsi0: plugin:disk", "", false),
        ("scsi0: near:disk", "", true),
        ("scsi0: near:disk", PIN, false),
        ("scsi0: tank:disk", "", true),
        ("scsi0: tank:disk", PIN, false),
        ("scsi0: file=tank:disk,replicate=0", PIN, true),
        ("unused0: tank:disk", "", false),
        ("scsihw: virtio-scsi-pci", "", false),
        ("virtio1: /dev/sdb", "", true),
        ("virtio1: /dev/sdb,shared=1", "", false),
        ("usb0: host=1-2", "", true),
        ("usb0: spice", "", false),
    ] {
        let scratch = Scratch::new(&[
            ("storage.cfg", storage),
            ("replication.cfg", replication),
            ("resources.cfg", "vm: 103\n"),
            ("rules.cfg", rules),
            ("nodes/node1/qemu-server/103.conf", line),
        ]);
        assert_eq!(
            scratch.json("lint . --nodes 3").codes() == ["guest-tied-to-node"],
            is_tied,
            "{line}"
        );
    }
}

fn terraform_plan(values: &str, after_unknown: &str) -> String {
    format!(
        r#"{{"format_version":"1.2","variables":{{"token":{{"value":"hunter2"}}}},"planned_values":{{"root_module":{{"resources":[{{"address":"proxmox_harule.a","mode":"managed","type":"proxmox_harule","values":{values}}}]}}}},"resource_changes":[{{"address":"proxmox_harule.a","change":{{"after_unknown":{after_unknown}}}}}]}}"#
    )
}

#[test]
fn a_value_unknown_until_apply_is_not_checked() {
    let rule = |rest: &str| {
        format!(r#"{{"rule":"ab","type":"resource-affinity","affinity":"negative"{rest}}}"#)
    };
    for (values, unknown) in [
        (rule(""), "{}"),
        (rule(r#","resources":["vm:1",null]"#), "{}"),
        (rule(r#","resources":["vm:1"]"#), r#"{"resources":[false,true]}"#),
    ] {
        let ran = Scratch::new(&[("plan.json", terraform_plan(&values, unknown))])
            .json("lint . --nodes 3");
        assert_eq!(ran.codes(), [""; 0], "{values}");
        assert_eq!(ran.json()["unchecked"][0]["id"], "proxmox_harule.a", "{values}");
    }
}

#[test]
fn no_output_quotes_a_terraform_plan() {
    let lonely =
        r#"{"rule":"ab","type":"resource-affinity","affinity":"negative","resources":["vm:1"]}"#;
    let plan = terraform_plan(lonely, r#"{"id":true}"#);
    let truncated = plan[..plan.find("planned_values").unwrap()].to_owned();
    let truncated = format!("{truncated} proxmox_harule\"");
    for (text, status) in
        [(plan.clone(), 1), (plan.replace("negative", "apart"), 2), (truncated, 2)]
    {
        let scratch = Scratch::new(&[("plan.json", text)]);
        for format in ["", "--format json"] {
            let ran = scratch.run(&format!("lint plan.json {format}"));
            assert_eq!(ran.status, status, "{ran:?}");
            assert!(!(ran.stdout + &ran.stderr).contains("hunter2"));
        }
    }
}

#[test]
fn a_rule_may_be_named_after_a_node() {
    let plan = "apiVersion: ha-rules/v1\nnodes: [gpu1, gpu2, gpu3]\nrules:\n\
                - {id: gpu1, type: node-affinity, resources: [vm:101], nodes: [gpu1]}\n";
    let codes = |plan: &str| Scratch::new(&[("plan.yaml", plan)]).json("lint .").codes();
    assert_eq!(codes(plan), [""; 0]);
    assert_eq!(codes(&plan.replace("gpu3", "gpu3, gpu2")), ["duplicate-definition"]);
}

#[test]
fn a_status_entry_without_a_node_is_passed_over() {
    let status = r#"{"service_status": {"vm:101": {"node": null, "state": "started"}}}"#;
    assert_eq!(Scratch::new(&[("manager_status", status)]).run("simulate . --nodes 3").status, 0);
}

#[test]
fn a_place_outside_the_cluster_gets_a_note() {
    let scratch = Scratch::new(&[("nodes/pve1/qemu-server/101.conf", "cores: 2\n")]);
    assert!(scratch.json("lint . --nodes 3").notes().contains("were ignored: pve1"));
    assert!(!scratch.json("lint . --nodes pve1,pve2").notes().contains("puts guests"));
}

#[test]
fn a_second_cluster_and_unusual_quorum_options_are_not_passed_over_in_silence() {
    let corosync = "nodelist {\nnode {\nname: a\n}\n}\nquorum {\nauto_tie_breaker: 1\n}\n";
    let scratch =
        Scratch::new(&[("lab/corosync.conf", corosync), ("prod/corosync.conf", corosync)]);
    assert_eq!(scratch.json("lint .").codes(), ["duplicate-definition"]);
    assert!(scratch.json("lint lab").notes().contains("auto_tie_breaker"));
}

#[test]
fn a_datacenter_key_in_upper_case_is_discarded() {
    for (line, is_discarded) in
        [("CRS: ha=static", true), ("Ha: shutdown_policy=migrate", true), ("crs: ha=basic", false)]
    {
        let ran = Scratch::new(&[("rules.cfg", APART), ("datacenter.cfg", line)])
            .json("lint . --nodes 3");
        assert_eq!(ran.codes().contains(&"ignored-by-proxmox".to_owned()), is_discarded, "{ran:?}");
    }
}

#[test]
fn an_empty_name_is_not_shown() {
    let scratch = Scratch::new(&[
        ("ha/resources.cfg", "vm: 101\n\tstate started\n"),
        ("nodes/node1/qemu-server/101.conf", "name:\nmemory: 512\ncores: 1\n"),
    ]);
    let ran = scratch.run("impact . --nodes 3 --full");
    assert!(ran.stdout.contains("vm:101") && !ran.stdout.contains("()"), "{ran:?}");
}
