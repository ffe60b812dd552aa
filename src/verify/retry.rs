//! Asking `impact` about some runs again, as `diff` does to tell a change from chance.

use crate::sim::{Choice, Event};

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Grades,
    /// The choices and the cause of each example.
    Examples,
    Fixes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retry {
    pub events: Vec<Event>,
    pub tie_break: TieBreak,
}

/// One way of settling ties. Of two that give a service the same grade, the lesser is its example.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TieBreak {
    /// This many seeds after the question's.
    Seed(u64),
    /// Crowds these nodes. It is played only with the scenarios in which they go.
    At(Vec<String>),
    First,
    Last,
    Random(u64),
    /// The ties of an example that was found on other input. It is played only with its own events.
    Replay {
        events: Vec<String>,
        seed: u64,
        choices: Vec<Choice>,
    },
}
