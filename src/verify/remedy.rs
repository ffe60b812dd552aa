//! Tries a platform's proposals by verifying the changed input, and keeps those that help.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::answer::{Remedy, Verdict};
use super::counterexample::Counterexample;
use super::kind::ScenarioKind;
use super::question::Question;
use super::scenarios::Scenarios;
use super::verifier::{Played, Verifier};
use super::world::{Proposal, World, starting_state};
use super::{stages, summary, upgrade};
use crate::edit::Fix;
use crate::sim::Seeded;

/// Each proposal costs a verification, so only the likeliest are tried.
const MOST_TRIED: usize = 8;

/// Something that is lost, and the kind of scenario that loses it.
type Harm = (ScenarioKind, String);

/// A proposal with which only the counterexamples were played again.
struct Screened<'a, C> {
    proposal: &'a Proposal<C>,
    played: Played,
    /// The harms that did not come back.
    may_fix: BTreeSet<Harm>,
}

struct Tried<'a, C> {
    proposals: Vec<&'a Proposal<C>>,
    fixed: BTreeSet<Harm>,
    verdict: Verdict,
    /// Whether every scenario of the changed input was decided.
    is_decided: bool,
    remaining: BTreeSet<Harm>,
}

/// Those that fix everything, if any one does; or else each that fixes a part, and all of
/// them together.
pub fn remedies<W: World>(verifier: &mut Verifier<W>, examples: &[Counterexample]) -> Vec<Remedy> {
    // A run that large has used up its user's patience, and the list is too short to compare.
    if examples.is_empty() || verifier.is_full() {
        return Vec::new();
    }
    verifier.budget.begin("trying remedies", 1);
    let verifier = &*verifier;
    let affordable = verifier.question().budget / verifier.settling_steps.max(1);
    let mut proposals = verifier.input.proposals(verifier.question(), examples);
    proposals
        .truncate(usize::try_from(affordable).map_or(MOST_TRIED, |it| it.clamp(1, MOST_TRIED)));
    let screened: Vec<_> = proposals.par_iter().filter_map(|it| screen(verifier, it)).collect();
    let (hopeful, others): (Vec<_>, Vec<_>) =
        screened.into_iter().partition(|it| it.played.values().all(Vec::is_empty));
    let hopeful = hopeful.into_par_iter();
    let tried: Vec<_> =
        hopeful.filter_map(|it| attempt(verifier, vec![it.proposal], it.played)).collect();
    let (whole, mut parts): (Vec<_>, Vec<_>) =
        tried.into_iter().partition(|it| it.remaining.is_empty());
    let mut kept = whole;
    if kept.is_empty() {
        for next in others.into_iter().sorted_by_key(|it| Reverse(it.may_fix.len())) {
            let is_fixed = |harm| parts.iter().any(|part: &Tried<_>| part.fixed.contains(harm));
            if !next.may_fix.iter().all(is_fixed) {
                parts.extend(attempt(verifier, vec![next.proposal], next.played));
            }
        }
        let mut covered = BTreeSet::new();
        let mut adds = |part: &Tried<_>| {
            part.fixed.iter().filter(|&harm| covered.insert(harm.clone())).count() > 0
        };
        let widest_first = parts.into_iter().sorted_by_key(|part| Reverse(part.fixed.len()));
        kept.extend(widest_first.filter(&mut adds));
        let all = kept.iter().flat_map(|part| part.proposals.clone()).collect_vec();
        let together = (all.len() > 1).then(|| attempt(verifier, all, Played::new())).flatten();
        kept.extend(together.filter(|it| it.remaining.is_empty()));
    }
    kept.iter().map(|tried| remedy::<W>(tried, examples)).collect()
}

fn harms<W>(verifier: &Verifier<W>) -> BTreeSet<Harm> {
    let witnesses = verifier.witnesses.iter();
    witnesses
        .flat_map(|(scenario, it)| it.lost.iter().map(|id| (scenario.kind, id.clone())))
        .collect()
}

