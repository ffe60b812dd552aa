//! Argo Rollouts: a workload whose updates go by canary steps or blue-green.

use std::sync::Arc;

use itertools::Itertools;

use super::{HOSTNAME, IntOrPercent, PodSelector, PodSpec, PodTerm, Rolling, Template, Weighted};
use crate::meta::{Located, Metadata, Object, ObjectName, Requirement, Selector, Text};
use crate::source::Span;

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
    pub paused: Option<Span>,
    /// `status.stableRS` and `status.currentPodHash`.
    pub stable_hash: Option<Text>,
    pub current_hash: Option<Text>,
    /// The Rollout in the dump, when this manifest is a proposed change to it.
    pub live: Option<Arc<ArgoRollout>>,
}

impl Object for ArgoRollout {
    fn applied_over(self, existing: &Self) -> Self {
        let live = existing.meta.live.then(|| Arc::new(existing.clone()));
        Self { live: live.or_else(|| existing.live.clone()), ..self }
    }
}

impl ArgoRollout {
    /// The workload that `workloadRef` names.
    pub fn lender(&self) -> Option<&ObjectName> {
        if let PodSource::Borrowed { from, .. } = &self.pods { Some(from) } else { None }
    }
}

#[derive(Clone, Debug)]
pub enum PodSource {
    Template(Arc<Template>),
    /// `workloadRef`.
    Borrowed {
        from: Located<ObjectName>,
        scale_down: ScaleDown,
    },
}

/// When Argo scales down the workload whose template it borrows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScaleDown {
    Never,
    OnSuccess,
    Progressively,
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
    Scale(Option<IntOrPercent>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Avoidance {
    Required,
    Preferred(i32),
}

impl PodSpec {
    /// With the term that Argo adds to keep off the nodes of the revision with this hash.
    pub fn avoiding(&self, hash: &Text, how: Located<Avoidance>) -> Self {
        let rule = how.with(Requirement::equals(ROLLOUT_HASH.into(), hash.clone()));
        let term = how.with(PodTerm {
            pods: PodSelector {
                selector: Some(how.with(Selector::of(vec![rule]))),
                match_label_keys: Vec::new(),
                mismatch_label_keys: Vec::new(),
            },
            topology_key: how.with(HOSTNAME.into()),
            namespaces: Vec::new(),
            namespace_selector: None,
        });
        let mut spec = self.clone();
        match how.value {
            Avoidance::Required => spec.anti_affinity.required.push(term),
            Avoidance::Preferred(weight) => {
                spec.anti_affinity.preferred.push(Weighted { weight, term });
            }
        }
        spec
    }

    /// Without such a term, as its Rollout's template has it.
    pub fn not_avoiding(&self) -> Self {
        let is_own = |term: &PodTerm| {
            let rules = term.pods.selector.iter().flat_map(|selector| &selector.requirements);
            !rules.exactly_one().is_ok_and(|rule| &*rule.key == ROLLOUT_HASH)
        };
        let mut spec = self.clone();
        spec.anti_affinity.required.retain(|term| is_own(term));
        spec.anti_affinity.preferred.retain(|preferred| is_own(&preferred.term));
        spec
    }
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
                let surges = rolling.deployment_limits(replicas).surge > 0;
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
        splits
    }

    /// The split of this step, and whether it is the last.
    pub fn split_at(&self, replicas: u32, step: usize) -> (Split, bool) {
        let splits = self.splits(replicas);
        let last = splits.len() - 1;
        (splits[step.min(last)], step >= last)
    }
}

/// The weight's share of `replicas`, rounded either way, out of that many pods or with a surge one
/// more: whichever comes nearest. Between 0 and 100 each side keeps a pod, if there can be two.
fn nearest_split(replicas: u32, weight: u32, surges: bool) -> Split {
    let both_sides = (1..100).contains(&weight) && (replicas > 1 || surges);
    let share = IntOrPercent::Percent(weight);
    let options =
        [replicas, replicas + 1].into_iter().take(1 + usize::from(surges)).flat_map(|total| {
            let halfway = u64::from(total) * u64::from(weight) % 100 == 50;
            let fewer = (!halfway).then(|| share.rounded_down(replicas));
            let sizes = [share.rounded_up(replicas)].into_iter().chain(fewer);
            sizes.map(move |new| Split { stable: total - new, new })
        });
    let error = |split: &Split| {
        (f64::from(split.new) * 100.0 / f64::from(split.stable + split.new) - f64::from(weight))
            .abs()
    };
    options
        .filter(|split| replicas > 0 && (!both_sides || split.stable > 0 && split.new > 0))
        .min_by(|a, b| error(a).total_cmp(&error(b)))
        .unwrap_or(Split { stable: replicas, new: 0 })
}

fn routed_splits(replicas: u32, steps: &[CanaryStep], dynamic: bool, least: u32) -> Vec<Split> {
    let share = |weight| match IntOrPercent::Percent(weight).rounded_up(replicas) {
        0 => 0,
        pods => pods.max(least.min(replicas)),
    };
    let settings = steps.iter().scan((0, None), |(weight, scale), step| {
        match *step {
            CanaryStep::Weight(set) => *weight = set,
            CanaryStep::Scale(set) => *scale = set,
        }
        Some((*weight, *scale))
    });
    let (mut stable, mut splits) = (replicas, Vec::new());
    for (weight, scale) in settings.chain([(100, None)]) {
        let (new, relieved) = match scale {
            None => (share(weight), weight),
            Some(IntOrPercent::Percent(scale)) => (share(scale), scale.min(weight)),
            Some(IntOrPercent::Count(pods)) => (pods, 0),
        };
        splits.push(Split { stable, new });
        if dynamic {
            stable = share(100 - relieved);
            splits.push(Split { stable, new });
        }
    }
    splits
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
