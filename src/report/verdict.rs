//! The words for a verification that every format shares.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::upgrade;
use crate::answer::PlatformKind;
use crate::verify::{
    Assumption, Counterexample, Coverage, MOST_COUNTEREXAMPLES, PlatformResult, Question, Remedy,
    Require, ScenarioKind, Ties, Undecided, Verdict, Verification,
};
use crate::words;

const NOT_ALL_PLACED: &str = "not everything can be placed";

/// The last line, after the verdict.
pub fn summary(verification: &Verification) -> String {
    let scenarios = format!("{} scenario", number(verification.scenarios()));
    let scenarios = scenarios + if verification.scenarios() == 1 { "" } else { "s" };
    let has_ties = verification.claims.iter().any(|it| it.has_ties);
    let limit = tried_ties(&verification.question).filter(|_| has_ties);
    let is_decided = verification.claims.iter().all(|it| it.verdict_on_checked() == Verdict::Holds);
    match (verification.verdict(), limit) {
        (Verdict::Holds, None) => format!("no counterexample exists in {scenarios}"),
        (Verdict::Holds, Some(limit)) => format!("no counterexample in {scenarios}, but {limit}"),
        (Verdict::Unknown, _) if is_decided => {
            format!("no counterexample in {scenarios}, but not everything was checked")
        }
        (Verdict::Unknown, _) => {
            format!("no counterexample in {scenarios}, but some are undecided")
        }
        (Verdict::Fails, _) => {
            let examples = verification.counterexamples();
            let smallest = examples.first().map(|it| it.title()).unwrap_or_default();
            match examples.len() {
                _ if examples.iter().all(|it| it.kind == ScenarioKind::Settling) => {
                    NOT_ALL_PLACED.to_owned()
                }
                1 => format!("the one counterexample is `{smallest}`"),
                count => format!("{count} counterexamples, of which the first is `{smallest}`"),
            }
        }
    }
}

/// `None` if the verdict is about all ties.
fn tried_ties(question: &Question) -> Option<String> {
    match question.ties {
        Ties::All => None,
        Ties::Sampled => Some(format!(
            "only {} of breaking ties were tried",
            words::count(question.samples.saturating_add(1), "way")
        )),
        Ties::Seeded => {
            Some(format!("only one way of breaking ties was tried (--seed {})", question.seed))
        }
    }
}

/// `Kubernetes`, or `Kubernetes in prod`.
pub fn title(result: &PlatformResult) -> String {
    let environment = result.environment.as_ref().map(|name| format!(" in {name}"));
    format!("{}{}", result.platform, environment.unwrap_or_default())
}

/// What was checked: the scenarios, what must hold in them, and for which ties.
pub fn statement(result: &PlatformResult, question: &Question) -> String {
    let limit = tried_ties(question).filter(|_| result.has_ties);
    let lead = match (result.verdict_on_checked(), &limit) {
        (Verdict::Holds, None) if result.is_partial => {
            "Proved only for what was checked".to_owned()
        }
        (Verdict::Holds, None) => "Proved".to_owned(),
        (Verdict::Holds, Some(limit)) => format!("Seen to hold, though {limit}"),
        (_, None) => "The claim was".to_owned(),
        (_, Some(limit)) => format!("The claim, for which {limit}, was"),
    };
    let scope = scope(result);
    let after = match &question.events[..] {
        [] => String::new(),
        events => format!("after `{}`, ", events.iter().join("` and `")),
    };
    let ties = match limit {
        _ if !result.has_ties => format!("{} leaves nothing to chance.", result.platform),
        None => "That covers every way that ties and the order of pods could fall.".to_owned(),
        Some(_) => "Other ways may fail: --ties all covers them.".to_owned(),
    };
    format!("{lead}{scope}: {after}{}. {ties}", clauses(result, question).join("; "))
}

/// What the input has nothing on, to follow the first word.
fn scope(result: &PlatformResult) -> String {
    let assumed = words::list(result.assumptions.iter().map(|assumption| match assumption {
        Assumption::NoDisksOrDevices => "no disk or device that ties a guest to its node",
        Assumption::DefaultScheduler => "the default scheduler",
        Assumption::OneVoteEach => "one vote a node",
        Assumption::AllUnderHa => "that every named guest is under HA",
    }));
    let parts = [
        (!result.has_sizes).then(|| "by the rules alone, as the input gives no sizes".to_owned()),
        (!assumed.is_empty()).then(|| format!("assuming {assumed}")),
    ];
    let parts = parts.into_iter().flatten().join("; ");
    if parts.is_empty() { parts } else { format!(" ({parts})") }
}

