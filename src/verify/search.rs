//! The last stage: tries every way that ties can fall, as the input settles and in each scenario.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::choosers::{Explorer, Script, Visited};
use super::pool::Pool;
use super::scenarios::{ScenarioId, Scenarios};
use super::transcript::Transcript;
use super::verifier::Verifier;
use super::witness;
use super::world::{Fidelity, Search, World, starting_state};
use crate::sim::{Chooser, Replay};

/// How many scenarios are searched at once.
const BATCH: usize = 4;

/// What trying the ties of one scenario, from one settled state, gave.
enum Searched {
    Holds,
    /// The picks that lead to a loss.
    Loses(Vec<usize>),
    /// Its share of the steps ran out.
    Paused,
}

pub fn search<W: World>(verifier: &mut Verifier<W>) {
    verifier.budget.begin("searching ties", shares(verifier));
    if verifier.open.is_empty() || verifier.input.least_search_steps() >= verifier.budget.left() {
        return;
    }
    let searches = verifier.input.searches(verifier.question());
    verifier.searched_all = true;
    for (left, search) in (1..=searches.len() as u64).rev().zip(searches) {
        let likeness = search.likeness.clone();
        verifier.budget.begin("searching ties", shares(verifier) * left);
        run(verifier, search);
        verifier.budget.begin("searching ties", shares(verifier) * left);
        mirror(verifier, &likeness);
    }
}

/// Each tie of a search reads the whole cluster, so on a large one samples find losses sooner.
fn shares<W: World>(verifier: &Verifier<W>) -> u64 {
    verifier.shares() * if verifier.is_large() { 16 } else { 1 }
}

/// A search meets only one of several alike counterexamples. This finds the others.
fn mirror<W: World>(verifier: &mut Verifier<W>, nodes: &[usize]) {
    let like = |id: &ScenarioId| verifier.scenarios.likeness(id, nodes);
    let mut open = verifier.open.iter().cloned().into_group_map_by(like);
    let models =
        verifier.witnesses.keys().filter_map(|it| Some((it.clone(), open.remove(&like(it))?)));
    for (model, alike) in models.collect_vec() {
        if !verifier.can_settle_again() {
            return;
        }
        let mut replay = Replay::new(verifier.question().seed, &verifier.witnesses[&model].choices);
        let transcript = transcribe(verifier, verifier.input, &model, &mut replay);
        for id in &alike {
            if verifier.can_settle_again() {
                let names = verifier.scenarios.mirror(&model, id, nodes);
                witness::record(verifier, id, &mut transcript.renamed(&names));
            }
        }
    }
}

fn transcribe<W: World>(
    verifier: &mut Verifier<W>,
    input: &W,
    id: &ScenarioId,
    chooser: &mut dyn Chooser,
) -> Transcript {
    let question = verifier.question();
    Transcript::record(question.seed, chooser, |chooser| {
        let (mut world, settling) = starting_state(input, question, chooser);
        let (_, steps) = verifier.scenarios.lost(&mut world, id, chooser);
        verifier.budget.spend(settling + steps);
    })
}

fn run<W: World>(verifier: &mut Verifier<W>, Search { mut parts, fidelity, likeness }: Search<W>) {
    let tried = verifier.open.iter().filter(|id| !verifier.is_implied(id)).cloned().collect_vec();
    let mut holding = tried.clone();
    while !holding.is_empty()
        && let Some(part) = parts.next()
    {
        verifier.budget.spend(verifier.settling_steps);
        search_part(verifier, &part, fidelity, &mut holding);
    }
    if fidelity == Fidelity::Narrower {
        return;
    }
    // A settled state stood in for its mirror images, in which the scenarios trade places.
    let unproved = tried.iter().filter(|id| holding.binary_search(id).is_err());
    let like = |id: &ScenarioId| verifier.scenarios.likeness(id, &likeness);
    let failing = verifier.witnesses.keys().map(like).unique().collect_vec();
    let unproved: FxHashSet<_> = unproved.map(like).chain(failing.iter().cloned()).collect();
    let is_in_doubt = |id: &ScenarioId| {
        let own = like(id);
        unproved.contains(&own) || failing.iter().any(|smaller| own.contains(smaller))
    };
    let is_whole_list = verifier.open.len() as u64 == undecided(verifier);
    holding.retain(|id| is_whole_list && !is_in_doubt(id));
    verifier.close(&holding);
}

/// How many scenarios are undecided, listed or not.
fn undecided<W: World>(verifier: &Verifier<W>) -> u64 {
    let tallies = verifier.tallies.iter();
    let left = tallies.map(|(&kind, it)| verifier.scenarios.count(kind) - it.hold - it.implied);
    left.fold(0, u64::saturating_add) - verifier.witnesses.len() as u64
}

