//! In which order the nodes that the input lists are left out, and copied.
//!
//! Nodes are of one kind if they have the same size and taints, and no node selector tells them
//! apart. The kind that is fullest without one of its nodes gets the next copy, and the emptiest
//! loses the next node. Within a kind the zones stay even.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::kube::analysis::start;
use crate::kube::model::{HOSTNAME, Node, POOL, ZONE};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, NodeId, PodId, Usage};
use crate::meta::Text;
use crate::verify::Question;

const CONTROL_PLANE: [&str; 2] =
    ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];
/// The kubelet's default limit, which is all that fills a node of no stated size.
const PODS_PER_NODE: f64 = 110.0;

pub struct ListedNodes {
    pub kinds: usize,
    /// Those of the control plane, which are never left out.
    pub kept: Vec<String>,
    pub leaving: Vec<Text>,
    pub copying: Vec<Text>,
}

#[derive(Clone)]
struct Kind {
    /// How many such nodes the pods on them would fill.
    load: f64,
    /// Some of those pods cannot move to just any zone, so each zone needs its own spare node.
    is_zonal: bool,
    zones: Vec<Zone>,
}

/// The nodes of a kind that share a zone, and every other failure domain.
#[derive(Clone)]
struct Zone {
    size: usize,
    model: NodeId,
    /// The next to be left out is the last.
    removable: Vec<(Attachment, NodeId)>,
}

/// Ordered by which is left out first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Attachment {
    /// It is down or cordoned.
    Unused,
    Ordinary,
    /// A rule or a volume names it.
    Named,
}

impl Kind {
    /// How full it is with one node out, once this zone has `fewer` nodes less.
    fn pressure(&self, zone: &Zone, fewer: usize) -> f64 {
        let (load, nodes) = match self.is_zonal {
            true => (self.load / self.zones.len() as f64, zone.size),
            false => (self.load, self.zones.iter().map(|it| it.size).sum()),
        };
        match nodes.saturating_sub(fewer) {
            0 => load * 1e12,
            1 => load * 1e6,
            nodes => load / (nodes - 1) as f64,
        }
    }
}

impl ListedNodes {
    /// `most` gives the largest number of nodes worth trying, from the number of kinds and zones.
    pub fn new(
        mut cluster: Cluster,
        nodes: &[Arc<Node>],
        question: &Question,
        most: impl Fn(usize) -> usize,
    ) -> Self {
        start::settle(&mut cluster);
        let cluster = &cluster;
        let ids = nodes.iter().filter_map(|node| cluster.node_named(&node.name)).collect_vec();
        let kinds = kinds(cluster, &ids, question);
        let copies = most(kinds.iter().map(|kind| kind.zones.len()).sum()) - ids.len();
        let names =
            |ids: Vec<NodeId>| ids.iter().map(|&id| cluster.node(id).name().clone()).collect();
        let kept = ids.iter().filter(|&&id| is_control_plane(cluster, id));
        Self {
            kinds: kinds.len(),
            kept: kept.map(|&id| cluster.node(id).name().to_string()).collect(),
            leaving: names(leaving(kinds.clone())),
            copying: names(copying(kinds, copies)),
        }
    }
}

fn zones(kinds: &[Kind]) -> impl Iterator<Item = ((usize, usize), &Kind, &Zone)> {
    kinds.iter().enumerate().flat_map(|(at, kind)| {
        kind.zones.iter().enumerate().map(move |(place, zone)| ((at, place), kind, zone))
    })
}

fn leaving(mut kinds: Vec<Kind>) -> Vec<NodeId> {
    let next = || {
        let candidates = zones(&kinds).filter_map(|(at, kind, zone)| {
            let &(attachment, node) = zone.removable.last()?;
            // The bits of a float that is not negative sort like it.
            Some(((attachment, kind.pressure(zone, 1).to_bits(), Reverse((zone.size, node))), at))
        });
        let (_, (kind, zone)) = candidates.min()?;
        let zone = &mut kinds[kind].zones[zone];
        zone.size -= 1;
        zone.removable.pop().map(|(_, node)| node)
    };
    std::iter::from_fn(next).collect()
}

fn copying(mut kinds: Vec<Kind>, copies: usize) -> Vec<NodeId> {
    let next = || {
        let candidates = zones(&kinds)
            .map(|(at, kind, zone)| (Reverse(kind.pressure(zone, 0).to_bits()), zone.size, at));
        let (.., (kind, zone)) = candidates.min()?;
        let zone = &mut kinds[kind].zones[zone];
        zone.size += 1;
        Some(zone.model)
    };
    std::iter::from_fn(next).take(copies).collect()
}