fn clauses(result: &PlatformResult, question: &Question) -> Vec<String> {
    let among = |row: &Coverage, noun: &str| match row.candidates {
        1 => format!("the only {noun}"),
        count => format!("any of the {count} {noun}s"),
    };
    let row = |kind| result.coverage.iter().find(|row| row.kind == kind);
    let noun = failing_noun(result, question);
    let label = question.domain.iter().filter(|&label| *label != noun);
    let label = label.map(|label| format!(" (by {label})")).join("");
    let most = result.coverage.iter().map(|row| row.kind.failures()).max().unwrap_or(0);
    let failures = row(ScenarioKind::Failure).map(|row| {
        let failing = match most {
            1 => format!("{}{label} fails", among(row, &noun)),
            _ => format!("up to {most} of the {} {noun}s{label} fail at once", row.candidates),
        };
        format!("{} when {failing}", requirement(result.platform, question.require))
    });
    let outage = if question.require == Require::Uptime { " without an outage" } else { "" };
    let drains = row(ScenarioKind::Drain)
        .map(|row| format!("{} can be drained{outage}", among(row, result.platform.node_noun())));
    let rollouts = row(ScenarioKind::Rollout)
        .map(|row| format!("{} can roll out{outage}", among(row, "workload")));
    let upgrade = row(ScenarioKind::Upgrade).map(|row| {
        let nodes = words::count(row.candidates, result.platform.node_noun());
        let how = result.upgrade.iter().filter(|_| result.has_ties);
        let how = how.map(|it| format!(" {}", upgrade::manner(it.surge))).join("");
        let orders = match question.ties {
            Ties::Sampled | Ties::Seeded if result.has_ties => "the orders that were tried",
            _ => "any order",
        };
        format!("the {nodes} can be upgraded{how} in {orders}{outage}")
    });
    let start = match result.platform {
        PlatformKind::Proxmox => "every resource that should run has a node",
        // The claim about Kubernetes alone says that already.
        PlatformKind::KubernetesOnProxmox => "",
        PlatformKind::Kubernetes => "every pod can be scheduled",
        PlatformKind::KubeFleet => "every placement gets its clusters",
    };
    [(!start.is_empty()).then(|| start.to_owned()), failures, drains, rollouts, upgrade]
        .into_iter()
        .flatten()
        .collect()
}

/// What must be true after a failure.
fn requirement(platform: PlatformKind, require: Require) -> &'static str {
    use PlatformKind::{KubeFleet, Kubernetes, KubernetesOnProxmox, Proxmox};
    match (platform, require) {
        (Proxmox, Require::Recovery) => "every resource that should run is recovered",
        (Proxmox, Require::Uptime) => "each set of resources kept apart keeps serving",
        (Kubernetes | KubernetesOnProxmox, Require::Recovery) => {
            "every workload gets all its pods back"
        }
        (Kubernetes | KubernetesOnProxmox, Require::Uptime) => {
            "every workload with several replicas keeps serving"
        }
        (Proxmox | Kubernetes | KubernetesOnProxmox, Require::Available) => "no service stays down",
        (KubeFleet, _) => "every placement on several clusters keeps one",
    }
}

/// What fails together: `node`, `member cluster`, `zone`.
fn failing_noun(result: &PlatformResult, question: &Question) -> String {
    match question.domain.as_deref().map(|label| label.rsplit('/').next()) {
        None => result.platform.node_noun().to_owned(),
        Some(Some(word @ ("zone" | "region" | "rack"))) => word.to_owned(),
        Some(_) => "domain".to_owned(),
    }
}

/// Such as `2 nodes fail` or `a node is drained`.
pub fn row_title(row: &Coverage, result: &PlatformResult, question: &Question) -> String {
    match row.kind {
        ScenarioKind::Settling => "at the start".to_owned(),
        ScenarioKind::Failure => format!("a {} fails", failing_noun(result, question)),
        ScenarioKind::Failures(count) => {
            format!("{count} {}s fail", failing_noun(result, question))
        }
        ScenarioKind::Drain => format!("a {} is drained", result.platform.node_noun()),
        ScenarioKind::Rollout => "a workload rolls out".to_owned(),
        ScenarioKind::Upgrade => "an upgrade, in any order".to_owned(),
    }
}

