//! `rules.cfg` files, and hosts for Kubernetes Nodes.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;

use super::Input;

fn resources(ids: Range<usize>) -> String {
    ids.map(|id| format!("vm:{}", id + 100)).join(",")
}

fn resource_rule(out: &mut dyn Write, id: usize, affinity: &str, members: &str) -> io::Result<()> {
    writeln!(out, "resource-affinity: rule-{id}\n\taffinity {affinity}\n\tresources {members}\n")
}

/// The three kinds of rule in equal shares, for 32 nodes. Some share a resource with the one before.
pub fn rules(count: usize) -> Input {
    Input::file(format!("rules-{count}.cfg"), move |out, rng| {
        let mut next = 1;
        (0..count).try_for_each(|id| {
            let first = next - usize::from(rng.u8(..5) == 0);
            next = first + rng.usize(2..5);
            let members = resources(first..next);
            if let Some(affinity) = ["positive", "negative"].get(rng.usize(..3)) {
                return resource_rule(out, id, affinity, &members);
            }
            let nodes = rng.choose_multiple(1..=32, 6).into_iter().map(|n| format!("node{n}"));
            let (nodes, strict) = (nodes.format(","), rng.u8(..2));
            writeln!(out, "node-affinity: rule-{id}\n\tnodes {nodes}\n\tresources {members}\n\tstrict {strict}\n")
        })
    })
}

/// Each resource is kept with the next, and the two ends apart.
pub fn chain(length: usize) -> Input {
    Input::file(format!("chain-{length}.cfg"), move |out, _| {
        (1..length)
            .try_for_each(|id| resource_rule(out, id, "positive", &resources(id - 1..id + 1)))?;
        let ends = format!("{},{}", resources(0..1), resources(length - 1..length));
        resource_rule(out, 0, "negative", &ends)
    })
}

/// A folder with `cluster`, which is one JSON List, and a guest for each of its Nodes. The guests are
/// dealt out over the hosts, and those of every other round are outside HA.
pub fn under(cluster: Input, hosts: usize) -> Input {
    let make = move |folder: &Path| {
        fs::create_dir_all(folder)?;
        let list: serde_json::Value = serde_json::from_slice(&fs::read(cluster.make(folder))?)?;
        let nodes =
            list["items"].as_array().into_iter().flatten().filter(|it| it["kind"] == "Node");
        let guests = nodes.enumerate().map(|(at, node)| {
            let (vmid, name, host) = (at + 100, &node["metadata"]["name"], at % hosts);
            let state = ["started", "ignored"][at / hosts % 2];
            format!("- {{id: 'vm:{vmid}', name: {name}, node: pve{host}, state: {state}}}\n")
        });
        let names = (0..hosts).map(|host| format!("pve{host}")).join(", ");
        let plan =
            format!("apiVersion: ha-rules/v1\nnodes: [{names}]\nresources:\n{}", guests.format(""));
        fs::write(folder.join("hosts.yaml"), plan)
    };
    Input::Made { name: format!("on-{hosts}-hosts"), make: Box::new(make) }
}
