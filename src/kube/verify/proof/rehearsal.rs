//! Learns what the controllers will ask for, by running them with a scheduler that places
//! everything. As long as the real one finds a node for each pod, they ask for just the same.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::flock::{Flock, FlockId, Flocks, Stir, tidy};
use crate::kube::controllers::events;
use crate::kube::model::{Controller, Strategy};
use crate::kube::scheduler::SAMPLING_FROM;
use crate::kube::state::Scheduling;
use crate::kube::state::{Change, ClassId, Cluster, Place, PodId, Removal, WorkloadId};
use crate::kube::verify::Upset;
use crate::kube::verify::trial::trial;
use crate::kube::verify::trial::unplaced;
use crate::sim::Seeded;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kin {
    Workload(WorkloadId),
    Alone { class: ClassId, is_pinned: bool },
}

impl Kin {
    fn of(cluster: &Cluster, pod: PodId) -> Self {
        let pod = cluster.pod(pod);
        let is_pinned = pod.pinned.is_some();
        pod.workload().map_or(Kin::Alone { class: pod.class, is_pinned }, Kin::Workload)
    }
}

type Table = IndexMap<Kin, Flock, FxBuildHasher>;

/// `None` if the input would not settle whole even so.
pub fn flocks(given: &Cluster, rollouts: &[WorkloadId]) -> Option<Flocks> {
    let mut cluster = given.clone();
    cluster.scheduler_mode.scheduling = Scheduling::AlwaysFits;
    if cluster.is_as_given() {
        events::start(&mut cluster, &mut Seeded(0));
    } else {
        cluster.forget_journal();
    }
    if !unplaced(&cluster).is_empty() {
        return None;
    }
    let mut table = settling(given, &cluster);
    for flock in table.values_mut() {
        note_replacements(&mut cluster, flock);
    }
    let rollouts = rollouts.iter().filter_map(|&id| {
        let stirs = trial(&mut cluster, Upset::Rollout(id), &mut Seeded(0), |after, lost| {
            lost.is_empty().then(|| rollout(after, &mut table))
        });
        Some((id, stirs?))
    });
    let rollouts = rollouts.collect();
    let has_nominees = given.nominees().next().is_some();
    let heeds_scores = given.scheduler_mode.scheduling == Scheduling::Faithful
        && given.node_slots() < SAMPLING_FROM;
    let flocks = Flocks::index(cluster, table.into_values().collect());
    Some(Flocks { has_nominees, heeds_scores, rollouts, ..flocks })
}

fn settling(given: &Cluster, settled: &Cluster) -> Table {
    let mut table = Table::default();
    for id in settled.workload_ids() {
        let is_pinned = settled.workload(id).spec.is_daemon_set();
        table
            .insert(Kin::Workload(id), Flock { workload: Some(id), is_pinned, ..Flock::default() });
    }
    // These go before anything is scheduled, however ties fall.
    let is_doomed =
        |change| matches!(change, Change::Removed(Removal::Deleted | Removal::Tainted, _));
    let doomed = settled.journal().iter().filter(|(_, change)| is_doomed(*change));
    let doomed: FxHashSet<_> = doomed.map(|&(pod, _)| pod).collect();
    let existing = given.pod_ids().filter(|pod| !doomed.contains(pod)).map(|pod| (pod, None));
    let changes = settled.journal().iter().filter(|(pod, _)| !doomed.contains(pod));
    let mut elsewhere = FxHashMap::<Kin, u32>::default();
    for (id, change) in existing.chain(changes.map(|&(pod, change)| (pod, Some(change)))) {
        let (pod, kin) = (settled.pod(id), Kin::of(settled, id));
        let flock = table.entry(kin).or_default();
        flock.is_pinned |= pod.pinned.is_some();
        let place = match change {
            None => given.pod(id).place,
            Some(Change::Created) => Place::Pending,
            Some(Change::Removed(..)) => {
                (flock.size, flock.is_restless) = (flock.size - 1, true);
                continue;
            }
            Some(_) => continue,
        };
        flock.size += 1;
        flock.settling.pods = flock.settling.pods.max(flock.size);
        flock.classes.push(pod.class);
        match place {
            Place::On(node) => flock.anchored.push((node, pod.class)),
            Place::Pending => {
                flock.settling.classes.push(pod.class);
                flock.settling.sites.extend(pod.pinned);
            }
            Place::Elsewhere | Place::Gone => *elsewhere.entry(kin).or_default() += 1,
        }
        flock.lasting.extend((pod.place != Place::Gone).then_some(pod.class));
    }
    for (kin, flock) in &mut table {
        let mut placed = flock.anchored.len() as u32 + elsewhere.get(kin).copied().unwrap_or(0);
        if flock.is_restless {
            // Which of a revision's pods go is a tie.
            let lives = |class: &&ClassId| lives_on(settled, flock.workload, **class);
            flock.lasting.extend(flock.classes.iter().filter(lives).copied().collect_vec());
            flock.settling.surges = surges(settled, flock.workload);
        }
        if flock.is_pinned {
            placed = u32::MAX;
        } else if flock.is_restless {
            (flock.anchored, placed) = (Vec::new(), 0);
        }
        flock.loose = flock.size.saturating_sub(placed);
        flock.settling.pods = flock.settling.pods.saturating_sub(placed);
    }
    table
}

