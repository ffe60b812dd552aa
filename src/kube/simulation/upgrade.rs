//! Says where an upgrade stopped, and which services it interrupted on the way.

use crate::kube::analysis::{self, Applied};
use crate::kube::state::{Cluster, NodeId};
use crate::sim::Event;
use crate::verify::Role;
use crate::words;

/// Sentences on the event that has just ended, if it is an upgrade.
pub fn details(cluster: &Cluster, event: &Event, applied: &Applied) -> Vec<String> {
    let Event::Upgrade { surge, .. } = event else { return Vec::new() };
    let name = |&node: &NodeId| cluster.node(node).name();
    let mut sentences =
        Vec::from_iter(applied.upgraded.unfinished.split_first().map(|(at, rest)| {
            let rest = match words::list(rest.iter().map(name)) {
                none if none.is_empty() => none,
                rest => format!(", and does not reach {rest}"),
            };
            format!("The upgrade stops at {}{rest}.", name(at))
        }));
    let results = analysis::results(cluster, applied).into_iter();
    let out = results.filter(|it| it.role == Role::Service && it.falls_below_need(it.worst));
    let (down, interrupted): (Vec<_>, Vec<_>) = out.partition(|it| it.falls_below_need(it.end));
    let down_words = if *surge == 0 { "Down for as long as a node is out" } else { "Down" };
    for (lead, services) in [(down_words, down), ("Interrupted while pods move", interrupted)] {
        let names = words::list(services.iter().map(|it| it.id.name(cluster)));
        sentences.extend((!names.is_empty()).then(|| format!("{lead}: {names}.")));
    }
    sentences
}
