//! Sums up what keeps one more pod off the nodes that would suit it.

use itertools::Itertools;

use super::shared::domain;
use crate::finding::Finding;
use crate::kube::model::Resources;
use crate::kube::scheduler::{CycleState, PodInfo, Rejection};
use crate::kube::state::{ClassId, Cluster, NodeId, PodId};
use crate::source::Span;
use crate::words;

pub struct Obstacles {
    /// Each kind once.
    pub rejections: Vec<Rejection>,

    /// If its workload's own pods hold every domain: how many there are, and what one is called.
    held: Option<(usize, String)>,
    /// Whether every domain holds one of some pods that are all kept apart, the new one among them.
    crowded: bool,
    labels: Vec<(Span, String)>,
}

/// How many nodes could take one more pod of the class right now, counting no further than `enough`.
pub fn spare_nodes(cluster: &Cluster, class: ClassId, enough: usize) -> usize {
    let cycle_state = CycleState::new(cluster, PodInfo::new(class));
    cluster.node_ids().filter(|&node| cycle_state.filter(node).is_ok()).take(enough).count()
}

impl Obstacles {
    pub fn of(cluster: &Cluster, pod: PodId) -> Self {
        let cycle_state = CycleState::new(cluster, PodInfo::of(cluster, pod));
        let suitable = cluster.node_ids().filter(|&node| cycle_state.filter_alone(node).is_ok());
        let barred =
            suitable.filter_map(|node| Some((node, cycle_state.filter(node).err()?))).collect_vec();
        let mut kinds: Vec<&(NodeId, Rejection)> = Vec::new();
        for one in &barred {
            if kinds.iter().all(|(_, known)| *known != one.1) {
                kinds.push(one);
            }
        }
        let reasons = kinds.iter().flat_map(|(node, rejection)| {
            let spans = cycle_state.explain(*node, rejection).into_iter().filter_map(|it| it.span);
            spans.map(|span| (span, label(rejection)))
        });
        Self {
            labels: reasons.unique_by(|(span, _)| *span).collect(),
            held: held(&cycle_state, &barred),

            crowded: crowded(&cycle_state, &barred),
            rejections: kinds.into_iter().map(|(_, rejection)| rejection.clone()).collect(),
        }
    }

    /// Whether counting alone shows that there is no place, wherever the pods land.
    pub fn are_certain(&self) -> bool {
        self.held.is_some() || self.crowded
    }

    /// The resources of which some node has too little left.
    pub fn lacking(&self) -> Vec<String> {
        let names = self.rejections.iter().flat_map(|rejection| match rejection {
            Rejection::Resources { lacking, .. } => &lacking[..],
            _ => &[],
        });
        names.unique().map(|name| resource(name).to_owned()).collect()
    }

    /// Why there is no place, as a clause. `which` qualifies the nodes, as `other ` does.
    pub fn clause(&self, which: &str) -> String {
        match &self.held {
            Some((1, noun)) => format!("the only {which}{noun} already holds one of its pods"),
            Some((all, noun)) => {
                format!("each of the {all} {which}{noun}s already holds one of its pods")
            }
            None if self.rejections.is_empty() => format!("no {which}node suits its pods"),
            None => {
                let causes = self.rejections.iter().map(|rejection| match rejection {
                    Rejection::Resources { .. } => {
                        format!("want of {}", words::list(self.lacking()))
                    }
                    Rejection::Port(_) => "a host port".to_owned(),
                    Rejection::Spread(_) => "its spread constraint".to_owned(),
                    Rejection::Affinity(_) => "its required affinity".to_owned(),
                    Rejection::ClaimInUse(_) => "a volume in use".to_owned(),
                    _ => "anti-affinity".to_owned(),
                });
                format!(
                    "every {which}node that suits it is ruled out by {}",
                    causes.unique().join(" or ")
                )
            }
        }
    }

    pub fn label(&self, finding: Finding) -> Finding {
        self.labels.iter().fold(finding, |finding, (span, text)| finding.label(*span, text))
    }
}

pub fn resource(name: &str) -> &str {
    if name == Resources::PODS { "pod slots" } else { name }
}

fn label(rejection: &Rejection) -> String {
    let text = match rejection {
        Rejection::Resources { .. } => "a new pod needs this much",
        Rejection::Port(_) => "one pod on a node can have this port",
        Rejection::Spread(_) => "a new pod would be one too many for this",
        Rejection::Affinity(_) => "a new pod must be beside these",
        Rejection::ClaimInUse(_) => "one pod at a time can mount this",
        Rejection::Repelled => "this keeps a new pod away",
        _ => "a new pod must keep away from these",
    };
    text.to_owned()
}

fn crowded(cycle_state: &CycleState, barred: &[(NodeId, Rejection)]) -> bool {
    let cluster = cycle_state.cluster;
    let [repels] = cycle_state.class.repels[..] else { return false };
    let by_alike = |(node, rejection): &(NodeId, Rejection)| {
        *rejection == Rejection::AntiAffinity(0)
            && (cycle_state.obstacle(*node, rejection))
                .is_some_and(|pod| cluster.class_of(pod).repels.contains(&repels))
    };
    barred.len() == cluster.node_ids().count() && barred.iter().all(by_alike)
}

fn held(cycle_state: &CycleState, barred: &[(NodeId, Rejection)]) -> Option<(usize, String)> {
    let cluster = cycle_state.cluster;
    let own = cycle_state.class.admitted_pod.workload?;
    let rule = barred.iter().map(|(_, rejection)| rejection).all_equal_value().ok()?;
    let by_own = |&(node, _): &(NodeId, _)| {
        cycle_state.obstacle(node, rule).is_some_and(|pod| cluster.pod(pod).workload() == Some(own))
    };
    if !barred.iter().all(by_own) {
        return None;
    }
    let Rejection::AntiAffinity(at) = rule else { return Some((barred.len(), "node".to_owned())) };
    let key = cluster.topology().key(cycle_state.class.anti_affinity[*at].key);
    Some((barred.iter().map(|&(node, _)| key.domain(node)).unique().count(), domain(&key.name)))
}
