//! The words for a verification that the terminal and the page share.

use crate::verify::{Counterexample, Coverage, ScenarioKind, Verdict, Verification};

pub fn summary(verification: &Verification) -> String {
    let scenarios = format!("{} scenario", number(verification.scenarios()));
    let scenarios = scenarios + if verification.scenarios() == 1 { "" } else { "s" };
    match verification.verdict() {
        Verdict::Holds => format!("nothing is lost in {scenarios}"),
        Verdict::Unknown => format!("no counterexample in {scenarios}, but no complete proof"),
        Verdict::Fails => {
            let examples = verification.counterexamples();
            let smallest = examples.first().map(|it| it.title()).unwrap_or_default();
            match examples.len() {
                _ if examples.iter().all(|it| it.kind == ScenarioKind::Settling) => {
                    "the input does not settle whole".to_owned()
                }
                1 => format!("the one counterexample is `{smallest}`"),
                count => format!("{count} counterexamples, of which the first is `{smallest}`"),
            }
        }
    }
}

/// Counts stop at the largest `u64`, so one near it is only a floor.
pub fn number(count: u64) -> String {
    if count > 10_u64.pow(19) { "over 10^19".to_owned() } else { count.to_string() }
}

/// All scenarios, then those that hold, fail, contain a smaller failure and are open. None is blank.
pub fn counts(row: &Coverage) -> [String; 5] {
    let counts = [row.scenarios, row.hold, row.fail, row.implied, row.open()];
    counts.map(|count| if count == 0 { String::new() } else { number(count) })
}

pub fn heading(example: &Counterexample) -> String {
    match example.kind {
        ScenarioKind::Settling => "the input does not settle whole".to_owned(),
        _ => example.title(),
    }
}
