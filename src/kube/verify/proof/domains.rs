//! The rules that send a pod to certain domains: required affinity and hard spread.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::flock::FlockId;
use super::place::{Quest, Target};
use super::scene::Plot;
use crate::kube::model::{UNREACHABLE, UNSCHEDULABLE};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{NodeId, Progress};
use crate::meta::{Effect, Taint};

impl Quest<'_, '_> {
    /// Tells the nodes on which pods that never move meet the required affinity, if there is any.
    pub fn near_lasting_partners(&self) -> impl Fn(NodeId) -> bool {
        let (scene, terms) = (self.scene, &self.cycle_state.class.affinity);
        let lasts = |&at: &FlockId| {
            let flock = scene.flock(at);
            scene.wild_nodes() == 0
                && !flock.is_restless
                && !scene.is_rolled(at)
                && scene.flocks.matches_all(terms[0].query, &flock.lasting)
        };
        let partners = terms.iter().take(1).flat_map(|term| scene.flocks.matched(term.query));
        let hosts = partners.filter(lasts).flat_map(|at| &scene.flock(at).anchored);
        let hosts = hosts.map(|&(node, _)| node).filter(|&it| !scene.is_out(it)).collect_vec();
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
        let (scene, cluster) = (self.scene, self.cycle_state.cluster);
        let [term] = self.cycle_state.class.affinity[..] else { return None };
        let partners = scene.flocks.matched(term.query);
        let is_own_partner = scene.flocks.matches_all(term.query, &[self.pod.class]);
        let comes = |&at: &FlockId| {
            scene.flocks.matches_all(term.query, &scene.flock(at).lasting) && self.will_run(at)
        };
        if !is_own_partner && !partners.iter().any(comes) {
            return None;
        }
        let mut nodes = FxHashSet::default();
        for &at in &partners {
            let flock = scene.flock(at);
            nodes
                .extend(flock.hosts().chain(scene.stir(at).iter().flat_map(|it| it.sites.clone())));
            if flock.is_restless {
                nodes.extend(cluster.node_ids());
            }
            for &class in flock.classes.iter().filter(|_| scene.floating(at) > 0) {
                scene.spend(cluster.node_slots());
                let cycle_state = CycleState::new(cluster, PodInfo::new(class));
                nodes.extend(
                    cluster.node_ids().filter(|&node| cycle_state.filter_alone(node).is_ok()),
                );
            }
        }
        if let Plot::Failure(_) = scene.plot {
            nodes.retain(|&node| !scene.is_out(node));
        }
        let key = cluster.topology().key(term.key);
        let domains: Option<Vec<_>> = nodes.into_iter().map(|node| key.domain(node)).collect();
        let domains = domains?.into_iter().sorted().dedup().collect_vec();
        (!domains.is_empty()).then_some(Target::Each { key: term.key, domains, spread: None })
    }

    /// Whether the flock ends with a pod on a node, given that all that need a node find one.
    fn will_run(&self, at: FlockId) -> bool {
        let (scene, flock) = (self.scene, self.scene.flock(at));
        let is_plain = |id| self.cycle_state.cluster.workload(id).progress == Progress::Plain;
        let on_nodes = flock.hosts().count() as u32 + flock.loose;
        let waits_for_none = || !scene.flocks.have_affinity(&flock.classes);
        on_nodes == flock.size
            && flock.size > 0
            && !flock.is_restless
            && match scene.plot {
                Plot::Settling => flock.workload.is_none_or(is_plain) && waits_for_none(),
                // A drain is also judged when some pods find no node.
                Plot::Failure(_) if flock.is_replaced() && waits_for_none() => true,
                _ => scene.has_survivor(at),
            }
    }

    /// A spread constraint always lets a pod into the emptiest domain, which may be any.
    pub fn emptiest_domain(&self, at: usize) -> Option<Target<'static>> {
        let (scene, cycle_state) = (self.scene, &self.cycle_state);
        let constraint = &cycle_state.class.hard_spread[at];
        let key = cycle_state.cluster.topology().key(constraint.term.key);
        let taints = match scene.plot {
            Plot::Failure(_) => vec![
                Taint::new(UNREACHABLE, Effect::NoSchedule),
                Taint::new(UNREACHABLE, Effect::NoExecute),
            ],
            _ => vec![Taint::new(UNSCHEDULABLE, Effect::NoSchedule)],
        };
        let drops_out =
            constraint.honors_taints && cycle_state.class.nodes.untolerated(&taints).is_some();
        let nodes = match key.unique || drops_out && !scene.outage().is_empty() {
            true => scene.flocks.nodes.clone(),
            false => cycle_state.survey().into_iter().map(|sample| sample.node).collect(),
        };
        scene.spend(nodes.len());
        let counts = |&node: &NodeId| {
            cycle_state.is_eligible(constraint, node) && !(drops_out && scene.is_out(node))
        };
        let domains = nodes.into_iter().filter(counts).filter_map(|node| key.domain(node));
        let domains = domains.sorted().dedup().collect_vec();
        // A nominee counts against its own domain alone, even if that is the emptiest.
        let is_sure =
            domains.len() >= constraint.min_domains.max(1) as usize && !scene.flocks.has_nominees;
        is_sure.then_some(Target::Each { key: constraint.term.key, domains, spread: Some(at) })
    }
}
