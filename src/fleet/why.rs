//! `why` for a placement: the filters and scores of its next pick, on the input as given.

use std::cmp::Reverse;

use itertools::Itertools;

use super::hub::Hub;
use super::model::{PlacementType, Preference};
use super::scheduler::{Cycle, Filter, Preferences, Rank, Rejection, Spreads};
use super::shortfall;
use super::state::{CycleError, HubPlacement, Member};
use crate::answer::{Judgement, Reason, Why};
use crate::source::Span;
use crate::words;

pub fn explain(hub: &Hub, placement: &HubPlacement) -> Why {
    let mut why = Why {
        id: placement.spec.meta.name.to_string(),
        summary: vec![introduce(hub, placement)],
        nodes: Vec::new(),
        best: Vec::new(),
        message: None,
        preemption: None,
    };
    let judged = match (placement.spec.errors.first(), placement.kind()) {
        (Some(error), _) => {
            Err(reason(format!("the hub refuses it: {}", error.message), error.span))
        }
        (None, PlacementType::PickFixed) => Ok(judge_named(hub, placement, &mut why)),
        (None, _) => judge_by_filters(&hub.cycle(placement), &mut why).map_err(|cycle_error| {
            reason(
                format!("its scheduling fails: {}", cycle_error.message()),
                Some(cycle_error.property.span),
            )
        }),
    };
    why.nodes = judged.unwrap_or_else(|reason| {
        hub.members.iter().map(|member| refused(member, reason.clone())).collect()
    });
    if placement.kind() != PlacementType::PickN {
        why.best = why.nodes.iter().filter(|one| one.fits).map(|one| one.node.clone()).collect();
    }
    if hub.fleet().has_clusters() {
        why.summary.extend(outlook(hub, placement));
    }
    why
}

fn introduce(hub: &Hub, placement: &HubPlacement) -> String {
    let wanted = match placement.kind() {
        PlacementType::PickAll => "every cluster that passes the filters".to_owned(),
        PlacementType::PickN => format!("the best {}", words::count(placement.wanted(), "cluster")),
        PlacementType::PickFixed => {
            format!("the {} that it names", words::count(placement.wanted(), "cluster"))
        }
    };
    let holds = match placement.clusters() {
        clusters if clusters.is_empty() => "none yet".to_owned(),
        clusters => hub.cluster_list(clusters),
    };
    format!("It takes {wanted} ({}), and has {holds}.", placement.kind())
}

/// What settling the input would make of the placement.
fn outlook(hub: &Hub, placement: &HubPlacement) -> Vec<String> {
    let mut settled = hub.clone();
    settled.settle_input();
    let after = &settled.placements[&placement.spec.meta.name];
    let mut sentences = Vec::new();
    if let Some(propagation) = settled.propagation(after)
        && let Some(placed_by) = &propagation.placed_by
    {
        let cycle = hub.cycle(placement);
        let missing =
            hub.members.iter().filter(|one| cycle.report_without_namespace(one).is_some());
        let brought =
            missing.map(|one| one.id).filter(|id| propagation.clusters.contains(id.index()));
        let names = hub.cluster_list(brought);
        if !names.is_empty() {
            sentences.push(format!("{} is about to bring its namespace to {names}.", **placed_by));
        }
    }
    if after.clusters() != placement.clusters() {
        let names = settled.cluster_list(after.clusters());
        let names = if names.is_empty() { "none" } else { &names };
        sentences.push(format!("Once the hub has settled, it has {names}."));
    } else if placement.kind() == PlacementType::PickN
        && placement.is_satisfied()
        && after.is_satisfied()
    {
        sentences
            .push("It has all its clusters and never swaps one for a better one. The table is for one more pick.".to_owned());
    }
    let shortfall = shortfall::summary(&settled, after);
    sentences.extend(shortfall.map(|clause| format!("It ends unsatisfied, because {clause}.")));
    sentences
}

