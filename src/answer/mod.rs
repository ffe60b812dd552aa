//! What `rules` and `why` answer, as plain data that any platform can fill and `report` can draw.

mod rules;
mod why;

pub use rules::{DroppedRule, Origin, Rule, RuleKind, RuleSet};
pub use why::{Judgement, Preemption, Reason, Why};
