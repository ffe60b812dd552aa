//! A small Proxmox cluster on nodes a, b and c, for tests to vary.

use serde_json::{Value, json};

use crate::run::{Ran, Scratch};

const STORAGE: &str = "dir: local\n\tcontent iso\n\nlvmthin: thin\n\tcontent images\n\n\
    zfspool: tank\n\tcontent images\n\nnfs: nas\n\tcontent images\n\nrbd: ceph\n\tcontent images\n";

/// A running VM under HA: its VMID, node, GiB of memory, and more lines of its configuration.
pub type Guest<'a> = (u32, &'a str, u64, &'a str);

/// Each node has 64 GiB.
pub fn lab(guests: &[Guest]) -> Scratch {
    let scratch = Scratch::new(&[("storage.cfg", STORAGE)]);
    let node = |node| json!({"type": "node", "node": node, "status": "online", "maxcpu": 16, "maxmem": 64_u64 << 30});
    scratch.write("nodes.json", json!(["a", "b", "c"].map(node)).to_string());
    let (mut resources, mut services) = (String::new(), json!({}));
    for (vmid, node, gib, more) in guests {
        resources += &format!("vm: {vmid}\n\n");
        services[format!("vm:{vmid}")] = json!({"node": node, "state": "started"});
        let config = format!("memory: {}\n{more}\n", gib * 1024);
        scratch.write(&format!("nodes/{node}/qemu-server/{vmid}.conf"), config);
    }
    scratch.write("resources.cfg", resources);
    scratch.write("manager_status", json!({"service_status": services}).to_string());
    scratch
}

pub fn simulate(scratch: &Scratch, events: &[&str]) -> Ran {
    let events: String = events.iter().map(|event| format!(" --event '{event}'")).collect();
    scratch.json(&format!("simulate .{events}"))
}

pub fn rule(name: &str, affinity: &str, resources: &str) -> String {
    format!("resource-affinity: {name}\n\taffinity {affinity}\n\tresources {resources}\n\n")
}

/// `started b`
pub fn end_of(ran: &Ran, id: &str) -> String {
    let unit = &ran.json()["units"][id];
    format!("{} {}", unit["state"].as_str().unwrap(), unit["node"].as_str().unwrap_or("-"))
}

pub fn outcomes(ran: &Ran) -> Vec<String> {
    let steps = ran.json()["steps"].as_array().unwrap().clone();
    steps[1..].iter().map(|step| step["outcome"].as_str().unwrap().to_owned()).collect()
}

/// The ids of what was not checked.
pub fn unchecked(ran: &Ran) -> Value {
    ran.json()["unchecked"].as_array().unwrap().iter().map(|it| it["id"].clone()).collect()
}
