//! One node or zone may hold too many members of a quorum system.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Run;
use super::shared::on_given_nodes;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::analysis::{Subject, services};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::Manager;
use crate::proxmox::separation::separate;
use crate::source::Span;
use crate::verify::{Need, ServiceResult};

const CONFIG: (&str, &str) = (
    ".ha-rules.yaml",
    "services:\n  - {name: galera, members: [101, 102, 103], needs: majority}\n",
);
const RESOURCES: (&str, &str) = ("resources.cfg", "vm: 101\n\nvm: 102\n\nvm: 103\n");

static DOC: CheckDoc = CheckDoc {
    code: "quorum-at-risk",
    severity: Severity::Warning,
    summary: "One node or zone may hold so many members of a quorum system that the rest are no majority",
    explanation: "\
        Galera, etcd and the like serve only while a majority of their guests runs. Unless a negative \
        rule keeps them apart, the manager may put two of three on one node, and that one failure stops \
        the system. A guest outside HA counts on the node where it is.\n\n\
        A quorum system is one of the `services` in `.ha-rules.yaml` with `needs: majority`, or a \
        negative rule with `ha-rules/needs majority` in its comment.",
    bad: Example {
        flags: "--nodes 4",
        files: &[
            CONFIG,
            RESOURCES,
            (
                "rules.cfg",
                "\
                resource-affinity: db-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102\n",
            ),
        ],
    },
    good: Example {
        flags: "--nodes 4",
        files: &[
            CONFIG,
            RESOURCES,
            (
                "rules.cfg",
                "\
                resource-affinity: db-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102,vm:103\n",
            ),
        ],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

struct Quorum<'a> {
    id: &'a str,
    span: Span,
    members: &'a [ResourceId],
    needed: usize,
}

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let manager = Manager::new(cluster.clone());
    let services = services(&manager);
    let quorums = services.iter().filter_map(|service| Quorum::new(&manager, service));
    let findings =
        quorums.filter_map(|it| it.on_one_node(cluster).or_else(|| it.in_one_zone(cluster)));
    findings.map(|finding| on_given_nodes(finding, cluster)).collect()
}

impl<'a> Quorum<'a> {
    fn new(manager: &'a Manager, service: &'a ServiceResult<Subject>) -> Option<Self> {
        let (cluster, members) = (manager.cluster(), service.id.members());
        let (need, span) = match service.id {
            Subject::Named(at, _) => (cluster.services[at].need, cluster.services[at].span),
            // A rule that Proxmox drops has its own finding.
            Subject::Rule(rule, _) if cluster.rules.is_in_force(rule) => {
                (service.need, cluster.rules.enabled.get(rule).name.span)
            }
            _ => return None,
        };
        let (id, needed) = (service.id.name(manager), service.needed() as usize);
        (need == Need::Majority && members.len() > 1).then_some(Self { id, span, members, needed })
    }

    fn spare(&self) -> usize {
        self.members.len().saturating_sub(self.needed)
    }

    /// Members that the rules let onto these nodes all at once, if they are too many.
    fn held(&self, cluster: &Cluster, nodes: &[NodeId]) -> Option<Vec<ResourceId>> {
        let mut placed = FxHashMap::<ResourceId, NodeId>::default();
        let partners = |member| cluster.rules.negative_partners(member).map(|(_, partner)| partner);
        let is_managed = |member: ResourceId| cluster.resources[member].is_managed();
        for &member in self.members.iter().sorted_by_cached_key(|&&it| partners(it).count()) {
            let taken =
                partners(member).filter(|&it| is_managed(it)).filter_map(|it| placed.get(&it));
            let taken = taken.copied().collect_vec();
            let node = match is_managed(member) {
                true => {
                    cluster.admitted(member).find(|it| nodes.contains(it) && !taken.contains(it))
                }
                false => cluster.given_node(member).map(|it| it.0).filter(|it| nodes.contains(it)),
            };
            placed.extend(node.map(|node| (member, node)));
        }
        (placed.len() > self.spare()).then(|| placed.into_keys().sorted().collect())
    }

    fn finding(&self, cluster: &Cluster, noun: &str, place: &str, held: &[ResourceId]) -> Finding {
        let (id, members, needed) = (self.id, self.members.len(), self.needed);
        let message = format!(
            "one {noun} may hold {} of the {members} members of {id}, which needs {needed} to serve",
            held.len()
        );
        let names = cluster.resource_names(held.iter().copied());
        Finding::new(&DOC, message)
            .subject(id)
            .label(self.span, "needs a majority")
            .detail(format!("No rule keeps {names} from running together {place}."))
    }

    fn on_one_node(&self, cluster: &Arc<Cluster>) -> Option<Finding> {
        let held = cluster.node_ids().filter_map(|node| Some((node, self.held(cluster, &[node])?)));
        let (node, held) = held.min_by_key(|(_, held)| std::cmp::Reverse(held.len()))?;
        let finding =
            self.finding(cluster, "node", &format!("on {}", cluster.node_name(node)), &held);
        if self.spare() == 0 {
            return Some(finding.help("add members: it cannot lose even one"));
        }
        let fewest_nodes = self.members.len().div_ceil(self.spare());
        if cluster.nodes.len() < fewest_nodes {
            return Some(finding.help(format!("spread them over at least {fewest_nodes} nodes")));
        }
        let is_fixed =
            |changed: &Cluster| changed.node_ids().all(|it| self.held(changed, &[it]).is_none());
        let name = self.id.rsplit('/').next().unwrap_or(self.id);
        Some(match separate(cluster, name, self.members).filter(|it| is_fixed(&it.cluster)) {
            Some(separation) => finding.help(separation.text).with_fix(separation.fix),
            None => finding.help(
                "move them to different nodes, and keep those under HA apart with a negative rule",
            ),
        })
    }

    fn in_one_zone(&self, cluster: &Cluster) -> Option<Finding> {
        let zoned =
            cluster.node_ids().filter_map(|it| Some((cluster.nodes[it].zone.as_ref()?, it)));
        let zones = Some(zoned.into_group_map()).filter(|zones| zones.len() > 1)?;
        let mut zones = zones.into_iter().sorted();
        let (zone, held) =
            zones.find_map(|(zone, nodes)| Some((zone, self.held(cluster, &nodes)?)))?;
        let help = "use at least three zones, and hold each member to one with a strict node rule";
        Some(self.finding(cluster, "zone", &format!("in {zone}"), &held).help(help))
    }
}
