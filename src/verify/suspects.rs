//! Plays first the scenarios that lost something on a similar cluster, which spares the proof.

use super::kind::ScenarioKind;
use super::question::Effort;
use super::scenarios::ScenarioId;
use super::upgrade;
use super::verifier::{Verifier, Witness};
use super::world::World;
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
    question.effort == Effort::Suspects
}
