//! The words for the timeline of an upgrade.

use itertools::Itertools;

use crate::verify::{Grade, SmallestSurge, UpgradeStep, UpgradeSummary};
use crate::words;

pub const HEADER: [&str; 3] = ["STEP", "NODES", "WHAT HAPPENS"];

/// `in place`, or `with a surge of 2`.
pub fn manner(surge: u32) -> String {
    if surge == 0 { "in place".to_owned() } else { format!("with a surge of {surge}") }
}

pub fn title(summary: &UpgradeSummary) -> String {
    let order = if summary.is_counterexample { "in an order that fails" } else { "by name" };
    format!("Upgrade {}, {order}", manner(summary.surge))
}

/// Steps in a row that do the same share a row. `list` joins names.
pub fn timeline(
    summary: &UpgradeSummary,
    list: impl Fn(Vec<String>) -> String,
) -> Vec<[String; 3]> {
    let mut done = 0;
    let row = |steps: &[UpgradeStep]| {
        let (first, last) = (done + 1, done + steps.len());
        done = last;
        let by_grade = steps[0].impacts.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let lead = match same[0].0 {
                Grade::Blocked => "it hangs on",
                Grade::Down => "down:",
                Grade::Interrupted => "interrupted:",
                Grade::Degraded | Grade::Ok => "short of pods:",
            };
            format!("{lead} {}", list(same.iter().map(|(_, id)| id.clone()).collect()))
        });
        let what = Some(by_grade.collect_vec().join("; ")).filter(|it| !it.is_empty());
        [
            if first == last { first.to_string() } else { format!("{first}-{last}") },
            list(steps.iter().flat_map(|step| step.nodes.clone()).collect()),
            what.unwrap_or_else(|| "everything keeps serving".to_owned()),
        ]
    };
    summary.steps.chunk_by(|a, b| a.impacts == b.impacts).map(row).collect()
}

pub fn short_timeline(summary: &UpgradeSummary) -> Vec<[String; 3]> {
    timeline(summary, words::list)
}

/// How far it gets, and which surge would get through.
pub fn sentences(summary: &UpgradeSummary) -> Vec<String> {
    let reached: usize = summary.steps.iter().map(|step| step.nodes.len()).sum();
    let left = summary.nodes.saturating_sub(reached);
    let rest =
        (left > 0).then(|| format!("That leaves {} not upgraded.", words::count(left, "node")));
    let surge = summary.smallest_surge.as_ref();
    rest.into_iter().chain(surge.map(|it| smallest_surge(it, summary.is_counterexample))).collect()
}

fn smallest_surge(smallest: &SmallestSurge, fails_as_asked: bool) -> String {
    match smallest {
        SmallestSurge::Found { surge: 0, holds: true } => {
            let also = if fails_as_asked { "" } else { "also " };
            format!("It {also}gets through in place, with no surge.")
        }
        SmallestSurge::Found { surge, holds: true } => {
            format!("The smallest surge that gets through is --surge {surge}.")
        }
        SmallestSurge::Found { surge, .. } => format!(
            "The smallest surge with no counterexample is --surge {surge}, though that search was cut short."
        ),
        SmallestSurge::NoneOf(tried) => {
            let surges = words::list(tried.iter().filter(|&&surge| surge > 0));
            format!("No surge helps: it fails in place, and with a surge of {surges}.")
        }
    }
}
