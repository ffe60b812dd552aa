//! The document of `verify`. Each counterexample in it is also a scenario file.

use std::collections::BTreeMap;

use serde::Serialize;

use super::lint::Fix;
use super::{Location, document};
use crate::finding::Notes;
use crate::report::cause;
use crate::report::verdict;
use crate::sim;
use crate::source::Sources;
use crate::verify::{self, MOST_COUNTEREXAMPLES, SmallestSurge, Verdict, Verification};

#[derive(Serialize)]
struct Body<'a> {
    verdict: &'static str,
    scenarios: u64,
    question: Question<'a>,
    claims: Vec<Claim<'a>>,
    counterexamples: Vec<Counterexample<'a>>,
    max_counterexamples: usize,
}

#[derive(Serialize)]
pub(super) struct Question<'a> {
    events: Vec<String>,
    failures: usize,
    domain: Option<&'a str>,
    drains: bool,
    rollouts: bool,
    upgrade: bool,
    surge: u32,
    require: &'static str,
    ties: &'static str,
    seed: u64,
    samples: u64,
    budget: u64,
}

#[derive(Serialize)]
struct Claim<'a> {
    platform: String,
    environment: Option<&'a str>,
    verdict: &'static str,
    statement: String,
    coverage: Vec<Coverage>,
    open: Vec<String>,
    upgrade: Option<Upgrade<'a>>,
    remedies: Vec<Remedy<'a>>,
    samples: u64,
    steps: u64,
}

#[derive(Serialize)]
struct Upgrade<'a> {
    surge: u32,
    timeline: Vec<UpgradeStep<'a>>,
    smallest_surge: Option<Surge>,
}

#[derive(Serialize)]
struct UpgradeStep<'a> {
    nodes: &'a [String],
    impact: BTreeMap<&'a str, &'static str>,
}

#[derive(Serialize)]
struct Surge {
    surge: u32,
    verdict: &'static str,
}

#[derive(Serialize)]
struct Coverage {
    kind: &'static str,
    failures: usize,
    scenarios: u64,
    hold: u64,
    fail: u64,
    implied: u64,
    open: u64,
}

#[derive(Serialize)]
struct Remedy<'a> {
    change: &'a str,
    location: Option<Location<'a>>,
    fix: Option<Fix>,
    verdict: &'static str,
    mends: usize,
    result: String,
}

#[derive(Serialize)]
pub(super) struct Counterexample<'a> {
    events: Vec<String>,
    seed: u64,
    choices: Vec<Choice<'a>>,
    lost: Vec<&'a str>,
    losses: Vec<Loss<'a>>,
    environments: &'a [String],
}

#[derive(Serialize)]
pub(super) struct Choice<'a> {
    tie: &'static str,
    #[serde(rename = "for")]
    subject: &'a str,
    nth: u32,
    pick: &'a str,
}

#[derive(Serialize)]
pub(super) struct Loss<'a> {
    id: &'a str,
    impact: &'static str,
    effect: &'a str,
    cause: String,
    detail: Option<&'a str>,
    placement: Option<&'static str>,
    locations: Vec<Location<'a>>,
}

impl<'a> From<&'a verify::Question> for Question<'a> {
    fn from(question: &'a verify::Question) -> Self {
        Self {
            events: question.events.iter().map(ToString::to_string).collect(),
            failures: question.failures,
            domain: question.domain.as_deref(),
            drains: question.drains,
            rollouts: question.rollouts,
            upgrade: question.upgrade,
            surge: question.surge,
            require: question.require.name(),
            ties: question.ties.name(),
            seed: question.seed,
            samples: question.samples,
            budget: question.budget,
        }
    }
}

