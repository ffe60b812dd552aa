//! The kinds of scenario that are asked about.

/// Ordered from smallest to largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ScenarioKind {
    /// No event: the cluster that the other scenarios start from.
    Settling,
    /// One node or domain fails.
    Failure,
    Drain,
    Rollout,
    /// Every node in turn, in any order.
    Upgrade,
    /// This many, two or more, fail at once.
    Failures(usize),
}

impl ScenarioKind {
    pub fn failing(at_once: usize) -> Self {
        if at_once == 1 { ScenarioKind::Failure } else { ScenarioKind::Failures(at_once) }
    }

    pub fn name(self) -> &'static str {
        match self {
            ScenarioKind::Settling => "settling",
            ScenarioKind::Failure | ScenarioKind::Failures(_) => "failure",
            ScenarioKind::Drain => "drain",
            ScenarioKind::Rollout => "rollout",
            ScenarioKind::Upgrade => "upgrade",
        }
    }

    /// How many nodes or domains fail.
    pub fn failures(self) -> usize {
        match self {
            ScenarioKind::Failure => 1,
            ScenarioKind::Failures(at_once) => at_once,
            _ => 0,
        }
    }
}
