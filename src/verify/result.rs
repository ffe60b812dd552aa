//! What playing a scenario returns: the worst moment and the end state of each service.

use std::collections::BTreeSet;
use std::str::FromStr;

use crate::source::{InputError, Node};
use crate::words;

/// How many of its members a service needs in order to serve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Need {
    #[default]
    One,
    Majority,
    Count(u32),
    /// Rounded up.
    Percent(u32),
    /// It survives the loss of this many, however large it is.
    AllBut(u32),
}

impl Need {
    /// The annotation, or the word in a Proxmox comment, that states a need.
    pub const KEY: &str = "ha-rules/needs";

    /// A service that wants no members needs none.
    pub fn members(self, wanted: u32) -> u32 {
        match self {
            _ if wanted == 0 => 0,
            Need::One => 1,
            Need::Majority => wanted / 2 + 1,
            Need::Count(count) => count,
            Need::Percent(percent) => (u64::from(wanted) * u64::from(percent)).div_ceil(100) as u32,
            Need::AllBut(spare) => wanted.saturating_sub(spare).max(1),
        }
    }

    pub fn read(node: &Node) -> Result<Self, InputError> {
        node.text_or_number()?.trim().parse().map_err(|error: InputError| error.or_at(node.span()))
    }
}

impl FromStr for Need {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let number = |text: &str| text.parse().ok().filter(|&number: &u32| number > 0);
        let need = match (text.to_ascii_lowercase().as_str(), text.strip_suffix('%')) {
            ("one", _) => Some(Need::One),
            ("majority", _) => Some(Need::Majority),
            (_, Some(percent)) => number(percent).filter(|&it| it <= 100).map(Need::Percent),
            (_, None) => number(text).map(Need::Count),
        };
        need.ok_or_else(|| {
            InputError::new(format!("`{}` is not a value of {}", words::excerpt(text), Need::KEY))
                .help("write one, majority, a number such as 2, or a percentage such as 50%")
        })
    }
}

/// What a scenario does to a service, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Grade {
    /// It serves throughout, and ends with all its members.
    #[default]
    Ok,
    /// It serves throughout, but ends with fewer members than it wants.
    Degraded,
    /// It is below its need for a while, and comes back by itself.
    Interrupted,
    /// It keeps a drain from finishing, or its rollout is stuck.
    Blocked,
    /// It is below its need once the cluster has settled.
    Down,
}

impl Grade {
    pub fn name(self) -> &'static str {
        match self {
            Grade::Ok => "ok",
            Grade::Degraded => "degraded",
            Grade::Interrupted => "interrupted",
            Grade::Blocked => "blocked",
            Grade::Down => "down",
        }
    }
}

/// What sort of thing a result is about. It decides which requirements apply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// A workload, a Proxmox resource or a placement.
    #[default]
    Service,
    /// A DaemonSet. Its pods on nodes that go are not counted.
    PerNode,
    /// A pod of no controller that went with its node. It is gone for good, and no loss.
    Unmanaged,
    /// Proxmox resources that a rule keeps apart. Only `uptime` judges them together.
    KeptApart(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutageKind {
    /// It ends below its need, whether or not it was before.
    IsDown,
    /// It ends below its need, with less than it had.
    GoesDown,
    AtFailure,
    AtSomeStep,
}

impl OutageKind {
    pub const ALL: [Self; 4] = [Self::IsDown, Self::GoesDown, Self::AtFailure, Self::AtSomeStep];
}

/// The ways in which a service is below its need in one scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outage([bool; 4]);

impl Outage {
    pub fn has(self, kind: OutageKind) -> bool {
        self.0[kind as usize]
    }

    pub fn add(&mut self, kind: OutageKind) {
        self.0[kind as usize] = true;
    }

    pub fn and(self, other: Self) -> Self {
        Self(OutageKind::ALL.map(|kind| self.has(kind) || other.has(kind)))
    }

    fn grade(self) -> Grade {
        match (self.has(OutageKind::IsDown), self.has(OutageKind::AtSomeStep)) {
            (true, _) => Grade::Down,
            (_, true) => Grade::Interrupted,
            _ => Grade::Ok,
        }
    }
}

/// The counts are of members that serve: ready pods, running resources, healthy member clusters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceResult<Id = String> {
    pub id: Id,
    pub role: Role,
    pub need: Need,
    /// How many members it should have at the end.
    pub wanted: u32,
    pub before: u32,
    /// The fewest at an instant at which nodes failed. The same as `before` if none did.
    pub at_failure: u32,
    /// The fewest at any step.
    pub worst: u32,
    pub end: u32,
    /// How many more run without serving, as unready pods do: before, and at the end.
    pub unready: [u32; 2],
    /// It keeps a drain from finishing, or its rollout is stuck.
    pub blocks: bool,
    /// Fewer members are no loss of its own: another workload of its service has lost them, or
    /// they are static pods that went with their nodes.
    pub is_bystander: bool,
    /// The outages of the services that it depends on.
    pub inherited: Outage,
}

