//! Which Proxmox guest each Kubernetes Node is. A Node that the signs leave in doubt is not joined.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use itertools::Itertools;

use crate::finding::{LayersNote, LayersReason, Notes};
use crate::kube::{KubeNode, Kubernetes};
use crate::meta::Text;
use crate::proxmox::{GuestFacts, Proxmox};

const PROXMOX: &str = "proxmox://";
/// The cloud controller manager puts the cluster's name there, which a host may have too.
const REGION: &str = "topology.kubernetes.io/region";
/// Distributions that write a `providerID` on any machine, so that it names no cloud.
const NO_CLOUD: [&str; 4] = ["k3s://", "rke2://", "k0s://", "talos://"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    ProviderId,
    SystemUuid,
    Name,
}

#[derive(Clone)]
pub struct Guest {
    pub id: String,
    pub migrates_live: bool,
    pub is_in_service: bool,
    is_ready: bool,
}

#[derive(Clone)]
pub struct Guests {
    /// By the name of the Node, in the order of the input.
    pub by_node: IndexMap<Text, Guest>,
    /// A label that gives the right host for every one of those Nodes.
    pub host_label: Option<Text>,
}

struct Joined<'a> {
    node: &'a KubeNode,
    guest: &'a GuestFacts<'a>,
    sign: Sign,
}

type Index<'a> = HashMap<String, Vec<&'a GuestFacts<'a>>>;

struct Directory<'a> {
    by_vmid: Index<'a>,
    by_uuid: Index<'a>,
    /// In lower case.
    by_name: Index<'a>,
    /// The `CLUSTER` of a `providerID` that means the cluster of the input.
    cluster: Option<&'a str>,
}

impl Guests {
    pub fn find(kube: &Kubernetes, proxmox: &Proxmox, notes: &mut Notes) -> Self {
        let facts = proxmox.guests();
        let directory = Directory::new(&facts, kube, proxmox);
        // A stand-in is no machine.
        let nodes = kube.nodes().filter(|node| node.span.is_some());
        let found = nodes.map(|node| (node, directory.guest_of(node))).collect_vec();
        let claimed =
            found.iter().filter_map(|(_, found)| Some(found.as_ref().ok()?.as_ref()?.0.id));
        let claims = claimed.counts();
        let (mut joined, mut others) = (Vec::new(), Vec::new());
        for &(node, found) in &found {
            let reason = match found {
                Err(reason) => reason,
                Ok(Some((guest, _))) if claims[guest.id] > 1 => LayersReason::SharedGuest,
                Ok(Some((guest, _))) if guest.host.is_none() => LayersReason::HostUnknown,
                Ok(Some((guest, _))) if guest.is_stopped && !node.is_down() => {
                    LayersReason::GuestStopped
                }
                Ok(Some((guest, sign))) => {
                    joined.push(Joined { node, guest, sign });
                    continue;
                }
                Ok(None) => {
                    others.push(&node.name);
                    continue;
                }
            };
            notes.not_checked(format_args!("node/{}", node.name), node.span, reason);
        }
        if !joined.is_empty() {
            let by = |sign| joined.iter().filter(|it| it.sign == sign).count();
            notes.add(LayersNote::Joined {
                nodes: kube.nodes().count(),
                by_provider_id: by(Sign::ProviderId),
                by_uuid: by(Sign::SystemUuid),
                by_name: by(Sign::Name),
            });
        }
        notes.about(LayersNote::NotGuests, others);
        let by_node = joined.iter().map(|Joined { node, guest, .. }| {
            let GuestFacts { id, migrates_live, is_in_service, .. } = **guest;
            let (id, is_ready) = (id.to_owned(), !node.is_down());
            (node.name.clone(), Guest { id, migrates_live, is_in_service, is_ready })
        });
        Self { by_node: by_node.collect(), host_label: host_label(&joined, proxmox, notes) }
    }

