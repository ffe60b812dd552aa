//! `why` for a placement: the filters and scores of its next pick, on the input as given.

use std::cmp::Reverse;

use itertools::Itertools;

use super::hub::{Hub, Member, Slot};
use super::policy::{PlacementType, Preference};
use super::scheduler::{Abort, Cycle, Filter, Preferences, Rank, Refusal, Spreads};
use super::shortfall;
use crate::answer::{Judgement, Reason, Why};
use crate::source::Span;
use crate::words;

pub fn explain(hub: &Hub, slot: &Slot) -> Why {
    let mut why = Why {
        id: slot.spec.meta.name.to_string(),
        summary: vec![introduce(hub, slot)],
        nodes: Vec::new(),
        best: Vec::new(),
        message: None,
        preemption: None,
    };
    let judged = match (slot.spec.faults.first(), slot.kind()) {
        (Some(fault), _) => {
            Err(reason(format!("the hub refuses it: {}", fault.message), fault.span))
        }
        (None, PlacementType::Fixed) => Ok(judge_named(hub, slot, &mut why)),
        (None, _) => judge_by_filters(&hub.cycle(slot), &mut why).map_err(|abort| {
            reason(format!("its scheduling fails: {}", abort.message()), Some(abort.property.span))
        }),
    };
    why.nodes = judged.unwrap_or_else(|reason| {
        hub.members.iter().map(|member| refused(member, reason.clone())).collect()
    });
    if slot.kind() != PlacementType::Best {
        why.best = why.nodes.iter().filter(|one| one.fits).map(|one| one.node.clone()).collect();
    }
    if hub.fleet().has_clusters() {
        why.summary.extend(foresee(hub, slot));
    }
    why
}

fn introduce(hub: &Hub, slot: &Slot) -> String {
    let wants = match slot.kind() {
        PlacementType::All => "every cluster that passes the filters".to_owned(),
        PlacementType::Best => format!("the best {}", words::count(slot.wanted(), "cluster")),
        PlacementType::Fixed => {
            format!("the {} that it names", words::count(slot.wanted(), "cluster"))
        }
    };
    let holds = match slot.clusters() {
        clusters if clusters.is_empty() => "none yet".to_owned(),
        clusters => hub.cluster_list(clusters),
    };
    format!("It takes {wants} ({}), and has {holds}.", slot.kind())
}

/// What settling the input would make of the placement.
fn foresee(hub: &Hub, slot: &Slot) -> Vec<String> {
    let mut settled = hub.clone();
    settled.schedule_all();
    let after = &settled.slots[&slot.spec.meta.name];
    let mut sentences = Vec::new();
    if let Some(carriage) = settled.carriage(after)
        && let Some(carrier) = &carriage.carrier
    {
        let cycle = hub.cycle(slot);
        let lacking =
            hub.members.iter().filter(|one| cycle.report_without_namespace(one).is_some());
        let brought = lacking.map(|one| one.id).filter(|id| carriage.clusters.contains(id.index()));
        let names = hub.cluster_list(brought);
        if !names.is_empty() {
            sentences.push(format!("{} is about to bring its namespace to {names}.", **carrier));
        }
    }
    if after.clusters() != slot.clusters() {
        let names = settled.cluster_list(after.clusters());
        let names = if names.is_empty() { "none" } else { &names };
        sentences.push(format!("Once the hub has settled, it has {names}."));
    } else if slot.kind() == PlacementType::Best && slot.is_satisfied() && after.is_satisfied() {
        sentences
            .push("It is full and never trades up: the table is for one more pick.".to_owned());
    }
    let shortfall = shortfall::summary(&settled, after);
    sentences.extend(shortfall.map(|clause| format!("It ends unsatisfied, as {clause}.")));
    sentences
}

fn judge_named(hub: &Hub, slot: &Slot, why: &mut Why) -> Vec<Judgement> {
    let policy = &slot.spec.policy;
    why.summary.push("No filter runs for PickFixed: a named cluster need only be eligible.".into());
    let cycle = hub.cycle(slot);
    let judge = |member: &Member| {
        let spec = &member.spec;
        let Some(name) = policy.cluster_names.iter().find(|name| name.value == *spec.name()) else {
            return refused(member, reason("not in `clusterNames`".into(), Some(policy.kind.span)));
        };
        if let Some(unfit) = member.unfit() {
            return refused(member, Refusal::Unfit(unfit).reason(spec));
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

fn judge_by_filters(cycle: &Cycle, why: &mut Why) -> Result<Vec<Judgement>, Abort> {
    let refusals: Vec<_> = cycle.members.iter().map(|member| cycle.filter(member)).try_collect()?;
    let (preferences, spreads) = (Preferences::new(cycle)?, Spreads::new(cycle));
    let mut judged = Vec::new();
    for (member, refusal) in cycle.members.iter().zip(refusals) {
        let spread = refusal.map_or_else(|| spreads.score(member.id).map_err(Refusal::Spread), Err);
        judged.push(match spread {
            Err(refusal) => (None, refused(member, refusal.reason(&member.spec))),
            Ok(_) if cycle.slot.kind() == PlacementType::All => (None, fitting(member)),
            Ok(spread) => {
                let rank = preferences.rank(member).with_spread(spread);
                (Some(rank), scored(cycle.slot, member, rank, &preferences))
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

fn scored(slot: &Slot, member: &Member, rank: Rank, preferences: &Preferences) -> Judgement {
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
        (!slot.spec.policy.spread.is_empty(), Filter::Spread, rank.score.spread),
        (!slot.spec.policy.preferred.is_empty(), Filter::Affinity, rank.score.affinity),
        (!slot.obsolete.is_empty(), Filter::SamePlacement, rank.held_before.into()),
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
