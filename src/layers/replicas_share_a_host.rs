//! `replicas-share-a-host`: pods on different Nodes, which are guests of one Proxmox node.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::hosts::Hosts;
use super::remedy::{self, Change, Input, settled_replicas};
use crate::finding::{CheckDoc, Example, Finding, Severity};
use crate::kube::Replicas;
use crate::verify::Proposal;
use crate::words;

/// Trying a fix builds a cluster anew, so only this many findings get one.
const MOST_FIXED: usize = 32;

const CLUSTER: (&str, &str) = (
    "cluster.yaml",
    "\
apiVersion: v1
kind: Node
metadata: {name: k8s-1, labels: {kubernetes.io/hostname: k8s-1}}
---
apiVersion: v1
kind: Node
metadata: {name: k8s-2, labels: {kubernetes.io/hostname: k8s-2}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web}]
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: DoNotSchedule
        nodeTaintsPolicy: Honor
        labelSelector: {matchLabels: {app: web}}
",
);
const GUESTS: (&str, &str) = (
    "proxmox.yaml",
    "\
apiVersion: ha-rules/v1
nodes: [pve1, pve2, pve3]
resources:
- {id: 'ct:100', name: dns, node: pve3}
- {id: 'vm:201', name: k8s-1, node: pve1}
- {id: 'vm:202', name: k8s-2, node: pve1}
",
);
const BAD_RULES: (&str, &str) =
    ("rules.cfg", "node-affinity: dns\n\tnodes pve3\n\tresources ct:100\n");
const GOOD_RULES: (&str, &str) = (
    "rules.cfg",
    "\
    node-affinity: dns\n\tnodes pve3\n\tresources ct:100\n\n\
    resource-affinity: keep-apart-201-202\n\taffinity negative\n\tresources vm:201,vm:202\n",
);

pub static DOC: CheckDoc = CheckDoc {
    code: "replicas-share-a-host",
    severity: Severity::Warning,
    summary: "A service's pods are on several Nodes, but too many of those are guests of one Proxmox node",
    explanation: "\
        Kubernetes spreads pods over Nodes, and does not know that several Nodes are guests of one \
        host. When that host fails they all stop, and the service is out until HA has restarted \
        the guests. Guests outside HA stay down.\n\n\
        Keep the guests apart with a negative rule. If the Nodes have a label that names their host, \
        as the Proxmox cloud controller manager sets it, spread the pods over that label instead: \
        that also holds when the pods move to other Nodes.",
    bad: Example { flags: "", files: &[CLUSTER, GUESTS, BAD_RULES] },
    good: Example { flags: "", files: &[CLUSTER, GUESTS, GOOD_RULES] },
};

/// A host whose failure takes a service below its need.
struct Crowded<'a> {
    host: &'a str,
    /// The Node of each pod on that host.
    nodes: Vec<&'a str>,
}

impl Crowded<'_> {
    /// Pods on a single Node are at risk on any host.
    fn is_shared(&self) -> bool {
        !self.nodes.iter().all_equal()
    }
}

pub fn run(input: Input) -> Vec<Finding> {
    let services = settled_replicas(input.kube, 0);
    let found = services.iter().filter_map(|replicas| {
        let shared = crowded(input.hosts, replicas).find(Crowded::is_shared)?;
        Some((replicas, shared))
    });
    let found = found.unique_by(|(replicas, _)| &replicas.ids);
    let findings = found.enumerate().map(|(nth, (replicas, shared))| {
        let finding = finding(input.hosts, replicas, &shared);
        match (nth < MOST_FIXED).then(|| verified_fix(input, &services, replicas)).flatten() {
            Some(proposal) => finding.with_fix(proposal.change.fix().cloned()).help(proposal.text),
            None => {
                finding.help("move these guests to different hosts, or the pods to other Nodes")
            }
        }
    });
    findings.collect()
}

fn crowded<'a>(hosts: &'a Hosts, replicas: &'a Replicas) -> impl Iterator<Item = Crowded<'a>> {
    let spare = replicas.nodes.len().checked_sub(replicas.needed);
    let nodes = replicas.nodes.iter().flatten();
    let by_host = nodes.filter_map(|node| Some((hosts.host_of(node)?, &**node))).into_group_map();
    let too_many =
        by_host.into_iter().filter(move |(_, nodes)| spare.is_some_and(|it| nodes.len() > it));
    too_many.sorted().map(|(host, nodes)| Crowded { host, nodes })
}

fn finding(hosts: &Hosts, replicas: &Replicas, Crowded { host, nodes }: &Crowded) -> Finding {
    let (all, noun) = (replicas.nodes.len(), replicas.noun);
    let pods = match nodes.len() {
        2 if all == 2 => format!("both {noun}s"),
        count if count == all => format!("all {all} {noun}s"),
        count => format!("{count} of the {all} {noun}s"),
    };
    let message = format!("{pods} of {} run on guests of {host}", words::list(&replicas.ids));
    let guests = nodes
        .iter()
        .sorted()
        .dedup()
        .filter_map(|&node| Some(format!("{node} ({})", hosts.guests.by_node.get(node)?.id)));
    let finding = Finding::new(&DOC, message)
        .subjects(&replicas.ids)
        .label(replicas.span, format!("it needs {} to serve", words::count(replicas.needed, noun)))
        .detail(format!("If {host} fails, these Nodes fail together: {}.", words::list(guests)));
    match replicas.is_simulated {
        true => finding
            .detail("The input does not show where the pods run: the scheduler may place them so."),
        false => finding,
    }
}

/// The first change after which no host's failure takes the service below its need, nor any other
/// that was safe.
fn verified_fix(input: Input, all: &[Replicas], replicas: &Replicas) -> Option<Proposal<Change>> {
    let at_risk = |hosts: &Hosts, all: &[Replicas]| -> BTreeSet<_> {
        let at_risk = all.iter().filter(|it| crowded(hosts, it).any(|it| it.is_shared()));
        at_risk.map(|it| it.ids.clone()).collect()
    };
    let pods = |all: &[Replicas]| all.iter().map(|it| it.nodes.len()).sum::<usize>();
    let before = at_risk(input.hosts, all);
    let rules = remedy::separations(input, replicas).filter_map(|it| remedy::separate(input, it));
    remedy::spread(input, replicas).into_iter().chain(rules).find(|proposal| {
        let Some((kube, hosts)) = remedy::apply(input, &[&proposal.change]) else { return false };
        let moved = matches!(proposal.change, Change::Kube(_)).then(|| settled_replicas(&kube, 0));
        let after = moved.as_deref().unwrap_or(all);
        let mut own = after.iter().filter(|it| it.ids == replicas.ids);
        own.all(|it| crowded(&hosts, it).next().is_none())
            && pods(after) >= pods(all)
            && at_risk(&hosts, after).is_subset(&before)
    })
}
