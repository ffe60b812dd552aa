//! What the pods ask for together, which bounds the number of nodes from both sides.

use itertools::Itertools;

use crate::kube::analysis::{Service, start};
use crate::kube::model::{Amount, Objects, Resources};
use crate::kube::state::{Cluster, PodId, Scheduling};
use crate::sim::Event;
use crate::verify::Question;

const RESOURCES: [&str; 3] = [Resources::CPU, Resources::MEMORY, Resources::PODS];

/// It leaves out DaemonSets, whose pods come with their nodes.
pub struct Demand {
    /// Of the workloads that are judged, in the order of `RESOURCES`.
    requests: [Amount; 3],
    /// The most pods of one such workload that must each have a node of their own.
    kept_apart: usize,
    /// With a node for each pod, old and new, and for each that goes, no more can matter.
    plenty: usize,
}

impl Demand {
    pub fn new(given: &Cluster, question: &Question) -> Self {
        let mut cluster = given.clone();
        cluster.scheduler_mode.scheduling = Scheduling::AlwaysFits;
        start::settle(&mut cluster);
        let cluster = &cluster;
        let pods =
            cluster.pod_ids().filter(|&id| !cluster.pod(id).is_daemon(cluster)).collect_vec();
        let is_judged = |&id: &PodId| {
            let name = || Service::owning(cluster, id).name(cluster);
            cluster.pod(id).workload().is_some()
                && (question.ignored.is_empty() || !question.ignored.contains(&name()))
        };
        // An event may take pods away.
        let judged = pods.iter().copied().filter(|id| question.events.is_empty() && is_judged(id));
        let judged = judged.collect_vec();
        let requested = |name| judged.iter().map(|&id| cluster.class_of(id).usage.get(name)).sum();
        // The pods of a dump need not have been placed by the rules that they carry.
        let made = judged.iter().filter(|&&id| cluster.pod(id).input().is_none());
        let by_class = made.counts_by(|&id| cluster.pod(id).class);
        let apart = by_class.into_iter().filter(|&(class, _)| {
            cluster.class(class).anti_affinity.iter().any(|term| {
                cluster.topology().key(term.key).is_hostname
                    && cluster.pod_index().matches(term.query, class)
            })
        });
        let spreads = pods.iter().flat_map(|&id| &cluster.class_of(id).hard_spread);
        let domains = spreads.map(|spread| spread.min_domains as usize).max().unwrap_or(0);
        let scaled = question.events.iter().map(|event| match event {
            Event::Scale { count, .. } => usize::try_from(*count).unwrap_or(usize::MAX),
            _ => 1,
        });
        let all = scaled.fold(pods.len(), usize::saturating_add);
        Self {
            requests: RESOURCES.map(requested),
            kept_apart: apart.map(|(_, pods)| pods).max().unwrap_or(0),
            plenty: all.saturating_mul(2).max(domains).saturating_add(question.failures.max(1) + 2),
        }
    }

    /// For nodes that are dealt out over so many kinds or zones, of which a pod may use only one.
    pub fn most_nodes(&self, kinds: usize) -> usize {
        self.plenty.saturating_mul(kinds)
    }

    /// Whether some pod is sure to stay pending on these nodes.
    pub fn exceeds(&self, objects: &Objects) -> bool {
        let capacity =
            |name| objects.nodes.iter().map(|it| it.allocatable.get(name)).sum::<Amount>();
        let mut requests = RESOURCES.into_iter().zip(self.requests);
        !objects.has_autoscaler()
            && (objects.nodes.len() < self.kept_apart
                || requests.any(|(name, requested)| requested > capacity(name)))
    }
}
