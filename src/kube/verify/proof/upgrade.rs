//! Proves an upgrade in any order.
//!
//! After some steps every pod that is replaced may be anywhere. If from there any one node can be
//! drained, and every pod finds another, then so it is at each step. With a surge, a node or its
//! copy always stands where the argument has that node, as long as no rule can tell the two apart.

use std::sync::Mutex;

use super::Premises;
use super::demand::Demand;
use super::goals::Goal;
use super::groups::{PodGroup, PodGroups};

impl Premises {
    pub(super) fn upgrades(&self, drain: Goal, surge: u32) -> bool {
        let (groups, cluster) = (&self.groups, &self.groups.cluster);
        // The upgrade would put a node that is out to use.
        let is_in_use = |id| !(cluster.node(id).conditions.cordoned || cluster.node(id).is_down());
        let stays = |id| cluster.pod(id).is_daemon(cluster);
        let comes_back = |id| {
            let mut own = groups.by_class.get(&cluster.pod(id).class).into_iter().flatten();
            own.all(|&at| groups.all[at].is_replaced())
        };
        if !cluster.node_ids().all(is_in_use)
            || !cluster.pod_ids().all(|id| stays(id) || comes_back(id))
            || surge > 0 && !groups.all.iter().all(|group| takes_copies(groups, group))
        {
            return false;
        }
        let all = groups.all.iter().map(|group| anywhere(groups, group)).collect();
        let mut groups = PodGroups::index(cluster.clone(), all);
        groups.daemons_preempt = self.groups.daemons_preempt;
        let mut loose = Demand::default();
        groups.all.iter().for_each(|group| loose.add(&group.demand, group.loose.into()));
        let later =
            Premises { groups, keeps_pods: self.keeps_pods, loose, doubts: Mutex::default() };
        later.holds_anywhere(drain, 1) && later.holds_anywhere(Goal::Recovery, 1)
    }
}

/// The group, with no pod at a known place.
fn anywhere(groups: &PodGroups, group: &PodGroup) -> PodGroup {
    let mut group = group.clone();
    if group.is_replaced() {
        // As in a group that shrinks, its pods need not be where its rules would put them: the
        // input placed them, or a spread constraint did while a node was out.
        let is_spread = |&class| !groups.cluster.class(class).hard_spread.is_empty();
        group.is_shrinking |= !group.anchored.is_empty() || group.classes.iter().any(is_spread);
        group.loose += group.anchored.drain(..).len() as u32;
    }
    group
}

/// Whether the copy of a node is as good to the group as the node itself.
fn takes_copies(groups: &PodGroups, group: &PodGroup) -> bool {
    let cluster = &groups.cluster;
    let mut classes = group.classes.iter().map(|&id| cluster.class(id));
    let Some(id) = group.workload.filter(|&id| cluster.workload(id).spec.is_daemon_set()) else {
        return !group.is_replaced()
            || classes.all(|class| {
                class.nodes.singled_out.is_empty()
                    && class.nodes.only.is_none()
                    && class.claims.iter().all(|it| cluster.nodes_singled_out_by(it).is_empty())
            });
    };
    // Its pod on the copy must take no more than the one on the original, and be in nobody's way.
    let new = cluster.class(cluster.current_class(id));
    let needs = |class| groups.units.needs(cluster, class);
    let is_no_larger = |&old: &_| {
        needs(old).into_iter().zip(needs(cluster.current_class(id))).all(|(old, new)| new <= old)
    };
    let is_apart =
        cluster.pod_index().aimed_at(cluster.current_class(id)).any(|term| term.repels());
    new.nodes.singled_out.is_empty()
        && new.nodes.only.is_none()
        && new.quota_charges.is_empty()
        && new.claims.is_empty()
        && new.anti_affinity.is_empty()
        && new.affinity.is_empty()
        && new.hard_spread.is_empty()
        && !is_apart
        && cluster.workload(id).old.is_empty()
        && group.classes.iter().all(is_no_larger)
        && groups.all.iter().flat_map(|it| &it.classes).all(|&class| {
            let mut spreads = cluster.class(class).hard_spread.iter();
            spreads.all(|it| !cluster.pod_index().matches(it.term.query, cluster.current_class(id)))
        })
}