fn kinds(cluster: &Cluster, nodes: &[NodeId], question: &Question) -> Vec<Kind> {
    let classes = cluster.class_ids().map(|id| cluster.class(id)).collect_vec();
    let specs = || classes.iter().map(|class| class.spec());
    let domains = specs().flat_map(|spec| spec.topology_keys()).map(|key| &*key.value);
    let mut domains: BTreeSet<&str> =
        domains.chain(question.domain.as_deref()).chain([ZONE]).collect();
    let selected = specs().flat_map(|spec| spec.node_requirements()).map(|rule| &*rule.key);
    let selected = selected.chain([POOL]).filter(|key| *key != HOSTNAME && !domains.contains(key));
    let selected: BTreeSet<&str> = selected.collect();
    domains.remove(HOSTNAME);
    let values = |keys: &BTreeSet<&str>, id: NodeId| {
        keys.iter().map(|key| cluster.node(id).spec.labels.get(key)).collect_vec()
    };
    let mut groups: IndexMap<_, IndexMap<_, Vec<NodeId>>> = IndexMap::new();
    for &id in nodes {
        let node = cluster.node(id).spec.ready_copy(Text::default());
        let taints = node.taints.iter().map(|taint| taint.value.clone()).collect_vec();
        // Machines of one type report slightly different amounts of memory.
        let size =
            (node.allocatable.resources.cpu, (node.allocatable.resources.memory + (1 << 29)) >> 30);
        let zones = groups.entry((taints, size, values(&selected, id))).or_default();
        zones.entry(values(&domains, id)).or_default().push(id);
    }
    let named = classes.iter().flat_map(|class| {
        let volumes = class.claims.iter().flat_map(|claim| cluster.nodes_singled_out_by(claim));
        let rules = class.nodes.singled_out.iter().chain(class.nodes.only.iter().flatten());
        rules.copied().chain(volumes).filter(|_| !class.admitted_pod.daemon)
    });
    let named: FxHashSet<NodeId> = named.collect();
    let mut pending = cluster.pending_pods().collect_vec();
    let kind = |zones: IndexMap<_, Vec<NodeId>>| {
        let members = || zones.values().flatten().copied();
        let suits = |pod: &mut PodId| {
            let cycle_state = CycleState::new(cluster, PodInfo::new(cluster.pod(*pod).class));
            members().any(|node| cycle_state.filter_alone(node).is_ok())
        };
        let hosted = members().flat_map(|id| &cluster.node(id).pods).copied();
        let pods = hosted.chain(pending.extract_if(.., suits));
        let pods = pods.filter(|&pod| !cluster.pod(pod).is_daemon(cluster)).collect_vec();
        let is_tied = |&pod: &PodId| {
            let class = cluster.class_of(pod);
            !class.claims.is_empty()
                || !class.hard_spread.is_empty()
                || class.spec().node_requirements().any(|rule| domains.contains(&*rule.key))
        };
        Kind {
            load: members().next().map_or(0.0, |model| load(cluster, model, &pods)),
            is_zonal: pods.iter().any(is_tied),
            zones: zones.values().map(|nodes| zone(cluster, nodes, &named)).collect(),
        }
    };
    groups.into_values().map(kind).collect()
}

fn load(cluster: &Cluster, model: NodeId, pods: &[PodId]) -> f64 {
    let mut usage = Usage::default();
    pods.iter().for_each(|&pod| usage.add(&cluster.class_of(pod).usage, 1));
    let room = &cluster.node(model).spec.allocatable.resources;
    let shares = [(usage.requests.cpu, room.cpu), (usage.requests.memory, room.memory)];
    let shares = shares.into_iter().map(|(used, room)| used as f64 / room.max(1) as f64);
    shares.fold(pods.len() as f64 / PODS_PER_NODE, f64::max)
}

fn zone(cluster: &Cluster, nodes: &[NodeId], named: &FxHashSet<NodeId>) -> Zone {
    let attachment = |id: NodeId| match cluster.node(id) {
        _ if named.contains(&id) => Attachment::Named,
        node if node.is_down() || node.conditions.cordoned => Attachment::Unused,
        _ => Attachment::Ordinary,
    };
    let removable = nodes.iter().filter(|&&id| !is_control_plane(cluster, id));
    let removable = removable.map(|&id| (attachment(id), id));
    let workers_first = nodes.iter().copied().min_by_key(|&id| is_control_plane(cluster, id));
    Zone {
        size: nodes.len(),
        model: workers_first.unwrap_or(nodes[0]),
        removable: removable.sorted_by_key(|&(attachment, id)| (Reverse(attachment), id)).collect(),
    }
}

fn is_control_plane(cluster: &Cluster, id: NodeId) -> bool {
    let node = &cluster.node(id).spec;
    CONTROL_PLANE.iter().any(|role| node.labels.get(role).is_some())
        || cluster.objects().control_plane.iter().any(|member| member.node == node.name)
}