fn judge_named(hub: &Hub, placement: &HubPlacement, why: &mut Why) -> Vec<Judgement> {
    let policy = &placement.spec.policy;
    why.summary.push("No filter runs for PickFixed: a named cluster need only be eligible.".into());
    let cycle = hub.cycle(placement);
    let judge = |member: &Member| {
        let spec = &member.spec;
        let Some(name) = policy.cluster_names.iter().find(|name| name.value == *spec.name()) else {
            return refused(member, reason("not in `clusterNames`".into(), Some(policy.kind.span)));
        };
        if let Some(ineligible) = member.ineligible() {
            return refused(member, Rejection::Ineligible(ineligible).reason(spec));
        }
        let mut reasons = vec![reason("named in `clusterNames`".into(), Some(name.span))];
        reasons.extend(cycle.report_without_namespace(member).map(|report| {
            reason(
                "does not list the namespace, without which applying fails".into(),
                Some(report.span),
            )
        }));
        Judgement { reasons, ..fitting(member) }
    };
    hub.members.iter().map(judge).collect()
}

fn judge_by_filters(cycle: &Cycle, why: &mut Why) -> Result<Vec<Judgement>, CycleError> {
    let refusals: Vec<_> = cycle.members.iter().map(|member| cycle.filter(member)).try_collect()?;
    let (preferences, spreads) = (Preferences::new(cycle)?, Spreads::new(cycle));
    let mut judged = Vec::new();
    for (member, refusal) in cycle.members.iter().zip(refusals) {
        let spread =
            refusal.map_or_else(|| spreads.score(member.id).map_err(Rejection::Spread), Err);
        judged.push(match spread {
            Err(refusal) => (None, refused(member, refusal.reason(&member.spec))),
            Ok(_) if cycle.placement.kind() == PlacementType::PickAll => (None, fitting(member)),
            Ok(spread) => {
                let rank = preferences.rank(member).with_spread(spread);
                (Some(rank), scored(cycle.placement, member, rank, &preferences))
            }
        });
    }
    judged.sort_by_key(|(rank, _)| Reverse(*rank));
    if let [(Some(top), winner), others @ ..] = judged.as_slice() {
        why.best = vec![winner.node.clone()];
        if let Some((Some(next), second)) = others.first() {
            let (first, margin) = (&winner.node, margin(top, next));
            why.summary
                .push(format!("The next pick is {first}, ahead of {} by {margin}.", second.node));
        }
    }
    Ok(judged.into_iter().map(|(_, judgement)| judgement).collect())
}

fn margin(winner: &Rank, second: &Rank) -> &'static str {
    if winner.score.spread != second.score.spread {
        "its spread score, which counts before affinity"
    } else if winner.score.affinity != second.score.affinity {
        "its affinity score"
    } else if winner.held_before != second.held_before {
        "having been held under the previous policy"
    } else {
        "its name alone: of equals, the one that sorts last wins"
    }
}

fn scored(
    placement: &HubPlacement,
    member: &Member,
    rank: Rank,
    preferences: &Preferences,
) -> Judgement {
    let describe = |(term, points): (&Preference, i32)| {
        let text = match &term.sorter {
            Some(sorter) => format!("sorted by {}", *sorter.property),
            None => format!("preferred for {}", term.labels),
        };
        let value = term.sorter.as_ref().and_then(|sorter| member.spec.property(&sorter.property));
        let value = value.map_or(String::new(), |value| format!("{} gives ", value.text));
        Reason { text, detail: Some(format!("{value}{points:+}")), span: Some(term.weight.span) }
    };
    let scores = [
        (!placement.spec.policy.spread.is_empty(), Filter::Spread, rank.score.spread),
        (!placement.spec.policy.preferred.is_empty(), Filter::Affinity, rank.score.affinity),
        (!placement.obsolete.is_empty(), Filter::SamePlacement, rank.held_before.into()),
    ];
    let in_play = scores.into_iter().filter(|&(is_in_play, ..)| is_in_play);
    let scores = in_play.map(|(_, plugin, score)| (plugin.plugin(), score.into())).collect();
    let reasons = preferences.points(&member.spec).map(describe).collect();
    Judgement { reasons, scores, ..fitting(member) }
}

fn fitting(member: &Member) -> Judgement {
    let node = member.spec.name().to_string();
    Judgement { node, fits: true, reasons: Vec::new(), scores: Vec::new(), total: None }
}

fn refused(member: &Member, reason: Reason) -> Judgement {
    Judgement { fits: false, reasons: vec![reason], ..fitting(member) }
}

fn reason(text: String, span: Option<Span>) -> Reason {
    Reason { text, detail: None, span }
}
