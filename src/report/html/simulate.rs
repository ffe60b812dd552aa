//! The page of `simulate`.

use askama::Template;

use super::chip::Palette;
use super::frame::{self, Capped, Context, Frame, Tone};
use super::player::{PAGE_BUDGET, Player};
use super::rule_list::{self, RuleItem};
use crate::answer::RuleSet;
use crate::sim::{Outcome, Run};
use crate::source::Result;
use crate::words;

#[derive(Template)]
#[template(path = "simulate.html")]
struct Page<'a> {
    frame: Frame<'a>,
    player: Player<'a>,
    rules: Capped<RuleItem<'a>>,
    /// Whether an event may have changed the rules, which are those of the input.
    rules_may_differ: bool,
}

/// The run must have kept every state.
pub fn simulate(run: &Run, set: &RuleSet, context: Context) -> Result<String> {
    let palette = Palette::new([run], set, context.notes);
    let player = Player::new(run, &palette, context.limit(PAGE_BUDGET));
    let (tone, headline) = headline(run, &player);
    let events = run.stages.iter().filter_map(|stage| stage.event.as_ref());
    frame::render(&Page {
        frame: Frame::new("simulate", tone, headline, context),
        player,
        rules: rule_list::under_runs(set, &[run], &palette, context),
        rules_may_differ: rule_list::may_change(events),
    })
}

/// It is about the end of the run, whichever step is shown, and is green only if no step went wrong.
fn headline(run: &Run, player: &Player) -> (Tone, String) {
    let worst = run.stages.iter().rev().max_by_key(|stage| stage.step.outcome);
    let worst = worst.filter(|stage| stage.step.outcome != Outcome::Done);
    let failure =
        worst.map(|stage| format!("“{}” is {}", stage.title(), stage.step.outcome.name()));
    let earlier = player.views.iter().skip(1).find(|step| step.tone == Tone::Bad);
    let unplaced = player.shelves.values().next_back().map_or(0, |shelf| shelf.unplaced);
    let (noun, lack) = match &player.boards[..] {
        [only] if only.nouns.place == "cluster" => (only.nouns.unit, "not satisfied"),
        [only] => (only.nouns.unit, "not placed"),
        _ => ("unit", "not placed"),
    };
    let verb = if unplaced == 1 { "is" } else { "are" };
    let when = if run.stages.len() > 2 { " at the end" } else { "" };
    let state = match unplaced {
        0 => format!("Everything is placed{when}"),
        _ => format!("{} {verb} {lack}{when}", words::count(unplaced, noun)),
    };
    let (tone, text) = match (unplaced, failure, earlier) {
        (0, Some(failure), _) => (Tone::Doubtful, format!("{state}, but {failure}")),
        (_, Some(failure), _) => (Tone::Bad, format!("{state}, and {failure}")),
        (0, None, Some(step)) => {
            (Tone::Doubtful, format!("{state}, but not after “{}”", step.title))
        }
        _ => (Tone::Good, state),
    };
    (if run.went_well() { tone } else { Tone::Bad }, text)
}
