//! The flags that say what must hold, shared by `verify` and `size`.

use clap::{Args, ValueEnum};
use itertools::Itertools;

use crate::sim::Event;
use crate::source::{InputError, Result};
use crate::verify::{DEFAULT_BUDGET, DEFAULT_SAMPLES, Question, Require, Ties};
use crate::workspace::Change;

#[derive(Args)]
pub struct QuestionFlags {
    /// Check every failure of up to K nodes at once
    #[arg(long, value_name = "K")]
    failures: Option<usize>,
    /// Let all nodes that share a value of this label fail together, such as a zone
    #[arg(long, value_name = "LABEL")]
    domain: Option<String>,
    /// Check that each node can be drained
    #[arg(long)]
    drains: bool,
    /// Check that each workload can roll out
    #[arg(long)]
    rollouts: bool,
    /// Check that all nodes can be upgraded one after the other, in any order
    #[arg(long)]
    upgrade: bool,
    /// With --upgrade on Kubernetes, replace nodes by new ones, adding N at a time [default: 0, in place]
    #[arg(long, value_name = "N", requires = "upgrade")]
    surge: Option<u32>,
    /// Simulate this event first, such as 'drain node1'; the scenarios start from there. Repeatable
    #[arg(long = "event", value_name = "EVENT")]
    events: Vec<String>,
    /// What must be true of every service
    #[arg(long, value_enum, value_name = "WHAT", default_value_t)]
    require: RequireFlag,
    /// Which ways of breaking ties, and the order of pods, the verdict covers
    #[arg(long, value_enum, value_name = "WHICH", default_value_t)]
    ties: TiesFlag,
    /// Picks the ties that are tried first, and the only ones under --ties seeded
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many random ways of breaking ties to try before searching, or under --ties sampled
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SAMPLES)]
    samples: u64,
    /// How many steps to search before the answer is `unknown`
    #[arg(long, value_name = "STEPS", default_value_t = DEFAULT_BUDGET)]
    budget: u64,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum RequireFlag {
    /// After a failure, all that ran before runs again
    #[default]
    Recovery,
    /// After a failure, no service stays down
    Available,
    /// A service with several replicas serves at the instant of a failure, and at every step of a
    /// drain or rollout
    Uptime,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum TiesFlag {
    /// Every way, also as the pods of the input are first scheduled
    #[default]
    All,
    /// Only the way that --seed picks, and --samples random ones. No proof
    Sampled,
    /// Only the way that --seed picks. No proof
    Seeded,
}

/// The files that the events apply.
pub fn changes(events: &[Event]) -> Vec<Change> {
    let names =
        events.iter().filter_map(|it| if let Event::Apply(name) = it { Some(name) } else { None });
    names.unique().map(|name| Change { name: name.clone(), path: name.into() }).collect()
}

impl QuestionFlags {
    pub fn question(&self) -> Result<Question> {
        if self.failures == Some(0) {
            return Err(InputError::new("--failures 0 asks about no failure")
                .help("pass 1 or more; to check no failures, name only --drains or --rollouts"));
        }
        let everything = self.failures.is_none() && !self.drains && !self.rollouts && !self.upgrade;
        Ok(Question {
            events: self.events.iter().map(|text| text.parse()).try_collect()?,
            failures: self.failures.unwrap_or(usize::from(everything || self.domain.is_some())),
            domain: self.domain.clone(),
            drains: self.drains || everything,
            rollouts: self.rollouts || everything,
            upgrade: self.upgrade,
            surge: self.surge.unwrap_or(0),
            require: match self.require {
                RequireFlag::Recovery => Require::Recovery,
                RequireFlag::Available => Require::Available,
                RequireFlag::Uptime => Require::Uptime,
            },
            ties: match self.ties {
                TiesFlag::All => Ties::All,
                TiesFlag::Sampled => Ties::Sampled,
                TiesFlag::Seeded => Ties::Seeded,
            },
            seed: self.seed,
            samples: self.samples,
            budget: self.budget,
            ..Question::default()
        })
    }
}
