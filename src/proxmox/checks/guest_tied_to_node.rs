//! An HA guest that needs something which only some nodes have.

use std::sync::Arc;

use itertools::Itertools;

use super::Run;
use super::shared::MOST_LABELS;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::attachments::{Attached, Presence};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::{Attachment, AttachmentKind, Request};
use crate::proxmox::describe;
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
    summary: "An HA guest has a local disk, ISO image, snippet or device that a node it may move to lacks",
    explanation: "\
        The HA manager chooses a node without looking at a guest's disks or devices. If it \
        recovers the guest to a node that lacks one, the start fails and the guest can end in \
        the `error` state. The check looks at disks on local or restricted storage that are not \
        replicated, at ISO images and snippets on local storage, at paths on the host, and at \
        devices that are passed through or that a resource mapping lacks on some node. It also \
        reports a lock, which stops every migration.\n\n\
        Move the disk to shared storage or replicate it, use a resource mapping, or keep the \
        guest on the right nodes with a strict node rule.",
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

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let may_move = |&it: &ResourceId| {
        matches!(cluster.resources[it].request, Some(Request::Started | Request::Stopped))
    };
    cluster.resource_ids().filter(may_move).filter_map(|it| finding(cluster, it)).collect()
}

fn finding(cluster: &Cluster, resource: ResourceId) -> Option<Finding> {
    let (home, _) = cluster.given_node(resource)?;
    let (attached, name) = (Attached::new(cluster, resource, home), cluster.titled(resource));
    let targets = cluster.admitted(resource).collect_vec();
    let is_lock = |it: &Attachment| matches!(it.kind, AttachmentKind::Lock);
    let lacks = |node, it: &Attachment| attached.presence(it, node) != Presence::There;
    let is_tie = |it: &&Attachment| {
        targets.iter().any(|&node| is_lock(it) && node != home || lacks(node, it))
    };
    let ties = attached.all().iter().filter(is_tie).collect_vec();
    ties.first()?;
    let (lacking, fit): (Vec<NodeId>, Vec<NodeId>) =
        targets.iter().partition(|&&node| ties.iter().any(|it| lacks(node, it)));
    let keys = words::list(ties.iter().filter(|it| !is_lock(it)).map(|it| &it.key.text).unique());
    let message = match cluster.node_names(lacking.iter().copied()) {
        none if none.is_empty() => format!("HA cannot migrate {name} while it is locked"),
        nodes => format!("HA may move {name} to {nodes} without its {keys}"),
    };
    let mut finding = Finding::new(&DOC, message).subject(cluster.resource_name(resource));
    for tie in ties.iter().take(MOST_LABELS) {
        finding = finding.label(tie.key.span, describe::attachment(cluster, tie));
    }
    if targets.iter().any(|&node| node != home && attached.blocks_migration(node, true).is_some()) {
        finding = finding.detail("A migration fails and is tried again, so a drain never ends.");
    }
    let remedies = ties.iter().map(|tie| remedy(cluster, tie)).unique().join("; ");
    if lacking.is_empty() {
        return Some(finding.help(remedies));
    }
    let fit = cluster.node_names(
        fit.into_iter()
            .chain([home].into_iter().filter(|it| !lacking.contains(it)))
            .sorted()
            .dedup(),
    );
    let finding = finding.detail(
        "After a failure, Proxmox chooses a node without looking at disks or devices. The start \
         fails if the node lacks one.",
    );
    Some(finding.help(format!("{remedies}; or keep it on {fit} with a strict node rule")))
}

fn remedy(cluster: &Cluster, attachment: &Attachment) -> &'static str {
    let storage = attachment.storage().and_then(|name| cluster.declared.storages.get(name));
    match attachment.kind {
        AttachmentKind::Lock => {
            "unlock it with `qm unlock` or `pct unlock`, once no task needs the lock"
        }
        AttachmentKind::Device => "use a resource mapping",
        AttachmentKind::Mapped(_) => "add more nodes to the mapping",
        AttachmentKind::HostPath => "mark the path `shared=1` if every node has it",
        _ if storage.is_some_and(|it| !it.local) => "enable the storage on more nodes",
        AttachmentKind::DiscImage { .. } => "eject the ISO image",
        AttachmentKind::Snippet { .. } => "move the snippet to shared storage",
        AttachmentKind::Volume { .. } => "replicate the disk or move it to shared storage",
    }
}
