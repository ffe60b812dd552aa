//! Plays one order of an upgrade, step by step.

use crate::sim::{Chooser, LookupError};
use crate::verify::answer::Undecided;
use crate::verify::kind::ScenarioKind::Upgrade;
use crate::verify::scenarios::Scenarios;
use crate::verify::timeline::UpgradeStep;
use crate::verify::world::{World, starting_state};

/// Nodes, by their positions in the list of drains.
pub type Order = Vec<usize>;

/// Why a walk ended early.
pub enum Stop {
    /// With the order up to the step that loses these.
    Lost(Order, Vec<String>),
    /// It cannot go on, and that is no loss: it hangs on a service that is not judged, say.
    Accepted,
    Open(Undecided),
}

#[derive(Default)]
pub struct Walk {
    pub steps: Vec<UpgradeStep>,
    pub stop: Option<Stop>,
    /// Of the budget.
    pub spent: u64,
}

/// The settled cluster stays changed. No step begins once `allowance` is spent.
pub fn walk<W: World>(
    scenarios: &Scenarios,
    world: &mut W,
    order: &[usize],
    chooser: &mut dyn Chooser,
    allowance: u64,
) -> Walk {
    let (mut walk, mut done) = (Walk::default(), 0);
    for nodes in order.chunks(scenarios.upgraded_at_a_time()) {
        done += nodes.len();
        if walk.spent >= allowance {
            return Walk { stop: Some(Stop::Open(Undecided::UpgradeOutOfSteps)), ..walk };
        }
        let result = match world.step(&scenarios.upgrade_event(nodes), chooser) {
            Ok(result) => result,
            // With these ties the autoscaler has not added that node.
            Err(LookupError::Unknown(_)) => return Walk { stop: Some(Stop::Accepted), ..walk },
            Err(_) => {
                return Walk { stop: Some(Stop::Open(Undecided::UpgradeNotModelled)), ..walk };
            }
        };
        walk.spent += result.steps;
        let step = UpgradeStep::new(scenarios.drained_names(nodes), &result, scenarios.question);
        let hangs = result.services.iter().any(|service| service.blocks);
        let lost = scenarios.question.lost(Upgrade, result);
        walk.steps.push(step);
        if !lost.is_empty() {
            return Walk { stop: Some(Stop::Lost(order[..done].to_vec(), lost)), ..walk };
        } else if hangs {
            return Walk { stop: Some(Stop::Accepted), ..walk };
        }
    }
    walk
}

/// Lets the input settle with the same chooser first.
pub fn walk_from_input<W: World>(
    scenarios: &Scenarios,
    input: &W,
    order: &[usize],
    chooser: &mut dyn Chooser,
    allowance: u64,
) -> Walk {
    let (mut world, settling) = starting_state(input, scenarios.question, chooser);
    let walk = walk(scenarios, &mut world, order, chooser, allowance.saturating_sub(settling));
    Walk { spent: walk.spent + settling, ..walk }
}
