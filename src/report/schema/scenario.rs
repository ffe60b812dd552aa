//! What `simulate --scenario` reads. It allows other keys, which a saved counterexample has.

use schemars::JsonSchema;

use super::words;
use crate::sim::TieKind;

#[derive(JsonSchema)]
#[schemars(title = "ha-rules scenario")]
pub struct Scenario {
    /// What happens, in order. Each event runs until nothing changes any more.
    events: Vec<Event>,
    /// Decides the ties that no choice does.
    seed: Option<u64>,
    /// Answers to ties that the platform leaves to chance.
    choices: Option<Vec<Choice>>,
}

#[derive(JsonSchema)]
#[schemars(example = &"fail node1", example = &"rollout deployment/default/web")]
struct Event(String);

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Choice {
    #[schemars(extend("default" = "node"))]
    tie: Option<Tie>,
    /// The id of what the tie is about.
    #[schemars(rename = "for")]
    subject: Option<String>,
    /// Which of the ties of this kind and subject in the run.
    #[schemars(range(min = 1), extend("default" = 1))]
    nth: Option<u32>,
    /// The node or pod that is chosen.
    pick: String,
}

#[derive(JsonSchema)]
#[schemars(extend("enum" = words(&TieKind::NAMES)))]
struct Tie(String);
