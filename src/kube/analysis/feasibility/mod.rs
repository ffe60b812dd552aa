//! What *could* be placed: tells a pod that has no place from one that the greedy scheduler left without.

mod certainty;
mod encoding;
mod pools;
mod scenario;
mod search;
mod solver;
mod unsat_core;

pub use certainty::{assumed_node_rules, doubt, may_never_meet};
pub use encoding::{Batch, Encoding};
pub use pools::check;
pub use scenario::placement;
pub use search::Feasibility;
pub use solver::Solver;
pub use unsat_core::{RuleKind, UnsatCore};
