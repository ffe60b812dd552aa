//! The pods that the API server refuses, now or during a rollout. No node bears on that.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analysis, SetId, start};
use crate::kube::controllers::{self, events};
use crate::kube::model::{QuotaExcess, Refusal};
use crate::kube::state::{Class, Cluster, Scheduling, WorkloadId};
use crate::meta::{Located, ObjectName, Text};
use crate::sim::Seeded;

pub struct Refused {
    pub set: SetId,
    /// The size at which it happens: its own, or else its autoscaler's maximum.
    pub pods: Located<u32>,
    pub refusal: Refusal,
    pub when: When,
}

#[derive(Clone, PartialEq, Eq)]
pub enum When {
    /// No pod of it is ever created.
    Always,
    /// It gets only this many pods.
    After(u32),
    /// The rollout of this workload or Canary waits for a pod that is refused.
    InRollout(ObjectName, WorkloadId),
}

impl Refused {
    /// Whether its rollout would finish if an old pod stopped first: that pod is as large as a new one.
    pub fn one_old_pod_frees_enough(&self, analysis: &Analysis) -> bool {
        let (cluster, set) = (&analysis.settled, &analysis.sets[self.set]);
        let Refusal::QuotaExceeded(excess) = &self.refusal else { return false };
        let amounts = |class| cluster.class(class).quota_charges.iter().map(|it| it.amount);
        excess.used <= excess.hard
            && set.workload.is_some_and(|id| {
                controllers::rolls_plainly(cluster, id)
                    && cluster
                        .pods_of(id)
                        .all(|pod| amounts(cluster.pod(pod).class).eq(amounts(set.class)))
            })
    }
}

/// At most one for each set.
pub fn refused(analysis: &Analysis) -> Vec<Refused> {
    let mut unlimited =
        (!analysis.objects.quotas.is_empty()).then(|| on_unlimited_nodes(&analysis.given));
    let subjects = unlimited.iter().flat_map(controllers::rollout_subjects);
    let subjects = subjects
        .map(|(name, id)| (analysis.settled.pair(id).map_or(id, |pair| pair.primary), (name, id)));
    let rollouts: FxHashMap<_, _> = subjects.collect();
    let find = |id: SetId| {
        let set = &analysis.sets[id];
        let class = analysis.settled.class(set.class);
        let too_large = || too_large_for_quota(class).filter(|_| set.is_idle_job());
        if let Some(refusal) = class.admitted_pod.admitted.refusal.clone().or_else(too_large) {
            let is_wanted = set.pods.value > 0
                || set.daemon
                || set.is_idle_job()
                || matches!(refusal, Refusal::Invalid(_));
            return is_wanted.then_some(Refused {
                set: id,
                pods: set.pods,
                refusal,
                when: When::Always,
            });
        }
        let (cluster, workload) = (unlimited.as_mut()?, set.workload?);
        let sizes = [set.pods].into_iter().chain(analysis.simulated_max(id));
        sizes.filter(|_| !class.quota_charges.is_empty()).find_map(|pods| {
            let before = cluster.checkpoint();
            if pods != set.pods {
                start::scale(cluster, workload, pods.value);
            }
            let found = short_of_quota(cluster, workload)
                .or_else(|| stuck_on_quota(cluster, rollouts.get(&workload)?));
            cluster.rollback(&before);
            found.map(|(refusal, when)| Refused { set: id, pods, refusal, when })
        })
    };
    analysis.sets.iter().map(|(id, _)| id).filter_map(find).collect()
}

/// The input as it settles if every pod finds a node.
fn on_unlimited_nodes(given: &Cluster) -> Cluster {
    let mut cluster = given.clone();
    cluster.scheduler_mode.scheduling = Scheduling::AlwaysFits;
    start::settle(&mut cluster);
    cluster
}

fn short_of_quota(cluster: &Cluster, id: WorkloadId) -> Option<(Refusal, When)> {
    let pods = cluster.headcount(id).total();
    let refusal =
        cluster.workload_refusal(id).filter(|_| pods < controllers::desired(cluster, id))?;
    Some((refusal, When::After(pods)))
}

fn stuck_on_quota(
    cluster: &mut Cluster,
    (name, id): &(ObjectName, WorkloadId),
) -> Option<(Refusal, When)> {
    if events::rollout(cluster, *id, &mut Seeded::default()) {
        return None;
    }
    let awaited =
        cluster.pair(*id).map_or(Some(*id), |pair| controllers::awaited(cluster, &pair))?;
    Some((cluster.workload_refusal(awaited)?, When::InRollout(name.clone(), awaited)))
}

/// Those in which a quota refuses some pods even without a rollout or an autoscaler.
pub fn namespaces_over_quota(analysis: &Analysis) -> FxHashSet<Text> {
    let short = analysis.refused.iter().filter(|it| matches!(it.when, When::After(_)));
    let short = short.filter(|it| it.pods == analysis.sets[it.set].pods);
    short.map(|it| analysis.sets[it.set].name.namespace()).collect()
}

/// The other sets that use the limit. Which of them goes without pods is up to chance.
pub fn sharing(analysis: &Analysis, own: SetId, excess: &QuotaExcess) -> Vec<ObjectName> {
    let others = analysis.sets.iter().filter(|&(id, set)| {
        let mut charges = analysis.settled.class(set.class).quota_charges.iter();
        id != own
            && set.pods.value > 0
            && charges.any(|it| it.quota.meta.name == excess.quota && it.limit().key == excess.key)
    });
    others.map(|(_, set)| set.name.clone()).collect_vec()
}

/// A Job's pods come and go, so only a quota that cannot hold even one is certain to refuse them.
fn too_large_for_quota(class: &Class) -> Option<Refusal> {
    let charge = class.quota_charges.iter().find(|it| it.amount > it.limit().hard)?;
    Some(charge.quota.exceeded(charge.limit(), charge.amount, 0))
}
