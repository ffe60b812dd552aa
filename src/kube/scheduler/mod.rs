//! kube-scheduler 1.34 with its default profile. `why` and `simulate` run the same filters and scores.

mod all_rejections;
mod cycle_state;
mod explain;
mod explain_volumes;
mod framework;
mod karpenter;
mod node_classes;
mod plugins;
mod preemption;
mod queue;
mod recorded;
mod rejection;
mod shortlist;
pub mod symmetry;
mod tally;
pub mod ties;
mod volume_binder;

pub use cycle_state::{CycleState, PodInfo, Sample};
pub use explain_volumes::{tie_in_words, volume_wait};
pub use plugins::node_ports::clash as ports_clash;
pub use plugins::node_resources::score_range;
pub use plugins::volumes::shared_claims;
pub use plugins::{Scores, is_no_less_preferred};
pub use preemption::Preempt;
pub use queue::Queue;
pub use recorded::unschedulable_for_unknown_cause;
pub use rejection::{Rejection, VolumeRejection};

/// From this many nodes up, the real scheduler looks at only some of them for each pod.
pub const SAMPLING_FROM: usize = 100;
