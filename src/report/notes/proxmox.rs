//! The words for notes about Proxmox.

use super::Wording;
use crate::finding::{ProxmoxNote, ProxmoxReason};

const ADD_NODES: &str = "add /etc/pve/corosync.conf, or pass --nodes";
const ADD_SIZES: &str = "add the output of `pvesh get /cluster/resources --output-format json`";

pub fn note(note: &ProxmoxNote) -> String {
    use ProxmoxNote::*;
    let text = match note {
        ChecksNeedNodes => {
            "Nothing lists the Proxmox nodes, so the checks that need them did not run \
             (too-few-nodes, unsatisfiable, no-failover, unknown-node, avoids-every-node, \
             rule-violated, guest-tied-to-node). Add corosync.conf, or pass --nodes"
        }
        DroppingNeedsNodes => {
            "Nothing lists the Proxmox nodes, so no rule was dropped for too-few-nodes or \
             avoids-every-node. Add corosync.conf, or pass --nodes"
        }
        NodesFlagUnused => {
            "The input lists the Proxmox nodes itself, so --nodes does not apply to them"
        }
        NodesFromFlag => "The Proxmox nodes come from --nodes, and are assumed to be online",
        GuestsOnUnknownNodes => {
            "The input puts guests on nodes that are not in the cluster. These places were ignored"
        }
        NoResourceList => {
            "Without ha/resources.cfg, each resource that is named is assumed to be under HA, with \
             failback on, and started unless it is known to be stopped"
        }
        RulesNameUnmanaged => "The manager skips what a rule names but HA does not manage",
        OneVoteEach => {
            "Without corosync.conf, each node is assumed to have one vote, with no QDevice"
        }
        QuorumWithoutCorosync => {
            "Add corosync.conf to check quorum. Unless there is a QDevice, quorum is lost when any \
             one of these nodes fails"
        }
        EveryStartCovered => {
            "The input does not say which node each guest is on. The verdict covers every start that \
             meets the rules"
        }
        ServicesWithoutProxmox => {
            "The input has no Proxmox files, so these `services` are left out"
        }
        NoSizes => return format!("Memory was not checked. To check it, {ADD_SIZES}"),
        NoGuestConfigs => {
            "Disks and devices were not checked. To check them, add a copy of /etc/pve: \
             `rsync -a --exclude priv --exclude '*.key' root@NODE:/etc/pve/ pve/`"
        }
        Disarmed => "HA is disarmed in the input. Add `--event arm` to see what it does once armed",
        DiscardedLines => {
            "Proxmox will discard or misread some lines. `ha-rules lint` shows them (ignored-by-proxmox)"
        }
        DiscardedLinesNotWritten => {
            "Lines that Proxmox would discard are not written. `ha-rules lint` shows them"
        }
        DroppedRules => "Proxmox drops these rules, and `ha-rules lint` says why",
        GroupsMigrated => {
            "These legacy groups are shown as the rules that Proxmox will migrate them to"
        }
        MigrationTurnsFailbackOff => "The migration also sets `failback 0` in resources.cfg for",
        UnusedGroups => "The migration deletes the groups that no resource uses",
        AppliedFileMisread => {
            "Proxmox would discard or misread lines of an applied file: lint that file"
        }
        ApplyLeavesNodes => {
            "`apply` changes rules and resources only, not the nodes or the scheduler"
        }
        SearchRanOut => {
            "The search ran out of steps before it could tell whether these can be placed"
        }
    };
    text.to_owned()
}

pub fn reason(reason: &ProxmoxReason) -> Wording {
    use ProxmoxReason::*;
    let (reason, help) = match reason {
        NoNodes => ("Nothing lists the Proxmox nodes", ADD_NODES),
        NoRules => (
            "`ha-manager status` and a pvereport hold no HA rules",
            "add /etc/pve/ha/rules.cfg, or an empty file of that name if there are no rules",
        ),
        UnknownUntilApply => (
            "Terraform knows a value only after apply",
            "set each `vm_id` in the configuration, or pass the state after the apply",
        ),
        UnknownGroup => {
            ("The resource names a legacy group that the input lacks", "add /etc/pve/ha/groups.cfg")
        }
        IncompleteMerge => (
            "Proxmox does not join these positive rules into one group, so it may act differently",
            "replace them with one rule; `ha-rules lint` shows it (incomplete-merge)",
        ),
        QuorumOption => (
            "This corosync option is not modelled, so quorum was counted as a plain majority",
            "test it on the cluster; `--allow unchecked` accepts the plain majority",
        ),
        UnknownPlace => {
            ("The input does not say which node the guest is on", "add /etc/pve/ha/manager_status")
        }
        UnknownIfRunning => ("The guest is not under HA, and was assumed to be off", ADD_SIZES),
        MemberAssumedRunning => (
            "The guest is not under HA, and was assumed to run, as a member of a service",
            ADD_SIZES,
        ),
        UnknownDependency => (
            "`depends-on` names these, and the input has no such Proxmox service or running guest",
            "add /etc/pve and `services` in .ha-rules.yaml, or correct the name",
        ),
        DependencyInService => (
            "`depends-on` names these guests, which are judged only with their service",
            "name the service instead",
        ),
        SchedulerNeedsSizes => (
            "The scheduler needs the nodes' sizes, so the basic scheduler was used instead",
            ADD_SIZES,
        ),
        SchedulerNeedsUse => (
            "The dynamic scheduler needs measured use, so the static scheduler was used instead",
            ADD_SIZES,
        ),
        UnknownNodeSize => ("The input gives no memory size for the node", ADD_SIZES),
        UnknownGuestSize => ("The input gives no memory size for the guest", ADD_SIZES),
        NoGuestConfig => (
            "The input lacks the guest's configuration, with its disks and devices",
            "add a copy of /etc/pve/nodes",
        ),
        UnknownStorage => {
            ("The guest uses a storage that the input does not define", "add /etc/pve/storage.cfg")
        }
        UnknownMapping => (
            "The guest uses a resource mapping that the input does not define",
            "add a copy of /etc/pve/mapping",
        ),
        UnknownMonitors => (
            "The guest has a disk on Ceph, and the input lists no monitors",
            "add /etc/pve/ceph.conf",
        ),
        LocalFile => (
            "The guest uses an ISO image or a snippet on local storage, which other nodes may lack",
            "move the file to shared storage, or remove it from the guest",
        ),
    };
    Wording { reason: reason.to_owned(), help: help.to_owned() }
}