    pub fn of_nodes_in(&self, kube: &Kubernetes) -> Self {
        let kept = kube.nodes().filter_map(|node| self.by_node.get_key_value(&node.name));
        let by_node = kept.map(|(node, guest)| (node.clone(), guest.clone())).collect();
        Self { by_node, host_label: self.host_label.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.by_node.is_empty()
    }

    /// In the order of the Nodes.
    pub fn ids(&self) -> Vec<&str> {
        self.by_node.values().map(|guest| &guest.id[..]).collect()
    }

    /// A Node that is ready shows that its guest runs.
    pub fn of_ready_nodes(&self) -> impl Iterator<Item = &str> {
        self.by_node.values().filter(|guest| guest.is_ready).map(|guest| &guest.id[..])
    }
}

pub fn note_missing_hosts(kube: &Kubernetes, notes: &mut Notes) {
    let guests = kube.nodes().filter(|node| provider_id(node).starts_with(PROXMOX));
    notes.about(LayersNote::NoProxmoxInput, guests.map(|node| &node.name));
}

fn provider_id(node: &KubeNode) -> &str {
    node.identity.provider_id.as_deref().unwrap_or_default()
}

impl<'a> Directory<'a> {
    fn new(guests: &'a [GuestFacts<'a>], kube: &'a Kubernetes, proxmox: &'a Proxmox) -> Self {
        let index = |key: fn(&GuestFacts<'a>) -> Option<&'a str>| {
            guests.iter().filter_map(|it| Some((key(it)?.to_lowercase(), it))).into_group_map()
        };
        // The cloud controller's name for a cluster need not be its own. Of several, one has to be.
        let named =
            kube.nodes().filter_map(|it| provider_id(it).strip_prefix(PROXMOX)?.rsplit_once('/'));
        let only = named.map(|(cluster, _)| cluster).all_equal_value().ok();
        Self {
            by_vmid: index(|it| Some(it.vmid)),
            by_uuid: index(|it| it.uuid),
            by_name: index(|it| it.name),
            cluster: only.or(proxmox.cluster_name()),
        }
    }

    fn guest_of(
        &self,
        node: &KubeNode,
    ) -> Result<Option<(&'a GuestFacts<'a>, Sign)>, LayersReason> {
        let uuid = node.identity.system_uuid.as_deref();
        let by_uuid = uuid.map_or(Ok(None), |uuid| only(&self.by_uuid, uuid));
        let provider = provider_id(node);
        let (guest, sign) = if let Some(named) = provider.strip_prefix(PROXMOX) {
            let guest = match named.rsplit_once('/') {
                Some((cluster, _)) if Some(cluster) != self.cluster => None,
                Some((_, vmid)) => only(&self.by_vmid, vmid)?,
                None => only(&self.by_uuid, named)?,
            };
            (guest.ok_or(LayersReason::GuestNotListed)?, Sign::ProviderId)
        } else if let Some(guest) = by_uuid? {
            (guest, Sign::SystemUuid)
        } else if (provider.is_empty() || NO_CLOUD.iter().any(|it| provider.starts_with(it)))
            && let Some(guest) = only(&self.by_name, &node.name)?
        {
            (guest, Sign::Name)
        } else {
            return Ok(None);
        };
        match uuid.zip(guest.uuid) {
            Some((own, its)) if !own.eq_ignore_ascii_case(its) => Err(LayersReason::SignsDisagree),
            _ => Ok(Some((guest, sign))),
        }
    }
}

fn only<'a>(index: &Index<'a>, key: &str) -> Result<Option<&'a GuestFacts<'a>>, LayersReason> {
    let guests = index.get(&key.to_lowercase()).into_iter().flatten().copied();
    guests.at_most_one().map_err(|_| LayersReason::SeveralGuests)
}

/// A label whose values are mostly names of hosts is taken to give the host. The guest may have
/// moved since it was set, and its old host may have left the cluster.
fn host_label(joined: &[Joined], proxmox: &Proxmox, notes: &mut Notes) -> Option<Text> {
    let hosts: BTreeSet<_> = proxmox.host_names().collect();
    let keys = joined.iter().flat_map(|it| it.node.labels.iter()).map(|(key, _)| key);
    let mut right = None;
    for key in keys.sorted().dedup().filter(|key| &***key != REGION) {
        let values = joined.iter().filter_map(|it| Some((it, it.node.labels.get(key)?)));
        let naming_hosts = values
            .clone()
            .filter(|&(it, value)| hosts.contains(&**value) && *value != it.node.name);
        if 2 * naming_hosts.count() <= values.clone().count() {
            continue;
        }
        let stale = values.clone().filter_map(|(it, value)| {
            let host = it.guest.host.filter(|&host| host != &**value)?;
            Some(format!("{} (labelled {value}, runs on {host})", it.node.name))
        });
        let stale = stale.collect_vec();
        if stale.is_empty() && values.count() == joined.len() {
            right.get_or_insert(key.clone());
        }
        notes.about(LayersNote::StaleLabel { key: key.to_string() }, stale);
    }
    right
}
