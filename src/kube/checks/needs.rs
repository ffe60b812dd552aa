//! For input without nodes: how many nodes and zones it takes to run, to roll out, and to lose one.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Context;
use super::context::raise_to_minimum;
use super::crowd::Crowds;
use crate::finding::Notes;
use crate::kube::assumptions::about;
use crate::kube::controllers::{self, events};
use crate::kube::model::{HOSTNAME, Objects, ZONE};
use crate::kube::state::{Cluster, NodeId, WorkloadId};
use crate::kube::verify::trial;
use crate::kube::verify::{Lost, Upset};
use crate::platform::StandIn;
use crate::sim::Seeded;
use crate::words;

/// Up to this many pods the numbers are found by playing; past it, by counting.
const MOST_PODS: u32 = 300;
/// Zones are tried up to this many.
const MOST_ZONES: usize = 12;

/// The workloads that do not run whole, do not roll out, and do not recover from a failure.
type Troubles = [BTreeSet<WorkloadId>; 3];

pub fn note(context: &Context, notes: &mut Notes) {
    let sets = || context.sets.iter().map(|(_, set)| set);
    if sets().next().is_none() {
        return;
    }
    notes.add("The input lists no nodes, so it is not checked whether the pods fit, roll out and fail over. Add a dump of the nodes, or stand-ins with `--nodes 3`.");
    if context.objects.pods.iter().any(|pod| pod.node.is_some()) {
        return;
    }
    let pods = sets().map(|set| set.pods.value).fold(0, u32::saturating_add);
    if pods > MOST_PODS {
        return notes.add(counted(context));
    }
    let bound = sets()
        .filter(|set| !set.spec.host_ports.is_empty() || set.rules.iter().any(|rule| rule.hard));
    let least_domains = sets().flat_map(|set| &set.spec.spread).filter_map(|it| it.min_domains);
    let plenty = bound
        .map(|set| 2 * set.pods.value)
        .sum::<u32>()
        .max(least_domains.map(|it| it.value).max().unwrap_or(0));
    let plenty = plenty.min(2 * MOST_PODS) as usize + 2;
    let Some((nodes, mut hopeless)) = least(plenty, |nodes| play(&context.objects, nodes, None))
    else {
        return;
    };
    notes.add(sentence("node", nodes));
    let by_zone = sets().flat_map(|set| &set.rules).any(|rule| rule.hard && rule.key() == ZONE);
    let in_zones = |zones| play(&context.objects, zones * nodes[2].max(nodes[1]), Some(zones));

    if by_zone && let Some((zones, more)) = least(MOST_ZONES, in_zones) {
        notes.add(sentence("zone", zones));
        hopeless.extend(more);
    }
    let names = hopeless.into_iter().map(|id| context.settled.workload(id).name());
    about(notes, "Those numbers leave out what more nodes or zones did not help", names);
}

fn sentence(noun: &str, [run, roll, lose]: [usize; 3]) -> String {
    let run = words::count(run, noun);
    format!(
        "By their rules alone, whatever their size, the manifests need {run} to run, {roll} to roll out, and {lose} to lose one."
    )
}

fn counted(context: &Context) -> String {
    let crowds = &Crowds::new(context);
    let most = |key: &str| {
        let sizes = context.sets.iter().flat_map(|(id, set)| {
            let barriers = crowds.barriers(id).filter(move |barrier| barrier.key() == key);
            barriers.map(move |barrier| crowds.alone(id, barrier, set.pods).needs())
        });
        sizes.max().unwrap_or(1)
    };
    let (nodes, zones) = (words::count(most(HOSTNAME), "node"), words::count(most(ZONE), "zone"));
    format!(
        "With more than {MOST_PODS} pods, each workload is only counted on its own: the manifests need at least {nodes} in {zones} to run, and one more of each to lose one or to roll out with a surge."
    )
}

/// For each kind of trouble, the least number with no more of it than `plenty` has, and what that has.
fn least(
    plenty: usize,
    play: impl Fn(usize) -> Option<Troubles>,
) -> Option<([usize; 3], BTreeSet<WorkloadId>)> {
    let hopeless = play(plenty)?;
    let (mut played, numbers) = (FxHashMap::default(), (1..plenty).collect_vec());
    let least = [0, 1, 2].map(|kind| {
        1 + numbers.partition_point(|&number| {
            let troubles = played.entry(number).or_insert_with(|| play(number));
            troubles
                .as_ref()
                .is_none_or(|it| [0, kind].iter().any(|&at| !it[at].is_subset(&hopeless[at])))
        })
    });
    Some((least, hopeless.into_iter().flatten().collect()))
}

fn play(objects: &Objects, nodes: usize, zones: Option<usize>) -> Option<Troubles> {
    let mut objects = objects.clone();
    let names = (1..=nodes).map(|number| format!("node{number}")).collect();
    objects.add_stand_ins(&StandIn { names, zones, size: Vec::new() });
    let (mut cluster, chooser) = (Cluster::new(Arc::new(objects)).ok()?, &mut Seeded::default());
    events::start(&mut cluster, chooser);
    raise_to_minimum(&mut cluster);
    let short: BTreeSet<_> =
        cluster.pending_pods().filter_map(|pod| cluster.pod(pod).workload()).collect();
    let mut lost_in = |cluster: &mut Cluster, upset: Upset<'_>| {
        let workload = |lost: &Lost| if let Lost::Workload(id) = lost { Some(*id) } else { None };
        trial(cluster, upset, chooser, |_, lost| lost.iter().filter_map(workload).collect_vec())
    };
    let rolled = controllers::rollout_subjects(&cluster).into_iter().map(|(_, id)| id);
    let stuck = rolled.flat_map(|id| lost_in(&mut cluster, Upset::Rollout(id))).collect();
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
            stranded.extend(lost_in(&mut cluster, Upset::Fail(&failing)));
        }
    }
    Some([short, stuck, stranded])
}
