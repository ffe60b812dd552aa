//! What must be true of every service, for each kind of scenario.

use super::kind::ScenarioKind;
use super::result::{OutageKind, Role, ServiceResult};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Require {
    /// After a failure, all that ran before runs again.
    #[default]
    Recovery,
    /// After a failure, no service is down.
    Available,
    /// A service with several members is never below its need: not at the instant of a failure,
    /// nor at any step of a drain or rollout.
    Uptime,
}

/// A way in which a service can break a requirement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// It lacks members before any scenario, or wants fewer than it needs.
    Unplaced,
    /// It keeps a drain from finishing, or its rollout is stuck.
    Blocks,
    /// It ends below its need.
    Down,
    /// It ends with fewer members than it had.
    Short,
    /// It has several members, and is below its need at the instant of failure.
    OutAtFailure,
    /// It has several members, and is below its need at some step.
    OutAtSomeStep,
}

impl Require {
    pub fn name(self) -> &'static str {
        match self {
            Require::Recovery => "recovery",
            Require::Available => "available",
            Require::Uptime => "uptime",
        }
    }

    /// What must not happen in a scenario of this kind.
    pub fn forbids(self, kind: ScenarioKind) -> &'static [Violation] {
        use ScenarioKind::{Drain, Failure, Failures, Rollout, Settling, Upgrade};
        use Violation::{Blocks, Down, OutAtFailure, OutAtSomeStep, Short, Unplaced};
        match (kind, self) {
            (Settling, _) => &[Unplaced],
            (Failure | Failures(_), Require::Recovery) => &[Short],
            (Failure | Failures(_), Require::Available) => &[Down],
            (Failure | Failures(_), Require::Uptime) => &[OutAtFailure],
            (Drain | Upgrade, Require::Recovery | Require::Available) => &[Blocks, Down],
            (Drain | Upgrade, Require::Uptime) => &[Blocks, Down, OutAtSomeStep],
            (Rollout, Require::Recovery | Require::Available) => &[Blocks, Short],
            (Rollout, Require::Uptime) => &[Blocks, Short, OutAtSomeStep],
        }
    }

    pub fn violation<Id>(
        self,
        kind: ScenarioKind,
        service: &ServiceResult<Id>,
    ) -> Option<Violation> {
        self.forbids(kind).iter().copied().find(|violation| violation.applies_to(service))
    }
}

impl Violation {
    /// The outage of another service that a dependent one inherits as this violation.
    pub(super) fn outage(self) -> Option<OutageKind> {
        match self {
            Violation::Unplaced | Violation::Down => Some(OutageKind::IsDown),
            Violation::OutAtFailure => Some(OutageKind::AtFailure),
            Violation::OutAtSomeStep => Some(OutageKind::AtSomeStep),
            Violation::Blocks | Violation::Short => None,
        }
    }

    pub fn applies_to<Id>(self, service: &ServiceResult<Id>) -> bool {
        let stands_alone = matches!(service.role, Role::Service | Role::PerNode);
        let is_redundant =
            service.wanted > 1 && matches!(service.role, Role::Service | Role::KeptApart(_));
        let is_out = |kind| service.own_outage().has(kind) || service.inherited.has(kind);
        match self {
            Violation::Unplaced => {
                let is_too_small = service.wanted < service.needed();
                stands_alone
                    && (service.blocks || service.running() < service.wanted || is_too_small)
            }
            Violation::Blocks => service.blocks,
            Violation::Down => stands_alone && is_out(OutageKind::GoesDown),
            Violation::Short => stands_alone && service.is_short(),
            Violation::OutAtFailure => is_redundant && is_out(OutageKind::AtFailure),
            Violation::OutAtSomeStep => is_redundant && is_out(OutageKind::AtSomeStep),
        }
    }
}
