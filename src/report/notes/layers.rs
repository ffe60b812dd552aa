//! The words for notes about Kubernetes Nodes that are Proxmox guests.

use super::Wording;
use crate::finding::{LayersNote, LayersReason};
use crate::words;

pub fn note(note: &LayersNote) -> String {
    match note {
        LayersNote::Joined { nodes, by_provider_id, by_uuid, by_name } => {
            let signs =
                [(*by_provider_id, "providerID"), (*by_uuid, "systemUUID"), (*by_name, "name")];
            let signs = signs.iter().filter(|(count, _)| *count > 0);
            format!(
                "Joined {} of {} to Proxmox guests: {}",
                by_provider_id + by_uuid + by_name,
                words::count(nodes, "Kubernetes Node"),
                words::list(signs.map(|(count, sign)| format!("{count} by {sign}")))
            )
        }
        LayersNote::NotGuests => {
            "These Nodes match no Proxmox guest, so they fail with no host".into()
        }
        LayersNote::NoProxmoxInput => "These Nodes are Proxmox guests. To see what the failure of \
            a host does to them, add /etc/pve to the input"
            .into(),
        LayersNote::SizedOnHosts => {
            "The number was verified against the Proxmox hosts too. Nodes are \
            left out whatever their host, so another choice of them may need fewer"
                .into()
        }
        LayersNote::StaleLabel { key } => {
            format!("The label {key} names a host on which the Node's guest no longer runs")
        }
    }
}

pub fn reason(reason: &LayersReason) -> Wording {
    const NAME_IT: &str = "give each Node a `providerID` of its own, as in proxmox://CLUSTER/VMID";
    const ADD_GUESTS: &str = "add /etc/pve/nodes of the Proxmox cluster that runs them";
    let (reason, help) = match reason {
        LayersReason::GuestNotListed => {
            ("The `providerID` of these Nodes names a guest that the input lacks", ADD_GUESTS)
        }
        LayersReason::SeveralGuests => ("Several Proxmox guests fit each of these Nodes", NAME_IT),
        LayersReason::SharedGuest => ("Several of these Nodes claim one Proxmox guest", NAME_IT),
        LayersReason::SignsDisagree => (
            "The `systemUUID` of these Nodes does not fit the guest that their `providerID` or name gives",
            "take the dump and the copy of /etc/pve at the same time",
        ),
        LayersReason::HostUnknown => {
            ("The input does not show on which host the guests of these Nodes run", ADD_GUESTS)
        }
        LayersReason::GuestStopped => (
            "These Nodes are ready, but their Proxmox guests do not run",
            "take the dump and the copy of /etc/pve at the same time",
        ),
        LayersReason::HostsOfNewNodes => (
            "The new nodes have no guests yet, so they are assumed to fail with no host",
            "add their Nodes and guests to the input, and run `ha-rules verify`",
        ),
    };
    Wording { reason: reason.to_owned(), help: help.to_owned() }
}
