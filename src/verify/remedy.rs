//! Tries a platform's proposals by verifying the changed input, and keeps those that help.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::answer::{Remedy, Verdict};
use super::counterexample::Counterexample;
use super::kind::ScenarioKind;
use super::question::Question;
use super::verifier::Verifier;
use super::world::{Proposal, World};
use super::{stages, summary, upgrade};
use crate::edit::Fix;

/// Each proposal costs a verification, so only the likeliest are tried.
const MOST_TRIED: usize = 8;

/// Something that is lost, and the kind of scenario that loses it.
type Harm = (ScenarioKind, String);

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
    let tried: Vec<_> = proposals.par_iter().filter_map(|it| attempt(verifier, vec![it])).collect();
    let (whole, parts): (Vec<_>, Vec<_>) =
        tried.into_iter().partition(|it| it.remaining.is_empty());
    let mut kept = whole;
    if kept.is_empty() {
        let mut covered = BTreeSet::new();
        let mut adds = |part: &Tried<_>| {
            part.fixed.iter().filter(|&harm| covered.insert(harm.clone())).count() > 0
        };
        let widest_first = parts.into_iter().sorted_by_key(|part| Reverse(part.fixed.len()));
        kept.extend(widest_first.filter(&mut adds));
        let all = kept.iter().flat_map(|part| part.proposals.clone()).collect_vec();
        let together = (all.len() > 1).then(|| attempt(verifier, all)).flatten();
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

/// `None` if the changes fix nothing, or lose something that was safe.
fn attempt<'a, W: World>(
    before: &Verifier<W>,
    proposals: Vec<&'a Proposal<W::Change>>,
) -> Option<Tried<'a, W::Change>> {
    let world = before.input.changed(&proposals.iter().map(|it| &it.change).collect_vec())?;
    let budget = before.question().budget / MOST_TRIED as u64;
    let question = Question { budget, ..before.question().clone() };
    let mut after = Verifier::new(&world, &question, &|_| ());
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
