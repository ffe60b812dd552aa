//! What `rules` and `why` answer, as plain data that any platform can fill and `report` can draw.

mod platform;
mod rules;
mod why;

pub use platform::PlatformKind;
pub use rules::{DroppedRule, Origin, Rule, RuleKind, RuleSet};
pub use why::{Judgement, Preemption, Reason, Why};
