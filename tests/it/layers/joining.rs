//! Which guest a Node is.

use serde_json::{Value, json};

use super::{Guest, deployment, guest, list, node, proxmox};
use crate::run::Ran;

const UUID: &str = "0f8fad5b-d9cb-469f-a165-70867728950e";

fn machine(name: &str, provider_id: &str, system_uuid: &str) -> Value {
    let mut node = node(name, "a");
    node["spec"] = json!({"providerID": provider_id});
    node["status"] = json!({"nodeInfo": {"systemUUID": system_uuid}});
    node
}

fn simulate(nodes: &[Value]) -> Ran {
    let with_uuid =
        Guest { options: format!("smbios1: uuid={UUID}\n"), ..guest(201, "one", "pve1", true) };
    let twins = [guest(203, "twin", "pve3", true), guest(204, "twin", "pve3", true)];
    let scratch = proxmox(3, &[&[with_uuid, guest(202, "two", "pve2", true)], &twins[..]].concat());
    scratch.write("kube.json", list(&[nodes, &[deployment("web", 1)]].concat()));
    scratch.json("simulate .")
}

#[test]
fn each_sign_finds_the_guest() {
    for (name, provider_id, uuid, sign) in [
        ("n", "proxmox://lab/201", "", "providerID"),
        ("two", &format!("proxmox://{UUID}"), "", "providerID"),
        ("two", "", &UUID.to_uppercase(), "systemUUID"),
        ("one", "", "", "name"),
        ("one", "k3s://one", "", "name"),
    ] {
        let ran = simulate(&[machine(name, provider_id, uuid)]);
        assert_eq!(ran.json()["nodes"][name]["host"], "pve1", "{provider_id} {uuid}");
        let joined = format!("Joined 1 of 1 Kubernetes Node to Proxmox guests: 1 by {sign}.");
        assert!(ran.notes().contains(&joined), "{ran:?}");
    }
}

#[test]
fn a_node_of_another_cloud_is_no_guest() {
    let ran = simulate(&[machine("one", "aws:///eu-west-1a/i-0abc", "")]);
    assert_eq!((&ran.json()["nodes"]["one"]["host"], ran.unchecked().len()), (&Value::Null, 0));
}

#[test]
fn a_node_in_doubt_is_unchecked_and_not_joined() {
    let other = "1b4e28ba-2fa1-11d2-883f-0016d3cca427";
    for nodes in [
        vec![machine("n", "proxmox://lab/202", ""), machine("two", "", "")],
        vec![machine("twin", "", "")],
        vec![machine("one", "proxmox://lab/999", "")],
        vec![machine("one", "", other)],
        vec![machine("a", "proxmox://east/201", ""), machine("b", "proxmox://west/202", "")],
    ] {
        let ran = simulate(&nodes);
        let names: Vec<_> =
            nodes.iter().map(|it| it["metadata"]["name"].as_str().unwrap()).collect();
        assert_eq!(
            ran.unchecked(),
            names.iter().map(|it| format!("node/{it}")).collect::<Vec<_>>()
        );
        assert!(names.iter().all(|name| ran.json()["nodes"][name]["host"].is_null()), "{ran:?}");
    }
}
