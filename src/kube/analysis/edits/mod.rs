//! The changes that `lint` offers as fixes and `verify` as remedies, and how one is tried.

mod candidates;
mod nodes;
mod pools;
mod template;
mod trial;

pub use candidates::{Candidate, allow_one_eviction, for_rollout, honor_taints, spread_over};
pub use nodes::NewNode;
pub use pools::{Losses, PoolChange, PoolEdit};
pub use template::{PodTemplate, Strength, object, selector, written_name};
pub use trial::{RolloutTrials, edited, is_valid};