/// Whether pods of this class may be of a revision that the settled workload still has.
fn lives_on(settled: &Cluster, workload: Option<WorkloadId>, class: ClassId) -> bool {
    let Some(state) = workload.map(|id| settled.workload(id)) else { return true };
    let labels = &settled.class(class).admitted_pod.labels;
    let hash = state.revision_label().and_then(|key| labels.get(key));
    hash.is_none_or(|hash| state.revisions().any(|revision| revision.hash == *hash))
}

fn surges(cluster: &Cluster, workload: Option<WorkloadId>) -> bool {
    workload.is_some_and(|id| match &cluster.workload(id).spec.controller {
        Controller::DaemonSet { strategy } => matches!(&strategy.value,
            Strategy::Rolling(rolling) if rolling.max_surge.is_some_and(|surge| !surge.is_zero())),
        _ => false,
    })
}

fn note_replacements(cluster: &mut Cluster, flock: &mut Flock) {
    let Some(id) = flock.workload.filter(|_| !flock.is_pinned && flock.size > 0) else { return };
    let state = cluster.workload(id).clone();
    let ordinals = match &state.spec.controller {
        Controller::StatefulSet(set) => {
            (set.first_ordinal..set.first_ordinal + state.replicas).map(Some).collect()
        }
        _ => vec![None],
    };
    for (revision, ordinal) in state.revisions().cartesian_product(ordinals) {
        flock.replacements.push(cluster.revision_class(id, revision, ordinal));
    }
    flock.lasting.extend(&flock.replacements);
    flock.classes.extend(&flock.replacements);
}

/// What the rollout that has just been played did to each flock.
fn rollout(after: &Cluster, table: &mut Table) -> Vec<(FlockId, Stir)> {
    let mut stirs = IndexMap::<FlockId, (u32, Stir)>::new();
    for &(id, change) in after.journal() {
        let Some((at, _, flock)) = table.get_full_mut(&Kin::of(after, id)) else { continue };
        let (pods, stir) = stirs.entry(at).or_insert_with(|| {
            let surges = surges(after, flock.workload);
            (flock.size, Stir { pods: flock.size, surges, ..Stir::default() })
        });
        match change {
            Change::Created => {
                *pods += 1;
                stir.pods = stir.pods.max(*pods);
                stir.classes.push(after.pod(id).class);
                stir.sites.extend(after.pod(id).pinned);
                flock.classes.push(after.pod(id).class);
            }
            Change::Removed(..) => *pods = pods.saturating_sub(1),
            _ => {}
        }
    }
    let finished = stirs.into_iter().map(|(at, (_, mut stir))| {
        tidy(&mut stir.classes);
        tidy(&mut stir.sites);
        stir.pods *= u32::from(!table[at].is_pinned);
        (at, stir)
    });
    finished.collect()
}