impl<Id> ServiceResult<Id> {
    /// For a service to which nothing has happened yet.
    pub fn untouched(id: Id, running: u32, wanted: u32) -> Self {
        Self {
            id,
            role: Role::Service,
            need: Need::default(),
            wanted,
            before: running,
            at_failure: running,
            worst: running,
            end: running,
            unready: [0; 2],
            blocks: false,
            is_bystander: false,
            inherited: Outage::default(),
        }
    }

    pub fn needed(&self) -> u32 {
        self.need.members(self.wanted)
    }

    pub fn grade(&self) -> Grade {
        self.own_grade().max(self.inherited.grade())
    }

    pub fn own_outage(&self) -> Outage {
        let falls = |running| self.falls_below_need(running);
        Outage([
            self.end < self.needed(),
            falls(self.end),
            falls(self.at_failure),
            falls(self.worst),
        ])
    }

    /// Leaving aside what it depends on.
    pub fn own_grade(&self) -> Grade {
        if self.end < self.needed() {
            Grade::Down
        } else if self.blocks {
            Grade::Blocked
        } else if self.falls_below_need(self.worst) {
            Grade::Interrupted
        } else if self.end < self.wanted {
            Grade::Degraded
        } else {
            Grade::Ok
        }
    }

    /// How many members run at the end, whether they serve or not.
    pub fn running(&self) -> u32 {
        self.end + self.unready[1]
    }

    /// Whether it ends with fewer running members than it had, and than it wants.
    pub fn is_short(&self) -> bool {
        self.role != Role::Unmanaged
            && !self.is_bystander
            && self.running() < self.wanted.min(self.before + self.unready[0])
    }

    /// Whether `running` is below its need, and is less than it had before.
    pub fn falls_below_need(&self, running: u32) -> bool {
        running < self.before.min(self.needed())
    }

    pub fn with_id<New>(&self, id: New) -> ServiceResult<New> {
        let Self {
            need,
            wanted,
            before,
            at_failure,
            worst,
            end,
            unready,
            blocks,
            is_bystander,
            ..
        } = *self;
        let role = self.role.clone();
        ServiceResult {
            id,
            role,
            need,
            wanted,
            before,
            at_failure,
            worst,
            end,
            unready,
            blocks,
            is_bystander,
            inherited: self.inherited,
        }
    }
}

/// One scenario, played with one way of settling ties.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScenarioResult {
    /// The services that the events touch; every other is as it was. For a scenario without
    /// events, the services that lack members already.
    pub services: Vec<ServiceResult>,
    /// Touched too, but the input does not show what becomes of them, or the user ignores them.
    pub not_judged: Vec<String>,
    pub steps: u64,
}

impl ScenarioResult {
    /// Moves these services to `not_judged`.
    pub fn set_aside(mut self, ids: &BTreeSet<String>) -> Self {
        let aside = self.services.extract_if(.., |service| ids.contains(&service.id));
        self.not_judged.extend(aside.map(|service| service.id));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_grade_that_applies_counts() {
        let grade = |worst, end, blocks| {
            ServiceResult { worst, end, blocks, ..ServiceResult::untouched((), 3, 3) }.grade()
        };
        assert_eq!(grade(0, 0, true), Grade::Down);
        assert_eq!(grade(0, 2, true), Grade::Blocked);
        assert_eq!(grade(0, 2, false), Grade::Interrupted);
        assert_eq!(grade(1, 2, false), Grade::Degraded);
        assert_eq!(grade(1, 3, false), Grade::Ok);
        assert_eq!(ServiceResult::untouched((), 0, 0).grade(), Grade::Ok);
    }
}