/// Keeps in `holding` the scenarios that hold however the part settles.
fn search_part<W: World>(
    verifier: &mut Verifier<W>,
    part: &W,
    fidelity: Fidelity,
    holding: &mut Vec<ScenarioId>,
) {
    let (mut explorer, mut visited) = (Explorer::default(), Visited::default());
    let question = verifier.question();
    let has_proof = question.events.is_empty() && verifier.can_settle_again();
    let mut ids = if has_proof { unproved(verifier, part, holding) } else { holding.clone() };
    while !ids.is_empty() {
        if !verifier.can_settle_again() {
            verifier.searched_all = false;
            return holding.retain(|id| ids.binary_search(id).is_err());
        }
        let (world, steps) = starting_state(part, question, &mut explorer);
        verifier.budget.spend(steps);
        if !explorer.has_merged() && visited.is_new(world.fingerprint()) {
            let mut dropped =
                search_from(verifier, &world, (part, &explorer.picks()), fidelity, &ids);
            dropped.extend(doubted_by_other_nodes(verifier, &world, &ids));
            dropped.sort();
            ids.retain(|id| dropped.binary_search(id).is_err());
            holding.retain(|id| dropped.binary_search(id).is_err());
        }
        if !explorer.advance() {
            return;
        }
    }
}

/// With other ties an autoscaler may add nodes that no listed scenario is about. Unless theirs hold
/// too, none of that kind is shown to.
fn doubted_by_other_nodes<W: World>(
    verifier: &mut Verifier<W>,
    world: &W,
    ids: &[ScenarioId],
) -> Vec<ScenarioId> {
    if !verifier.scenarios.outline.has_autoscaler {
        return Vec::new();
    }
    let own = Scenarios::new(world.outline(verifier.question()), verifier.question());
    let (mut copy, mut doubted) = (None, Vec::new());
    for same_kind in ids.chunk_by(|a, b| a.kind == b.kind) {
        let holds = own.beyond(&verifier.scenarios, same_kind[0].kind).all(|id| {
            let (world, allowance) =
                (copy.get_or_insert_with(|| world.clone()), verifier.budget.left());
            let (searched, steps) = resume(&own, world, &id, &mut Explorer::default(), allowance);
            verifier.budget.spend(steps);
            verifier.searched_all &= !matches!(searched, Searched::Paused);
            matches!(searched, Searched::Holds)
        });
        doubted.extend(same_kind.iter().filter(|_| !holds).cloned());
    }
    doubted
}

fn unproved<W: World>(
    verifier: &mut Verifier<W>,
    world: &W,
    ids: &[ScenarioId],
) -> Vec<ScenarioId> {
    let proof = world.proof(verifier.question());
    let mut steps = proof.steps();
    let mut unproved = Vec::new();
    for same_kind in ids.chunk_by(|a, b| a.kind == b.kind) {
        if !proof.covers_all(same_kind[0].kind) {
            let mut is_open = |id: &&ScenarioId| {
                steps > verifier.budget.left()
                    || !proof.covers(&verifier.scenarios.scenario(id), &mut steps)
            };
            unproved.extend(same_kind.iter().filter(&mut is_open).cloned());
        }
    }
    verifier.budget.spend(steps);
    unproved
}

/// Searches the scenarios from the state that a part settled in by these picks, and returns those
/// that were not shown to hold, sorted. Each gets a share of the steps; what some leave goes to
/// the others.
fn search_from<W: World>(
    verifier: &mut Verifier<W>,
    world: &W,
    (part, settling): (&W, &[usize]),
    fidelity: Fidelity,
    ids: &[ScenarioId],
) -> Vec<ScenarioId> {
    let (pool, mut dropped) = (Pool::new(world), Vec::new());
    let start = |id| (id, Explorer::default());
    let mut waiting = unproved(verifier, world, ids).into_iter().map(start).collect_vec();
    while !waiting.is_empty() && verifier.budget.left() > 0 {
        let share = verifier.budget.left().div_ceil(waiting.len() as u64);
        for batch in &std::mem::take(&mut waiting).into_iter().chunks(BATCH) {
            let (mut batch, allowance) = (batch.collect_vec(), share.min(verifier.budget.left()));
            let resume = |(id, explorer): &mut (ScenarioId, Explorer)| {
                pool.with_copy(|world| resume(&verifier.scenarios, world, id, explorer, allowance))
            };
            let results: Vec<_> = batch.par_iter_mut().map(resume).collect();
            for ((id, explorer), (searched, steps)) in batch.into_iter().zip(results) {
                verifier.budget.spend(steps);
                match searched {
                    Searched::Holds => {}
                    Searched::Paused => waiting.push((id, explorer)),
                    Searched::Loses(_) if fidelity == Fidelity::Wider => dropped.push(id),
                    Searched::Loses(picks) => {
                        let mut script = Script(settling.iter().copied().chain(picks));
                        let mut transcript = transcribe(verifier, part, &id, &mut script);
                        witness::record(verifier, &id, &mut transcript);
                        dropped.push(id);
                    }
                }
            }
        }
    }
    verifier.searched_all &= waiting.is_empty();
    dropped.into_iter().chain(waiting.into_iter().map(|(id, _)| id)).sorted().collect()
}

/// Also gives the steps that it took.
fn resume<W: World>(
    scenarios: &Scenarios,
    world: &mut W,
    id: &ScenarioId,
    explorer: &mut Explorer,
    allowance: u64,
) -> (Searched, u64) {
    let mut spent = 0;
    while spent < allowance {
        let (lost, steps) = scenarios.lost(world, id, explorer);
        spent += steps.max(1);
        if !lost.is_empty() {
            return (Searched::Loses(explorer.picks()), spent);
        }
        if !explorer.advance() {
            return (Searched::Holds, spent);
        }
    }
    (Searched::Paused, spent)
}
