//! A scenario that loses something, and why, as plain data.

use indexmap::IndexSet;
use itertools::Itertools;

use super::cause::Cause;
use super::kind::ScenarioKind;
use super::result::Grade;
use crate::sim::{Choice, Event};
use crate::solve::Answer;

/// A scenario that `simulate` replays to these losses.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub environment: Option<String>,
    pub kind: ScenarioKind,
    /// Those of the question, and then the scenario's.
    pub events: Vec<Event>,
    /// The ties that must fall otherwise than the question's seed has them.
    pub choices: Vec<Choice>,
    /// At least one.
    pub losses: Vec<Loss>,
    /// The grade of each loss, in the same order.
    pub impacts: Vec<Grade>,
}

/// A scenario that lost something on a similar cluster, by the names of its nodes or workload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspect {
    pub kind: ScenarioKind,
    pub events: Vec<Event>,
    /// It held with the seeded ties.
    pub needs_other_ties: bool,
}

impl Counterexample {
    /// Without the `earlier` events, which are the question's.
    pub fn suspect(&self, earlier: usize) -> Suspect {
        Suspect {
            needs_other_ties: !self.choices.is_empty(),
            kind: self.kind,
            events: self.events.iter().skip(earlier).cloned().collect(),
        }
    }

    pub fn lost(&self) -> impl Iterator<Item = &str> {
        self.losses.iter().map(|loss| loss.id.as_str())
    }

    pub fn graded(&self) -> impl Iterator<Item = (&Loss, Grade)> {
        self.losses.iter().zip(self.impacts.iter().copied())
    }

    /// Such as `fail n1,n2`, or `settle`.
    pub fn title(&self) -> String {
        if self.events.is_empty() {
            "settle".to_owned()
        } else {
            self.events.iter().join(", then ")
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// A resource, workload, pod or placement.
    pub id: String,
    /// What becomes of it, to follow the id: `runs 2 of its 3 pods`.
    pub effect: String,
    /// The scheduler's or the manager's own account, where there is one.
    pub detail: Option<String>,
    pub cause: Cause,
    /// `None` where the loss is not for want of a place.
    pub placement: Option<Placement>,
}

/// Whether the rules left a way out that the scheduler did not take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    Impossible,
    /// One exists with all the survivors where they are.
    Missed,
    /// One exists, but only if some survivors move.
    NeedsMoves,
    /// The search for one ran out.
    Unknown,
}

impl Placement {
    /// From what the solver says with the survivors kept where they are, and with them free.
    pub fn from_solver(kept: &Answer, free: impl FnOnce() -> Answer) -> Self {
        if let Answer::Yes(_) = kept {
            return Placement::Missed;
        }
        match (kept, free()) {
            (_, Answer::No) => Placement::Impossible,
            (Answer::No, Answer::Yes(_)) => Placement::NeedsMoves,
            _ => Placement::Unknown,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Placement::Impossible => "impossible",
            Placement::Missed => "missed",
            Placement::NeedsMoves => "needs-moves",
            Placement::Unknown => "unknown",
        }
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Placement::Impossible => "No valid placement exists, so no scheduler could do better.",
            Placement::Missed => "A valid placement exists, and the scheduler misses it.",
            Placement::NeedsMoves => {
                "A valid placement exists, but only if something that still runs moves first."
            }
            Placement::Unknown => "The search for a valid placement ran out before it could tell.",
        }
    }
}

/// The counterexamples of one kind that share a cause.
pub struct Group<'a> {
    /// The loss in the first of the examples. Its cause and placement are those of all.
    pub first: &'a Loss,
    pub examples: Vec<&'a Counterexample>,
    pub lost: IndexSet<&'a String>,
}
