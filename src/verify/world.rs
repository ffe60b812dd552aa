//! What `verify` needs of a platform.

use std::sync::Arc;

use super::counterexample::{Counterexample, Loss};
use super::kind::ScenarioKind;
use super::question::Question;
use super::requirement::Violation;
use super::result::{ScenarioResult, ServiceResult};
use crate::answer::PlatformKind;
use crate::edit::Fix;
use crate::sim::{Chooser, Event, LookupError, Scenario};
use crate::source::Span;

/// What can happen to a cluster.
pub struct Outline {
    pub platform: PlatformKind,
    pub nodes: Vec<NodeOutline>,
    pub has_drains: bool,
    /// The ids of what can be rolled out.
    pub rollouts: Vec<String>,
    /// Whether the platform leaves anything to chance.
    pub has_ties: bool,
    /// Whether nodes may be added for pending pods, so that ties decide which nodes there are.
    pub has_autoscaler: bool,
    /// False if the input gives no sizes at all, so that the verdict is about rules alone.
    pub has_sizes: bool,
}

/// A node, or a member cluster.
pub struct NodeOutline {
    pub name: String,
    /// Its value of the question's domain label.
    pub domain: Option<String>,
    pub is_up: bool,
}

/// Stated in the first sentence of the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    NoDisksOrDevices,
    DefaultScheduler,
    OneVoteEach,
    AllUnderHa,
}

/// Tells whether a service breaks the requirement, and how.
pub type Judge<'a> = &'a dyn Fn(&ServiceResult) -> Option<Violation>;

/// A cluster that scenarios are played on. It starts as the input gives it, not yet settled.
pub trait World: Clone + Send + Sync {
    type Change: Send + Sync;

    /// Asked of the settled cluster. Nodes keep their positions from one run to the next.
    fn outline(&self, question: &Question) -> Outline;

    /// The hosts that are up, if its nodes are guests, each with the nodes that run on it.
    fn hosts(&self) -> Vec<(String, Vec<String>)> {
        Vec::new()
    }

    /// Every service of the settled cluster, as yet untouched.
    fn services(&self) -> Vec<ServiceResult>;

    /// Lets the input settle, and returns the steps that it took.
    fn settle(&mut self, chooser: &mut dyn Chooser) -> u64;

    /// Plays an event on the settled cluster, which stays changed. Returns the steps.
    fn advance(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<u64, LookupError>;

    /// Plays a scenario on the settled cluster, and leaves the cluster as it was.
    fn play(
        &mut self,
        scenario: &Scenario,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError>;

    /// Plays one step of an upgrade, which stays played. A platform with ties must play it only once.
    fn step(
        &mut self,
        event: &Event,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError> {
        let result = self.play(&Scenario::from_iter([event.clone()]), chooser)?;
        Ok(ScenarioResult { steps: result.steps + self.advance(event, chooser)?, ..result })
    }

    /// Readies the settled cluster for many upgrades, each on a copy of it. It changes no outcome.
    fn prepare_upgrade(&mut self, _surge: u32) {}

    /// About what a copy of the cluster and its fingerprint cost.
    fn copying_steps(&self) -> u64 {
        0
    }

    /// Plays a scenario like `play`, and gives the cause for each service that the judge finds fault with.
    fn explain(
        &mut self,
        scenario: &Scenario,
        judge: Judge,
        chooser: &mut dyn Chooser,
    ) -> Result<Vec<Loss>, LookupError>;

    /// Counting arguments about this state, settled or not, that hold however ties fall.
    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a>;

    /// Equal for settled states that differ only in the names of alike nodes and pods.
    fn fingerprint(&self) -> Option<u128> {
        None
    }

    /// Equal only for settled states that are the same, names and all.
    fn identity(&self) -> Option<u128> {
        None
    }

    /// What the verdict takes for granted, since the input has nothing on it.
    fn assumptions(&self, _question: &Question) -> Vec<Assumption> {
        Vec::new()
    }

    /// The ways to search over ties, cheapest first.
    fn searches(&self, _question: &Question) -> Vec<Search<'_, Self>> {
        Vec::new()
    }

    /// About what the first run of a search costs. With fewer steps left, none is begun.
    fn least_search_steps(&self) -> u64 {
        0
    }

    /// Small changes to the input that may fix these counterexamples, likeliest first.
    fn proposals(
        &self,
        question: &Question,
        examples: &[Counterexample],
    ) -> Vec<Proposal<Self::Change>>;

    /// The input with these changes, not yet settled. `None` if they would do other harm.
    fn changed(&self, changes: &[&Self::Change]) -> Option<Self>;

    /// The edits that make the change, if it is one to the text of the input.
    fn fix(_change: &Self::Change) -> Option<&Fix> {
        None
    }
}

/// The state that the question's scenarios start from, and the steps that it took to get there.
pub fn starting_state<W: World>(
    input: &W,
    question: &Question,
    chooser: &mut dyn Chooser,
) -> (W, u64) {
    let mut world = input.clone();
    let mut steps = world.settle(chooser);
    for event in &question.events {
        // An event that names nothing here is meant for another platform of the input.
        steps += world.advance(event, chooser).unwrap_or(0);
    }
    (world, steps)
}

/// A `false` says nothing: the scenario may hold all the same.
pub trait Proof: Send + Sync {
    /// Whether no scenario of this kind can break the requirement, nor any smaller failure.
    fn covers_all(&self, kind: ScenarioKind) -> bool;

    /// Whether this scenario cannot break it. Adds what it took to `steps`.
    fn covers(&self, scenario: &Scenario, steps: &mut u64) -> bool;

    /// Sets of nodes whose failure is a scenario of this kind that is likely to break it. There may
    /// be too many scenarios to come to these in turn, so they are tried first.
    fn suspects(&self, _kind: ScenarioKind) -> Vec<Vec<String>> {
        Vec::new()
    }

    /// The service that keeps it from proving anything at all, if one does.
    fn obstacle(&self) -> Option<String> {
        None
    }

    /// About how many steps making it took.
    fn steps(&self) -> u64 {
        0
    }
}

pub struct Search<'a, W> {
    /// Copies of the unsettled cluster, each of which answers for a part of it that nothing in
    /// the other parts can affect.
    pub parts: Box<dyn Iterator<Item = W> + 'a>,
    pub fidelity: Fidelity,
    /// By node, equal for those that the search takes for one another.
    pub likeness: Arc<[usize]>,
}

/// How what a search can reach compares with what the real scheduler can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fidelity {
    /// More: finding no loss is a proof, but a loss is no counterexample.
    Wider,
    Exact,
    /// Less: a loss is a counterexample, but finding none proves nothing.
    Narrower,
}

pub struct Proposal<C> {
    pub change: C,
    /// An imperative with a lower-case start.
    pub text: String,
    pub place: Option<Span>,
}
