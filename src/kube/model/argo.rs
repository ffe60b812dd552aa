//! Argo Rollouts: a workload whose updates go by canary steps or blue-green.

use std::sync::Arc;

use super::{Controller, Objects, Portion, Rolling, Strategy, Template, Workload};
use crate::meta::{Located, Metadata, Object, ObjectName, Selector};

/// The label by which a Rollout tells its revisions apart.
pub const ROLLOUT_HASH: &str = "rollouts-pod-template-hash";

#[derive(Clone, Debug)]
pub struct ArgoRollout {
    pub meta: Metadata,
    pub replicas: Option<Located<u32>>,
    pub selector: Option<Located<Selector>>,
    pub pods: PodSource,
    pub strategy: Located<Delivery>,
    /// Keeps new pods off the nodes of the stable revision.
    pub anti_affinity: Option<Located<Avoidance>>,
}

impl Object for ArgoRollout {}

#[derive(Clone, Debug)]
pub enum PodSource {
    Template(Arc<Template>),
    /// `workloadRef`, and whether Argo scales that workload down.
    Borrowed {
        from: Located<ObjectName>,
        scales_down: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Delivery {
    /// Without `trafficRouting`, the numbers of pods stand for the weights.
    Canary {
        rolling: Rolling,
        weights: Vec<u32>,
    },
    /// With it, the stable pods stay to the end, or with `dynamic` until traffic has left them.
    Routed {
        steps: Vec<CanaryStep>,
        dynamic: bool,
        least_pods: u32,
    },
    BlueGreen {
        preview: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum CanaryStep {
    Weight(u32),
    /// `setCanaryScale`: a size that holds whatever the weight, or `None` to follow it again.
    Scale(Option<Portion>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Avoidance {
    Required,
    Preferred(i32),
}

/// The sizes of the stable and the new ReplicaSet at one moment of an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    pub stable: u32,
    pub new: u32,
}

impl Delivery {
    /// The splits that an update must reach in turn. The last has only new pods.
    pub fn splits(&self, replicas: u32) -> Vec<Split> {
        let beside_stable = |new| Split { stable: replicas, new };
        let mut splits = match self {
            Self::Canary { rolling, weights } => {
                let surges = rolling.deployment_pace(replicas).surge > 0;
                weights.iter().map(|&weight| nearest_split(replicas, weight, surges)).collect()
            }
            Self::Routed { steps, dynamic, least_pods } => {
                routed_splits(replicas, steps, *dynamic, *least_pods)
            }
            Self::BlueGreen { preview } => {
                preview.iter().copied().chain([replicas]).map(beside_stable).collect()
            }
        };
        splits.push(Split { stable: 0, new: replicas });
        splits.dedup();
        splits
    }
}

/// The split of `replicas` pods, or of one more if there is a surge, that is nearest the weight.
fn nearest_split(replicas: u32, weight: u32, surges: bool) -> Split {
    let both_sides = (1..100).contains(&weight);
    let totals = [replicas].into_iter().chain((surges && both_sides).then_some(replicas + 1));
    let share = Portion::Percent(weight);
    let splits = totals
        .flat_map(|total| [(total, share.rounded_up(total)), (total, share.rounded_down(total))])
        .map(|(total, new)| Split { stable: total - new, new })
        .filter(|split| !both_sides || (split.stable > 0 && split.new > 0));
    let error = |split: &Split| {
        let total = f64::from((split.stable + split.new).max(1));
        (f64::from(split.new) * 100.0 / total - f64::from(weight)).abs()
    };
    splits
        .min_by(|a, b| error(a).total_cmp(&error(b)))
        .unwrap_or(Split { stable: replicas, new: 0 })
}

fn routed_splits(replicas: u32, steps: &[CanaryStep], dynamic: bool, least: u32) -> Vec<Split> {
    let share = |weight| Portion::Percent(weight).rounded_up(replicas);
    let at_least = |pods: u32| if pods == 0 { 0 } else { pods.max(least) };
    let (mut weight, mut scale, mut stable) = (0, None, replicas);
    let mut splits = Vec::new();
    for step in steps.iter().chain(&[CanaryStep::Weight(100), CanaryStep::Scale(None)]) {
        match *step {
            CanaryStep::Weight(set) => weight = set,
            CanaryStep::Scale(set) => scale = set,
        }
        let new = scale.map_or(at_least(share(weight)), |size| size.rounded_up(replicas));
        splits.push(Split { stable, new });
        if dynamic {
            stable = stable.min(at_least(share(100 - weight)));
            splits.push(Split { stable, new });
        }
    }
    splits
}

impl Objects {
    /// A Rollout as the Deployment that it is between updates, if the input has its template.
    pub fn rollout_workload(&self, rollout: &ArgoRollout) -> Option<Workload> {
        let (template, selector) = match &rollout.pods {
            PodSource::Template(template) => (template, rollout.selector.as_ref()?),
            PodSource::Borrowed { from, .. } => {
                let lender = self.workloads.get(from)?;
                (&lender.template, rollout.selector.as_ref().unwrap_or(&lender.selector))
            }
        };
        let rolling = match &rollout.strategy.value {
            Delivery::Canary { rolling, .. } => rolling.clone(),
            _ => Rolling::default(),
        };
        let strategy = rollout.strategy.with(Strategy::Rolling(rolling));
        Some(Workload {
            meta: rollout.meta.clone(),
            replicas: rollout.replicas,
            selector: selector.clone(),
            template: template.clone(),
            controller: Controller::Deployment { strategy, paused: None },
            revision: None,
            update_revision: None,
            live: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn most_pods(delivery: &Delivery, replicas: u32) -> u32 {
        delivery.splits(replicas).iter().map(|split| split.stable + split.new).max().unwrap()
    }

    #[test]
    fn a_weight_takes_the_nearest_split_and_keeps_a_pod_on_each_side() {
        assert_eq!(nearest_split(4, 25, true), Split { stable: 3, new: 1 });
        assert_eq!(nearest_split(4, 20, true), Split { stable: 4, new: 1 });
        assert_eq!(nearest_split(4, 20, false), Split { stable: 3, new: 1 });
        assert_eq!(nearest_split(4, 1, false), Split { stable: 3, new: 1 });
        assert_eq!(nearest_split(4, 100, true), Split { stable: 0, new: 4 });
    }

    #[test]
    fn traffic_routing_doubles_the_pods_unless_the_stable_set_shrinks() {
        let steps = [20, 50, 80].map(CanaryStep::Weight).to_vec();
        let routed = |dynamic| Delivery::Routed { steps: steps.clone(), dynamic, least_pods: 1 };
        assert_eq!(most_pods(&routed(false), 10), 20);
        assert_eq!(most_pods(&routed(true), 10), 13);
        assert_eq!(most_pods(&Delivery::BlueGreen { preview: Some(1) }, 3), 6);
    }
}
