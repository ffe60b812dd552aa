//! The workload controllers. A bound pod is ready at once, and a deleted one is gone at once.

mod argo;
pub mod autoscaler;
mod daemon_set;
mod delivery;
mod deployment;
pub mod events;
mod eviction;
mod flagger;
mod manager;
pub mod node_lifecycle;
mod operator;
mod pods;
pub mod pool_size;
mod replica_set;
mod stateful_set;
mod status;
mod upgrade;

pub use delivery::{release_lead, rolled_with, rollout_subjects, rolls_plainly};
pub use eviction::migrates;
pub use manager::settle;
pub use status::{awaited, desired, is_releasing, is_rolled_out};
pub use upgrade::{Upgraded, upgrade};
