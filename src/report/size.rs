//! The words for the answer of `size` that every format shares.

use itertools::Itertools;

use crate::platform::{NodeDifference, SizedNodes};
use crate::size::{Answer, Size};
use crate::verify::{Ties, Verdict};
use crate::words;

/// `4 nodes in pool general`
pub fn nodes(size: &Size, count: usize) -> String {
    match &size.range.nodes {
        SizedNodes::Pool(name) => format!("{} in pool {name}", words::count(count, "node")),
        _ => words::count(count, "node"),
    }
}

/// Whether `verify` holds for the number over all ties.
pub fn is_proved(size: &Size) -> bool {
    let Answer::Needed { verified, .. } = &size.answer else { return false };
    size.verdict() == Verdict::Holds
        && (size.question.ties == Ties::All || !verified.result.has_ties)
}

/// The last line.
pub fn summary(size: &Size) -> String {
    let Answer::Needed { count, verified, .. } = &size.answer else {
        return "needed: no number of nodes will do".to_owned();
    };
    let now = match size.range.now {
        Some(now) if now == *count => ", as many as now".to_owned(),
        Some(now) if now < *count => format!(", {} more than the {now} now", count - now),
        Some(now) => format!(", {} fewer than the {now} now", now - count),
        None => String::new(),
    };
    let proof = match verified.result.verdict_on_checked() {
        _ if is_proved(size) => "proved",
        Verdict::Holds if verified.result.is_partial => "not everything was checked",
        _ => "no counterexample was found, but that is no proof",
    };
    format!("needed: {}{now}; {proof}", nodes(size, *count))
}

/// Which nodes the number is of, and what else a reader must know before acting on it.
pub fn sentences(size: &Size) -> Vec<String> {
    let (count, NodeDifference { left_out, copied }, fails_now) = match &size.answer {
        Answer::Needed { count, difference, fails_now, .. } => (*count, difference, fails_now),
        Answer::NoNumber { scanned, probed } => return vec![tried(size, *scanned, probed)],
    };
    let mut all = Vec::new();
    if !left_out.is_empty() {
        all.push(format!("That is without {}.", words::list(left_out)));
    }
    if !copied.is_empty() {
        let each =
            copied.iter().dedup_with_count().map(|(count, name)| format!("{count} like {name}"));
        all.push(format!("That is with new nodes: {}.", words::list(each)));
    }
    if let SizedNodes::Listed { kinds: kinds @ 2.. } = size.range.nodes {
        all.push(format!(
            "The nodes are of {kinds} kinds, and another mix of them may need fewer."
        ));
    }
    if count == size.range.kept.len() && count > 0 {
        let kept = words::list(&size.range.kept);
        all.push(format!(
            "Fewer were not tried, since these nodes cannot just be left out: {kept}."
        ));
    }
    if let (Some(now), Some(shortfall)) = (size.range.now, fails_now) {
        let how = shortfall.counterexample().map(|it| format!(" at `{}`", it.title()));
        let how = how.unwrap_or_default();
        all.push(format!(
            "More nodes are not always safer: with the {now} there are now, it fails{how}."
        ));
    }
    all
}

fn tried(size: &Size, scanned: usize, probed: &[usize]) -> String {
    let up_to = format!("It fails with every number up to {}", nodes(size, scanned));
    match probed {
        [] => format!("{up_to}."),
        more => format!("{up_to}, and with {}.", words::list(more)),
    }
}
