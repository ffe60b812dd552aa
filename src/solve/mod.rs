//! What *could* be placed, on plain integer ids: groups, a placement search and minimal conflicts.
//!
//! The platforms' own schedulers are greedy and say what *will* happen. A [`Problem`] asks whether
//! any placement at all meets a set of [`Constraint`]s, and if none does, which rules are to blame.

mod answer;
mod bounds;
mod budget;
mod conflict;
mod counter;
mod groups;
mod matching;
mod model;
mod problem;
mod search;
#[cfg(test)]
mod tests;
mod topology;

pub use answer::Answer;
pub use conflict::Conflict;
pub use groups::{Groups, Link};
pub use problem::{Constraint, Problem};
pub use topology::Topology;

/// A budget that ordinary clusters never reach, and that is spent in a fraction of a second.
pub const DEFAULT_STEPS: u64 = 1_000_000;
