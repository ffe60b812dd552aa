//! What `verify` needs of a platform.

use std::sync::Arc;

use super::{Counterexample, Loss, Question, Require, ScenarioKind};
use crate::answer::PlatformKind;
use crate::sim::Chooser;
use crate::source::Span;

/// One scenario, by positions in the lists of the [`Outline`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Trial {
    /// Nothing happens. It loses whatever the settled input leaves unplaced.
    Settle,
    /// These nodes fail at once.
    Fail(Vec<usize>),
    Drain(usize),
    Rollout(usize),
}

/// What can happen to a cluster.
pub struct Outline {
    pub platform: PlatformKind,
    /// `node` or `member cluster`.
    pub noun: &'static str,
    pub nodes: Vec<Site>,
    pub has_drains: bool,
    /// The ids of what can be rolled out.
    pub rollouts: Vec<String>,
    /// Whether the platform leaves anything to chance.
    pub has_ties: bool,
    /// What must be true after a failure, as a clause.
    pub requirement: &'static str,
}

pub struct Site {
    pub name: String,
    /// Its value of the question's domain label.
    pub domain: Option<String>,
    pub is_up: bool,
}

/// What playing one scenario in one way gave.
#[derive(Debug, Default)]
pub struct Played {
    /// The ids of what is lost.
    pub lost: Vec<String>,
    pub steps: u64,
}

/// A cluster that scenarios are played on. It starts as the input gives it, not yet settled.
pub trait World: Clone + Send + Sync {
    type Change: Send + Sync;

    fn outline(&self, question: &Question) -> Outline;

    /// Lets the input settle, and returns the steps that it took.
    fn settle(&mut self, chooser: &mut dyn Chooser) -> u64;

    /// Plays a scenario on the settled cluster, and leaves the cluster as it was.
    fn play(&mut self, trial: &Trial, require: Require, chooser: &mut dyn Chooser) -> Played;

    /// Plays it likewise, and gives the cause of each loss.
    fn explain(&mut self, trial: &Trial, require: Require, chooser: &mut dyn Chooser) -> Vec<Loss>;

    /// Counting arguments about this state, settled or not, that hold however ties fall.
    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a>;

    /// Equal for settled states that differ only in the names of alike nodes and pods.
    fn fingerprint(&self) -> Option<u128> {
        None
    }

    /// The ways to search over ties, cheapest first.
    fn searches(&self, _question: &Question) -> Vec<Search<'_, Self>> {
        Vec::new()
    }

    /// About what the first run of a search costs. With fewer steps left, none is begun.
    fn least_search_steps(&self) -> u64 {
        0
    }

    /// Small changes to the input that may mend these counterexamples, likeliest first.
    fn proposals(
        &self,
        question: &Question,
        examples: &[Counterexample],
    ) -> Vec<Proposal<Self::Change>>;

    /// The input with these changes, not yet settled. `None` if they would do other harm.
    fn changed(&self, changes: &[&Self::Change]) -> Option<Self>;
}

/// A `false` says nothing: the scenario may hold all the same.
pub trait Proof: Send + Sync {
    /// Whether no scenario of this kind can lose anything, nor any smaller failure.
    fn covers_all(&self, kind: ScenarioKind) -> bool;

    /// Whether this scenario cannot lose anything. Adds what it took to `steps`.
    fn covers(&self, trial: &Trial, steps: &mut u64) -> bool;

    /// A sentence on what keeps it from proving anything at all, if something does.
    fn doubt(&self) -> Option<String> {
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
