//! The strategies of a Rollout, and the numbers of pods that each step asks for.

use std::sync::Arc;

use super::Rolling;
use crate::meta::{IntOrPercent, Labels, Located, Text};

#[derive(Clone, Debug)]
pub enum Delivery {
    /// Without `trafficRouting`, the numbers of pods stand for the weights.
    Canary {
        rolling: Rolling,
        steps: Vec<CanaryStep>,
    },
    /// With it, the stable pods stay to the end, or with `dynamic` until traffic has left them.
    Routed {
        steps: Vec<CanaryStep>,
        dynamic: bool,
        least_pods: u32,
        full_weight: u32,
    },
    BlueGreen {
        preview: Option<u32>,
    },
}

#[derive(Clone, Debug)]
pub enum CanaryStep {
    Weight(u32),
    /// `setCanaryScale`: a size that holds whatever the weight, or `None` to follow it again.
    Scale(Option<CanaryScale>),
    Experiment(Located<Arc<[ExperimentTemplate]>>),
}

#[derive(Clone, Copy, Debug)]
pub enum CanaryScale {
    Replicas(u32),
    Weight(u32),
}

/// One more ReplicaSet that an experiment runs, copied from the stable or the new one.
#[derive(Clone, Debug)]
pub struct ExperimentTemplate {
    pub name: Text,
    pub is_stable: bool,
    pub replicas: u32,
    pub labels: Labels,
}

/// The sizes of the stable and the new ReplicaSet at one moment of an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    pub stable: u32,
    pub new: u32,
    /// The position of the step whose experiment runs beside them.
    experiment: Option<usize>,
}

impl Split {
    pub fn new(stable: u32, new: u32) -> Self {
        Self { stable, new, experiment: None }
    }
}

impl Delivery {
    fn steps(&self) -> &[CanaryStep] {
        match self {
            Self::Canary { steps, .. } | Self::Routed { steps, .. } => steps,
            Self::BlueGreen { .. } => &[],
        }
    }

    pub fn experiments(&self) -> impl Iterator<Item = &ExperimentTemplate> {
        self.steps().iter().filter_map(CanaryStep::experiment).flat_map(|it| it.iter())
    }

    pub fn experiment_at(&self, split: Split) -> Option<&Located<Arc<[ExperimentTemplate]>>> {
        self.steps().get(split.experiment?)?.experiment()
    }

    /// The splits that an update must reach in turn. The last has only new pods.
    pub fn splits(&self, replicas: u32) -> Vec<Split> {
        let mut splits = match self {
            Self::Canary { rolling, steps } => {
                basic_splits(replicas, steps, rolling.deployment_limits(replicas).surge > 0)
            }
            &Self::Routed { ref steps, dynamic, least_pods, full_weight } => {
                routed_splits(replicas, steps, dynamic, least_pods, full_weight)
            }
            Self::BlueGreen { preview } => preview
                .iter()
                .copied()
                .chain([replicas])
                .map(|new| Split::new(replicas, new))
                .collect(),
        };
        splits.push(Split::new(0, replicas));
        splits
    }

    /// The split of this step, and whether it is the last.
    pub fn split_at(&self, replicas: u32, step: usize) -> (Split, bool) {
        let splits = self.splits(replicas);
        let last = splits.len() - 1;
        (splits[step.min(last)], step >= last)
    }
}

impl CanaryStep {
    fn experiment(&self) -> Option<&Located<Arc<[ExperimentTemplate]>>> {
        if let Self::Experiment(templates) = self { Some(templates) } else { None }
    }
}

fn basic_splits(replicas: u32, steps: &[CanaryStep], surges: bool) -> Vec<Split> {
    let splits = steps.iter().enumerate().scan(Split::new(replicas, 0), |split, (at, step)| {
        if let CanaryStep::Weight(weight) = step {
            *split = nearest_split(replicas, *weight, surges);
        }
        Some(Split { experiment: step.experiment().map(|_| at), ..*split })
    });
    splits.collect()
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
            sizes.map(move |new| Split::new(total - new, new))
        });
    let error = |split: &Split| {
        (f64::from(split.new) * 100.0 / f64::from(split.stable + split.new) - f64::from(weight))
            .abs()
    };
    options
        .filter(|split| replicas > 0 && (!both_sides || split.stable > 0 && split.new > 0))
        .min_by(|a, b| error(a).total_cmp(&error(b)))
        .unwrap_or(Split::new(replicas, 0))
}

fn routed_splits(
    replicas: u32,
    steps: &[CanaryStep],
    dynamic: bool,
    least: u32,
    full: u32,
) -> Vec<Split> {
    let share = |weight: u32| match (u64::from(replicas) * u64::from(weight)).div_ceil(full.into())
    {
        0 => 0,
        pods => (pods as u32).max(least.min(replicas)),
    };
    let settings = steps.iter().enumerate().scan((0, None), |(weight, scale), (at, step)| {
        match *step {
            CanaryStep::Weight(set) => *weight = set,
            CanaryStep::Scale(set) => *scale = set,
            CanaryStep::Experiment(_) => {}
        }
        Some((*weight, *scale, step.experiment().map(|_| at)))
    });
    let (mut stable, mut splits) = (replicas, Vec::new());
    for (weight, scale, experiment) in settings.chain([(full, None, None)]) {
        let (new, moved_traffic) = match scale {
            None => (share(weight), weight),
            Some(CanaryScale::Weight(scale)) => (share(scale), scale.min(weight)),
            Some(CanaryScale::Replicas(pods)) => (pods, 0),
        };
        splits.push(Split { stable, new, experiment });
        if dynamic {
            stable = share(full - moved_traffic);
            splits.push(Split::new(stable, new));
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
        assert_eq!(nearest_split(4, 25, true), Split::new(3, 1));
        assert_eq!(nearest_split(4, 20, true), Split::new(4, 1));
        assert_eq!(nearest_split(4, 20, false), Split::new(3, 1));
        assert_eq!(nearest_split(4, 1, false), Split::new(3, 1));
        assert_eq!(nearest_split(4, 100, true), Split::new(0, 4));
    }

    #[test]
    fn traffic_routing_doubles_the_pods_unless_the_stable_set_shrinks() {
        let steps = [20, 50, 80].map(CanaryStep::Weight).to_vec();
        let routed = |dynamic| Delivery::Routed {
            steps: steps.clone(),
            dynamic,
            least_pods: 1,
            full_weight: 100,
        };
        assert_eq!(most_pods(&routed(false), 10), 20);
        assert_eq!(most_pods(&routed(true), 10), 13);
        assert_eq!(most_pods(&Delivery::BlueGreen { preview: Some(1) }, 3), 6);
    }

    #[test]
    fn a_weight_out_of_a_larger_maximum_is_rounded_once() {
        let steps = vec![CanaryStep::Weight(333)];
        let routed = Delivery::Routed { steps, dynamic: true, least_pods: 1, full_weight: 1000 };
        assert_eq!(routed.splits(3)[..2], [Split::new(3, 1), Split::new(3, 1)]);
    }
}
