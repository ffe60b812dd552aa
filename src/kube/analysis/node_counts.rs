//! For input without nodes: how many nodes and zones it takes to run, to roll out, and to survive a failure.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::fit::cliques::Cliques;
use super::play::{Service, play};
use super::scenario;
use super::{Analysis, start};
use crate::finding::{KubeLintNote, Notes, Topology};
use crate::kube::controllers;
use crate::kube::model::{HOSTNAME, Objects, ZONE};
use crate::kube::state::{Cluster, NodeId, WorkloadId};
use crate::platform::StandIn;
use crate::sim::{Scenario, Seeded};
use crate::verify::ServiceResult;

/// Up to this many pods the numbers are found by simulation; past it, by counting.
const MOST_PODS: u32 = 300;
/// Zones are tried up to this many.
const MOST_ZONES: usize = 12;

/// The workloads that have pending pods, do not roll out, and do not recover from a failure.
type Troubles = [BTreeSet<WorkloadId>; 3];

pub fn note(analysis: &Analysis, notes: &mut Notes) {
    let sets = || analysis.sets.iter().map(|(_, set)| set);
    if sets().next().is_none() {
        return;
    }
    notes.add(KubeLintNote::NoNodes);
    if analysis.objects.pods.iter().any(|pod| pod.node.is_some()) {
        return;
    }
    let pods = sets().map(|set| set.pods.value).fold(0, u32::saturating_add);
    if pods > MOST_PODS {
        return notes.add(counted(analysis));
    }
    let bound = sets()
        .filter(|set| !set.spec.host_ports.is_empty() || set.rules.iter().any(|rule| rule.hard));
    let least_domains = sets().flat_map(|set| &set.spec.spread).filter_map(|it| it.min_domains);
    let plenty = bound
        .map(|set| 2 * set.pods.value)
        .sum::<u32>()
        .max(least_domains.map(|it| it.value).max().unwrap_or(0));
    let plenty = plenty.min(2 * MOST_PODS) as usize + 2;
    let Some((nodes, mut unhelped)) =
        least(plenty, |nodes| simulate(&analysis.objects, nodes, None))
    else {
        return;
    };
    notes.add(needed(Topology::Node, nodes));
    let by_zone = sets().flat_map(|set| &set.rules).any(|rule| rule.hard && rule.key() == ZONE);
    let in_zones = |zones| simulate(&analysis.objects, zones * nodes[2].max(nodes[1]), Some(zones));

    if by_zone && let Some((zones, more)) = least(MOST_ZONES, in_zones) {
        notes.add(needed(Topology::Zone, zones));
        unhelped.extend(more);
    }
    let names = unhelped.into_iter().map(|id| analysis.settled.workload(id).name());
    notes.about(KubeLintNote::MoreDomainsDoNotHelp, names);
}

fn needed(topology: Topology, [to_run, to_roll_out, to_survive]: [usize; 3]) -> KubeLintNote {
    KubeLintNote::DomainsNeeded { topology, to_run, to_roll_out, to_survive }
}

fn counted(analysis: &Analysis) -> KubeLintNote {
    let cliques = &Cliques::new(analysis);
    let most = |key: &str| {
        let sizes = analysis.sets.iter().flat_map(|(id, set)| {
            let exclusions = cliques.exclusions(id).filter(move |exclusion| exclusion.key() == key);
            exclusions.map(move |exclusion| cliques.alone(id, exclusion, set.pods).needs())
        });
        sizes.max().unwrap_or(1)
    };
    KubeLintNote::DomainsCounted { most_pods: MOST_PODS, nodes: most(HOSTNAME), zones: most(ZONE) }
}

/// For each kind of trouble, the least number with no more of it than `plenty` has, and what that has.
fn least(
    plenty: usize,
    simulate: impl Fn(usize) -> Option<Troubles>,
) -> Option<([usize; 3], BTreeSet<WorkloadId>)> {
    let unhelped = simulate(plenty)?;
    let (mut simulated, numbers) = (FxHashMap::default(), (1..plenty).collect_vec());
    let least = [0, 1, 2].map(|kind| {
        1 + numbers.partition_point(|&number| {
            let troubles = simulated.entry(number).or_insert_with(|| simulate(number));
            troubles
                .as_ref()
                .is_none_or(|it| [0, kind].iter().any(|&at| !it[at].is_subset(&unhelped[at])))
        })
    });
    Some((least, unhelped.into_iter().flatten().collect()))
}

fn simulate(objects: &Objects, nodes: usize, zones: Option<usize>) -> Option<Troubles> {
    let mut objects = objects.clone();
    let names = (1..=nodes).map(|number| format!("node{number}")).collect();
    objects.add_stand_ins(&StandIn { names, zones, size: Vec::new() });
    let (mut cluster, chooser) = (Cluster::new(Arc::new(objects)).ok()?, &mut Seeded::default());
    start::settle(&mut cluster);
    let short: BTreeSet<_> =
        cluster.pending_pods().filter_map(|pod| cluster.pod(pod).workload()).collect();
    let mut lost_in = |scenario: Scenario, cluster: &mut Cluster| {
        let lost = |result: &ServiceResult<Service>| match result.id {
            Service::Workload(id) if result.blocks || result.is_short() => Some(id),
            _ => None,
        };
        play(cluster, &scenario, chooser, |_, all| all.iter().filter_map(lost).collect_vec())
            .unwrap_or_default()
    };
    let rolled = controllers::rollout_subjects(&cluster).into_iter().map(|(_, id)| id);
    let stuck =
        rolled.flat_map(|id| lost_in(scenario::rollout(&cluster, id), &mut cluster)).collect();
    let domains = zones.unwrap_or(nodes);
    let failures =
        (0..domains).map(|first| (first..nodes).step_by(domains).map(NodeId::at).collect_vec());
    let mut stranded = BTreeSet::new();
    for failing in failures {
        if failing
            .iter()
            .flat_map(|&node| &cluster.node(node).pods)
            .any(|&pod| !cluster.pod(pod).is_daemon(&cluster))
        {
            stranded.extend(lost_in(scenario::failure(&cluster, &failing), &mut cluster));
        }
    }
    Some([short, stuck, stranded])
}
