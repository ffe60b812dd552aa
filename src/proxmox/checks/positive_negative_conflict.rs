//! Two resources that must be both together and apart.

use std::sync::Arc;

use itertools::Itertools;

use super::Run;
use super::shared::{MOST_LABELS, names, resource_list, what_proxmox_does};
use crate::edit::Safety;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::RuleChange;
use crate::proxmox::ids::{ResourceId, RuleId};
use crate::proxmox::rules::{Fault, Group};
use crate::solve::{Groups, Link};
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "positive-negative-conflict",
    severity: Severity::Error,
    summary: "Two resources must be both together, directly or through a chain, and apart",
    explanation: "\
        Positive rules that share a resource form one group, all on one node. If a negative rule \
        names two members of that group, no placement can satisfy both. Proxmox drops the \
        negative rule and every positive rule of the group.\n\n\
        Decide which holds, and take one of the two resources out of the negative rule, or break \
        the chain.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: app-with-db\n\
                \taffinity positive\n\
                \tresources vm:101,vm:102\n\
                \n\
                resource-affinity: db-with-cache\n\
                \taffinity positive\n\
                \tresources vm:102,vm:103\n\
                \n\
                resource-affinity: spread\n\
                \taffinity negative\n\
                \tresources vm:101,vm:103\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: app-with-db\n\
                \taffinity positive\n\
                \tresources vm:101,vm:102\n\
                \n\
                resource-affinity: spread\n\
                \taffinity negative\n\
                \tresources vm:101,vm:103\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// Finding a chain costs as much as its group is large, so a huge group gets only so many.
const SEARCH_STEPS_PER_GROUP: usize = 200_000;

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let (book, enabled) = (&cluster.rules, &cluster.rules.enabled);
    let mut joined: Option<Groups> = None;
    let mut spent = vec![0; book.checked_groups.len()];
    let mut findings = Vec::new();
    for fault in &book.faults {
        let &Fault::PositiveNegative { rule, group: id, ref shared } = fault else { continue };
        let group = &book.checked_groups[id];
        let mut chain = None;
        if spent[id] < SEARCH_STEPS_PER_GROUP {
            spent[id] += group.members.len() + group.rules.len();
            let joined = joined.get_or_insert_with(|| enabled.join(|it| enabled.is_positive(it)));
            chain = joined.chain(shared[0].index(), shared[1].index());
        }
        let chain = chain.filter(|links| links.len() < MOST_LABELS);
        findings.push(finding(cluster, rule, group, shared, chain.as_deref()));
    }
    findings
}

/// `chain` leads from the first of the `shared` resources to the second, if it is short.
fn finding(
    cluster: &Cluster,
    negative: RuleId,
    group: &Group,
    shared: &[ResourceId],
    chain: Option<&[Link]>,
) -> Finding {
    let enabled = &cluster.rules.enabled;
    let (both, name) = (cluster.resource_names(shared.iter().copied()), enabled.name(negative));
    let mut finding = Finding::new(&DOC, format!("{both} must be both together and apart"))
        .label(enabled.get(negative).resources_span, format!("{name} keeps {both} apart"));
    let steps = match chain {
        Some(links) => {
            links.iter().map(|link| (RuleId::new(link.set), step(cluster, link))).collect()
        }
        None => ends(cluster, shared),
    };
    for (rule, step) in &steps {
        let label = format!("{} keeps {step}", enabled.name(*rule));
        finding = finding.label(enabled.get(*rule).resources_span, label);
    }
    let pair = cluster.resource_names(shared.iter().copied().take(2));
    if chain.is_none() {
        let rules = words::count(group.rules.len(), "positive rule");
        finding = finding.detail(format!("A chain within a group of {rules} joins {pair}."));
    } else if steps.len() > 1 {
        let steps = steps.iter().map(|(_, step)| step).join(", ");
        finding = finding.detail(format!("Positive rules chain: {steps}. So {pair} share a node."));
    }
    let positive = steps.iter().map(|&(rule, _)| rule).unique().collect_vec();
    let rules = [&[negative], &positive[..]].concat();
    let other_way = match positive[..] {
        [only] if chain.is_some() => format!("out of {}", enabled.name(only)),
        _ => "break the chain".to_owned(),
    };
    let rest = enabled.members(negative).iter().copied().filter(|it| !shared[1..].contains(it));
    let change = match resource_list(cluster, rest) {
        rest if rest.len() < 2 => RuleChange::Remove,
        rest => RuleChange::Resources(rest),
    };
    finding
        .with_fix(change.fix(enabled.get(negative), Safety::Unsafe))
        .subjects(names(cluster, &rules))
        .detail(what_proxmox_does(cluster, &rules, Some(group)))
        .help(format!(
            "take {} out of {name}, or {other_way}",
            cluster.resource_names(shared.iter().copied().skip(1))
        ))
}

fn step(cluster: &Cluster, link: &Link) -> String {
    let [from, to] = [link.from, link.to].map(|it| cluster.resource_name(ResourceId::new(it)));
    format!("{from} with {to}")
}

/// The rules at the two ends of a chain that is too long to show.
fn ends(cluster: &Cluster, shared: &[ResourceId]) -> Vec<(RuleId, String)> {
    let end = |&resource: &ResourceId| {
        let rule = cluster.rules.enabled.positive_naming(resource, |_| true)?;
        Some((rule, format!("{} in the group", cluster.resource_name(resource))))
    };
    shared.iter().take(2).filter_map(end).collect()
}
