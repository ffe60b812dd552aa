//! The rule or shortage behind each loss, and whether the scheduler missed a way out.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::kube::analysis::{Service, diagnose, feasibility, lookup, pdbs, service_need};
use crate::kube::controllers;
use crate::kube::model::{Component, Controller, PodRequest};
use crate::kube::simulation::waiting;
use crate::kube::state::{
    Change, Cluster, FailClosedWebhook, NodeId, PdbId, Place, PodId, Removal, WorkloadId,
};
use crate::sim::{Event, Scenario};
use crate::verify::{Cause, KubeCause, Loss, PdbRef, Placement, ServiceResult, Violation};
use crate::words;

/// Pods times nodes times losses, past which the solver is not asked.
const LARGEST_PROBLEMS: usize = 100_000;

/// A service that breaks the requirement.
pub struct Violator<'a> {
    pub result: &'a ServiceResult<Service>,
    pub id: String,
    pub violation: Violation,
}

struct Explainer<'a> {
    /// As the scenario leaves it.
    cluster: &'a Cluster,
    scenario: &'a Scenario,
    /// The pods that the scheduler placed in this scenario.
    placed: FxHashSet<PodId>,
    asks_solver: bool,
}

struct Explanation {
    cause: KubeCause,
    detail: Option<String>,
    placement: Option<Placement>,
}

impl From<KubeCause> for Explanation {
    fn from(cause: KubeCause) -> Self {
        Self { cause, detail: None, placement: None }
    }
}

pub fn losses(after: &Cluster, scenario: &Scenario, violators: Vec<Violator>) -> Vec<Loss> {
    let bound = after.journal().iter().filter(|(_, change)| matches!(change, Change::Bound(..)));
    let most_pods = LARGEST_PROBLEMS / (after.node_slots() * violators.len()).max(1);
    let explainer = Explainer {
        cluster: after,
        scenario,
        placed: bound.map(|&(pod, _)| pod).collect(),
        asks_solver: after.pod_ids().nth(most_pods).is_none(),
    };
    let loss = |Violator { result, id, violation }| {
        let (effect, Explanation { cause, detail, placement }) =
            explainer.explain(result, violation);
        Loss { id, effect, detail, cause: Cause::Kube(cause), placement }
    };
    violators.into_iter().map(loss).collect()
}

fn control_plane(result: &ServiceResult<Service>) -> (String, Explanation) {
    let effect = if result.end < result.needed() { "is down" } else { "is down for a while" };
    let is_etcd = result.need == Component::Etcd.need();
    (
        effect.to_owned(),
        if is_etcd { KubeCause::EtcdLost } else { KubeCause::ApiServersLost }.into(),
    )
}

fn webhook_down(webhook: &FailClosedWebhook) -> Explanation {
    let name = &webhook.hook().name;
    KubeCause::WebhookDown { name: name.value.to_string(), span: name.span }.into()
}

