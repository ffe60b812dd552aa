//! The timeline of an upgrade, and the smallest surge that would get through.

use itertools::Itertools;

use super::walk::walk_from_input;
use super::{Failure, decide};
use crate::answer::PlatformKind;
use crate::sim::Replay;
use crate::verify::answer::Verdict;
use crate::verify::kind::ScenarioKind::Upgrade;
use crate::verify::question::{Effort, Question};
use crate::verify::scenarios::ScenarioId;
use crate::verify::timeline::{SmallestSurge, UpgradeSummary};
use crate::verify::verifier::Verifier;
use crate::verify::world::World;

/// Each surge up to this one is tried, and then a copy of every node at once.
const MOST_SURGE: usize = 3;
/// Each gets one in this many of the budget's steps.
const SHARES: u64 = 16;

pub fn summary<W: World>(verifier: &mut Verifier<W>) -> Option<UpgradeSummary> {
    let (question, tally) = (verifier.question(), verifier.tallies.get(&Upgrade)?);
    let found = verifier.witnesses.iter().find(|(id, _)| id.kind == Upgrade);
    let steps = match found {
        Some((id, witness)) => {
            let replay = &mut Replay::new(question.seed, &witness.choices);
            walk_from_input(&verifier.scenarios, verifier.input, &id.subjects, replay, u64::MAX)
                .steps
        }
        None => verifier.upgrade_by_name.clone(),
    };
    let verdict = match (found, tally.hold) {
        (Some(_), _) => Verdict::Fails,
        (None, 0) => Verdict::Unknown,
        (None, _) => Verdict::Holds,
    };
    let (surge, suspect) = (verifier.scenarios.surge(), found.map(|(id, _)| id.clone()));
    let is_wanted = verifier.scenarios.outline.platform == PlatformKind::Kubernetes
        && question.effort == Effort::Whole
        && (verdict == Verdict::Fails || surge > 0);
    (!steps.is_empty()).then(|| UpgradeSummary {
        surge,
        nodes: verifier.scenarios.candidates(Upgrade),
        steps,
        is_counterexample: suspect.is_some(),
        smallest_surge: is_wanted.then(|| smallest_surge(verifier, verdict, suspect.as_ref())),
    })
}

/// A larger surge is not always safer: a local volume survives only an upgrade in place.
fn smallest_surge<W: World>(
    verifier: &mut Verifier<W>,
    verdict: Verdict,
    suspect: Option<&ScenarioId>,
) -> SmallestSurge {
    verifier.budget.begin("trying other surges", 1);
    let (asked, nodes) = (verifier.scenarios.surge(), verifier.scenarios.candidates(Upgrade));
    let surges = (0..=MOST_SURGE.min(nodes)).chain([nodes]).map(|surge| surge as u32);
    let surges = surges.chain([asked]).sorted().dedup().collect_vec();
    let found = surges.iter().find_map(|&surge| {
        let verdict = if surge == asked { verdict } else { with_surge(verifier, surge, suspect) };
        (verdict != Verdict::Fails)
            .then_some(SmallestSurge::Found { surge, holds: verdict == Verdict::Holds })
    });
    found.unwrap_or(SmallestSurge::NoneOf(surges))
}

fn with_surge<W: World>(asked: &Verifier<W>, surge: u32, suspect: Option<&ScenarioId>) -> Verdict {
    let budget = asked.question().budget / SHARES;
    let question = Question { surge, budget, ..asked.question().clone() };
    let mut verifier = Verifier::new(asked.input, &question, &|_| ());
    // The nodes of the counterexample go first. Others fill its last step.
    let first = suspect.iter().flat_map(|id| id.subjects.iter().copied()).collect_vec();
    let length = first.len().next_multiple_of(verifier.scenarios.upgraded_at_a_time());
    let subjects = first.into_iter().chain(verifier.scenarios.upgrade_by_name()).unique();
    let id = ScenarioId { kind: Upgrade, subjects: subjects.take(length).collect() };
    if !super::seeded_loss(&verifier, id).1.is_empty() {
        return Verdict::Fails;
    }
    match decide(&mut verifier) {
        Ok(()) => Verdict::Holds,
        Err(Failure::Open(_)) => Verdict::Unknown,
        Err(Failure::Lost(_)) => Verdict::Fails,
    }
}
