//! Across layers: the control plane, what depends on what, Proxmox services, and Nodes as guests.

mod control_plane;
mod dependencies;
mod hosts;
mod joining;
mod properties;
mod services;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::run::{Ran, Scratch};

fn list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

fn node(name: &str, zone: &str) -> Value {
    let labels = json!({"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": zone});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}})
}

fn deployment(name: &str, replicas: usize) -> Value {
    let pod = json!({"containers": [{"name": name, "image": name}]});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {
            "replicas": replicas, "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
        },
    })
}

/// A Deployment with a pod on each of these nodes.
fn running(name: &str, nodes: &[&str]) -> Vec<Value> {
    let workload = deployment(name, nodes.len());
    let pods = nodes.iter().enumerate().map(|(nth, node)| {
        let owner = json!({"kind": "ReplicaSet", "name": format!("{name}-1"), "controller": true});
        let mut spec = workload["spec"]["template"]["spec"].clone();
        spec["nodeName"] = json!(node);
        let metadata = json!({
            "name": format!("{name}-1-{nth}"), "labels": {"app": name}, "ownerReferences": [owner],
        });
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    });
    pods.chain([workload.clone()]).collect()
}

fn static_pod(component: &str, node: &str) -> Value {
    let metadata = json!({
        "name": format!("{component}-{node}"), "namespace": "kube-system",
        "ownerReferences": [{"kind": "Node", "name": node, "controller": true}],
    });
    let spec = json!({"nodeName": node, "containers": [{"name": component, "image": component}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

#[derive(Clone)]
struct Guest {
    vmid: usize,
    name: String,
    host: String,
    is_under_ha: bool,
    /// More lines of its configuration.
    options: String,
}

fn guest(vmid: usize, name: &str, host: &str, is_under_ha: bool) -> Guest {
    Guest { vmid, name: name.into(), host: host.into(), is_under_ha, options: String::new() }
}

/// Writes `pve/`, with the nodes `pve1`, `pve2`...
fn proxmox(hosts: usize, guests: &[Guest]) -> Scratch {
    let nodes = (1..=hosts).map(|nth| {
        let node = format!("pve{nth}");
        json!({"type": "node", "node": node, "status": "online", "maxcpu": 8, "maxmem": 1_u64 << 36})
    });
    let listed = guests.iter().map(|it| {
        json!({"type": "qemu", "vmid": it.vmid, "name": it.name, "node": it.host, "status": "running"})
    });
    let managed = guests.iter().filter(|it| it.is_under_ha);
    let scratch = Scratch::new(&[
        ("pve/resources.json", json!(nodes.chain(listed).collect_vec()).to_string()),
        ("pve/ha/resources.cfg", managed.map(|it| format!("vm: {}\n\n", it.vmid)).join("")),
    ]);
    for Guest { vmid, name, host, options, .. } in guests {
        let path = format!("pve/nodes/{host}/qemu-server/{vmid}.conf");
        scratch.write(&path, format!("name: {name}\nmemory: 1024\n{options}"));
    }
    scratch
}

fn grade(ran: &Ran, service: &str, column: &str) -> String {
    let grade = &ran.json()["impact"][service][column];
    grade.as_str().unwrap_or_else(|| panic!("no {column} for {service}: {ran:?}")).to_owned()
}

/// With the wrapping of lines undone.
fn prose(text: &str) -> String {
    text.split_whitespace().join(" ")
}

fn finding(ran: &Ran, code: &str) -> Value {
    let findings = ran.json()["findings"].as_array().unwrap().clone();
    findings
        .into_iter()
        .find(|it| it["code"] == code)
        .unwrap_or_else(|| panic!("no {code}: {ran:?}"))
}
