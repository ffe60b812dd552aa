//! Proves that a cluster survives every scenario, or finds the smallest that it does not.
//!
//! A platform is a [`World`], on which any scenario can be played. That gives a [`ServiceResult`]
//! for each service that it touches, and [`Require`] says which results are losses. `stages` has
//! the order of the work: prove, sample, search.

mod answer;
mod budget;
mod cause;
mod choosers;
mod counterexample;
mod dependencies;
pub mod impact;
mod kind;
mod pool;
mod prove;
mod question;
mod remedy;
mod requirement;
mod result;
mod retry;
mod sample;
mod scenarios;
mod search;
mod stages;
mod summary;
mod suspects;
#[cfg(test)]
pub mod tests;
mod timeline;
mod transcript;
mod upgrade;
mod verifier;
mod witness;
mod world;

pub use answer::{
    Coverage, MOST_COUNTEREXAMPLES, PlatformResult, Remedy, Undecided, Verdict, Verification,
};
pub use budget::{Progress, Watcher};
pub use cause::{Cause, Dependency, DependencyCause, KubeCause, PdbRef};
pub use counterexample::{Counterexample, Group, Loss, Placement, Suspect};
pub use dependencies::Dependencies;
pub use kind::ScenarioKind;
pub use question::{DEFAULT_BUDGET, DEFAULT_SAMPLES, Effort, Question, Ties};
pub use remedy::fresh_name;
pub use requirement::{Require, Violation};
pub use result::{Grade, Need, Role, ScenarioResult, ServiceResult};
pub use retry::{Detail, Retry, TieBreak};
pub use timeline::{SmallestSurge, UpgradeStep, UpgradeSummary};
pub use world::{
    Assumption, Fidelity, Judge, NodeOutline, Outline, Proof, Proposal, Search, World,
    starting_state,
};

use self::verifier::Verifier;
use crate::answer::PlatformKind;
use crate::finding::{Notes, VerifyNote};
use crate::sim::LookupError;

/// What `notes` lists as not checked is not judged.
pub fn verify<W: World>(
    world: &W,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<PlatformResult, LookupError> {
    let mut question = question.clone();
    question.ignored.extend(notes.unchecked().map(|entry| entry.id.clone()));
    let mut verifier = Verifier::new(world, &question, watcher);
    verifier.scenarios.check()?;
    note_nodes_left_out(&verifier.scenarios.outline, &question, notes);
    if !suspects::play(&mut verifier) {
        stages::run(&mut verifier)?;
        upgrade::search(&mut verifier);
    }
    let upgrade = upgrade::summary(&mut verifier);
    verifier.budget.begin("explaining", 1);
    let (coverage, outline) = (summary::coverage(&verifier), &verifier.scenarios.outline);
    let counterexamples = summary::counterexamples(&verifier)?;
    Ok(PlatformResult {
        environment: None,
        is_partial: false,
        platform: outline.platform,
        has_ties: outline.has_ties,
        has_sizes: outline.has_sizes,
        assumptions: world.assumptions(&question),
        undecided: summary::undecided(&verifier, &coverage),
        remedies: remedy::remedies(&mut verifier, &counterexamples),
        samples: verifier.samples,
        steps: verifier.budget.spent(),
        coverage,
        counterexamples,
        upgrade,
    })
}

fn note_nodes_left_out(outline: &Outline, question: &Question, notes: &mut Notes) {
    let names = |is_meant: fn(&NodeOutline) -> bool| {
        outline.nodes.iter().filter(move |node| is_meant(node)).map(|node| &node.name)
    };
    notes.about(VerifyNote::AlreadyDown, names(|node| !node.is_up));
    if question.upgrade && question.surge > 0 && outline.platform == PlatformKind::Proxmox {
        notes.add(VerifyNote::UpgradedInPlace);
    }
    if let Some(label) = question.domain.clone() {
        notes.about(VerifyNote::InNoDomain { label }, names(|node| node.domain.is_none()));
    }
}
