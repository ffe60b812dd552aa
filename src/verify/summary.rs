//! Turns a finished verification into plain data.

use std::cell::RefCell;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::answer::{Coverage, Undecided};
use super::counterexample::{Counterexample, Loss};
use super::kind::ScenarioKind;
use super::pool::Pool;
use super::result::ServiceResult;
use super::scenarios::ScenarioId;
use super::verifier::{Verifier, Witness};
use super::world::{World, starting_state};
use crate::sim::{LookupError, Replay};

pub fn coverage<W: World>(verifier: &Verifier<W>) -> Vec<Coverage> {
    let rows = verifier.tallies.iter().map(|(&kind, tally)| Coverage {
        kind,
        candidates: verifier.scenarios.candidates(kind),
        scenarios: verifier.scenarios.count(kind),
        hold: tally.hold,
        fail: verifier.witnesses.keys().filter(|id| id.kind == kind).count() as u64,
        implied: tally.implied,
    });
    rows.collect()
}

/// Each is played once more, as `simulate` will play it. Those that need no luck come first.
pub fn counterexamples<W: World>(
    verifier: &Verifier<W>,
) -> Result<Vec<Counterexample>, LookupError> {
    let (pool, question) = (Pool::new(&*verifier.seeded), verifier.question());
    let explain = |(id, Witness { choices, .. }): (&ScenarioId, &Witness)| {
        let (scenario, mut replay) =
            (verifier.scenarios.scenario(id), Replay::new(question.seed, choices));
        let grades = RefCell::new(FxHashMap::default());
        let judge = |service: &ServiceResult| {
            grades.borrow_mut().insert(service.id.clone(), service.grade());
            question.violation(id.kind, service)
        };
        let mut losses = if choices.is_empty() {
            pool.with_copy(|world| world.explain(&scenario, &judge, &mut replay))?
        } else {
            let (mut world, _) = starting_state(verifier.input, question, &mut replay);
            world.explain(&scenario, &judge, &mut replay)?
        };
        losses.retain(|loss| !question.ignored.contains(&loss.id));
        let grade = |loss: &Loss| grades.borrow().get(&loss.id).copied().unwrap_or_default();
        let impacts = losses.iter().map(grade).collect();
        let events = question.events.iter().cloned().chain(verifier.scenarios.short_events(id));
        Ok(Counterexample {
            environment: None,
            kind: id.kind,
            events: events.collect(),
            choices: choices.clone(),
            losses,
            impacts,
        })
    };
    let examples: Vec<_> = verifier.witnesses.par_iter().map(explain).collect();
    let mut examples = examples.into_iter().collect::<Result<Vec<_>, LookupError>>()?;
    examples.sort_by_key(|example| (example.kind, !example.choices.is_empty()));
    Ok(examples)
}

pub fn undecided<W: World>(verifier: &Verifier<W>, coverage: &[Coverage]) -> Vec<Undecided> {
    let mut reasons = open_scenarios(verifier, coverage);
    let samples = verifier.open_upgrade.as_ref().map(|_| verifier.upgrade_samples);
    reasons.extend(samples.filter(|&count| count > 0).map(Undecided::UpgradeSampled));
    reasons.extend(verifier.open_upgrade.clone());
    reasons
}

fn open_scenarios<W: World>(verifier: &Verifier<W>, coverage: &[Coverage]) -> Vec<Undecided> {
    let rows = coverage.iter().filter(|row| row.kind != ScenarioKind::Upgrade);
    let open = rows.map(Coverage::open).fold(0, u64::saturating_add);
    if open == 0 {
        return Vec::new();
    }
    if verifier.is_full() {
        return vec![Undecided::TooManyCounterexamples];
    }
    let untried = verifier.tallies.values().map(|it| it.untried).fold(0, u64::saturating_add);
    let mut reasons = Vec::from_iter((untried > 0).then_some(Undecided::Untried(untried)));
    if open > untried {
        reasons.push(Undecided::Sampled(verifier.samples));
        reasons.extend(verifier.obstacle.clone().map(Undecided::NotCounted));
        reasons.push(match verifier.searched_all {
            true => Undecided::PartialScoring,
            false => Undecided::OutOfSteps,
        });
    }
    reasons
}
