//! Reads a Node.

use super::{Context, containers};
use crate::kube::model::{self, Allocatable, Machine, MachineIdentity, Resources, UNLIMITED};
use crate::meta::{Located, Metadata, Taint};
use crate::source::{Node, Result};

/// How the `providerID` starts on clouds that remove the Node of a dead machine.
const MANAGED_CLOUDS: [&str; 13] = [
    "aws:",
    "azure:",
    "civo:",
    "digitalocean:",
    "exoscale:",
    "gce:",
    "hcloud:",
    "ibm:",
    "linode:",
    "oci:",
    "ocid1.",
    "scaleway:",
    "vultr:",
];

pub fn node(meta: Metadata, root: &Node, context: &mut Context) -> Result<model::Node> {
    let texts = &mut context.texts;
    let text = |path: &[&str]| root.at(path)?.as_str().filter(|it| !it.is_empty()).map(Into::into);
    let mut node = model::Node {
        name: meta.name.name,
        span: Some(meta.span),
        labels: meta.labels,
        live: meta.live,
        machine: machine(root),
        identity: MachineIdentity {
            provider_id: text(&["spec", "providerID"]),
            system_uuid: text(&["status", "nodeInfo", "systemUUID"]),
        },
        cordon: None,
        taints: Vec::new(),
        allocatable: Allocatable::unlimited(),
        room_span: None,
        images: Vec::new(),
    };
    if let Some(spec) = root.field("spec")? {
        node.cordon = Located::optional(spec, "unschedulable", Node::bool)?
            .filter(|flag| flag.value)
            .map(|flag| flag.span);
        node.taints = Located::list(spec, "taints", |taint| Taint::read(taint, texts))?;
    }
    let Some(status) = root.field("status")? else { return Ok(node) };
    if let Some(size) = status.field("allocatable")?.or(status.field("capacity")?) {
        node.allocatable =
            Allocatable { resources: Resources::default(), pods: UNLIMITED, unlisted: 0 };
        node.room_span = Some(size.span());
        for entry in size.entries()? {
            node.allocatable.set(entry.key(), containers::amount(entry)?);
        }
    }
    for image in status.items_of("images")? {
        let size = image.optional("sizeBytes", Node::int::<i64>)?.unwrap_or(0);
        node.images.extend(texts.list(image, "names")?.into_iter().map(|name| (name, size.into())));
    }
    Ok(node)
}

fn machine(root: &Node) -> Machine {
    let text = |path: &[&str]| root.at(path).and_then(Node::as_str).unwrap_or_default();
    let provider = text(&["spec", "providerID"]);
    if text(&["status", "nodeInfo", "kubeletVersion"]).is_empty() {
        Machine::Unreported
    } else if MANAGED_CLOUDS.iter().any(|cloud| provider.starts_with(cloud)) {
        Machine::Cloud
    } else {
        Machine::Own
    }
}