impl Explainer<'_> {
    /// What becomes of the service, and why.
    fn explain(
        &self,
        result: &ServiceResult<Service>,
        violation: Violation,
    ) -> (String, Explanation) {
        let service = result.id;
        let drained = match self.scenario.events.last() {
            Some(Event::Drain(which)) => lookup::nodes(self.cluster, which).ok(),
            Some(Event::Upgrade { .. }) => {
                let is_cordoned = |&it: &NodeId| self.cluster.node(it).conditions.cordoned;
                Some(self.cluster.node_ids().filter(is_cordoned).collect())
            }
            _ => None,
        };
        let (effect, explanation) = match (violation, service, drained) {
            (_, Service::ControlPlane, _) => return control_plane(result),
            (Violation::Unplaced | Violation::Down, Service::Workload(id), _)
                if result.wanted < result.needed() =>
            {
                let span = service_need(self.cluster, id).map(|it| it.need.span);
                ("is down", KubeCause::NeedAboveReplicas { needed: result.needed(), span }.into())
            }
            (Violation::OutAtFailure, ..) => ("has no pod left", self.all_on_failed_nodes(service)),
            (Violation::OutAtSomeStep, _, Some(_)) => {
                ("has no pod for a while", KubeCause::NoPdb.into())
            }
            (Violation::OutAtSomeStep, ..) => {
                ("has no pod for a while", KubeCause::OldPodsStopFirst.into())
            }
            (Violation::Blocks, _, Some(nodes)) => {
                ("cannot be evicted, which blocks the drain", self.not_evicted(service, &nodes))
            }
            (Violation::Blocks, Service::Workload(id), None) => ("never finishes", self.stuck(id)),
            (Violation::Down | Violation::Short, Service::Pod(_), _) => {
                ("is gone for good", KubeCause::Preempted.into())
            }
            (_, Service::Pod(pod), _) => ("stays pending", self.no_node(pod)),
            (_, Service::Workload(id), _) => return (self.pods_left(id), self.missing_pods(id)),
        };
        (effect.to_owned(), explanation)
    }

    fn all_on_failed_nodes(&self, service: Service) -> Explanation {
        let cluster = self.cluster;
        let nodes = cluster.journal().iter().filter_map(|&(pod, change)| match change {
            Change::Removed(Removal::Lost | Removal::Stranded, Place::On(node)) => {
                (Service::owning(cluster, pod) == service).then_some(node)
            }
            _ => None,
        });
        let nodes = words::list(nodes.sorted().dedup().map(|node| cluster.node(node).name()));
        Explanation {
            detail: Some(format!("They all run on {nodes}.")),
            ..KubeCause::NotSpread.into()
        }
    }

    fn pods_left(&self, id: WorkloadId) -> String {
        match (self.cluster.headcount(id).running, controllers::desired(self.cluster, id)) {
            (0, _) => "runs no pod".to_owned(),
            (running, desired) if running < desired => {
                format!("runs {running} of its {desired} pods")
            }
            _ => "cannot finish its update".to_owned(),
        }
    }

    fn missing_pods(&self, id: WorkloadId) -> Explanation {
        let cluster = self.cluster;
        if cluster.is_control_plane_down() {
            return KubeCause::ControlPlaneDown.into();
        }
        let refused = cluster.work_queue.refused.iter().filter(|(workload, _)| *workload == id);
        let webhooks =
            refused.filter_map(|&(_, class)| cluster.refusing(PodRequest::Create, class));
        match (cluster.first_pending(id), webhooks.min_by_key(|it| &it.hook().name.value)) {
            (Some(pod), _) => self.no_node(pod),
            (None, Some(webhook)) => webhook_down(webhook),
            (None, None) => {
                KubeCause::NoMorePods(waiting::explain_missing_pods(cluster, id)).into()
            }
        }
    }

    fn stuck(&self, id: WorkloadId) -> Explanation {
        let cluster = self.cluster;
        let mut rolled = controllers::rolled_with(cluster, id).into_iter();
        let id = rolled.find(|&id| !controllers::is_rolled_out(cluster, id)).unwrap_or(id);
        let awaited =
            cluster.pair(id).and_then(|pair| controllers::awaited(cluster, &pair)).unwrap_or(id);
        let (mut explanation, state) = (self.missing_pods(awaited), cluster.workload(awaited));
        if let KubeCause::NoNode { old_pods_stay, .. } = &mut explanation.cause
            && let Controller::Deployment { strategy, .. } | Controller::DaemonSet { strategy } =
                &state.spec.controller
            && cluster.headcount(awaited).running
                > cluster.revision_headcount(awaited, &state.current).running
        {
            *old_pods_stay = Some(strategy.span);
        }
        Explanation { detail: Some(waiting::explain_rollout(cluster, id).join(" ")), ..explanation }
    }

    fn not_evicted(&self, service: Service, nodes: &[NodeId]) -> Explanation {
        let cluster = self.cluster;
        let stays = |pod: &PodId| {
            !cluster.is_newly_bound(*pod) && Service::owning(cluster, *pod) == service
        };
        let hosted = nodes.iter().flat_map(|&node| &cluster.node(node).pods).copied();
        let left = hosted.filter(stays).collect_vec();
        let Some(class) = left.first().map(|&pod| cluster.pod(pod).class) else {
            return KubeCause::StaysOnNode.into();
        };
        if let Some(webhook) = cluster.refusing(PodRequest::Evict, class) {
            return webhook_down(webhook);
        }
        let explanation = match cluster.pdbs_of(class)[..] {
            [only] => match pdbs::awaited_pod(cluster, only) {
                Some(pod) => {
                    let diagnosis = diagnose(cluster, pod).without_shortage_spans();
                    let cause = KubeCause::PdbWaits(self.pdb(only), diagnosis);
                    Explanation { placement: self.placement(pod), ..cause.into() }
                }
                None => KubeCause::PdbAllowsNoEviction(self.pdb(only)).into(),
            },
            ref all => KubeCause::SeveralPdbs(all.iter().map(|&it| self.pdb(it)).collect()).into(),
        };
        Explanation {
            detail: Some(waiting::explain_drain(cluster, &left).join(" ")),
            ..explanation
        }
    }

    fn pdb(&self, id: PdbId) -> PdbRef {
        let spec = &self.cluster.pdb(id).spec;
        let limit = spec.limit.map(|limit| (limit.span, limit.value.to_string()));
        PdbRef { id: spec.meta.name.to_string(), name_span: spec.meta.span, limit }
    }

    fn no_node(&self, pod: PodId) -> Explanation {
        let diagnosis = diagnose(self.cluster, pod).without_shortage_spans();
        Explanation {
            cause: KubeCause::NoNode { diagnosis, old_pods_stay: None },
            detail: Some(waiting::pending(self.cluster, pod)),
            placement: self.placement(pod),
        }
    }

    fn placement(&self, pod: PodId) -> Option<Placement> {
        feasibility::placement(self.cluster, pod, self.asks_solver, |id| {
            self.placed.contains(&id)
                || self.scenario.events.is_empty() && self.cluster.pod(id).input().is_none()
        })
    }
}
