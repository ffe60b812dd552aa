//! Learns what the controllers will ask for, by running them with a scheduler that places
//! everything. As long as the real one finds a node for each pod, they ask for just the same.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::groups::{GroupId, NewPods, PodGroup, PodGroups, tidy};
use crate::kube::analysis::{play, scenario, unplaced};
use crate::kube::controllers::{self, events};
use crate::kube::model::{Controller, Strategy};
use crate::kube::scheduler::SAMPLING_FROM;
use crate::kube::state::Scheduling;
use crate::kube::state::{Change, ClassId, Cluster, Place, PodId, Removal, WorkloadId};
use crate::sim::Seeded;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Workload(WorkloadId),
    Alone { class: ClassId, is_pinned: bool },
}

impl Owner {
    fn find(cluster: &Cluster, pod: PodId) -> Self {
        let pod = cluster.pod(pod);
        let is_pinned = pod.pinned.is_some();
        pod.workload().map_or(Owner::Alone { class: pod.class, is_pinned }, Owner::Workload)
    }
}

type Table = IndexMap<Owner, PodGroup, FxBuildHasher>;

/// `None` if the input would not settle with every pod running even so.
pub fn pod_groups(given: &Cluster, with_rollouts: bool) -> Option<PodGroups> {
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
    for group in table.values_mut() {
        note_replacements(&mut cluster, group);
    }
    let subjects = controllers::rollout_subjects(&cluster).into_iter().filter(|_| with_rollouts);
    let rollouts = subjects.filter_map(|(_, id)| {
        let scenario = scenario::rollout(&cluster, id);
        let changed = play(&mut cluster, &scenario, &mut Seeded(0), |after, services| {
            let finishes = services.iter().all(|it| !it.blocks && !it.is_short());
            finishes.then(|| rollout(after, &mut table))
        });
        Some((id, changed.ok()??))
    });
    let rollouts = rollouts.collect();
    let groups = PodGroups::index(cluster, table.into_values().collect());
    let uses_scores = given.scheduler_mode.scheduling == Scheduling::Faithful
        && given.node_slots() < SAMPLING_FROM;
    Some(PodGroups { uses_scores, rollouts, ..groups })
}

fn settling(given: &Cluster, settled: &Cluster) -> Table {
    let mut table = Table::default();
    for id in settled.workload_ids() {
        let is_pinned = settled.workload(id).spec.is_daemon_set();
        table.insert(
            Owner::Workload(id),
            PodGroup { workload: Some(id), is_pinned, ..PodGroup::default() },
        );
    }
    // These go before anything is scheduled, however ties fall.
    let is_removed =
        |change| matches!(change, Change::Removed(Removal::Deleted | Removal::Tainted, _));
    let removed = settled.journal().iter().filter(|(_, change)| is_removed(*change));
    let removed: FxHashSet<_> = removed.map(|&(pod, _)| pod).collect();
    let existing = given.pod_ids().filter(|pod| !removed.contains(pod)).map(|pod| (pod, None));
    let changes = settled.journal().iter().filter(|(pod, _)| !removed.contains(pod));
    let mut elsewhere = FxHashMap::<Owner, u32>::default();
    for (id, change) in existing.chain(changes.map(|&(pod, change)| (pod, Some(change)))) {
        let (pod, owner) = (settled.pod(id), Owner::find(settled, id));
        let group = table.entry(owner).or_default();
        group.is_pinned |= pod.pinned.is_some();
        let place = match change {
            None => given.pod(id).place,
            Some(Change::Created) => Place::Pending,
            Some(Change::Removed(..)) => {
                (group.size, group.is_shrinking) = (group.size - 1, true);
                continue;
            }
            Some(_) => continue,
        };
        group.size += 1;
        group.settling.pods = group.settling.pods.max(group.size);
        group.classes.push(pod.class);
        match place {
            Place::On(node) => group.anchored.push((node, pod.class)),
            Place::Pending => {
                group.settling.classes.push(pod.class);
                group.settling.sites.extend(pod.pinned);
            }
            Place::Elsewhere | Place::Gone => *elsewhere.entry(owner).or_default() += 1,
        }
        group.lasting.extend((pod.place != Place::Gone).then_some(pod.class));
    }
    for (owner, group) in &mut table {
        let mut placed = group.anchored.len() as u32 + elsewhere.get(owner).copied().unwrap_or(0);
        if group.is_shrinking {
            // Which of a revision's pods go is a tie.
            let lives = |class: &&ClassId| lives_on(settled, group.workload, **class);
            group.lasting.extend(group.classes.iter().filter(lives).copied().collect_vec());
            group.settling.surges = surges(settled, group.workload);
        }
        if group.is_pinned {
            placed = u32::MAX;
        } else if group.is_shrinking {
            (group.anchored, placed) = (Vec::new(), 0);
        }
        group.loose = group.size.saturating_sub(placed);
        group.settling.pods = group.settling.pods.saturating_sub(placed);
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

fn note_replacements(cluster: &mut Cluster, group: &mut PodGroup) {
    let Some(id) = group.workload.filter(|_| !group.is_pinned && group.size > 0) else { return };
    let state = cluster.workload(id).clone();
    let ordinals = match &state.spec.controller {
        Controller::StatefulSet(set) => {
            (set.first_ordinal..set.first_ordinal + state.replicas).map(Some).collect()
        }
        _ if !state.restores.is_empty() => Vec::new(),
        _ => vec![None],
    };
    group.replacements.extend(state.restores.iter().map(|&(_, class)| class));
    for (revision, ordinal) in state.revisions().cartesian_product(ordinals) {
        let class = cluster.revision_class(id, revision, ordinal);
        group.replacements.push(class);
        group.ordinals.extend(ordinal.map(|ordinal| (ordinal, class)));
    }
    group.lasting.extend(&group.replacements);
    group.classes.extend(&group.replacements);
}

/// What the rollout that has just been played did to each group.
fn rollout(after: &Cluster, table: &mut Table) -> Vec<(GroupId, NewPods)> {
    let mut changed = IndexMap::<GroupId, (u32, NewPods)>::new();
    for &(id, change) in after.journal() {
        let Some((at, _, group)) = table.get_full_mut(&Owner::find(after, id)) else { continue };
        let (pods, new_pods) = changed.entry(at).or_insert_with(|| {
            let surges = surges(after, group.workload);
            (group.size, NewPods { pods: group.size, surges, ..NewPods::default() })
        });
        match change {
            Change::Created => {
                *pods += 1;
                new_pods.pods = new_pods.pods.max(*pods);
                new_pods.classes.push(after.pod(id).class);
                new_pods.sites.extend(after.pod(id).pinned);
                group.classes.push(after.pod(id).class);
                let member = after.pod(id).member.filter(|_| !group.ordinals.is_empty());
                group.ordinals.extend(member.map(|it| (it.slot, after.pod(id).class)));
            }
            Change::Removed(..) => {
                *pods = pods.saturating_sub(1);
                new_pods.most_missing = new_pods.most_missing.max(group.size.saturating_sub(*pods));
            }
            _ => {}
        }
    }
    let finished = changed.into_iter().map(|(at, (_, mut new_pods))| {
        tidy(&mut new_pods.classes);
        tidy(&mut new_pods.sites);
        new_pods.pods *= u32::from(!table[at].is_pinned);
        (at, new_pods)
    });
    finished.collect()
}
