//! Plays first the scenarios that lost something on a similar cluster, which spares the proof.

use super::kind::ScenarioKind;
use super::question::{Effort, Ties};
use super::scenarios::ScenarioId;
use super::verifier::{Verifier, Witness};
use super::world::World;
use super::{sample, upgrade};
use crate::sim::Seeded;

/// Whether that ends the verification.
pub fn play<W: World>(verifier: &mut Verifier<W>) -> bool {
    let question = verifier.question();
    if question.effort == Effort::Whole {
        return false;
    }
    let settling = ScenarioId { kind: ScenarioKind::Settling, subjects: Vec::new() };
    let named = question.suspects.iter().filter(|it| it.kind != ScenarioKind::Settling);
    let named = named.filter_map(|it| verifier.scenarios.find(it.kind, &it.events));
    let ids: Vec<_> = std::iter::once(settling).chain(named).collect();
    let mut world = W::clone(&verifier.seeded);
    // The steps are not counted, so that the verdict is the same as without suspects.
    for id in ids {
        let (id, lost) = match id.kind {
            ScenarioKind::Upgrade => upgrade::seeded_loss(verifier, id),
            _ => {
                let (lost, _) =
                    verifier.scenarios.lost(&mut world, &id, &mut Seeded(question.seed));
                (id, lost)
            }
        };
        if !lost.is_empty() {
            verifier.tally(id.kind);
            verifier.witnesses.insert(id, Witness { choices: Vec::new(), lost });
            return true;
        }
    }
    question.effort == Effort::Suspects || sample_latest(verifier)
}

/// Plays the latest suspect alone with the ties that the second stage would try on all scenarios.
fn sample_latest<W: World>(verifier: &mut Verifier<W>) -> bool {
    let question = verifier.question();
    let latest = question.suspects.first().filter(|it| {
        it.needs_other_ties && it.kind != ScenarioKind::Upgrade && question.ties != Ties::Seeded
    });
    let Some(id) = latest.and_then(|it| verifier.scenarios.find(it.kind, &it.events)) else {
        return false;
    };
    let mut trial = Verifier::new(verifier.input, question, &|_| ());
    let kind = id.kind;
    trial.open.push(id);
    if question.ties == Ties::All {
        sample::aim(&mut trial);
    }
    sample::sample(&mut trial, question.samples, 8);
    let is_lost = trial.is_full();
    if is_lost {
        verifier.tally(kind);
        verifier.witnesses = trial.witnesses;
    }
    is_lost
}
