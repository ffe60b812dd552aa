//! Tries a platform's proposals by verifying the changed input, and keeps those that help.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::inquiry::Inquiry;
use super::scenarios::Scenarios;
use super::{Counterexample, Proposal, Question, Remedy, ScenarioKind, Verdict, World};
use crate::words;

/// Each proposal costs a verification, so only the likeliest are tried.
const MOST_TRIED: usize = 8;

/// Something that is lost, and the kind of scenario that loses it.
type Harm = (ScenarioKind, String);

struct Trialled<'a, C> {
    proposals: Vec<&'a Proposal<C>>,
    mended: BTreeSet<Harm>,
    verdict: Verdict,
    /// Whether every scenario of the changed input was decided.
    is_decided: bool,
    remaining: BTreeSet<Harm>,
}

/// Those that mend everything, if any one does; or else each that mends a part, and all of
/// them together.
pub fn remedies<W: World>(inquiry: &mut Inquiry<W>, examples: &[Counterexample]) -> Vec<Remedy> {
    // A run that large has used up its user's patience, and the list is too short to compare.
    if examples.is_empty() || inquiry.is_full() {
        return Vec::new();
    }
    inquiry.meter.begin("trying remedies", 1);
    let inquiry = &*inquiry;
    let affordable = inquiry.question().budget / inquiry.settling_steps.max(1);
    let mut proposals = inquiry.start.proposals(inquiry.question(), examples);
    proposals
        .truncate(usize::try_from(affordable).map_or(MOST_TRIED, |it| it.clamp(1, MOST_TRIED)));
    let tried: Vec<_> = proposals.par_iter().filter_map(|it| attempt(inquiry, vec![it])).collect();
    let (whole, parts): (Vec<_>, Vec<_>) =
        tried.into_iter().partition(|it| it.remaining.is_empty());
    let mut kept = whole;
    if kept.is_empty() {
        let mut covered = BTreeSet::new();
        let mut adds = |part: &Trialled<_>| {
            part.mended.iter().filter(|&harm| covered.insert(harm.clone())).count() > 0
        };
        let widest_first = parts.into_iter().sorted_by_key(|part| Reverse(part.mended.len()));
        kept.extend(widest_first.filter(&mut adds));
        let all = kept.iter().flat_map(|part| part.proposals.clone()).collect_vec();
        let together = (all.len() > 1).then(|| attempt(inquiry, all)).flatten();
        kept.extend(together.filter(|it| it.remaining.is_empty()));
    }
    kept.iter().map(|trialled| remedy(trialled, examples)).collect()
}

fn harms<W>(inquiry: &Inquiry<W>) -> BTreeSet<Harm> {
    let witnesses = inquiry.witnesses.iter();
    witnesses.flat_map(|(case, it)| it.lost.iter().map(|id| (case.kind, id.clone()))).collect()
}

/// `None` if the changes mend nothing, or lose something that was safe.
fn attempt<'a, W: World>(
    before: &Inquiry<W>,
    proposals: Vec<&'a Proposal<W::Change>>,
) -> Option<Trialled<'a, W::Change>> {
    let world = before.start.changed(&proposals.iter().map(|it| &it.change).collect_vec())?;
    let budget = before.question().budget / MOST_TRIED as u64;
    let question = Question { budget, ..before.question().clone() };
    let after = Inquiry::run(&world, Scenarios::new(world.outline(&question), &question), &|_| ());
    let (was, is) = (harms(before), harms(&after));
    let was_lost: BTreeSet<&String> = was.iter().map(|(_, id)| id).collect();
    let mended: BTreeSet<Harm> = was.difference(&is).cloned().collect();
    let is_tried = after.tallies.values().all(|tally| tally.untried == 0);
    let helps = is_tried && !mended.is_empty() && is.iter().all(|(_, id)| was_lost.contains(id));
    let coverage = after.coverage();
    helps.then(|| Trialled {
        proposals,
        mended,
        verdict: Verdict::of(&coverage),
        is_decided: coverage.iter().all(|row| row.open() == 0),
        remaining: is,
    })
}

fn remedy<C>(trialled: &Trialled<C>, examples: &[Counterexample]) -> Remedy {
    let is_mended = |example: &Counterexample| {
        let mut harms = example.losses.iter().map(|loss| (example.kind, loss.id.clone()));
        harms.all(|harm| trialled.mended.contains(&harm))
    };
    let (change, place) = match trialled.proposals[..] {
        [only] => (only.text.clone(), only.place),
        _ => {
            let changes = trialled.proposals.iter().map(|it| &it.text).join("; ");
            (format!("do all of these: {changes}"), None)
        }
    };
    let mended = examples.iter().positions(is_mended).collect();
    Remedy { change, place, verdict: trialled.verdict, mended, result: result(trialled) }
}

fn result<C>(trialled: &Trialled<C>) -> String {
    match trialled.verdict {
        Verdict::Holds => "Verified: with that, everything holds.".to_owned(),
        Verdict::Unknown => {
            "With that no counterexample is found, but the proof is not complete.".to_owned()
        }
        Verdict::Fails => {
            let saves = if trialled.is_decided { "saves" } else { "seems to save" };
            let (saved, lost) = (describe(&trialled.mended), describe(&trialled.remaining));
            format!("Mends only part: it {saves} {saved}. Still lost: {lost}.")
        }
    }
}

/// `a and b in a failure or a drain; c in a rollout`
fn describe(harms: &BTreeSet<Harm>) -> String {
    let mut by_ids = IndexMap::<String, Vec<String>>::new();
    for (kind, harms) in &harms.iter().chunk_by(|(kind, _)| *kind) {
        by_ids.entry(words::list(harms.map(|(_, id)| id))).or_default().push(match kind {
            ScenarioKind::Settling => "the first settling".to_owned(),
            ScenarioKind::Failures(at_once) => format!("{at_once} failures at once"),
            kind => format!("a {}", kind.name()),
        });
    }
    by_ids.iter().map(|(ids, kinds)| format!("{ids} in {}", kinds.join(" or "))).join("; ")
}

/// A name for a node that a remedy adds.
pub fn fresh_name(is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = "spare".to_owned();
    while is_taken(&name) {
        name.push('x');
    }
    name
}
