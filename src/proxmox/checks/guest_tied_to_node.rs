//! An HA guest that needs something which only some nodes have.

use std::sync::Arc;

use itertools::Itertools;

use super::Run;
use super::shared::MOST_LABELS;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::{Attachment, AttachmentKind, Request, Storage};
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::words;

const RESOURCES: (&str, &str) = ("resources.cfg", "vm: 101\n");

const STORAGE: (&str, &str) = (
    "storage.cfg",
    "\
    lvmthin: local-lvm\n\
    \tcontent images\n\
    \n\
    rbd: ceph\n\
    \tcontent images\n",
);

static DOC: CheckDoc = CheckDoc {
    code: "guest-tied-to-node",
    severity: Severity::Warning,
    summary: "An HA guest has a local disk or device that a node it may move to lacks",
    explanation: "\
        The HA manager chooses a node without looking at a guest's disks or devices. If it \
        recovers the guest to a node that lacks one, the start fails and the guest can end in \
        the `error` state. The check looks at disks on local or restricted storage that are not \
        replicated, at paths on the host, and at PCI and USB devices without a resource mapping.\n\n\
        Move the disk to shared storage or replicate it, use a resource mapping, or hold the \
        guest to the right nodes with a strict node rule.",
    bad: Example {
        flags: "--nodes 3",
        files: &[
            RESOURCES,
            STORAGE,
            (
                "nodes/node1/qemu-server/101.conf",
                "\
                scsi0: local-lvm:vm-101-disk-0,size=32G\n",
            ),
        ],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[
            RESOURCES,
            STORAGE,
            (
                "nodes/node1/qemu-server/101.conf",
                "\
                scsi0: ceph:vm-101-disk-0,size=32G\n",
            ),
        ],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, notes: &mut Notes) -> Vec<Finding> {
    let may_move = |&it: &ResourceId| {
        matches!(cluster.resources[it].request, Some(Request::Started | Request::Stopped))
    };
    let (mut findings, mut storages, mut homeless) = (Vec::new(), Vec::new(), Vec::new());
    for resource in cluster.resource_ids().filter(may_move).filter(|_| !cluster.nodes.is_empty()) {
        let Some(guest) = cluster.declared.guests.get(cluster.resource_name(resource)) else {
            continue;
        };
        storages.extend(guest.attachments.iter().filter_map(|attachment| match &attachment.kind {
            AttachmentKind::Volume { storage, .. } => Some(storage),
            _ => None,
        }));
        match cluster.given_node(resource) {
            Some((home, _)) => {
                findings.extend(finding(cluster, resource, home, &guest.attachments))
            }
            None => homeless.extend((!guest.attachments.is_empty()).then_some(resource)),
        }
    }
    let unknown = words::list(
        storages.into_iter().unique().filter(|it| !cluster.declared.storages.contains_key(*it)),
    );
    if !unknown.is_empty() {
        notes.add(format!("Disks on {unknown} were not checked for being local: add storage.cfg."));
    }
    if !homeless.is_empty() {
        let homeless = cluster.resource_names(homeless);
        notes.add(format!(
            "The disks and devices of {homeless} were not checked: the input gives no node."
        ));
    }
    findings
}

fn finding(
    cluster: &Cluster,
    resource: ResourceId,
    home: NodeId,
    attachments: &[Attachment],
) -> Option<Finding> {
    let (id, node_rule) =
        (cluster.resource_name(resource), cluster.rules.bindings[resource].node_rule);
    let is_allowed =
        |&node: &NodeId| node_rule.is_none_or(|rule| cluster.rules.tiers[rule].admits(node));
    let targets = cluster.node_ids().filter(|&node| node != home).filter(is_allowed).collect_vec();
    let ties = attachments
        .iter()
        .filter(|it| targets.iter().any(|&node| lacks(cluster, node, id, it)))
        .collect_vec();
    let (lacking, fit): (Vec<NodeId>, Vec<NodeId>) =
        targets.iter().partition(|&&node| ties.iter().any(|it| lacks(cluster, node, id, it)));
    if ties.is_empty() {
        return None;
    }
    let keys = words::list(ties.iter().map(|it| &it.key.text));
    let message = format!(
        "HA may move {id} to {} without its {keys}",
        cluster.node_names(lacking.iter().copied())
    );
    let mut finding = Finding::new(&DOC, message).subject(id).detail(
        "Proxmox chooses a node without looking at disks or devices. The start then fails.",
    );
    let mut remedies = Vec::new();
    for tie in ties.iter().take(MOST_LABELS) {
        let (label, remedy) = describe(cluster, tie);
        finding = finding.label(tie.key.span, label);
        remedies.push(remedy);
    }
    let fit = fit.into_iter().chain([home]).sorted().collect_vec();
    let (remedies, fit) = (remedies.into_iter().unique().join("; "), cluster.node_names(fit));
    Some(finding.help(format!("{remedies}; or hold it to {fit} with a strict node rule")))
}

/// Whether a node other than the guest's own is known to lack it.
fn lacks(cluster: &Cluster, node: NodeId, id: &str, attachment: &Attachment) -> bool {
    let AttachmentKind::Volume { storage, replicated } = &attachment.kind else { return true };
    let (declared, node) = (&cluster.declared, cluster.node_name(node));
    let Some(storage) = declared.storages.get(storage) else { return false };
    let replicas = id.split_once(':').and_then(|(_, vmid)| declared.replicas.get(vmid));
    let has_replica = *replicated && replicas.is_some_and(|nodes| nodes.contains(node));
    let has_storage = storage.nodes.as_ref().is_none_or(|nodes| nodes.iter().any(|it| it == node));
    !has_storage || storage.local && !has_replica
}

fn describe(cluster: &Cluster, attachment: &Attachment) -> (String, &'static str) {
    match &attachment.kind {
        AttachmentKind::Device => ("a device of this host".to_owned(), "use a resource mapping"),
        AttachmentKind::HostPath => {
            ("a path on this host".to_owned(), "mark the path `shared=1` if every node has it")
        }
        AttachmentKind::Volume { storage: name, .. } => match cluster.declared.storages.get(name) {
            Some(Storage { local: false, nodes: Some(nodes) }) => (
                format!("{name} is only on {}", words::list(nodes)),
                "offer the storage on more nodes",
            ),
            _ => (
                format!("{name} is local to each node"),
                "replicate the disk or move it to shared storage",
            ),
        },
    }
}
