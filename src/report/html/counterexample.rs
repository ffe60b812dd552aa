//! A counterexample on the page: its losses, its remedies, and its run to step through.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::chip::{Chip, Palette};
use super::frame::{Capped, Context};
use super::player::{PAGE_BUDGET, Player};
use crate::report::verdict;
use crate::sim::{Run, Snapshot};
use crate::source::Result;
use crate::verify::{Counterexample, Loss, PlatformResult, Remedy};
use crate::words;

/// Each replay schedules the whole cluster again. They stop after this many nodes and units in all.
const MOST_REPLAYED_UNITS: usize = 50_000;
/// With more replays, each would get too little of the page to show anything.
const MOST_REPLAYS: usize = 30;
const MOST_CAUSES: usize = 5;
const MOST_LOST: usize = 12;

/// Runs a counterexample as `simulate` would, keeping every state.
pub type Replay<'a> = &'a dyn Fn(&Counterexample) -> Result<Run>;

/// The claim's place in the verification, and the counterexample's in the claim.
type Position = (usize, usize);

pub struct Replays(BTreeMap<Position, Run>);

impl Replays {
    /// Of each claim's first `listed`, as many as fit, starting with one for each cause.
    pub fn new(
        claims: &[PlatformResult],
        listed: usize,
        replay: Replay,
        context: Context,
    ) -> Result<Self> {
        let wanted = claims.iter().enumerate().flat_map(|(number, claim)| {
            let groups = claim.groups();
            let examples = claim.counterexamples.iter().take(listed).enumerate();
            examples.map(move |(index, example)| {
                let leads = groups.iter().any(|group| std::ptr::eq(group.examples[0], example));
                (!leads, (number, index), example)
            })
        });
        let wanted =
            wanted.sorted_by_key(|&(follows, (number, index), _)| (follows, index, number));
        let runs = wanted.map(|(_, position, example)| Ok((position, replay(example)?)));
        as_many_as_fit(runs, context).map(Self)
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.0.values()
    }
}

/// Takes runs, which are simulated as they are taken, until the page is full.
pub fn as_many_as_fit<Key: Ord>(
    runs: impl Iterator<Item = Result<(Key, Run)>>,
    context: Context,
) -> Result<BTreeMap<Key, Run>> {
    let (mut taken, mut replayed) = (BTreeMap::new(), 0);
    for next in runs.take(context.limit(MOST_REPLAYS)) {
        let (key, run) = next?;
        replayed += run.end_state().iter().map(size).sum::<usize>();
        taken.insert(key, run);
        if replayed > context.limit(MOST_REPLAYED_UNITS) {
            break;
        }
    }
    Ok(taken)
}

fn size(snapshot: &Snapshot) -> usize {
    snapshot.nodes.len() + snapshot.units.len() + snapshot.placements.len()
}

pub struct Shown<'a> {
    pub example: &'a Counterexample,
    pub anchor: String,
    pub heading: String,
    pub lost: String,
    pub causes: Capped<SameCause<'a>>,
    pub remedies: Vec<&'a Remedy>,
    /// `None` if the page would become too large with it.
    pub player: Option<Player<'a>>,
}

/// The losses of one counterexample that have the same cause and effect.
pub struct SameCause<'a> {
    pub first: &'a Loss,
    pub lost: Capped<Chip<'a>>,
}

impl<'a> Shown<'a> {
    pub fn new(
        claim: &'a PlatformResult,
        position @ (number, index): Position,
        replays: &'a Replays,
        palette: &Palette,
        context: Context,
    ) -> Self {
        let example = &claim.counterexamples[index];
        let budget = context.limit(PAGE_BUDGET / replays.0.len().max(1));
        let mut by_cause: IndexMap<_, Vec<&Loss>> = IndexMap::new();
        for loss in &example.losses {
            by_cause.entry((&loss.cause, &loss.effect, loss.placement)).or_default().push(loss);
        }
        let causes = by_cause.into_values().map(|losses| {
            let chips = losses.iter().map(|loss| palette.chip(&loss.id, None));
            SameCause { first: losses[0], lost: Capped::new(chips, context.limit(MOST_LOST)) }
        });
        Self {
            example,
            anchor: format!("c{number}-{index}"),
            heading: verdict::heading(example),
            lost: words::list(example.lost().map(|id| context.notes.titled(id))),
            causes: Capped::new(causes, context.limit(MOST_CAUSES)),
            remedies: claim
                .remedies
                .iter()
                .filter(|it| it.fixed_examples.contains(&index))
                .collect(),
            player: replays
                .0
                .get(&position)
                .map(|run| Player::new(run, palette, budget).ending_in_a_loss()),
        }
    }
}
