//! What one event did.

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    #[default]
    Done,
    Refused,
    Blocked,
    Stuck,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Done => "done",
            Outcome::Refused => "refused",
            Outcome::Blocked => "blocked",
            Outcome::Stuck => "stuck",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    pub outcome: Outcome,
    pub actions: Vec<Action>,
    /// Sentences on the outcome: why it was refused, or what waits for what.
    pub details: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// One lower-case word, such as `recover`, `migrate`, `bind` or `evict`.
    pub verb: &'static str,
    /// The unit or placement.
    pub id: String,
    /// A pod's workload. The terminal sums up identical actions of one workload.
    pub workload: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    /// A short clause, such as `node1 failed`.
    pub reason: String,
}

impl Step {
    /// Those of several platforms as one.
    pub fn join(steps: impl IntoIterator<Item = Step>) -> Step {
        let joined = steps.into_iter().reduce(|mut all, step| {
            all.outcome = all.outcome.max(step.outcome);
            all.actions.extend(step.actions);
            all.details.extend(step.details);
            all
        });
        joined.unwrap_or_default()
    }
}
