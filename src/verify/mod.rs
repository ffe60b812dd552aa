//! Proves that a cluster survives every scenario, or finds the smallest that it does not.

mod answer;
mod question;

pub use answer::{
    Cause, Claim, Counterexample, Coverage, Group, Loss, MOST_COUNTEREXAMPLES, Placement, Remedy,
    ScenarioKind, Verdict, Verification,
};
pub use question::{DEFAULT_BUDGET, Question, Require, Ties};
