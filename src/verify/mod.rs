//! Proves that a cluster survives every scenario, or finds the smallest that it does not.
//!
//! A platform is a [`World`]. Each scenario is first put to its counting [`Proof`], then played
//! with the seeded ties (`inquiry`). What is still open is played with ties aimed to do harm
//! (`refute`), and last with all of them (`search`). What none of these settles is unknown.

mod answer;
mod choosers;
mod claim;
mod counterexample;
mod inquiry;
mod meter;
mod pool;
mod question;
mod refute;
mod remedy;
mod scenarios;
mod search;
#[cfg(test)]
pub mod tests;
mod transcript;
mod world;

pub use answer::{
    Claim, Coverage, MOST_COUNTEREXAMPLES, Remedy, ScenarioKind, Verdict, Verification,
};
pub use counterexample::{Cause, Counterexample, Group, Loss, Placement};
pub use meter::{Progress, Watcher};
pub use question::{DEFAULT_BUDGET, Question, Require, Ties};
pub use remedy::fresh_name;
pub use world::{Fidelity, Outline, Played, Proof, Proposal, Search, Site, Trial, World};

use self::inquiry::Inquiry;
use self::scenarios::Scenarios;
use crate::finding::Notes;
use crate::sim::LookupError;
use crate::words;

pub fn verify<W: World>(
    world: &W,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<Claim, LookupError> {
    let scenarios = Scenarios::new(world.outline(question), question);
    scenarios.check()?;
    note_bystanders(&scenarios.outline, question, notes);
    let mut inquiry = Inquiry::run(world, scenarios, watcher);
    let coverage = inquiry.coverage();
    let counterexamples = inquiry.counterexamples();
    Ok(Claim {
        platform: inquiry.scenarios.outline.platform,
        statement: inquiry.statement(Verdict::of(&coverage)),
        open: inquiry.shortfalls(&coverage),
        remedies: remedy::remedies(&mut inquiry, &counterexamples),
        steps: inquiry.meter.spent(),
        coverage,
        counterexamples,
    })
}

/// Says which nodes take no part in the scenarios.
fn note_bystanders(outline: &Outline, question: &Question, notes: &mut Notes) {
    let names = |wanted: fn(&Site) -> bool| {
        words::list(outline.nodes.iter().filter(|site| wanted(site)).map(|site| &site.name))
    };
    let (down, unlabelled) = (names(|site| !site.is_up), names(|site| site.domain.is_none()));
    if !down.is_empty() {
        notes.add(format!("Down already, and so in every scenario: {down}."));
    }
    if let Some(label) = question.domain.as_ref().filter(|_| !unlabelled.is_empty()) {
        notes.add(format!("Without the label {label}, and so in no failure: {unlabelled}."));
    }
}