/// The steps that each proposal gets.
fn budget(question: &Question) -> u64 {
    question.budget / MOST_TRIED as u64
}

/// Tells cheaply which proposals are worth a verification. `None` if the change cannot be made.
fn screen<'a, W: World>(
    before: &Verifier<W>,
    proposal: &'a Proposal<W::Change>,
) -> Option<Screened<'a, W::Change>> {
    let (question, changed) = (before.question(), before.input.changed(&[&proposal.change])?);
    let (mut world, _) = starting_state(&changed, question, &mut Seeded(question.seed));
    let scenarios = Scenarios::new(world.outline(question), question);
    let (mut played, mut may_fix, mut spent) = (Played::new(), harms(before), 0);
    for id in before.witnesses.keys().filter(|id| scenarios.lists(id)) {
        if spent < budget(question) {
            let (lost, steps) = scenarios.lost(&mut world, id, &mut Seeded(question.seed));
            lost.iter().for_each(|it| _ = may_fix.remove(&(id.kind, it.clone())));
            played.insert(id.clone(), lost);
            spent += steps;
        }
    }
    Some(Screened { proposal, played, may_fix })
}

/// `None` if the changes fix nothing, or lose something that was safe.
fn attempt<'a, W: World>(
    before: &Verifier<W>,
    proposals: Vec<&'a Proposal<W::Change>>,
    played: Played,
) -> Option<Tried<'a, W::Change>> {
    let world = before.input.changed(&proposals.iter().map(|it| &it.change).collect_vec())?;
    let question = Question { budget: budget(before.question()), ..before.question().clone() };
    let mut after =
        Verifier { is_remedy: true, played, ..Verifier::new(&world, &question, &|_| ()) };
    stages::run(&mut after).ok()?;
    upgrade::search(&mut after);
    let (was, is) = (harms(before), harms(&after));
    let was_lost: BTreeSet<&String> = was.iter().map(|(_, id)| id).collect();
    let fixed: BTreeSet<Harm> = was.difference(&is).cloned().collect();
    let is_tried = after.tallies.values().all(|tally| tally.untried == 0);
    let helps = is_tried && !fixed.is_empty() && is.iter().all(|(_, id)| was_lost.contains(id));
    let coverage = summary::coverage(&after);
    helps.then(|| Tried {
        proposals,
        fixed,
        verdict: Verdict::worst(&coverage),
        // The search of an upgrade ends at its first counterexample.
        is_decided: (coverage.iter())
            .all(|row| row.open() == 0 && (row.kind != ScenarioKind::Upgrade || row.fail == 0)),
        remaining: is,
    })
}

fn remedy<W: World>(tried: &Tried<W::Change>, examples: &[Counterexample]) -> Remedy {
    let is_fixed = |example: &Counterexample| {
        let mut harms = example.losses.iter().map(|loss| (example.kind, loss.id.clone()));
        harms.all(|harm| tried.fixed.contains(&harm))
    };
    let (change, place) = match tried.proposals[..] {
        [only] => (only.text.clone(), only.place),
        _ => {
            let changes = tried.proposals.iter().map(|it| &it.text).join("; ");
            (format!("do all of these: {changes}"), None)
        }
    };
    let fixes: Option<Vec<_>> = tried.proposals.iter().map(|it| W::fix(&it.change)).collect();
    let fix = fixes.and_then(|fixes| fixes.into_iter().cloned().reduce(Fix::and));
    Remedy {
        change,
        place,
        fix,
        verdict: tried.verdict,
        is_decided: tried.is_decided,
        fixed_examples: examples.iter().positions(is_fixed).collect(),
        fixed: tried.fixed.clone(),
        remaining: tried.remaining.clone(),
    }
}

/// A name for a node that a remedy adds.
pub fn fresh_name(is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = "spare".to_owned();
    while is_taken(&name) {
        name.push('x');
    }
    name
}