impl<'a> From<&'a verify::UpgradeSummary> for Upgrade<'a> {
    fn from(summary: &'a verify::UpgradeSummary) -> Self {
        let step = |step: &'a verify::UpgradeStep| UpgradeStep {
            nodes: &step.nodes,
            impact: step.impacts.iter().map(|(grade, id)| (id.as_str(), grade.name())).collect(),
        };
        let smallest = match summary.smallest_surge {
            Some(SmallestSurge::Found { surge, holds }) => {
                let verdict = if holds { Verdict::Holds } else { Verdict::Unknown };
                Some(Surge { surge, verdict: verdict.name() })
            }
            _ => None,
        };
        Self {
            surge: summary.surge,
            timeline: summary.steps.iter().map(step).collect(),
            smallest_surge: smallest,
        }
    }
}

impl<'a> From<&'a sim::Choice> for Choice<'a> {
    fn from(sim::Choice { kind, subject, nth, pick }: &'a sim::Choice) -> Self {
        Self { tie: kind.name(), subject, nth: *nth, pick }
    }
}

impl<'a> Loss<'a> {
    pub(super) fn new(loss: &'a verify::Loss, grade: verify::Grade, sources: &'a Sources) -> Self {
        Self {
            id: &loss.id,
            impact: grade.name(),
            effect: &loss.effect,
            cause: cause::summary(&loss.cause),
            detail: loss.detail.as_deref(),
            placement: loss.placement.map(verify::Placement::name),
            locations: locations(&loss.cause, sources),
        }
    }
}

pub fn verify(verification: &Verification, sources: &Sources, notes: &Notes) -> String {
    let question = &verification.question;
    let body = Body {
        verdict: verification.verdict().name(),
        scenarios: verification.scenarios(),
        question: question.into(),
        claims: verification.claims.iter().map(|it| claim(it, question, sources)).collect(),
        counterexamples: (verification.counterexamples().into_iter())
            .map(|example| counterexample(example, question.seed, sources))
            .collect(),
        max_counterexamples: MOST_COUNTEREXAMPLES,
    };
    document(body, notes)
}

fn claim<'a>(
    claim: &'a verify::PlatformResult,
    question: &verify::Question,
    sources: &'a Sources,
) -> Claim<'a> {
    let coverage = claim.coverage.iter().map(|row| Coverage {
        kind: row.kind.name(),
        failures: row.kind.failures(),
        scenarios: row.scenarios,
        hold: row.hold,
        fail: row.fail,
        implied: row.implied,
        open: row.open(),
    });
    let remedies = claim.remedies.iter().map(|remedy| Remedy {
        change: &remedy.change,
        fix: (remedy.fix.as_ref()).map(Fix::new),
        location: remedy.place.map(|span| Location::new(sources, span)),
        verdict: remedy
            .verdict
            .max(if claim.is_partial { Verdict::Unknown } else { Verdict::Holds })
            .name(),
        mends: remedy.fixed_examples.len(),
        result: verdict::remedy_result(remedy),
    });
    Claim {
        platform: claim.platform.name().to_lowercase(),
        environment: claim.environment.as_deref(),
        verdict: claim.verdict().name(),
        statement: verdict::statement(claim, question),
        coverage: coverage.collect(),
        open: verdict::undecided(claim, question),
        upgrade: claim.upgrade.as_ref().map(Upgrade::from),
        remedies: remedies.collect(),
        samples: claim.samples,
        steps: claim.steps,
    }
}

pub(super) fn counterexample<'a>(
    example: &'a verify::Counterexample,
    seed: u64,
    sources: &'a Sources,
) -> Counterexample<'a> {
    let losses = example.graded().map(|(loss, grade)| Loss::new(loss, grade, sources));
    Counterexample {
        events: example.events.iter().map(ToString::to_string).collect(),
        seed,
        choices: example.choices.iter().map(Choice::from).collect(),
        lost: example.lost().collect(),
        losses: losses.collect(),
        environments: example.environment.as_slice(),
    }
}

pub(super) fn locations<'a>(cause: &verify::Cause, sources: &'a Sources) -> Vec<Location<'a>> {
    let location = |(span, label): (_, String)| Location {
        label: Some(label.into()),
        ..Location::new(sources, span)
    };
    cause::places(cause).into_iter().map(location).collect()
}