/// What is undecided, and which flag would go further.
pub fn undecided(result: &PlatformResult, question: &Question) -> Vec<String> {
    let budget = words::count(question.budget, "step");
    let further = format!("--budget {} would go further", question.budget.saturating_mul(10));
    let sentence = |reason: &Undecided| match reason {
        Undecided::TooManyCounterexamples => {
            format!("It stopped at {MOST_COUNTEREXAMPLES} counterexamples.")
        }
        Undecided::Untried(count) => format!(
            "The budget of {budget} ran out with {} not yet tried: {further}.",
            words::count(*count, "scenario")
        ),
        Undecided::Sampled(count) => format!(
            "The undecided scenarios lost nothing with the ties of --seed {}, nor in {} of random ties. \
             --ties sampled asks for no more than that.",
            question.seed,
            words::count(*count, "sample")
        ),
        Undecided::NotCounted(name) => format!(
            "Counting alone does not rule out that other pods fill every node that {name} can use. \
             A dump with the running pods leaves far less to chance."
        ),
        Undecided::PartialScoring => "They also hold whenever each pod gets a best node. But in a \
            cluster this large the real scheduler scores only some nodes, and may pick a worse one."
            .to_owned(),
        Undecided::UpgradeOutOfSteps => format!(
            "The budget of {budget} ran out before every order of the upgrade was tried: {further}."
        ),
        Undecided::UpgradeSampled(count) => format!(
            "The upgrade lost nothing in the order by name, nor in {} with random ties.",
            words::count(*count, "random order")
        ),
        Undecided::UpgradedNodesVary => "Which nodes the autoscaler adds at the start is left to \
            chance, so not every upgrade was tried. Raise the pool's count to what it needs."
            .to_owned(),
        Undecided::UpgradeNotModelled => {
            format!("An upgrade of {} is not modelled.", result.platform)
        }
        Undecided::OutOfSteps => {
            format!("Other ties were tried for {} steps: {further}.", result.steps)
        }
    };
    result.undecided.iter().map(sentence).collect()
}

/// What verifying the changed input gave.
pub fn remedy_result(remedy: &Remedy) -> String {
    match remedy.verdict {
        Verdict::Holds => "Verified: with that, every scenario passes.".to_owned(),
        Verdict::Unknown => {
            "With that no counterexample is found, but some scenarios are undecided.".to_owned()
        }
        Verdict::Fails => {
            let fixes = if remedy.is_decided { "fixes" } else { "seems to fix" };
            let (fixed, remaining) = (by_kind(&remedy.fixed), by_kind(&remedy.remaining));
            format!("Helps only in part: it {fixes} {fixed}. Still failing: {remaining}.")
        }
    }
}

/// `a and b in a failure or in a drain; c in a rollout`
fn by_kind(services: &BTreeSet<(ScenarioKind, String)>) -> String {
    let mut by_ids = IndexMap::<String, Vec<String>>::new();
    for (kind, services) in &services.iter().chunk_by(|(kind, _)| *kind) {
        by_ids.entry(words::list(services.map(|(_, id)| id))).or_default().push(match kind {
            ScenarioKind::Settling => "at the start".to_owned(),
            ScenarioKind::Failures(at_once) => format!("in {at_once} failures at once"),
            ScenarioKind::Upgrade => "in an upgrade".to_owned(),
            kind => format!("in a {}", kind.name()),
        });
    }
    by_ids.iter().map(|(ids, kinds)| format!("{ids} {}", kinds.join(" or "))).join("; ")
}

/// Counts stop at the largest `u64`, so one near it is only a floor.
pub fn number(count: u64) -> String {
    if count > 10_u64.pow(19) { "over 10^19".to_owned() } else { count.to_string() }
}

/// All scenarios, then those that hold, fail, contain a smaller failure and are undecided. None is blank.
pub fn counts(row: &Coverage) -> [String; 5] {
    let counts = [row.scenarios, row.hold, row.fail, row.implied, row.open()];
    counts.map(|count| if count == 0 { String::new() } else { number(count) })
}

pub fn heading(example: &Counterexample) -> String {
    if example.events.is_empty() { NOT_ALL_PLACED.to_owned() } else { example.title() }
}
