//! The rules that send a pod to certain domains: required affinity and hard spread.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::fit::{FitProof, Target};
use super::groups::GroupId;
use super::state::Disruption;
use crate::kube::model::{UNREACHABLE, UNSCHEDULABLE};
use crate::kube::state::{NodeId, Progress};
use crate::meta::{Effect, Taint};

impl FitProof<'_, '_> {
    /// Tells the nodes on which pods that never move meet the required affinity, if there is any.
    pub fn near_lasting_partners(&self) -> impl Fn(NodeId) -> bool {
        let (state, terms) = (self.state, &self.cycle_state.class.affinity);
        let lasts = |&at: &GroupId| {
            let group = state.group(at);
            state.unknown_nodes() == 0
                && !group.is_shrinking
                && !state.is_rolled(at)
                && state.groups.matches_all(terms[0].query, &group.lasting)
        };
        let partners = terms.iter().take(1).flat_map(|term| state.groups.matched(term.query));
        let hosts = partners.filter(lasts).flat_map(|at| &state.group(at).anchored);
        let hosts = hosts.map(|&(node, _)| node).filter(|&it| !state.is_out(it)).collect_vec();
        let met = terms.iter().map(|term| {
            let key = self.cycle_state.cluster.topology().key(term.key);
            (key, hosts.iter().filter_map(|&node| key.domain(node)).collect::<FxHashSet<_>>())
        });
        let met = met.collect_vec();
        move |node| {
            met.iter().all(|(key, met)| key.domain(node).is_some_and(|it| met.contains(&it)))
        }
    }

    /// The pod follows a partner, which may be in any of these domains. Until there is one it
    /// waits, and cannot preempt; or it is its own partner, and may go first.
    pub fn where_partners_may_be(&self) -> Option<Target<'static>> {
        let (state, cluster) = (self.state, self.cycle_state.cluster);
        let [term] = self.cycle_state.class.affinity[..] else { return None };
        let partners = state.groups.matched(term.query);
        let is_own_partner = state.groups.matches_all(term.query, &[self.pod.class]);
        let comes = |&at: &GroupId| {
            state.groups.matches_all(term.query, &state.group(at).lasting) && self.will_run(at)
        };
        if !is_own_partner && !partners.iter().any(comes) {
            return None;
        }
        let mut nodes = FxHashSet::default();
        for &at in &partners {
            let group = state.group(at);
            nodes.extend(
                group.hosts().chain(state.new_pods(at).iter().flat_map(|it| it.sites.clone())),
            );
            if group.is_shrinking {
                nodes.extend(cluster.node_ids());
            }
            for &class in group.classes.iter().filter(|_| state.floating(at) > 0) {
                state.spend(cluster.node_slots());
                nodes.extend(state.groups.suitable.nodes(class));
            }
        }
        if let Disruption::Failure(_) = state.disruption {
            nodes.retain(|&node| !state.is_out(node));
        }
        let key = cluster.topology().key(term.key);
        let domains: Option<Vec<_>> = nodes.into_iter().map(|node| key.domain(node)).collect();
        let domains = domains?.into_iter().sorted().dedup().collect_vec();
        (!domains.is_empty()).then_some(Target::Each { key: term.key, domains, spread: None })
    }

    /// Whether the group ends with a pod on a node, given that all that need a node find one.
    fn will_run(&self, at: GroupId) -> bool {
        let (state, group) = (self.state, self.state.group(at));
        let is_plain = |id| self.cycle_state.cluster.workload(id).progress == Progress::Plain;
        let on_nodes = group.hosts().count() as u32 + group.loose;
        let waits_for_none = || !state.groups.have_affinity(&group.classes);
        on_nodes == group.size
            && group.size > 0
            && !group.is_shrinking
            && match state.disruption {
                Disruption::Settling => group.workload.is_none_or(is_plain) && waits_for_none(),
                // A drain is also judged when some pods find no node.
                Disruption::Failure(_) if group.is_replaced() && waits_for_none() => true,
                _ => state.has_survivor(at),
            }
    }

    /// A spread constraint always lets a pod into the emptiest domain, which may be any.
    pub fn emptiest_domain(&self, at: usize) -> Option<Target<'static>> {
        let (state, cycle_state) = (self.state, &self.cycle_state);
        let constraint = &cycle_state.class.hard_spread[at];
        let key = cycle_state.cluster.topology().key(constraint.term.key);
        let taints = match state.disruption {
            Disruption::Failure(_) => vec![
                Taint::new(UNREACHABLE, Effect::NoSchedule),
                Taint::new(UNREACHABLE, Effect::NoExecute),
            ],
            _ => vec![Taint::new(UNSCHEDULABLE, Effect::NoSchedule)],
        };
        let drops_out =
            constraint.honors_taints && cycle_state.class.nodes.untolerated(&taints).is_some();
        let nodes = match key.unique || drops_out && !state.outage().is_empty() {
            true => state.groups.nodes.clone(),
            false => cycle_state.survey().into_iter().map(|sample| sample.node).collect(),
        };
        state.spend(nodes.len());
        let counts = |&node: &NodeId| {
            cycle_state.is_eligible(constraint, node) && !(drops_out && state.is_out(node))
        };
        let domains = nodes.into_iter().filter(counts).filter_map(|node| key.domain(node));
        let domains = domains.sorted().dedup().collect_vec();
        let is_sure = domains.len() >= constraint.min_domains.max(1) as usize;
        is_sure.then_some(Target::Each { key: constraint.term.key, domains, spread: Some(at) })
    }
}
